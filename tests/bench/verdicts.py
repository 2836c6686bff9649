"""Measure how often the latency gate is right, and how long it takes, on real LiteRT.

Usage: ci/bench verdicts [--fresh] [--report] [ROW...]. It takes about an hour, and goes
on from where it was stopped. Each run is a whole `perfgate run` of one case, with its tracing.
"""

import argparse
import functools
import json
import math
import multiprocessing
import random
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "ci"))
import make_models

FOLDER = Path("build/bench-verdicts").resolve()
RECORDS = FOLDER / "runs.jsonl"
BUILD = Path("build").resolve()
LIBRARY = BUILD / "home/runtimes/litert/2.4.1/libLiteRt.so"
ONE_PERCENT = {"latency": {"max_regression": "1%"}}
FLAT_LIMIT, FLAT_AGE = 0.05, 10


def model(name, content):
    path = FOLDER / f"{name}.tflite"
    path.write_bytes(content)
    return str(path)


def layers(count, side=24):
    return model(f"layers_{count}_{side}", make_models.convolutions(count, side))


def pair(new, old, gates=None):
    # Another seed keeps the sides from being byte for byte the same, which could never fail.
    return {"model": new, "against": {"model": old, "seed": 1}, "gates": gates or {}}


def hashing(repeats):
    """A whole program whose cost is its argument, and which starts in a millisecond."""
    path = FOLDER / "zeros.bin"
    if not path.exists():
        path.write_bytes(bytes(2 * 10**6))
    return ["md5sum", *[str(path)] * repeats]


def costlier_node(number):
    return (number * 49 + 9) // 19


@dataclass
class Row:
    runs: int
    benchmark: object
    neighbour: bool = False


def same(_):
    return pair(layers(50), layers(50), ONE_PERCENT)


def two_percent(_):
    return pair(layers(51), layers(50), ONE_PERCENT)


@functools.cache
def side_of_100_ms():
    """Cost grows a little faster than the area, so the guess is corrected twice."""
    side = 160
    for _ in range(2):
        side = round(side * math.sqrt(100e6 / lone_launch(layers(50, side), 10)))
    return side


def large(count):
    return lambda _: pair(layers(count, side_of_100_ms()), layers(50, side_of_100_ms()))


def commands(repeats):
    return lambda _: {"command": hashing(repeats), "against": {"command": hashing(20)}}


def one_layer(number):
    new = model("costlier", make_models.one_costlier(50, costlier_node(number)))
    return pair(new, layers(50), ONE_PERCENT)


ROWS = {
    "same": Row(200, same),
    "2%": Row(100, two_percent),
    "10%": Row(20, lambda _: pair(layers(55), layers(50), ONE_PERCENT)),
    "100ms-same": Row(10, large(50)),
    "100ms-6%": Row(10, large(53)),
    "command-same": Row(20, commands(20)),
    "command-15%": Row(20, commands(23)),
    "layer": Row(20, one_layer),
    "neighbour-same": Row(50, same, neighbour=True),
    "neighbour-2%": Row(25, two_percent, neighbour=True),
}
FLAT_ROUNDS = 110


def burst_forever(seed):
    """Copy memory for a third of the time, in bursts of 20 to 200 ms."""
    chance = random.Random(seed)
    source, copy = np.ones(2**22), np.ones(2**22)
    while True:
        end = time.monotonic() + chance.uniform(0.02, 0.2)
        while time.monotonic() < end:
            np.copyto(copy, source)
        time.sleep(chance.uniform(0.04, 0.4))


@contextmanager
def neighbour(wanted, seed):
    process = multiprocessing.Process(target=burst_forever, args=(seed,), daemon=True)
    if wanted:
        process.start()
    try:
        yield
    finally:
        if wanted:
            process.kill()
            process.join()


