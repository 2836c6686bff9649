"""Language models on conda-forge's real builds of llama.cpp."""

import json
import re
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gguf_files import (
    NEW_BUILD,
    OLD_BUILD,
    kv_bytes_per_token,
    write_llama,
    write_mamba,
)
from harness import BINARY, MIB, check_of, run_config, write_config

pytest_plugins = ["gguf_files"]
QUICK = {"trace": False, "sampling": {"max_time": "1ms"}, "prompt_tokens": 8}
RATES = ("prefill_tokens_per_second", "decode_tokens_per_second")
OUTPUTS = {"gates": {"outputs": {}}}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, libllama):
    """The keys of a quick benchmark, whose cache is a whole number of hundredths of a MiB."""
    model = write_llama(tmp_path_factory.mktemp("models") / "tiny.gguf")
    return {"model": model, "library": libllama(), "context": 1024, **QUICK}


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory, libllama):
    """A library with the API of 1.0, which the newest real build serves."""
    folder, real = tmp_path_factory.mktemp("next"), libllama()
    for part in real.parent.glob("libggml*"):
        (folder / part.name).symlink_to(part)
    source = Path(__file__).parent / "programs/libllama_next.c"
    library = folder / "libllama_next.so"
    links = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library, *links], check=True
    )
    return library


def cache_bytes(case):
    return case["workload"]["language"]["kv_cache_bytes"]


