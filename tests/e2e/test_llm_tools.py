"""Other tools' benchmarks of language models in `compare`, `analyze` and the example configs."""

import gzip
import json
import subprocess

import pytest
import yaml
from analysis import Analysis, analyze
from gguf_files import NEW_BUILD, OLD_BUILD, build_prefix, write_llama
from harness import ROOT, run_config, write_config
from llm_outputs import (
    executorch,
    in_logcat,
    litert_lm,
    llama_bench,
    llama_json,
    llama_jsonl,
    llama_test,
)

PREFILL, DECODE = "prefill_tokens_per_second", "decode_tokens_per_second"
each_tool = pytest.mark.parametrize("tool", [llama_bench, executorch, litert_lm])


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def compare(perfgate, saved):
    return lambda old, new, *flags: Analysis(
        perfgate("compare", saved("old", old), saved("new", new), "--json", *flags)
    )


def checks(run):
    return {check["name"]: check for case in run.cases for check in case["checks"] if check["owed"]}


def statuses(run):
    return {name: check["status"] for name, check in checks(run).items()}


def medians(run):
    return {key: each["median"] for case in run.cases for key, each in case["metrics"].items()}


@each_tool
def test_prefill_and_decode_are_judged_apart(compare, tool):
    assert compare(tool(), tool(200.1, 20.01)).status == 0
    assert statuses(compare(tool(), tool(prefill=120))) == {"prefill": "fail", "decode": "pass"}
    slower = compare(tool(), tool(decode=12))
    assert (slower.status, statuses(slower)) == (1, {"prefill": "pass", "decode": "fail"})
    assert checks(slower)["decode"]["evidence"]["change"] == pytest.approx(-0.4, abs=0.01)


@pytest.mark.parametrize(
    ("tool", "more"),
    [
        (llama_bench, {}),
        (executorch, {"time_to_first_token_ns": 0.5e9, "init_ns": 1.5e9}),
        (litert_lm, {"time_to_first_token_ns": 1.33e9, "init_ns": 1.5e9}),
    ],
)
def test_only_what_the_file_says_is_stated(tool, more):
    run = analyze(tool())
    assert run.status == 0, run
    assert medians(run) == pytest.approx({PREFILL: 200, DECODE: 20, **more}, rel=0.01)
    assert all("runtime_version" not in case["workload"] for case in run.cases)


@each_tool
def test_analyze_takes_budgets_another_file_and_a_baseline(perfgate, saved, tool, tmp_path):
    config = saved("gates.yaml", "gates: {decode: {budget: 15}}")
    assert [analyze(tool(decode=rate), "--config", config).status for rate in (20, 10)] == [0, 1]
    old = saved("old", tool())
    assert [analyze(tool(decode=rate), "--against", old).status for rate in (20, 10)] == [0, 1]
    baseline = tmp_path / "baseline.json"
    perfgate("analyze", old, "--out", tmp_path / "out")
    assert perfgate("accept", tmp_path / "out", "--baseline", baseline).returncode == 0
    assert [analyze(tool(decode=rate), "--baseline", baseline).status for rate in (20, 4)] == [0, 1]


def test_a_gate_that_the_tool_cannot_serve_is_an_error_and_one_that_it_can_holds(compare, saved):
    config = saved("gates.yaml", "gates: {first_token: {max_regression: 5%}, prefill: off}")
    assert compare(llama_bench(), llama_bench(), "--config", config).status == 3
    run = compare(litert_lm(), litert_lm(prefill=150), "--config", config)
    assert statuses(run) == {"decode": "pass", "first_token": "fail"}


@each_tool
def test_too_few_runs_get_a_next_step_that_works(compare, tool):
    once = {"repetitions": 1} if tool is llama_bench else {}
    few = compare(tool(launches=1, **once), tool(decode=18, launches=1, **once))
    assert few.status == 4 and "5 times or more" in checks(few)["decode"]["next"]
    assert compare(tool(launches=5, **once), tool(decode=18, launches=5, **once)).status == 1


def test_repetitions_in_one_process_allow_for_drift_on_either_side(compare):
    for old, new in [
        (llama_bench(), llama_bench(decode=18.5)),
        (llama_bench(), llama_bench(decode=18.5, launches=5)),
        (executorch(process=0), executorch(decode=18.5)),
    ]:
        run = compare(old, new)
        assert run.status == 4 and "can differ by about 5%" in run.cases[-1]["notes"][0]
        assert compare(old, new, "--drift", "0%").status == 1


def test_a_file_against_itself_has_an_interval_around_no_change(compare):
    found = checks(compare(llama_bench(), llama_bench()))["decode"]["evidence"]
    assert found["change"] == 0 and found["change_high"] < 0.03
    assert (1 + found["change_low"]) * (1 + found["change_high"]) == pytest.approx(1)
    assert found["detectable_change"] < -0.1, "drift still raises the bar for a failure"


