"""The added ExecuTorch and ONNX Runtime, and the models that they run. PYTEST_DONT_REWRITE"""

import json
from pathlib import Path

import pytest
from harness import run_perfgate
from makers import FIXTURES

PTE, ONNX, RUNS = FIXTURES / "pte", FIXTURES / "onnx", FIXTURES / "runs"
OPENVINO = "1.24.1+openvino"
FALLBACK = {"path": PTE / "fallback.pte", "etrecord": FIXTURES / "etrecord/fallback.etrecord"}
FALLEN = {"aten::native_group_norm", "aten::cumsum"}
QUICK = {"trace": False, "sampling": {"max_time": "1ms"}}
# Each takes far more than this for a moment, in every inference.
SPIKE_GATE = {"allocation_spike": {"max_spike": "16MiB"}}
HOARDERS = {
    "executorch": {"model": RUNS / "hoarder.pte"},
    "onnxruntime": {"model": RUNS / "hoarder.onnx", "inputs": {"values": {"shape": [5_000_000]}}},
}


def library(runtime, version):
    rows = json.loads(run_perfgate("runtimes", "--json").stdout)["runtimes"]
    wanted = {"name": runtime, "version": version, "abi": None}
    found = [row["library"] for row in rows if all(row.get(key) == wanted[key] for key in wanted)]
    if not found:
        pytest.skip(f"{runtime} {version} has not been added; run ci/parts/runtimes.sh")
    return Path(found[0])


@pytest.fixture(scope="session")
def executorch():
    return library("executorch", "1.6.0")


@pytest.fixture(scope="session")
def onnxruntime():
    return library("onnxruntime", "1.32.0")


@pytest.fixture(scope="session")
def openvino():
    return library("onnxruntime", OPENVINO)


def names(check):
    return {operator["name"] for operator in check["evidence"]["operators"]}
