"""Troubles that users of other tools have reported, each with what perfgate should then say."""

import json
import os

import made_up
import phone
import pytest
from analysis import analyze
from android.runs import NAP, on_phones
from harness import MIB
from made_up import MS, case, judge, launch, pairs, steady, words

pytest_plugins = ["android.fixtures"]
SAME_BYTES = {"library_sha256": "a", "fingerprint": "b"}


def accept(perfgate, folder, *cases):
    judge(folder, *cases)
    baseline = folder.parent / "baseline.json"
    assert perfgate("accept", folder, "--baseline", baseline).returncode == 0
    return "--baseline", baseline


def test_threads_on_slow_cores_are_set_against_the_fast_ones():
    run = analyze(phone.as_text(phone.record(threads=8, cpus=range(8))))
    check = run.check("thread_oversubscription")
    assert (check["status"], check["evidence"]["fast_cpus"]) == ("warn", 4)
    assert "ran on slow cores; the device has 4 faster ones" in check["because"][0]
    assert "use 4 threads or fewer; to find the best number" in check["next"]


def test_a_sweep_names_the_best_count_of_threads(tmp_path):
    times = {1: 80, 2: 44.2, 4: 44, 8: 99}
    judge(tmp_path, *(case(f"whisper/pixel/threads={n}", steady(ms)) for n, ms in times.items()))
    (advice,) = json.loads((tmp_path / "result.json").read_text())["advice"]
    assert advice["best"] == "whisper/pixel/threads=2"
    assert all(o["low_ns"] < o["latency_ns"] < o["high_ns"] for o in advice["options"])
    assert "whisper / pixel: use 2 threads, 44" in words(tmp_path)
    assert "this run found no clear difference from 4 threads" in advice["message"]


def test_more_threads_than_cores_do_not_fail_without_waiting(measure, programs):
    one_cpu = {"host": {"cpus": str(min(os.sched_getaffinity(0)))}}
    in_turn = f"for turn in 1 2 3 4 5 6 7 8 9 10 11 12; do {programs}/spin 1 10; done"
    gates = {"thread_oversubscription": {"max_wait_share": "20%"}}
    run = measure({"command": ["sh", "-c", in_turn]}, targets=one_cpu, gates=gates)
    evidence = run.check("thread_oversubscription")["evidence"]
    assert evidence["busy_threads"] > evidence["usable_cpus"] == 1
    assert run.status == 0, run


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"cpus": "4-7"}, {"cpus": "0-3"}),
        ({}, {"rate": 30}),
        ({"device": "Pixel 6"}, {"device": "Pixel 8"}),
        ({"system": "14"}, {"system": "15"}),
    ],
    ids=["CPU mask", "pacing", "device", "system"],
)
def test_other_conditions_are_not_comparable_but_exact_facts_still_gate(
    perfgate, tmp_path, old, new
):
    baseline = accept(
        perfgate, tmp_path / "a", case(environment=old, new={"model": {"size_bytes": 100}})
    )
    gates = {"model_size": {"max_regression": 0.1}}
    later = case(
        launches=steady(20), environment=new, new={"model": {"size_bytes": 200}}, gates=gates
    )
    run = judge(tmp_path / "b", later, flags=baseline)
    assert run.check("latency")["status"] == "not_comparable"
    assert f"another environment: {next(iter(new))} was" in run.check("latency")["because"][0]
    assert run.check("model_size")["status"] == "fail"


def test_a_flag_for_threads_that_does_nothing_warns(measure, programs):
    run = measure({"command": [programs / "spin", "1", "100"], "threads": 4})
    assert "4 threads were asked for, but 1 did the work" in run.done.stdout


@pytest.mark.real_timing
def test_memory_is_gated_apart_with_both_builds_and_where_it_grew(measure, model):
    run = measure(
        {
            "model": model("any_batch"),
            "inputs": {"0": {"shape": [200, 24, 24, 16]}},
            "against": {"inputs": {"0": {"shape": [1, 24, 24, 16]}}, "runtime_version": "2.3.0"},
        },
        gates={"latency": "off", "peak_memory": {}},
        sampling={"max_time": "60s"},
    )
    (where,) = run.check("peak_memory")["because"]
    assert run.status == 1, run
    assert where == "the extra memory is allocated during loading or warm-up"
    assert "2.4.1" in run.done.stdout and "2.3.0" in run.done.stdout


def test_a_rise_at_initialisation_is_the_delegates_cost_and_no_spike(tmp_path):
    grown = [{**pair, "new": {**pair["new"], "peak_memory_bytes": 90 * MIB}} for pair in pairs(1)]
    entry, record, samples = case(
        pairs=grown, new={"delegate": "xnnpack"}, old={"delegate": "none"}
    )
    del record["new"]["untraced_because"]
    made_up.write(tmp_path, (entry, record, samples))
    # This phone's app takes 70 MiB while its delegate is applied.
    (tmp_path / "cases/0/new.pftrace").write_bytes(phone.as_text(phone.record()))
    run = judge(tmp_path, (entry, record, samples))
    assert run.check("allocation_spike")["status"] == "pass"
    assert "the delegate changed from none to xnnpack; the extra memory" in words(tmp_path)


