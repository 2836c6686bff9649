"""With `against: {git: ...}`, the other side is that revision's own entry of the config."""

import pytest
from clones import MAIN, config, says
from harness import run_perfgate
from onnx_files import matmul

pytest_plugins = ["clones", "runtime_parts"]

SCRIPT = {"run.sh": says('"$@" $MODE')}
SHOW = {"command": ["sh", "-c", 'cat "$0" >>"$SEEN"', "{model}"]}


def running(*words, **keys):
    return {"command": ["./run.sh", *words], **keys}


def changing(clone, before, after, *flags):
    clone.change({**SCRIPT, "perfgate.yaml": before}, {"perfgate.yaml": after})
    return clone.run(*flags)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"delegate": "xnnpack"}, {"delegate": "none"}),
        ({}, {"threads": 2}),
        ({"runtime_version": "2.3.0"}, {"runtime_version": "2.4.1"}),
        ({"seed": 3}, {"seed": 4}),
    ],
)
def test_a_changed_setting_is_compared(clone, model, before, after):
    old = clone.change(
        {"m.tflite": model("lookup"), "perfgate.yaml": config({"model": "m.tflite", **before})},
        {"perfgate.yaml": config({"model": "m.tflite", **after})},
    )
    run, _ = clone.run("--skip-unchanged")
    assert before.items() <= run.case["against"]["workload"].items(), run
    assert after.items() <= run.case["workload"].items()
    assert run.case["against"]["workload"]["threads"] == 1
    assert run.case["git"]["old"] == old and "byte for byte" not in repr(run)


def test_anchors_and_defaults_of_variables_are_the_revisions(clone):
    text = """x-common: &common {env: {MODE: "${UNSET:-%s}"}, trace: false}
sampling: {max_time: 1ms}
benchmarks: [{<<: *common, name: a, command: [./run.sh], against: {git: main}}]"""
    assert changing(clone, text % "old", text % "new")[1] == {"old", "new"}


def test_only_the_revisions_side_is_read_and_gates_are_todays(clone):
    before = config(
        running("old", against=None, gates={"latency": {"budget": "1ns"}, "bygone": 1}),
        running("${UNSET}", name="b"),
        waivers=[{"case": "a", "check": "latency", "reason": "known", "expires": "2999-01-01"}],
    )
    run, seen = changing(clone, before, config(running("new", gates={"latency": "off"})))
    assert seen == {"old", "new"} and run.case["verdict"] != "fail", run
    assert run.case["git"]["old_waivers"][0]["reason"] == "known"


def test_a_merged_waiver_does_not_cover_a_second_regression(clone):
    def taking(ms, *reasons):
        timing = {"pattern": "took ([0-9]+)", "unit": "ms"}
        keys = {"command": ["echo", f"took {ms}"], "timing": timing}
        waiver = {"case": "a", "check": "latency", "expires": "2999-01-01"}
        text = config(
            {**keys, "sampling": {"max_time": "20s"}, "gates": {"peak_memory": "off"}},
            waivers=[{**waiver, "reason": reason} for reason in reasons],
        )
        return {"perfgate.yaml": text}

    clone.change(taking(100, "unrelated"), taking(156, "a larger head"))
    run, _ = clone.run()
    assert (run.status, run.check("latency")["waiver"]["reason"]) == (0, "a larger head"), run
    clone.git("branch", "-f", "main", "change")
    clone.commit(taking(190, "a larger head"))
    run, _ = clone.run()
    assert run.status == 1 and "was for an earlier change" in " ".join(run.done.stdout.split()), run
    clone.commit(taking(190, "a larger head", "a larger neck"))
    assert clone.run()[0].status == 0


def test_set_holds_for_both_sides_and_against_for_the_other(clone):
    before = config(running("old", "{threads}", threads=1, env={"MODE": "x", "KEPT": "k"}))
    after = config(running("new", "{threads}", threads=2, env={"MODE": "y"}))
    flags = ("--set", "benchmarks.a.threads=4", "--set", "env.OTHER=1")
    assert changing(clone, before, after, *flags)[1] == {"old 4 x", "new 4 y"}
    assert clone.run("--set", "against.threads=3")[1] == {"old 3 x", "new 2 y"}
    assert clone.run("--set", "env={MODE: z}")[1] == {"old 1 z", "new 2 z"}


@pytest.mark.parametrize(
    ("before", "after", "others"),
    [
        ([1, 2], [2, 1], [2, 1]),
        ([1, 2], [1, 4], [1, 2]),
        (1, [1, 2], [1, None]),
        ([1, 2], 2, [2]),
        ([1, 2, 3], [4, 2, 5], [1, 2, 3]),
    ],
)
def test_each_value_of_a_sweep_meets_its_own(clone, before, after, others):
    run, _ = changing(
        clone, *(config(running("{threads}", threads=each)) for each in (before, after))
    )
    for case, other in zip(run.result["cases"], others, strict=True):
        assert case.get("against", {}).get("workload", {}).get("threads") == other, run
        assert case["git"].get("new_benchmark", False) == (other is None)


def test_entries_of_one_name_are_told_apart(clone):
    def entries(word):
        return [running(word, "{threads}", threads=count) for count in (1, 2)]

    run, _ = changing(clone, config(*entries("old")), config(*reversed(entries("new"))))
    assert [case["against"]["workload"]["threads"] for case in run.result["cases"]] == [2, 1]


