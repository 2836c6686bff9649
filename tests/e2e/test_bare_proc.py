"""Memory is still gated where /proc says as little as gVisor's."""

import subprocess

import pytest
from harness import MIB, environment

pytestmark = [pytest.mark.plain_build, pytest.mark.real_timing]


@pytest.fixture
def bare(programs):
    env = {"LD_PRELOAD": programs / "libbare_proc"}
    status = subprocess.check_output(["sh", "-c", "cat </proc/$$/status"], env=environment(env))
    assert b"VmRSS" in status and b"VmHWM" not in status
    return env


def test_a_models_peak_is_measured_and_gated(measure, model, bare):
    benchmark = {"model": model("spiky"), "gates": {"peak_memory": {"budget": "1MiB"}}}
    usual, run = measure(benchmark), measure(benchmark, env=bare)
    assert (run.status, run.check("peak_memory")["status"]) == (1, "fail"), run
    peaks = [each.case["metrics"]["peak_memory_bytes"]["median"] for each in (usual, run)]
    assert peaks[1] == pytest.approx(peaks[0], rel=0.1)


def test_a_commands_peak_is_measured(measure, programs, bare):
    run = measure({"command": [programs / "allocate", "steady"]}, env=bare)
    assert run.status == 0, run
    assert 64 * MIB < run.case["metrics"]["peak_memory_bytes"]["median"] < 70 * MIB
