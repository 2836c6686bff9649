"""`perfgate bisect` on real repositories and runtimes. The search's rates have a unit test."""

import json
import signal

import pytest
from android.runs import PHONES
from harness import finish, run_perfgate, started, wait_until

pytest_plugins = ["android.fixtures", "clones"]
# The workload prints its own figures, so that nothing here depends on this machine's speed.
PRINTED = {
    "name": "app",
    "command": ["sh", "bench.sh"],
    "timing": {"pattern": "took ([0-9.]+) ms", "unit": "ms"},
    "metrics": {"speed": {"pattern": "([0-9.]+) img/s", "unit": "img/s", "better": "higher"}},
    "gates": {"peak_memory": "off"},
    "trace": False,
}
SUBJECT = "<b>Use</b> a | pipe, @all"


def config(*benchmarks):
    return json.dumps({"benchmarks": benchmarks})


def script(number, took=10, speed=100):
    return f"# {number}\necho took {took} ms, {speed} img/s\n"


def bisect(clone, commits, *flags, out="out", **how):
    words = ["bisect", "perfgate.yaml", "--good", commits[0], "--bad", commits[-1], *flags]
    how = {"cwd": clone.top, "env": clone.environment, **how}
    return run_perfgate(*words, "--out", clone.top.parent / out, **how)


def result_in(folder):
    return json.loads((folder / "bisect.json").read_text())


def ends_of(blames):
    return [(blame["good"], blame["bad"]) for blame in blames]


def test_a_step_and_one_among_broken_commits_are_found_after_an_interruption(clone):
    benchmark = {**PRINTED, "build": "test ! -e broken"}
    commits = [clone.commit({"perfgate.yaml": config(benchmark), "bench.sh": script(0)})]
    commits.append(clone.commit({"notes.md": "no workload reads this"}))
    clone.write({"bench.sh": script(2, speed=80)})
    clone.git("commit", "-qam", SUBJECT)
    commits.append(clone.git("rev-parse", "HEAD"))
    commits.append(clone.commit({"broken": ""}))
    commits.append(clone.commit({"broken": None, "bench.sh": "exit 9\n"}))
    commits.append(clone.commit({"bench.sh": script(5, speed=60)}))
    clone.write({"bench.sh": "an edit of the user's"})
    out, flags = clone.top.parent / "out", ("--good", commits[0], "--bad", "HEAD", "--out")

    with started(
        "bisect", "perfgate.yaml", *flags, out, cwd=clone.top, env=clone.environment
    ) as run:
        wait_until((out / "comparisons/02").exists)
        run.send_signal(signal.SIGINT)
        cut = finish(run)
    assert cut.returncode == 3 and "run the same command again" in cut.stderr
    assert not (out / "bisect.json").exists()
    (ends,) = out.glob("comparisons/01/cases/*/samples.json")
    measured = ends.read_bytes()

    done = bisect(clone, commits)
    assert done.returncode == 0, done.stderr
    assert ends.read_bytes() == measured
    result = result_in(out)
    assert (result["outcome"], result["check"], result["unit"]) == ("found", "speed", "img/s")
    assert ends_of(result["culprits"]) == [(commits[1], commits[2])]
    assert result["culprits"][0]["change"] == pytest.approx(-0.2)
    assert ends_of(result["ranges"]) == [(commits[2], commits[5])]
    assert result["ranges"][0]["kind"] == "skipped"
    versions = result["versions"]
    assert [each.get("level") for each in versions] == pytest.approx([100, 100, 80, None, None, 60])
    assert versions[1]["same_as"] == commits[0]
    assert "does not build" in versions[3]["skipped"] and "status 9" in versions[4]["skipped"]
    assert f"Culprit: commit {commits[2][:12]}: {SUBJECT}" in done.stdout
    for name in ("report.html", "summary.md"):
        assert commits[2][:12] in (out / name).read_text()
        assert "<b>" not in (out / name).read_text()
        assert "-&#62;" not in (out / name).read_text()
    assert (out / result["culprits"][0]["run_folder"] / "report.html").exists()
    assert clone.git("status", "--porcelain") == "M bench.sh"


