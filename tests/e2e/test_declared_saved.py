"""Declared metrics through `accept`, `compare`, `calibrate` and a sweep's advice."""

import json

import pytest
from harness import check_of, run_config, run_perfgate, write_config

SPEED = {"pattern": "([0-9.]+) img/s", "unit": "img/s", "better": "higher"}
ENERGY = {"pattern": "([0-9.]+) J", "unit": "J"}


def configure(folder, printed, metrics=None, top=None, **keys):
    """A pipeline that always takes 5 ms, and also prints this."""
    folder.mkdir(exist_ok=True)
    benchmark = {
        "name": "pipeline",
        "command": ["sh", "-c", f"echo 5 ms, {printed}"],
        "timing": {"pattern": "([0-9]+) ms", "unit": "ms"},
        "metrics": metrics or {"speed": SPEED},
        "trace": False,
        **keys,
    }
    top = {"sampling": {}, "gates": {"peak_memory": False}, **(top or {})}
    return write_config(folder, [benchmark], **top)


def saved(folder, printed, metrics=None, **keys):
    run = run_config(configure(folder, printed, metrics, **keys))
    assert run.status == 0, run
    return run.folder


def compare(*arguments):
    done = run_perfgate("compare", *arguments, "--json")
    (case,) = json.loads(done.stdout)["cases"]
    return done.returncode, case


def test_a_stored_rate_fails_when_it_falls_and_passes_when_it_rises(tmp_path):
    def run(speed):
        gates, top = {"speed": {"max_regression": "5%"}}, {"baseline": "stored.json"}
        return run_config(configure(tmp_path, f"{speed} img/s", top=top, gates=gates))

    for _ in range(5):
        assert run_perfgate("accept", run(0.5).folder).returncode == 0
    (entry,) = json.loads((tmp_path / "stored.json").read_text())["cases"].values()
    assert [stored["speed_img_per_s"] for stored in entry["runs"]] == [0.5] * 5

    fallen = run(0.45)
    assert (fallen.status, fallen.check("speed")["status"]) == (1, "fail"), fallen
    assert fallen.check("speed")["evidence"]["change"] == pytest.approx(-0.1)
    refused = run_perfgate("accept", fallen.folder)
    assert "--replace" in refused.stdout + refused.stderr
    assert run(0.45).status == 1
    risen = run(0.6)
    assert risen.status == 0 and risen.check("speed")["evidence"]["improved"], risen


def test_compare_judges_a_rate_in_its_own_direction(tmp_path):
    fast, slow = saved(tmp_path / "a", "100 img/s"), saved(tmp_path / "b", "90 img/s")
    status, case = compare(fast, slow)
    assert (status, check_of(case, "speed")["status"]) == (1, "fail")
    assert check_of(case, "speed")["evidence"]["change"] == pytest.approx(-0.1)
    status, case = compare(slow, fast)
    assert status == 0 and check_of(case, "speed")["evidence"]["improved"]

    assert compare(fast, slow, "--limit", "15%")[0] == 0
    lenient = configure(tmp_path, "1 img/s", gates={"speed": {"max_regression": "15%"}})
    assert compare(fast, slow, "--config", lenient)[0] == 0


@pytest.mark.parametrize(
    ("metrics", "name"),
    [
        ({"speed": SPEED, "energy": ENERGY}, "energy"),
        ({"speed": {**SPEED, "better": "lower"}}, "speed"),
        ({"speed": {**SPEED, "unit": "fps"}}, "speed"),
    ],
)
def test_a_metric_that_only_one_side_has_is_not_comparable(tmp_path, metrics, name):
    one = saved(tmp_path / "a", "100 img/s, 0.4 J")
    other = saved(tmp_path / "b", "100 img/s, 0.4 J", metrics)
    for sides in ((one, other), (other, one)):
        status, case = compare(*sides)
        assert (status, check_of(case, name)["status"]) == (4, "not_comparable")
        assert [check["name"] for check in case["checks"]].count(name) == 1
    waived = configure(tmp_path, "", metrics, gates={name: False})
    assert compare(other, one, "--config", waived)[0] == 0


def test_a_gate_that_the_runs_had_off_stays_off(tmp_path):
    gates = {"speed": False}
    sides = [saved(tmp_path / str(speed), f"{speed} img/s", gates=gates) for speed in (100, 50)]
    assert compare(*sides)[0] == 0


def test_a_sweep_recommends_the_highest_rate(tmp_path):
    run = run_config(configure(tmp_path, "{threads}0 img/s", threads=[1, 4, 2]))
    (advice,) = [each for each in run.result["advice"] if each["metric"] == "speed_img_per_s"]
    assert [option["speed_img_per_s"] for option in advice["options"]] == [40, 20, 10]
    assert advice["best"].endswith("threads=4")
    assert "for speed, use 4 threads, 40.0 img/s" in run.done.stdout


def test_calibrate_covers_each_declared_metric(tmp_path):
    done = run_perfgate("calibrate", configure(tmp_path, "100 img/s"), "--time", "500ms", "--json")
    (case,) = json.loads(done.stdout)["cases"]
    assert [each["metric"] for each in case["metrics"]] == ["latency", "speed"]
    assert case["gates"] == case["metrics"][0]["gates"]
    for gate in case["metrics"][1]["gates"]:
        assert gate["replays"] > 0 and gate["false_alarms"] == 0 and gate["catch_ns"] > 0
