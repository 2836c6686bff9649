"""The energy of an inference, against a sensor whose true power is known."""

import threading
from statistics import median

import pytest
from boards.hardware import COOLER, COUNTER, ORIN_NANO, Supply, add_with_sensors
from boards.rack import on_boards
from harness import wait_until

pytest_plugins = ["boards.fixtures"]
pytestmark = pytest.mark.real_timing
ONLY_ENERGY = {"energy": {"max_regression": "25%"}, "latency": "off", "peak_memory": "off"}


@pytest.mark.parametrize(
    ("sensor", "update_s", "more"),
    [
        (ORIN_NANO, 0.1, {}),
        (COUNTER, 0.5, {}),
        (ORIN_NANO, 0.1, {"rate": 20}),
        (ORIN_NANO, 0.1, {"model": "tiny"}),
    ],
    ids=["gauge", "slow_counter", "paced", "quick_model"],
)
def test_the_energy_is_what_the_model_drew(rack, measure, model, sensor, update_s, more):
    more = {**more, "model": model(more.get("model", "layers_50"))}
    benchmark = {"trace": False, "threads": 1, **more}
    benchmark["gates"] = {"energy": {"budget": "0.001 mJ"}}
    with Supply(add_with_sensors(rack, more=sensor), update_s):
        run = on_boards(measure, rack, benchmark, sampling={"max_time": "30s"})
    assert (run.status, run.check("energy")["status"]) == (1, "fail"), run
    drawn_mj = (
        Supply.WATTS_OF_A_CORE * median(run.case["metrics"]["latency_ns"]["launch_means"]) / 1e6
    )
    found_mj = run.case["metrics"]["energy_per_inference_mj"]["median"]
    print(f"{found_mj} mJ, where {drawn_mj} were drawn")
    assert found_mj == pytest.approx(drawn_mj, rel=0.3), run


@pytest.mark.parametrize(("new", "status"), [("layers_50", "fail"), ("tiny", "pass")])
def test_a_model_that_draws_more_fails(rack, measure, model, new, status):
    old = "tiny" if new == "layers_50" else "layers_50"
    benchmark = {"model": model(new), "against": {"model": model(old)}, "trace": False}
    with Supply(add_with_sensors(rack, "openssh", ORIN_NANO), update_s=0.1):
        run = on_boards(measure, rack, {**benchmark, "gates": ONLY_ENERGY}, sampling={})
    print(run)
    assert run.check("energy")["status"] == status, run


@pytest.mark.parametrize(
    ("rail", "words"),
    [("VDD_CPU_GPU_CV", "read 0.60 W at rest and 0.60 W while"), ("VDD_SOC", "gave no readings")],
)
def test_a_stuck_or_failing_sensor_passes_nothing(rack, measure, model, rail, words):
    add_with_sensors(rack, more=ORIN_NANO)
    benchmark = {"model": model("lookup"), "trace": False, "gates": {"energy": {"budget": 5}}}
    run = on_boards(measure, rack, benchmark, target={"power_rails": [rail]})
    assert run.status == 3 and f"{rail} {words}" in run.case["error"], run


def test_a_hot_board_is_waited_for(rack, measure, model):
    board = add_with_sensors(rack, more={f"{COOLER}/cur_state": 2})
    readings = board.sys / "readings"
    (board.sys / "bin/vcgencmd").write_text("#!/bin/sh\necho >>/dev/sensors/readings\n")

    def cool():
        wait_until(lambda: readings.exists() and readings.stat().st_size >= 5)
        (board.sys / COOLER / "cur_state").write_text("0\n")

    (cooling := threading.Thread(target=cool)).start()
    run = on_boards(measure, rack, {"model": model("tiny"), "trace": False})
    cooling.join()
    assert run.status == 0 and "discarded" not in run.case, run
    # The first two are around getting ready, which is not timed.
    assert [reading["throttled"] for reading in run.case["conditions"][:3]] == [True, True, False]
