"""A baseline's commit is run again where git can give it, and a history names its `bisect`."""

import json
import shlex
import shutil

import pytest
from harness import ROOT, run_perfgate

pytest_plugins = ["clones"]

BASELINE = "perfgate.baseline.json"
TIMED = {
    "command": ["./run.sh"],
    "timing": {"pattern": "took ([0-9.]+)", "unit": "ms"},
    "gates": {"peak_memory": False},
}
ONCE = "sampling.max_time=1ms"
SCRIPT = '#!/bin/sh\n. ./cost.sh\necho "took $((COST * ${SLOWNESS:-1}))"\n'


def config(keys, max_time="20s"):
    entry = {"name": "a", "trace": False, **keys}
    return json.dumps({"benchmarks": [entry], "sampling": {"max_time": max_time}}, default=str)


def accept(clone, run, *flags, **changes):
    """Accept it as a run on a quiet machine, or with other changes to its case."""
    result = run.result
    result["cases"][0] |= {"disturbance": 0, **changes}
    (run.folder / "result.json").write_text(json.dumps(result))
    return run_perfgate("accept", run.folder, "--baseline", BASELINE, *flags, cwd=clone.top)


def stored(clone):
    (entry,) = json.loads((clone.top / BASELINE).read_text())["cases"].values()
    return entry


def notes(run):
    return run.case.get("note", "")


def test_the_first_night_has_a_merge_gates_limit_and_a_slower_device_fails_nothing(clone):
    files = {"run.sh": SCRIPT, "cost.sh": "COST=100"}
    first = clone.commit({"perfgate.yaml": config(TIMED), **files})
    accept(clone, clone.run("--set", ONCE)[0])
    clone.commit({"README.md": "words"})
    run, _ = clone.run(SLOWNESS=2)
    assert run.status == 0 and run.case["git"]["old"] == first == stored(clone)["commit"], run
    assert "the device has changed" in repr(run) and "(+100%)" in notes(run)
    assert "the device has changed" in (run.folder / "summary.md").read_text()

    slower = clone.commit({"cost.sh": "COST=110"})
    run, _ = clone.run()
    found = run.check("latency")["evidence"]
    assert run.status == 1 and found["pairs"] and found["limit"] == 0.03, run
    assert "device has changed" not in notes(run) and f"--good {first[:12]} --bad HEAD" in repr(run)
    assert f"perfgate bisect {run.case['repeat'].split()[2]} --good" in run.case["notes"][1]
    assert run_perfgate("analyze", run.folder, cwd=clone.top).returncode == 1
    assert "--replace" in accept(clone, run).stderr and stored(clone)["commit"] == first
    assert "--replace" in accept(clone, run, disturbance=0.5).stdout
    assert stored(clone)["commit"] == first
    accept(clone, run, "--replace", disturbance=0.5)
    assert stored(clone)["commit"] == slower


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"commit": None}, "the baseline names no commit"),
        ({"commit": "0" * 40}, "this clone has no commit"),
        ({"fingerprint": "0" * 16}, "are not those that were accepted"),
        ({"uncommitted_changes": True}, "accepted with uncommitted changes"),
        ({}, "exited with status"),
    ],
)
def test_otherwise_the_stored_figures_judge_and_it_says_why(clone, change, why):
    files = {"perfgate.yaml": config(TIMED), "run.sh": SCRIPT, ".gitignore": "cost.sh"}
    clone.commit({**files, "cost.sh": "COST=100"})
    accept(clone, clone.run("--set", ONCE)[0])
    entry = {key: value for key, value in (stored(clone) | change).items() if value is not None}
    baseline = json.loads((clone.top / BASELINE).read_text())
    baseline["cases"] = dict.fromkeys(baseline["cases"], entry)
    clone.commit({BASELINE: json.dumps(baseline), "cost.sh": "COST=200", "README.md": "words"})
    run, _ = clone.run()
    assert run.status == 1 and run.check("latency")["evidence"]["baseline_runs"] == 1, run
    assert why in notes(run) and "against" not in run.case


def test_an_upgrade_of_packages_does_not_pass_as_a_change_of_the_device(clone):
    files = {"run.sh": SCRIPT, "cost.sh": "COST=100", "requirements.txt": "runtime==1"}
    clone.commit({"perfgate.yaml": config(TIMED), **files})
    accept(clone, clone.run("--set", ONCE)[0])
    clone.commit({"requirements.txt": "runtime==2"})
    run, _ = clone.run(SLOWNESS=2)
    assert run.status == 1 and "'requirements.txt' has changed" in notes(run), run


