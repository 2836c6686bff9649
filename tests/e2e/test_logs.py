"""benchmark_model's logs and profiles, logcat, and QNN's CSV."""

import pytest
import recordings
from analysis import analyze
from harness import check_of
from recordings import BENCHMARK_RUN, in_logcat

LAYOUTS = {
    "terminal": BENCHMARK_RUN.encode(),
    "no severity": BENCHMARK_RUN.replace("INFO: ", "").encode(),
    "threadtime": in_logcat(BENCHMARK_RUN),
    "brief": in_logcat(BENCHMARK_RUN, "I/{tag:8}( 4000): {text}"),
    "studio": in_logcat(BENCHMARK_RUN, "2026-12-25 10:00:00.123 40-41 {tag:9} com.app  I  {text}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_run_gives_its_metrics_and_delegation(layout):
    run = analyze(LAYOUTS[layout])
    assert run.case["id"] == "seg net.tflite/recorded/delegate=gpu,threads=4"
    medians = {name: metric["median"] for name, metric in run.case["metrics"].items()}
    assert medians == {
        "latency_ns": 8_050_500,
        "first_inference_ns": 40_000_000,
        "init_ns": 310_500_000,
        "peak_memory_bytes": 32.5 * 2**20,
    }
    assert run.case["inferences"] == 50
    found = run.check("delegate_fallback")["evidence"]
    assert (found["operator_count"], found["partitions"]) == (2, 1)
    assert [o["reason"] for o in found["operators"]] == ["Only 1D indices are supported."]


def test_each_run_is_a_case_and_one_that_broke_off_is_an_error():
    lines = BENCHMARK_RUN.splitlines(keepends=True)
    failed = "".join(lines[:4]) + "ERROR: Failed to apply GPU delegate.\n"
    run = analyze((BENCHMARK_RUN + failed + BENCHMARK_RUN + "".join(lines[:13])).encode())
    assert [case["verdict"] for case in run.cases] == ["pass", "error", "pass", "error"]
    assert len({case["id"] for case in run.cases}) == 4
    assert "Failed to apply GPU delegate" in run.cases[1]["error"]
    assert "ends before its timings" in run.cases[3]["error"]
    assert run.status == 3


@pytest.mark.parametrize(
    "line",
    [
        "Average inference timings in us: Warmup: 9000, Init: 500, no stats: 1.2e+06",
        "Average inference timings in us: 1.2e+06 , Warmup: 9000, Init: 500",
        "Model initialization: 0.50 ms\nInference (avg):      1200.00 ms (50 runs)",
    ],
)
def test_other_wordings(line):
    run = analyze(line.encode())
    assert (run.median("latency_ns"), run.median("init_ns")) == (1_200_000_000, 500_000)


@pytest.mark.parametrize(
    "profile", [recordings.text_profile, recordings.csv_profile, recordings.proto_profile]
)
def test_an_operator_profile_in_each_form(profile):
    run = analyze(profile())
    found = run.check("delegate_fallback")["evidence"]
    operators = [(o["name"], o["node"], o["time_ns"]) for o in found["operators"]]
    assert operators == [("GATHER", 14, 2_000_000), ("SQUEEZE", 29, 1_000_000)]
    assert (run.median("latency_ns"), found["time_share"]) == (8_000_000, 0.375)
    assert run.case["slowest_operators"][0]["name"] == "Convolution (NHWC, F32) IGEMM"


def test_a_result_file():
    run = analyze(recordings.proto_result())
    assert (run.median("latency_ns"), run.median("peak_memory_bytes")) == (8_000_000, 2 * 2**20)


def test_each_model_that_an_app_loads_is_a_case():
    line = "Replacing {} node(s) with delegate (TfLiteXNNPackDelegate) node, yielding {} partitions"
    log = [line.format("30 out of 30", 1), line.format("2 out of 3", 2) + " for subgraph 1."]
    run = analyze(in_logcat("\n".join([*log, line.format("60 out of 64", 3)])))
    found = [check_of(case, "delegate_fallback") for case in run.cases]
    assert [(c["status"], c["evidence"]["operator_count"]) for c in found] == [
        ("pass", 0),
        ("warn", 4),
    ]


def test_qnn_gives_its_slowest_operators_without_the_first_run(perfgate):
    run = analyze(recordings.qnn_csv())
    assert (run.median("latency_ns"), run.median("init_ns")) == (700_000, 90_000_000)
    slowest = [(o["name"], o["cycles"], o["time_ns"]) for o in run.case["slowest_operators"]]
    assert slowest == [("head,softmax", 3000, 300_000), ("/stem/Conv", 1000, 100_000)]
    assert run.check("delegate_fallback")["status"] == "not_checked"
    assert "300 us  head,softmax" in perfgate("analyze", "-", input=recordings.qnn_csv()).stdout


def test_a_loop_is_not_counted_on_top_of_its_body():
    header = "[node type]\t[first]\t[avg ms]\t[%]\t[cdf%]\t[mem KB]\t[times called]\t[Name]"
    lines = [
        "INFO: Inference timings in us: Init: 5, First inference: 8000, Warmup (avg): 8000, "
        "Inference (avg): 8000",
        "INFO: Operator-wise Profiling Info for Regular Benchmark Runs:",
        "Primary graph (name: main) profile:",
        "============================== Run Order ==============================",
        header,
        "WHILE\t8.000\t8.000\t100.000%\t100.000%\t0.000\t1\t[out]:0",
        "Subgraph (index: 1, name: body) profile:",
        "============================== Run Order ==============================",
        header,
        "GATHER\t0.700\t0.700\t100.000%\t100.000%\t0.000\t10\t[rows]:0",
    ]
    slowest = analyze("\n".join([*lines, ""]).encode()).case["slowest_operators"]
    assert [(o["name"], o["time_ns"]) for o in slowest] == [("GATHER", 7e6), ("WHILE", 1e6)]