def test_slow_first_inferences_stand_apart_from_the_steady_latency(tmp_path):
    run = judge(tmp_path, case(launches=[launch(124, 36, *[19] * 20)] * 5))
    latency = run.case["metrics"]["latency_ns"]
    assert run.median("first_inference_ns") == 124 * MS
    assert (latency["warmup_inferences"], latency["median"], latency["max"]) == (
        2,
        19 * MS,
        19 * MS,
    )


def test_start_up_has_a_gate_and_a_count_that_repays_it(tmp_path):
    run = judge(tmp_path / "a", case(pairs=pairs(0.5, init_ns=250), gates={"init": {}}))
    assert (run.check("latency")["status"], run.check("init")["status"]) == ("pass", "fail")
    on_cpu = case("m/pixel/delegate=none,threads=1", steady(30, noise=0, init_ms=20))
    on_gpu = case("m/pixel/delegate=gpu,threads=1", steady(10, noise=0, init_ms=2500))
    judge(tmp_path / "b", on_cpu, on_gpu)
    # 2500 + 10 n = 20 + 30 n
    assert "wins after 124 inferences against no delegate and 1 thread" in words(tmp_path / "b")


def test_a_paced_run_keeps_its_pace(measure, model):
    run = measure({"model": model("any_batch"), "rate": 20, "trace": False})
    assert run.case["inferences"] - run.case["launches"] <= 20 * run.case["duration_ns"] / 1e9
    assert run.case["environment"]["rate"] == 20


def test_the_clock_during_inference_is_shown():
    check = analyze(phone.as_text(phone.record(cpus=range(4)))).check("thread_oversubscription")
    assert check["evidence"]["clock_khz"] == 1_800_000
    assert "at 1.80 GHz" in check["message"]


def test_heat_shows_as_early_and_late_latency_and_in_a_plot(tmp_path):
    entry, record, samples = case()
    minutes = [
        {"at_ns": n * 60e9, "latency_ns": (196 if n < 10 else 400) * MS, "celsius": 30 + n}
        for n in range(31)
    ]
    judge(tmp_path, (entry, record, {**samples, "sustained": {"new": minutes}}))
    assert "196 ms at the start and 400 ms at the end (+104%)" in words(tmp_path)
    assert "from 30 to 60 C" in words(tmp_path)
    assert json.loads((tmp_path / "result.json").read_text())["cases"][0]["sustained"] == minutes


def test_governors_caps_and_heat_are_read_around_each_launch(lab, measure):
    phones = lab.add(model="Pixel 6"), lab.add(model="Pixel 8")
    run = on_phones(measure, lab, {**NAP, "trace": False})
    assert len({case["id"] for case in run.result["cases"]}) == len(phones)
    for measured in run.result["cases"]:
        assert len(measured["conditions"]) >= 2 * measured["launches"]
        assert {"governors", "cap_khz", "thermal_status"} <= set(measured["conditions"][-1])


def test_a_noisy_device_is_inconclusive_with_what_it_could_have_seen(tmp_path):
    run = judge(tmp_path, case(pairs=pairs(1, noise=0.15)))
    evidence = run.check("latency")["evidence"]
    assert run.case["verdict"] == "inconclusive"
    assert evidence["change_low"] < 0 < 0.03 < evidence["change_high"]
    assert evidence["detectable_change"] > 0.1 and evidence["needed_ns"] > 20 * 250 * MS
    assert "too uncertain to decide: only a change of +" in words(tmp_path)
    assert "raise sampling.max_time to about" in words(tmp_path)


def test_identical_files_never_get_the_blame(perfgate, tmp_path):
    for number in range(5):
        baseline = accept(perfgate, tmp_path / str(number), case(new=SAME_BYTES))
    stored = judge(tmp_path / "a", case(launches=steady(11.36), new=SAME_BYTES), flags=baseline)
    paired = judge(tmp_path / "b", case(pairs=pairs(1.136), new=SAME_BYTES, old=SAME_BYTES))
    for run in (stored, paired):
        assert (run.status, run.check("latency")["status"]) == (0, "warn")
        assert "so suspect the machine and not the change" in run.check("latency")["because"][0]
    assert "both versions are byte for byte the same" in paired.case["notes"][0]


def test_a_benchmark_that_flips_between_two_speeds_is_flagged_and_stays_green(perfgate, tmp_path):
    def flipping(slow):
        return case(launches=steady(1.6, 10 - slow) + steady(1.8, slow))

    for number, slow in enumerate([3, 7, 4, 3, 7]):
        baseline = accept(perfgate, tmp_path / str(number), flipping(slow))
    entry, record, samples = flipping(6)
    samples["new"] = [samples["new"][i] for i in (9, 0, 8, 1, 7, 6, 2, 5, 3, 4)]
    run = judge(tmp_path / "new", (entry, record, samples), flags=baseline)
    assert run.status == 0 and run.check("latency")["evidence"]["baseline_runs"] == 5
    assert (
        "the launches fall into two groups, near 1.60 ms and near 1.80 ms" in run.case["notes"][0]
    )


def test_one_phone_that_needs_unlocking_leaves_the_others_alone(lab, measure):
    lab.add(model="Well")
    lab.add().authorize(False)
    run = on_phones(measure, lab, {**NAP, "trace": False})
    assert (run.status, run.result["counts"]["pass"]) == (3, 1)
    assert "unlock the phone and accept the prompt" in run.done.stdout