def test_a_fallback_is_sought_in_the_case_that_has_one(clone, model):
    untimed = {"gates": {"latency": "off", "peak_memory": "off"}, "sampling": {"max_time": "1ms"}}
    benchmarks = [{"name": name, "model": f"{name}.tflite", **untimed} for name in ("a", "b")]
    files = {"perfgate.yaml": config(*benchmarks), "a.tflite": model("tiny")}
    commits = [clone.commit({**files, "b.tflite": model("tiny")})]
    commits += [clone.commit({"README": str(number)}) for number in range(4)]
    commits += [clone.commit({"b.tflite": model("tiny_fallback")}), clone.commit()]
    done = bisect(clone, commits, "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["case"].startswith("b/") and result["check"] == "delegate_fallback"
    assert ends_of(result["culprits"]) == [(commits[4], commits[5])]
    assert "CUMSUM" in " ".join(result["culprits"][0]["because"])
    assert result["comparisons"] == 2
    assert [each.get("same_as") for each in result["versions"][4:]] == [
        commits[3],
        None,
        commits[5],
    ]

    out = clone.top.parent / "out"
    (out / "comparisons/02/mine.txt").write_text("kept")
    unchanged = bisect(clone, commits[:4])
    assert unchanged.returncode == 0 and "Nothing to find" in unchanged.stdout
    assert (result_in(out)["outcome"], result_in(out)["culprits"]) == ("unchanged", [])
    assert [path.name for path in (out / "comparisons").glob("*/*")] == ["mine.txt"]

    assert bisect(clone, commits[::-1]).returncode == 2 and (out / "report.html").exists()
    (out / "summary.md").write_text("the user's own")
    refused = bisect(clone, commits)
    assert refused.returncode == 2 and "summary.md' is not a summary" in refused.stderr
    assert (out / "bisect.json").exists()


def test_on_a_phone_ends_within_one_percent_stop_it_and_a_step_is_found(clone, lab):
    lab.add()
    benchmark = {**PRINTED, "files": ["bench.sh"]}
    top = json.dumps({"benchmarks": [benchmark], "targets": {"phones": PHONES}})
    commits = [clone.commit({"perfgate.yaml": top, "bench.sh": script(0)})]
    commits += [clone.commit({"bench.sh": script(n, took=10 + n / 40)}) for n in (1, 2)]
    env = {**clone.environment, **lab.env}
    done = bisect(clone, commits, "--json", env=env)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["outcome"], result["culprits"], result["comparisons"]) == ("unchanged", [], 1)
    assert result["change"] == pytest.approx(0.005) and "pixel-8" in result["case"]

    commits += [clone.commit({"bench.sh": script(3, took=took)}) for took in (14, 12)]
    done = bisect(clone, commits[2:], "--json", env=env)
    result = json.loads(done.stdout)
    assert ends_of(result["culprits"]) == [(commits[2], commits[3])]
    assert f"better in {commits[4][:12]} than in {commits[3][:12]}" in result["notes"][0]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--good HEAD", "needs a good version and a bad one"),
        ("--good 1.19.2 --bad 1.32.0", "without --runtime, --good and --bad name commits"),
        ("--good 1.19.2 --bad 1.32.0 --runtime", "leave out --runtime"),
        ("--good HEAD --bad HEAD~", "--good and --bad are swapped"),
        ("--good HEAD~ --bad HEAD --check sped", "did you mean 'speed'?"),
    ],
)
def test_a_mistake_is_met_with_the_next_step(clone, flags, words):
    for number in range(2):
        clone.commit({"perfgate.yaml": config(PRINTED), "bench.sh": script(number)})
    done = run_perfgate(
        "bisect", "perfgate.yaml", *flags.split(), cwd=clone.top, env=clone.environment
    )
    assert done.returncode == 2 and words in done.stderr, done.stderr
    assert not (clone.top / "perfgate-bisect").exists()
