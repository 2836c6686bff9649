"""`--history` puts trends and noisy devices into a run's own reports."""

import json

import pytest
from farm import farm_rows, write_table
from harness import Run, run_config, write_config

PHONES = [f"phone-{number}" for number in range(3)]


@pytest.fixture(scope="module")
def history(perfgate, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    table = write_table(folder / "in.csv", farm_rows(4, len(PHONES), 200))
    assert perfgate("history", "import", table, "--db", folder / "db").returncode == 0
    return folder / "db"


@pytest.fixture
def config(tmp_path):
    """Local targets under the names of the history's phones."""
    benchmark = {"name": "model-0", "command": ["true"], "threads": 4, "trace": False}
    targets = {name: {} for name in PHONES}
    return write_config(tmp_path, [benchmark], targets=targets, sampling={"max_time": "1ms"})


def test_a_merged_night_shows_its_own_trends_and_noisy_phones(perfgate, config, history):
    before, out = history.read_bytes(), config.parent / "merged"
    shard = run_config(config, "--shard", "1/1").folder
    night = Run(perfgate("merge", shard, "--out", out, "--history", history), out)
    assert night.status == 0 and history.read_bytes() == before
    events = {event["subject"]: event for event in night.result["trends"]["events"]}
    assert set(events) == {"model-0/threads=4", "phone-0", "phone-1"}
    assert events["phone-1"]["cause"] == "device"
    assert events["phone-1"]["cases"] == ["model-0/phone-1/threads=4"]
    assert "phone-2 has grown noisy" in night.text("summary.md").replace("\\", "")
    page = night.text("report.html")
    assert "1 noisy device" in page and "Trend of 201 runs" in page

    assert perfgate("report", out).returncode == 0
    assert night.text("report.html") == page


def test_a_run_that_the_history_holds_is_drawn_once(perfgate, config):
    db = config.parent / "db"
    run = run_config(config, "--history", db)
    assert run.status == 0 and "will have no trends" in run.done.stderr
    perfgate("history", "add", run.folder, "--db", db)
    perfgate("report", run.folder, "--history", db)
    assert "Trend of 1 run" in run.text("report.html")


def test_a_saved_trend_stays_text(perfgate, config, history):
    run = run_config(config, "--history", history)
    for name in ("result.json", "views.json"):
        text = run.text(name).replace('"step"', json.dumps('"><hostile>'))
        (run.folder / name).write_text(text.replace('"code"', json.dumps('"><hostile>')))
    assert perfgate("report", run.folder).returncode == 0
    assert "Trend of" in run.text("report.html") and "<hostile" not in run.text("report.html")
