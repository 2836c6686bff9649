"""What people paste into problem reports gets the right answer, and no figure that it lacks."""

import json

import pasted
import pytest
import recordings
from analysis import Analysis, analyze, inspect
from harness import run_perfgate
from makers import FIXTURES
from pasted import REPLACING, STATIC_ONLY, applied, atrace, launch, launches, profile, table

MS = 1_000_000
EXTERNAL = "External delegate path: [/usr/lib/libnpu.so]\nEXTERNAL delegate created.\n"
XNNPACK_CREATED = "INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\n"


def shown(text, command="analyze"):
    return " ".join(run_perfgate(command, "-", input=text.encode()).stdout.split())


def fallback(text):
    run = analyze(text.encode())
    return run.status, run.check("delegate_fallback")


@pytest.fixture
def against(tmp_path):
    def run(new, old, *flags):
        (tmp_path / "old").write_text(old)
        return analyze(new.encode(), "--against", tmp_path / "old", *flags)

    return run


@pytest.mark.parametrize(
    ("node", "says"),
    [
        ("Vx Delegate", ""),
        ("Vx Delegate", REPLACING.format("9 out of 9", "Vx Delegate", 1)),
        ("TfLiteArmNnDelegate", ""),
        ("armnn_delegate", ""),
        ("TfLiteQnnDelegate", REPLACING.format("9 out of 9", "TfLiteQnnDelegate", 1)),
        ("EthosuDelegate", "EthosuDelegate: 1 nodes delegated out of 1 nodes with 1 partitions.\n"),
        (
            "NeutronDelegate",
            "NeutronDelegate delegate: 9 nodes delegated out of 9 nodes with 1 partitions.\n",
        ),
        ("Teflon Delegate", ""),
        ("TfLiteGpuDelegateV2", ""),
        ("TfLiteXNNPackDelegate", ""),
        ("tidl_subgraph", "Number of subgraphs:1 , 9 nodes delegated out of 9 nodes\n"),
    ],
)
def test_any_makers_external_delegate_is_one(node, says):
    status, check = fallback(
        launch(10, EXTERNAL + says + applied("EXTERNAL"), profile((node, 10, 9)))
    )
    assert (status, check["status"], check["evidence"]["partitions"]) == (0, "pass", 1)
    assert check["message"].startswith("every operator runs on ")


@pytest.mark.parametrize("node", ["Vx Delegate", "npu_graph"])
def test_what_an_external_delegate_leaves_is_named(node):
    says = EXTERNAL + "WARNING: Fallback unsupported op 36 to TfLite\n" + applied("EXTERNAL", 1)
    status, check = fallback(launch(10, says, profile((node, 8, 9), ("GATHER", 2, 8))))
    assert (status, check["evidence"]["time_ns"]) == (0, 2 * MS)
    assert check["next"].startswith("replace GATHER")


def test_xnnpack_may_be_asked_to_take_what_an_external_delegate_leaves():
    says = "Use xnnpack: [1]\n" + EXTERNAL + applied("EXTERNAL")
    assert fallback(launch(10, says, profile(("Vx Delegate", 10, 9))))[1]["status"] == "pass"


def test_one_compiled_node_is_not_the_lesser_part_of_a_model():
    says = "Ethos-U Operator Delegate delegate: 1 nodes delegated out of 3 nodes with 1 partitions."
    _, check = fallback(launch(10, says + "\n" + applied("EXTERNAL", 1)))
    assert check["message"] == "2 of 3 operators fall back from Ethos-U to the CPU"
    assert "most of the model" not in check["next"]


def test_an_external_delegate_that_took_nothing_still_fails():
    says = (
        EXTERNAL
        + "Though EXTERNAL delegate is explicitly applied, the model graph will not be executed\n"
    )
    assert fallback(launch(10, says, profile(("TfLiteXNNPackDelegate", 10, 9))))[0] == 1


def test_with_no_delegate_on_either_side_nothing_has_fallen_back(against):
    old = launches(10, after=profile(("CONV_2D", 10, 0)))
    new = launches(12, after=profile(("CONV_2D", 10, 0), ("TILE", 2, 1)))
    run = against(new, old)
    assert run.check("delegate_fallback")["status"] == "warn"
    assert [c["kind"] for c in run.check("latency")["evidence"]["causes"]] == ["operators_added"]


