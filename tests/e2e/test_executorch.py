"""The real ExecuTorch, from its wheel and as a program."""

import json
import shutil
import subprocess

import pytest
from harness import ROOT, check_of
from runtime_parts import FALLBACK, FALLEN, FIXTURES, PTE, QUICK, RUNS, library, names

pytest_plugins = ["runtime_parts"]
pytestmark = pytest.mark.usefixtures("executorch")


@pytest.mark.parametrize("version", ["1.5.0", "1.6.0"])
def test_each_version_finds_fallbacks_with_their_source(measure, version):
    library("executorch", version)
    run = measure({"model": FALLBACK, "runtime_version": version})
    assert (run.status, run.case["workload"]["runtime_version"]) == (0, version), run
    evidence = run.check("delegate_fallback")["evidence"]
    places = {part["name"]: (part["module"], part["node"]) for part in evidence["operators"]}
    assert places == {"aten::native_group_norm": ("norm", 1), "aten::cumsum": ("scan", 3)}
    assert all(part["time_ns"] > 0 for part in evidence["operators"])
    assert "at ci/export_fixtures.py:" in run.done.stdout
    assert evidence["partitions"] == 3
    assert run.check("thread_oversubscription")["evidence"]["busy_threads"] == 1
    assert run.check("planned_memory")["evidence"]["planned_memory_bytes"] > 0


def test_the_run_folder_holds_an_etdump_and_a_trace_with_operators(measure, perfgate):
    run = measure({"model": PTE / "fallback.pte", "against": {"model": PTE / "xnnpack.pte"}})
    assert run.check("delegate_fallback")["status"] == "fail"
    assert run.check("latency")["evidence"]["pairs"] > 0
    folder = run.folder / run.case["folder"]
    for recording in ("new.etdump", "new.pftrace"):
        (case,) = json.loads(perfgate("analyze", folder / recording, "--json").stdout)["cases"]
        assert names(check_of(case, "delegate_fallback")) == {"native_group_norm", "cumsum"}
    assert (
        json.loads(perfgate("analyze", run.folder, "--json").stdout)["cases"][0]["checks"]
        == run.case["checks"]
    )


@pytest.mark.real_timing
def test_the_corpus_fallback_fails_with_its_causes(measure, corpus):
    new, old = (
        corpus / f"generated/executorch/convnet_{end}.pte" for end in ("fallback", "xnnpack")
    )
    run = measure({"model": new, "against": {"model": old}}, sampling={"max_time": "60s"})
    assert run.status == 1
    assert names(run.check("delegate_fallback")) == FALLEN
    assert run.check("latency")["status"] == "fail", run
    causes = " ".join(cause["message"] for cause in run.check("latency")["evidence"]["causes"])
    assert all(name in causes for name in FALLEN)


def test_a_model_that_lost_its_delegate_blames_the_export(measure):
    run = measure(
        {"name": "lost", "model": PTE / "portable.pte", "delegate": "xnnpack"},
        {"name": "meant", "model": PTE / "scale.pte", "delegate": "none"},
    )
    lost = check_of(run.cases["lost"], "delegate_fallback")
    assert (lost["status"], lost["next"][:14]) == ("fail", "fix the export")
    assert check_of(run.cases["meant"], "delegate_fallback")["status"] == "pass"


def test_weights_bundles_methods_and_shapes_run(measure):
    weighted = {"path": PTE / "external.pte", "weights": PTE / "external.ptd"}
    run = measure(
        {"name": "weights", "model": weighted, **QUICK},
        {"name": "bundle", "model": PTE / "bundled.bpte", **QUICK},
        {"name": "method", "model": PTE / "methods.pte", "method": "scan"},
        {
            "name": "shape",
            "model": RUNS / "unplanned.pte",
            "inputs": {0: {"shape": [3, 64]}},
            **QUICK,
        },
    )
    assert run.status == 0, run
    assert all(case["inferences"] > 0 for case in run.cases.values())
    assert names(check_of(run.cases["method"], "delegate_fallback")) == {"aten::cumsum"}
    size = check_of(run.cases["weights"], "model_size")["evidence"]["model_size_bytes"]
    assert size == sum(path.stat().st_size for path in weighted.values())


