"""What ONNX Runtime and Vela print, and a plain column of times."""

import pytest
from analysis import analyze
from harness import check_of
from makers import FIXTURES

MS = 1_000_000
PERF_TEST = (FIXTURES / "onnxruntime_log/perf_test.log").read_text()
VELA = (FIXTURES / "vela_log/split.log").read_text()
TIMES = [8.12, 8.03, 7.98, 8.01, 8.05, 7.99, 8.02, 8.04, 7.97]
PLACED = "[V:onnxruntime:, session_state.cc:1 VerifyEachNodeIsAssignedToAnEp] "
LEFTOVERS = "Some nodes were not assigned to the preferred execution providers which may or\n"


def judged(text, *flags):
    return analyze(text.encode(), *flags)


def fallback(text):
    run = judged(text)
    return run.status, run.check("delegate_fallback")


def types_in(check):
    return {each["name"]: each.get("count", 1) for each in check["evidence"]["operators"]}


def counts_in(cases):
    return [check_of(case, "delegate_fallback")["message"].split(" oper")[0] for case in cases]


@pytest.fixture
def against(tmp_path):
    def run(new, old, *flags):
        (tmp_path / "old").write_text(old)
        return judged(new, "--against", tmp_path / "old", *flags)

    return run


def perf_test(mean_ms, wall_s=None):
    return (
        "Session creation time cost: 0.4 s\n"
        f"Total inference time cost: {mean_ms / 10} s\nTotal inference requests: 100\n"
        f"Average inference time cost: {mean_ms} ms\n"
        f"Total inference run time: {wall_s or mean_ms / 10} s\n"
    )


def claim(taken, total=40, partitions=6, provider="NNAPI"):
    return (
        "W/onnxruntime:  [W:onnxruntime:app, provider.cc:178 GetCapability] GetCapability, number "
        f"of partitions supported by {provider}: {partitions} number of nodes in the graph: "
        f"{total} number of nodes supported by {provider}: {taken}\n"
    )


def placed(provider, *types):
    heading = f" Node(s) placed on [{provider}ExecutionProvider]. Number of nodes: {len(types)}"
    return "".join(f"{PLACED}{line}\n" for line in [heading, *(f"  {t} (n)" for t in types)])


def all_on(provider):
    return f"{PLACED} All nodes placed on [{provider}ExecutionProvider]. Number of nodes: 3\n"


@pytest.mark.parametrize(
    "text",
    [
        PERF_TEST,
        PERF_TEST.replace("cost: ", "cost:").replace("requests: ", "requests:"),
        PERF_TEST.replace("time cost: 8 ms", "time cost total: 8.000000 ms"),
        "".join(f"2025-03-01T10:00:00.1Z {line}\r\n" for line in PERF_TEST.splitlines()),
        "make: building\n" * 9000 + PERF_TEST,
    ],
    ids=["usual", "oldest", "newest", "in CI", "late"],
)
def test_each_version_of_perf_test_gives_its_figures(text):
    run = judged(text)
    latency = run.case["metrics"]["latency_ns"]
    assert (latency["median"], latency["is_mean"], latency["p99"]) == (8 * MS, True, 10_100_000)
    assert (run.median("init_ns"), run.median("first_inference_ns")) == (250 * MS, 31 * MS)
    assert run.median("peak_memory_bytes") == 50 << 20
    assert run.case["id"].endswith("delegate=coreml,threads=2")


def test_a_pasted_part_of_perf_test_is_enough():
    text = "Average inference time cost: 12 ms\nRuns:100\nP50 Latency: 0.0119 s\n"
    assert judged(text).median("latency_ns") == 12 * MS


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        (PERF_TEST.split("Total inference requests")[0], 3, "ends before its timings"),
        (PERF_TEST.split("28800 bytes")[0], 3, "'Peak working set size' is cut"),
        (PERF_TEST.replace("cost: 8 ms", "cost: 80 ms"), 3, "does not match the total time"),
        (PERF_TEST.replace("cost: 8 ms", "cost: nan ms"), 3, "ends before its timings"),
        (PERF_TEST.replace("cost: 8 ms", "cost: 8,1 ms"), 2, "line 7"),
        (PERF_TEST + "Segmentation fault (core dumped)\n", 3, "the program crashed"),
        (PERF_TEST + "Run failed:failed to initialize.\n", 3, "failed to initialize"),
    ],
    ids=range(7),
)
def test_a_spoilt_perf_test_never_passes(text, status, said):
    run = judged(text)
    assert run.status == status
    assert said in repr(run)


def test_launches_of_perf_test_give_a_verdict(against):
    old, new = ("".join(perf_test(mean + i / 100) for i in range(6)) for mean in (10, 15))
    assert against(new, old).check("latency")["status"] == "fail"
    assert against(old, old).status == 0


