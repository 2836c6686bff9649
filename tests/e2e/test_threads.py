"""Thread oversubscription from measured waiting, by either source of scheduling data."""

import os
import subprocess

import pytest
from harness import check_of

GATE = {"thread_oversubscription": {"max_wait_share": "20%"}}
CPUS = sorted(os.sched_getaffinity(0))[:2]


def pinned(cpus):
    return {"host": {"cpus": ",".join(map(str, cpus))}}


def threads_check(case):
    return check_of(case, "thread_oversubscription")


@pytest.fixture(scope="module", params=["perf_event_open", "schedstat"])
def source(request, programs):
    """The source's name, and the wrapper that leads perfgate to it."""
    if request.param == "schedstat":
        return request.param, [programs / "deny_perf"]
    if subprocess.run(programs / "can_perf", check=False).returncode != 0:
        pytest.skip("perf_event_open is denied here")
    return request.param, []


@pytest.fixture(scope="module")
def cases(measure, model, programs, source):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    name, wrapper = source
    run = measure(
        {"name": "model 1", "model": model("wide"), "threads": 1},
        {"name": "model 16", "model": model("wide"), "threads": 16},
        {"name": "command 1", "command": [programs / "spin", "1", "100"]},
        {"name": "command 16", "command": [programs / "spin", "16", "30"]},
        targets=pinned(CPUS),
        gates=GATE,
        sampling={"max_time": "20ms"},
        wrapper=wrapper,
    )
    assert {case["workload"]["scheduling_from"] for case in run.cases.values()} == {name}
    return run.cases


@pytest.mark.real_timing
@pytest.mark.parametrize("workload", ["model", "command"])
def test_sixteen_threads_on_two_cpus_fail(cases, workload):
    check = threads_check(cases[f"{workload} 16"])
    assert check["status"] == "fail"
    assert (check["evidence"]["busy_threads"], check["evidence"]["usable_cpus"]) == (16, 2)
    assert check["evidence"]["wait_share"] > 0.5
    assert "use 2 threads or fewer" in check["next"]


@pytest.mark.parametrize("workload", ["model", "command"])
def test_one_thread_does_not_fail(cases, workload):
    case = cases[f"{workload} 1"]
    assert case["verdict"] == "pass"
    assert threads_check(case)["evidence"]["busy_threads"] == 1


@pytest.mark.real_timing
def test_waiting_for_another_process_names_it_and_does_not_fail(measure, model, programs, source):
    command = ["taskset", "-c", str(CPUS[0]), programs / "spin", "2", "60000"]
    with subprocess.Popen(command) as neighbour:
        try:
            run = measure(
                {"model": model("wide")}, targets=pinned(CPUS[:1]), gates=GATE, wrapper=source[1]
            )
        finally:
            neighbour.kill()
    check = threads_check(run.case)
    assert (run.status, check["status"]) == (0, "pass")
    assert check["evidence"]["wait_share"] > 0.2
    assert f"spin (pid {neighbour.pid})" in check["because"][0]


@pytest.mark.real_timing
@pytest.mark.parametrize("version", ["2.3.0", "2.4.1"])
def test_the_threads_seen_are_those_asked_for(measure, model, litert, version):
    litert(version)
    run = measure({"model": model("wide"), "threads": [1, 2, 4], "runtime_version": version})
    seen = [threads_check(case)["evidence"]["busy_threads"] for case in run.result["cases"]]
    assert seen == [1, 2, 4]


def test_fewer_threads_than_asked_for_warn(measure, programs):
    run = measure({"command": [programs / "spin", "1", "50"], "threads": 4})
    assert threads_check(run.case)["status"] == "warn"
    assert "4 threads were asked for, but 1 did the work" in run.done.stdout


def test_pinning_reaches_the_workload(measure):
    confined = f"grep -qx 'Cpus_allowed_list:.{CPUS[-1]}' /proc/self/status"
    run = measure({"command": ["sh", "-c", confined]}, targets=pinned(CPUS[-1:]))
    assert run.status == 0
    environment = run.case["environment"]
    assert (environment["cpus"], environment["usable_cpus"]) == (str(CPUS[-1]), 1)


def test_pinning_to_an_absent_cpu_is_an_error(measure):
    run = measure({"command": ["true"]}, targets=pinned([CPUS[0], 1023]))
    assert run.status == 3
    assert "cannot pin to CPUs" in run.case["error"]