def test_a_run_that_was_logged_twice_counts_once():
    assert analyze(executorch(launches=3) + in_logcat(executorch(launches=3))).case["launches"] == 3


def test_tests_are_told_apart_by_lengths_and_the_settings_that_vary():
    tests = [
        llama_test(20, gen=8, depth=depth, n_threads=threads, build_number=depth, new_key="x")
        for threads in (1, 2)
        for depth in (0, 64)
    ]
    assert [case["id"] for case in analyze(llama_json(*tests)).cases] == [
        f"tiny-q8.gguf/recorded/threads={threads},answer=8,depth={depth}"
        for threads in (1, 2)
        for depth in (0, 64)
    ]


def test_keys_may_come_and_go_and_what_changed_is_said(compare):
    def sweep(flags, dropped, **settings):
        tests = [llama_test(20, gen=8, flash_attn=flag, **settings) for flag in flags]
        return llama_jsonl(*({k: v for k, v in t.items() if k not in dropped} for t in tests))

    old = sweep([False, True], ["n_depth", "cpu_info", "samples_ns"])
    new = sweep([1, 0], ["n_batch"], model_filename="C:\\q4.gguf", type_k="q8_0", added=3)
    run = compare(old, new)
    assert [case["verdict"] for case in run.cases] == ["pass", "pass"]
    assert "model changed from 'tiny-q8.gguf' to 'q4.gguf'" in run.cases[0]["notes"][-1]
    assert "type_k changed from 'f16' to 'q8_0'" in run.cases[0]["notes"][-1]


def test_a_prompt_and_an_answer_that_were_timed_as_one_have_only_a_latency(compare):
    run = compare(*(llama_json(llama_test(rate, prompt=90, gen=10)) for rate in (100, 50)))
    assert medians(run) == pytest.approx({"latency_ns": 2e9}, rel=0.01)
    assert statuses(run) == {"latency": "fail"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (llama_bench(), llama_bench(depth=64)),
        (llama_bench(), llama_bench(cpu_info="Another CPU")),
        (llama_bench(), llama_jsonl(llama_test(200, prompt=512))),
        (executorch(), executorch(prompt=50)),
        (executorch(), executorch(answer=5)),
        (executorch(), executorch(answer=0)),
        (executorch(), executorch(prefill=20_000)),
        (executorch(), executorch() + "Segmentation fault (core dumped)\n"),
        (litert_lm(), litert_lm(prompt=64)),
        (litert_lm(), litert_lm(decode=0.001)),
        (litert_lm(), executorch()),
    ],
    ids=range(11),
)
def test_other_work_or_lost_evidence_never_passes(compare, old, new):
    assert compare(old, new).status in {3, 4}


def test_whole_milliseconds_are_too_coarse_for_a_short_prompt():
    error = analyze(executorch(prefill=20_000)).case["error"]
    assert "the prompt took 5.00 ms" in error and "long enough to take 20.0 ms" in error


SAVINGS = {
    "PowerShell": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "fences": lambda text: f"My results:\n\n```json\n{text}```\n",
    "log first": lambda text: 'load_backend: loaded {CPU} [1]\n{"level": "info"}\n' + text,
    "long log first": lambda text: "llama_model_loader: - kv 1: general.name\n" * 2000 + text,
    "CI": lambda text: "".join(f"2026-01-05T10:00:00.1Z {x}\n" for x in text.splitlines()),
    "logcat": in_logcat,
    "web page": lambda text: text.replace("  ", "\u00a0 "),
    "no last newline": str.rstrip,
    "gzip": lambda text: gzip.compress(text.encode()),
    "progress": lambda text: text.replace("  },", "  }llama-bench: benchmark 2/2: starting\n,"),
}


@each_tool
def test_files_as_people_save_them_read_as_clean_ones_do(compare, tool):
    clean, compared = analyze(tool()).cases, compare(tool(), tool(decode=12)).cases
    for name, save in SAVINGS.items():
        assert analyze(save(tool())).cases == clean, name
        assert compare(save(tool()), tool(decode=12)).cases == compared, name


def test_llama_benchs_layouts_read_alike():
    clean, tests = analyze(llama_bench()).cases, json.loads(llama_bench())
    for text in llama_jsonl(*tests), json.dumps(tests), json.dumps(tests, indent=1):
        assert analyze(text).cases == clean


