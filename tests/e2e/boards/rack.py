"""A private network with its boards, and the `ssh` that perfgate finds."""

import os
import shlex
from pathlib import Path

from android import parts
from android.image import remove, write
from rig import SPOILING, Rig

from .board import Board, Settings, output_of

PACKAGE = Path(__file__).resolve().parent
# As a user's own might be: none of its last lines may reach a run.
CONFIG = """
Host *
    HostName 127.0.0.1
    IdentityFile {folder}/key
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile {folder}/known_hosts
    GlobalKnownHostsFile none
    UpdateHostKeys no
    RequestTTY force
    RemoteCommand tmux attach
    ControlMaster auto
    ControlPersist 10m
    ControlPath {folder}/users-own-%p
"""


class Rack(Rig):
    launcher = PACKAGE / "launch.py"

    def __init__(self):
        super().__init__()
        self.boards, self.network = [], None

    def open(self):
        self.network = self.launch([], "network")
        self.enter_network_of(self.network)
        output_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key")
        self.write_config()
        self.real_ssh = [*self.wrapper, str(parts.installed("ssh")), "-F", f"{self.folder}/config"]
        script = [
            "#!/bin/bash",
            f"lab={shlex.quote(str(self.folder))} lab_pid={self.network.pid}",
            f"ssh=({shlex.join(self.real_ssh)})",
            *(f"source {shlex.quote(str(path))}" for path in (SPOILING, PACKAGE / "ssh")),
        ]
        write(self.folder / "bin/ssh", "\n".join(script), 0o755)
        self.env = {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}

    def write_config(self):
        hosts = [f"Host {b.name}\n Port {b.port}\n HostKeyAlias {b.name}" for b in self.boards]
        write(self.folder / "config", "\n".join([*hosts, CONFIG.format(folder=self.folder)]))
        known = [f"{b.name} {b.host_key}" for b in self.boards if b.settings.is_known]
        write(self.folder / "known_hosts", "\n".join(known))

    def add(self, server="openssh", **settings):
        board = Board(self, len(self.boards) + 1, Settings(server, **settings))
        self.boards.append(board)
        self.write_config()
        board.power_on()
        return board

    def close(self):
        try:
            for board in self.boards:
                board.power_off()
        finally:
            if self.network:
                self.network.communicate(timeout=60)
            remove(self.folder)

    def faults_fired(self):
        return super().faults_fired() or len(list(self.folder.glob("*/fired")))

    def reset(self):
        super().reset()
        for name in ("cut", "fired", "packets"):
            for path in self.folder.glob(f"*/{name}"):
                path.unlink()


def on_boards(measure, rack, *benchmarks, target=None, env=None, **how):
    """Deadlines are generous, since a busy machine must not look like a dropped link."""
    usual = {"type": "ssh", "host": [b.host for b in rack.boards], "reconnect_timeout": "10s"}
    targets = {"boards": {**usual, **(target or {})}}
    return measure(*benchmarks, targets=targets, env={**rack.env, **(env or {})}, **how)