def test_each_failure_says_what_to_do(measure, tmp_path):
    for name in ("xnnpack.pte", "bundled.bpte"):
        (tmp_path / name).write_bytes((PTE / name).read_bytes()[:600])
    renamed = (PTE / "scale.pte").read_bytes().replace(b"aten::mul", b"aten::mux")
    (tmp_path / "foreign.pte").write_bytes(renamed)
    foreign = {**FALLBACK, "etrecord": FIXTURES / "etrecord/scale.etrecord"}
    unplanned = {"model": RUNS / "unplanned.pte"}
    failures = {
        "needs the backend EthosUBackend": {"model": PTE / "ethos.pte"},
        "Missing operator: [0] aten::mux": {"model": tmp_path / "foreign.pte"},
        "under model.weights": {"model": PTE / "external.pte"},
        "set method to one of: scale, scan": {"model": PTE / "methods.pte"},
        "the .pte file is damaged": {"model": tmp_path / "xnnpack.pte"},
        "bundled program is cut off": {"model": tmp_path / "bundled.bpte"},
        "or is larger": {**unplanned, "inputs": {0: {"shape": [1001, 64]}}},
        "whose value was fixed at export": {**unplanned, "inputs": {1: {"shape": [1]}}},
        "its inputs are: 0, 1": {**unplanned, "inputs": {"x": {"shape": [1]}}},
        "could not take that shape": {"model": PTE / "scale.pte", "inputs": {0: {"shape": [2, 4]}}},
        "not the model's ETRecord": {"model": foreign},
    }
    run = measure(*({"name": words, **keys, **QUICK} for words, keys in failures.items()))
    assert run.status == 3
    for words in failures:
        assert words in run.cases[words]["error"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"delegate": "gpu"}, "choose from: xnnpack, none"),
        ({"flags": ["--inputs=a"]}, "set program, or remove this key"),
        ({"program": __file__, "seed": 1}, "brings its own runtime and inputs"),
        ({"program": __file__, "rate": 30}, "sets its own pace"),
        ({"runtime_version": "1.5.9"}, "runtimes add executorch==1.5.9"),
    ],
)
def test_keys_that_do_not_fit_are_refused(measure, keys, words):
    run = measure({"model": PTE / "scale.pte", **keys})
    assert run.status == 2
    assert words in run.done.stderr


def test_a_program_is_timed_by_its_etdump(measure, programs, executorch, tmp_path):
    runner = {"program": programs / "executor_runner", "env": {"RUNTIME": executorch}}
    (tmp_path / "scratch").mkdir()
    run = measure(
        {"model": FALLBACK, "flags": ["--num_executions=7"], **runner},
        env={"TMPDIR": tmp_path / "scratch"},
    )
    assert run.status == 0, run
    samples = json.loads(run.text(f"{run.case['folder']}/samples.json"))["new"]
    assert {len(launch["inferences_ns"]) for launch in samples} == {7}
    assert run.case["metrics"]["latency_ns"]["traced"]
    assert names(run.check("delegate_fallback")) == FALLEN
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_program_with_no_tracer_is_an_error(measure, tmp_path):
    source = ROOT / "tests/e2e/programs/executor_runner.c"
    flags = ["-DWITHOUT_TRACER", "-D_GNU_SOURCE", f"-I{ROOT}"]
    subprocess.run(["cc", *flags, source, "-o", tmp_path / "plain"], check=True)
    run = measure(
        {"name": "plain", "model": PTE / "scale.pte", "program": tmp_path / "plain"},
        {"name": "mute", "model": PTE / "scale.pte", "program": "/bin/true"},
    )
    assert "EXECUTORCH_ENABLE_EVENT_TRACER" in run.cases["plain"]["error"]
    assert "wrote no profile" in run.cases["mute"]["error"]


def test_a_version_whose_functions_have_changed_is_refused(measure, executorch, tmp_path):
    core = (
        shutil.copytree(executorch.parent, tmp_path / "runtimes/executorch/9.0.0") / executorch.name
    )
    core.write_bytes(core.read_bytes().replace(b"6Method9get_inputEm", b"6Method9get_inputEj"))
    run = measure({"model": PTE / "scale.pte", **QUICK}, env={"PERFGATE_HOME": tmp_path})
    assert run.status == 3
    assert "get_inputEm; set runtime_version to a tested version" in run.case["error"]