def test_concurrent_requests_are_not_compared_with_single_ones(against):
    run = against(perf_test(30, wall_s=0.8) * 6, perf_test(10) * 6)
    assert run.status == 4
    assert "concurrent requests" in repr(run)


def test_the_result_file_gives_each_launch_its_inferences(against):
    def rows(scale):
        return "".join(f"birds,{t * scale / 1000:g},52428800,49,{i}\n" for i, t in enumerate(TIMES))

    alone = judged(rows(1) + "\nMin Latency: 0.00797 s\n")
    assert alone.median("latency_ns") == pytest.approx(8.02 * MS, rel=0.002)
    assert alone.median("peak_memory_bytes") == 50 << 20
    assert against(rows(1.5) * 6, rows(1) * 6).status == 1
    assert judged(rows(1).replace(",49,3\n", ",49,4\n")).status == 3


@pytest.mark.parametrize(
    ("text", "provider"),
    [
        (claim(31), "nnapi"),
        (claim(31, provider="CoreML") + LEFTOVERS, "coreml"),
        (
            "Number of partitions supported by QNN EP: 6, number of nodes in the graph: 40, "
            "number of nodes supported by QNN: 31\n",
            "qnn",
        ),
        (claim(3, total=3, partitions=1) + claim(31), "nnapi"),
    ],
    ids=range(4),
)
def test_a_providers_count_of_nodes_is_read(text, provider):
    status, check = fallback(text)
    assert (status, check["message"]) == (
        0,
        f"9 of 40 operators fall back from {provider} to the CPU",
    )
    assert check["evidence"]["partitions"] == 6
    assert "log_severity_level" in check["next"]


@pytest.mark.parametrize(
    ("text", "provider", "types"),
    [
        (FIXTURES / "onnxruntime_log/openvino_verbose.log", "openvino", {"LpPool": 1}),
        (FIXTURES / "onnxruntime_log/old_placements.log", "cuda", {"Erf": 2, "Shape": 1}),
        (
            placed("CPU", "Erf") + placed("Xnnpack", "Conv") + placed("Nnapi", "Nnapi_1"),
            "nnapi",
            {"Erf": 1, "Conv": 1},
        ),
    ],
    ids=range(3),
)
def test_a_verbose_log_names_the_nodes(text, provider, types):
    _, check = fallback(text if isinstance(text, str) else text.read_text())
    assert (check["evidence"]["delegate"], types_in(check)) == (provider, types)
    assert not check["evidence"].get("operators_incomplete")


def test_a_list_that_is_cut_is_not_taken_for_all():
    text = placed("QNN", "QNN_1") + placed("CPU", "Erf", "Where").rsplit(PLACED, 1)[0]
    _, check = fallback(text)
    assert check["message"] == "2 operators fall back from qnn to the CPU"
    assert check["evidence"]["operators_incomplete"]


@pytest.mark.parametrize(
    ("new", "old", "status"),
    [
        (claim(30), claim(31), 1),
        (claim(31), claim(31), 0),
        (placed("QNN", "QNN_1") + placed("CPU", "Erf"), all_on("QNN"), 1),
        (LEFTOVERS, all_on("QNN"), 1),
        (all_on("CPU"), all_on("QNN"), 1),
        (all_on("CPU"), all_on("CPU"), 0),
        (claim(0, partitions=0) + all_on("CPU"), claim(31), 1),
        ("Failed to create CUDAExecutionProvider. Require cuDNN 9.*\n", all_on("CUDA"), 1),
    ],
    ids=range(8),
)
def test_nodes_that_left_the_provider_fail(against, new, old, status):
    assert against(new, old).status == status


def test_each_session_is_a_case():
    cases = judged(claim(31) + LEFTOVERS + claim(8, total=10) + LEFTOVERS).cases
    assert counts_in(cases) == ["9 of 40", "2 of 10"]


def test_vela_names_what_it_left_and_why():
    run = judged(VELA)
    check = run.check("delegate_fallback")
    assert check["message"] == "3 of 20 operators fall back from ethos-u to the CPU"
    assert types_in(check) == {"FLOOR_DIV": 1, "CONV_2D": 2}
    assert "Stride values" in repr(run)
    assert run.case["facts"]["estimated_cycles"] == 420000


@pytest.mark.parametrize(
    ("name", "status", "message", "cycles"),
    [
        ("all_on_npu", 0, "every operator runs on ethos-u", 27046),
        ("none_on_npu", 1, "ethos-u ran nothing: every operator fell back to the CPU", None),
    ],
)
def test_what_the_real_vela_printed(name, status, message, cycles):
    run = analyze((FIXTURES / f"vela_log/{name}.log").read_bytes())
    assert (run.status, run.check("delegate_fallback")["message"]) == (status, message)
    assert run.case["facts"].get("estimated_cycles") == cycles


