"""Any program as a workload."""

import pytest
from harness import MIB, is_running, run_config, write_config

TIMING = {"pattern": "took (\\S+) ms", "unit": "ms"}
ONE_LAUNCH = {"max_time": "1ms"}


def shell(script, **keys):
    return {"command": ["sh", "-c", script], **keys}


def printing(*times_ms):
    return {"command": ["printf", "took %s ms\\n", *map(str, times_ms)], "timing": TIMING}


def test_with_no_pattern_each_launch_is_an_inference(measure):
    run = measure({"command": ["sleep", "0.03"]})
    assert run.status == 0
    assert run.case["inferences"] == run.case["launches"] > 0
    assert run.case["metrics"]["latency_ns"]["min"] >= 30e6


def test_with_a_pattern_each_match_is_an_inference(measure):
    run = measure(shell("echo took 2.5 ms, took 2.5 ms; printf 'took 2.5 ms' >&2", timing=TIMING))
    assert run.status == 0
    assert run.case["inferences"] == 3 * run.case["launches"]
    assert run.case["metrics"]["latency_ns"]["median"] == 2_500_000


@pytest.mark.parametrize("slow_start", [[90], [90, 70, 50, 40, 30, 20]])
def test_the_end_of_warm_up_is_found_from_the_data(measure, slow_start):
    metrics = measure(printing(*slow_start, *[10] * 40), sampling=ONE_LAUNCH).case["metrics"]
    assert metrics["first_inference_ns"]["median"] == 90e6
    assert metrics["latency_ns"]["warmup_inferences"] == len(slow_start)
    assert metrics["latency_ns"]["max"] == 10e6


def test_two_commands_take_turns(measure):
    run = measure({**printing(11), "against": printing(10)}, sampling={})
    assert (run.status, run.check("latency")["status"]) == (1, "fail")
    assert run.check("latency")["evidence"]["change"] == pytest.approx(0.1)


@pytest.mark.real_timing
def test_peak_memory_is_the_commands_own(measure, programs):
    run = measure({"command": [programs / "allocate", "steady"], "trace": False})
    assert 64 * MIB < run.case["metrics"]["peak_memory_bytes"]["median"] < 70 * MIB


def test_it_runs_in_the_configs_folder_with_its_keys_filled_in(measure, model):
    script = 'printf "%s\\n" "$0" "$1" "$GREETING" > seen'
    command = ["sh", "-c", script, "{model}", "-j{threads}"]
    keys = {"model": model("lookup"), "threads": 3, "env": {"GREETING": "a $b 100%"}}
    run = measure({"command": command, **keys}, sampling=ONE_LAUNCH)
    seen = (run.folder.parent / "seen").read_text().splitlines()
    assert seen == [str(model("lookup")), "-j3", "a $b 100%"]


@pytest.mark.parametrize(
    ("benchmark", "words"),
    [
        (shell("echo hello", timing=TIMING), "zero inferences: timing.pattern matched nothing"),
        (shell("echo took ages ms", timing=TIMING), "matched 'ages', which is not a time"),
        (
            shell(f"echo {'1' * 60}-x", timing={"pattern": "^(\\d+)+x", "unit": "ms"}),
            "took over 1000000 steps on one line",
        ),
        (shell("echo out of cheese >&2; exit 7"), "exited with status 7\nout of cheese"),
        ({"command": ["./absent"]}, "cannot start './absent': No such file"),
    ],
)
def test_a_failure_is_an_error_that_says_why(measure, benchmark, words):
    run = measure(benchmark)
    assert run.status == 3
    assert words in run.case["error"]


def test_a_case_is_not_resumed_once_its_script_has_changed(tmp_path):
    benchmark = {"name": "a", "command": ["sh", "bench"], "timing": TIMING, "trace": False}
    config = write_config(tmp_path, [benchmark], sampling=ONE_LAUNCH)
    for time_ms, flags in [(1, []), (2, ["--resume"])]:
        (tmp_path / "bench").write_text(f"echo took {time_ms} ms")
        assert run_config(config, *flags).case["metrics"]["latency_ns"]["median"] == time_ms * 1e6