def test_nor_has_it_between_two_undelegated_models(perfgate):
    run = Analysis(
        perfgate(
            "analyze",
            FIXTURES / "pte/portable.pte",
            "--against",
            FIXTURES / "pte/scale.pte",
            "--json",
        )
    )
    assert run.check("delegate_fallback")["status"] == "warn"


def test_a_delegate_that_is_lost_fails_and_says_so(against):
    old = launch(10, after=profile(("TfLiteXNNPackDelegate", 10, 9)))
    check = against(launch(10, after=profile(("CONV_2D", 10, 0))), old).check("delegate_fallback")
    assert check["status"] == "fail" and check["message"].endswith(
        "but the old version used a delegate"
    )


def test_a_loop_is_shown_with_its_body_and_not_added_to_it():
    tables = (
        profile(("WHILE", 9, 0), ("TANH", 1, 1))
        + "Subgraph (index: 2, name: body) profile:\n"
        + table(("MUL", 0.2, 0, 40))
    )
    log = launch(10, "Warning: Dropping ProfileBuffer event.\n", tables)
    assert fallback(log)[1]["evidence"]["time_ns"] == 10 * MS
    assert "9.00 ms (90% of an inference) with the operators inside it" in shown(log)
    assert "the profiler dropped events" in shown(log)


def test_nor_are_a_delegates_kernels_inside_a_loop():
    tables = profile(("WHILE", 10, 0)) + "Delegate internal:\n" + table(("Add (ND)", 7, None))
    assert fallback(launch(10, after=tables))[1]["evidence"]["time_ns"] == 3 * MS


@pytest.mark.parametrize(
    "log",
    [
        launch(10, after=profile(("ADD", 10, 0)) + profile(("MUL", 11, 0))),
        launch(10, after=profile(("ADD", 10, 0)) + table(("MUL", 11, 0))),
        launch(10, after=profile(("ADD", 10, 0)))
        + launch(11, after=profile(("MUL", 11, 0)), model="b").removeprefix("STARTING!\n"),
    ],
    ids=["another profile", "another table", "no banner"],
)
def test_a_profile_belongs_to_its_own_launch(log):
    cases = analyze(log.encode()).cases
    assert [[o["name"] for o in case["slowest_operators"]] for case in cases] == [["ADD"], ["MUL"]]
    assert [case["metrics"]["latency_ns"]["median"] for case in cases] == [10 * MS, 11 * MS]


@pytest.mark.parametrize("foreign", [profile(("ADD", 60, 0)), profile(("ADD", 2, 0), count=480)])
def test_a_profile_that_cannot_be_of_the_launch_above_it_stands_alone(foreign):
    timed, profiled = analyze(launch(10, after=foreign).encode()).cases
    assert not timed.get("slowest_operators") and profiled["slowest_operators"]
    assert not timed["metrics"]["latency_ns"].get("traced")


def test_another_apps_lines_do_not_join_a_benchmark():
    first, rest = launch(10, applied("GPU")).split("Running", 1)
    other = recordings.in_logcat(
        REPLACING.format("1 out of 9", "TfLiteNnapiDelegate", 3), "I/{tag}( 77): {text}"
    )
    own = [recordings.in_logcat(part, "I/{tag}( 40): {text}") for part in (first, "Running" + rest)]
    assert "second_delegate" not in inspect(own[0] + other + own[1])["runs"][0]["delegation"]


def quoted(text, mark="> "):
    return "".join(mark + line for line in text.splitlines(keepends=True))


