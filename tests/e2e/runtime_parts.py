"""The added ExecuTorch and ONNX Runtime, and the models that they run. PYTEST_DONT_REWRITE"""

import pytest
from harness import HOME
from makers import FIXTURES

PTE, ONNX, RUNS = FIXTURES / "pte", FIXTURES / "onnx", FIXTURES / "runs"
OPENVINO = "1.24.1+openvino"
FALLBACK = {"path": PTE / "fallback.pte", "etrecord": FIXTURES / "etrecord/fallback.etrecord"}
FALLEN = {"aten::native_group_norm", "aten::cumsum"}
# Each takes far more than this for a moment, in every inference.
SPIKE_GATE = {"allocation_spike": {"max_spike": "16MiB"}}
HOARDERS = {
    "executorch": {"model": RUNS / "hoarder.pte"},
    "onnxruntime": {"model": RUNS / "hoarder.onnx", "inputs": {"values": {"shape": [5_000_000]}}},
}


def library(runtime, version):
    pattern = "libperfgate_bridge_*.so" if runtime == "executorch" else "libonnxruntime.so"
    found = sorted((HOME / "runtimes" / runtime / version).glob(pattern))
    if not found:
        pytest.skip(f"{runtime} {version} has not been added; run ci/parts/runtimes.sh")
    return found[-1]


@pytest.fixture(scope="session")
def executorch():
    return library("executorch", "1.6.0")


@pytest.fixture(scope="session")
def onnxruntime():
    return library("onnxruntime", "1.32.0")


def names(check):
    return {operator["name"] for operator in check["evidence"]["operators"]}
