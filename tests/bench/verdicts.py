"""Measure how often the latency gate is right, and how long it takes, on real runtimes.

Usage: ci/bench verdicts [--fresh] [--report] [--most RUNS] [PATTERN...]. All rows take about three
hours, and it goes on from where it was stopped. Each run is a whole `perfgate run` of one case.
"""

import argparse
import fnmatch
import functools
import json
import math
import statistics
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from neighbours import neighbours

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "ci"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import make_models
import onnx_files

BUILD = Path("build").resolve()
FOLDER = BUILD / "bench-verdicts"
RECORDS = FOLDER / "runs.jsonl"
LIBRARIES = {
    "litert": BUILD / "home/runtimes/litert/2.4.1/libLiteRt.so",
    "onnxruntime": BUILD / "home/runtimes/onnxruntime/1.32.0/libonnxruntime.so",
}
SOFTWARE_GPU = {"VK_ICD_FILENAMES": "/usr/lib/chromium/vk_swiftshader_icd.json"}
HUB = "https://huggingface.co/{}/resolve/main/{}"
FLAT_LIMIT, FLAT_AGE = 0.05, 3


def probe_orders(path, count):
    runtime = "onnxruntime" if str(path).endswith(".onnx") else "litert"
    settings = {"protocol": 3, "library": LIBRARIES[runtime], "model": path, "threads": 1}
    orders = "".join(f"set {key} {value}\n" for key, value in settings.items())
    return f"{orders}load {runtime}\nrun {count} 0 {count}\n"


def lone_launch(path, count=12):
    """The usual method: the median of the inferences after warm-up, in one process."""
    done = subprocess.run(
        [BUILD / "perfgate-probe"],
        input=probe_orders(path, count),
        capture_output=True,
        text=True,
        check=True,
    )
    lines = [line.split() for line in done.stdout.splitlines()]
    return statistics.median([int(words[2]) for words in lines if words[0] == "inference"][2:])


def onnx(count, rows, rare=(0, 0)):
    path = FOLDER / f"layers_{count}_{rows}_{rare[0]}_{rare[1]}.onnx"
    return str(path if path.exists() else onnx_files.write_layers(path, count, rows, rare))


def tflite(count, side):
    path = FOLDER / f"layers_{count}_{side}.tflite"
    path.write_bytes(make_models.convolutions(count, side))
    return str(path)


@functools.cache
def size_for(make, count, milliseconds):
    """The size at which a model takes that long here. It is kept, so that all runs share it."""
    kept = FOLDER / f"size_{make.__name__}_{count}_{milliseconds}"
    if not kept.exists():
        size = 32
        # The last round is long, since the machine's speed wanders.
        for inferences in (5, 5, max(5, round(4000 / milliseconds))):
            ratio = milliseconds * 1e6 / lone_launch(make(count, size), inferences)
            size = round(size * (ratio if make is onnx else math.sqrt(ratio)))
        kept.write_text(str(size))
    return int(kept.read_text())


def against(new, old, limit=None, **settings):
    # Another seed keeps the sides from being byte for byte the same, which could never fail.
    gates = {"latency": {"max_regression": limit}} if limit else {}
    return {"model": new, "against": {"model": old, "seed": 1}, "gates": gates, **settings}


def layers(make, milliseconds, more, limit=None, count=50, **settings):
    def benchmark():
        size = size_for(make, count, milliseconds)
        return against(make(count + more, size), make(count, size), limit, **settings)

    return benchmark


def sometimes_slow(milliseconds, chance, more):
    def benchmark():
        rows = size_for(onnx, 50, milliseconds)
        return against(onnx(50, rows, (chance, more)), onnx(50, rows, (0, more)))

    return benchmark


def halves(new, old):
    def benchmark():
        program, source = FOLDER / "halves", "tests/e2e/programs/halves.c"
        subprocess.run(
            ["cc", "-O1", "-D_GNU_SOURCE", "-pthread", source, "-o", program], check=True
        )
        return {
            "command": [str(program), new, "40"],
            "against": {"command": [str(program), old, "40"]},
        }

    return benchmark


def crowding():
    path = onnx(50, size_for(onnx, 50, 20))
    return {"model": path, "threads": 8, "against": {"threads": 2}}


