"""report.html and `inspect --html` in Chromium. Any console message or request fails a test."""

import json
import shlex
import shutil

import phone
import pytest
from browser import PHONE, visit
from harness import ROOT, check_of
from playwright.sync_api import expect

FIXTURES = ROOT / "tests/fixtures"
HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)> \"'&amp;"
TABS = ["summary", "graph", "timeline", "operators", "conditions"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def run(browser, measure, model):
    return measure(
        {"name": "steady", "model": model("layers_50"), "threads": [1, 2]},
        {"name": "split", "model": model("fallback"), "against": {"model": model("layers_50")}},
        {"name": HOSTILE, "command": ["sh", "-c", 'printf "$0\\377"; exit 1', HOSTILE]},
    )


@pytest.fixture
def report(run):
    return run.folder / "report.html"


@pytest.fixture
def analysed(perfgate, tmp_path):
    def page_of(trace, *flags):
        perfgate("analyze", "-", "--out", tmp_path, *flags, input=trace)
        return tmp_path / "report.html"

    return page_of


@pytest.fixture
def inspected(perfgate, tmp_path):
    def page_of(*words):
        done = perfgate("inspect", *words, "--html", tmp_path / "model.html")
        assert done.returncode == 0, done.stderr
        return tmp_path / "model.html"

    return page_of


def open_case(page, name):
    page.locator("#grid tr", has_text=name).locator(".cell").first.click()


def open_tab(page, name):
    page.locator(".shown .tabs").get_by_text(name).click()
    pane = page.locator(f".shown [data-tab={name}][aria-busy=false]")
    expect(pane).to_be_visible()
    return pane


def click_on(page, mark):
    """The marks take no events themselves, so the mouse goes to where one is."""
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def listed(page):
    return page.locator("#list tbody tr:visible th").all_inner_texts()


def test_the_first_screen_has_the_verdict_the_cause_and_the_grid(browser, report):
    with visit(browser, report) as page:
        for part in ("h1 strong:text('FAIL')", ".findings .fail :text('CUMSUM')", "#grid"):
            expect(page.locator(part).first).to_be_in_viewport()
        expect(page.locator("#grid .cell")).to_have_count(4)
        expect(page.locator(".case:visible")).to_have_count(0)


def test_cases_can_be_filtered_and_sorted(browser, run, report):
    with visit(browser, report) as page:
        page.get_by_role("button", name="Failed").click()
        assert listed(page) == [run.cases["split"]["title"]]
        page.get_by_role("button", name="All", exact=True).click()
        page.get_by_label("Filter cases").fill("STEADY xnnpack")
        expect(page.locator(".cell.dimmed")).to_have_count(2)
        steady = [case for case in run.result["cases"] if case["benchmark"] == "steady"]
        steady.sort(key=lambda case: case["metrics"]["latency_ns"]["median"])
        for order in (steady[::-1], steady):
            page.locator("#list").get_by_role("button", name="Latency").click()
            assert listed(page) == [case["title"] for case in order]


def test_a_case_has_its_plots_tables_and_commands_and_can_be_linked_to(browser, run, report):
    with visit(browser, report) as page:
        open_case(page, "split")
        summary = open_tab(page, "summary")
        spread = summary.locator(".chart", has_text="Distribution")
        expect(spread.locator(".dot.new").first).to_be_visible()
        expect(spread.locator(".dot.old").first).to_be_visible()
        expect(summary).to_contain_text(run.cases["split"]["repeat"])
        expect(open_tab(page, "conditions")).to_contain_text("xnnpack, in 3 partitions")
        operators = open_tab(page, "operators")
        expect(operators.locator(".changed-operators")).to_contain_text("Old")
        operators.get_by_label("Filter operators").last.fill("cumsum")
        expect(operators.locator(".all-operators tbody tr")).to_have_count(2)
        link = page.evaluate("location.hash")
        page.locator(".shown [rel=index]").click()
        expect(page.locator("#grid")).to_be_visible()
    with visit(browser, report, link) as page:
        expect(page.locator(".shown .all-operators")).to_be_visible()


def test_the_graph_folds_regions_around_the_fallbacks(browser, report):
    with visit(browser, report) as page:
        open_case(page, "split")
        graph = open_tab(page, "graph")
        regions = [f"xnnpack · {count} operators" for count in (17, 17, 16)]
        expect(graph.locator(".region .name")).to_have_text(regions)
        expect(graph.locator(".node.fallback .name")).to_have_text(["CUMSUM"] * 2)
        click_on(page, graph.locator(".node.fallback").first)
        expect(graph.locator(".panel")).to_contain_text("CUMSUM (node 17)")
        expect(graph.locator(".panel")).to_contain_text("float32[1,24,24,16]")
        graph.get_by_label("Search nodes").fill("conv_40")
        graph.get_by_label("Search nodes").press("Enter")
        expect(graph.locator(".selected.delegated")).to_be_in_viewport()
        expect(graph.locator(".panel h3")).to_have_text("CONV_2D (node 42)")
        expect(graph.locator(".panel dt", has_text="Cost")).to_be_visible()
        graph.get_by_text("By change").click()
        expect(graph.locator(".selected:is(.slower, .faster)")).to_be_visible()
        graph.get_by_text("Fold all", exact=True).click()
        expect(graph.locator(".region")).to_have_count(3)


def test_the_keyboard_reaches_a_case_its_graph_and_its_timeline(browser, run, report):
    with visit(browser, report) as page:
        page.locator(".cell[tabindex='0']").focus()
        for key in ("ArrowDown", "ArrowDown", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".shown h2")).to_contain_text(run.cases["split"]["title"])
        open_tab(page, "graph").locator(".canvas").press("ArrowDown")
        expect(page.locator(".panel h3")).to_contain_text("CUMSUM")
        page.keyboard.press("ArrowUp")
        page.keyboard.press("Enter")
        expect(page.locator(".panel h3")).to_contain_text("CONV_2D")
        open_tab(page, "timeline").locator(".tracks").press("ArrowRight")
        expect(page.locator(".readout")).to_contain_text("delegate call")
        page.keyboard.press("ArrowRight")
        expect(page.locator(".readout")).to_contain_text("CUMSUM (node 17), on the CPU")
        page.keyboard.press("Escape")
        expect(page.locator(".cell.fail")).to_be_focused()


