"""LiteRT's NPU accelerator, as far as a machine with no NPU can show it."""

import importlib.util
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

# LiteRT, with Intel's compiler told to aim at the CPU. Its buffers still need the NPU's driver.
COMPILE_FOR_CPU = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
static void keep(void *text) {}
int LiteRtCreateOpaqueOptions(const char *, void *, void (*)(void *), void **);
int LiteRtAddOpaqueOptions(void *, void *);
int LiteRtCreateCompiledModel(void *environment, void *model, void *options, void **compiled) {
    int (*real)(void *, void *, void *, void **) = dlsym(RTLD_NEXT, __func__);
    void *added;
    LiteRtCreateOpaqueOptions("intel_openvino", "graph.0.graph_backend = 0\n", keep, &added);
    LiteRtAddOpaqueOptions(options, added);
    return real(environment, model, options, compiled);
}"""


@pytest.fixture(scope="module")
def intel_libraries():
    """Real ones, which load only where OpenVINO is on the library path."""
    spec = importlib.util.find_spec("ai_edge_litert")
    found = sorted(Path(spec.origin).parent.glob("vendors/intel*/*/*.so")) if spec else []
    if len(found) != 2:
        pytest.skip("LiteRT's wheel has no libraries for Intel's NPU here; run ci/setup")
    return found


def test_an_npu_with_no_dispatch_library_is_refused_before_a_launch(measure, model):
    run = measure({"model": model("tiny"), "delegate": "npu"})
    assert run.status == 2
    assert "libLiteRtDispatch_*.so; list that" in run.done.stderr


# LiteRT 2.1.6 loads its plug-ins with RTLD_DEEPBIND, which ASan refuses.
@pytest.mark.parametrize("version", [pytest.param("2.1.6", marks=pytest.mark.plain_build), "2.4.1"])
def test_an_npu_that_took_nothing_is_an_error_and_not_a_cpu_run(
    measure, model, litert, intel_libraries, version
):
    side = {"library": litert(version), "delegate": "npu", "files": intel_libraries}
    run = measure({"model": model("tiny"), "trace": False, **side})
    assert run.status == 3, run
    assert "the NPU took none of the model's operators" in run.case["error"]
    assert "libopenvino" in run.case["error"]


@pytest.fixture
def with_openvino(measure, model, intel_libraries):
    folder = ROOT / "build/parts/openvino/openvino/libs"
    if not folder.exists():
        pytest.skip(f"{folder} is missing; run ci/parts/npu.sh")
    side = {"model": model("tiny"), "delegate": "npu", "files": intel_libraries, "trace": False}
    return lambda library: measure({**side, "library": library}, env={"LD_LIBRARY_PATH": folder})


@pytest.mark.plain_build
def test_a_compiler_that_fails_after_taking_operators_is_an_error_too(with_openvino, litert):
    error = with_openvino(litert("2.4.1")).case["error"]
    assert "the NPU took none of the model's operators" in error
    assert "Exception in compilation" in error


@pytest.mark.plain_build
def test_a_model_that_was_compiled_reaches_the_dispatch_library(with_openvino, litert, tmp_path):
    library, real = tmp_path / "libLiteRtOnCpu.so", litert("2.4.1")
    command = ["cc", "-shared", "-fPIC", "-o", library, f"-Wl,-rpath,{real.parent}", "-xc", "-"]
    subprocess.run([*command, "-xnone", real], input=COMPILE_FOR_CPU, text=True, check=True)
    error = with_openvino(library).case["error"]
    assert "could not make its buffer" in error and "Level zero backend is not found" in error