def one_thread_for_two():
    return {"model": onnx(50, size_for(onnx, 50, 80)), "threads": 1, "against": {"threads": 2}}


def slower_gpu():
    return against(tflite(8, 24), tflite(6, 24), delegate="gpu", env=SOFTWARE_GPU)


def from_hub(repository, name, inputs):
    def benchmark():
        path = FOLDER / f"{repository.split('/')[1]}.onnx"
        if not path.exists():
            with urllib.request.urlopen(HUB.format(repository, name)) as download:
                path.write_bytes(download.read())
        return against(str(path), str(path), inputs=inputs)

    return benchmark


def tokens(count, low, high):
    return {"shape": [1, count], "range": [low, high]}


MINILM = {
    "input_ids": tokens(128, 1000, 20000),
    "attention_mask": tokens(128, 1, 1),
    "token_type_ids": tokens(128, 0, 0),
}


def piper():
    """The same sounds on both sides, and no noise in their lengths."""
    np.save(FOLDER / "scales.npy", np.array([0.667, 1, 0], np.float32))
    np.save(FOLDER / "sounds.npy", np.arange(50, dtype=np.int64)[None] * 7 % 60 + 3)
    inputs = {"input": "sounds.npy", "input_lengths": {"range": [50, 50]}, "scales": "scales.npy"}
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return from_hub("rhasspy/piper-voices", voice, inputs)()


@dataclass
class Row:
    runs: int
    benchmark: object
    is_busy: bool


def busy(name, runs, benchmark):
    return {f"{name}/busy": Row(runs, benchmark, True)}


def both(name, runs, benchmark, busy_runs=0):
    quiet = {f"{name}/quiet": Row(runs, benchmark, False)}
    return {**quiet, **busy(name, busy_runs or runs, benchmark)}


ROWS = {
    **busy("80ms-same", 20, layers(onnx, 80, 0)),
    **busy("80ms+6%", 20, layers(onnx, 80, 3)),
    **busy("80ms+2%", 20, layers(onnx, 80, 1, "1%")),
    **busy("litert-80ms-same", 10, layers(tflite, 80, 0)),
    **busy("litert-80ms+6%", 10, layers(tflite, 80, 3)),
    **both("800ms-same", 10, layers(onnx, 800, 0)),
    **both("800ms+6%", 10, layers(onnx, 800, 3)),
    **both("two-threads-same", 20, layers(onnx, 160, 0, threads=2), busy_runs=5),
    **both("two-threads+6%", 20, layers(onnx, 160, 3, threads=2), busy_runs=5),
    "5ms+0.5%/quiet": Row(20, layers(onnx, 5, 1, "0.25%", count=200), False),
    **busy("minilm", 3, from_hub("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", MINILM)),
    **busy("piper", 3, piper),
    **busy("unchanged", 200, layers(tflite, 4, 0)),
    # The correction must hide none of these.
    **both("hidden-sleep", 1, halves("sleepy", "serial")),
    **both("hidden-lock", 1, halves("locked", "parallel")),
    **both("hidden-serial", 1, halves("serial", "parallel")),
    **both("hidden-pinned", 1, halves("crowded", "parallel")),
    **both("hidden-crowding", 1, crowding),
    **both("hidden-one-thread", 1, one_thread_for_two),
    **both("hidden-gpu", 1, slower_gpu),
    **both("hidden-1-in-4", 1, sometimes_slow(80, 0.25, 75)),
    **both("hidden-1-in-20", 1, sometimes_slow(10, 0.05, 100)),
}


def gate(row, seed):
    config = FOLDER / "perfgate.yaml"
    config.write_text(json.dumps({"benchmarks": [{"name": "bench", **row.benchmark()}]}))
    command = [BUILD / "perfgate", "run", config, "--out", FOLDER / "out", "--json"]
    with neighbours(row.is_busy, seed):
        start = time.monotonic()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        seconds = time.monotonic() - start
    if done.returncode in (2, 3):
        sys.exit(done.stderr + done.stdout[:2000])
    (case,) = json.loads(done.stdout)["cases"]
    (latency,) = (check for check in case["checks"] if check["name"] == "latency")
    # More layers also take more memory, and that gate's failure is no catch for this one.
    verdict = latency["status"]
    if case["verdict"] != verdict.replace("warn", "pass"):
        verdict += f" in a case that says {case['verdict']}"
    return {"verdict": verdict, "seconds": seconds, **latency["evidence"]}