def test_the_timeline_shows_who_displaced_a_thread_and_zooms(browser, analysed):
    trace = phone.record(intruders=[phone.GAME], operators=phone.FALLBACK)
    with visit(browser, analysed(phone.as_compact_protobuf(trace))) as page:
        timeline = open_tab(page, "timeline")
        digest = timeline.locator(".digest")
        expect(digest).to_contain_text("ran for 35.0 ms with 4 threads on 4 CPUs")
        expect(digest).to_contain_text("Displaced by com.other.game (5.00 ms)")
        click_on(page, timeline.locator(".on-span", has_text="com.other.game").first)
        expect(timeline.locator(".readout")).to_contain_text("ran on CPU 4: 2.00 ms, from 1.00 ms")
        width = timeline.locator(".picked").bounding_box()["width"]
        timeline.get_by_label("Zoom in").click()
        assert timeline.locator(".picked").bounding_box()["width"] == pytest.approx(
            2 * width, abs=4
        )


def test_the_timeline_opens_on_the_spike_that_was_found(browser, analysed):
    with visit(browser, analysed(phone.as_text(phone.record(spike_at=7)))) as page:
        timeline = open_tab(page, "timeline")
        expect(timeline.locator(".digest")).to_contain_text("Inference 8 took")
        expect(timeline.locator(".tracks")).to_contain_text("144 MiB")
        timeline.get_by_role("button", name="Typical").click()
        expect(timeline.locator(".tracks")).to_contain_text("steady at 80.0 MiB")


