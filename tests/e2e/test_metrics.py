"""Metrics that a config declares, from the YAML to the verdict."""

import json
import statistics
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from android import apks
from android.runs import LOGGED_TIMES, activity, on_phones
from clones import config
from harness import check_of, run_config, run_perfgate
from onnx_files import field, node, value
from runtime_parts import PTE, QUICK

pytest_plugins = ["android.fixtures", "clones", "runtime_parts"]

SPEED = {"pattern": "([0-9.]+) img/s", "unit": "img/s", "better": "higher"}
ENERGY = {"pattern": "([0-9.]+) J", "unit": "J"}
BOTH = {"speed": SPEED, "energy": ENERGY}
# What a script prints is exact, and its own time and memory are not.
STEADY = {"latency": False, "peak_memory": False}
UNHURRIED = {"max_time": "60s"}


def stage(name):
    return {"pattern": f"{name} ([0-9.]+) ms", "unit": "ms"}


@pytest.fixture
def prints(measure):
    """prints(new, old, metrics, ...) measures two commands that print those texts."""

    def run(new, old, metrics, gates=None, **how):
        against = {"against": {"command": ["printf", old]}} if old else {}
        benchmark = {"command": ["printf", new], "metrics": metrics, "trace": False, **against}
        return measure({**benchmark, "gates": STEADY | (gates or {})}, sampling=UNHURRIED, **how)

    return run


def change(run, name):
    return pytest.approx(run.check(name)["evidence"]["change"], abs=1e-6)


def failures(run):
    return [check["name"] for check in run.case["checks"] if check["status"] == "fail"]


def test_a_rate_that_falls_fails(prints):
    run = prints("108 img/s", "120 img/s", {"speed": SPEED})
    assert (run.status, failures(run), change(run, "speed")) == (1, ["speed"], -0.1), run
    assert "120 img/s -> 108 img/s" in run.done.stdout
    evidence = run.check("speed")["evidence"]
    assert evidence["change_low"] <= evidence["change"] <= evidence["change_high"] < -0.03


def test_a_rate_that_rises_passes_as_improved(prints):
    run = prints("132 img/s", "120 img/s", {"speed": SPEED})
    assert (run.status, change(run, "speed")) == (0, 0.1), run
    assert run.check("speed")["evidence"]["improved"]


def test_energy_that_doubles_fails_beside_a_steady_rate(prints):
    run = prints("120 img/s 0.8 J", "120 img/s 0.4 J", {"speed": SPEED, "energy": ENERGY})
    assert (run.status, failures(run), change(run, "energy")) == (1, ["energy"], 1), run
    assert "+100%" in run.check("energy")["message"]


def test_the_slow_stage_is_the_one_named(prints):
    frames = "decode 4 ms, resize {} ms\ninfer 20 ms\n" * 3
    stages = {name: stage(name) for name in ("decode", "resize", "infer")}
    run = prints(frames.format(3, 3, 3), frames.format(2, 2, 2), stages)
    assert (run.status, failures(run), change(run, "resize")) == (1, ["resize"], 0.5), run
    assert run.case["metrics"]["resize_ns"]["median"] == 3e6
    (failure,) = ElementTree.parse(run.folder / "junit.xml").iter("failure")
    assert "resize" in failure.get("message") + (failure.text or "")
    assert "infer " not in failure.get("message")


@pytest.mark.parametrize(
    ("name", "budget", "status"),
    [
        ("speed", 121, 1),
        ("speed", "119 img/s", 0),
        ("energy", 0.39, 1),
        ("energy", "0.41J", 0),
        ("resize", 1.9, 1),
        ("resize", "1900us", 1),
        ("resize", 2.1, 0),
    ],
)
def test_a_budget_is_a_floor_or_a_ceiling(prints, name, budget, status):
    metrics = {"speed": SPEED, "energy": ENERGY, "resize": stage("resize")}
    run = prints("resize 2 ms 120 img/s 0.4 J", None, metrics, {name: {"budget": budget}})
    assert (run.status, failures(run)) == (status, [name] * status), run


