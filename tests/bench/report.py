"""Measure the size of report.html for a night of 240 cases, and how soon Chromium shows it.

Usage: ci/bench report [FOLDER]. The night is a real run of several minutes, with 20 generated
models on 12 targets that are all this machine. It is kept in FOLDER, build/night by default.
"""

import json
import random
import subprocess
import sys
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "ci"), str(ROOT / "tests/e2e")]

from browser import chromium, visit  # noqa: E402 (these follow the path above)
from harness import BINARY, environment, run_perfgate  # noqa: E402
from make_models import CHANNELS, Graph, Op, add_convolutions, schema  # noqa: E402

ROUNDS = 7
BLOCK_OPERATORS = 5
CLICK = "control => { const start = performance.now(); control.click(); return start }"
UNTIL_SHOWN = """async selector => {
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    while (!document.querySelector(selector)) await frame();
    await frame();
    return performance.now();
}"""


def network(blocks, side, fallback_every=0):
    """Residual blocks of two branches each."""
    graph, shape = Graph(), [1, side, side, CHANNELS]
    value = image = graph.tensor("image", shape)
    for block in range(1, blocks + 1):
        left, right = (add_convolutions(graph, value, shape, layers) for layers in (2, 1))
        both = graph.tensor(f"both_{block}", shape)
        graph.operator(Op.MINIMUM, [left, right], both)
        output = graph.tensor(f"block_{block}", shape)
        if fallback_every and block % fallback_every == 0:
            axis = graph.constant(f"axis_{block}", 1, schema.TensorType.INT32)
            value = graph.operator(Op.CUMSUM, [both, axis], output, schema.CumsumOptionsT())
        else:
            value = graph.operator(Op.MAXIMUM, [both, value], output)
    return graph.finish([image], [value])


def run_night(folder):
    """Models have 50 to 200 operators. Every case has another side, and some got worse."""
    choose, benchmarks = random.Random(1), []
    for number in range(20):
        blocks, side = choose.randint(10, 40), choose.choice([8, 12, 16])
        old, new = folder / f"old_{number}.tflite", folder / f"new_{number}.tflite"
        old.write_bytes(network(blocks, side))
        new.write_bytes(network(blocks * (2 if number == 11 else 1), side, 7 * (number == 4)))
        benchmarks.append(
            {
                "name": f"model_{number + 1:02}",
                "model": new.name,
                "against": {"model": old.name},
                "threads": 4 if number % 5 == 2 else 1,
            }
        )
    config = {
        "benchmarks": benchmarks,
        "targets": {f"target-{number:02}": {"type": "local"} for number in range(1, 13)},
        "sampling": {"max_time": "500ms"},
        "gates": {"latency": {"max_regression": "25%"}},
    }
    (folder / "night.yaml").write_text(json.dumps(config))
    command = [BINARY, "run", "night.yaml", "--out", "run"]
    subprocess.run(command, cwd=folder, env=environment(), stdout=subprocess.DEVNULL, check=False)


def clocks_once_shown(page, selector):
    """Seconds since the page was asked for, and its process's CPU seconds, after a frame."""
    elapsed_ms = page.evaluate(UNTIL_SHOWN, selector)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    metrics = session.send("Performance.getMetrics")["metrics"]
    return elapsed_ms / 1000, next(m["value"] for m in metrics if m["name"] == "ProcessTime")


def time_steps(browser, path, ready, steps):
    """`steps` are (name, what to click, what then appears). Each round has a new process."""
    times = {}
    for _ in range(ROUNDS):
        with visit(browser, path) as page:
            last = clocks_once_shown(page, ready)
            times.setdefault("usable", []).append(last)
            for name, control, result in steps:
                start = page.locator(control).first.evaluate(CLICK) / 1000
                now = clocks_once_shown(page, result)
                times.setdefault(name, []).append((now[0] - start, now[1] - last[1]))
                last = now
    print(f"  {path.stat().st_size / 1e6:.2f} MB")
    for name, rounds in times.items():
        wall, cpu = zip(*rounds, strict=True)
        spread = f"({min(wall):.2f} to {max(wall):.2f})"
        print(f"  {name:10} {median(wall):.2f} s {spread}, {median(cpu):.2f} s of CPU", flush=True)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "run/result.json").exists():
        run_night(folder)
    run_perfgate("analyze", folder / "run", "--out", folder / "run")
    page = folder / "run/report.html"
    cases = json.loads((folder / "run/result.json").read_text())["cases"]
    cut = page.read_text().count('"left_out":true')
    print(f"{len(cases)} cases, {cut} of them without graph and timeline")

    model = folder / "large.tflite"
    model.write_bytes(network(5000 // BLOCK_OPERATORS, 4, fallback_every=50))
    (folder / "large.yaml").write_text(
        json.dumps({"benchmarks": [{"model": model.name, "name": "large"}]})
    )
    run_perfgate("run", folder / "large.yaml", "--out", folder / "large")
    run_perfgate("inspect", model, "--html", folder / "large.html")
    tab = ".shown .tabs a:text('{}')".format
    views = [("graph", tab("graph"), ".shown .node"), ("timeline", tab("timeline"), ".tracks text")]
    with chromium() as browser:
        time_steps(browser, page, ".ready .cell", [("a case", ".cell", ".chart text"), *views])
        print("5,000 operators, from inspect --html")
        time_steps(browser, folder / "large.html", ".node", [])
        print("5,000 operators, from a run")
        unfold = ("unfold all", "text=Unfold all", ".node.delegated:not(.region)")
        steps = [views[0], unfold, views[1]]
        time_steps(browser, folder / "large/report.html", ".chart text", steps)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build/night").resolve())
