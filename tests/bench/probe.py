"""Does measuring cost anything? Exits 0 if both targets are shown to be met. Run by ci/bench.

1. The latency that the probe reports is within 1% of a bare C loop over the same LiteRT calls.
2. A run of one model with default settings ends within 10 s.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

BUILD = Path(__file__).resolve().parents[2] / "build"
LATENCY_TOLERANCE = 0.01
LONGEST_RUN_S = 10
WARMUP, TURNS, INFERENCES_IN_A_TURN = 20, 30, 4
WHOLE_RUNS = 5


def start(stack, *command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return stack.enter_context(subprocess.Popen(command, text=True, bufsize=1, **pipes))


def start_bare_loop(stack, library, model):
    """Gives a function from a count of inferences to their times."""
    process = start(stack, BUILD / "tests/bench/bare_loop", library, model)

    def run(count):
        print(count, file=process.stdin)
        times = [int(word) for word in process.stdout.readline().split()]
        return times or sys.exit(f"bare_loop cannot run {model}")

    return run


def start_probe(stack, library, model):
    """The same, through the orders that perfgate gives in a timed launch."""
    process = start(stack, BUILD / "perfgate-probe")

    def ask(order):
        print(order, file=process.stdin)
        times = []
        for line in process.stdout:
            verb, *words = line.split()
            if verb == "done":
                return times
            if verb == "inference":
                times.append(int(words[1]))
        sys.exit(f"the probe cannot run {model}")

    settings = {"protocol": 3, "library": library, "model": model, "threads": 1, "seed": 0}
    settings["measures_delay"] = 1
    for key, value in settings.items():
        print("set", key, quote(str(value)), file=process.stdin)
    ask("load litert")
    return lambda count: ask(f"run {count} 0 {count}")


def measure_pair(library, model):
    """Two fresh processes take turns. Gives the log of probe over bare, and the bare time."""
    starters = [start_probe, start_bare_loop]
    times = {starter: [] for starter in starters}
    with ExitStack() as stack:
        sides = {each: each(stack, library, model) for each in random.sample(starters, 2)}
        for run in sides.values():
            run(WARMUP)
        for _ in range(TURNS):
            for side in random.sample(starters, 2):
                # A turn's first inference finds the caches cold.
                times[side].append(statistics.median(sides[side](INFERENCES_IN_A_TURN)[1:]))
    turns = zip(times[start_probe], times[start_bare_loop], strict=True)
    ratio = statistics.median(math.log(probe / bare) for probe, bare in turns)
    return ratio, statistics.median(times[start_bare_loop])


def median_interval(values):
    """The 95% interval of a median from ranks alone, which assumes no distribution."""
    ordered, count = sorted(values), len(values)
    outside = 0
    while sum(math.comb(count, i) for i in range(outside + 2)) <= 0.025 * 2**count:
        outside += 1
    return ordered[outside], ordered[-1 - outside]


def probe_is_within_tolerance(library, model, pairs):
    ratios, bare_ns = zip(*(measure_pair(library, model) for _ in range(pairs)), strict=True)
    low, high = map(math.expm1, median_interval(ratios))
    met = low >= -LATENCY_TOLERANCE and high <= LATENCY_TOLERANCE
    missed = low > LATENCY_TOLERANCE or high < -LATENCY_TOLERANCE
    print(
        f"probe against bare loop, {model.stem} ({statistics.median(bare_ns) / 1e6:.3f} ms): "
        f"{math.expm1(statistics.median(ratios)):+.2%}, 95% interval {low:+.2%} to {high:+.2%} "
        f"over {pairs} pairs; within {LATENCY_TOLERANCE:.0%}: "
        f"{'yes' if met else 'NO' if missed else 'UNDECIDED, try more --pairs'}"
    )
    return met


def default_run_is_quick(model):
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "perfgate.yaml")
        config.write_text(json.dumps({"benchmarks": [{"name": "one", "model": str(model)}]}))
        for _ in range(WHOLE_RUNS):
            began = time.monotonic()
            command = [BUILD / "perfgate", "run", config]
            subprocess.run(command, cwd=folder, capture_output=True, check=True)
            seconds.append(time.monotonic() - began)
    met = max(seconds) <= LONGEST_RUN_S
    print(
        f"default run, {model.stem}: median {statistics.median(seconds):.1f} s, longest of "
        f"{WHOLE_RUNS} {max(seconds):.1f} s; within {LONGEST_RUN_S} s: {'yes' if met else 'NO'}"
    )
    return met


def newest_library():
    listing = subprocess.check_output([BUILD / "perfgate", "runtimes", "--json"])
    rows = json.loads(listing)["runtimes"]
    return [row["library"] for row in rows if row["name"] == "litert" and "abi" not in row][-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="with one float input and one output")
    parser.add_argument("--pairs", type=int, default=100)
    options = parser.parse_args()
    if options.pairs < 6:
        parser.error("a 95% interval needs at least 6 pairs")
    models = [path.resolve() for path in options.models] or [BUILD / "models/layers_50.tflite"]

    met = [default_run_is_quick(model) for model in models]
    # On one CPU, neither side can keep a faster or a quieter core to itself.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    met += [probe_is_within_tolerance(newest_library(), model, options.pairs) for model in models]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
