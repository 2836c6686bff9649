"""Two real sides: their outputs, their idle threads, and calibration."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from android.probe import orders
from harness import BINARY, wait_until, write_config

pytest_plugins = ["runtime_parts"]

OUTPUTS = {"gates": {"outputs": {}, "latency": "off"}, "trace": False}


@pytest.mark.parametrize(
    ("new", "against", "status", "said"),
    [
        ("layers_50", {"delegate": "none"}, "pass", "(limit 0.1%)|the same values"),
        ("layers_53", {}, "fail", "output 0 has a largest difference of"),
        ("wide", {}, "not_comparable", "different inputs or seeds"),
        ("layers_50", {"seed": 1}, "not_comparable", "different inputs or seeds"),
    ],
)
def test_outputs_are_compared_on_the_same_inputs(measure, model, new, against, status, said):
    run = measure(
        {"model": model(new), "against": {"model": model("layers_50"), **against}, **OUTPUTS}
    )
    check = run.check("outputs")
    assert check["status"] == status, run
    assert any(part in check["message"] + "".join(check["because"]) for part in said.split("|"))


def test_a_tolerance_admits_a_small_difference(measure, model):
    sides = {"model": model("layers_53"), "against": {"model": model("layers_50")}, "trace": False}
    run = measure(sides, gates={"outputs": {"tolerance": "10%"}, "latency": "off"})
    assert run.check("outputs")["status"] == "pass"
    assert 0.01 < run.check("outputs")["evidence"]["difference"] < 0.1


def test_one_line_compares_two_versions(measure, model, litert):
    litert("2.3.0")
    sides = {"model": model("layers_50"), "against": {"runtime_version": "2.3.0"}, "trace": False}
    run = measure(sides, gates={"outputs": {}})
    assert (
        run.case["workload"]["library_sha256"] != run.case["against"]["workload"]["library_sha256"]
    )
    assert run.case["workload"]["runtime_version"] == "2.4.1"
    assert run.case["against"]["workload"]["runtime_version"] == "2.3.0"
    assert run.check("latency")["evidence"]["pairs"] > 0
    assert run.check("outputs")["status"] == "pass"


def turns_in_a_pair(measure, model, wrapper=(), **sampling):
    sides = {"model": model("layers_50"), "against": {"seed": 1}, "trace": False}
    run = measure(sides, sampling={"max_time": "1s", **sampling}, wrapper=wrapper)
    pairs = json.loads(run.text(f"{run.case['folder']}/samples.json"))["pairs"]
    return {len(pair["new"]["turns_ns"]) for pair in pairs}


def test_whole_launches_alternate_when_turns_are_off(measure, model):
    assert turns_in_a_pair(measure, model, take_turns=False) == {1}


def test_whole_launches_alternate_in_a_container_with_no_room_for_both(measure, model, container):
    assert turns_in_a_pair(measure, model, container(0)) == {1}


@contextmanager
def probe(text):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BINARY.with_name("perfgate-probe")], **pipes) as process:
        process.stdin.write(text)
        process.stdin.flush()
        yield process


def finish_order(process):
    assert any(line.startswith("done") for line in process.stdout)


def states(pid):
    return {
        (task / "stat").read_text().rpartition(") ")[2][0]
        for task in Path(f"/proc/{pid}/task").iterdir()
    }


def test_a_side_that_waits_for_its_turn_is_stopped_with_all_its_threads(model, litert):
    with probe(
        orders(litert("2.4.1"), model("wide"), 2, threads=4, takes_turns=1).decode()
    ) as process:
        finish_order(process)
        finish_order(process)
        for _ in range(3):
            wait_until(lambda: states(process.pid) == {"T"})
            process.stdin.write("run 1 0 1\n")
            process.stdin.flush()
            finish_order(process)
    assert process.returncode == 0


def test_calibrate_reports_noise_false_alarms_and_times(perfgate, tmp_path):
    config = write_config(
        tmp_path,
        [{"name": "nap", "command": ["sleep", "0.1"]}, {"name": "bad", "command": ["false"]}],
    )
    done = perfgate("calibrate", config, "--time", "1s", "--json", cwd=tmp_path)
    nap, bad = json.loads(done.stdout)["cases"]
    assert done.returncode == 3 and "exited with status 1" in bad["error"]
    assert nap["pairs"] >= 10 and nap["noise"] > 0
    assert [gate["limit"] for gate in nap["gates"]] == [0.01, 0.03, 0.05]
    times = [gate.get("catch_ns", float("inf")) for gate in nap["gates"]]
    assert times[0] >= times[2] >= 9 * nap["pair_ns"]
    assert all(gate["false_alarms"] <= gate["replays"] for gate in nap["gates"])
    assert list(tmp_path.iterdir()) == [config]


@pytest.mark.real_timing
def test_a_costlier_layer_is_named_first(measure, model):
    sides = {"model": model("costlier_17"), "against": {"model": model("layers_50")}}
    run = measure(sides, gates={"latency": {"max_regression": "0%"}}, sampling={"max_time": "4min"})
    causes = run.check("latency")["evidence"]["causes"]
    (first, *_) = (cause for cause in causes if cause["kind"] != "unexplained")
    assert (first["kind"], first["name"], first["node"]) == ("operator_slower", "CONV_2D", 17), run