@pytest.mark.parametrize(("up_to", "status"), [("15%", "warn"), ("5%", "fail")])
def test_a_waiver_accepts_a_fall_up_to_its_size(prints, up_to, status):
    waiver = {"case": ".", "check": "speed", "reason": "agreed", "expires": "2999-01-01"}
    run = prints("108 img/s", "120 img/s", {"speed": SPEED}, waivers=[{**waiver, "up_to": up_to}])
    assert (run.check("speed")["status"], run.status) == (status, int(status == "fail")), run


@pytest.mark.parametrize("setting", ["gates.speed.max_regression=20%", "gates.speed=off"])
def test_set_reaches_a_metrics_gate(prints, setting):
    run = prints("108 img/s 1 J", "120 img/s 1 J", BOTH, flags=["--set", setting])
    assert run.status == 0, run


def test_a_top_level_gate_holds_only_where_its_metric_is_declared(measure):
    run = measure(
        {"name": "with", "command": ["echo", "9 img/s"], "metrics": {"speed": SPEED}, **QUICK},
        {"name": "without", "command": ["true"], **QUICK},
        gates={"speed": {"budget": 10}},
    )
    assert [case["verdict"] for case in run.cases.values()] == ["fail", "pass"], run


@pytest.mark.parametrize(
    ("printed", "words"),
    [
        ("done", "metrics.energy.pattern matched nothing"),
        ("used 0.0 J", "metrics.energy.pattern matched '0.0'"),
        ("used 4e-1 J", "metrics.energy.pattern matches only a part of '4e-1 J'"),
        ("used 0.4 J\nused nan J", "metrics.energy.pattern does not match 'nan J'"),
    ],
)
def test_a_value_that_cannot_be_read_is_an_error(prints, printed, words):
    for new, old in [(printed, "0.4 J"), ("0.4 J", printed)]:
        run = prints(new, old, {"energy": ENERGY})
        assert run.status == 3, run
        assert words in run.case["error"] and printed.splitlines()[-1] in run.case["error"]


def test_a_changed_declaration_is_measured_again_and_is_the_same_workload(prints):
    first = prints("1 J idle=2", None, {"energy": ENERGY})
    changed = "metrics.energy.pattern=idle=([0-9]+)"
    again = run_config(first.folder.parent / "perfgate.yaml", "--resume", "--set", changed)
    assert again.case["metrics"]["energy_j"]["median"] == 2, again
    plain = prints("1 J idle=2", None, {})
    assert plain.case["workload"]["fingerprint"] == again.case["workload"]["fingerprint"]


RATE = "{pattern: '([0-9]+) img/s', unit: img/s, better: higher}"
TIME = "{pattern: '([0-9]+)', unit: ms}"
MANY = ", ".join(f"m{i}: {TIME}" for i in range(33))


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (f"metrics: {{speed: {RATE}}}|gates: {{sped: off}}", "did you mean 'speed'?"),
        (f"metrics: {{outputs: {TIME}}}", "a built-in check called 'outputs'"),
        (f"metrics: {{Peak-Memory: {TIME}}}", "a built-in check called 'peak_memory'"),
        (f"metrics: {{a-b: {TIME}, a_b: {TIME}}}", "the metrics 'a-b' and 'a_b' differ only in"),
        (f"metrics: {{a: {TIME}, a_ns: {{pattern: (1)}}}}", "both be stored as a_ns"),
        (f"metrics: {{my stage: {TIME}}}", "cannot name a metric"),
        ("metrics: {a: {pattern: 'took [0-9]+'}}", "has no group for its value"),
        ("metrics: {a: {pattern: '(1) (2)'}}", "has several groups"),
        ("metrics: {a: {unit: ms}}", "'pattern' is missing"),
        ("metrics: {a: {pattern: (1), unit: tokens/s}}", "add better: higher"),
        (f"metrics: {{{MANY}}}", "32 metrics at most"),
        (f"metrics: {{a: {RATE}}}|gates: {{a: {{max_regression: 100%}}}}", "could never fail"),
        (f"metrics: {{a: {RATE}}}|gates: {{a: {{budget: 5ms}}}}", "above zero, in img/s"),
        (f"metrics: {{a: {TIME}}}|gates: {{a: {{budget: 5MiB}}}}", "unknown unit"),
        (f"against: {{runtime: litert, model: a.tflite}}|metrics: {{a: {TIME}}}", "prints nothing"),
        ("per_output: {values: 2}", "is for the runtime litert"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, lines, words):
    keys = ["command: [echo]", *lines.split("|")]
    path = tmp_path / "c.yaml"
    path.write_text("benchmarks:\n  - name: a\n" + "".join(f"    {key}\n" for key in keys))
    done = run_perfgate("run", path, "--dry-run")
    assert done.returncode == 2
    assert f"c.yaml:{2 + len(keys)}:" in done.stderr and words in done.stderr, done.stderr


