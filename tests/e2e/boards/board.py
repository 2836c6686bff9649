"""One board: its files, its server, and what a run must leave as it was."""

import json
import os
import shlex
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from android.image import write
from harness import ROOT, descendants, is_running

PARTS = ROOT / "build/parts/ssh"
LIBRARIES = [f"/usr/lib/{os.uname().machine}-linux-gnu", "/usr/lib64"]
DEVICES = [f"/dev/{name}" for name in ("null", "zero", "random", "urandom")]
SERVERS = ("sshd", "dropbear")
# With no newline at its end, and with words that perfgate's own scripts say.
NOISE = "echo 'Welcome! held busy there machine=vax'; echo 'no locale' >&2; printf 'core=7 1 1'"
SSHD_CONFIG = """
ListenAddress 127.0.0.1:{port}
HostKey /etc/host_key
PidFile none
Banner /etc/banner
StrictModes no
PasswordAuthentication yes
LogLevel ERROR
"""


def part(name):
    if not (PARTS / name).exists():
        pytest.skip(f"{PARTS} has no {name}; run ci/parts/ssh.sh")
    return PARTS / name


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@dataclass
class Settings:
    server: str = "openssh"
    delay_ms: float = 0  # of a round trip
    disk_bytes: int = 0  # of /var/tmp; 0 for no limit
    binds: dict = field(default_factory=dict)  # from a place there to a folder here; read-only
    path: Path | None = None  # a folder that comes first in its PATH
    env: dict = field(default_factory=dict)  # of its sessions
    rc: str = ""  # more that each login does
    is_known: bool = True  # by its host key
    takes_key: bool = True


class Board:
    def __init__(self, rack, number, settings):
        self.rack, self.settings, self.process = rack, settings, None
        self.name = f"bench-{number}"
        self.host = f"pi@{self.name}"
        self.port, self.server_port = 2000 + number, 3000 + number
        self.orders = rack.folder / self.name
        self.root = self.orders / "root"
        self.binds = {"/parts": PARTS, "/sys": "/sys", **{name: name for name in DEVICES}}
        self.lay_out()
        self.command, self.host_key = getattr(self, f"install_{settings.server}")()
        self.binds |= {"/first": settings.path} if settings.path else {}
        self.binds |= settings.binds
        for place, source in self.binds.items():
            there = self.root / place[1:]
            (there if Path(source).is_dir() else there.parent).mkdir(parents=True, exist_ok=True)
            there.touch()

    def lay_out(self):
        for name in ("tmp", "var/tmp", "proc", "dev/pts", "usr/bin", "home/pi/.ssh"):
            (self.root / name).mkdir(parents=True)
        for name in ("bin", "lib", "lib64"):
            (self.root / name).symlink_to(f"usr/{name}")
        (self.root / "dev/ptmx").symlink_to("pts/ptmx")
        write(self.root / "etc/banner", "Authorised users only.\nperfgate-script-ended 1.")
        write(self.root / "etc/group", "pi:x:1000:")
        write(self.root / "etc/passwd", "pi:*:1000:1000::/home/pi:/etc/login")
        write(self.root / "etc/shells", "/etc/login")
        key = (self.rack.folder / "key.pub").read_text() if self.settings.takes_key else ""
        write(self.root / "home/pi/.ssh/authorized_keys", key, 0o600)

    def write_login(self, shell):
        env = [f"export {name}={shlex.quote(str(v))}" for name, v in self.settings.env.items()]
        lines = [f"#!{shell}", "PATH=/first:/usr/bin", NOISE, *env, self.settings.rc]
        write(self.root / "etc/login", "\n".join([*lines, f'exec {shell} "$@"']), 0o755)

    def install_openssh(self):
        part("usr/sbin/sshd")
        self.binds["/usr"] = "/usr"
        self.write_login("/bin/bash")
        key = self.root / "etc/host_key"
        output_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        write(self.root / "etc/sshd_config", SSHD_CONFIG.format(port=self.server_port))
        command = ["/parts/usr/sbin/sshd", "-D", "-e", "-f", "/etc/sshd_config"]
        return command, key.with_suffix(".pub").read_text()

    def install_dropbear(self):
        self.binds |= {name: name for name in LIBRARIES if Path(name).exists()}
        for name in output_of(part("bin/busybox"), "--list").split():
            (self.root / "usr/bin" / name).symlink_to("/parts/bin/busybox")
        self.write_login("/bin/sh")
        key = self.root / "etc/host_key"
        said = output_of(part("usr/bin/dropbearkey"), "-t", "ed25519", "-f", key)
        command = ["/parts/usr/sbin/dropbear", "-F", "-E", "-r", "/etc/host_key"]
        command += ["-b", "/etc/banner", "-p", f"127.0.0.1:{self.server_port}"]
        return command, next(line for line in said.splitlines() if line.startswith("ssh-"))

    def power_on(self):
        settings = {
            **{name: getattr(self, name) for name in ("root", "binds", "command", "orders")},
            **{"port": self.port, "server_port": self.server_port},
            **{"delay_s": self.settings.delay_ms / 1000, "disk_bytes": self.settings.disk_bytes},
        }
        self.process = self.rack.launch(
            self.rack.wrapper, "board", json.dumps(settings, default=str)
        )

    def power_off(self):
        if self.process:
            self.process.communicate(timeout=60)
        self.process = None

    def cut(self, how, after_packets=0):
        """See wire.py."""
        write(self.orders / "cut", f"{how} {after_packets}")

    def processes(self):
        """The names of those that are not the rig's or the server's."""
        names = []
        for pid in descendants(self.process.pid)[1:]:
            with suppress(FileNotFoundError, ProcessLookupError):
                names += [Path(f"/proc/{pid}/comm").read_text().strip()] * is_running(pid)
        return sorted(name for name in names if name not in SERVERS)

    def files(self):
        """As its server sees them, and so with any small disk."""
        root = Path(f"/proc/{descendants(self.process.pid)[1]}/root")
        found = []
        for top in ("tmp", "var/tmp", "home"):
            for folder, folders, names in os.walk(root / top):
                found += [str(Path(folder, name).relative_to(root)) for name in folders + names]
        return sorted(found)

    def snapshot(self):
        return {"processes": self.processes(), "files": self.files()}
