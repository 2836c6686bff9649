"""Choosing phones, and keeping their timings steady."""

import json
import os

import pytest
from android.faults import settles
from android.runs import NAP, UNTRACED, on_phones

pytest_plugins = ["android.fixtures"]


def test_phones_are_chosen_by_serial_pattern_or_variable(lab, measure):
    first, second, other = lab.add(), lab.add(), lab.add(model="SM-S911B")

    def chosen(**how):
        run = on_phones(measure, lab, NAP, flags=["--dry-run", "--json"], **how)
        return sorted(case["id"].split("/")[1] for case in json.loads(run.done.stdout)["cases"])

    twins = sorted(f"pixel-8-{phone.serial}" for phone in (first, second))
    assert chosen() == [*twins, "sm-s911b"]
    assert chosen(target={"match": "^Pixel"}) == twins
    assert chosen(target={"serial": first.serial}) == ["pixel-8"]
    assert chosen(env={"ANDROID_SERIAL": other.serial}) == ["sm-s911b"]


def test_a_phone_that_is_named_and_missing_is_an_error(lab, measure):
    run = on_phones(measure, lab, NAP, target={"serial": "ABC123"})
    assert run.status == 3
    assert "ABC123: adb does not list this phone" in run.case["error"]


@pytest.mark.parametrize(
    ("switch", "words", "phone"),
    [
        ("emulator", "an emulator", {"properties": {"ro.kernel.qemu": 1}}),
        ("eng_build", "an eng build", {"properties": {"ro.build.type": "eng"}}),
        ("low_battery", "a low battery (9%)", {"battery_level": 9}),
    ],
)
def test_a_misleading_phone_is_refused_unless_allowed(lab, measure, switch, words, phone):
    lab.add(**phone)
    refused = on_phones(measure, lab, UNTRACED)
    assert refused.status == 3
    assert words in refused.case["error"] and f"allow: [{switch}]" in refused.case["error"]
    assert on_phones(measure, lab, UNTRACED, target={"allow": [switch]}).status == 0


def test_a_hot_phone_cools_first_and_a_throttled_launch_is_done_again(lab, measure):
    phone = lab.add()
    # The survey, after preparing, three waits, and after the first launch.
    phone.script_heat(0, 0, 3, 3, 0, 2, 0)
    run = on_phones(measure, lab, UNTRACED, sampling={"max_time": "1ms"})
    assert run.status == 0, run
    assert run.case["discarded"] == {"throttled": 1, "throttled_by": ["thermal status 2"]}
    assert run.case["launches"] == 1
    assert {"celsius", "battery_percent", "khz"} <= set(run.case["conditions"][0])


def test_a_phone_that_stays_hot_is_an_error(lab, measure):
    lab.add(thermal_status=3)
    run = on_phones(measure, lab, UNTRACED, target={"cool_down": "200ms"})
    assert run.status == 3
    assert "still throttled after 200 ms" in run.case["error"]


def test_modes_and_pinning_hold_for_the_run_only(lab, measure, model):
    little, big = sorted(os.sched_getaffinity(0))[0], sorted(os.sched_getaffinity(0))[-1]
    if little == big:
        pytest.skip("needs two CPUs")
    phone = lab.add(clusters=[([little], 1_800_000), ([big], 2_900_000)])
    phone.set_property("debug.tflite.trace", 1)
    before = phone.snapshot()
    check = f'grep -q "Cpus_allowed_list:.{big}$" /proc/self/status'
    run = on_phones(
        measure,
        lab,
        {"name": "probe", "model": model("any_batch"), "trace": False},
        {"name": "pinned", "command": ["sh", "-c", check], "trace": False},
        {
            "name": "quiet",
            "command": ["sh", "-c", "[ `getprop debug.tflite.trace` = 0 ]"],
            "trace": False,
        },
        target={"cpus": "big", "fixed_performance": True},
    )
    assert run.status == 0, run
    assert run.cases["probe"]["environment"]["cpus"] == str(big)
    assert phone.history("fixed_performance") == ["true", "false"]
    settles(phone, before)


def test_kept_files_are_not_pushed_again(lab, measure, model):
    lab.add()
    for expected in (3, 0):
        lab.reset()
        run = on_phones(
            measure, lab, {"model": model("any_batch"), "trace": False}, target={"keep_files": True}
        )
        assert run.status == 0, run
        assert sum("push" in call for call in lab.calls()) == expected


def test_a_paced_sustained_run_reports_early_and_late_apart(lab, measure, model):
    lab.add()
    run = on_phones(
        measure, lab, {"model": model("any_batch"), "rate": 50, "sustain": "1s", "trace": False}
    )
    assert run.status == 0, run
    assert run.case["environment"]["rate"] == 50
    assert run.case["inferences"] <= 50 * run.case["duration_ns"] / 1e9
    assert run.case["sustained"][-1]["at_ns"] > 0.5e9 and "celsius" in run.case["sustained"][0]
    assert {"early_latency_ns", "late_latency_ns"} <= set(run.case["metrics"])
    assert " at the start and " in run.done.stdout


def test_devices_lists_each_phone_with_its_remedy(lab, perfgate):
    good, flat = lab.add(api=30, battery_level=77), lab.add(api=28, battery_level=5)
    locked = lab.add()
    locked.authorize(False)
    listed = json.loads(perfgate("devices", "--json", env=lab.env).stdout)["devices"]
    phones = {entry["serial"]: entry for entry in listed}
    assert phones[good.serial]["usable"] and phones[good.serial]["battery_percent"] == 77
    assert phones[flat.serial]["recorder"] == "atrace"
    assert "charge it" in phones[flat.serial]["problem"]
    assert "accept the prompt" in phones[locked.serial]["problem"]
    text = perfgate("devices", env=lab.env).stdout
    assert all(
        words in text for words in ("Pixel 8, API level 30", "GHz", "77%", " C\n", "unusable")
    )


def test_devices_says_how_to_get_adb(perfgate, tmp_path):
    done = perfgate("devices", "--check", "--adb", tmp_path / "adb")
    assert done.returncode == 3
    assert "install Android's platform tools" in done.stdout
