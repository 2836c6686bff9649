"""The detectors and the causes, on real builds of llama.cpp."""

import os

import pytest
from gguf_files import NEW_BUILD, OLD_BUILD, libllama, write_llama, write_mamba  # noqa: F401
from harness import check_of, run_config, write_config
from test_baseline import as_if_quiet

SHORT = {"prompt_tokens": 32, "depth": 8, "context": 512}
GATES = {
    "thread_oversubscription": {"max_wait_share": "20%"},
    "allocation_spike": {"max_spike": "16MiB"},
}
ONE_CPU = {"host": {"cpus": str(min(os.sched_getaffinity(0)))}}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, libllama):  # noqa: F811
    model = write_llama(tmp_path_factory.mktemp("model") / "tiny.gguf")
    return {"model": model, "library": libllama(), **SHORT}


@pytest.fixture(scope="module")
def cases(measure, tiny, libllama, tmp_path_factory):  # noqa: F811
    mamba = write_mamba(tmp_path_factory.mktemp("model") / "mamba.gguf", layers=64)
    return measure(
        {**tiny, "name": NEW_BUILD},
        {**tiny, "name": OLD_BUILD, "library": libllama(OLD_BUILD)},
        {**tiny, "name": "crowded", "threads": 4, "prompt_tokens": 2},
        {**tiny, "name": "recurrent", "model": mamba, "prompt_tokens": 2},
        gates=GATES,
        targets=ONE_CPU,
        sampling={"max_time": "20ms"},
    ).cases


def causes_of(run, name):
    return run.check(name)["evidence"]["causes"]


@pytest.mark.parametrize("build", [OLD_BUILD, NEW_BUILD])
@pytest.mark.real_timing
def test_a_sound_run_on_the_cpu_passes_and_shows_each_node(cases, build):
    case = cases[build]
    assert case["verdict"] == "pass"
    assert check_of(case, "thread_oversubscription")["evidence"]["busy_threads"] == 1
    assert check_of(case, "allocation_spike")["status"] == "pass"
    fallback = check_of(case, "delegate_fallback")
    assert (fallback["status"], fallback["evidence"]["operators"]) == ("pass", [])
    nodes = {(node["name"], node["label"]) for node in fallback["evidence"]["cpu_operators"]}
    assert {("MUL_MAT", "ffn_down-1"), ("MUL_MAT", "output"), ("ROPE", "Qcur-0")} <= nodes
    assert not {"VIEW", "RESHAPE", "PERMUTE"} & {name for name, _ in nodes}
    assert all(node["label"] for node in case["slowest_operators"])

    # BLAS takes the products of a prompt, and none of a token.
    splits = check_of(case, "partitions")
    assert (splits["status"], splits["evidence"]["partitions"]) == ("pass", 1)
    assert splits["evidence"]["prompt_partitions"] > 1


@pytest.mark.real_timing
def test_more_threads_than_cpus_fail(cases):
    check = check_of(cases["crowded"], "thread_oversubscription")
    assert (check["status"], check["evidence"]["busy_threads"]) == ("fail", 4)
    assert "use 1 thread" in check["next"]


@pytest.mark.real_timing
def test_restoring_a_state_is_no_spike(cases):
    case = cases["recurrent"]
    rise = check_of(case, "allocation_spike")["evidence"]["spike_bytes"]
    assert rise < case["facts"]["kv_cache_bytes"] / 2


@pytest.mark.real_timing
def test_added_layers_are_named_across_two_builds(measure, tiny, libllama, tmp_path):  # noqa: F811
    run = measure(
        {
            **tiny,
            "model": write_llama(tmp_path / "deep.gguf", layers=16),
            "against": {"model": tiny["model"], "library": libllama(OLD_BUILD)},
        },
        gates={"peak_memory": "off"},
        sampling={"max_time": "120s"},
    )
    for name, each in ("decode", "per token"), ("prefill", "per prompt"):
        assert causes_of(run, name)[0]["message"] == "14 layers were added, for a total of 16"
        assert run.check(name)["because"][0].endswith(each)
    assert run.check("delegate_fallback")["status"] == "pass"
    assert run.check("partitions")["status"] == "pass"
    assert run.check("kv_cache")["because"] == ["the model has 16 layers, up from 2"]


@pytest.mark.real_timing
def test_memory_that_grows_with_each_token_fails(measure, tiny, programs):
    env = {"LD_PRELOAD": programs / "libggml_faults", "LEAK_KIB": 64}
    check = measure(tiny, gates=GATES, env=env).check("allocation_spike")
    assert (check["status"], check["evidence"]["kind"]) == ("fail", "leak")
    assert check["evidence"]["growth_per_inference_bytes"] == pytest.approx(64 * 1024, rel=0.25)
    assert "with each token" in check["because"][0]


@pytest.mark.real_timing
def test_a_baseline_shows_a_lost_instruction_set(perfgate, tiny, programs, tmp_path):
    benchmark = {**tiny, "name": "chat", "flash_attention": False, "gates": {"peak_memory": "off"}}
    config = write_config(tmp_path, [benchmark], baseline="stored.json", sampling={})
    assert perfgate("accept", as_if_quiet(run_config(config))).returncode == 0
    run = run_config(config, env={"LD_PRELOAD": programs / "libggml_faults", "LOSE_SSE3": 1})
    assert [cause["message"] for cause in causes_of(run, "decode")] == [
        "the runtime's build no longer uses SSE3"
    ]
