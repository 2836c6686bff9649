"""`perfgate devices --check`, on phones that pass it and on phones that must not."""

import json
import os
import zipfile

from android import apks
from android.faults import settles

pytest_plugins = ["android.fixtures"]
BRIEF = ("--recordings", 2, "--time", "1ms")
STEPS = [
    *("answer", "lock and set up", "push a file"),
    *("time a program", "record a trace", "see scheduling", "see memory", "see markers"),
    *("record again", "start the probe", "get the runtime", "run a model", "see operators"),
    *("calibrate", "see throttling", "wake the screen", "install the app", "put back"),
]


def steps_of(done, phone):
    (listed,) = (it for it in json.loads(done.stdout)["devices"] if it["serial"] == phone.serial)
    return {step["name"]: step for step in listed["steps"]}


def with_status(steps, status):
    return {name: step["message"] for name, step in steps.items() if step["status"] == status}


def test_a_good_phone_passes_each_step_and_is_left_as_it_was(lab, perfgate, litert, tmp_path):
    litert("2.4.1")
    phone = lab.add()
    before = phone.snapshot()
    apks.app(tmp_path / "my app.apk")
    done = perfgate("devices", *BRIEF, "--apk", "my app.apk", "--json", env=lab.env, cwd=tmp_path)
    steps = steps_of(done, phone)
    assert phone.history("install") == ["com.example.app"]
    assert (done.returncode, list(steps), with_status(steps, "failed")) == (0, STEPS, {})
    assert with_status(steps, "warning") == {
        "calibrate": "there was time for only 1 pair of measurements; give a longer --time"
    }
    assert "with litert 2.4.1" in steps["run a model"]["message"]
    # The program's, the marker's, two in a row, and the model's.
    assert len(phone.history("perfetto")) >= 5
    settles(phone, before)
    assert sorted(os.listdir(tmp_path)) == ["my app.apk", "perfgate-checkup.zip"]
    with zipfile.ZipFile(tmp_path / "perfgate-checkup.zip") as bundle:
        assert {"checkup.json", "phone-1/model/new.pftrace"} <= set(bundle.namelist())
        assert b"perfetto -c" in bundle.read("phone-1/adb.log")


def test_each_fault_fails_its_own_step_with_a_remedy(lab, perfgate, tmp_path):
    phone = lab.add(api=30, missing_events="sched/sched_switch", has_pin=True, thermal_hal=False)
    phone.path("/sys/kernel/tracing/trace_marker").chmod(0o400)
    # The second of those in a row: the program's and the marker's recordings come before them.
    lab.fail("drop", call=4, matching="perfetto -c")
    env = {**lab.env, "PERFGATE_HOME": tmp_path / "empty"}
    done = perfgate("devices", *BRIEF, env=env, cwd=tmp_path)
    lines = [
        line.removeprefix("x failed     ") for line in done.stdout.splitlines() if "x f" in line
    ]
    failed = dict(line.split(": ", 1) for line in lines)
    assert list(failed) == ["see scheduling", "see markers", "record again", "get the runtime"]
    assert done.returncode == 3
    assert "may not write trace_marker; time apps by timing.pattern" in done.stdout
    assert failed["record again"].startswith("number 2 of 2: the connection")
    assert "perfgate runtimes add litert --abi" in failed["get the runtime"]
    assert (
        "! warning    wake the screen: this matters only for apps: the phone's screen stays locked"
        in done.stdout
    )
    assert "see throttling: by clock caps, since no thermal service reports" in done.stdout
    assert "ok         start the probe" in done.stdout


def test_a_file_that_is_no_apk_is_refused_before_any_phone_is_asked(perfgate, tmp_path):
    (tmp_path / "app.aab").write_text("a bundle")
    for name, cause in ("app.aab", "no readable AndroidManifest.xml"), ("lost.apk", "not exist"):
        done = perfgate("devices", "--adb", "false", "--apk", name, cwd=tmp_path)
        assert (done.returncode, cause in done.stderr, name in done.stderr) == (2, True, True)
