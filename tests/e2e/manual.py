"""Follows a page of the manual as a reader would, with the blocks that the Markdown holds.

- A `sh` block is run, in the folder and with the variables that the blocks before it left.
- A `text` block is what the last `sh` block printed. Numbers may differ, and the real output may
  have more lines. `...` stands for any text.
- Any other block is a file, which its first line names: `# NAME`, or `# Add to NAME`.

A comment on the line before a block, which readers do not see, changes that:
`<!-- exits 1 -->`, or `<!-- not run: REASON -->`.
"""

import os
import re
import shlex
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from forges import outside_ci
from harness import BINARY, HOME, LONGEST_RUN_S, ROOT, assert_ended_cleanly, environment
from makers import READERS

BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\b[0-9a-f]{12,}\b|[-+]?\d+(?:[.,]\d+)*")
UNIT = re.compile(r"\b(?:ns|us|ms|s|min|B|[KMG]iB)\b")
# How these are worded depends on the numbers that they hold.
OPEN_WORDING = re.compile(r"very\s+likely[^,]*|that\s+explains.*?slowdown(?: per \w+)?", re.DOTALL)


@dataclass
class Block:
    mark: str
    language: str
    text: str

    @property
    def is_run(self):
        return not self.mark.startswith("not run: ")

    @property
    def status(self):
        return int(self.mark.removeprefix("exits ") or 0)


def blocks_of(page):
    return [Block(*found) for found in BLOCK.findall(page.read_text())]


def shape_of(text):
    """Without its numbers, units, commits and line breaks."""
    return " ".join(UNIT.sub("", NUMBER.sub("#", text)).split())


def first_missing(shown, printed):
    """The first part of `shown` that `printed` lacks at that place, or None."""
    rest = shape_of(printed)
    for part in re.split(r"\.\.\.|\n", OPEN_WORDING.sub("...", shown)):
        if wanted := shape_of(part):
            _, found, rest = rest.partition(wanted)
            if not found:
                return part
    return None


class Reader:
    """Has perfgate installed under a home of their own, and works in `folder`."""

    def __init__(self, home):
        self.home, self.folder = home, home / "work"
        self.folder.mkdir()
        self.unread, self.printed, self.replacements = [], "", {}
        programs, documents = home / "prefix/bin", home / "prefix/share/doc"
        programs.mkdir(parents=True)
        documents.mkdir(parents=True)
        (documents / "perfgate").symlink_to(ROOT)
        python = f"env PYTHONPATH={shlex.quote(str(READERS))} {shlex.quote(sys.executable)}"
        for name, command in (("perfgate", shlex.quote(str(BINARY))), ("python", python)):
            (programs / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (programs / name).chmod(0o755)
        (home / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n")
        (home / "runtimes").symlink_to(HOME / "runtimes")
        own = {"HOME": home, "PERFGATE_HOME": home, "GIT_CONFIG_NOSYSTEM": 1, "COLUMNS": 100}
        self.env = environment({**outside_ci(), **own})
        self.env["PATH"] = f"{programs}:{self.env['PATH']}"

    @contextmanager
    def using(self, rig):
        """Find adb or ssh in this rig, and no other."""
        with closing(rig):
            rig.open()
            self.env["PATH"] = f"{rig.folder / 'bin'}:{self.env['PATH']}"
            yield rig

    def shell(self, script, status=0):
        """A status other than 0 must be perfgate's."""
        state = self.home / "state"
        keep = f'printf "%s\\0" "$BASH_COMMAND" >"{state}"; env -0 >>"{state}"'
        done = subprocess.run(
            ["bash", "-ea", "-c", f"trap {shlex.quote(keep)} EXIT\n{script}"],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=LONGEST_RUN_S,
        )
        assert_ended_cleanly(done)
        last, *variables = os.fsdecode(state.read_bytes()).split("\0")[:-1]
        assert done.returncode == status, f"{script}\n{done.stdout}{done.stderr}"
        assert status == 0 or last.startswith("perfgate "), f"{last}\n{done.stderr}"
        self.env = dict(variable.split("=", 1) for variable in variables)
        self.folder = Path(self.env["PWD"])
        return done.stdout + done.stderr

    def save(self, text):
        named = re.match(r"# (Add to )?(\S+)\n", text)
        assert named, f"name the file in the first line, or mark the block as not run:\n{text}"
        with (self.folder / named[2]).open("a" if named[1] else "w") as file:
            file.write(text)

    def start(self, page, replacements=None):
        """`replacements` puts the test's own servers and devices in place of the page's."""
        self.unread = [block for block in blocks_of(ROOT / page) if block.is_run]
        for old, new in (replacements or {}).items():
            holders = [b for b in self.unread if old in b.text and b.language != "text"]
            assert holders, f"{page} no longer has {old}"
            for block in holders:
                block.text = block.text.replace(old, str(new))

    def go_on(self, until=None):
        """Follow the page to its end, or stop before the block that holds `until`."""
        while self.unread and not (until and until in self.unread[0].text):
            self.follow(self.unread.pop(0))
        assert self.unread or not until, f"no block holds {until}"

    def follow(self, block):
        if block.language == "text":
            missing = first_missing(block.text, self.printed)
            assert missing is None, f"the page shows\n{missing}\nbut it printed\n{self.printed}"
            return
        assert not re.search(r"://(?!127\.0\.0\.1:)", block.text), "replace this address"
        if block.language == "sh":
            self.printed = self.shell(block.text, block.status)
        else:
            self.save(block.text)

    def read(self, page, replacements=None):
        self.start(page, replacements)
        self.go_on()
