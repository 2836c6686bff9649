"""The demo on both ssh servers, and a run spoilt at each call and each third packet in turn.

With EVERY_CALL=7 in the environment, a seventh as many are spoilt.
"""

import json
import os
import sys

import pytest
from android.faults import settles
from android.runs import LOGGED_TIMES
from boards.demo import demo_config
from boards.faults import cut_link, fail_calls
from boards.rack import on_boards
from clones import config as config_of
from gguf_files import write_llama
from harness import ROOT, Run, finish, run_config, run_perfgate, started, wait_until, write_config
from runtime_parts import FALLBACK, RUNS

sys.path.insert(0, str(ROOT / "ci"))
import check_demo

pytest_plugins = ["boards.fixtures", "clones", "gguf_files", "runtime_parts"]
SERVERS = ["openssh", "dropbear"]
EVERY = int(os.environ.get("EVERY_CALL", "1"))
NO_FALLBACKS = {"pass": {}, "fail": {"gates": {"delegate_fallback": {"allow": []}}}}


@pytest.mark.real_timing
@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("server", SERVERS)
def test_the_demo_gives_its_verdicts(rack, tmp_path, server):
    board = rack.add(server)
    before = board.snapshot()
    run = run_config(demo_config(tmp_path, {"type": "ssh", "host": board.host}), env=rack.env)
    assert check_demo.findings(run.folder / "result.json") == check_demo.PLANTED, run
    settles(board, before)


def test_the_other_runtimes_run_as_on_the_host(
    rack, measure, tmp_path, libllama, onnxruntime, executorch
):
    chat = {"model": write_llama(tmp_path / "tiny.gguf"), "library": libllama(), "context": 1024}
    benchmarks = [
        {"name": "chat", **chat, "prompt_tokens": 8, "against": {"env": {"SIDE": "old"}}},
        {"name": "onnx", "model": RUNS / "hoarder.onnx", "inputs": {"values": {"shape": [500]}}},
        {"name": "pte", "model": FALLBACK},
    ]

    def facts(run):
        assert not any("error" in case for case in run.cases.values()), run
        return {
            (name, check["name"], bool(check["evidence"]))
            for name, case in run.cases.items()
            for check in case["checks"]
        }

    rack.add()
    assert facts(on_boards(measure, rack, *benchmarks)) == facts(measure(*benchmarks))


def test_sides_that_are_built_run_and_are_bisected(rack, clone):
    board = rack.add("dropbear")
    before = board.snapshot()
    benchmark = {
        "build": "mkdir out; cp run out/run; cp ms out/ms",
        "files": ["out/ms"],
        "command": ["out/run"],
        "timing": LOGGED_TIMES,
        "gates": {"peak_memory": "off"},
        "sampling": {},
    }
    text = config_of(benchmark, targets={"boards": {"type": "ssh", "host": board.host}})
    files = {"perfgate.yaml": text, "run": "#!/bin/sh\necho took $(cat ms) ms"}
    good = clone.change({**files, "ms": "10"}, {"ms": "10.0"})
    culprit = clone.commit({"ms": "20"})
    clone.commit({"ms": "20.0"})
    run, _ = clone.run(**rack.env)
    assert run.check("latency")["evidence"]["change"] == pytest.approx(1), run

    words = ["bisect", "perfgate.yaml", "--good", good, "--bad", "HEAD", "--json"]
    done = run_perfgate(*words, cwd=clone.top, env=clone.environment | rack.env)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert [blame["bad"] for blame in result["culprits"]] == [culprit]
    assert board.name in result["case"]
    settles(board, before)


def test_a_model_that_is_built_is_bisected(rack, clone, model):
    board = rack.add()
    benchmark = {"model": "m.tflite", "build": "cp source m.tflite", "trace": True}
    text = config_of(benchmark, targets={"boards": {"type": "ssh", "host": board.host}})
    good = clone.change({"perfgate.yaml": text, "source": model("tiny")}, {"notes": "none"})
    culprit = clone.commit({"source": model("tiny_fallback")})
    words = ["bisect", "perfgate.yaml", "--good", good, "--bad", "HEAD", "--json"]
    words += ["--check", "delegate_fallback"]
    done = run_perfgate(*words, cwd=clone.top, env=clone.environment | rack.env)
    assert done.returncode == 0, done.stderr
    assert [blame["bad"] for blame in json.loads(done.stdout)["culprits"]] == [culprit]


