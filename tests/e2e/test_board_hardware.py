"""A board's heat, clocks, supply and power sensors, read through real ssh servers."""

import json

import pytest
from boards.hardware import (
    CAP,
    COOLER,
    INA,
    ORIN_NANO,
    OVER_CURRENT,
    RPI_VOLT,
    WRITABLE,
    Supply,
    add_with_sensors,
)
from boards.rack import on_boards

pytest_plugins = ["boards.fixtures"]
ONCE = {"sampling": {"max_time": "1ms"}}


def disturbing(*changes):
    """A benchmark whose first launches are slow, and each of them sets one sensor's file."""
    script = "echo >>/tmp/launches; case $(wc -l </tmp/launches) in\n"
    for number, (path, value) in enumerate(changes, 1):
        script += f"{number}) echo {value} >{WRITABLE}/{path}; echo took 900 ms; exit;;\n"
    script += "esac; echo took 5 ms"
    timing = {"pattern": "took ([0-9]+) ms", "unit": "ms"}
    return {"command": ["sh", "-c", script], "timing": timing, "trace": False}


@pytest.mark.parametrize("server", ["openssh", "dropbear"])
def test_what_was_disturbed_is_done_again_and_named(rack, measure, server):
    add_with_sensors(rack, server)
    changes = [
        (f"{COOLER}/stats/total_trans", 8),
        ("firmware/throttled", "throttled=0x70000"),
        (f"{OVER_CURRENT}/oc1_event_cnt", 10),
    ]
    run = on_boards(measure, rack, disturbing(*changes), **ONCE)
    assert run.status == 0, run
    causes = ["heat", "under-voltage", "over-current"]
    assert run.case["discarded"] == {"throttled": 3, "throttled_by": causes}
    assert run.case["metrics"]["latency_ns"]["launches"] == [5e6]
    assert "3 for heat or under-voltage or over-current" in run.done.stdout
    assert "3 for heat or under-voltage" in run.text("report.html")
    first = run.case["conditions"][0]
    assert (first["celsius"], first["khz"]) == (47.236, [1_800_000])


def test_both_sides_of_a_disturbed_pair_are_dropped(rack, measure):
    add_with_sensors(rack)
    benchmark = disturbing((f"{OVER_CURRENT}/oc2_event_cnt", 10))
    benchmark["against"] = {"command": ["echo", "took 5 ms"]}
    run = on_boards(measure, rack, benchmark, **ONCE)
    assert run.case["discarded"] == {"throttled": 1, "throttled_by": ["over-current"]}, run
    found = run.check("latency")["evidence"]
    assert (found["pairs"], found["change"]) == (1, 0)


@pytest.mark.parametrize(
    ("change", "word", "remedy"),
    [
        ((f"{RPI_VOLT}/in0_lcrit_alarm", 1), "under_voltage", "stronger power supply"),
        ((CAP, 600_000), "capped_clocks", "what lowered scaling_max_freq"),
    ],
)
def test_a_lasting_trouble_is_an_error_unless_allowed(rack, measure, change, word, remedy):
    board = add_with_sensors(rack)
    run = on_boards(measure, rack, disturbing(change), target={"cool_down": "50ms"}, **ONCE)
    assert run.status == 3, run
    assert remedy in run.case["error"] and f"allow: [{word}]" in run.case["error"]
    (board.root / "tmp/launches").unlink()
    (board.sys / CAP).write_text("1800000\n")
    allowed = on_boards(measure, rack, disturbing(change), target={"allow": [word]}, **ONCE)
    assert allowed.status == 0 and "discarded" not in allowed.case, allowed


def test_a_board_that_is_disturbed_every_time_is_an_error(rack, measure):
    add_with_sensors(rack)
    changes = [(f"{OVER_CURRENT}/oc1_event_cnt", count) for count in range(10, 14)]
    run = on_boards(measure, rack, disturbing(*changes), **ONCE)
    assert run.status == 3, run
    assert "over-current in 4 measurements in a row; choose a lower power" in run.case["error"]


def test_energy_is_shown_with_no_gate(rack, measure, model):
    with Supply(add_with_sensors(rack, more=ORIN_NANO), update_s=0.1):
        run = on_boards(measure, rack, {"model": model("tiny"), "trace": False}, **ONCE)
    assert run.status == 0, run
    assert run.case["environment"]["power_rails"] == "VDD_IN"
    assert "mJ for one inference" in run.done.stdout, run


@pytest.mark.parametrize(("budget", "status"), [(40, 3), ("40 mJ", 3), ("0.04 J", 2)])
def test_a_budget_is_in_millijoules_and_the_host_has_no_sensor(measure, model, budget, status):
    benchmark = {"model": model("tiny"), "trace": False}
    run = measure(benchmark, gates={"energy": {"budget": budget}}, **ONCE)
    assert run.status == status, run
    assert ("above zero, in mJ" if status == 2 else "it needs a model on a board") in repr(run)


def test_a_declared_energy_takes_the_place_of_the_sensors(rack, measure):
    add_with_sensors(rack, more=ORIN_NANO)
    benchmark = {"command": ["echo", "7 J"], "trace": False, "gates": {"energy": {"budget": 5}}}
    benchmark["metrics"] = {"energy": {"pattern": "([0-9]+) J", "unit": "J"}}
    run = on_boards(measure, rack, benchmark, **ONCE)
    assert run.status == 1 and "over the budget of 5.00 J" in run.check("energy")["message"], run


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({}, "it needs a model on a board"),
        ({**ORIN_NANO, f"{INA}/in1_label": "VDD_A"}, "from VDD_A, VDD_CPU_GPU_CV, VDD_SOC"),
    ],
)
def test_a_gate_with_no_clear_sensor_is_an_error(rack, measure, model, more, words):
    add_with_sensors(rack, more=more)
    benchmark = {"model": model("tiny"), "trace": False, "gates": {"energy": {"budget": 5}}}
    run = on_boards(measure, rack, benchmark, **ONCE)
    assert run.status == 3 and words in json.dumps(run.case), run
