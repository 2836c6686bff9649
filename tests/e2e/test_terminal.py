"""The summary's layout: its order, its width, and a large run."""

import re

import pytest
from made_up import case, pairs, write


@pytest.fixture
def show(perfgate, tmp_path):
    def run(*cases, columns=""):
        return perfgate("analyze", write(tmp_path, *cases), env={"COLUMNS": columns}).stdout

    return run


@pytest.mark.parametrize("columns", [32, 55, 56, 80])
def test_a_narrow_screen_gets_the_same_words_on_shorter_lines(show, columns):
    cases = case("größer/host/default", pairs=pairs(1.2)), case(pairs=pairs(1, noise=0.15))
    wide, narrow = show(*cases), show(*cases, columns=columns)
    assert max(map(len, narrow.splitlines())) <= columns < max(map(len, wide.splitlines()))
    assert narrow.split() == wide.split()


def test_the_command_that_repeats_a_case_stays_on_one_line(show):
    entry, record, samples = case(pairs=pairs(1.2))
    command = "perfgate run 'my  config.yaml' --filter '^model/host/default$'"
    assert f"{command}\n" in show(({**entry, "repeat": command}, record, samples), columns=32)


def test_a_large_run_gives_passes_one_line_and_the_worst_news_last(show):
    passes = [case(f"well{number}/host/default", pairs=pairs(1)) for number in range(20)]
    text = show(
        case("bad/host/default", pairs=pairs(1.2)),
        *passes,
        case("unsure/host/default", pairs=pairs(1, 3)),
    )
    assert all(re.match(r"PASS  well\d+.*: 10.0 ms -> ", line) for line in text.splitlines()[:20])
    assert re.findall(r"^[A-Z]+", text, re.MULTILINE)[20:] == ["INCONCLUSIVE", "FAIL", "FAIL"]
