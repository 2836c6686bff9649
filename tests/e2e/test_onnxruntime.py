"""The real ONNX Runtime, with its CPU provider and with OpenVINO."""

import pytest
from harness import check_of
from runtime_parts import ONNX, OPENVINO, QUICK, RUNS, library, names

pytest_plugins = ["runtime_parts"]
pytestmark = pytest.mark.usefixtures("onnxruntime")
MAXPOOL = {"model": ONNX / "maxpool.onnx"}


@pytest.mark.parametrize("version", ["1.19.2", "1.32.0"])
def test_each_version_is_timed_traced_and_profiled(measure, perfgate, version):
    library("onnxruntime", version)
    run = measure({"model": ONNX / "branch.onnx", "runtime_version": version})
    assert (run.status, run.case["workload"]["runtime_version"]) == (0, version), run
    ran = run.check("delegate_fallback")["evidence"]["cpu_operators"]
    assert {"Conv", "If"} <= {part["name"] for part in ran}
    assert run.check("thread_oversubscription")["evidence"]["busy_threads"] == 1
    profile = run.folder / run.case["folder"] / "new.profile.json"
    assert perfgate("analyze", profile, "--model", ONNX / "branch.onnx").returncode == 0


@pytest.mark.real_timing
@pytest.mark.usefixtures("openvino")
def test_a_real_provider_fallback_fails_and_is_the_cause(measure):
    slower = {"model": ONNX / "lppool.onnx", "delegate": "openvino", "against": MAXPOOL}
    run = measure(slower, sampling={"max_time": "60s"})
    assert run.case["workload"]["runtime_version"] == OPENVINO
    check = run.check("delegate_fallback")
    assert (run.status, check["status"], names(check)) == (1, "fail", {"LpPool"}), run
    assert run.check("partitions")["message"].endswith(
        "2 separate parts of the model on the delegate (up from 1)"
    )
    assert run.check("latency")["status"] == "fail"
    assert "LpPool" in run.check("latency")["evidence"]["causes"][0]["message"]


@pytest.mark.usefixtures("openvino")
def test_options_reach_the_provider_and_the_session(measure):
    openvino = {"model": ONNX / "lppool.onnx", "delegate": "openvino"}
    run = measure(
        {"name": "provider", **openvino, "provider_options": {"device_type": "ABACUS"}},
        {"name": "session", **openvino, "session_options": {"session.disable_cpu_ep_fallback": 1}},
    )
    # It takes a device that it does not know in silence, and then runs no node.
    check = check_of(run.cases["provider"], "delegate_fallback")
    assert (check["status"], check["message"][:20]) == ("fail", "openvino ran nothing")
    assert "fallback to CPU EP has been explicitly disabled" in run.cases["session"]["error"]


def test_external_data_and_a_library_of_ones_own_run(measure, onnxruntime):
    model = {"path": RUNS / "external.onnx", "weights": [RUNS / "external.data"]}
    run = measure({"model": model, "library": onnxruntime, **QUICK})
    assert run.status == 0, run
    assert run.check("model_size")["evidence"]["model_size_bytes"] > 1120


def test_two_runtimes_take_turns(measure, model):
    against = {"runtime": "litert", "model": model("layers_50")}
    run = measure({**MAXPOOL, "runtime_version": "1.32.0", "against": against, "trace": False})
    assert run.case["against"]["workload"]["runtime"] == "litert", run
    assert run.check("latency")["evidence"]["pairs"] > 0


def test_each_failure_says_what_went_wrong(measure, tmp_path, onnxruntime):
    (tmp_path / "cut.onnx").write_bytes(MAXPOOL["model"].read_bytes()[:700])
    (tmp_path / "download").write_bytes(b"\x14\0\0\0ORTM" + bytes(8))
    (tmp_path / "new.onnx").write_bytes(MAXPOOL["model"].read_bytes() + b"\x08\x63")  # IR 99
    failures = {
        "failed:Unsupported model IR version: 99": {"model": tmp_path / "new.onnx"},
        "the model is newer than this ONNX Runtime": {"model": tmp_path / "new.onnx"},
        "ORT model verification failed": {"runtime": "onnxruntime", "model": tmp_path / "download"},
        "has no XNNPACK provider; set delegate: none": {**MAXPOOL, "delegate": "xnnpack"},
        "has no NNAPI provider": {**MAXPOOL, "delegate": "nnapi"},
        "is cut short; export or download it again": {"model": tmp_path / "cut.onnx"},
        "its inputs are: image": {**MAXPOOL, "inputs": {"picture": {"shape": [1]}}},
        "the inputs were image [1, 3], where the model declares image [": {
            **MAXPOOL,
            "inputs": {"image": {"shape": [1, 3]}},
        },
        "has no C API": {
            **MAXPOOL,
            "library": onnxruntime.with_name("libonnxruntime_providers_shared.so"),
        },
    }
    run = measure(*({"name": words, **keys, **QUICK} for words, keys in failures.items()))
    assert run.status == 3
    for words in failures:
        assert words in run.cases[words]["error"]


def test_telemetry_is_off_before_the_library_loads(measure, programs):
    run = measure({**MAXPOOL, "library": programs / "libtelemetry", **QUICK})
    assert "ORT_DISABLE_TELEMETRY=1" in run.case["error"]


def test_an_option_with_a_function_of_its_own_takes_effect(measure):
    def operators(case):
        ran = check_of(case, "delegate_fallback")["evidence"]["cpu_operators"]
        return {part["name"] for part in ran}

    others = {
        "execution_mode": "ORT_PARALLEL",
        "inter_op_num_threads": 2,
        "enable_mem_pattern": False,
        "session.enable_cpu_mem_arena": 0,
    }
    cases = measure(
        {"name": "fused", **MAXPOOL, "session_options": others},
        {
            "name": "plain",
            **MAXPOOL,
            "session_options": {"graph_optimization_level": "ORT_DISABLE_ALL"},
        },
        sampling={"max_time": "1ms"},
    ).cases
    assert operators(cases["plain"]) - operators(cases["fused"]) >= {"Relu"}


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ({"graph_optimisation_level": 0}, 2, "write graph_optimization_level"),
        ({"graph_optimization_level": "most"}, 2, "one of disable_all"),
        ({"intra_op_num_threads": 2}, 2, "what 'threads' sets"),
        ({"session.intra_op.allow_spining": 0}, 3, "write session.intra_op.allow_spinning"),
        ({"session.disable_quant_qdq": 1}, 0, "PASS"),
        ({"session.disable_cpu_ep_fallback": True}, 3, "explicitly disabled"),
    ],
)
def test_no_session_option_is_ignored(measure, options, status, words):
    run = measure({**MAXPOOL, "session_options": options, **QUICK})
    assert run.status == status and words in repr(run)


def test_xnnpack_gets_the_only_pool(measure, programs):
    run = measure(
        {**MAXPOOL, "delegate": "xnnpack", "threads": 4, "library": programs / "libonnx_options"}
    )
    assert "threads=1 session.intra_op.allow_spinning=0 intra_op_num_threads=4" in run.case["error"]
