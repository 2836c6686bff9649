"""`perfgate accept`, and runs against what it stored."""

import json
import shutil
from contextlib import ExitStack

import pytest
from harness import finish, run_config, run_perfgate, started, write_config


@pytest.fixture
def config(tmp_path, model):
    shutil.copy(model("layers_50"), tmp_path / "model.tflite")
    benchmark = {"name": "net", "model": "model.tflite"}
    return write_config(tmp_path, [benchmark], baseline="baseline.json")


def as_if_quiet(run, disturbance=0):
    """The run's folder, with the waiting that this machine's other work caused set aside."""
    result = run.result
    for case in result["cases"]:
        case["disturbance"] = disturbance
    (run.folder / "result.json").write_text(json.dumps(result))
    return run.folder


class Echo:
    """Benchmarks that print the times that they are given, by name."""

    def __init__(self, folder):
        self.folder, self.baseline = folder, folder / "stored.json"

    def run(self, flags=(), top=None, **times_ms):
        timing = {"pattern": "([0-9]+)", "unit": "ms"}
        benchmarks = [
            {"name": name, "command": ["echo", str(time_ms)], "timing": timing, "trace": False}
            for name, time_ms in times_ms.items()
        ]
        top = {"baseline": self.baseline.name, "sampling": {}, **(top or {})}
        return run_config(write_config(self.folder, benchmarks, **top), *flags)

    def accept(self, *flags, top=None, **times_ms):
        return run_perfgate("accept", self.run(top=top, **times_ms).folder, *flags)

    def entry(self):
        return json.loads(self.baseline.read_text())["cases"]["net/host/default"]

    def move_to(self, **environment):
        stored = json.loads(self.baseline.read_text())
        stored["cases"]["net/host/default"]["environment"] |= environment
        self.baseline.write_text(json.dumps(stored))


@pytest.fixture
def echo(tmp_path):
    return Echo(tmp_path)


@pytest.fixture
def accept(perfgate, config):
    """accept(*flags) runs the config, accepts the result, and gives the case's row."""

    def run_and_accept(*flags):
        done = perfgate("accept", as_if_quiet(run_config(config)), "--json", *flags)
        assert done.returncode == 0, done.stderr
        (row,) = json.loads(done.stdout)["cases"]
        return row

    return run_and_accept


@pytest.mark.real_timing
def test_twenty_unchanged_runs_never_fail(config, accept):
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
    assert "new since the baseline: CUMSUM" in run.done.stdout
    accept()
    assert run_config(config).check("delegate_fallback")["status"] == "warn"


def test_few_stored_runs_give_a_wide_limit_and_no_free_pass(echo):
    outcomes = []
    for _ in range(5):
        assert echo.accept(net=100).returncode == 0
        outcomes.append((echo.run(net=110).status, echo.run(net=150).status))
    assert outcomes == [(0, 1)] * 4 + [(1, 1)]


def test_a_limit_that_is_set_holds_from_the_first_run(echo):
    echo.accept(net=100)
    assert echo.run(net=110, top={"gates": {"latency": {"max_regression": "5%"}}}).status == 1


@pytest.mark.parametrize("gates", [{}, {"latency": {"budget": "1s"}, "peak_memory": False}])
def test_a_missing_baseline_is_inconclusive_until_a_run_is_accepted(echo, gates):
    run = echo.run(net=100, top={"gates": gates})
    assert (run.status, run.check("latency")["status"]) == (4, "not_comparable")
    assert run.done.stdout.count("stored.json' does not exist") == 1
    assert run_perfgate("accept", run.folder).returncode == 0
    assert echo.run(net=100, top={"gates": gates}).status == 0


def test_a_renamed_case_is_inconclusive_and_its_old_name_is_given(echo):
    echo.accept(net=100, other=100)
    run = echo.run(renamed=1000, other=100)
    assert (run.status, run.cases["other"]["verdict"]) == (4, "pass")
    assert run.result["unused_baseline_cases"] == ["net/host/default"]
    assert "net/host/default" in run.text("junit.xml")


