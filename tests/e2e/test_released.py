"""What each release stored opens whole. Never change its files to make these pass."""

import json
import shutil

import pytest
from analysis import Analysis
from harness import REPORTS, ROOT

RELEASES = sorted((ROOT / "tests/fixtures/released").iterdir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


@pytest.fixture
def stored(release):
    return json.loads((release / "run/result.json").read_text())


def findings(result):
    """A later release may add checks, and may word the old ones anew."""
    return {
        (case["id"], check["name"], check["status"])
        for case in result["cases"]
        for check in case["checks"]
    }


def test_the_run_folder_is_judged_as_it_was(perfgate, release, stored):
    again = Analysis(perfgate("analyze", release / "run", "--json")).result
    assert again["verdict"] == stored["verdict"] == "fail"
    assert findings(again) >= findings(stored)
    for new, old in zip(again["cases"], stored["cases"], strict=True):
        assert old.keys() <= new.keys()
        for name, metric in old["metrics"].items():
            assert new["metrics"][name]["launches"] == pytest.approx(metric["launches"])


def test_the_result_is_rendered_whole(perfgate, release, stored):
    done = perfgate("report", release / "run", "--out", release / "again")
    assert done.returncode == 0 and "views.json" not in done.stderr, done.stderr
    assert all((release / "again" / name).exists() for name in REPORTS)
    again = json.loads((release / "again/result.json").read_text())
    for new, old in zip(again["cases"], stored["cases"], strict=True):
        assert {key: new[key] for key in old} == old
        assert old["title"] in (release / "again/report.html").read_text()


def test_the_result_is_compared(perfgate, release, stored):
    compared = Analysis(perfgate("compare", release / "run", release / "run", "--json")).result
    assert [case["id"] for case in compared["cases"]] == [case["id"] for case in stored["cases"]]
    assert all(case["verdict"] != "error" for case in compared["cases"])


def test_the_baseline_gates_and_takes_another_run(perfgate, release, stored):
    baseline = release / "baseline.json"
    before = json.loads(baseline.read_text())["cases"]
    judged = Analysis(perfgate("analyze", release / "run", "--baseline", baseline, "--json")).result
    assert ("alone/host/delegate=xnnpack,threads=1", "delegate_fallback", "fail") in findings(
        judged
    )

    assert perfgate("accept", release / "run", "--baseline", baseline).returncode == 0
    after = json.loads(baseline.read_text())["cases"]
    kept = "program/host/default"
    assert after.keys() == before.keys() == {case["id"] for case in stored["cases"]}
    assert after[kept]["runs"][:-1] == before[kept]["runs"] != []


def test_the_history_keeps_every_value_and_takes_another_run(perfgate, release):
    def history(*words):
        done = perfgate("history", *words, "--db", release / "history.db")
        assert done.returncode == 0, done.stderr
        return done.stdout

    exported = (release / "history.csv").read_text().splitlines()
    assert history("export").splitlines() == exported
    assert json.loads(history("add", release / "run", "--commit", "new", "--json"))["added"] > 0
    assert set(history("export").splitlines()) > set(exported)
    assert "program/host/default" in history("trends", "--json")


def test_a_stray_key_in_the_manifest_does_not_spoil_the_result(perfgate, release):
    manifest = json.loads((release / "run/run.json").read_text())
    manifest["cases"][0]["discarded"] = "text, where a result has an object"
    (release / "run/run.json").write_text(json.dumps(manifest))
    assert perfgate("analyze", release / "run", "--out", release / "out").returncode == 1
    shown = perfgate("report", release / "out")
    assert shown.stderr == "" and "FAIL" in shown.stdout
