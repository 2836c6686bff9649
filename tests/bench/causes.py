"""Measure how often the right operator is named, on real runtimes and a busy machine.

Usage: ci/bench causes [--runs N] [--quiet] [--scale N] [ROW...]. Each run is a whole `perfgate run`
of a model of about 5 ms, with a limit of 1%. Busy is one neighbour for each CPU, which copies
memory for two thirds of the time, in bursts of 20 to 200 ms.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from neighbours import neighbours

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "ci"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import make_models
import onnx_files

FOLDER = Path("build/bench-causes").resolve()
PERFGATE = Path("build/perfgate").resolve()
LAYERS = 50
OPERATOR_KINDS = {"operators_added", "operators_removed", "operator_slower", "operator_faster"}


def convolutions(rows, odd_filter=None, place=0, replaces=False):
    """Equal 3x3 layers, with one more of that filter at `place`, or in place of the one there."""
    graph = make_models.Graph()
    shape = [1, rows, 24, make_models.CHANNELS]
    image = graph.tensor("image", shape)
    value = make_models.add_convolutions(graph, image, shape, place)
    if odd_filter:
        sizes = (make_models.CHANNELS, *odd_filter, make_models.CHANNELS)
        weights = graph.constant("odd", np.full(sizes, 1 / np.prod(sizes[1:])))
        bias = graph.constant("odd_bias", np.full(make_models.CHANNELS, 0.1))
        options = make_models.schema.Conv2DOptionsT()
        options.strideW = options.strideH = 1
        output = graph.tensor("odd_output", shape)
        value = graph.operator(make_models.Op.CONV_2D, [value, weights, bias], output, options)
    value = make_models.add_convolutions(graph, value, shape, LAYERS - place - replaces)
    return graph.finish([image], [value])


def litert(change, place, scale):
    """Gives both models, and what the first cause must hold."""
    rows = 50 * scale
    new = {
        "added": lambda: convolutions(rows, (1, 9), place),
        "slower": lambda: convolutions(rows, (3, 6), place, replaces=True),
        "even": lambda: convolutions(rows + 2 * scale),
    }[change]()
    return "tflite", new, convolutions(rows), {"node": place}


def onnxruntime(change, place, scale):
    rows = 72 * scale
    new = {
        "added": lambda: onnx_files.layers(LAYERS, rows, added=place),
        "slower": lambda: onnx_files.layers(LAYERS, rows, doubled=place),
        "even": lambda: onnx_files.layers(LAYERS, rows + 3 * scale),
    }[change]()
    name = "Extra" if change == "added" else "MatMul"
    return "onnx", new, onnx_files.layers(LAYERS, rows), {"label": f"/layers.{place}/{name}"}


ROWS = {
    f"{runtime.__name__}-{change}": (runtime, change)
    for runtime in (litert, onnxruntime)
    for change in ("added", "slower", "even")
}


def judge(name, number, scale):
    """Gives "right", "wrong" or, if the timed pairs showed no change to explain, "unseen"."""
    runtime, change = ROWS[name]
    suffix, new, old, wanted = runtime(change, (number * 49 + 9) // 19 % LAYERS, scale)
    (FOLDER / f"new.{suffix}").write_bytes(new)
    (FOLDER / f"old.{suffix}").write_bytes(old)
    benchmark = {
        "name": "bench",
        "model": f"new.{suffix}",
        "against": {"model": f"old.{suffix}"},
        "gates": {"latency": {"max_regression": "1%"}, "peak_memory": "off"},
    }
    config = FOLDER / "perfgate.yaml"
    config.write_text(json.dumps({"benchmarks": [benchmark]}))
    command = [PERFGATE, "run", config, "--out", FOLDER / f"{name}-{number}", "--json"]
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    (case,) = json.loads(done.stdout)["cases"]
    (latency,) = (check["evidence"] for check in case["checks"] if check["name"] == "latency")
    causes = latency.get("causes")
    if not causes:
        outcome = "unseen"
    elif change == "even":
        outcome = "wrong" if any(cause["kind"] in OPERATOR_KINDS for cause in causes) else "right"
    else:
        outcome = "right" if wanted.items() <= causes[0].items() else "wrong"
    if outcome != "right":
        print(f"{name} {number}: {outcome}: {causes}", file=sys.stderr)
    return {"outcome": outcome, "seconds": time.monotonic() - start, **latency}


def report(name, runs):
    outcomes = [run["outcome"] for run in runs]
    counts = ", ".join(f"{outcomes.count(each)} {each}" for each in ("right", "wrong", "unseen"))
    change, old_ns, seconds = (
        statistics.median(run[key] for run in runs) for key in ("change", "old_ns", "seconds")
    )
    print(
        f"{name}: {counts}; {change:+.1%} from {old_ns / 1e6:.3g} ms; {seconds:.1f} s", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {' '.join(ROWS)}")
    parser.add_argument("--runs", type=int, default=10, help="of each row")
    parser.add_argument("--quiet", action="store_true", help="start no neighbours")
    parser.add_argument("--scale", type=int, default=1, help="models this many times as slow")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    with neighbours(not arguments.quiet, 0):
        for name in arguments.rows or ROWS:
            report(name, [judge(name, number, arguments.scale) for number in range(arguments.runs)])


if __name__ == "__main__":
    main()
