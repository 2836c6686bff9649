"""Linux boards behind real ssh servers. heavy_boards.py has the demo, and spoils every call."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from android.faults import settles
from android.runs import LOGGED_TIMES, fallbacks
from boards.faults import fail_calls
from boards.rack import on_boards
from harness import BINARY, MIB, Run, finish, run_config, started, wait_until, write_config

pytest_plugins = ["boards.fixtures"]
ONCE = {"sampling": {"max_time": "1ms"}}
BRIEF = {"command": ["true"], "trace": False, **ONCE}
STUCK = {"name": "stuck", "command": ["sleep", "200"]}
AWKWARD = "-a b 'c' \"d\" $(touch made) `touch made` \\n %s"


def test_models_are_compared_and_traced_on_both_servers_at_once(rack, measure, model, tmp_path):
    boards = rack.add("openssh"), rack.add("dropbear")
    before = [board.snapshot() for board in boards]
    for number in range(70):
        np.save(tmp_path / f"{number}.npy", np.full([1, 8, 8, 16], number / 70, np.float32))
    sides = {"model": model("tiny_fallback"), "against": {"model": model("tiny")}}
    run = on_boards(measure, rack, {**sides, "samples": tmp_path / "*.npy", **ONCE})
    cases = run.result["cases"]
    assert [case["id"].split("/")[1] for case in cases] == ["bench-1", "bench-2"], run
    on_host = measure({**sides, "samples": tmp_path / "*.npy", **ONCE, "trace": False})
    for case in cases:
        assert case["verdict"] == "fail" and fallbacks(case) == ["CUMSUM"], run
        (outputs,) = (check for check in case["checks"] if check["name"] == "outputs")
        assert outputs["evidence"] == on_host.check("outputs")["evidence"]
    for board, snapshot in zip(boards, before, strict=True):
        settles(board, snapshot)

    calls = rack.calls()
    assert sum("-N" in call for call in calls) == len(boards)
    assert all("-oBatchMode=yes" in call for call in calls)
    assert not any("host" in word.lower() for call in calls for word in call)
    assert not any(Path(call[call.index("-S") + 1]).parent.exists() for call in calls)


def test_names_arrive_as_text(rack, measure, tmp_path):
    board = rack.add("dropbear")
    folder = "a b 'c' $(touch made)"
    (board.root / "home/pi" / folder).mkdir()
    before = board.snapshot()
    (named := tmp_path / f"{AWKWARD}.bin").write_text("content")
    echo = 'printf "%s|" "$(cat "$1")" "$2" "$WORDS" "$1" >&2; exit 7'
    command = {"model": named, "command": ["sh", "-c", echo, "sh", "{model}", AWKWARD]}
    run = on_boards(
        measure, rack, {**command, "env": {"WORDS": AWKWARD}}, target={"folder": f"~/{folder}"}
    )
    assert f"content|{AWKWARD}|{AWKWARD}|/home/pi/{folder}/perfgate-1000/" in run.case["error"]
    settles(board, before)


@pytest.mark.parametrize("host", ["-V", "pi@-V", "bench-1 true", "bench-1;true", "%2dV@bench-1"])
def test_a_host_is_never_an_option_or_a_command(measure, tmp_path, host):
    run = measure(BRIEF, targets={"boards": {"type": "ssh", "host": host, "ssh": "/bin/false"}})
    assert run.status == 2 and f"'{host}' is not a host's name" in run.done.stderr


def test_each_trouble_names_its_remedy_and_stops_no_other_board(rack, measure, tmp_path):
    unknown, refusing = rack.add(is_known=False), rack.add("dropbear", takes_key=False)
    full, changed, good = rack.add(disk_bytes=MIB), rack.add(), rack.add("dropbear")
    changed.host_key = full.host_key
    rack.write_config()
    known, before = (rack.folder / "known_hosts").read_text(), full.snapshot()
    (tmp_path / "large").write_bytes(bytes(2 * MIB))
    run = on_boards(measure, rack, {**BRIEF, "files": [tmp_path / "large"]})
    errors = {case["serial"]: case.get("error") for case in run.result["cases"]}
    assert run.status == 3 and errors[good.host] is None, run
    assert (
        f"does not know the board's host key; run 'ssh {unknown.host}' once" in errors[unknown.host]
    )
    assert f"run 'ssh-copy-id {refusing.host}'" in errors[refusing.host]
    assert "No space left on device; free some space on the board" in errors[full.host]
    assert "the board's host key has changed" in errors[changed.host]
    assert (rack.folder / "known_hosts").read_text() == known
    settles(full, before)


def test_kept_files_are_pushed_again_only_if_they_were_cut(rack, measure, tmp_path):
    board = rack.add("dropbear")
    content = np.random.default_rng(0).bytes(3 * MIB + 1)
    (tmp_path / "large").write_bytes(content)

    def push():
        benchmark = {**BRIEF, "files": [tmp_path / "large"]}
        assert on_boards(measure, rack, benchmark, target={"keep_files": True}).status == 0
        (there,) = board.root.glob("var/tmp/*/files/*/large*")
        assert there.read_bytes() == content
        return there, there.stat().st_mtime_ns

    first = push()
    assert push() == first
    first[0].write_bytes(b"")  # as after a loss of power
    push()


def test_a_failed_call_costs_only_time(rack, measure):
    benchmark = {"command": ["echo", "took 1 ms"], "timing": LOGGED_TIMES, "trace": False}
    verdicts = fail_calls(measure, rack, rack.add("dropbear"), benchmark, "drop", "pass", 4, 3)
    assert set(verdicts) == {"pass"}


@pytest.mark.parametrize(("kind", "seen"), [("G", "first second"), ("K", "second")])
def test_a_queued_start_waits_until_the_one_before_answers_or_is_stopped(tmp_path, kind, seen):
    first = "echo done 0; read go && sleep 0.2 && echo first >>seen && echo done 0; read end"
    orders = [("S", 1, 1, first), ("G", 1, 0, "\n" * (kind == "G")), ("A", 1, 2, "")]
    orders += [("S", 2, 0, "echo second >>seen")] + [("K", 1, 0, "")] * (kind == "K")
    agent = [BINARY.with_name("perfgate-probe"), "--agent"]
    with subprocess.Popen(agent, stdin=subprocess.PIPE, cwd=tmp_path, text=True) as process:
        process.stdin.writelines(f"{k} {c} {n} {len(text)}\n{text}" for k, c, n, text in orders)
        process.stdin.flush()
        wait_until(lambda: (tmp_path / "seen").exists() and (tmp_path / "seen").stat().st_size > 6)
    assert (tmp_path / "seen").read_text().split() == seen.split()


def stuck_run(rack, board, folder):
    config = write_config(folder, [STUCK], targets={"boards": {"type": "ssh", "host": board.host}})
    return started("run", config, "--out", folder / "out", env={**rack.env, "TMPDIR": rack.folder})


def test_a_signal_leaves_the_board_as_it_was(rack, tmp_path):
    board = rack.add()
    before = board.snapshot()
    with stuck_run(rack, board, tmp_path) as process:
        wait_until(lambda: "sleep" in board.processes())
        process.send_signal(signal.SIGINT)
        assert Run(finish(process), tmp_path / "out").status == 3
    settles(board, before)


def test_a_second_run_waits_its_turn_and_tidies_up_after_a_killed_one(rack, measure, tmp_path):
    board = rack.add("dropbear")
    before = board.snapshot()
    with stuck_run(rack, board, tmp_path) as process:
        wait_until(lambda: "sleep" in board.processes())
        second = on_boards(measure, rack, BRIEF, target={"lock_timeout": "100ms"})
        assert "another perfgate has been using this device" in second.case["error"]
        assert "sleep" in board.processes()
        process.kill()
    assert on_boards(measure, rack, BRIEF).status == 0
    settles(board, before)


def test_a_shard_calls_only_its_own_board(rack, perfgate, tmp_path):
    board = rack.add("dropbear")
    targets = {
        "pi": {"type": "ssh", "host": board.host, "shard": 1},
        "jetson": {"type": "ssh", "host": "pi@bench-2", "shard": 2},
    }
    config = write_config(tmp_path, [{"name": "net", **BRIEF}], targets=targets)
    run = run_config(config, "--shard", "1/2", env=rack.env)
    assert (run.status, run.case["id"].split("/")[1]) == (0, "pi"), run
    assert {call[call.index("--") + 1] for call in rack.calls()} == {board.host}
    merged = perfgate("merge", run.folder, "--out", tmp_path / "night")
    assert merged.returncode == 3 and "pi@bench-2" in merged.stdout + merged.stderr


@pytest.mark.usefixtures("model")
def test_a_board_passes_the_checkup(rack, perfgate, tmp_path):
    board = rack.add("dropbear")
    before = board.snapshot()
    done = perfgate("devices", board.host, "--time", "1ms", "--json", env=rack.env, cwd=tmp_path)
    (listed,) = json.loads(done.stdout)["devices"]
    steps = {step["name"]: step["status"] for step in listed["steps"]}
    assert (done.returncode, steps["see operators"], steps["put back"]) == (0, "ok", "ok"), listed
    settles(board, before)
