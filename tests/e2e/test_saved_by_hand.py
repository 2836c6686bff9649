"""Baselines and other tools' results, as editors and shells save them, mean what clean ones do."""

import json

import pytest
from analysis import Analysis
from made_up import case, judge, steady, write
from test_compare import google, hyperfine, jetpack

SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell's >": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
}
CASE = "modèle/host/default"


@pytest.fixture(params=["baseline", "hyperfine", "google", "jetpack"])
def judge_with(request, perfgate, tmp_path):
    """judge_with(save, name, env) gives the cases that come of a file which was saved that way."""
    if request.param == "baseline":
        judge(tmp_path / "old", case(CASE, environment={"usable_cpus": 1.5}))
        perfgate("accept", "old", "--baseline", "clean.json", cwd=tmp_path)
        text = (tmp_path / "clean.json").read_text()
        slower = case(CASE, steady(13, peak_mib=30), environment={"usable_cpus": 1.5})
        before, after = ["analyze", write(tmp_path / "new", slower), "--baseline"], []
    else:
        tool = {"hyperfine": hyperfine, "google": google, "jetpack": jetpack}[request.param]
        text = json.dumps(tool(10), indent=2)
        (tmp_path / "new.json").write_text(json.dumps(tool(13)))
        before, after = ["compare"], [tmp_path / "new.json"]

    def run(save=str.encode, name="old.json", env=None):
        (tmp_path / name).write_bytes(save(text))
        judged = Analysis(perfgate(*before, tmp_path / name, *after, "--json", env=env))
        assert judged.status == 1, judged
        return judged.cases

    return run


def test_the_encoding_and_the_line_ends_do_not_matter(judge_with):
    clean = judge_with()
    for name, save in SAVINGS.items():
        assert judge_with(save) == clean, name


def test_the_name_does_not_matter(judge_with):
    assert judge_with(name="mes résultats (1).json") == judge_with()


def test_the_locale_does_not_matter(judge_with, german):
    assert judge_with(env=german) == judge_with()


def test_accept_adds_to_a_baseline_from_windows(perfgate, tmp_path):
    for name in ("first", "second"):
        judge(tmp_path / name, case(CASE))
    clean, saved = tmp_path / "clean.json", tmp_path / "saved.json"
    perfgate("accept", tmp_path / "first", "--baseline", clean)
    saved.write_bytes(SAVINGS["PowerShell's >"](clean.read_text()))
    for baseline in (clean, saved):
        assert "2 runs" in perfgate("accept", tmp_path / "second", "--baseline", baseline).stdout
    assert saved.read_bytes() == clean.read_bytes()

    # Its ids would match nothing, and so every case would pass.
    saved.write_bytes(clean.read_text().encode("cp1252"))
    refused = perfgate("analyze", tmp_path / "second", "--baseline", saved)
    assert refused.returncode == 2 and "save the file as UTF-8" in refused.stderr
