"""Time `perfgate trim` on large traces, as a ratio to `perfgate analyze` of the same cached file.

Usage: ci/bench trim [FOLDER]. The folder, build/ by default, needs room for 4 GB.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace
from traces import BUILD, generated, timed

# Format, megabytes and rounds.
TRACES = [
    ("protobuf", 4000, 5),
    ("compact", 1000, 5),
    ("events", 300, 5),
    ("text", 1000, 5),
    ("json", 1000, 5),
]


def check(kind, excerpt, kept):
    """The excerpt must hold the inferences that were chosen, each with its time to the ns."""
    if kind in ("protobuf", "compact", "events"):
        assert Trace.FromString(excerpt.read_bytes()).packet
    whole = ("--from", "0", "--out", excerpt.with_name("again"), "--json")
    found = json.loads(timed(BUILD / "perfgate", "trim", excerpt, *whole)[2])["inferences"]
    times = [[(one["start_ns"], one["duration_ns"]) for one in side] for side in (kept, found)]
    assert kept and times[0] == times[1], times


def measure(kind, megabytes, rounds, folder):
    with generated(kind, megabytes, folder) as trace, tempfile.TemporaryDirectory() as scratch:
        excerpt = Path(scratch, "excerpt")
        reading, trimming = [], []
        for _ in range(rounds):
            reading.append(timed(BUILD / "perfgate", "analyze", "--json", trace.name)[0])
            trimming.append(
                timed(BUILD / "perfgate", "trim", trace.name, "--out", excerpt, "--json")
            )
        result = json.loads(trimming[0][2])
        check(kind, excerpt, result["inferences"])
    seconds = [run[0] for run in trimming]
    ratios = sorted(ours / theirs for ours, theirs in zip(seconds, reading, strict=True))
    print(
        f"{kind:8} {megabytes:5} MB  {statistics.median(seconds):5.2f} s"
        f"  analyze {statistics.median(reading):5.2f} s"
        f"  ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        f"  {max(run[1] for run in trimming):3.0f} MiB"
        f"  excerpt {result['size_bytes'] / 1e6:.2f} MB",
        flush=True,
    )


if __name__ == "__main__":
    for row in TRACES:
        measure(*row, sys.argv[1] if len(sys.argv) > 1 else BUILD)
