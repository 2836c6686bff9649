"""Live progress on a terminal, and plain lines anywhere else."""

import os
import pty
import re
from contextlib import suppress

import pytest
from harness import run_config, started, write_config

ERASE_LINE = "\r\x1b[K"


@pytest.fixture
def config(tmp_path):
    benchmarks = [{"name": name, "command": ["sleep", "0.05"]} for name in ("one", "two")]
    return write_config(tmp_path, benchmarks)


def on_a_terminal(config, **env):
    screen, terminal = pty.openpty()
    arguments = ("run", config, "--out", config.parent / "out")
    shown = b""
    with started(*arguments, env={"NO_COLOR": "", **env}, stdout=terminal, stderr=terminal) as run:
        os.close(terminal)
        # A terminal whose other end has closed gives an error in place of an end of file.
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert run.wait() == 0
    os.close(screen)
    return shown.decode()


def test_a_terminal_shows_a_live_line_that_is_then_erased(config):
    shown = on_a_terminal(config, TERM="xterm")
    assert f"[1/2] one / host: launch 1{ERASE_LINE}" in shown
    left = "\n".join(line.split(ERASE_LINE)[-1] for line in shown.split("\n"))
    assert ": launch" not in left
    assert "[2/2] two / host: pass" in left
    assert "\x1b[1;32mPASS" in left


def test_no_color_is_obeyed(config):
    assert "\nPASS  2 passed" in on_a_terminal(config, TERM="xterm", NO_COLOR="1")


def test_a_dumb_terminal_gets_no_escapes(config):
    assert "\x1b" not in on_a_terminal(config, TERM="dumb")


def test_a_pipe_gets_a_plain_line_for_each_case(config):
    done = run_config(config, env={"TERM": "xterm"}).done
    verdicts = re.findall(r"^\[(\d)/2\] (\w+) / host: pass \(.*s\)$", done.stderr, re.MULTILINE)
    assert verdicts == [("1", "one"), ("2", "two")]
    assert not {"\r", "\x1b"} & set(done.stdout + done.stderr)