@pytest.mark.parametrize("kept", [{"net": 100}, {"net": 100, "other": 100}])
def test_a_stored_case_that_nothing_used_is_named_wherever_the_run_is_shown(echo, kept):
    echo.accept(dropped=100, **kept)
    run = echo.run(**kept)
    assert run.status == 0, run
    again = run_perfgate("analyze", run.folder).stdout
    for text in (run.done.stdout, again, run.text("summary.md"), run.text("report.html")):
        assert "dropped/host/default" in text


@pytest.mark.parametrize("flags", [(), ("--filter", "added")])
def test_an_added_benchmark_passes_as_new(echo, flags):
    echo.accept(net=100)
    limits = {"gates": {"latency": {"max_regression": "5%"}}}
    run = echo.run(flags, limits, net=100, added=1000)
    assert run.status == 0, run
    assert "new to the baseline" in run.cases["added"]["not_compared"]
    assert "new to the baseline" in run.done.stdout
    assert "unused_baseline_cases" not in run.result


def test_a_kernels_patch_level_changes_nothing(echo):
    echo.accept(net=100)
    name, release, machine = echo.entry()["environment"]["system"].split()
    echo.move_to(system=f"{name} {'.'.join(release.split('.')[:2])}.999-patched {machine}")
    assert (echo.run(net=100).status, echo.run(net=200).status) == (0, 1)


def test_each_environment_keeps_its_own_runs(echo):
    echo.accept(net=50)
    echo.move_to(processor="another")
    earlier = echo.entry()["runs"]
    assert echo.run(net=100).status == 4
    assert echo.accept(net=100).returncode == 0
    assert (echo.run(net=100).status, echo.run(net=200).status) == (0, 1)
    assert echo.entry()["runs"] == earlier


def test_a_new_level_takes_replace(echo):
    echo.accept(net=100)
    stored = echo.baseline.read_text()
    refused = echo.accept(net=200)
    assert (refused.returncode, echo.baseline.read_text()) == (2, stored)
    assert "+100" in refused.stderr and "--replace" in refused.stderr
    assert echo.accept(net=101).returncode == 0
    assert len(echo.entry()["runs"]) == 2
    assert echo.accept("--replace", net=200).returncode == 0
    assert echo.run(net=200).status == 0


def test_a_disturbed_runs_timings_are_left_out(echo):
    done = run_perfgate("accept", as_if_quiet(echo.run(net=200), disturbance=0.52))
    assert "disturbed" in done.stdout and "52%" in done.stdout
    assert not any("latency_ns" in run for run in echo.entry()["runs"])
    assert echo.run(net=150).status == 4


def test_an_accepted_waiver_does_not_cover_a_second_regression(echo):
    echo.accept(net=100)
    waiver = {"case": "net", "check": "latency", "reason": "a larger head", "expires": "2999-01-01"}
    waived = {"waivers": [waiver]}
    assert echo.run(net=156, top=waived).status == 0
    assert echo.accept("--replace", net=156, top=waived).returncode == 0
    second = echo.run(net=220, top=waived)
    assert second.status == 1 and "was for an earlier change" in second.done.stdout


def test_a_copied_run_is_accepted_in_the_checkout_that_holds_it(tmp_path):
    first = Echo(tmp_path / "first")
    first.folder.mkdir()
    first.run(net=100)
    second = shutil.copytree(first.folder, tmp_path / "second")
    assert run_perfgate("accept", "out", cwd=second).returncode == 0
    assert (first.baseline.exists(), (second / "stored.json").exists()) == (False, True)


def test_accepts_at_once_take_turns(echo, tmp_path):
    names = [f"net{number}" for number in range(6)]
    for name in names:
        echo.run(**{name: 100}).folder.rename(tmp_path / name)
    for _ in range(5):
        with ExitStack() as stack:
            commands = [("accept", tmp_path / name, "--baseline", echo.baseline) for name in names]
            processes = [stack.enter_context(started(*command)) for command in commands]
            assert [finish(process).returncode for process in processes] == [0] * len(names)
        assert len(json.loads(echo.baseline.read_text())["cases"]) == len(names)
        echo.baseline.unlink()


def test_accepting_twice_changes_nothing_and_replace_starts_anew(perfgate, config, accept):
    accept()
    assert accept()["runs"] == 2
    stored = (config.parent / "baseline.json").read_text()
    assert "already in the baseline" in perfgate("accept", config.parent / "out/result.json").stdout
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
