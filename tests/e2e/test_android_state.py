"""A phone's screen, apps and modes: right while it is measured, and as they were afterwards."""

import json
import re

import pytest
from android import apks
from android.faults import settles
from android.runs import LOGGED_TIMES, NAP, UNTRACED, activity, on_phones

pytest_plugins = ["android.fixtures"]
APP = "com.example.app"
ONCE = {"sampling": {"max_time": "1ms"}}


def quick_app(path, *package, **behaviour):
    apk = apks.app(path, *package, inferences=3, **behaviour)
    return activity(apk, timing=LOGGED_TIMES, trace=False)


def install_own(phone, apk):
    phone.adb("push", apk, "/data/local/tmp/own.apk")
    assert "Success" in phone.shell("pm install /data/local/tmp/own.apk").stdout


def test_a_launch_behind_a_dark_screen_is_done_again(lab, measure, tmp_path):
    phone = lab.add(api=30, charging=False, dark_launches=1)
    install_own(phone, apks.app(tmp_path / "own.apk"))
    before = phone.snapshot()
    # The first side's launch is the dark one, and the screen is lit again for the other's.
    app = quick_app(tmp_path / "new.apk", debuggable=True)
    run = on_phones(measure, lab, {**app, "against": {"extras": {"side": "old"}}}, **ONCE)
    assert phone.history("cpuset") == ["background", "top-app", "top-app", "top-app"], run
    assert run.case["discarded"] == {"dark": 1}
    assert run.case["launches"] == 1
    assert run.case["conditions"][-1]["screen"] == "lit"
    assert "1 for a dark screen" in run.done.stdout
    assert any("the app is debuggable" in note for note in run.case["notes"])
    settles(phone, before)
    assert not phone.setting("awake")


def test_a_phone_that_distrusts_the_shell_is_measured_all_the_same(lab, measure, tmp_path):
    phone = lab.add(trusts_shell=False, allows_installs=False, fixed_performance="fails")
    before = phone.snapshot()
    app = quick_app(tmp_path / "app.apk", debuggable=False)
    error = on_phones(measure, lab, app, **ONCE).case["error"]
    assert "USER_RESTRICTED" in error and "switch on 'Install via USB'" in error

    phone.set(allows_installs=True, awake=False, keyguard=True)
    run = on_phones(measure, lab, app, target={"fixed_performance": True}, **ONCE)
    assert run.status == 0, run
    assert phone.history("cpuset") == ["top-app"]
    assert f"so {APP} gets none" in run.done.stderr
    assert "the phone refused fixed_performance" in run.done.stderr
    assert "mode" not in run.case["environment"]
    assert not run.case["workload"].get("is_debuggable")
    settles(phone, before)


def test_a_phone_that_stays_locked_is_refused_unless_allowed(lab, measure, tmp_path):
    phone = lab.add(has_pin=True)
    before = phone.snapshot()
    app = quick_app(tmp_path / "app.apk")
    run = on_phones(measure, lab, app, {**UNTRACED, "name": "command"}, **ONCE)
    assert "the phone's screen stays locked" in run.cases["subject"]["error"], run
    assert run.cases["command"]["verdict"] == "pass"
    assert not phone.history("launch")
    settles(phone, before)
    assert on_phones(measure, lab, app, target={"allow": ["dark_screen"]}, **ONCE).status == 0


def test_an_apk_that_would_not_be_measured_is_never_installed(lab, measure, tmp_path):
    phone = lab.add()
    install_own(phone, apks.app(tmp_path / "own.apk"))
    debug = quick_app(tmp_path / "debug.apk", f"{APP}.debug")
    tests = {
        "package": f"{APP}.debug",
        "apk": debug["apk"],
        "test_apk": apks.app(tmp_path / "tests.apk", f"{APP}.test", instruments=APP),
        "instrumentation": f"{APP}.test/androidx.test.runner.AndroidJUnitRunner",
    }
    run = on_phones(
        measure,
        lab,
        {**debug, "name": "package"},
        {
            **debug,
            "name": "activity",
            "package": f"{APP}.debug",
            "activity": f"{APP}/.MainActivity",
        },
        {**tests, "name": "tests", "timing": LOGGED_TIMES},
        **ONCE,
    )
    assert f"'debug.apk' holds the package {APP}.debug, but {APP}" in run.cases["package"]["error"]
    assert f"is not of the package {APP}.debug" in run.cases["activity"]["error"]
    assert f"'tests.apk' tests the package {APP}, and not" in run.cases["tests"]["error"]
    assert phone.history("install") == [APP] and not phone.history("launch")


def test_an_app_that_cannot_be_put_back_is_kept(lab, measure, tmp_path):
    phone = lab.add()
    own = apks.app(tmp_path / "own.apk", debuggable=False)
    install_own(phone, own)
    newer = quick_app(tmp_path / "new.apk", version_code=2, debuggable=False)
    run = on_phones(measure, lab, newer, **ONCE)
    (kept,) = re.findall(r"which is kept as (\S+);", run.done.stderr)
    assert phone.path(kept).read_bytes() == own.read_bytes()


@pytest.mark.parametrize(("hal", "mode"), [("holds", "fixed performance"), ("ignored", None)])
def test_only_clocks_that_are_held_are_labelled(lab, measure, hal, mode):
    lab.add(fixed_performance=hal, thermal_hal=False)
    run = on_phones(measure, lab, UNTRACED, target={"fixed_performance": True}, **ONCE)
    assert run.case["environment"].get("mode") == mode, run
    assert ("did not change the phone's clock" in run.done.stderr) == (mode is None)
    # Its lower caps are no sign of heat.
    assert not any(reading["throttled"] for reading in run.case["conditions"])
    assert "thermal_status" not in run.case["conditions"][0]


def test_a_phone_on_two_links_is_one_phone(lab, measure):
    phone = lab.add()
    second = f"127.0.0.2:{phone.port}"
    lab.adb("connect", second)
    assert lab.adb("-s", second, "wait-for-device").returncode == 0
    run = on_phones(measure, lab, NAP, flags=["--dry-run", "--json"])
    assert [case["id"].split("/")[1] for case in json.loads(run.done.stdout)["cases"]] == [
        "pixel-8"
    ]
