"""What a reviewer with no manual gets: in a comment, in summary.md and on the first screen."""

import json
import re
import shutil

import pytest
from browser import PHONE, visit
from forges import Server, commit_file, git, publish
from harness import MIB, check_of, run_config, write_config
from made_up import MS, case, judge, pairs, steady
from playwright.sync_api import expect
from test_llm_reports import language_case

OLD, NEW = "0123456789ab" + "0" * 28, "fedcba987654" + "0" * 28


def comment_on(folder):
    with Server() as hook:
        done = publish(folder, "--webhook", hook.url, "--dry-run", "--json")
    return json.loads(done.stdout)["comment"]


def model_named(name, digit):
    return {"model": {"name": name, "sha256": digit * 64}, "runtime_version": f"2.{digit}.0"}


@pytest.fixture(scope="module")
def failed(tmp_path_factory, perfgate):
    """One case is slower and larger, on a busy runner. Alone, its new version is far faster."""
    folder = tmp_path_factory.mktemp("failed")
    turns = pairs(1.2)
    for pair in turns:
        pair["new"]["peak_memory_bytes"] = 40 * MIB
    versions = {"new": model_named("net_v2.onnx", "7"), "old": model_named("net.onnx", "8")}
    entry, record, samples = case("net/host/default", steady(5.41), turns, **versions)
    entry["git"] = record["git"] = {"old": OLD}
    others = [case(f"well{n}/host/default", pairs=pairs(1)) for n in range(3)]
    result = judge(folder, (entry, record, samples), *others).result
    busy = {
        "status": "warn",
        "message": "waiting 60% of the time",
        "because": ["the CPUs also went to neighbour (pid 4242) 30 ms"],
        "evidence": {"competitors": [{"name": "neighbour", "pid": 4242, "running_ns": 30 * MS}]},
    }
    for each in result["cases"][:2]:
        check_of(each, "thread_oversubscription").update(busy)
    check_of(result["cases"][0], "thread_oversubscription")["status"] = "fail"
    (folder / "result.json").write_text(json.dumps(result | {"commit": NEW}))
    assert "neighbour (pid 4242)" in perfgate("report", folder).stdout
    return folder


def test_markdown_names_both_versions_and_no_hash_but_their_commits(failed):
    for text in comment_on(failed), (failed / "summary.md").read_text():
        old = f"net.onnx at commit {OLD[:12]}, on litert 2.8.0"
        assert f"| {old} | net\\_v2.onnx at commit {NEW[:12]}, on litert 2.7.0 |" in text
        assert set(re.findall(r"\b[0-9a-f]{7,}\b", text)) == {OLD[:12], NEW[:12]}
        assert "&#62;" not in text


def test_a_comment_counts_warnings_and_spares_the_reader_the_runners_load(perfgate, tmp_path):
    delayed = [{**launch, "elapsed_ns": 400 * MS, "delay_ns": 200 * MS} for launch in steady(12)]
    result = judge(tmp_path, case("a/host/x", delayed, pairs(1.2)), case(pairs=pairs(1))).result
    assert "other work" in check_of(result["cases"][0], "latency")["message"]
    check_of(result["cases"][1], "latency").update(status="warn", message="lengthy " * 99)
    (tmp_path / "result.json").write_text(json.dumps(result))
    perfgate("report", tmp_path)
    for text in comment_on(tmp_path), (tmp_path / "summary.md").read_text():
        assert "1 failed, 1 passed, 1 of them with a warning" in text
        assert "other work" not in text and " lengthy ... |" in text


def test_a_comment_tells_a_failure_before_a_gain(tmp_path):
    turns = pairs(0.5)
    for pair in turns:
        pair["new"]["peak_memory_bytes"] = 40 * MIB
    judge(tmp_path, case(pairs=turns))
    labels = re.findall(r"^    [x ] (latency|peak memory)", comment_on(tmp_path), re.MULTILINE)
    assert labels == ["peak memory", "latency"]


@pytest.mark.parametrize("state", ["committed", "edited", "untracked", "ignored"])
def test_a_model_is_named_by_a_commit_only_if_that_holds_it(model, tmp_path, state):
    commits = []
    for folder, name in (tmp_path, "tiny"), (tmp_path / "base", "tiny_fallback"):
        git(tmp_path, "init", "-q", folder)
        shutil.copy(model("lookup" if state == "edited" else name), folder / "net.tflite")
        if state in ("committed", "edited"):
            git(folder, "add", "net.tflite")
        commits.append(commit_file(folder, ".gitignore", "*.tflite" * (state == "ignored"))[:12])
        (folder / "net.tflite").write_bytes(model(name).read_bytes())
    sides = {"model": "net.tflite", "against": {"model": "base/net.tflite"}}
    benchmark = {"name": "net", "trace": False, **sides}
    config = write_config(tmp_path, [benchmark], sampling={"max_time": "1ms"})
    new, old = (f" at commit {commit}" * (state == "committed") for commit in commits)
    summary = run_config(config, cwd=tmp_path).text("summary.md")
    assert f"| base/net.tflite{old} | net.tflite{new} |" in summary


def test_a_language_model_is_not_summed_up_by_its_cosine(perfgate, tmp_path):
    result = judge(tmp_path, language_case(decode_ratio=1.5)).result
    outputs = {"cosine": 0.999999, "snr_db": 60, "kl_divergence": 0.37}
    result["cases"][0]["checks"].append({"name": "outputs", "status": "pass", "evidence": outputs})
    (tmp_path / "result.json").write_text(json.dumps(result))
    assert re.search(
        r"in short +decode 50% faster, KL divergence 0.37\n", perfgate("report", tmp_path).stdout
    )


def test_only_the_page_and_the_terminal_name_other_processes(failed):
    annotations = publish(failed, "--only", "annotations", env={"GITHUB_ACTIONS": "true"}).stdout
    files = [(failed / name).read_text() for name in ("summary.md", "junit.xml")]
    for text in comment_on(failed), annotations, *files:
        assert "waiting 60" in text and not re.search("neighbour|4242", text)
    assert "neighbour" in (failed / "report.html").read_text()


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desk", "phone"])
def test_the_first_screen_has_every_failing_check_and_one_latency(failed, browser, screen):
    (net,) = json.loads((failed / "result.json").read_text())["cases"][:1]
    titles = [check["title"] for check in net["checks"] if check["status"] == "fail"]
    assert {"Latency", "Peak memory"} < set(titles)
    latency = f"{check_of(net, 'latency')['evidence']['new_ns'] / MS:.1f} ms"
    with visit(browser, failed / "report.html", **screen) as page:
        expect(page.locator(".findings .fail h2")).to_have_count(len(titles))
        for title in titles:
            expect(page.locator(".findings .fail h2", has_text=title)).to_be_visible()
            expect(page.locator("#overview .failed-checks a", has_text=title)).to_be_in_viewport()
        expect(page.locator("#list [data-tone=fail] th + td")).to_have_text(latency)
        assert not re.search(r"5\.[34]\d\sms", page.locator("#overview").text_content())
        page.locator("#overview .failed-checks a").first.click()
        expect(page.locator(".shown .keys")).to_contain_text(latency)
        expect(page.locator(".shown .chart text.strong").first).to_be_attached()
        for part in "header", "[data-tab=summary]":
            assert not re.search(r"5\.[34]\d\sms", page.locator(f".shown > {part}").text_content())