@pytest.mark.parametrize("name", ["a", "renamed"])
@pytest.mark.parametrize("path", ["perfgate.yaml", "ci/gate.yml"])
def test_renames_of_the_model_the_config_and_the_benchmark_are_followed(clone, name, path):
    up = "../" * path.count("/")
    clone.change(
        {"v1.bin": "old\n", "perfgate.yaml": config({**SHOW, "model": "v1.bin"})},
        {"v1.bin": None, "models/v2.bin": "new\n", "perfgate.yaml": None}
        | {path: config({**SHOW, "name": name, "model": f"{up}models/v2.bin"})},
    )
    run, seen = clone.run(config=path)
    assert seen == {"old", "new"}, run


def test_a_rename_is_followed_for_a_config_that_git_does_not_hold(clone):
    clone.change({"v1.bin": "old\n"}, {"v1.bin": None, "v2.bin": "new\n"})
    clone.write({"perfgate.yaml": config({**SHOW, "model": "v2.bin"})})
    assert clone.run()[1] == {"old", "new"}


def test_a_benchmark_that_the_change_adds_is_green(clone):
    kept = running("kept", name="kept")
    run, seen = changing(clone, config(kept), config(kept, running("new")), "--filter", "^a/")
    assert (run.status, seen, run.case["git"]["new_benchmark"]) == (0, {"new"}, True), run


def test_a_config_that_the_change_adds_is_green(clone):
    clone.change({"run.sh": "#!/bin/false"}, {**SCRIPT, "perfgate.yaml": config(running("new"))})
    run, seen = clone.run()
    assert (run.status, seen, run.case["git"]["new_benchmark"]) == (0, {"new"}, True), run


def test_a_revision_from_before_the_config_still_lends_its_model(clone):
    clone.change({"m": "old\n"}, {"m": "new\n", "perfgate.yaml": config({**SHOW, "model": "m"})})
    assert clone.run()[1] == {"old", "new"}


@pytest.mark.parametrize(
    ("before", "words"),
    [
        (config({"name": "gone", "command": ["true"]}), "its benchmark 'gone' is gone"),
        ("benchmarks: [", "not valid YAML"),
        (config(running("${UNSET}")), "UNSET is not set"),
        (config({"model": "absent.tflite"}), "has no 'absent.tflite'"),
        (config({"model": "run.sh", "runtime": "static"}), "uses the runtime static"),
    ],
)
def test_what_cannot_be_compared_is_not_green(clone, before, words):
    run, seen = changing(clone, before, config(running("new")))
    assert words in run.case["git"]["not_comparable"] and seen == {"new"}
    assert run.status == 4, run


def test_a_runtime_that_only_the_revision_needs_is_named(clone, model):
    keys = {"model": model("lookup")}
    run, _ = changing(clone, config({**keys, "runtime_version": "2.2.9"}), config(keys))
    assert run.status == 2 and "a at commit" in run.done.stderr and "2.2.9" in run.done.stderr


@pytest.mark.usefixtures("onnxruntime")
@pytest.mark.parametrize("location", ["w.bin", "data/other.bin"])
def test_outside_weights_are_the_revisions(clone, location):
    old = matmul(clone.top / "net.onnx", "w.bin", "subgraph").stat().st_size
    clone.commit({"perfgate.yaml": config({"model": "net.onnx"})})
    assert clone.run("--skip-unchanged")[0].case["unchanged"]
    graph = (clone.top / "net.onnx").stat().st_size
    clone.write({"w.bin": None})
    matmul(clone.top / "net.onnx", location, "subgraph", padding=5000)
    run, _ = clone.run("--skip-unchanged")
    assert run.case["against"]["facts"]["model_size_bytes"] == graph + old, run
    assert run.case["facts"]["model_size_bytes"] > 5000


def test_a_branch_that_has_moved_on_is_taken_where_the_change_left_it(clone):
    fork = clone.change(
        {**SCRIPT, "perfgate.yaml": config(running("old"))},
        {"perfgate.yaml": config(running("new"))},
    )
    clone.git("checkout", "-q", "main")
    tip = clone.commit({"perfgate.yaml": config(running("later"))})
    clone.git("checkout", "-q", "change")
    run, seen = clone.run()
    assert (seen, run.case["git"]["old"]) == ({"old", "new"}, fork)
    assert clone.run("--set", f"against.git={tip}")[1] == {"later", "new"}


def test_two_revisions_are_compared_with_each_other(clone):
    commits = [
        clone.commit({**SCRIPT, "perfgate.yaml": config(running(word))})
        for word in ("first", "second", "third")
    ]
    flags = ("--set", f"git={commits[1]}", "--set", f"against.git={commits[0]}")
    assert clone.run(*flags)[1] == {"first", "second"}


def test_an_entry_that_names_a_revision_is_followed_to_it(clone):
    first, second = (clone.commit({"m": f"{word}\n"}) for word in ("first", "second"))
    before, after = (config({**SHOW, "model": "m", "git": each}) for each in (first, second))
    assert changing(clone, before, after)[1] == {"first", "second"}


@pytest.mark.real_timing
def test_init_compares_with_the_main_branch_and_is_green_at_first(clone, model):
    clone.commit({"net.tflite": model("layers_50")})
    clone.git("checkout", "-qb", "change")
    run_perfgate("init", "net.tflite", cwd=clone.top, env=clone.environment)
    assert (
        f'{{git: "${{PERFGATE_BASE:-{MAIN["git"]}}}"}}' in (clone.top / "perfgate.yaml").read_text()
    )
    run, _ = clone.run("--set", "sampling.max_time=100ms")
    assert run.status == 0, run
    clone.commit({"net.tflite": model("fallback")})
    run, _ = clone.run("--set", "sampling.max_time=100ms")
    assert run.check("delegate_fallback")["status"] == "fail", run
