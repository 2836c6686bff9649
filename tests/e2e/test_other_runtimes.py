"""What ExecuTorch and ONNX Runtime share with LiteRT: the detectors, phones and `perfgate init`."""

import json
import os

import pytest
import yaml
from android import apks
from android.faults import settles
from harness import MIB, check_of
from runtime_parts import FALLBACK, FALLEN, HOARDERS, ONNX, PTE, RUNS, SPIKE_GATE, names

pytest_plugins = ["android.fixtures", "runtime_parts"]
PHONES = {"phones": {"type": "adb"}}
CROWD = {
    "threads": 16,
    "gates": {"thread_oversubscription": {"max_wait_share": "20%"}},
    "sampling": {"max_time": "1ms"},
}


@pytest.mark.real_timing
@pytest.mark.parametrize("runtime", HOARDERS)
def test_a_spike_is_found(measure, request, runtime):
    request.getfixturevalue(runtime)
    check = measure({**HOARDERS[runtime], "gates": SPIKE_GATE}).check("allocation_spike")
    assert check["status"] == "fail"
    assert 16 * MIB < check["evidence"]["spike_bytes"] < 64 * MIB
    assert runtime != "executorch" or check["evidence"]["operator"] == "aten::topk"


@pytest.mark.real_timing
@pytest.mark.parametrize("model", [PTE / "xnnpack.pte", ONNX / "maxpool.onnx"], ids=list(HOARDERS))
@pytest.mark.usefixtures("executorch", "onnxruntime")
def test_crowded_threads_are_found_and_profiling_is_no_leak(measure, model):
    one_cpu = {"host": {"type": "local", "cpus": str(min(os.sched_getaffinity(0)))}}
    run = measure({"model": model, **CROWD}, targets=one_cpu)
    assert run.check("thread_oversubscription")["status"] == "fail", run
    assert run.check("allocation_spike")["evidence"]["spike_bytes"] < 2 * MIB


@pytest.mark.parametrize(
    ("plain", "split", "other"),
    [
        (PTE / "scale.pte", (PTE / "external.pte", PTE / "external.ptd"), PTE / "branch.pte"),
        (
            ONNX / "maxpool.onnx",
            (RUNS / "external.onnx", RUNS / "external.data"),
            ONNX / "lppool.onnx",
        ),
    ],
    ids=list(HOARDERS),
)
@pytest.mark.usefixtures("executorch", "onnxruntime")
def test_outputs_are_compared(measure, plain, split, other):
    both = {
        "against": {"model": plain},
        "trace": False,
        "gates": {"outputs": {"tolerance": "0.1%"}},
    }
    run = measure(
        {"name": "same", "model": {"path": split[0], "weights": split[1]}, **both},
        {"name": "other", "model": other, **both},
    )
    statuses = {name: check_of(case, "outputs")["status"] for name, case in run.cases.items()}
    assert statuses == {"same": "pass", "other": "fail"}


@pytest.mark.usefixtures("executorch")
def test_a_bundle_runs_on_its_own_inputs(measure):
    run = measure({"model": PTE / "bundled.bpte", "trace": False})
    answers = json.loads(run.text(f"{run.case['folder']}/samples.json"))["answers"]
    (output,) = answers["alone"]["outputs"]
    assert output["squares"] / output["values"] == 2**2


def test_onnxruntime_from_an_aar_runs_on_a_phone(lab, measure, perfgate, onnxruntime, tmp_path):
    phone = lab.add(api=30)
    before, env = phone.snapshot(), {**lab.env, "PERFGATE_HOME": tmp_path}
    model = {"path": RUNS / "external.onnx", "weights": RUNS / "external.data"}
    assert "on its AAR" in measure({"model": model}, targets=PHONES, env=env).case["error"]

    aar = apks.aar(tmp_path / "onnxruntime-android-1.32.0.aar", onnxruntime)
    added = json.loads(perfgate("runtimes", "add", aar, "--json", env=env).stdout)["runtimes"]
    assert [(row["name"], row["abi"]) for row in added] == [
        ("onnxruntime", abi) for abi in apks.ABIS
    ]
    run = measure({"model": model}, targets=PHONES, env=env)
    assert run.status == 0, run
    ran = run.check("delegate_fallback")["evidence"]["cpu_operators"]
    assert "MaxPool" in {part["name"] for part in ran}
    assert run.check("thread_oversubscription")["evidence"]["busy_threads"] == 1
    assert "spike_bytes" in run.check("allocation_spike")["evidence"]
    settles(phone, before)


def test_an_executor_runner_runs_on_a_phone(lab, measure, programs, executorch):
    phone = lab.add(api=30)
    before = phone.snapshot()
    runner = {
        "program": programs / "executor_runner",
        "env": {"RUNTIME": executorch.name},
        "files": sorted(executorch.parent.glob("libexecutorch*")),
    }
    weighted = {"path": PTE / "external.pte", "weights": PTE / "external.ptd"}
    run = measure(
        {"name": "pair", "model": FALLBACK, "against": {"model": PTE / "xnnpack.pte"}, **runner},
        {"name": "weights", "model": weighted, "trace": False, **runner},
        targets=PHONES,
        env=lab.env,
    )
    pair = run.cases["pair"]
    check = check_of(pair, "delegate_fallback")
    assert (check["status"], names(check)) == ("fail", FALLEN), run
    assert {part["module"] for part in check["evidence"]["operators"]} == {"norm", "scan"}
    assert check_of(pair, "latency")["evidence"]["pairs"] > 0
    assert check_of(pair, "thread_oversubscription")["evidence"]["running_ns"] > 0
    assert run.cases["weights"]["verdict"] == "pass"
    settles(phone, before)


def test_a_phone_is_told_to_bring_an_executor_runner(lab, measure, tmp_path):
    lab.add(api=30)
    env = {**lab.env, "PERFGATE_HOME": tmp_path}
    run = measure({"model": PTE / "scale.pte"}, targets=PHONES, env=env)
    assert "build executor_runner for Android" in run.case["error"]


@pytest.mark.parametrize(
    ("model", "runtime"),
    [
        (PTE / "methods.pte", "executorch"),
        (RUNS / "unplanned.pte", "executorch"),
        (RUNS / "hoarder.onnx", "onnxruntime"),
        (PTE / "ethos.pte", "static"),
        (PTE / "../tosa/ethos_0.tosa", "static"),
    ],
)
@pytest.mark.usefixtures("executorch", "onnxruntime")
def test_init_writes_a_config_that_runs(perfgate, tmp_path, model, runtime):
    done = perfgate("init", model, cwd=tmp_path, env={"PERFGATE_HOME": tmp_path})
    assert done.stdout.endswith("next: perfgate run perfgate.yaml\n")
    config = tmp_path / "perfgate.yaml"
    assert yaml.safe_load(config.read_text())["benchmarks"][0]["runtime"] == runtime
    # With the inputs that it suggests.
    config.write_text(config.read_text().replace("# inputs", "inputs").replace('#   "', '  "'))
    done = perfgate("run", config, "--set", "sampling.max_time=1ms", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["verdict"] != "error", done.stdout