def test_benchmarks_must_agree_on_a_shared_budget_and_gate_only_their_own(measure):
    first = {"name": "a", "command": ["true"], "metrics": {"cost": ENERGY}}
    second = {"name": "b", "command": ["true"]}
    budget = {"cost": {"budget": 2}}
    run = measure(first, {**second, "metrics": {"cost": stage("x")}}, gates=budget)
    assert run.status == 2 and "one budget cannot serve them" in repr(run)
    run = measure(first, {**second, "gates": budget})
    assert run.status == 2 and "only another benchmark declares" in repr(run)


def request(clone, *revisions, gates=None):
    """Each revision, the old one first, is what its script prints and the metrics it declares."""

    def files(printed, metrics):
        benchmark = {"command": ["./run.sh"], "metrics": metrics, "sampling": UNHURRIED}
        text = config({**benchmark, "gates": STEADY | (gates or {})})
        return {"perfgate.yaml": text, "run.sh": f"#!/bin/sh\necho {printed}\n"}

    clone.change(*(files(*revision) for revision in revisions))
    return clone.run()[0]


def test_a_metric_that_a_request_adds_passes_as_not_compared(clone):
    run = request(clone, ("9 img/s", {"speed": SPEED}), ("9 img/s 1 J", BOTH))
    assert (run.status, change(run, "speed")) == (0, 0), run
    assert run.check("energy")["status"] == "not_checked"
    assert "the old version does not print it" in run.done.stdout


def test_an_added_metric_keeps_its_budget(clone):
    gates = {"energy": {"budget": 0.5}}
    run = request(clone, ("9 img/s", {"speed": SPEED}), ("9 img/s 1 J", BOTH), gates=gates)
    assert (run.status, failures(run)) == (1, ["energy"]), run


def test_an_added_metric_is_compared_where_the_revision_prints_it(clone):
    run = request(clone, ("9 img/s 1 J", {"speed": SPEED}), ("9 img/s 2 J", BOTH))
    assert (run.status, change(run, "energy")) == (1, 1), run


@pytest.mark.parametrize("old_name", ["energy", "cost"])
def test_a_metric_that_the_revision_declared_must_be_found_there(clone, old_name):
    old = {old_name: {"pattern": "cost=([0-9]+)", "unit": "J"}}
    run = request(clone, ("cost=1", old), ("2 J", {"energy": ENERGY}))
    assert run.status == 3 and "what that revision prints" in run.case["error"], run


def test_an_app_logs_its_metrics(lab, measure, tmp_path):
    lab.add()
    line = "inference took {{ms:.3f}} ms, {} img/s, 0.4 J"
    new, old = (
        apks.app(tmp_path / f"{speed}.apk", inferences=3, log_each=line.format(speed))
        for speed in (60, 120)
    )
    app = activity(new, against={"apk": old}, timing=LOGGED_TIMES, metrics=BOTH, trace=False)
    run = on_phones(measure, lab, app, gates=STEADY, sampling={"max_time": "120s"})
    assert (failures(run), change(run, "speed"), change(run, "energy")) == (["speed"], -0.5, 0), run


def write_model(path, nodes, outputs, size):
    graph = nodes + field(2, "net") + field(11, value("x", [size]))
    graph += b"".join(field(12, value(name, shape)) for name, shape in outputs.items())
    path.write_bytes(field(1, 8) + field(7, graph) + field(8, field(2, 17)))
    return path


def sines(path, size):
    """Its work grows with its output, `y`."""
    steps = ["x", *(f"t{i}" for i in range(20)), "y"]
    nodes = b"".join(node("Sin", [before], after) for before, after in pairwise(steps))
    return write_model(
        path, nodes + node("ReduceMax", ["x"], "top"), {"top": [1], "y": [size]}, size
    )


def units_in_first_launch(run):
    """Of each inference's output, as its two times imply."""
    path = run.folder / run.case["folder"] / "samples.json"
    launch = json.loads(path.read_text())["new"][0]
    pairs = zip(launch["inferences_ns"], launch["latency_per_output_ns"], strict=True)
    return [whole / each for whole, each in pairs]


