"""`perfgate compare`, on its own results and on other tools'."""

import json
import math
import random

import pytest
from analysis import Analysis
from made_up import case, judge, steady
from makers import FIXTURES


@pytest.fixture
def compare(perfgate, tmp_path):
    """Each argument is a path, a flag, or a document or bytes to write."""

    def run(*arguments):
        words = list(arguments)
        for number, argument in enumerate(arguments):
            if isinstance(argument, dict | bytes):
                content = json.dumps(argument).encode() if isinstance(argument, dict) else argument
                words[number] = tmp_path / f"{number}.json"
                words[number].write_bytes(content)
        return Analysis(perfgate("compare", *words, "--json"))

    return run


def times(level, count=20):
    chance = random.Random(level)
    return [level * chance.gauss(1, 0.01) for _ in range(count)]


def hyperfine(level, count=20, **more):
    return {"results": [{"command": f"run {level}", "times": times(level, count), **more}]}


def google(level, count=20):
    common = {"name": "BM_a", "run_name": "BM_a", "time_unit": "us"}
    runs = [{**common, "run_type": "iteration", "real_time": t} for t in times(level, count)]
    mean = {**common, "run_type": "aggregate", "aggregate_name": "mean", "real_time": 1}
    return {"context": {"num_cpus": 2}, "benchmarks": [*runs, mean]}


def jetpack(level, count=20, model="Pixel 8"):
    metrics = {"startMs": {"runs": times(level, count)}, "frameCount": {"runs": [3] * count}}
    return {
        "context": {"build": {"model": model}},
        "benchmarks": [{"className": "A", "name": "b", "metrics": metrics}],
    }


@pytest.mark.parametrize(("tool", "unit_ns"), [(hyperfine, 1e9), (google, 1e3), (jetpack, 1e6)])
def test_each_tools_file_is_judged_if_it_holds_enough_launches(compare, tool, unit_ns):
    slower = compare(tool(10), tool(13))
    assert slower.status == 1
    assert slower.median("latency_ns") == pytest.approx(13 * unit_ns, rel=0.01)
    assert compare(tool(10), tool(10.01)).case["verdict"] == "pass"
    assert compare(tool(13), tool(10)).check("latency")["evidence"]["improved"]
    few = compare(tool(10), tool(13, count=3))
    assert few.case["verdict"] == "inconclusive"
    assert (
        "the new version has 3 launches, and a verdict takes" in few.check("latency")["because"][0]
    )


def test_a_change_that_drift_could_explain_fails_only_if_drift_is_ruled_out(compare):
    files = hyperfine(10), hyperfine(10.45)
    assert (
        "two runs of the same build can differ" in compare(*files).check("latency")["because"][-1]
    )
    assert compare(*files, "--bisect").status == 125
    assert compare(*files, "--drift", "0%").status == 1
    assert compare(*files, "--limit", "10%").case["verdict"] == "pass"


def test_another_phone_is_not_comparable(compare):
    run = compare(jetpack(10), jetpack(20, model="Pixel 6"))
    assert (run.status, run.check("latency")["status"]) == (4, "not_comparable")


def test_times_of_a_command_that_failed_are_no_pass(compare):
    assert compare(hyperfine(10), hyperfine(1, exit_codes=[0, 1])).status == 3


@pytest.mark.parametrize(
    "counter", [b"NaN", b"Infinity", b"-Infinity", b'1, "threads": 4', b'"C:\\\\Jos\xe9\\\\"']
)
def test_what_google_benchmark_writes_need_not_be_valid_json(compare, counter):
    slower = google(13)
    for entry in slower["benchmarks"]:
        entry.update(run_name='BM_a<"NaN">', threads=1, counter=math.pi)
    run = compare(google(10), json.dumps(slower).encode().replace(b"%r" % math.pi, counter))
    assert (run.status, run.case["id"]) == (1, 'BM_a<"NaN">')


def test_a_benchmark_that_skips_itself_is_missed_only_if_it_used_to_run(compare):
    skipping, running = google(10), google(10)
    skipping["benchmarks"].append({"run_name": "BM_gpu", "skipped": True, "real_time": 0})
    running["benchmarks"].append({"run_name": "BM_gpu", "real_time": 1, "time_unit": "s"})
    assert compare(skipping, skipping).status == 0
    assert compare(running, skipping).status == 3


def test_one_command_under_two_parameters_is_matched_in_order(compare):
    scan = {"results": [{"command": "run", "times": times(level)} for level in (20, 10)]}
    verdicts = {case["id"]: case["verdict"] for case in compare(scan, scan).cases}
    assert verdicts == {"run": "pass", "run#2": "pass"}


def test_frames_that_stop_overrunning_are_no_lost_case(compare):
    files = jetpack(10), jetpack(10)
    for file, overrun_ms in zip(files, (2, -2), strict=True):
        file["benchmarks"][0]["sampledMetrics"] = {"frameOverrunMs": {"runs": [[overrun_ms]] * 9}}
    assert compare(*files).case["verdict"] == "pass"


def test_gates_that_need_a_run_pass_over_static_cases(perfgate, compare, tmp_path):
    perfgate("analyze", FIXTURES / "pte/xnnpack.pte", "--out", tmp_path / "out")
    config = {"gates": {"allocation_spike": {"max_spike": "1MiB"}}}
    assert compare(tmp_path / "out", tmp_path / "out", "--config", config).status == 0


def test_two_runs_of_one_case_each_are_matched_by_id_too(compare, tmp_path):
    judge(tmp_path / "old", case("big/host/default", steady(100)))
    judge(tmp_path / "new", case("small/host/default", steady(10)))
    assert compare(tmp_path / "old", tmp_path / "new").status == 3


def test_two_results_are_matched_by_id_and_a_lost_case_is_an_error(compare, tmp_path):
    judge(tmp_path / "old", *(case(f"{name}/host/default") for name in ("same", "slow", "lost")))
    judge(
        tmp_path / "new",
        case("same/host/default"),
        case("slow/host/default", steady(15)),
        case("born/host/default"),
    )
    run = compare(tmp_path / "old", tmp_path / "new/result.json")
    assert {c["benchmark"]: c["verdict"] for c in run.cases} == {
        "same": "pass",
        "slow": "fail",
        "born": "pass",
        "lost": "error",
    }


def test_a_new_fallback_fails_between_two_results(compare, measure, model):
    old, new = (measure({"model": model(name)}).folder for name in ("layers_50", "fallback"))
    assert (
        "new since the old version: CUMSUM"
        in compare(old, new).check("delegate_fallback")["message"]
    )


@pytest.mark.parametrize("content", [{"benchmarks": []}, {"results": 3}, {"format_version": 99}])
def test_an_unknown_file_is_refused_by_name(compare, content):
    run = compare(content, hyperfine(1))
    assert run.status == 2 and "0.json" in run.done.stderr


def test_real_files(compare, corpus):
    logs, series = corpus / "traces/logs", corpus / "traces/series"
    two_commands = compare(logs / "hyperfine_two.json")
    assert two_commands.check("latency")["evidence"]["change"] == pytest.approx(0.959, abs=0.001)
    assert two_commands.status == 1
    single = compare(*[logs / "googlebenchmark.json"] * 2)
    assert [c["verdict"] for c in single.cases] == ["inconclusive"] * 2
    start_up = compare(
        *(series / f"jetpack_startup_2024-02_{name}.json" for name in ("base", "sdk"))
    )
    assert start_up.case["against"]["metrics"]["latency_ns"]["median"] == 371_241_548
    assert start_up.case["against"]["launches"] == 35
