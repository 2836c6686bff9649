"""The config and the flags of `run`, as a user meets them."""

import json
import shlex

import pytest
from harness import MIB, check_of

TELLTALE = "benchmarks:\n  - {name: first, command: [touch, ran]}\n"
SWEPT = """\
sampling: {max_time: 1ms}
gates:
  latency: {budget: 1ns}
benchmarks:
  - &shared
    name: sweep
    command: [echo, "took {threads} ${UNIT_NAME}"]
    timing: {pattern: 'took ([0-9]+) millis', unit: ms}
    threads: [1, 2]
    trace: false
  - <<: *shared
    name: lenient
    threads: 3
    gates:
      latency: {budget: 0.5s}
"""
AS_PEOPLE_WRITE = """\
Benchmarks:
  - Name: réseau
    Model: mes modèles/été 2.bin
    Command: [sh, -c, 'cat "$0"', '{model}']
    Timing: {Pattern: 'took ([0-9.]+) ms', Unit: MS}
    Trace: False
Sampling: {Max-Time: 1 ms}
Gates:
  Latency: {Budget: 1.25 ms, Max_Regression: 3 %}
  Peak_Memory: {Budget: 16 MB}
"""
IDS = ["sweep/host/threads=1", "sweep/host/threads=2", "lenient/host/threads=3"]


@pytest.fixture
def run(perfgate, tmp_path):
    """run(text, *flags) runs that config in its own folder."""

    def run_text(text, *flags):
        (tmp_path / "gate.yaml").write_text(text)
        return perfgate("run", "gate.yaml", *flags, cwd=tmp_path, env={"UNIT_NAME": "millis"})

    return run_text


def verdicts(done):
    return {case["id"]: case["verdict"] for case in json.loads(done.stdout)["cases"]}


@pytest.mark.parametrize(
    ("mistake", "place", "words"),
    [
        ("  - {name: b, command: [ls], treads: 2}", "3:30", "'threads'"),
        ("gates:\n  latency: {max_regresion: 3%}", "4:13", "'max_regression'"),
        ("gates:\n  latency: {budget: 20}", "4:21", "ms"),
        ("  - {name: b, model: gate.yaml, delegate: xnpack}", "3:43", "use xnnpack, gpu"),
        ("  - {name: b, model: absent.tflite}", "3:22", "absent.tflite"),
        ("  - {name: b, model: gate.yaml, runtime_version: 9.9.9}", "3:50", "runtimes add"),
        ("  - {name: b, command: ['${NEVER_SET}']}", "3:25", "NEVER_SET"),
        ("  - {name: b, command: [ls], timing: {pattern: 'a(', unit: s}}", "3:48", "parenthesis"),
        ("  - {name: b, command: [ls], timing: {pattern: 'a', unit: s}}", "3:48", "no group"),
        ("  - {name: b, command: ls -l}", "3:24", "a list"),
        ("\t- name: b", "3:1", "tab"),
    ],
)
def test_a_mistake_is_placed_and_nothing_runs(run, tmp_path, mistake, place, words):
    done = run(f"{TELLTALE}{mistake}\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert f"gate.yaml:{place}: " in done.stderr
    assert words in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["gate.yaml"]


def test_sweeps_anchors_variables_units_and_overrides(run):
    done = run(SWEPT, "--json")
    assert verdicts(done) == dict(zip(IDS, ["fail", "fail", "pass"], strict=True))
    medians = [case["metrics"]["latency_ns"]["median"] for case in json.loads(done.stdout)["cases"]]
    assert medians == [1e6, 2e6, 3e6]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_from_a_german_windows_means_the_same(perfgate, tmp_path, german, encoding):
    (tmp_path / "mes modèles").mkdir()
    (tmp_path / "mes modèles/été 2.bin").write_bytes(b"took 1.5 ms\r\n")
    (tmp_path / "gate.yaml").write_text(AS_PEOPLE_WRITE, encoding=encoding, newline="\r\n")
    done = perfgate("run", "gate.yaml", "--json", cwd=tmp_path, env=german)
    (case,) = json.loads(done.stdout)["cases"]
    assert (case["id"], case["metrics"]["latency_ns"]["median"]) == ("réseau/host/default", 1.5e6)
    assert check_of(case, "latency")["status"] == "fail"
    assert "1.25 ms" in check_of(case, "latency")["message"]
    assert "15.3 MiB" in check_of(case, "peak_memory")["message"]


def test_a_programs_decimal_comma_is_named_with_its_cure(measure, german):
    timing = {"pattern": "([0-9.]+) ms", "unit": "ms"}
    local = {"command": ["printf", "took %.1f ms", "2"], "timing": timing, "trace": False}
    run = measure(local, {**local, "name": "cured", "env": {"LC_ALL": "C"}}, env=german)
    assert "the comma in '2,0' could mark decimals" in run.cases["subject"]["error"]
    assert run.cases["cured"]["metrics"]["latency_ns"]["median"] == 2e6


@pytest.mark.plain_build
def test_too_large_a_sweep_is_refused_in_little_memory(measure):
    allowed = {"delegate_fallback": {"allow": [f"OP{number}" for number in range(1000)]}}
    models = [f"{number}.tflite" for number in range(10_001)]
    run = measure({"model": models}, gates=allowed, wrapper=["prlimit", f"--as={256 * MIB}"])
    assert run.status == 2 and "more than 10000 cases" in run.done.stderr


def test_json_prints_result_json_and_nothing_else(run, tmp_path):
    assert run(SWEPT, "--json").stdout == (tmp_path / "perfgate-out/result.json").read_text()


def test_filter_chooses_cases(run):
    assert list(verdicts(run(SWEPT, "--json", "--filter", "threads=[23]"))) == IDS[1:]


def test_set_overrides_keys(run):
    done = run(SWEPT, "--json", "--set", "threads=7", "--set", "gates.latency.budget=1s")
    assert verdicts(done) == {"sweep/host/threads=7": "pass", "lenient/host/threads=7": "pass"}


def test_the_repeat_line_runs_just_that_case_as_it_was(run):
    case = json.loads(run(SWEPT, "--json", "--set", "threads=[1, 11]").stdout)["cases"][0]
    _, _, _, *flags = shlex.split(case["repeat"])
    assert verdicts(run(SWEPT, "--json", *flags)) == {"sweep/host/threads=1": "fail"}


def test_a_dry_run_lists_and_estimates_but_runs_nothing(run, tmp_path):
    assert run(TELLTALE, "--dry-run").stdout.startswith("first/host/default\n1 case: about ")
    plan = json.loads(run(SWEPT, "--dry-run", "--json").stdout)
    assert [case["id"] for case in plan["cases"]] == IDS
    assert 0 < plan["estimate_ns"] <= plan["longest_ns"]
    assert [path.name for path in tmp_path.iterdir()] == ["gate.yaml"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--filter", "nowhere"], "nowhere"),
        (["--filter", "("], "parenthesis"),
        (["--set", "gates.latncy.budget=1s"], "'latency'"),
        (["--set", "threads"], "expected key=value"),
        (["--dryrun"], "--dry-run"),
        (["--out"], "--out"),
    ],
)
def test_a_bad_flag_runs_nothing(run, tmp_path, flags, words):
    done = run(TELLTALE, *flags)
    assert done.returncode == 2
    assert words in done.stderr
    assert not (tmp_path / "ran").exists()