def test_without_scripts_the_verdicts_and_tables_remain(browser, run, report):
    with visit(browser, report, java_script_enabled=False) as page:
        expect(page.locator("button:visible")).to_have_count(0)
        open_case(page, "split")
        case = page.locator(".case:target")
        expect(case.locator("h2")).to_be_in_viewport()
        for text in (
            "Operators that the delegate did not take",
            "Asked for and observed",
            "Repeat this case",
        ):
            expect(case.get_by_text(text)).to_be_visible()
        expect(page.locator(".case:visible")).to_have_count(len(run.result["cases"]))


def test_no_view_is_wider_than_a_phone_and_the_theme_switches(browser, report):
    with visit(browser, report, **PHONE, color_scheme="dark") as page:
        widths = [page.evaluate("document.documentElement.scrollWidth")]
        open_case(page, "split")
        for name in TABS:
            open_tab(page, name)
            widths.append(page.evaluate("document.documentElement.scrollWidth"))
        assert set(widths) == {PHONE["viewport"]["width"]}
        expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")
        page.get_by_role("button", name="Light").click()
        expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 247)")


def test_markup_in_a_benchmark_and_its_output_stays_text(browser, report):
    with visit(browser, report) as page:
        open_case(page, HOSTILE)
        expect(page.locator(".shown h2")).to_contain_text(HOSTILE)
        expect(page.locator(".shown pre")).to_contain_text(f"{HOSTILE}\ufffd")
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_markup_in_a_trace_and_a_model_stays_text(browser, analysed, model, tmp_path):
    name = b"<img src=x>\xff"
    shown = name.decode(errors="replace")
    trace = phone.record(intruders=[phone.GAME], operators=[("CUMSUM@17/0", 3, 5)])
    text = phone.as_text(trace).replace(b"com.other.game", name)
    original = b"running_sum_16"
    renamed = tmp_path / "<b>.tflite"
    renamed.write_bytes(model("fallback").read_bytes().replace(original, name.ljust(len(original))))
    with visit(browser, analysed(text, "--model", renamed)) as page:
        expect(open_tab(page, "timeline").locator(".digest")).to_contain_text(shown)
        expect(open_tab(page, "operators")).to_contain_text(shown)
        graph = open_tab(page, "graph")
        click_on(page, graph.locator(".node.fallback"))
        expect(graph.locator(".panel")).to_contain_text(shown)
        assert page.locator("img").count() == 0


@pytest.mark.parametrize(
    "name",
    [
        "tflite/lookup.tflite",
        "pte/ethos_split.pte",
        "pte/methods.pte",
        "pte/vgf.pte",
        "etrecord/fallback.etrecord",
        "onnx/branch.onnx",
        "tosa/ethos_0.tosa",
        "vgf/net.vgf",
    ],
)
def test_inspect_draws_each_format(browser, inspected, perfgate, name):
    model = json.loads(perfgate("inspect", FIXTURES / name, "--json", "--nodes").stdout)
    regions = [region for region in model["delegates"] if region["subgraph"] == 0]
    outside = [node for node in model["subgraphs"][0] if "region" not in node]
    tall = {"width": 3000, "height": 4000}
    with visit(browser, inspected(FIXTURES / name), viewport=tall) as page:
        expect(page.locator(".node:not(.end)")).to_have_count(len(regions) + len(outside))
        expect(page.locator(".region")).to_have_count(len(regions))


def test_inspect_shows_cost_and_source_line(browser, inspected):
    files = [FIXTURES / kind / f"fallback.{kind}" for kind in ("pte", "etrecord", "etdump")]
    with visit(browser, inspected(files[0], "--etrecord", files[1], "--profile", files[2])) as page:
        page.locator(".panel").get_by_role("button", name="aten::cumsum").first.click()
        for text in ("of the whole", "export_fixtures.py:", "torch.cumsum("):
            expect(page.locator(".panel")).to_contain_text(text)