DAMAGED = [
    (llama_bench()[:-40], "cut off or damaged"),
    (llama_bench()[:-3], "never ends"),
    (llama_bench()[:-3] + "\n" + llama_bench(launches=2), "stopped before its last test"),
    (llama_bench(write=llama_jsonl) + '{"buil', "line 3: the test here is cut off"),
    (llama_bench().replace("2048,", "2048", 1), "line 3: the test here is cut off or damaged"),
    (llama_bench().replace('"n_gen": 128', '"n_gen": "x"'), "n_gen"),
    (executorch() + 'PyTorchObserver {"prompt_tokens":10', "line 46: this PyTorchObserver line"),
    (
        executorch().replace("prompt_eval_end", "other"),
        "prompt_eval_end_ms in this PyTorchObserver line is missing",
    ),
    (litert_lm()[:-5], "'Time to first token' is not followed"),
    (litert_lm().rpartition("Init")[0], "ends before the last run's results"),
    (litert_lm().replace("Decode speed", "", 1), "line 15: the run before this line"),
    (
        litert_lm() + "An error occurred during benchmarking\n",
        "litert-lm reports an error on this line",
    ),
    (litert_lm().replace("1.3", "1,3"), "line 14"),
]


@pytest.mark.parametrize(("content", "words"), DAMAGED, ids=[words for _, words in DAMAGED])
def test_a_cut_or_damaged_file_is_refused_with_its_line(compare, content, words):
    for run in analyze(content), compare(content, content):
        assert run.status == 2 and words in run.done.stderr and ": line " in run.done.stderr, run


def test_llama_benchs_table_is_refused_with_the_flag_for_json(compare):
    table = "| model | test |          t/s |\n| --- | --: | --: |\n| llama | pp512 | 200.00 |\n"
    assert "llama-bench (with -o json)" in compare(table, table).done.stderr


def example(name):
    (benchmark,) = yaml.safe_load((ROOT / "configs" / name).read_text())["benchmarks"]
    return {**benchmark, "trace": False}


def alone(benchmark, *dropped):
    return {key: value for key, value in benchmark.items() if key not in {"against", *dropped}}


@pytest.mark.parametrize(
    ("name", "tool", "more"),
    [
        ("executorch-llm.yaml", executorch, {"first_token_ns": 0.5e9}),
        ("litert-lm.yaml", litert_lm, {"first_token_ns": 1.33e9, "loading_ns": 1.5e9}),
    ],
)
def test_an_examples_patterns_take_its_programs_numbers(measure, saved, name, tool, more):
    benchmark = alone(example(name), "model", "threads")
    run = measure({**benchmark, "command": ["cat", saved("log", tool(launches=1))]})
    assert "error" not in run.case, run
    found = {key: each["median"] for key, each in run.case["metrics"].items() if "better" in each}
    expected = {"prefill_tokens_per_s": 200, "decode_tokens_per_s": 20, **more}
    assert found == pytest.approx(expected, rel=0.01)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_llama(tmp_path_factory.mktemp("gguf") / "tiny.gguf")


@pytest.fixture(scope="module")
def real_outputs(tiny):
    flags = ["-m", tiny, "-t", "1", "-p", "8", "-n", "4", "-d", "0,8", "--progress", "-o"]
    return [
        subprocess.check_output(
            [build_prefix(build) / "bin/llama-bench", *flags, layout], stderr=subprocess.STDOUT
        )
        for build, layout in [(OLD_BUILD, "json"), (NEW_BUILD, "jsonl")]
    ]


def test_two_real_builds_of_llama_bench_are_matched_test_by_test(compare, real_outputs):
    run = compare(*real_outputs)
    theirs = [json.loads(line) for line in real_outputs[1].splitlines() if line.startswith(b"{")]
    assert len(run.cases) == len(theirs) == 4
    for case, test in zip(run.cases, theirs, strict=True):
        key = PREFILL if test["n_prompt"] else DECODE
        assert case["metrics"][key]["launches"] == pytest.approx(test["samples_ts"], rel=1e-4)
        assert len(case["against"]["metrics"][key]["launches"]) == 5
        assert case["workload"]["language"]["depth"] == test["n_depth"]
        assert "change" in case["checks"][0]["evidence"]


def test_the_example_runs_the_real_llama_bench(measure, tiny):
    benchmark = alone(example("llama-bench.yaml")) | {"model": tiny, "threads": 1}
    benchmark["command"][0] = build_prefix(NEW_BUILD) / "bin/llama-bench"
    run = measure(benchmark)
    assert run.status == 0, run
    assert {"prefill_tokens_per_s", "decode_tokens_per_s"} <= set(run.case["metrics"])


def test_the_example_runs_the_real_library(tmp_path, tiny):
    config = yaml.safe_load((ROOT / "configs/llama-cpp.yaml").read_text())
    old, new = (build_prefix(build) / "lib/libllama.so" for build in (OLD_BUILD, NEW_BUILD))
    paths = {"model": tiny, "library": new, "against": {"library": old}}
    benchmark = example("llama-cpp.yaml") | paths | {"threads": 1}
    run = run_config(
        write_config(tmp_path, [benchmark], gates=config["gates"]), "--filter", "depth=0"
    )
    assert run.case["verdict"] != "error", run
    assert all(
        "change" in run.check(name)["evidence"] for name in ("prefill", "decode", "first_token")
    )
