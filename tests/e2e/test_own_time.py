"""Waiting for other work is taken out of a time, and nothing else is."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager

import onnx_files
import pytest
from harness import Run, finish, started, write_config

pytest_plugins = ["runtime_parts"]
pytestmark = pytest.mark.real_timing

CPUS = sorted(os.sched_getaffinity(0))
ONLY_LATENCY = {"trace": False, "gates": {"peak_memory": "off"}, "sampling": {"max_time": "30s"}}
ON_ONE_CPU = {"targets": {"host": {"type": "local", "cpus": str(CPUS[0])}}}


@contextmanager
def neighbour(programs):
    """Wants the first CPU all the time."""
    with subprocess.Popen([programs / "spin", "1", "600000"]) as process:
        os.sched_setaffinity(process.pid, CPUS[:1])
        try:
            yield
        finally:
            process.kill()


def halves(programs, how):
    return {"command": [str(programs / "halves"), how, "20"]}


def test_a_neighbours_share_of_the_cpu_is_shown_apart(measure, programs, perfgate, tmp_path):
    with neighbour(programs):
        run = measure({**halves(programs, "serial"), **ONLY_LATENCY}, **ON_ONE_CPU)
    evidence = run.check("latency")["evidence"]
    assert 40e6 <= evidence["median_ns"] < 0.75 * evidence["elapsed_ns"], run
    assert "waiting for other work (" in run.done.stdout

    # No trace was taken, and the run is still known to be disturbed.
    baseline = tmp_path / "baseline.json"
    done = perfgate("accept", run.folder, "--baseline", baseline)
    assert "disturbed" in done.stdout + done.stderr
    assert "latency_ns" not in baseline.read_text()


def test_a_new_sleep_fails_beside_a_neighbour(measure, programs):
    sides = {**halves(programs, "sleepy"), "against": halves(programs, "serial")}
    with neighbour(programs):
        run = measure({**sides, **ONLY_LATENCY}, **ON_ONE_CPU)
    assert run.check("latency")["status"] == "fail", run


@pytest.mark.skipif(len(CPUS) < 2, reason="parallel work needs two CPUs")
@pytest.mark.parametrize("how", ["locked", "serial", "crowded"])
def test_lost_parallelism_fails(measure, programs, how):
    sides = {**halves(programs, how), "against": halves(programs, "parallel")}
    run = measure({**sides, **ONLY_LATENCY})
    assert run.check("latency")["status"] == "fail", run


def printing(*times):
    script = "".join(f"echo took {time} ms;" for time in times)
    return {"command": ["sh", "-c", script], "timing": {"pattern": "took (.+) ms", "unit": "ms"}}


EVEN, UNEVEN = printing(*[10] * 9), printing(10, *[10, 10, 10, 25] * 2)


def test_a_program_that_is_slow_on_every_fourth_inference_fails(measure):
    run = measure({**UNEVEN, "against": EVEN, **ONLY_LATENCY})
    assert run.status == 1
    assert run.check("latency")["evidence"]["change"] == pytest.approx(0.375)


def test_it_fails_against_a_baseline_too(measure, perfgate, tmp_path):
    result = json.loads(measure({**EVEN, **ONLY_LATENCY}).text("result.json"))
    # Printed times are the same however busy this machine is.
    result["cases"][0]["disturbance"] = 0
    (tmp_path / "result.json").write_text(json.dumps(result))
    baseline = tmp_path / "baseline.json"
    assert perfgate("accept", tmp_path / "result.json", "--baseline", baseline).returncode == 0
    assert measure({**UNEVEN, **ONLY_LATENCY}, baseline=str(baseline)).status == 1


@pytest.mark.parametrize(
    ("times", "status"),
    [(range(20, 60), "fail"), (range(60, 20, -1), "inconclusive"), ([40] * 40, "pass")],
)
def test_times_that_never_settle_meet_no_budget(measure, times, status):
    run = measure({**printing(*times), "trace": False, "gates": {"latency": {"budget": "1s"}}})
    assert run.check("latency")["status"] == status, run


@pytest.mark.usefixtures("onnxruntime")
@pytest.mark.parametrize("threads", range(1, min(len(CPUS), 2) + 1))
def test_a_long_inference_is_cut_into_turns_and_keeps_its_length(measure, tmp_path, threads):
    new, old = (
        onnx_files.write_layers(tmp_path / f"{count}.onnx", count, 1024) for count in (60, 40)
    )
    run = measure({"model": new, "against": {"model": old}, "threads": threads, **ONLY_LATENCY})
    evidence = run.check("latency")["evidence"]
    assert run.check("latency")["status"] == "fail", run
    assert 0.3 < evidence["change"] < 0.7 and evidence["slow_one_in"] >= 2


def test_a_slowdown_that_comes_late_in_a_long_run_fails(measure, tmp_path):
    """Only the long run starts the program that often."""
    script = 'echo >> "$0"; [ "$(wc -l < "$0")" -gt "$1" ] && echo took 20 ms || echo took 10 ms'

    def side(name, launches):
        return {**printing(), "command": ["sh", "-c", script, str(tmp_path / name), str(launches)]}

    sides = {**side("new", 25), "against": side("old", 10**6)}
    run = measure({**sides, "sustain": "2s", **ONLY_LATENCY, "sampling": {"max_time": "1ms"}})
    assert run.check("late_latency")["status"] == "fail", run
    assert run.check("late_latency")["evidence"]["change"] == pytest.approx(1)


def test_a_long_run_makes_up_the_time_that_a_neighbour_took(measure, programs):
    benchmark = {**halves(programs, "serial"), **ONLY_LATENCY, "sampling": {"max_time": "1ms"}}
    with neighbour(programs):
        run = measure({**benchmark, "sustain": "600ms"}, **ON_ONE_CPU)
    assert run.case["sustained"][-1]["at_ns"] > 0.9e9, run


def test_a_long_run_makes_up_the_time_for_which_perfgate_was_held_up(model, tmp_path):
    benchmark = {"name": "net", "model": model("tiny"), "sustain": "400ms", "trace": False}
    config, out = write_config(tmp_path, [benchmark]), tmp_path / "out"
    with started("run", config, "--out", out) as process:
        while process.poll() is None:
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.04)
            process.send_signal(signal.SIGCONT)
            time.sleep(0.01)
        run = Run(finish(process), out)
    assert len(run.case["sustained"]) > 25, "the run has 40 parts of 10 ms"
