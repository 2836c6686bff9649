"""Every adb call of a run, failed in turn in each way."""

import pytest
from android import apks
from android.faults import fail_in_turn
from android.runs import LOGGED_TIMES, activity

pytest_plugins = ["android.fixtures"]
pytestmark = pytest.mark.parametrize("how", ["error", "drop", "hang"])


@pytest.mark.parametrize("api", [28, 34])
def test_the_probe(lab, measure, model, api, how):
    benchmark = {"model": model("tiny_fallback")}
    assert fail_in_turn(measure, lab, lab.add(api=api), benchmark, how).count("pass") > 10


def test_an_app(lab, measure, tmp_path, how):
    apk = apks.app(tmp_path / "app.apk", inferences=5, fallbacks=[["GATHER", 3, 0.4]])
    app = activity(apk, timing=LOGGED_TIMES, timeout="3s")
    assert fail_in_turn(measure, lab, lab.add(api=30), app, how).count("pass") > 10