def test_velas_oldest_wording_and_several_compilations():
    old = "Network summary for cats\n2/8 (25.0%) operations falling back to the CPU\n"
    cases = judged(VELA + old).cases
    assert counts_in(cases) == ["3 of 20", "2 of 8"]


@pytest.mark.parametrize("cut_at", ["Network summary", "NPU operators", "cycles/batch\n\0"])
def test_velas_output_that_is_cut_never_passes(cut_at):
    assert judged((VELA + "\0").split(cut_at)[0]).status == 3


def test_vela_is_held_to_the_other_side_and_to_a_budget(against, tmp_path):
    worse = "Info: TILE 't' is a CPU only op\n" + VELA.replace("= 3 (", "= 4 (")
    assert "TILE" in against(worse, VELA).check("delegate_fallback")["message"]
    assert (against(worse, VELA).status, against(VELA, VELA).status) == (1, 0)
    config = tmp_path / "budget.yaml"
    config.write_text("gates: {estimated_cycles: {budget: 400000}}")
    assert judged(VELA, "--config", config).status == 1
    assert judged(VELA.replace("420000", "390000"), "--config", config).status == 0
    assert judged(VELA.split("NPU cycles")[0], "--config", config).status in (3, 4)


def test_another_tools_lines_do_not_hide_tflites():
    benchmark = (FIXTURES / "benchmark_log/run.log").read_text()
    assert {case["format"] for case in judged(VELA + benchmark).cases} == {"tflite_log"}
    both = judged(claim(31) + "I/tflite: Created TensorFlow Lite delegate for GPU.\n")
    assert "TFLite's messages in this log were not judged" in repr(both)


@pytest.mark.parametrize(
    ("other", "name"),
    [(VELA, "Vela"), (perf_test(12), "ONNX Runtime"), (claim(31), "ONNX Runtime")],
    ids=range(3),
)
def test_a_tool_that_was_not_judged_is_named(perfgate, other, name):
    benchmark = (FIXTURES / "benchmark_log/run.log").read_text()
    note = f"{name}'s messages in this log were not judged"
    for text in (other + benchmark, benchmark + other, benchmark * 6 + other):
        assert note in " ".join(perfgate("analyze", "-", input=text.encode()).stdout.split())
    assert "not judged" not in repr(judged(benchmark)) + repr(judged(other))


def test_vela_is_named_beside_onnx_runtime():
    assert "Vela's messages in this log were not judged" in repr(judged(VELA + perf_test(12)))


def test_inspect_shows_velas_cycles(perfgate):
    assert "420000 cycles on the NPU" in perfgate("inspect", "-", input=VELA.encode()).stdout


def column(header, row, scale=1):
    return header + "".join(row.format(i=i, t=round(t * scale, 6)) for i, t in enumerate(TIMES))


@pytest.mark.parametrize(
    "text",
    [
        column("", "{t} ms\n"),
        column("latency_ms\n", "{t}\n"),
        column("Pixel 8, nightly\n\nTime (µs)\r\n", "{t}\r\n", 1000),
        column("inferenceMs\n", '"{t}"\n'),
        column("seconds\n", "{t}\n", 0.001),
        column("ms\n", "{t}\n").replace(".", ","),
        column(",LATENCY_MS,\n", "{i},{t},\n") + "Total,72.21,\n",
        column("latency [ms];run\n", "{t};{i}\n").replace(".", ","),
        column("| run | latency |\n|---|---|\n", "| {i} | {t} ms |\n"),
    ],
    ids=range(9),
)
def test_a_column_of_times(text):
    latency = judged(text).case["metrics"]["latency_ns"]
    assert latency["median"] == pytest.approx(8.02 * MS, rel=0.002)
    assert not latency.get("traced")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (column("", "{t}\n"), "line 1: '8.12' has no unit"),
        (column("tokens/s\n", "{t}\n"), "has no unit"),
        (column("ms\n", "{t}\n").replace("8.05", "n/a"), "line 6: 'n/a' is in the column of times"),
        (column("ms\n", "{t}\n").replace("8.05", "0"), "line 6: '0' cannot be the time"),
        (column("ms\n", "{t}\n").replace("8.05", "8,050"), "line 6"),
        (column("operator,time_ms\n", "op{i},{t}\n"), "this is not a trace"),
    ],
    ids=range(6),
)
def test_a_column_is_never_guessed_at(text, said):
    run = judged(text)
    assert run.status == 2
    assert said in run.done.stderr


def test_a_repeated_header_starts_another_launch(against):
    old, new = (column("ms\n", "{t}\n", scale) for scale in (1, 1.5))
    assert against(new, old).status == 4
    assert against(new * 6, old * 6).status == 1
