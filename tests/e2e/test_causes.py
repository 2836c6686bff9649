"""Operators on real runtimes: what they are called, what they take, and which one is the cause."""

import json
import os

import made_up
import onnx_files
import pytest
from harness import MIB

pytest_plugins = ["runtime_parts"]


@pytest.fixture
def layers(tmp_path, onnxruntime):
    def write(name, **changes):
        (tmp_path / name).write_bytes(onnx_files.layers(3, 32, **changes))
        return {"model": tmp_path / name, "library": onnxruntime}

    return write


@pytest.fixture
def compare(measure):
    """On one CPU, both sides have the same neighbours."""
    targets = {"host": {"cpus": str(max(os.sched_getaffinity(0)))}}
    return lambda new, old: measure(
        {**new, "against": {"model": old["model"]}},
        gates={"peak_memory": "off", "thread_oversubscription": "off"},
        targets=targets,
        sampling={"max_time": "2min"},
    )


@pytest.mark.real_timing
def test_a_slower_node_goes_by_the_files_name_and_number_everywhere(compare, layers):
    run = compare(layers("new.onnx", doubled=1), layers("old.onnx"))
    title, wanted = "MatMul /layers.1/MatMul (node 3)", {"label": "/layers.1/MatMul", "node": 3}
    cause = run.check("latency")["evidence"]["causes"][0]
    assert cause["kind"] == "operator_slower", run
    change, slowest = run.case["operator_changes"][0], run.case["slowest_operators"][0]
    assert all(wanted.items() <= entry.items() for entry in (cause, change, slowest))
    assert change["change_ns"] > change["noise_ns"] > 0
    assert title in run.done.stdout and title in run.text("report.html")
    assert title in run.text("summary.md").replace("\\", "")
    kept = json.loads(run.text(f"{run.case['folder']}/old.operators.json"))
    assert kept["launches"] >= 2


@pytest.mark.real_timing
def test_a_gain_has_its_reason(compare, layers):
    run = compare(layers("new.onnx"), layers("old.onnx", added=2))
    cause = run.check("latency")["evidence"]["causes"][0]
    assert (run.status, cause["kind"]) == (0, "operators_removed") and cause["change_ns"] < 0
    for text in (run.done.stdout, run.text("summary.md"), run.text("report.html")):
        assert "Gemm /layers.2/Extra was removed" in text.replace("\\", "")


def test_with_no_change_to_explain_each_side_is_profiled_once(measure, layers):
    run = measure({**layers("net.onnx"), "against": {"seed": 1}}, sampling={"max_time": "1ms"})
    names = {path.name for path in (run.folder / run.case["folder"]).iterdir()}
    assert "old.profile.json" in names and "old.operators.json" not in names


def test_a_loop_takes_no_longer_than_its_model(measure, corpus):
    run = measure({"model": corpus / "models/tflite/nested_while.tflite"})
    latency = run.case["metrics"]["latency_ns"]["median"]
    found = run.check("delegate_fallback")["evidence"]
    assert 0 < found["time_ns"] <= latency + 2
    assert sum(part["time_ns"] for part in run.case["slowest_operators"]) <= latency + 10


def test_a_kernel_goes_by_its_node_and_memory_is_split(measure, model):
    case = measure({"model": model("costlier_17")}).case
    slowest = case["slowest_operators"][0]
    assert (slowest["name"], slowest["node"]) == ("CONV_2D", 17)
    metrics = case["metrics"]
    assert MIB < metrics["runtime_memory_bytes"]["median"] < metrics["peak_memory_bytes"]["median"]
    assert case["workload"]["fresh_mebibyte_ns"] > 0


@pytest.mark.parametrize(("new_workload", "cause"), [("aa", "device"), ("bb", "code")])
def test_the_history_knows_an_unchanged_workload(perfgate, tmp_path, new_workload, cause):
    db = ("--db", tmp_path / "history.db")
    for night in range(10):
        workload = {"library_sha256": "00", "fingerprint": "aa" if night < 5 else new_workload}
        launches = made_up.steady((10 if night < 5 else 20) + night % 2 / 100)
        folder = tmp_path / f"night-{night}"
        made_up.judge(folder, made_up.case(launches=launches, new=workload))
        result = json.loads((folder / "result.json").read_text())
        result |= {"started": f"2026-01-{night + 10}T00:00:00Z", "commit": f"c{night}"}
        (folder / "result.json").write_text(json.dumps(result))
        done = perfgate("history", "add", folder, *db)
        assert done.returncode == 0, done.stderr
    events = json.loads(perfgate("history", "--json", *db).stdout)["events"]
    assert {event["cause"] for event in events} == {cause}
