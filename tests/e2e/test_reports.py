"""junit.xml and summary.md, read as their consumers read them, and `perfgate report`."""

import copy
import json
import re
import shutil

import pytest
from harness import REPORTS
from junitparser import Error, Failure, JUnitXml

HOSTILE = "<script>alert(1)</script> \"'&amp; ]]> | `a` [b](c) *d* @everyone"
NOT_TEXT = r"printf '%s\n```\n# title\n\033[31m\001\377\357\277\276\n' " + '"$0"; exit 1'


@pytest.fixture(scope="module")
def run(measure, model):
    no_cumsum = {"delegate_fallback": {"allow": ["SQUEEZE"]}}
    return measure(
        {"name": "net.v1.5", "model": model("layers_50")},
        {"name": "split", "model": model("fallback"), "gates": no_cumsum},
        {"name": "unsure", "command": ["true"], "gates": {"latency": {"max_regression": "3%"}}},
        {"name": "broken", "command": ["sh", "-c", "echo no luck; exit 1"]},
    )


@pytest.fixture(scope="module")
def hostile(measure):
    return measure(
        {"name": HOSTILE, "command": ["sh", "-c", NOT_TEXT, HOSTILE]},
        {"name": "passes", "command": ["true", HOSTILE]},
    )


def junit_cases(run):
    (suite,) = JUnitXml.fromfile(str(run.folder / "junit.xml"))
    return suite, list(suite)


def test_junit_has_a_test_for_each_case(run):
    suite, tests = junit_cases(run)
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (4, 1, 2, 0)
    assert [test.name for test in tests] == [case["id"] for case in run.result["cases"]]
    outcomes = [[type(outcome) for outcome in test.result] for test in tests]
    assert outcomes == [[], [Failure], [Error], [Error]]
    assert tests[0].classname == "perfgate.net_v1_5"
    assert all(test.time > 0 for test in tests)


def test_junit_explains_in_both_the_message_and_the_text(run):
    failure, undecided, error = (test.result[0] for test in junit_cases(run)[1][1:])
    assert "not allowed by the config: CUMSUM" in failure.message
    assert "CUMSUM (node 17)" in failure.text
    assert "nothing to compare" in undecided.message
    assert "exited with status 1" in error.message
    assert "no luck" in error.text


def test_markdown_starts_with_the_verdict_and_lists_the_worst_first(run):
    summary = run.text("summary.md")
    assert summary.startswith("## perfgate: FAIL\n\n1 failed, 1 could not be measured, ")
    rows = re.findall(r"^\| ([A-Z]+) \| (\S+)", summary, re.MULTILINE)
    assert [name for _, name in rows] == ["split", "broken", "unsure", "net.v1.5"]
    assert "CUMSUM (node 17)" in summary


def test_report_writes_the_same_files_again(run, perfgate, tmp_path):
    done = perfgate("report", run.folder, "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == run.done.stdout.replace(str(run.folder), str(tmp_path))
    for name in (*REPORTS, "views.json"):
        assert (tmp_path / name).read_text() == run.text(name), name


def test_a_finding_of_several_cases_is_told_by_its_largest_change(run, perfgate, tmp_path):
    result = json.loads(run.text("result.json"))
    (unsure,) = (case for case in result["cases"] if case["benchmark"] == "unsure")
    result["cases"], result["groups"] = [], []
    for name, change in (("faster", -0.9), ("doubled", 1.0), ("steady", 0.01)):
        case = {**copy.deepcopy(unsure), "id": name, "title": name}
        (latency,) = (check for check in case["checks"] if check["name"] == "latency")
        latency["evidence"]["change"] = change
        result["cases"].append(case)
    (tmp_path / "result.json").write_text(json.dumps(result))
    assert perfgate("report", tmp_path).returncode == 0
    page = (tmp_path / "report.html").read_text()
    (finding,) = re.findall(r'<details class="finding.*', page)
    assert re.findall(r'href="#case-(\w+)"', finding) == ["doubled", "faster", "steady"]


def test_bulk_data_stays_out_of_the_result(run, perfgate, tmp_path):
    printed = perfgate("report", run.folder, "--out", tmp_path, "--json").stdout
    assert printed == run.text("result.json")
    assert '"views"' not in printed
    assert '"timeline"' in run.text("views.json")


@pytest.mark.parametrize("views", [None, "{", '{"format_version": 1, "run_id": "other"}'])
def test_report_does_without_views_that_it_cannot_use(run, perfgate, tmp_path, views):
    shutil.copy(run.folder / "result.json", tmp_path)
    if views:
        (tmp_path / "views.json").write_text(views)
    done = perfgate("report", tmp_path)
    assert done.returncode == 0
    assert "no graphs or timelines" in done.stderr and "views.json" in done.stderr
    assert "CUMSUM (node 17)" in (tmp_path / "report.html").read_text()


def test_report_can_keep_some_cases_but_never_in_place(run, perfgate, tmp_path):
    before = run.text("result.json")
    for flags in ([], ["--out", run.folder / "cases/.."]):
        done = perfgate("report", run.folder, "--filter", "^net", *flags)
        assert (done.returncode, run.text("result.json")) == (2, before)
        assert "give another folder with --out" in done.stderr
    assert perfgate("report", run.folder, "--filter", "^net", "--out", tmp_path).returncode == 0
    part = json.loads((tmp_path / "result.json").read_text())
    assert [case["benchmark"] for case in part["cases"]] == ["net.v1.5"]
    done = perfgate("report", run.folder, "--filter", "nothing", "--out", tmp_path)
    assert done.returncode == 2 and "matches no case" in done.stderr


def test_the_terminal_explains_and_ends_with_the_verdict(run):
    *_, failure, ending = run.done.stdout.split("\n\n")
    labels = re.findall(r"^[x ] (\w+)  ", failure, re.MULTILINE)
    assert failure.startswith("FAIL  split / host / xnnpack / 1 thread\n")
    assert labels[:4] + labels[-1:] == ["latency", "fallback", "because", "next", "repeat"]
    counts = "1 failed, 1 could not be measured, 1 inconclusive, 1 passed"
    assert ending == f"FAIL  {counts}\nreport: {run.folder}/report.html\n"


def test_hostile_names_stay_text_in_xml(hostile):
    test = junit_cases(hostile)[1][0]
    assert test.name == hostile.result["cases"][0]["id"]
    assert test.classname == f"perfgate.{HOSTILE}"
    assert HOSTILE in test.result[0].text


def test_hostile_names_stay_text_in_markdown(hostile):
    lines = hostile.text("summary.md").splitlines()
    live = [re.sub(r"\\.", "", line) for line in lines if not line.startswith("    ")]
    assert sum("alert(1)" in line for line in live) == 2
    assert not any(re.search(r"[<`\[*@]|^# ", line) for line in live)
    assert [line.count("|") for line in live if line.startswith("|")] == [4] * 4


def test_a_workloads_escape_codes_do_not_reach_the_terminal(hostile):
    assert "[31m" in hostile.text(f"{hostile.result['cases'][0]['folder']}/new.log")
    assert not {"\x1b", "\x01"} & set(hostile.done.stdout + hostile.done.stderr)