@pytest.mark.real_timing
@pytest.mark.usefixtures("onnxruntime")
def test_a_longer_output_is_no_slower_for_each_unit(measure, tmp_path):
    run = measure(
        {
            "model": sines(tmp_path / "new.onnx", 8000),
            "against": {"model": sines(tmp_path / "old.onnx", 4000)},
            "per_output": {"values": 1000, "unit": "second of audio", "output": "y"},
            "trace": False,
        },
        gates={"peak_memory": False, "latency_per_output": {"max_regression": "30%"}},
        sampling=UNHURRIED,
    )
    assert failures(run) == ["latency"], run
    assert run.check("latency_per_output")["status"] == "pass"
    assert "second of audio" in run.check("latency_per_output")["message"]
    assert run.case["workload"]["output_shapes"] == {"top": [1], "y": [8000]}
    assert run.case["against"]["workload"]["output_shapes"]["y"] == [4000]
    assert "8000" in run.done.stdout and "4000" in run.done.stdout
    assert statistics.median(units_in_first_launch(run)) == pytest.approx(8, rel=0.01)


@pytest.mark.usefixtures("onnxruntime")
def test_each_inference_counts_its_own_output(measure, tmp_path):
    to_float = field(1, "to") + field(3, 1) + field(20, 2)
    nodes = node("RandomUniformLike", ["x"], "r") + node("Round", ["r"], "coin")
    nodes += node("NonZero", ["coin"], "heads") + node("Cast", ["heads"], "y", to_float)
    model = write_model(tmp_path / "random.onnx", nodes, {"y": [1, 0]}, 400)
    run = measure({"model": model, "per_output": {"values": 1000}, "trace": False})
    sizes = {round(1000 * units) for units in units_in_first_launch(run)}
    assert len(sizes) > 5 and min(sizes) > 120 and max(sizes) < 280, run


@pytest.mark.usefixtures("onnxruntime")
@pytest.mark.parametrize("choice", [{}, {"output": "z"}])
def test_the_output_to_count_must_be_clear(measure, tmp_path, choice):
    run = measure({"model": sines(tmp_path / "a.onnx", 8), "per_output": {"values": 2, **choice}})
    assert "set per_output.output" in run.case["error"] and "top [1], y [8]" in run.case["error"]


@pytest.mark.usefixtures("litert", "executorch")
def test_the_other_runtimes_count_their_outputs(measure, models):
    counted = {"per_output": {"values": 1}, **QUICK}
    shape = {"inputs": {"image": {"shape": [2, 24, 24, 16]}}}
    run = measure(
        {"name": "litert", "model": models / "any_batch.tflite", **shape, **counted},
        {"name": "executorch", "model": PTE / "xnnpack.pte", **counted},
    )
    assert run.cases["litert"]["workload"]["output_shapes"]["0"][0] == 2, run
    for case in run.cases.values():
        assert case["verdict"] == "pass"
        assert "nothing to compare with" in check_of(case, "latency_per_output")["message"]
        metrics, size = case["metrics"], 1
        for length in case["workload"]["output_shapes"]["0"]:
            size *= length
        whole = metrics["latency_ns"]["median"]
        assert metrics["latency_per_output_ns"]["median"] == pytest.approx(whole / size, 0.3, 1)


@pytest.mark.usefixtures("onnxruntime")
def test_per_output_alone_gates_the_time_for_each_unit(measure, tmp_path):
    model = sines(tmp_path / "a.onnx", 4000)
    new, old = ({"values": rate, "unit": "second", "output": 1} for rate in (4000, 1000))
    benchmark = {"model": model, "per_output": new, "against": {"per_output": old}, "trace": False}
    run = measure(benchmark, gates=STEADY, sampling=UNHURRIED)
    assert (run.status, failures(run)) == (1, ["latency_per_output"]), run
    again = run_perfgate("analyze", run.folder, "--config", run.folder.parent / "perfgate.yaml")
    assert again.returncode == 1, again.stdout


def test_the_gate_for_each_unit_needs_the_unit(measure, model):
    run = measure({"model": model("layers_50")}, gates={"latency_per_output": {}})
    assert run.status == 2 and "add per_output" in repr(run)
