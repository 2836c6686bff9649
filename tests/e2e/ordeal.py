"""Puts each command through a fault, and checks what must hold whatever the fault was.

No crash, no half-written file, no stray process, and no success that was not earned.
"""

import gzip
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
import uuid
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import phone
import pytest
from harness import BINARY, LONGEST_RUN_S, ROOT, assert_ended_cleanly, environment, run_perfgate

# But for run-passing, each job that judges fails its gate, so that a pass is a false one.
JOBS = {
    "run-command": "run command.yaml --out run",
    "run-model": "run model.yaml --out run",
    "run-paired": "run paired.yaml --out run",
    "run-stored": "run stored.yaml --out run",
    "run-passing": "run passing.yaml --out run",
    "analyze-perfetto": "analyze phone.pftrace --config gates.yaml --out analysed",
    "analyze-text": "analyze phone.txt.gz --config gates.yaml --out analysed",
    "analyze-folder": "analyze run --out analysed",
    "inspect": "inspect fallback.pte --etrecord fallback.etrecord --html graph.html",
    "compare": "compare hyperfine.json --out compared",
    "accept": "accept run --baseline baseline.json",
    "merge": "merge shard1 shard2 --out merged",
    "report": "report run --out rendered",
    "trim": "trim phone.pftrace --out excerpt.pftrace.gz",
    "history-add": "history add run --commit abcdef2",
    "history-trends": "history trends --html trends.html",
    "init": "init fallback.pte",
}
PASSED, NOT_MEASURED = 0, 3
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
ON_SMALL_DISK = """mount -t tmpfs tmpfs "$0" && cp -a "$1/." "$0" && cd "$0" || exit 77
mount -o remount,size=$(($(df -k --output=used . | tail -1) + $2))k "$0" || exit 77
(shift 2; exec "$@"); status=$?; rm -r "$1"; cp -a "$0" "$1"; exit $status"""


def furnish(folder, model):
    """The files that the jobs start from."""
    strict = {"delegate_fallback": {"allow": []}}
    slow = {"name": "slow", "command": ["true"], "gates": {"latency": {"budget": "1ns"}}}
    stranded = {"name": "stranded", "model": str(model), "gates": strict}
    short_run = {"sampling": {"max_time": "1ms"}}
    # These two fail only by comparison, so that losing either side's evidence would hide it.
    only_facts = {"gates": {"latency": False, "peak_memory": False}, **short_run}
    compared = {"name": "compared", "model": str(model)}
    against = {"against": {"model": str(model.with_stem("tiny"))}}
    documents = {
        "paired.yaml": {"benchmarks": [{**compared, **against}], **only_facts},
        "earlier.yaml": {"benchmarks": [{**compared, **against["against"]}], **only_facts},
        "stored.yaml": {"benchmarks": [compared], "baseline": "stored.json", **only_facts},
        "passing.yaml": {"benchmarks": [{"name": "quick", "command": ["true"]}], **short_run},
        "command.yaml": {"benchmarks": [slow], **short_run},
        "model.yaml": {"benchmarks": [stranded], **short_run},
        "both.yaml": {"benchmarks": [slow, stranded], **short_run},
        "gates.yaml": {"gates": {"latency": {"budget": "1ns"}}},
        "hyperfine.json": {
            "results": [
                {"command": name, "mean": mean, "times": [mean + n / 1000 for n in range(10)]}
                for name, mean in (("old", 1), ("new", 2))
            ]
        },
    }
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    (folder / "phone.pftrace").write_bytes(phone.as_protobuf(phone.record()))
    (folder / "phone.txt.gz").write_bytes(gzip.compress(phone.as_text(phone.record())))
    for kind in ("pte", "etrecord"):
        shutil.copy(ROOT / f"tests/fixtures/{kind}/fallback.{kind}", folder)
    for line, status in (
        ("run both.yaml --shard 1/2 --out shard1", 1),
        ("run both.yaml --shard 2/2 --out shard2", 1),
        ("run earlier.yaml --out run", 0),
        ("accept run --baseline stored.json", 0),
        ("run model.yaml --out run", 1),
        ("accept shard1 --baseline baseline.json", 0),
        ("history add shard1 --commit abcdef1", 0),
    ):
        done = run_perfgate(*line.split(), cwd=folder)
        assert done.returncode == status, done.stdout + done.stderr
    return folder


