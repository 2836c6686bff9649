"""A phone's trouble is never a regression, and never leaves the phone changed."""

import signal

import pytest
from android import apks
from android.faults import fail_in_turn, settles
from android.runs import LOGGED_TIMES, PHONES, UNTRACED, activity, on_phones
from harness import Run, finish, run_config, started, wait_until, write_config

pytest_plugins = ["android.fixtures"]
LAUNCH = "export PERFGATE_SCRIPT=1; sh -c 'mkdir -p /data/local/tmp/perfgate/work && cd"
# Quick when timed, and stuck when traced, so that there is most to put back.
STUCK = {
    "name": "stuck",
    "command": ["sh", "-c", "[ `getprop debug.tflite.trace` != 1 ] || { : >stuck; sleep 200; }"],
}


# heavy_android_faults.py fails every call in every way.
@pytest.mark.parametrize(("how", "first"), [("error", 1), ("drop", 5), ("hang", 9)])
def test_a_failed_call_costs_only_time(lab, measure, model, how, first):
    benchmark = {"model": model("tiny_fallback")}
    verdicts = fail_in_turn(measure, lab, lab.add(), benchmark, how, every=12, first=first)
    assert "pass" in verdicts


def test_a_pair_that_the_link_broke_is_discarded(lab, measure, model):
    lab.add()
    lab.fail("drop", call=2, matching="--in-shell", after_bytes=300)
    same = {"model": model("any_batch"), "against": {"seed": 1}, "trace": False}
    run = on_phones(measure, lab, same, sampling={"max_time": "1ms"})
    assert lab.faults_fired() == 1
    assert run.case["discarded"] == {"dropped": 1}, run
    assert run.case["launches"] == run.case["against"]["launches"] == 1


def test_a_silent_link_is_not_taken_for_a_silent_app(lab, measure, tmp_path):
    lab.add()
    lab.fail("hang", matching="exec logcat")
    # This app finishes as it starts, so the short timeout is only the link's.
    apk = apks.app(tmp_path / "app.apk", inferences=1)
    run = on_phones(measure, lab, activity(apk, timing=LOGGED_TIMES, timeout="1s", trace=False))
    assert (run.status, lab.faults_fired()) == (0, 1), run


def test_an_instrumentation_that_hangs_is_not_taken_for_a_silent_link(lab, measure, tmp_path):
    phone = lab.add()
    before = phone.snapshot()
    app = {
        "package": "com.example.app",
        "apk": apks.app(tmp_path / "app.apk", inferences=0),
        "instrumentation": "androidx.test.runner.AndroidJUnitRunner",
        "timing": LOGGED_TIMES,
        "timeout": "1s",
    }
    run = on_phones(measure, lab, app)
    assert "the benchmark was stopped after 1.00 s" in run.case["error"]
    settles(phone, before)


def test_a_phone_that_keeps_dropping_is_given_up(lab, measure):
    lab.add()
    lab.fail("drop", matching="perfgate-times", times=100)
    run = on_phones(measure, lab, UNTRACED, target={"reconnects": 2})
    assert run.status == 3
    assert "disconnected more than 2 times" in run.case["error"]
    assert lab.faults_fired() == 3


def test_six_of_eight_are_reported_and_resume_does_the_rest(lab, tmp_path):
    phones = [lab.add(model=f"Phone {number}") for number in range(8)]
    locked, dying = phones[:2]
    before = dying.snapshot()
    locked.authorize(False)
    lab.fail("kill", call=2, matching=f"{dying.serial} shell {LAUNCH}")
    config = write_config(
        tmp_path,
        [{"name": name, **UNTRACED} for name in ("first", "second")],
        targets={"phones": {**PHONES, "reconnect_timeout": "1s", "fixed_performance": True}},
        sampling={"max_time": "1ms"},
    )
    run = run_config(config, env=lab.env)
    errors = {
        (c["serial"], c["benchmark"]): c["error"] for c in run.result["cases"] if "error" in c
    }
    assert run.status == 3, run
    assert run.result["counts"]["pass"] == 6 * 2 + 1
    assert "unauthorized" in errors[locked.serial, "first"]
    assert "--resume" in errors[dying.serial, "second"]

    locked.authorize()
    dying.restart()
    lab.reset()
    resumed = run_config(config, "--resume", env=lab.env)
    assert resumed.status == 0, resumed
    assert resumed.result["counts"]["pass"] == len(resumed.result["cases"]) == 16
    launches = [call[1] for call in lab.calls() if "perfgate-times" in call[-1]]
    assert sorted(launches) == sorted([locked.serial, locked.serial, dying.serial])
    settles(dying, before)


def test_a_release_build_that_cannot_go_back_is_explained(lab, measure, tmp_path):
    phone = lab.add()
    old, new = (apks.app(tmp_path / f"{n}.apk", version_code=n, debuggable=False) for n in (1, 2))
    phone.adb("push", old, "/data/local/tmp")
    assert "Success" in phone.shell("pm install /data/local/tmp/1.apk").stdout
    run = on_phones(measure, lab, activity(new, against={"apk": old}, timing=LOGGED_TIMES))
    assert "give every APK the same versionCode" in run.case["error"]
    assert "refused the version of com.example.app that was there before" in run.done.stderr


def stuck_config(folder):
    return write_config(folder, [STUCK], targets={"phones": {**PHONES, "fixed_performance": True}})


def is_stuck(phone):
    return phone.path("/data/local/tmp/perfgate/work/stuck").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_phone_as_it_was(lab, tmp_path, number):
    phone = lab.add()
    before = phone.snapshot()
    with started("run", stuck_config(tmp_path), "--out", tmp_path / "out", env=lab.env) as process:
        wait_until(lambda: is_stuck(phone))
        process.send_signal(number)
        run = Run(finish(process), tmp_path / "out")
    assert run.status == 3, run
    settles(phone, before)


@pytest.mark.parametrize("api", [30, 34])
def test_a_second_run_waits_its_turn_and_tidies_up_after_a_killed_one(lab, measure, tmp_path, api):
    phone = lab.add(api=api)
    before = phone.snapshot()
    with started("run", stuck_config(tmp_path), "--out", tmp_path / "out", env=lab.env) as process:
        wait_until(lambda: is_stuck(phone))
        second = on_phones(measure, lab, UNTRACED, target={"lock_timeout": "300ms"})
        assert "another perfgate has been using this device" in second.case["error"]
        assert is_stuck(phone)
        process.kill()
    assert phone.snapshot()["fixed_performance"]
    assert on_phones(measure, lab, UNTRACED).status == 0
    settles(phone, before)