def test_a_flood_of_output_is_cut_in_the_log_but_searched_in_full(measure):
    script = "seq 300000; echo took 4 ms; seq 300000"
    run = measure(shell(script, timing=TIMING, trace=False), sampling=ONE_LAUNCH)
    assert run.case["metrics"]["latency_ns"]["median"] == 4e6
    assert len(run.text(f"{run.case['folder']}/new.log")) < MIB / 2


@pytest.mark.parametrize("work", ["sleep 60", "setsid sleep 60"])
def test_work_that_outlives_its_command_is_ended_and_an_error(measure, work):
    run = measure(shell(f"{work} & echo $! >> pids"))
    assert run.status == 3 and "left work running in the background ('sleep')" in run.case["error"]
    assert not is_running((run.folder.parent / "pids").read_text().strip())


def test_a_helper_that_ends_at_once_counts_in_the_time(measure):
    run = measure(shell("sleep 0.02 &", trace=False), sampling=ONE_LAUNCH)
    assert run.status == 0 and run.case["metrics"]["latency_ns"]["min"] >= 20e6


@pytest.mark.parametrize("victim", ["$PPID", "$(cut -d' ' -f4 /proc/$PPID/stat)"])
def test_nothing_outlives_a_probe_that_is_killed(measure, victim):
    daemon = "setsid sh -c 'echo $$ > pid; exec sleep 60' & until [ -s pid ]; do sleep 0.01; done"
    run = measure(shell(f"{daemon}; kill -9 {victim}; sleep 60"))
    assert run.status == 3
    assert not is_running((run.folder.parent / "pid").read_text().strip())


def test_a_warning_cannot_land_inside_a_time(measure):
    script = "printf 'took 1'; echo careful >&2; printf '2.5 ms'; echo 7 left >&2"
    timing = {"pattern": "took ([0-9.]+)", "unit": "ms"}
    run = measure(shell(script, timing=timing, trace=False), sampling=ONE_LAUNCH)
    assert run.case["metrics"]["latency_ns"]["median"] == 12.5e6


@pytest.mark.parametrize(
    ("new", "old", "words"),
    [
        ([10, 0, 10], [10] * 3, "a time of zero for inference 2"),
        ([10] * 3, [10, "0.0000001", 10], "old version: the benchmark reported a time of zero"),
        ([10] * 3, [10] * 12, "printed 3 timings in one run and the old version 12"),
        ([10] * 12, [10] * 3, "printed 12 timings in one run and the old version 3"),
    ],
)
def test_times_that_cannot_be_compared_are_an_error(measure, new, old, words):
    run = measure({**printing(*new), "against": printing(*old), "trace": False})
    assert run.status == 3 and words in run.case["error"]


def test_a_faster_side_may_fit_more_inferences_in_the_same_time(measure):
    sides = {**printing(*[1] * 40), "against": printing(*[10] * 4), "trace": False}
    assert measure(sides, sampling={}, gates={"peak_memory": "off"}).status == 0


def test_a_group_that_nothing_would_read_is_refused(measure):
    timing = {"pattern": "load (\\d+) run (\\d+)", "unit": "ms"}
    run = measure(shell("echo load 1 run 2", timing=timing))
    assert run.status == 2 and "(?:...)" in run.done.stderr


@pytest.mark.real_timing
@pytest.mark.parametrize(("habit", "least", "most"), [("own", 100, 115), ("shared", 20, 35)])
def test_peak_memory_is_that_of_all_its_processes(measure, programs, habit, least, most):
    run = measure({"command": [programs / "workers", habit], "trace": False}, sampling=ONE_LAUNCH)
    assert least * MIB < run.case["metrics"]["peak_memory_bytes"]["median"] < most * MIB
