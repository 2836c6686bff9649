"""A private network with an adb server, its phones, and the `adb` that perfgate finds."""

import compileall
import itertools
import os
import random
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from . import image, parts
from .isolation import CANNOT_ISOLATE
from .phone import Phone

FAULTS = ("error", "hang", "drop", "kill")


class Lab:
    def __init__(self, home):
        """`home` holds adb's key, which is slow to make and so is shared."""
        self.home = home
        self.folder = Path(tempfile.mkdtemp(prefix="perfgate-lab-"))
        self.phones = []
        self.server = None
        # Labs that run at once must not share serials, by which phones are locked.
        self.ports = itertools.count(random.randrange(10_000, 30_000))

    def open(self):
        # Phones cannot write here, and would compile the stand-ins at every call.
        compileall.compile_dir(parts.PACKAGE, quiet=2)
        for name in ("calls", "faults", "phones"):
            (self.folder / name).mkdir()
        # The server must never claim a real phone that is plugged into this machine.
        variables = ["ADB_USB=0", "ADB_MDNS=0", "ADB_EMU=0", f"HOME={self.home}"]
        variables += [f"TMPDIR={self.folder}", f"LD_LIBRARY_PATH={parts.adb_libraries()}"]
        adb = ["env", *variables, str(parts.adb())]
        self.server = self.launch([], "server", *adb, "start-server")

        network = f"--target={self.server.pid}", "--user", "--net", "--preserve-credentials"
        self.wrapper = [str(parts.installed("nsenter")), *network]
        self.real_adb = [*self.wrapper, *adb]
        script = [
            "#!/bin/bash",
            f"lab={shlex.quote(str(self.folder))} lab_pid={self.server.pid}",
            f"enter=({shlex.join(self.wrapper)}) adb=({shlex.join(adb)})",
            f"source {shlex.quote(str(parts.PACKAGE / 'scripts/adb'))}",
        ]
        image.write(self.folder / "bin/adb", "\n".join(script), 0o755)
        self.env = {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}

    def launch(self, wrapper, *arguments):
        command = [*wrapper, *parts.PYTHON, parts.PACKAGE / "launch.py", *arguments]
        with (self.folder / "log").open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            process = subprocess.Popen(map(str, command), text=True, **pipes)
        if process.stdout.readline() != "ready\n":
            process.communicate()
            if process.returncode == CANNOT_ISOLATE:
                pytest.skip(f"cannot set up the {arguments[0]}: {self.log()}")
            pytest.fail(f"the {arguments[0]} did not start: {self.log()}")
        return process

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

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

    def calls(self):
        """The arguments of each call since the last reset. Call N is at index N - 1."""
        paths = sorted(self.folder.glob("calls/*"), key=lambda path: int(path.name))
        return [os.fsdecode(path.read_bytes()).split("\0")[:-1] for path in paths]

    def fail(self, how, call=1, matching="", times=1, after_bytes=None):
        """Spoil `times` calls in a row, from the `call`th of those whose words hold `matching`."""
        assert how in FAULTS, how
        rule = self.folder / "faults" / str(len(os.listdir(self.folder / "faults")))
        (rule / "seen").mkdir(parents=True)
        cut = -1 if after_bytes is None else after_bytes
        image.write(rule / "rule", f"{how} {call} {call + times - 1} {cut}\n{matching}")

    def faults_fired(self):
        return len(list(self.folder.glob("faults/*/fired.*")))

    def reset(self):
        """Forget the calls so far, and every fault."""
        for name in ("calls", "faults"):
            image.remove(self.folder / name)
            (self.folder / name).mkdir()