def test_a_machine_that_is_never_quiet_can_leave_a_commit_that_no_longer_serves(clone):
    clone.commit({"perfgate.yaml": config(TIMED, "1ms"), "run.sh": SCRIPT, "cost.sh": "COST=1"})
    accept(clone, clone.run()[0], disturbance=0.5)
    later = clone.commit({"requirements.txt": "runtime==2"})
    said = accept(clone, clone.run()[0], "--replace", disturbance=0.5).stdout
    assert stored(clone)["commit"] == later and f"measure commit {later[:12]}" in said


def test_a_build_that_holds_its_own_path_is_the_same_from_another_shell(clone):
    line = 'cat run.in >run.sh; echo "# built in $PWD" >>run.sh; chmod +x run.sh'
    files = {"run.in": SCRIPT, "cost.sh": "COST=100"}
    first = clone.commit({"perfgate.yaml": config(TIMED | {"build": line}), **files})
    accept(clone, clone.run("--set", ONCE, EDITOR="vi")[0])
    clone.commit({"cost.sh": "COST=110"})
    run, _ = clone.run(MAILTO="nobody")
    assert f"built commit {first[:12]}" in run.done.stderr
    assert run.status == 1 and run.case["git"]["old"] == first, run


def test_a_model_that_was_accepted_before_it_was_committed_is_found(clone, model):
    clone.commit({"perfgate.yaml": config({"model": "m.tflite"}, "1ms"), "m.tflite": "none yet"})
    clone.write({"m.tflite": model("lookup")})
    accept(clone, clone.run()[0])
    together = clone.commit()
    clone.commit({"m.tflite": model("layers_50")})
    run, _ = clone.run()
    assert run.case["git"]["old"] == together and run.check("latency")["evidence"]["pairs"], run
    assert "keeps no outputs" not in str(run.check("outputs"))


def test_a_released_baseline_gains_a_commit_and_loses_nothing(clone):
    shutil.copy(ROOT / "tests/fixtures/released/1/baseline.json", clone.top / BASELINE)
    before = json.loads((clone.top / BASELINE).read_text())["cases"]
    files = {"run.sh": SCRIPT, "cost.sh": "COST=100"}
    first = clone.commit({"perfgate.yaml": config(TIMED | {"name": "program"}, "1ms"), **files})
    run, _ = clone.run()
    assert "the baseline names no commit" in notes(run), run
    accept(clone, run, "--replace")
    after = json.loads((clone.top / BASELINE).read_text())["cases"]
    assert after.pop(run.case["id"])["commit"] == first and before.pop(run.case["id"])
    assert after == before != {}
    assert clone.run()[0].case["git"]["old"] == first


def test_a_step_in_the_history_names_its_bisection(clone, model):
    name = "night's.yaml"
    clone.commit({name: config({"model": model("lookup")}, "1ms")})
    result = clone.run(config=name)[0].result
    case, paths = result["cases"][0], []
    for night in range(24):
        result |= {"run_id": f"{night}", "started": f"2025-05-{night + 1:02}T00:00:00Z"}
        result["commit"] = f"{night:02}" * 20
        case["metrics"]["latency_ns"]["median"] = 1e6 * (1 + night // 8) + night % 2
        version = "2.3.0" if night < 16 else "2.4.1"
        case["workload"] |= {"runtime_version": version, "fingerprint": f"{night // 8 + 1}0"}
        paths.append(clone.top / f"{night}.json")
        paths[-1].write_text(json.dumps(result))
    run_perfgate("history", "add", *paths, cwd=clone.top)
    text = run_perfgate("history", "--html", "page.html", cwd=clone.top).stdout
    lines = [
        shlex.split(line.split("find it")[1]) for line in text.split("\n") if "find it" in line
    ]
    start, end = ["perfgate", "bisect", name, "--good"], ["--filter", case["id"]]
    assert lines == [
        [*start, "07" * 6, "--bad", "08" * 6, *end],
        [*start, "2.3.0", "--bad", "2.4.1", "--runtime", *end],
    ], text
    assert "--bad 2.4.1 --runtime" in (clone.top / "page.html").read_text()