def rows_of(history):
    """Opening it also rolls back what a killed writer left."""
    with closing(sqlite3.connect(history)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return [database.execute(f"SELECT count(*) FROM {name}").fetchone() for (name,) in tables]


def contents(folder):
    history = {path.name: rows_of(path) for path in folder.glob("*.db")}
    files = (path for path in folder.rglob("*") if path.is_file() and ".db" not in path.name)
    return {**{str(path.relative_to(folder)): path.read_bytes() for path in files}, **history}


def assert_whole(path):
    """For a file whose content differs from one time to the next."""
    if path.suffix == ".json":
        json.loads(path.read_bytes())
    elif path.suffix == ".xml":
        ElementTree.parse(path)
    elif path.suffix == ".html":
        assert path.read_bytes().rstrip().endswith(b"</html>")
    elif path.suffix == ".pftrace":
        done = run_perfgate("inspect", path, "--json")
        assert done.returncode == 0 and "cut_off_at_byte" not in done.stdout, done.stderr
    else:
        assert path.suffix in (".md", ".log"), f"{path.name} is neither the old nor the new one"


def checks_made(result):
    cases = json.loads(result)["cases"]
    return [check["name"] for case in cases for check in case["checks"] if check["evidence"]]


def processes_marked(mark):
    found = []
    for process in Path("/proc").iterdir():
        with suppress(OSError):
            if process.name.isdigit() and mark.encode() in (process / "environ").read_bytes():
                found.append(process.name)
    return found


@dataclass
class Ordeal:
    """One job, with what it does when nothing goes wrong."""

    job: str
    furnished: Path
    scratch: Path
    programs: Path

    def __post_init__(self):
        self.folder, self.mark = self.scratch / "work", uuid.uuid4().hex
        self.before = contents(self.furnished)
        start = time.monotonic()
        self.usual_status = self.attempt().returncode
        self.usual_s = time.monotonic() - start
        self.usual = contents(self.folder)
        assert self.usual_status < 2 and self.usual != self.before

    def attempt(self, env=None, wrapper=(), meanwhile=None):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.furnished, self.folder)
        (self.folder / "tmp").mkdir()
        with subprocess.Popen(
            [*map(str, wrapper), BINARY, *JOBS[self.job].split()],
            cwd=self.folder,
            env=environment({"ORDEAL": self.mark, "TMPDIR": "tmp", **(env or {})}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        ) as process:
            if meanwhile:
                meanwhile(process)
            output = process.communicate(timeout=LONGEST_RUN_S)
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def verify(self, done, sent=None):
        if not sent or done.returncode != -sent:
            assert_ended_cleanly(done)
            assert done.returncode in (self.usual_status, NOT_MEASURED), done.stderr
            assert done.returncode == PASSED or done.stdout or done.stderr

        after = contents(self.folder)
        for name, content in after.items():
            # SIGKILL may come between naming a whole file and moving it into place.
            if content not in (self.before.get(name), self.usual.get(name)) and not (
                sent == signal.SIGKILL and name.endswith(".tmp")
            ):
                assert_whole(self.folder / name)
        assert not [name for name in self.before if name not in after and "run/" not in name]
        if done.returncode == PASSED:
            changed = [name for name in self.usual if self.usual[name] != self.before.get(name)]
            assert all(after.get(name) != self.before.get(name) for name in changed)
        for name in after:
            if name.endswith("result.json") and json.loads(after[name])["verdict"] == "pass":
                assert checks_made(after[name]) == checks_made(self.usual[name])
                assert json.loads(self.usual[name])["verdict"] == "pass"

        deadline = time.monotonic() + 20
        while strays := processes_marked(self.mark):
            assert time.monotonic() < deadline, f"left running: {strays}"

    def fail_calls(self, library, most=None, program="perfgate", among_first=None):
        """Fails each call in turn, or `most` of them, spread evenly. Gives how many there are."""
        counter = self.scratch / "counter"

        def failing(number):
            counter.write_bytes(bytes(8))
            fault = {"FAULT_IN": program, "FAULT_AT": number, "FAULT_COUNTER": counter}
            order = environment()["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
            preload = {"LD_PRELOAD": self.programs / library, "ASAN_OPTIONS": order}
            return self.attempt({**fault, **preload})

        assert failing(0).returncode == self.usual_status
        count = int.from_bytes(counter.read_bytes(), "little")
        count = min(count, among_first or count)
        assert count > 0
        problems = []
        for number in range(count, 0, -(count // most + 1 if most else 1)):
            try:
                self.verify(failing(number))
            except AssertionError as problem:
                problems.append(f"call {number} of {count}: {str(problem)[:300]}")
        assert not problems, f"{len(problems)} went wrong:\n" + "\n".join(
            problems[:: len(problems) // 20 + 1]
        )
        return count

    def fill_disk(self, step_kib):
        """Gives it more and more room on a real file system, until that is enough."""
        disk = self.scratch / "disk"
        disk.mkdir()
        for room_kib in range(0, 2**14, step_kib):
            isolated = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
            done = self.attempt(wrapper=[*isolated, ON_SMALL_DISK, disk, self.folder, room_kib])
            if done.returncode == 77 or done.stderr.startswith("unshare:"):
                pytest.skip(f"cannot mount a small disk: {done.stderr}")
            self.verify(done)
            said = done.stdout + done.stderr
            if "No space left" not in said and "disk is full" not in said:
                assert done.returncode == self.usual_status, said
                return room_kib
        pytest.fail("no room was enough")

    def send_signals(self, count):
        chance = random.Random(self.job)
        for turn in range(count):
            number, delay_s = SIGNALS[turn % len(SIGNALS)], chance.uniform(0, self.usual_s)

            def send(process, number=number, delay_s=delay_s):
                time.sleep(delay_s)
                os.kill(process.pid, number)

            self.verify(self.attempt(meanwhile=send), sent=number)


@pytest.fixture(scope="session")
def furnished(tmp_path_factory, model):
    return furnish(tmp_path_factory.mktemp("furnished"), model("tiny_fallback"))


@pytest.fixture(params=JOBS)
def ordeal(request, furnished, tmp_path, programs):
    return Ordeal(request.param, furnished, tmp_path, programs)
