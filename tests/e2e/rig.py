"""What the rigs of phones and boards share: a private network, and calls that can be spoilt."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from android import image, parts
from android.isolation import CANNOT_ISOLATE

FAULTS = ("error", "hang", "drop", "kill")
SPOILING = Path(__file__).resolve().with_name("spoiling.sh")


class Rig:
    launcher: Path  # a program that says "ready", and ends when its input closes

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="perfgate-lab-"))
        for name in ("calls", "faults"):
            (self.folder / name).mkdir()

    def enter_network_of(self, process):
        network = f"--target={process.pid}", "--user", "--net", "--preserve-credentials"
        self.wrapper = [str(parts.installed("nsenter")), *network]

    def launch(self, wrapper, *arguments):
        command = [*wrapper, *parts.PYTHON, self.launcher, *arguments]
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
