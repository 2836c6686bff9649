"""Declared metrics in every report of a real run, the page in Chromium included."""

import json
import xml.etree.ElementTree as ET

import pytest
from browser import PHONE, visit
from playwright.sync_api import expect

ENERGY = "energy_for_each_frame"
METRICS = {
    "resize": {"pattern": "resize ([0-9.]+) ms", "unit": "ms"},
    "speed": {"pattern": "([0-9.]+) img/s", "unit": "img/s", "better": "higher"},
    ENERGY: {"pattern": "([0-9.]+) J", "unit": "J"},
}
# The last digit varies a little, within a launch and between launches.
SCRIPT = """for i in 1 2 3 4 5 6 7 8; do
    n=$(( (i * 7 + $$) % 10 )); echo "resize 4.0$n ms, $0.$n img/s, 0.25$n J"
done"""


def pipeline(name, old_speed, new_speed):
    return {
        "name": name,
        "command": ["sh", "-c", SCRIPT, str(new_speed)],
        "against": {"command": ["sh", "-c", SCRIPT, str(old_speed)]},
        "metrics": METRICS,
        "gates": {"latency": "off", "peak_memory": "off"},
        "trace": False,
    }


@pytest.fixture(scope="module")
def run(measure):
    return measure(
        pipeline("fell", 200, 150), pipeline("rose", 200, 300), sampling={"max_time": "20s"}
    )


def test_the_text_reports_lead_with_the_rate_that_fell(run, perfgate):
    assert run.status == 1, run
    assert "\nx speed        20" in run.done.stdout
    assert f"\n  {ENERGY}\n{' ' * 15}0.25" in run.done.stdout
    (failure,) = ET.fromstring(run.text("junit.xml")).iter("failure")
    assert failure.get("message").startswith("speed: 20")
    assert "| speed: 20" in run.text("summary.md")
    done = perfgate("publish", run.folder, "--webhook", "http://127.0.0.1", "--dry-run", "--json")
    comment = json.loads(done.stdout)["comment"]
    assert all(name in comment for name in METRICS), comment


def test_the_first_screen_tells_a_fall_from_a_rise(run, browser):
    with visit(browser, run.folder / "report.html") as page:
        expect(page.locator("#grid .cell.fail")).to_have_text("-25%speed")
        expect(page.locator("#overview .finding.fail")).to_contain_text("limit -3%")
        expect(page.locator("#overview .finding.pass h2")).to_have_text("speed: better")
        expect(page.locator("#list tbody tr").first).to_contain_text("img/s")


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
def test_each_metric_has_its_plots_in_its_own_unit_and_direction(run, browser, screen):
    with visit(browser, run.folder / "report.html", "#case-fell-host-default", **screen) as page:
        charts = page.locator(".shown .chart")
        expect(charts.first).to_contain_text("Change in speed")
        for name, unit in ("resize", " ms"), ("speed", " img/s"), (ENERGY, " J"):
            spread = charts.filter(has_text=f"Distribution of {name}")
            expect(spread.locator("text.strong").first).to_be_attached()
            expect(spread).to_contain_text(unit)
            expect(
                charts.filter(has_text=f"{name} over time").locator("figure .line")
            ).to_have_count(2)
            interval = charts.filter(has_text=f"Change in {name}")
            beyond, zero = interval.locator(".beyond"), interval.locator(".axis").first
            is_left = beyond.bounding_box()["x"] < zero.bounding_box()["x"]
            assert is_left == (name == "speed")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_sweep_is_plotted_in_its_metric(run, browser, perfgate, tmp_path):
    options = [
        {"id": f"n{threads}", "threads": threads, "speed_img_per_s": speed}
        for threads, speed in [(2, 2.5), (1, 1.25)]
    ]
    advice = {
        **dict.fromkeys(["benchmark", "target", "message"], "text"),
        "best": "n2",
        "options": options,
        "metric": "speed_img_per_s",
        "declared_metric": {"name": "speed", "unit": "img/s", "better": "higher"},
    }
    (tmp_path / "result.json").write_text(json.dumps({**run.result, "advice": [advice]}))
    perfgate("report", tmp_path / "result.json", "--out", tmp_path / "again")
    with visit(browser, tmp_path / "again/report.html") as page:
        expect(page.locator(".sweep")).to_contain_text("In img/s. Higher is better.")
        expect(page.locator(".sweep tr[data-best]")).to_contain_text("2.50 img/s")
        dots = page.locator(".sweep figure .dot")
        expect(dots).to_have_count(2)
        assert dots.last.bounding_box()["y"] < dots.first.bounding_box()["y"]
