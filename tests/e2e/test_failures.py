"""A workload that will not load, crashes or hangs costs one case and no more."""

import pytest
from harness import REPORTS

WORDS = {
    "not a model": "LiteRT could not load the model",
    "cut off": "LiteRT could not load the model",
    "empty": "LiteRT could not load the model",
    "pointer": "is a Git LFS pointer, not a model",
    "not a library": "cannot load LiteRT",
    "runtime crashes": "signal 6 (Aborted)\nFATAL: this build needs another processor",
    "command crashes": "signal 11 (Segmentation fault)\nabout to fall",
    "model hangs": "the benchmark was stopped after 500 ms",
    "command hangs": "raise its timeout, as in timeout: 10min\nwaiting for a lock",
    "other side": "the old version: LiteRT could not load the model",
}


@pytest.fixture(scope="module")
def run(measure, model, programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("broken")
    good = model("layers_50")

    def file_of(name, content):
        (folder / name).write_bytes(content)
        return folder / name

    text = file_of("text", b"no model has ever started like this")
    deaf = "trap '' TERM; echo waiting for a lock; sleep 60"
    benchmarks = {
        "first": {"model": good},
        "not a model": {"model": text},
        "cut off": {"model": file_of("cut", good.read_bytes()[:2000])},
        "empty": {"model": file_of("empty", b"")},
        "pointer": {"model": file_of("lfs", b"version https://git-lfs.github.com/spec/v1\n")},
        "not a library": {"model": good, "library": text},
        "runtime crashes": {"model": good, "library": programs / "libabort"},
        "command crashes": {"command": ["sh", "-c", "echo about to fall; kill -SEGV $$"]},
        "model hangs": {"model": model("endless"), "timeout": "500ms"},
        "command hangs": {"command": ["sh", "-c", deaf], "timeout": "3s"},
        "other side": {"model": good, "against": {"model": text}},
        "last": {"model": good},
    }
    return measure(*({"name": name, **keys} for name, keys in benchmarks.items()))


@pytest.mark.parametrize("name", WORDS)
def test_the_case_is_an_error_in_the_workloads_own_words(run, name):
    assert run.cases[name]["verdict"] == "error"
    assert WORDS[name] in run.cases[name]["error"]
    assert f"ERROR  {name} / host" in run.done.stdout


def test_the_other_cases_finish(run):
    assert run.status == 3
    assert run.cases["first"]["verdict"] == run.cases["last"]["verdict"] == "pass"
    assert all((run.folder / name).exists() for name in REPORTS)


def test_a_failed_gate_outranks_an_error(measure):
    over_budget = {"name": "slow", "command": ["true"], "gates": {"latency": {"budget": "1ns"}}}
    assert measure({"command": ["false"]}, over_budget).status == 1


def test_a_failed_trace_keeps_the_timings_but_is_an_error(measure):
    run = measure({"command": ["mkdir", "only-once"]}, sampling={"max_time": "1ms"})
    assert (run.status, run.case["inferences"]) == (3, 1)
    assert run.check("allocation_spike")["status"] == "not_checked"
    assert "the traced launch failed: 'mkdir' exited with status 1" in run.done.stdout


def test_a_secret_in_a_workloads_output_is_hidden(measure):
    benchmark = {"command": ["sh", "-c", 'echo "refused $API_TOKEN"; exit 1']}
    run = measure(benchmark, env={"API_TOKEN": "opensesame0123"})
    assert "refused ***" in run.case["error"]
    assert run.text(f"{run.case['folder']}/new.log") == "refused ***\n"
