"""LiteRT's NPU accelerator, as far as a machine with no NPU can show it."""

import importlib.util
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def intel_libraries():
    """Real ones, which cannot load here, since OpenVINO is not beside them."""
    spec = importlib.util.find_spec("ai_edge_litert")
    found = sorted(Path(spec.origin).parent.glob("vendors/intel*/*/*.so")) if spec else []
    if len(found) != 2:
        pytest.skip("LiteRT's wheel has no libraries for Intel's NPU here; run ci/setup")
    return found


def test_an_npu_with_no_dispatch_library_is_refused_before_a_launch(measure, model):
    run = measure({"model": model("tiny"), "delegate": "npu"})
    assert run.status == 2
    assert "libLiteRtDispatch_*.so; list that" in run.done.stderr


@pytest.mark.parametrize("version", ["2.1.6", "2.4.1"])
def test_an_npu_that_took_nothing_is_an_error_and_not_a_cpu_run(
    measure, model, litert, intel_libraries, version
):
    side = {"library": litert(version), "delegate": "npu", "files": intel_libraries}
    run = measure({"model": model("tiny"), "trace": False, **side})
    assert run.status == 3, run
    assert "the NPU took none of the model's operators" in run.case["error"]
    assert "libopenvino" in run.case["error"]
