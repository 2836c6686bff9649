"""`perfgate accept`, and runs against what it stored."""

import json
import shutil

import pytest
from harness import run_config, write_config


@pytest.fixture
def config(tmp_path, model):
    shutil.copy(model("layers_50"), tmp_path / "model.tflite")
    benchmark = {"name": "net", "model": "model.tflite"}
    return write_config(tmp_path, [benchmark], baseline="baseline.json")


@pytest.fixture
def accept(perfgate, config):
    """accept(*flags) runs the config, accepts the result, and gives the case's row."""

    def run_and_accept(*flags):
        done = perfgate("accept", run_config(config).folder, "--json", *flags)
        assert done.returncode == 0, done.stderr
        (row,) = json.loads(done.stdout)["cases"]
        return row

    return run_and_accept


@pytest.mark.real_timing
def test_twenty_unchanged_runs_never_fail(config, accept):
    # Five runs are what it takes for a stored timing to be able to fail.
    assert [accept()["runs"] for _ in range(5)] == [1, 2, 3, 4, 5]
    for _ in range(20):
        run = run_config(config)
        assert (run.status, run.case["verdict"]) == (0, "pass")
        assert run.check("latency")["evidence"]["baseline_runs"] == 5


def test_a_new_fallback_fails_until_it_is_accepted(config, accept, model):
    accept()
    shutil.copy(model("fallback"), config.parent / "model.tflite")
    run = run_config(config)
    assert (run.status, run.check("delegate_fallback")["status"]) == (1, "fail")
    assert "new against the baseline: CUMSUM" in run.done.stdout
    accept()
    assert run_config(config).check("delegate_fallback")["status"] == "warn"


def test_a_stored_timing_only_warns_until_there_are_five(perfgate, tmp_path):
    def run_printing(time_ms):
        timing = {"pattern": "([0-9]+)", "unit": "ms"}
        benchmark = {"name": "echo", "command": ["echo", str(time_ms)], "timing": timing}
        return run_config(write_config(tmp_path, [benchmark], baseline="b.json", sampling={}))

    statuses = []
    for _ in range(5):
        assert perfgate("accept", run_printing(100).folder).returncode == 0
        statuses.append(run_printing(150).check("latency")["status"])
    assert statuses == ["warn"] * 4 + ["fail"]


def test_accepting_twice_changes_nothing_and_replace_starts_anew(perfgate, config, accept):
    accept()
    assert accept()["runs"] == 2
    stored = (config.parent / "baseline.json").read_text()
    assert "already held" in perfgate("accept", config.parent / "out/result.json").stdout
    assert (config.parent / "baseline.json").read_text() == stored
    assert accept("--replace")["runs"] == 1


def test_the_flag_names_the_baseline(config, accept, tmp_path):
    other = tmp_path / "other.json"
    missing = run_config(config, "--baseline", other)
    assert (missing.status, missing.folder.exists()) == (2, False)
    assert "other.json" in missing.done.stderr
    accept("--baseline", other)
    assert not (tmp_path / "baseline.json").exists()
    assert (
        run_config(config, "--baseline", other).check("latency")["evidence"]["baseline_runs"] == 1
    )


def test_a_run_that_measured_nothing_is_not_accepted(perfgate, measure, tmp_path):
    done = perfgate("accept", measure({"command": ["false"]}).folder, cwd=tmp_path)
    assert done.returncode == 2
    assert "no measured case" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": 99, "verdict": "pass"}'])
def test_a_file_that_is_no_result_is_refused(perfgate, tmp_path, content):
    (tmp_path / "odd.json").write_text(content)
    done = perfgate("accept", "odd.json", cwd=tmp_path)
    assert done.returncode == 2
    assert "odd.json" in done.stderr
