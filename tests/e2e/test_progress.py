"""Live progress on a terminal, and plain lines anywhere else."""

import os
import pty
import re
import termios
from contextlib import suppress

import pytest
from harness import run_config, started, write_config

ERASE_LINE = "\r\x1b[K"


@pytest.fixture
def config(tmp_path):
    benchmarks = [{"name": name, "command": ["sleep", "0.05"]} for name in ("one", "two")]
    return write_config(tmp_path, benchmarks)


def on_a_terminal(config, until=None, **env):
    """With `until`, the run is ended as soon as that pattern has been shown."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    arguments = ("run", config, "--out", config.parent / "out")
    shown, is_cut_short = b"", until is not None
    with started(*arguments, env={"NO_COLOR": "", **env}, stdout=terminal, stderr=terminal) as run:
        os.close(terminal)
        # A terminal whose other end has closed gives an error in place of an end of file.
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
                if until and re.search(until, shown.decode(errors="ignore")):
                    run.terminate()
                    until = None
        assert run.wait() == 0 or is_cut_short
    os.close(screen)
    return shown.decode()


def test_a_terminal_shows_a_live_line_that_is_then_erased(config):
    shown = on_a_terminal(config, TERM="xterm")
    assert f"[1/2] one / host: launch 1{ERASE_LINE}" in shown
    assert re.search(r"\[2/2\] two / host: tracing\r", shown)
    left = "\n".join(line.split(ERASE_LINE)[-1] for line in shown.split("\n"))
    assert ": launch" not in left
    assert "[2/2] two / host: pass" in left
    assert "\x1b[1;32mPASS" in left


def test_a_comparison_shows_its_interval_and_time_within_the_width(tmp_path):
    def side(time_ms):
        return {"command": ["sh", "-c", f"echo took {time_ms}"]}

    benchmark = {
        "name": "модель под очень длинным именем " * 2,
        **side(20),
        "against": side(10),
        "timing": {"pattern": r"took (\d+)", "unit": "ms"},
        "trace": False,
    }
    config = write_config(tmp_path, [benchmark], sampling={"min_time": "1min"})
    shown = on_a_terminal(config, until=r"%\).*\r", TERM="xterm")
    live = [line for line in shown.split(ERASE_LINE) if "\n" not in line]
    assert max(map(len, live)) < 80 and "\ufffd" not in shown
    change = r"latency \+100% \(\+\d+% to \+\d+%\)"
    assert re.search(rf"\[1/1\] мод[^:]*\.\.\.: pair \d+, {change}, up to \d+ s left\r", shown)


def test_a_long_trace_counts_its_seconds(tmp_path):
    """Only the traced launch, which is the second, is slow."""
    command = ["sh", "-c", "if [ -e seen ]; then sleep 1.5; fi; touch seen"]
    config = write_config(
        tmp_path, [{"name": "a", "command": command}], sampling={"max_time": "1ms"}
    )
    assert re.search(r"a / host: tracing, \d+ s so far", on_a_terminal(config, TERM="xterm"))


def test_no_color_is_obeyed(config):
    assert "\nPASS  2 passed" in on_a_terminal(config, TERM="xterm", NO_COLOR="1")


def test_a_dumb_terminal_gets_no_escapes(config):
    assert "\x1b" not in on_a_terminal(config, TERM="dumb")


def test_a_pipe_gets_a_plain_line_for_each_case(config):
    done = run_config(config, env={"TERM": "xterm"}).done
    verdicts = re.findall(r"^\[(\d)/2\] (\w+) / host: pass \(.*s\)$", done.stderr, re.MULTILINE)
    assert verdicts == [("1", "one"), ("2", "two")]
    assert not {"\r", "\x1b"} & set(done.stdout + done.stderr)
