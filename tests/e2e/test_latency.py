"""The metrics of one side, and the verdict between two that take turns."""

import json
import os

import pytest
from harness import MIB


@pytest.fixture
def compare(measure):
    """compare(new, old) takes turns until it can tell, which takes long only on a busy machine."""
    # On one CPU, both sides have the same neighbours.
    targets = {"host": {"cpus": str(max(os.sched_getaffinity(0)))}}
    return lambda new, old: measure(
        {**new, "against": old}, targets=targets, sampling={"max_time": "4min"}
    )


@pytest.mark.real_timing
def test_53_layers_against_50_fail(compare, model):
    run = compare({"model": model("layers_53")}, {"model": model("layers_50")})
    evidence = run.check("latency")["evidence"]
    assert (run.status, run.check("latency")["status"]) == (1, "fail")
    assert 0.03 < evidence["change_low"] <= evidence["change"] <= evidence["change_high"]
    assert evidence["change"] < 0.15
    assert evidence["pairs"] >= 9, "no fewer can prove a failure"
    assert "operators_added" in [cause["kind"] for cause in evidence["causes"]]


@pytest.mark.real_timing
def test_50_layers_against_50_pass(compare, model):
    run = compare({"model": model("layers_50")}, {"model": model("layers_50")})
    assert (run.status, run.check("latency")["status"]) == (0, "pass")
    assert run.check("latency")["evidence"]["change_high"] <= 0.03


@pytest.mark.real_timing
def test_a_setting_against_another_fails_and_is_named_as_the_cause(compare, model):
    run = compare({"model": model("layers_50"), "delegate": "none"}, {"delegate": "xnnpack"})
    assert run.check("latency")["status"] == "fail"
    assert run.check("latency")["evidence"]["causes"][0]["kind"] == "delegate_changed"


@pytest.mark.parametrize(("strict", "status"), [(False, 0), (True, 4)])
def test_too_little_time_is_inconclusive(measure, model, strict, status):
    run = measure(
        {"model": model("layers_50"), "against": {"seed": 1}, "trace": False},
        sampling={"max_time": "1ms"},
        fail_on_inconclusive=strict,
    )
    assert (run.status, run.case["verdict"]) == (status, "inconclusive")
    assert "raise sampling.max_time" in run.check("latency")["next"]


@pytest.mark.parametrize(
    ("gate", "budget", "status"),
    [
        ("latency", "1us", 1),
        ("latency", "10s", 0),
        ("peak_memory", "1MiB", 1),
        ("peak_memory", "4GiB", 0),
        ("model_size", "1KiB", 1),
        ("model_size", "1MiB", 0),
    ],
)
def test_budgets(measure, model, gate, budget, status):
    run = measure({"model": model("layers_50"), "trace": False}, gates={gate: {"budget": budget}})
    assert (run.status, run.check(gate)["status"]) == (status, ["pass", "fail"][status])


def test_a_gate_with_no_evidence_is_an_error(measure, model):
    gates = {"allocation_spike": {"max_spike": "16MiB"}}
    run = measure({"model": model("layers_50"), "trace": False}, gates=gates)
    assert run.status == 3
    assert "gates.allocation_spike is set, but could not be checked" in run.case["error"]


def test_default_settings_give_every_metric_from_several_launches(measure, model):
    run = measure({"model": model("layers_50")}, sampling={})
    metrics = run.case["metrics"]
    latency = metrics["latency_ns"]
    assert (
        0 < latency["min"] <= latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"]
    )
    assert metrics["first_inference_ns"]["median"] > 0
    assert metrics["init_ns"]["median"] > 0
    assert metrics["peak_memory_bytes"]["median"] > 4 * MIB
    assert ("cost" in run.case["tracing"]) == (run.case["delay_share"] < 0.05)

    launches = json.loads(run.text(f"{run.case['folder']}/samples.json"))["new"]
    assert len(launches) == run.case["launches"] >= 3
    assert sum(len(launch["inferences_ns"]) for launch in launches) == run.case["inferences"]