def hyperfine(new, old):
    """Its ratio of means for ten whole runs of each, of four inferences."""
    export, commands = FOLDER / "hyperfine.json", []
    for name, path in (("new", new), ("old", old)):
        (FOLDER / f"{name}.orders").write_text(probe_orders(path, 4))
        commands.append(f"{BUILD / 'perfgate-probe'} < {FOLDER / name}.orders")
    command = ["hyperfine", "--warmup", "1", "--runs", "10", "--export-json", export, *commands]
    subprocess.run(command, capture_output=True, check=True)
    new, old = (result["mean"] for result in json.loads(export.read_text())["results"])
    return new / old - 1


def peers(seed):
    """The usual methods on the 80 ms model, on a busy machine."""
    same, slower = (layers(onnx, 80, more)()["model"] for more in (0, 3))
    with neighbours(True, seed):
        start = time.monotonic()
        changes = {"same": hyperfine(same, same), "+6%": hyperfine(slower, same)}
        seconds = (time.monotonic() - start) / 2
        medians = {"same": lone_launch(same), "+6%": lone_launch(slower)}
    return {"hyperfine": changes, "seconds": seconds, "medians": medians}


def report_peers(rounds):
    """The flat rule judges each launch against an unchanged one of FLAT_AGE rounds before."""
    for name in ("same", "+6%"):
        later = zip(rounds, rounds[FLAT_AGE:], strict=False)
        methods = {
            "a stored launch": [
                new["medians"][name] / old["medians"]["same"] - 1 for old, new in later
            ],
            "hyperfine": [each["hyperfine"][name] for each in rounds],
        }
        for method, changes in methods.items():
            failed = sum(change > FLAT_LIMIT for change in changes)
            spread = f", {min(changes):+.0%} to {max(changes):+.0%}" if changes else ""
            print(f"5% rule on {method}, {name}: failed {failed} of {len(changes)}{spread}")
    print(
        f"hyperfine took a median of {statistics.median(each['seconds'] for each in rounds):.0f} s"
    )


def report_row(name, runs):
    verdicts = [run["verdict"] for run in runs]
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))

    def median(key):
        return statistics.median(run[key] for run in runs)

    print(
        f"{name}: {counts}; median {median('seconds'):.1f} s, "
        f"longest {max(run['seconds'] for run in runs):.1f} s; {median('pairs'):.0f} pairs; "
        f"change {median('change'):+.2%} from {median('old_ns') / 1e6:.3g} ms; pairs differ by "
        f"{statistics.median(statistics.pstdev(run['pair_changes']) for run in runs):.2%}"
    )


def records():
    lines = RECORDS.read_text().splitlines() if RECORDS.exists() else []
    return [json.loads(line) for line in lines]


def main():
    counts = {"peers": 13, **{name: row.runs for name, row in ROWS.items()}}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help=f"of: {' '.join(counts)}".replace("%", "%%"))
    parser.add_argument("--fresh", action="store_true", help="forget the runs so far")
    parser.add_argument("--report", action="store_true", help="only print the results so far")
    parser.add_argument("--most", type=int, default=sys.maxsize, help="runs for each row")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    if arguments.fresh:
        RECORDS.unlink(missing_ok=True)
    names = [n for n in counts if any(fnmatch.fnmatch(n, p) for p in arguments.patterns or "*")]

    # The rows are interleaved, so that each sees the machine in all its moods.
    wanted = {name: min(counts[name], arguments.most) for name in names}
    jobs = sorted((n / wanted[name], name, n) for name in names for n in range(wanted[name]))
    done = {(record["row"], record["number"]) for record in records()}
    for _, name, number in [] if arguments.report else jobs:
        if (name, number) not in done:
            record = peers(number) if name == "peers" else gate(ROWS[name], number)
            with RECORDS.open("a") as file:
                print(json.dumps({"row": name, "number": number, **record}), file=file)

    for name in names:
        runs = [record for record in records() if record["row"] == name]
        if runs:
            report_peers(runs) if name == "peers" else report_row(name, runs)


if __name__ == "__main__":
    main()
