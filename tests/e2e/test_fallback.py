"""Operators that run off the delegate, on real LiteRT."""

import pytest
from harness import check_of


def operators_of(check):
    return {(entry["name"], entry["node"]): entry for entry in check["evidence"]["operators"]}


def test_mobilenet_runs_squeeze_off_xnnpack(measure, mobilenet):
    run = measure({"model": mobilenet})
    check = run.check("delegate_fallback")
    assert (run.status, check["status"]) == (0, "warn")
    assert list(operators_of(check)) == [("SQUEEZE", 29)]
    squeeze = operators_of(check)["SQUEEZE", 29]
    assert (squeeze["inputs"], squeeze["outputs"]) == ("float32[1,1,1,1001]", "float32[1,1001]")
    assert squeeze["output"] == "MobilenetV1/Logits/SpatialSqueeze"
    assert 0 <= check["evidence"]["time_share"] < 0.5
    assert "SQUEEZE (node 29)" in run.done.stdout
    assert "replace SQUEEZE with RESHAPE" in run.done.stdout


def test_mobilenet_runs_squeeze_and_softmax_off_the_gpu(measure, mobilenet, software_gpu):
    run = measure({"model": mobilenet, "delegate": "gpu"}, env=software_gpu)
    operators = operators_of(run.check("delegate_fallback"))
    causes = {key: entry["cause"] for key, entry in operators.items()}
    assert causes == {("SQUEEZE", 29): "refused", ("SOFTMAX", 30): "stranded"}
    assert operators["SQUEEZE", 29]["reason"] == "Operation is not supported."
    assert run.check("partitions")["evidence"]["partitions"] == 1
    assert "2 of 31 operators fall back from gpu" in run.done.stdout


def test_a_missing_gpu_is_an_error_and_not_a_cpu_run(measure, model, tmp_path):
    no_driver = {"VK_ICD_FILENAMES": tmp_path / "absent.json"}
    run = measure({"model": model("tiny_fallback"), "delegate": "gpu"}, env=no_driver)
    assert run.status == 3
    assert "could not compile the model for the GPU" in run.case["error"]


@pytest.fixture(scope="module")
def cases(measure, model):
    def gated(name, **gates):
        return {"name": name, "model": model("fallback"), "gates": gates}

    return measure(
        gated("default"),
        gated("allowed", delegate_fallback={"allow": ["CUMSUM"]}),
        gated("not allowed", delegate_fallback={"allow": ["SQUEEZE"]}),
        gated("costly", delegate_fallback={"allow": ["CUMSUM"], "max_time_share": "0.01%"}),
        gated("split", partitions={"max": 2}),
        {**gated("new"), "against": {"model": model("layers_50")}},
        {**gated("known"), "against": {"model": model("fallback")}},
        {"name": "whole", "model": model("layers_50")},
        {"name": "no delegate", "model": model("tiny_fallback"), "delegate": "none"},
        sampling={"max_time": "20ms"},
    ).cases


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("default", "warn", "2 operators fall back from xnnpack"),
        ("allowed", "pass", "all are allowed"),
        ("not allowed", "fail", "not allowed by the config: CUMSUM"),
        ("costly", "fail", "the limit is"),
        ("new", "fail", "new since the old version: CUMSUM"),
        ("known", "warn", "2 operators fall back from xnnpack"),
        ("whole", "pass", "every operator runs on xnnpack"),
        ("no delegate", "pass", "no delegate was asked for"),
    ],
)
def test_the_gate(cases, name, status, words):
    check = check_of(cases[name], "delegate_fallback")
    assert check["status"] == status
    assert words in check["message"]


def test_operators_are_named_by_node_and_ranked_by_time(cases):
    operators = operators_of(check_of(cases["default"], "delegate_fallback"))
    assert sorted(operators) == [("CUMSUM", 17), ("CUMSUM", 35)]
    times = [entry["time_ns"] for entry in operators.values()]
    assert times[0] >= times[1] > 0


def test_each_fallback_splits_a_partition(cases):
    assert check_of(cases["whole"], "partitions")["evidence"]["partitions"] == 1
    assert check_of(cases["split"], "partitions")["evidence"]["partitions"] == 3
    assert check_of(cases["split"], "partitions")["status"] == "fail"
    assert check_of(cases["new"], "partitions")["status"] == "warn"


def test_no_delegate_means_that_the_convolutions_run_on_built_in_kernels(cases):
    operators = check_of(cases["no delegate"], "delegate_fallback")["evidence"]["cpu_operators"]
    assert sorted(entry["name"] for entry in operators) == ["CONV_2D"] * 3 + ["CUMSUM"]