def test_a_jump_host_in_the_users_config_is_used(rack, perfgate, model, tmp_path):
    jump, board = rack.add(), rack.add("dropbear")
    config = rack.folder / "config"
    config.write_text(f"Host {board.name}\n ProxyJump {jump.host}\n{config.read_text()}")
    done = perfgate("run", model("tiny"), "--on", board.host, env=rack.env, cwd=tmp_path)
    assert done.returncode == 0 and "bench-2" in done.stdout, done.stdout + done.stderr
    assert (jump.orders / "packets").stat().st_size > 20


def test_a_workloads_own_trouble_is_not_taken_for_the_links(rack, measure, model):
    board = rack.add("dropbear")
    before = board.snapshot()
    run = on_boards(
        measure,
        rack,
        {"name": "hangs", "model": model("endless"), "timeout": "1s"},
        {"name": "killed", "command": ["sh", "-c", "kill -KILL $PPID"]},
        {"name": "strays", "command": ["sh", "-c", "setsid sleep 200 >/dev/null 2>&1 &"]},
        target={"reconnects": 0},
    )
    assert "the benchmark was stopped after 1.00 s" in run.cases["hangs"]["error"], run
    assert "killed by signal 9" in run.cases["killed"]["error"], run
    assert "left work running in the background" in run.cases["strays"]["error"], run
    settles(board, before)


def test_a_board_that_lost_power_is_an_error_and_resume_does_the_rest(rack, tmp_path):
    board = rack.add()
    before = board.snapshot()
    benchmarks = [
        {"name": "first", "command": ["true"]},
        {"name": "second", "command": ["sh", "-c", "[ -e /etc/mended ] || sleep 200"]},
    ]
    target = {"type": "ssh", "host": board.host, "reconnect_timeout": "1s"}
    config = write_config(tmp_path, benchmarks, targets={"boards": target})
    with started("run", config, "--out", tmp_path / "out", env=rack.env) as process:
        wait_until(lambda: "sleep" in board.processes())
        board.power_off()
        run = Run(finish(process), tmp_path / "out")
    assert (run.status, run.cases["first"]["verdict"]) == (3, "pass"), run
    assert "--resume" in run.cases["second"]["error"]
    (board.root / "etc/mended").touch()
    board.power_on()
    assert board.snapshot() != before
    assert run_config(config, "--resume", env=rack.env).result["counts"]["pass"] == 2
    settles(board, before)


@pytest.mark.parametrize("how", ["error", "drop", "hang"])
@pytest.mark.parametrize(("server", "verdict"), [("openssh", "pass"), ("dropbear", "fail")])
def test_a_failed_call_costs_only_time(rack, measure, model, server, verdict, how):
    benchmark = {"model": model("tiny_fallback"), **NO_FALLBACKS[verdict]}
    first = (EVERY + 1) // 2
    verdicts = fail_calls(measure, rack, rack.add(server), benchmark, how, verdict, EVERY, first)
    assert set(verdicts) == {verdict} and len(verdicts) >= 8 // EVERY


@pytest.mark.parametrize("how", ["drop", "hang"])
@pytest.mark.parametrize(("server", "verdict"), [("openssh", "fail"), ("dropbear", "pass")])
def test_a_cut_link_costs_only_time(rack, measure, server, verdict, how):
    """The times are printed, so that a pair that was wrongly kept or joined would show."""
    benchmark = {
        "command": ["echo", "took 20 ms" if verdict == "fail" else "took 10.0 ms"],
        "against": {"command": ["echo", "took 10 ms"]},
        "timing": LOGGED_TIMES,
        "gates": {"peak_memory": "off"},
        "sampling": {"max_time": "120s"},
    }
    verdicts = cut_link(measure, rack, rack.add(server), benchmark, how, verdict, 3 * EVERY)
    assert set(verdicts) == {verdict} and len(verdicts) >= 20 // EVERY
