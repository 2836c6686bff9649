"""Memory that rises after warm-up, in models and in commands."""

import pytest
from harness import MIB, check_of

pytestmark = pytest.mark.real_timing

TIMING = {"pattern": "took ([0-9.]+) ms", "unit": "ms"}


@pytest.fixture(scope="module")
def checks(measure, model, programs):
    benchmarks = [{"name": name, "model": model(name)} for name in ("spiky", "leaky", "layers_50")]
    for habit in ("steady", "spike", "blink", "leak"):
        command = [programs / "allocate", habit]
        benchmarks.append({"name": habit, "command": command})
        benchmarks.append({"name": f"{habit}-timed", "command": command, "timing": TIMING})
    in_a_child = ["sh", "-c", f"{programs}/allocate spike; sleep 0.1"]
    benchmarks.append({"name": "spike-in-a-child", "command": in_a_child})
    run = measure(*benchmarks, gates={"allocation_spike": {"max_spike": "2500KiB"}})
    return {name: check_of(case, "allocation_spike") for name, case in run.cases.items()}


def test_a_dynamic_allocation_fails_and_names_its_operator(checks):
    evidence = checks["spiky"]["evidence"]
    assert checks["spiky"]["status"] == "fail"
    # The tensor has at most 96 MiB, and the allocator may still hold smaller ones.
    assert 32 * MIB < evidence["spike_bytes"] < 160 * MIB
    assert evidence["inference"] > evidence["warmup_inferences"]
    assert evidence["operator"] == "FILL"


@pytest.mark.parametrize("name", ["layers_50", "steady", "steady-timed"])
def test_a_rise_at_start_up_is_no_spike(checks, name):
    assert checks[name]["status"] == "pass"
    assert checks[name]["evidence"]["spike_bytes"] < MIB


@pytest.mark.parametrize(
    ("name", "size_mib"),
    [
        ("spike", 48),
        ("spike-timed", 48),
        ("spike-in-a-child", 48),
        ("blink", 4),
        ("blink-timed", 4),
    ],
)
def test_a_short_lived_spike_is_seen_at_its_full_size(checks, name, size_mib):
    assert (checks[name]["status"], checks[name]["evidence"]["kind"]) == ("fail", "spike")
    assert checks[name]["evidence"]["spike_bytes"] == pytest.approx(size_mib * MIB, abs=MIB)


def test_a_spike_is_placed_in_its_inference(checks):
    # A command's inferences are placed by when its lines arrive, which a busy machine delays.
    assert checks["spike-timed"]["evidence"]["inference"] == pytest.approx(25, abs=2)


@pytest.mark.parametrize("name", ["leaky", "leak", "leak-timed"])
def test_steady_growth_is_a_leak(checks, name):
    assert (checks[name]["status"], checks[name]["evidence"]["kind"]) == ("fail", "leak")
    assert "leak" in checks[name]["because"][0]


def test_with_no_limit_a_spike_only_warns(measure, model):
    run = measure({"model": model("spiky")})
    assert (run.status, run.check("allocation_spike")["status"]) == (0, "warn")