PASTES = {
    "quoted": quoted,
    "quoted twice": lambda text: quoted(text, ">> "),
    "fenced": lambda text: f"```text\n{text.rstrip()}\n```\n",
    "both, from Windows": lambda text: (
        "\ufeff" + quoted(f"~~~\n{text.rstrip()}\n~~~\n").replace("\n", "\r\n")
    ),
}
TEXTS = {
    "log": recordings.BENCHMARK_RUN + recordings.text_profile().decode(),
    "logcat": recordings.in_logcat(recordings.BENCHMARK_RUN).decode(),
    "atrace": atrace([5] * 8),
    "JSON": pasted.onnxruntime(900, 800, provider="CPUExecutionProvider"),
    "CSV": recordings.qnn_csv().decode(),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_quoted_and_fenced_text_reads_as_the_plain_text_does(kind):
    plain = inspect(TEXTS[kind].encode())
    for name, paste in PASTES.items():
        assert inspect(paste(TEXTS[kind]).encode()) == plain, name


@pytest.mark.parametrize("kind", ["log", "JSON"])
def test_prose_may_surround_a_fence(kind):
    report = f"It got slow [1], see:\n\n```\n{TEXTS[kind]}\n```\n\nAny idea?\n"
    assert inspect(report.encode()) == inspect(TEXTS[kind].encode())


def test_a_log_may_be_indented_or_quoted_far_down():
    plain = inspect(TEXTS["logcat"].encode())
    for paste in (quoted(TEXTS["logcat"], "    "), "words\n" * 900 + quoted(TEXTS["logcat"])):
        assert inspect(paste.encode()) == plain


@pytest.mark.parametrize("second", [("TfLiteXNNPackDelegate", 7, 9), ("Add (ND)", 7, None)])
def test_a_second_delegates_partition_is_no_operator_to_replace(second):
    says = "Use NNAPI: [1]\n" + applied("NNAPI", 1) + XNNPACK_CREATED
    _, check = fallback(launch(10, says, profile(("TfLiteNnapiDelegate", 3, 8), second)))
    assert check["message"].startswith(
        "1 XNNPACK partition of unknown operators falls back from nnapi to the CPU, taking 7.00 ms"
    )
    assert check["next"].startswith(
        "to see which operators those are, run again with --use_xnnpack=false"
    )


@pytest.mark.parametrize("after", ["", profile(("CONV_2D", 10, 0))], ids=["timed", "profiled"])
def test_a_model_that_xnnpack_rejects_needs_static_shapes(after):
    status, check = fallback(launch(10, XNNPACK_CREATED + STATIC_ONLY, after))
    assert (status, check["status"]) == (0, "warn")
    assert check["next"].startswith("make the model's shapes static: XNNPACK rejected")


NNAPI_CREATED = "Created TensorFlow Lite delegate for NNAPI.\n"
REFUSED = "WARNING: Operator PAD (v2) refused by NNAPI delegate: OP Version different from 1\n"


@pytest.mark.parametrize(
    "log",
    [
        launch(10, "Use NNAPI: [1]\n" + REFUSED * 3 + applied("NNAPI", 2)),
        NNAPI_CREATED + REFUSED * 3,
    ],
    ids=["benchmark", "app"],
)
def test_nnapis_refusals_are_named_once(log):
    status, check = fallback(log)
    assert (status, check["because"]) == (
        0,
        ["PAD falls back; the delegate refused it: OP Version different from 1"],
    )
    assert check["next"].startswith("replace PAD")


def test_refusals_that_only_the_new_log_prints_are_not_new(against):
    old = launch(10, applied("NNAPI", 2))
    run = against(launch(10, REFUSED + applied("NNAPI", 2)), old)
    assert run.check("delegate_fallback")["status"] != "fail"


FLEX = (
    "Created TensorFlow Lite delegate for select TF ops.\n"
    "TfLiteFlexDelegate delegate: {} nodes delegated out of 90 nodes with 2 partitions.\n"
)
RESTORED = "Restored original execution plan after delegate application failure.\n"
ON_XNNPACK = REPLACING.format("88 out of 90", "TfLiteXNNPackDelegate", 3)
APPS = {
    "Flex": (FLEX.format(4), 0, "Flex runs 4 operators on the CPU", "without SELECT_TF_OPS"),
    "Flex beside another": (
        FLEX.format(2) + ON_XNNPACK,
        0,
        "2 of the model's operators are TensorFlow",
    ),
    "Arm NN": ("Operator WHERE [109] is not supported by armnn_delegate.\n", 0, "replace WHERE"),
    "old Hexagon": (
        "Hexagon delegate: 60 nodes delegated out of 64 nodes.\n",
        0,
        "4 of 64 operators fall back from hexagon",
    ),
    "NNAPI's error": (
        NNAPI_CREATED
        + "NN API returned error ANEURALNETWORKS_BAD_DATA at line 9 while adding operation.\n"
        + RESTORED,
        1,
        "nnapi ran nothing",
        "ANEURALNETWORKS_BAD_DATA",
    ),
    "a dynamic model": (
        "Created TensorFlow Lite delegate for GPU.\n" + STATIC_ONLY,
        1,
        "gpu ran nothing",
        "shapes static",
    ),
    "no NPU": (
        "[npu_registry.cc:34] NPU accelerator could not be loaded and registered.\n" + ON_XNNPACK,
        0,
        "the whole model runs on the CPU (XNNPACK): no NPU or GPU delegate ran",
    ),
    "an idle delegate": (NNAPI_CREATED + ON_XNNPACK, 0, "a delegate for nnapi was created, but"),
    "an idle Flex": (FLEX.format(0), 3, "but not what it ran"),
    "too little": (NNAPI_CREATED, 3, "but not what it ran", "tflite:V"),
}


@pytest.mark.parametrize("app", APPS)
def test_an_apps_own_messages(app):
    log, status, *phrases = APPS[app]
    done = run_perfgate("analyze", "-", input=recordings.in_logcat(log))
    assert done.returncode == status, done
    for phrase in phrases:
        assert phrase in " ".join(done.stdout.split())


def test_more_operators_in_flex_fail(against):
    assert [against(FLEX.format(count), FLEX.format(4)).status for count in (4, 5)] == [0, 1]


def test_a_trace_that_never_settles_gives_no_steady_figure():
    trace = atrace([60 + 200 * 0.95**number for number in range(44)])
    for command in ("analyze", "inspect"):
        assert "no steady figure" in shown(trace, command)
    assert "it went from 260 ms to 8" in shown(trace) and "p90" not in shown(trace)


@pytest.mark.parametrize(
    ("times", "words"),
    [
        ([4, 5, 4.01, 5.01] * 20, "two groups, near 4.0"),
        ([180] + [9] * 20, "the first inference took 180 ms"),
        ([5] * 300 + [7] * 700, "latency drifted by +40%"),
        ([5 + number / 10 for number in range(60)], "still getting slower at the end"),
    ],
    ids=["modes", "first", "step", "ramp"],
)
def test_a_trace_gets_the_notes_that_runs_get(times, words):
    (note,) = analyze(atrace(times).encode()).case["notes"]
    assert words in note


def test_a_steady_trace_gets_none():
    assert not analyze(atrace([5, 5.02, 5.01] * 20).encode()).case.get("notes")


def test_lines_and_ends_that_mean_nothing_are_counted():
    header, begin, end, *rest = atrace([5] * 6).splitlines(keepends=True)
    trace = "".join([header, end.replace("50.0", "49.0"), begin, "what?\n\n", end, *rest])
    assert "1 slice end with no beginning; 1 line not understood" in shown(trace, "inspect")
    assert analyze(trace.encode()).status == 0


def test_a_trace_lasts_until_its_last_slice_ends():
    slices = [
        {"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": ts, "dur": us}
        for ts, us in ((0, 7000), (5, 9))
    ]
    assert inspect(json.dumps(slices).encode())["duration_ns"] == 7 * MS


def test_an_old_profile_claims_no_provider_and_no_threads():
    run = analyze(pasted.onnxruntime(900, 800).encode())
    assert "thread" not in run.case["title"]
    assert run.check("delegate_fallback")["status"] == "not_checked"
    assert "the execution provider and the thread count are unknown" in run.case["note"]


@pytest.mark.parametrize("command", ["analyze", "inspect"])
def test_time_in_no_node_is_unattributed(command):
    text = pasted.onnxruntime(5000, 1000, provider="CUDAExecutionProvider")
    assert "80% of an inference is spent outside all operators" in shown(text, command)


def test_several_launches_a_side_give_a_verdict(against):
    slower = against(launches(15), launches(10))
    assert (slower.status, slower.case["launches"]) == (1, 6)
    assert slower.check("latency")["evidence"]["change"] == pytest.approx(0.5)
    assert against(launches(10), launches(10)).status == 0
    few = against(launches(15, 2), launches(10))
    assert few.status == 4 and "append each output" in few.check("latency")["next"]


def test_launches_may_be_in_many_files(perfgate, tmp_path):
    for side, ms in (("old", 10), ("new", 13)):
        (tmp_path / side).mkdir()
        for number in range(5):
            (tmp_path / side / f"{number}.txt").write_text(atrace([ms + number / 100] * 9))
    assert perfgate("analyze", "new", "--against", "old", cwd=tmp_path).returncode == 1
    each = [f"--against={path}" for path in (tmp_path / "old").iterdir()]
    run = Analysis(perfgate("analyze", *(tmp_path / "new").iterdir(), *each, "--json"))
    assert (run.status, run.case["against"]["launches"]) == (1, 5)


def test_several_launches_can_be_accepted_and_judged_by_that_baseline(perfgate, tmp_path):
    baseline = ("--baseline", tmp_path / "baseline.json")
    analyze(launches(10).encode(), "--out", tmp_path / "out")
    assert perfgate("accept", tmp_path / "out", *baseline).returncode == 0
    assert [analyze(launches(ms).encode(), *baseline).status for ms in (10, 20)] == [0, 1]


def test_each_workload_finds_its_own_other_side(against):
    old = launches(10, model="a") + launches(30, model="b") + launches(5, model="lost")
    run = against(launches(30, model="b") + launches(20, model="a"), old)
    assert {c["benchmark"]: c["verdict"] for c in run.cases} == {
        "a": "fail",
        "b": "pass",
        "lost": "error",
    }
    assert against(launches(20, model="v2"), launches(10, model="v1")).status == 1


def test_a_launch_that_went_wrong_does_not_hide_among_the_others(against):
    good, crashed = launches(10, says=applied("GPU")), launch(10, applied("GPU"), "Aborted\n")
    assert against(good + crashed, good).status == against(good, good + crashed).status == 3
    assert against(good + launch(10, applied("GPU", 2)), good).status == 1


def test_profiled_launches_are_not_timed_with_the_others(against):
    profiled = launch(14, after=profile(("ADD", 14, 0)))
    case = analyze((launches(10) + profiled).encode()).case
    assert (case["launches"], case["slowest_operators"][0]["name"]) == (6, "ADD")
    assert against(profiled * 5, launches(10)).check("latency")["status"] == "not_comparable"


@pytest.mark.parametrize(
    "pace", ["Inter-run delay (seconds): [0.5]\n", "Number of prorated runs per second: [30]\n"]
)
def test_paced_and_unpaced_runs_are_not_compared(against, pace):
    paced = launches(20, settings=pace)
    check = against(paced, launches(10, settings="Inter-run delay (seconds): [-1]\n")).check(
        "latency"
    )
    assert check["status"] == "not_comparable" and "it ran unpaced" in check["because"][0]
    assert against(paced, paced).status == 0


def test_a_median_is_not_set_against_a_mean(against):
    found = against(launches(10, median_ms=7), launches(10)).check("latency")["evidence"]
    assert (found["old_ns"], found["new_ns"]) == (10 * MS, 10 * MS)


def jetpack(*runs):
    benchmark = {"className": "A", "name": "b", "metrics": {"costMs": {"runs": runs}}}
    return json.dumps({"context": {}, "benchmarks": [benchmark]})


def test_compare_shows_both_sides_by_their_medians(perfgate, tmp_path):
    (tmp_path / "old").write_text(f"```json\n{jetpack(20, 20, 20, 20, 20.2, 19.8)}\n```")
    (tmp_path / "new").write_text(jetpack(25, 25, 25, 25, 25, 11, 13))
    assert "20.0 ms -> 25.0 ms  (+25%" in perfgate("compare", "old", "new", cwd=tmp_path).stdout


def test_compare_reads_the_least_that_llama_bench_writes(perfgate, tmp_path):
    test = {"build_commit": "1", "model_filename": "a.gguf", "n_prompt": 0, "n_gen": 8}
    for side, ns in (("old", 10**9), ("new", 2 * 10**9)):
        samples = {"avg_ts": 8e9 / ns, "samples_ns": list(range(ns, ns + 5))}
        (tmp_path / side).write_text(json.dumps([test | samples]))
    done = perfgate("compare", "old", "new", cwd=tmp_path)
    assert done.returncode == 1 and "8.00 tokens/s -> 4.00 tokens/s" in done.stdout


def test_each_command_names_the_other_for_its_files(perfgate, tmp_path):
    files = {"saved": jetpack(1, 2), "a.log": launch(), "a.txt": atrace([5] * 3)}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    perfgate("analyze", "a.log", "--out", "out", cwd=tmp_path)
    for words in ("saved", "out/result.json", "a.log --against saved", "a.log --against out"):
        done = perfgate("analyze", *words.split(), cwd=tmp_path)
        assert done.returncode == 2 and "perfgate compare OLD NEW" in done.stderr
    done = perfgate("compare", "a.log", "a.txt", cwd=tmp_path)
    assert done.returncode == 2 and "perfgate analyze a.txt --against a.log" in done.stderr