def gate(name, number):
    row = ROWS[name]
    config = FOLDER / "perfgate.yaml"
    config.write_text(json.dumps({"benchmarks": [{"name": "bench", **row.benchmark(number)}]}))
    command = [BUILD / "perfgate", "run", config, "--out", FOLDER / "out", "--json"]
    with neighbour(row.neighbour, number):
        start = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.monotonic() - start
    (case,) = json.loads(done.stdout)["cases"]
    (latency,) = (check for check in case["checks"] if check["name"] == "latency")
    # More layers also take more memory, and that gate's failure is no catch for this one.
    verdict = latency["status"]
    if case["verdict"] != verdict:
        verdict += f" in a case that says {case['verdict']}"
    return {"verdict": verdict, "seconds": seconds, **latency["evidence"]}


def lone_launch(path, count=100):
    """The usual method: the median of the inferences after warm-up, in one process."""
    orders = f"set protocol 3\nset library {LIBRARY}\nset model {path}\n"
    orders += f"set threads 1\nload litert\nrun {count + 10} 0 {count + 10}\n"
    done = subprocess.run(
        [BUILD / "perfgate-probe"], input=orders, capture_output=True, text=True, check=True
    )
    times = [
        int(line.split()[2]) for line in done.stdout.splitlines() if line.startswith("inference")
    ]
    return statistics.median(times[10:])


def flat_round():
    return {str(count): lone_launch(layers(count)) for count in (50, 51, 55)}


def report_flat(rounds):
    """Each launch is judged against the launch of 50 layers from FLAT_AGE rounds before."""
    for count in ("50", "51", "55"):
        ratios = [
            new[count] / old["50"] for old, new in zip(rounds, rounds[FLAT_AGE:], strict=False)
        ]
        failed = sum(ratio > 1 + FLAT_LIMIT for ratio in ratios)
        print(f"flat 5% rule, {count} layers against 50: failed {failed} of {len(ratios)}")


def report_row(name, runs):
    verdicts = [run["verdict"] for run in runs]
    seconds = [run["seconds"] for run in runs]
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))
    line = (
        f"{name}: {counts}; median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s"
    )
    line += f"; change {statistics.median(run['change'] for run in runs):+.2%}"
    line += f" from {statistics.median(run['old_ns'] for run in runs) / 1e6:.3g} ms"
    firsts = [(run["causes"] or [{}])[0] for run in runs]
    if name.endswith("2%"):
        caught = sum(run["verdict"] == "fail" and run["seconds"] <= 30 for run in runs)
        line += f"; {caught} caught within 30 s"
    if name == "10%":
        line += f"; {sum(cause.get('kind') == 'operators_added' for cause in firsts)} explained"
    if name == "layer":
        named = [
            c.get("node") == costlier_node(r["number"]) for c, r in zip(firsts, runs, strict=True)
        ]
        line += f"; {sum(named)} named first"
    print(line)


def records():
    lines = RECORDS.read_text().splitlines() if RECORDS.exists() else []
    return [json.loads(line) for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"of: flat {' '.join(ROWS)}".replace("%", "%%")
    )
    parser.add_argument("--fresh", action="store_true", help="forget the runs so far")
    parser.add_argument("--report", action="store_true", help="only print the results so far")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    if arguments.fresh:
        RECORDS.unlink(missing_ok=True)

    # The rows are interleaved, so that each sees the machine in all its moods.
    counts = {"flat": FLAT_ROUNDS, **{name: row.runs for name, row in ROWS.items()}}
    jobs = sorted(
        (n / counts[name], name, n)
        for name in arguments.rows or counts
        for n in range(counts[name])
    )
    done = {(record["row"], record["number"]) for record in records()}
    for _, name, number in [] if arguments.report else jobs:
        if (name, number) not in done:
            record = flat_round() if name == "flat" else gate(name, number)
            with RECORDS.open("a") as file:
                print(json.dumps({"row": name, "number": number, **record}), file=file)

    for name in counts:
        runs = [record for record in records() if record["row"] == name]
        if runs:
            report_flat(runs) if name == "flat" else report_row(name, runs)


if __name__ == "__main__":
    main()
