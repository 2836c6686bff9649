"""Language models in each report, and users' metrics that have the names of theirs."""

import json
import random
import re

import pytest
from analysis import Analysis
from browser import PHONE, visit
from gguf_files import NEW_BUILD, build_prefix, write_llama
from harness import MIB, check_of, run_config, write_config
from made_up import MS, judge, words
from playwright.sync_api import expect

PREFILL, DECODE = "prefill_tokens_per_second", "decode_tokens_per_second"


def language_case(threads=1, depth=0, prompt=64, decode_ratio=1.0):
    """Its rates rise with threads, and fall with depth."""
    chance = random.Random(f"{threads} {depth} {prompt} {decode_ratio}")
    speed = threads**0.8 / (1 + depth / 3000)

    def values(ratio, latency_key, count):
        decode = [20 * speed * ratio * chance.gauss(1, 0.003) for _ in range(count)]
        prefill = [(136 + prompt) * speed * chance.gauss(1, 0.003) for _ in range(count)]
        return {
            latency_key: [round(1e9 / rate) for rate in decode],
            DECODE: decode,
            PREFILL: prefill,
            "time_to_first_token_ns": [round(1e9 * prompt / rate) + MS for rate in prefill],
            "init_ns": 150 * MS,
            "peak_memory_bytes": 200 * MIB,
        }

    ratios = {"new": decode_ratio, "old": 1}
    samples = {
        side: [values(ratio, "inferences_ns", 8) for _ in range(6)]
        for side, ratio in ratios.items()
    }
    samples["pairs"] = [
        {side: values(ratio, "turns_ns", 1) for side, ratio in ratios.items()}
        | {"duration_ns": 250 * MS}
        for _ in range(24)
    ]
    language = {
        "prompt_tokens": prompt,
        "depth": depth,
        "context": 4096,
        "kv_cache_bytes": 90 * MIB,
    }
    workload = {
        "runtime": "llama.cpp",
        "threads": threads,
        "language": language,
        "untraced_because": "it is made up",
    }
    name = f"chat/host/threads={threads},prompt={prompt},depth={depth}"
    title = f"chat / host / {threads} threads / prompt {prompt} / depth {depth}"
    entry = {"id": name, "title": title, "benchmark": "chat", "target": "host"}
    return entry, {"new": workload, "old": workload, "gates": {}, "environment": {}}, samples


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Decode is slower at the greatest depth."""
    folder = tmp_path_factory.mktemp("sweep")
    cases = [
        language_case(threads, depth, decode_ratio=0.8 if depth == 2048 else 1)
        for threads in (1, 2, 4)
        for depth in (0, 512, 2048)
    ]
    run = judge(folder, *cases, language_case(prompt=128))
    assert run.status == 1, run
    return folder


def comment_on(perfgate, folder):
    done = perfgate("publish", folder, "--webhook", "http://127.0.0.1", "--dry-run", "--json")
    return json.loads(done.stdout)["comment"]


@pytest.mark.parametrize("ratio", [1, 0.8], ids=["pass", "fail"])
def test_the_text_reports_lead_with_the_rates_and_show_the_rest(perfgate, tmp_path, ratio):
    judge(tmp_path, language_case(decode_ratio=ratio))
    rows = perfgate("analyze", tmp_path).stdout.splitlines()
    labels = [row[2:14].strip() for row in rows[1:]]
    assert labels[:2] == ["prefill", "decode"] and "latency" not in labels
    for label in "first token", "load time", "peak memory", "KV cache":
        assert labels.count(label) == 1, rows
    for text in comment_on(perfgate, tmp_path), (tmp_path / "summary.md").read_text():
        heading, _, row = [line for line in text.splitlines() if line.startswith("|")][:3]
        assert heading.endswith(
            "Prefill | Decode | First token | Load time | Peak memory | KV cache |"
        )
        assert ("| **16.0 tokens/s (-" in row) == (ratio < 1)
        assert row.endswith("| 90.0 MiB |") and "latency" not in text


def test_a_large_run_gives_both_rates_in_a_cases_one_line(tmp_path):
    judge(tmp_path, *(language_case(depth=depth) for depth in range(13)))
    assert re.search(r"depth 0: prefill \d+ tokens/s \(\S+\), decode 2", words(tmp_path))


def test_advice_compares_threads_only_at_equal_lengths(sweep, tmp_path):
    advice = json.loads((sweep / "result.json").read_text())["advice"]
    assert sorted(each["message"].partition(" threads")[0] for each in advice) == sorted(
        f"for {rate} at prompt 64, depth {depth}, use 4"
        for rate in ("prefill", "decode")
        for depth in (0, 512, 2048)
    )
    for each in advice:
        assert len({option["id"].partition(",")[2] for option in each["options"]}) == 1
    lengths = language_case(), language_case(depth=512), language_case(prompt=128)
    assert judge(tmp_path, *lengths).result.get("advice", []) == []


@pytest.mark.parametrize("screen", [{}, {**PHONE, "color_scheme": "dark"}], ids=["desk", "phone"])
def test_the_page_plots_each_rate_against_what_was_swept(sweep, browser, screen):
    with visit(browser, sweep / "report.html", **screen) as page:
        charts = page.locator("#rates .chart")
        expect(charts.locator("h3")).to_have_text(
            [
                f"{rate} against {axis}"
                for axis in ("depth", "threads")
                for rate in ("Prefill", "Decode")
            ]
            + ["Prefill against prompt length"]
        )
        heights = {}
        for side in "new", "old":
            dots = charts.nth(1).locator(f"figure .dot.{side}.series-0")
            expect(dots).to_have_count(3)
            heights[side] = [float(dot.get_attribute("cy")) for dot in dots.all()]
        assert heights["new"] == sorted(heights["new"])
        gaps = [new - old for new, old in zip(heights["new"], heights["old"], strict=True)]
        assert [gap > 2 for gap in gaps] == [False, False, True]
        expect(page.locator("#rates td .badge.fail")).to_have_count(3)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_cases_page_leads_with_the_rates(sweep):
    keys = re.search(r'<p class="keys">(.*?)</p>', (sweep / "report.html").read_text())[1]
    assert re.findall(r"<span>(.*?) <b>", keys) == [
        "Prefill",
        "Decode",
        "First token",
        "Load time",
        "Peak memory",
        "KV cache",
    ]


def test_causes_add_up_to_the_change_in_a_tokens_time(perfgate, tmp_path):
    result = judge(tmp_path / "run", language_case(decode_ratio=0.8)).result
    evidence = check_of(result["cases"][0], "decode")["evidence"]
    evidence |= {"old_tokens_per_s": 20, "new_tokens_per_s": 16}
    evidence["causes"] = [{"kind": "operator_slower", "message": "MUL_MAT", "change_ns": 12e6}]
    (tmp_path / "result.json").write_text(json.dumps(result))
    perfgate("report", tmp_path / "result.json", "--out", tmp_path / "again")
    assert "The whole difference</th><td>+12.5 ms" in (tmp_path / "again/report.html").read_text()


def test_a_history_keeps_the_rates_and_finds_a_fall(perfgate, tmp_path):
    database = tmp_path / "history.db"
    result = judge(tmp_path / "run", language_case()).result
    for day in range(1, 17):
        result["cases"][0]["metrics"][DECODE]["median"] = (14 if day > 10 else 20) + day % 3 / 100
        result |= {"run_id": f"day{day}", "started": f"2026-01-{day:02}T00:00:00Z"}
        (tmp_path / "day.json").write_text(json.dumps(result))
        assert perfgate("history", "add", tmp_path / "day.json", "--db", database).returncode == 0
    table = perfgate("history", "export", "--db", database).stdout
    assert all(key in table for key in (PREFILL, "time_to_first_token_ns", "kv_cache_bytes"))
    trends = json.loads(perfgate("history", "trends", "--db", database, "--json").stdout)
    fell = {event["metric"] for event in trends["events"] if event["regressed"]}
    assert fell == {DECODE}


# Each differs from the built-in one in its unit, its direction or how it is sampled.
NAMESAKES = {
    "prefill": {"unit": "ms"},
    "decode": {"unit": "img/s", "better": "higher"},
    "first_token": {"unit": "ms"},
    "kv_cache": {"unit": "MiB"},
    "time_to_first_token": {"unit": "ms"},
}
KEYS = [
    "prefill_ns",
    "decode_img_per_s",
    "first_token_ns",
    "kv_cache_bytes",
    "time_to_first_token_ns",
]


def own_metrics(value=10, **more):
    metrics = {name: {"pattern": f"^{name} ([0-9.]+)", **how} for name, how in NAMESAKES.items()}
    script = "".join(f"echo {name} {value}.0$(($$ % 10)); " for name in NAMESAKES)
    gates = {"latency": "off", "peak_memory": "off"}
    return {
        "name": "own",
        "command": ["sh", "-c", script],
        "metrics": metrics,
        "gates": gates,
        "trace": False,
        **more,
    }


def namesake_statuses(case):
    names = [check["name"] for check in case["checks"]]
    assert [names.count(name) for name in NAMESAKES] == [1] * len(NAMESAKES), names
    return [check_of(case, name)["status"] for name in NAMESAKES]


WHEN_ALL_RISE = ["fail", "pass", "fail", "fail", "fail"]


@pytest.fixture(scope="module")
def own_runs(measure):
    return [
        measure(own_metrics(value), sampling={"max_time": "20s", "min_time": "300ms"})
        for value in (10, 40)
    ]


def test_namesakes_are_compared_in_their_own_direction(measure, perfgate, own_runs):
    against = {"command": own_metrics(10)["command"]}
    run = measure(own_metrics(40, against=against), sampling={"max_time": "20s"})
    assert namesake_statuses(run.case) == WHEN_ALL_RISE
    again = Analysis(perfgate("analyze", run.folder, "--json"))
    assert namesake_statuses(again.case) == WHEN_ALL_RISE
    compared = Analysis(perfgate("compare", *(each.folder for each in own_runs), "--json"))
    assert namesake_statuses(compared.case) == WHEN_ALL_RISE


def test_a_history_keeps_decode_and_not_the_same_again_as_latency(perfgate, tmp_path):
    judge(tmp_path, language_case())
    perfgate("history", "add", tmp_path, "--db", tmp_path / "history.db", "--date", "2026-01-01")
    table = perfgate("history", "export", "--db", tmp_path / "history.db").stdout
    assert ",decode_tokens_per_second," in table and ",latency_ns," not in table


def test_namesakes_have_budgets_in_their_own_units(measure):
    gates = {name: {"budget": 20} for name in NAMESAKES}
    assert namesake_statuses(measure(own_metrics(40), gates=gates).case) == WHEN_ALL_RISE
    assert namesake_statuses(measure(own_metrics(10), gates=gates).case) == [
        "pass" if status == "fail" else "fail" for status in WHEN_ALL_RISE
    ]


def test_namesakes_are_accepted_and_kept_in_a_history(perfgate, own_runs, tmp_path):
    old, new = (run.folder for run in own_runs)
    assert perfgate("accept", old, "--baseline", tmp_path / "b.json").returncode == 0
    judged = Analysis(perfgate("analyze", new, "--baseline", tmp_path / "b.json", "--json"))
    assert namesake_statuses(judged.case) == WHEN_ALL_RISE
    perfgate("history", "add", old, "--db", tmp_path / "first.db")
    table = perfgate("history", "export", "--db", tmp_path / "first.db").stdout
    for key in KEYS:
        assert re.search(f",{key},.*,(lower|higher)", table), table
    (tmp_path / "table.csv").write_text(table)
    perfgate("history", "import", tmp_path / "table.csv", "--db", tmp_path / "second.db")
    assert perfgate("history", "export", "--db", tmp_path / "second.db").stdout == table


def test_namesakes_are_reported_under_their_own_names_only(perfgate, own_runs):
    run = own_runs[0]
    body = run.text("report.html").partition('id="case-')[2].partition("<script")[0]
    for text in body, run.text("summary.md"), run.done.stdout, comment_on(perfgate, run.folder):
        assert not re.search("First token|KV cache|Prefill|tokens/s", text)
    assert all(f"<span>{name} <b>" in body for name in NAMESAKES)


def test_namesakes_stand_beside_a_language_model(perfgate, tmp_path):
    chat = {
        "name": "chat",
        "model": write_llama(tmp_path / "tiny.gguf"),
        "library": build_prefix(NEW_BUILD) / "lib/libllama.so",
        "trace": False,
        "gates": {"decode": {"budget": "1e9 tokens/s"}, "kv_cache": {"budget": "1GiB"}},
    }
    own = own_metrics()
    own["gates"] |= {"decode": {"budget": 5}, "kv_cache": {"budget": 5}}
    chat["gates"]["first_token"] = {"budget": "1h"}
    shared = {"time_to_first_token": {"budget": 5}}
    run = run_config(write_config(tmp_path, [chat, own], gates=shared))
    assert run.status == 1, run
    expected = {
        "chat": {"decode": "fail", "kv_cache": "pass", "first_token": "pass"},
        "own": {
            "decode": "pass",
            "kv_cache": "fail",
            "time_to_first_token": "fail",
        },
    }
    for name, case in run.cases.items():
        assert {c["name"]: c["status"] for c in case["checks"] if c["owed"]} == expected[name]
    assert DECODE in run.cases["chat"]["metrics"] and DECODE not in run.cases["own"]["metrics"]
    assert run.text("report.html").count("<tr data-place") == 1
    perfgate("report", run.folder, "--out", tmp_path / "again")
    assert (tmp_path / "again/summary.md").read_text() == run.text("summary.md")
