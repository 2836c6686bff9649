"""A private network with an adb server, its phones, and the `adb` that perfgate finds."""

import compileall
import itertools
import os
import random
import shlex
import subprocess
from contextlib import suppress

from rig import SPOILING, Rig

from . import image, parts
from .phone import Phone


class Lab(Rig):
    launcher = parts.PACKAGE / "launch.py"

    def __init__(self, home):
        """`home` holds adb's key, which is slow to make and so is shared."""
        super().__init__()
        self.home = home
        self.phones = []
        self.server = None
        # Labs that run at once must not share serials, by which phones are locked.
        self.ports = itertools.count(random.randrange(10_000, 30_000))

    def open(self):
        # Phones cannot write here, and would compile the stand-ins at every call.
        compileall.compile_dir(parts.PACKAGE, quiet=2)
        (self.folder / "phones").mkdir()
        # The server must never claim a real phone that is plugged into this machine.
        variables = ["ADB_USB=0", "ADB_MDNS=0", "ADB_EMU=0", f"HOME={self.home}"]
        variables += [f"TMPDIR={self.folder}", f"LD_LIBRARY_PATH={parts.adb_libraries()}"]
        adb = ["env", *variables, str(parts.adb())]
        self.server = self.launch([], "server", *adb, "start-server")

        self.enter_network_of(self.server)
        self.real_adb = [*self.wrapper, *adb]
        script = [
            "#!/bin/bash",
            f"lab={shlex.quote(str(self.folder))} lab_pid={self.server.pid}",
            f"enter=({shlex.join(self.wrapper)}) adb=({shlex.join(adb)})",
            f"source {shlex.quote(str(SPOILING))}",
            f"source {shlex.quote(str(parts.PACKAGE / 'scripts/adb'))}",
        ]
        image.write(self.folder / "bin/adb", "\n".join(script), 0o755)
        self.env = {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}

    def close(self):
        try:
            for phone in self.phones:
                phone.power_off()
        finally:
            if self.server:
                # A server that was started again is not among the first one's processes.
                with suppress(subprocess.TimeoutExpired):
                    self.adb("kill-server")
                self.server.communicate(timeout=60)
            image.remove(self.folder)

    def add(self, api=34, model="Pixel 8", clusters=None, properties=None, **settings):
        """`clusters` is [(cpus, top kHz), ...]; `settings` are those of phone.SETTINGS."""
        phone = Phone(self, next(self.ports), api, model, clusters, properties or {}, settings)
        self.phones.append(phone)
        phone.power_on()
        return phone

    def adb(self, *arguments, input=b"", text=True, wrapped=False):
        """The real adb, or with `wrapped` the one that perfgate finds."""
        command = [self.folder / "bin/adb"] if wrapped else self.real_adb
        done = subprocess.run(
            [*map(str, [*command, *arguments])], input=input, capture_output=True, timeout=120
        )
        done.stdout = done.stdout.decode(errors="replace") if text else done.stdout
        done.stderr = done.stderr.decode(errors="replace")
        return done
