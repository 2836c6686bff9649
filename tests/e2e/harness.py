"""Starts the perfgate binary under test, and reads what a run leaves."""

import json
import os
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from result_schema import Watch

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("PERFGATE_BINARY", ROOT / "build/perfgate")).resolve()
HOME = Path(os.environ.get("PERFGATE_HOME", ROOT / "build/home")).resolve()
REPORTS = ("result.json", "junit.xml", "report.html", "summary.md")
# The sanitizers' default, 1, would read as a failed gate.
SANITIZER_EXIT = 99
SANITIZER_MARKS = (
    "ERROR: AddressSanitizer",
    "ERROR: LeakSanitizer",
    "WARNING: ThreadSanitizer",
    ": runtime error: ",
)
LONGEST_RUN_S = 300
MIB = 2**20


def environment(extra=None):
    """The caller's environment, with `extra` on top of it."""
    return {
        **os.environ,
        "PERFGATE_HOME": str(HOME),
        # A test that fetches a runtime turns this off, and names an index of its own.
        "PERFGATE_OFFLINE": "1",
        # No test may use a phone that happens to be plugged into this machine.
        "PERFGATE_ON": "host",
        "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
        "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:print_stacktrace=1",
        "TSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
        "no_proxy": "127.0.0.1",
        "COLUMNS": "",
        **dict.fromkeys(
            ("GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "CIRCLECI", "BUILDKITE"), ""
        ),
        **{name: str(value) for name, value in (extra or {}).items()},
    }


def assert_ended_cleanly(done):
    assert done.returncode >= 0, f"killed by signal {-done.returncode}\n{done.stderr}"
    assert done.returncode != SANITIZER_EXIT, done.stderr
    # A finding in the probe reaches us only as the words of a case's error.
    for output in (done.stdout, done.stderr):
        assert not any(mark in output for mark in SANITIZER_MARKS), output


def run_perfgate(*args, cwd=None, env=None, input=None, wrapper=()):
    """Run to the end. `input` is text or bytes, and `wrapper` a command that starts perfgate."""
    watch = Watch(args, cwd)
    done = subprocess.run(
        [*map(str, wrapper), str(BINARY), *map(str, args)],
        cwd=cwd,
        env=environment(env),
        input=input.encode() if isinstance(input, str) else input or b"",
        capture_output=True,
        timeout=LONGEST_RUN_S,
        check=False,
    )
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
    assert_ended_cleanly(done)
    watch.check(done.stdout)
    return done


def check_of(case, name):
    checks = {check["name"]: check for check in case["checks"]}
    assert name in checks, f"{case['id']}: {case.get('error')}"
    return checks[name]


@dataclass(repr=False)
class Run:
    """A finished `perfgate run` and its run folder."""

    done: subprocess.CompletedProcess
    folder: Path

    def __repr__(self):
        return self.done.stdout + self.done.stderr

    @property
    def status(self):
        return self.done.returncode

    @property
    def result(self):
        return json.loads((self.folder / "result.json").read_text())

    @property
    def cases(self):
        """By benchmark name, for configs with no sweep."""
        return {case["benchmark"]: case for case in self.result["cases"]}

    @property
    def case(self):
        (only,) = self.result["cases"]
        return only

    def check(self, name):
        return check_of(self.case, name)

    def text(self, name):
        return (self.folder / name).read_text(errors="replace")


def write_config(folder, benchmarks, **top_level):
    """Write perfgate.yaml, with sampling kept short unless the caller says otherwise."""
    config = {"benchmarks": benchmarks, "sampling": {"max_time": "200ms"}, **top_level}
    path = folder / "perfgate.yaml"
    path.write_text(json.dumps(config, indent=1, default=str, ensure_ascii=False))
    return path


def run_config(config, *flags, **how):
    out = config.parent / "out"
    return Run(run_perfgate("run", config, "--out", out, *flags, **how), out)


@contextmanager
def started(*args, env=None, **streams):
    """A perfgate that the test talks to while it runs, and that cannot outlive the test."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    command = [BINARY, *map(str, args)]
    watch = Watch(args, streams.get("cwd"))
    with subprocess.Popen(command, env=environment(env), text=True, **streams) as process:
        process.watch = watch
        try:
            yield process
        finally:
            process.kill()


def finish(process):
    output = process.communicate(timeout=LONGEST_RUN_S)
    done = subprocess.CompletedProcess(process.args, process.returncode, *output)
    assert_ended_cleanly(done)
    if hasattr(process, "watch"):
        process.watch.check(done.stdout)
    return done


def wait_until(condition, patience_s=60):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {patience_s} s"
        time.sleep(0.01)
    return value


def descendants(pid):
    found = []
    with suppress(FileNotFoundError, ProcessLookupError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                for child in map(int, (task / "children").read_text().split()):
                    found += [child, *descendants(child)]
    return found


def is_running(pid):
    """A zombie has ended, though a container's first process may never collect it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
