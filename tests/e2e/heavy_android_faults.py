"""Every adb call of a run, failed in turn in each way, from cases that pass and cases that fail.

A fault may make a case an error, but never turns a pass into a failure or a failure into a pass.
With EVERY_CALL=7 in the environment, only each seventh call is failed.
"""

import os

import pytest
from android import apks
from android.faults import fail_in_turn
from android.runs import LOGGED_TIMES, activity

pytest_plugins = ["android.fixtures"]
pytestmark = pytest.mark.parametrize("how", ["error", "drop", "hang"])
EVERY = int(os.environ.get("EVERY_CALL", "1"))
NO_FALLBACKS = {"pass": {}, "fail": {"gates": {"delegate_fallback": {"allow": []}}}}


def keeps_its_verdict(measure, lab, phone, benchmark, how, verdict):
    """Most faults must cost only time, or an error for each would do."""
    first = (EVERY + 1) // 2
    verdicts = fail_in_turn(measure, lab, phone, benchmark, how, EVERY, first, verdict)
    assert verdicts.count(verdict) > max(len(verdicts) // 2, 10 // EVERY), verdicts


@pytest.mark.parametrize("verdict", NO_FALLBACKS)
@pytest.mark.parametrize("api", [28, 34])
def test_the_probe(lab, measure, model, api, how, verdict):
    benchmark = {"model": model("tiny_fallback"), **NO_FALLBACKS[verdict]}
    keeps_its_verdict(measure, lab, lab.add(api=api), benchmark, how, verdict)


@pytest.mark.parametrize("verdict", NO_FALLBACKS)
def test_an_app(lab, measure, tmp_path, how, verdict):
    apk = apks.app(tmp_path / "app.apk", inferences=5, fallbacks=[["GATHER", 3, 0.4]])
    app = activity(apk, timing=LOGGED_TIMES, timeout="3s", **NO_FALLBACKS[verdict])
    keeps_its_verdict(measure, lab, lab.add(api=30), app, how, verdict)


def test_a_command_that_became_slower(lab, measure, how):
    slower = {
        "command": ["echo", "took 20 ms"],
        "against": {"command": ["echo", "took 10 ms"]},
        "timing": LOGGED_TIMES,
        "trace": False,
        "gates": {"peak_memory": "off"},
        "sampling": {"max_time": "120s"},
    }
    keeps_its_verdict(measure, lab, lab.add(), slower, how, "fail")