def test_a_page_that_cannot_be_written_is_an_error(perfgate, tmp_path):
    done = perfgate("inspect", FIXTURES / "vgf/net.vgf", "--html", tmp_path / "no/such.html")
    assert done.returncode == 3 and "such.html" in done.stderr


@pytest.fixture
def edited(run, perfgate, tmp_path):
    """edited(change) renders the run after change(result, its split case) has set known values."""

    def page_of(change):
        result = run.result
        change(result, next(case for case in result["cases"] if case["benchmark"] == "split"))
        (tmp_path / "result.json").write_text(json.dumps(result))
        shutil.copy(run.folder / "views.json", tmp_path)
        assert perfgate("report", tmp_path).returncode == 0
        return tmp_path / "report.html"

    return page_of


def test_an_interval_its_causes_and_a_phones_heat_are_plotted(browser, edited):
    def change(_, case):
        readings = [{"at_ns": i * 1e9, "celsius": 30 + 5 * i, "throttled": i > 2} for i in range(5)]
        case["conditions"] = readings
        case["sustained"] = [{**reading, "latency_ns": 1e6} for reading in readings]
        check_of(case, "latency")["evidence"] = {
            **{"change": 0.5, "change_low": 0.4, "change_high": 0.6, "limit": 0.03},
            **{"old_ns": 8e6, "new_ns": 12e6, "pair_changes": [0.3, 0.5, 0.7]},
            "causes": [
                {"message": "most", "change_ns": 3e6},
                {"message": "rest", "change_ns": 1e6},
            ],
        }

    with visit(browser, edited(change)) as page:
        open_case(page, "split")
        interval = page.locator(".shown .chart", has_text="Change in latency")
        expect(interval.locator(".dot.pair")).to_have_count(3)
        assert (
            interval.locator(".limit").bounding_box()["x"]
            < interval.locator(".interval").bounding_box()["x"]
        )
        most, rest, whole = (bar.bounding_box() for bar in page.locator(".shown .causes i").all())
        assert most["width"] == pytest.approx(0.75 * whole["width"], abs=1)
        assert rest["x"] == pytest.approx(most["x"] + most["width"], abs=1)
        heat = page.locator(".shown .chart", has_text="Temperature").first
        expect(heat.locator("figure .dot.hot")).to_have_count(2)
        expect(page.locator(".shown .chart", has_text="Sustained latency")).to_contain_text("1 ms")
        expect(open_tab(page, "conditions")).to_contain_text("30 to 50 °C; throttled in 2 of 5")


def test_a_sweep_is_plotted(browser, edited):
    def change(result, _):
        options = [
            {
                "id": f"{delegate}{threads}",
                "delegate": delegate,
                "threads": threads,
                "latency_ns": ns / threads,
            }
            for delegate, ns in (("none", 8e6), ("xnnpack", 4e6))
            for threads in (1, 2, 4)
        ]
        result["advice"] = [{"benchmark": "steady", "best": "xnnpack4", "options": options}]

    with visit(browser, edited(change)) as page:
        dots = page.locator(".sweep figure .dot")
        expect(dots).to_have_count(6)
        heights = [float(dot.get_attribute("cy")) for dot in dots.all()]
        assert max(heights) == heights[-1] and heights[1] == heights[3]
        expect(page.locator(".sweep figure")).to_contain_text("best")


def test_the_excerpt_that_a_finding_offers_can_be_made(browser, run, report, perfgate):
    with visit(browser, report) as page:
        open_case(page, "split")
        command = page.locator(".shown code", has_text="--finding delegate_fallback").inner_text()
    done = perfgate(*shlex.split(command)[1:], cwd=run.folder)
    assert done.returncode == 0, done.stderr
    assert (run.folder / "delegate_fallback.pftrace").stat().st_size > 0
