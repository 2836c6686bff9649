"""A repository with a config, whose workloads write down what they are. PYTEST_DONT_REWRITE"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import HOME, Run, run_perfgate

ALONE = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
ONCE = {"trace": False, "sampling": {"max_time": "1ms"}}
MAIN = {"git": "main"}


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.check_output(command, cwd=folder, env=os.environ | ALONE, text=True).strip()


def says(words):
    """A script that notes these words, as the shell expands them."""
    return f'#!/bin/sh\necho {words} >>"$SEEN"\n'


def config(*benchmarks, **top_level):
    entries = [{"name": "a", "against": MAIN, **ONCE, **keys} for keys in benchmarks]
    return json.dumps({"benchmarks": entries, **top_level}, indent=1, default=str)


@dataclass
class Clone:
    top: Path

    def git(self, *arguments):
        return git(self.top, *arguments)

    def write(self, files):
        """Text, bytes, a file to copy, or None to remove it."""
        for name, content in files.items():
            path = self.top / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            content = content.read_bytes() if isinstance(content, Path) else content
            if content is not None:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
                path.chmod(0o755 if path.read_bytes().startswith(b"#!") else 0o644)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "-qm", "change", "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def change(self, before, after):
        """Main gets the first files, and a branch from it the second. Gives main's commit."""
        old = self.commit(before)
        self.git("checkout", "-qb", "change")
        self.commit(after)
        return old

    @property
    def environment(self):
        beside = self.top.parent
        return {**ALONE, "PERFGATE_HOME": beside / "home", "SEEN": beside / "seen"}

    def run(self, *flags, config="perfgate.yaml", **env):
        """The run, and the set of lines that its workloads noted."""
        seen, out = self.top.parent / "seen", self.top.parent / "out"
        seen.write_text("")
        done = run_perfgate(
            "run", config, "--out", out, *flags, cwd=self.top, env=self.environment | env
        )
        return Run(done, out), set(seen.read_text().splitlines())


@pytest.fixture
def clone(tmp_path):
    (tmp_path / "my clone").mkdir()
    (tmp_path / "home").mkdir()
    (tmp_path / "home/runtimes").symlink_to(HOME / "runtimes")
    git(tmp_path / "my clone", "init", "-qb", "main")
    return Clone(tmp_path / "my clone")