def calls_in(path):
    """The position, the count and the first token of each batch."""
    return [tuple(map(int, line.split())) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("build", [OLD_BUILD, NEW_BUILD])
def test_one_side_is_timed_and_traced(measure, tiny, libllama, build):
    run = measure({**tiny, "library": libllama(build), "trace": True})
    assert (run.status, run.case["workload"]["runtime"]) == (0, "llama.cpp"), run
    assert run.case["id"].endswith("threads=1,prompt=8,depth=0")
    metrics = run.case["metrics"]
    prefill, decode = (metrics[rate]["first_launch"] for rate in RATES)
    assert decode[0] == pytest.approx(1e9 / metrics["first_inference_ns"]["launches"][0])
    assert metrics["time_to_first_token_ns"]["first_launch"][0] > 8e9 / prefill[0]
    assert cache_bytes(run.case) == 1024 * kv_bytes_per_token()
    assert run.case["workload"]["runtime_bytes"] > 0


@pytest.mark.real_timing
def test_a_far_deeper_model_fails_each_gate(measure, tiny, tmp_path):
    deeper = write_llama(tmp_path / "deeper.gguf", layers=16)
    gates = {"first_token": {"max_regression": "5%"}, "peak_memory": False}
    sides = {"model": deeper, "against": {"model": tiny["model"]}, "gates": gates}
    run = measure({**tiny, **sides, "sampling": {"max_time": "60s"}})
    names = ("prefill", "decode", "first_token", "kv_cache")
    assert (run.status, [run.check(name)["status"] for name in names]) == (1, ["fail"] * 4), run
    assert run.check("decode")["evidence"]["change"] < 0
    assert "latency" not in {check["name"] for check in run.case["checks"]}


def test_two_builds_take_turns_and_give_like_logits(measure, tiny, libllama):
    gates = {"outputs": {"tolerance": "5%"}}
    run = measure({**tiny, "depth": 5, "against": {"library": libllama(OLD_BUILD)}, "gates": gates})
    assert set(RATES) <= set(run.case["against"]["metrics"]), run
    assert [run.check(name)["status"] for name in ("outputs", "kv_cache")] == ["pass", "pass"]


def test_a_sweep_of_depths_leaves_no_file(measure, tiny, tmp_path):
    run = measure({**tiny, "depth": [0, 70]}, env={"TMPDIR": tmp_path})
    shallow, deep = run.result["cases"]
    assert [case["workload"]["language"]["depth"] for case in (shallow, deep)] == [0, 70], run
    assert not list(tmp_path.iterdir())


def test_the_depth_is_computed_once_and_prompts_go_in_batches(measure, tiny, stand_in, tmp_path):
    calls = {side: tmp_path / side for side in ("new", "old")}
    lengths = {"depth": 70, "prompt_tokens": 50, "batch_size": 40}
    sides = {"env": {"CALLS": calls["new"]}, "against": {"env": {"CALLS": calls["old"]}}}
    start_ns = time.monotonic_ns()
    run = measure({**tiny, "library": stand_in, **lengths, **sides, **OUTPUTS})
    without_filling_ns = time.monotonic_ns() - start_ns - 2e9
    assert run.check("outputs")["status"] == "pass", run
    (pair,) = json.loads(run.text(f"{run.case['folder']}/samples.json"))["pairs"]
    assert pair["duration_ns"] < without_filling_ns
    new, old = calls_in(calls["new"]), calls_in(calls["old"])
    text = [(0, 33), *((position, 1) for position in range(33, 48))]
    assert [call[:2] for call in new[-16:]] == text and new[-16:] == old[-16:]
    del new[-16:]
    assert [call[:2] for call in new if call[0] < 70] == [(0, 40), (40, 24), (64, 6)]
    assert {call[:2] for call in new if call[0] >= 70} == {(70, 1), (70, 40), (110, 10)}
    assert new[:6] == old[:6]
    assert len({token for _, _, token in new[3:6]}) == 3


def test_both_apis_give_the_same_logits(measure, tiny, stand_in):
    run = measure({**tiny, "depth": 9, "against": {"library": stand_in}})
    found = run.check("outputs")["evidence"]
    assert (found["difference"], found["kl_divergence"], found["inferences"]) == (0, 0, 16), run


def test_a_recurrent_model_with_no_vocabulary_is_measured(measure, tiny, tmp_path):
    model = write_mamba(tmp_path / "mamba.gguf", vocabulary=False)
    run = measure({**tiny, "model": model, "depth": 12})
    assert (run.status, set(RATES) <= set(run.case["metrics"])) == (0, True), run
    assert cache_bytes(run.case) > 0


def logits_after(phase, **settings):
    """Of the probe's second inference, a token, when its first was of that phase."""
    usual = {"protocol": 3, "threads": 1, "cache_type": "f16", "context": 1024, "outputs": 1}
    orders = [f"set {key} {value}" for key, value in (usual | settings).items()]
    orders += ["load llama.cpp", f"phase {phase}", "run 1 0 1", "phase token", "run 1 0 1", ""]
    probe = [BINARY.with_name("perfgate-probe")]
    replies = subprocess.check_output(probe, input="\n".join(orders), text=True)
    return np.frombuffer(bytes.fromhex(re.findall(r"^bytes (.*)", replies, re.M)[1]), np.float32)


# The old build cannot fit such a prompt into a window, with its own llama-bench either.
@pytest.mark.parametrize(
    ("write", "build"),
    [
        (write_llama, OLD_BUILD),
        (write_mamba, NEW_BUILD),
        (partial(write_llama, window=32), NEW_BUILD),
    ],
    ids=["plain", "recurrent", "window"],
)
def test_nothing_of_an_inference_stays_in_the_cache(libllama, tmp_path, write, build):
    saved = tmp_path / "cache"
    keys = {"library": libllama(build), "model": write(tmp_path / "model.gguf")}
    keys |= {"depth": 40, "prompt_tokens": 300, "batch_size": 32}
    expected = pytest.approx(logits_after("token", **keys, saved_cache=saved), abs=0.01)
    whole = saved.read_bytes()
    assert logits_after("prompt", **keys, saved_cache=saved) == expected
    assert logits_after("prompt", **keys, saved_cache=saved / "unwritable") == expected
    saved.write_bytes(b"of another kind")
    assert logits_after("token", **keys, saved_cache=saved) == expected
    assert saved.stat().st_size == len(whole)
    assert logits_after("token", **keys | {"depth": 41}) != expected


@pytest.mark.parametrize("build", [OLD_BUILD, NEW_BUILD])
def test_the_type_of_the_cache_reaches_the_library(measure, tiny, libllama, build):
    run = measure({**tiny, "library": libllama(build), "cache_type": "q8_0"})
    assert run.status == 0, run
    assert cache_bytes(run.case) == pytest.approx(1024 * kv_bytes_per_token() * 34 / 64, rel=0.05)


def test_budgets_are_floors_for_rates_and_ceilings_for_the_rest(measure, tiny):
    def gates(rate, time, size):
        budgets = {"prefill": rate, "decode": rate, "first_token": time, "kv_cache": size}
        return {"gates": {name: {"budget": budget} for name, budget in budgets.items()}}

    loose, tight = gates(0.001, "1000s", "1MiB"), gates(1e9, "1us", "1KiB")
    run = measure({"name": "loose", **tiny, **loose}, {"name": "tight", **tiny, **tight})
    for name, status in ("loose", "pass"), ("tight", "fail"):
        assert {check_of(run.cases[name], gate)["status"] for gate in loose["gates"]} == {status}


def test_a_baseline_holds_the_rates_and_the_cache(perfgate, tiny, tmp_path):
    def run_with(**keys):
        benchmark = {"name": "chat", **tiny, **keys}
        return run_config(write_config(tmp_path, [benchmark], baseline="baseline.json"))

    accepted = perfgate("accept", run_with().folder)
    assert accepted.returncode == 0, accepted.stderr
    run = run_with(cache_type="f32")
    assert (run.status, run.check("kv_cache")["status"]) == (1, "fail"), run
    assert run.check("kv_cache")["evidence"]["change"] == pytest.approx(1)
    assert all("change" in run.check(name)["evidence"] for name in ("prefill", "decode"))


def test_what_cannot_run_is_an_error_that_says_why(measure, tiny, stand_in, tmp_path):
    content = tiny["model"].read_bytes()
    (tmp_path / "cut.gguf").write_bytes(content[: len(content) // 2])
    (tmp_path / "lacking.gguf").write_bytes(content.replace(b"blk.1.ffn_up", b"blk.1.ffn_xx"))
    other = tmp_path / "libother.so"
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", other], check=True)
    troubles = {
        "cut": ({"model": tmp_path / "cut.gguf"}, "is cut off"),
        "lacking": ({"model": tmp_path / "lacking.gguf"}, "missing tensor 'blk.1.ffn_up.weight'"),
        "gpu": ({"delegate": "gpu", "env": {"GGML_VK_VISIBLE_DEVICES": ""}}, "finds no GPU"),
        "other": ({"library": other}, "libother.so' is not llama.cpp"),
        "layout": (
            {"library": stand_in, "env": {"SHIFTED": 1}},
            "libllama_next.so' of version 7.0.0 has a layout of llama_context_params",
        ),
    }
    run = measure(*({"name": name, **tiny, **keys} for name, (keys, _) in troubles.items()))
    assert run.status == 3, run
    for name, (_, words) in troubles.items():
        assert words in run.cases[name]["error"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"context": 100, "depth": 100}, "raise context to 109"),
        ({"gpu_layers": 4}, "add delegate: gpu"),
        ({"cache_type": "q4_0", "flash_attention": False}, "needs flash attention"),
    ],
)
def test_keys_that_cannot_hold_together_are_refused(measure, tiny, keys, words):
    run = measure({**tiny, **keys})
    assert (run.status, words in run.done.stderr) == (2, True), run


def test_what_a_container_has_no_room_for_is_refused(measure, tiny, libllama, container, tmp_path):
    run = measure(
        {"name": "weights", **tiny, "model": write_llama(tmp_path / "large.gguf", width=256)},
        {"name": "cache", **tiny, "context": 8192},
        {"name": "old", **tiny, "context": 8192, "library": libllama(OLD_BUILD)},
        wrapper=container(MIB),
    )
    assert "MiB, and only 1.0 MiB of memory is left; free" in run.cases["weights"]["error"], run
    for name in "cache", "old":
        assert "its KV cache at least 2.0 MiB" in run.cases[name]["error"]
