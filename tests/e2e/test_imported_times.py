"""Another tool's file is read whole, or its case is an error."""

import json

import pytest
from analysis import Analysis
from test_compare import google, hyperfine, jetpack


def in_hyperfine(odd):
    document = hyperfine(10)
    document["results"][0]["times"][3] = odd
    return hyperfine(10), document


def in_google(odd):
    document = google(10)
    document["benchmarks"][3]["real_time"] = odd
    return google(10), document


def in_jetpack(odd):
    document = jetpack(10)
    document["benchmarks"][0]["metrics"]["startMs"]["runs"][3] = odd
    return jetpack(10), document


@pytest.mark.parametrize("odd", [0, -1, None, float("nan"), "12"])
@pytest.mark.parametrize("tool", [in_hyperfine, in_google, in_jetpack])
def test_one_value_that_is_no_time_is_an_error_on_either_side(perfgate, tmp_path, tool, odd):
    paths = tmp_path / "sound.json", tmp_path / "odd.json"
    for path, document in zip(paths, tool(odd), strict=True):
        path.write_text(json.dumps(document))
    for order in (paths, paths[::-1]):
        run = Analysis(perfgate("compare", *order, "--json"))
        assert run.status == 3 and "zero, negative, not a number" in run.case["error"]
