"""Time `perfgate analyze` on large traces, as a ratio to md5sum of the same cached file.

Usage: ci/bench traces [FOLDER]. The folder, build/ by default, needs room for 4 GB.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
# Format, megabytes and rounds.
TRACES = [
    ("protobuf", 380, 9),
    ("compact", 300, 9),
    ("events", 300, 9),
    ("text", 214, 9),
    ("json", 94, 9),
    ("protobuf", 4000, 3),
]


def timed(*command):
    """Seconds, peak MiB and output."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        assert status == 0, f"{command} failed"
        output.seek(0)
        return seconds, usage.ru_maxrss / 1024, output.read()


@contextmanager
def generated(kind, megabytes, folder):
    with tempfile.NamedTemporaryFile(dir=folder) as trace:
        generator = [BUILD / "tests/bench/make_trace", kind, str(megabytes)]
        subprocess.run(generator, stdout=trace, check=True)
        os.fsync(trace.fileno())
        yield trace


def measure(kind, megabytes, rounds, folder):
    with generated(kind, megabytes, folder) as trace:
        hashing, reading = [], []
        for _ in range(rounds):
            hashing.append(timed("md5sum", trace.name)[0])
            reading.append(timed(BUILD / "perfgate", "analyze", "--json", trace.name))
    seconds = [run[0] for run in reading]
    ratios = sorted(ours / theirs for ours, theirs in zip(seconds, hashing, strict=True))
    inferences = json.loads(reading[0][2])["cases"][0]["inferences"]
    print(
        f"{kind:8} {megabytes:5} MB  {statistics.median(seconds):5.2f} s"
        f"  md5sum {statistics.median(hashing):5.2f} s"
        f"  ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        f"  {max(run[1] for run in reading):3.0f} MiB  {inferences} inferences",
        flush=True,
    )


if __name__ == "__main__":
    for row in TRACES:
        measure(*row, sys.argv[1] if len(sys.argv) > 1 else BUILD)
