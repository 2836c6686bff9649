"""Other people's traces and logs, against what other tools say of them."""

import json
import re

import pytest
from analysis import analyze, inspect
from harness import check_of

# Where perfgate knowingly differs from the expected file. docs/tested.md gives the reasons.
ZERO_LENGTH_PAIRS = "traces/json/chrome_x_events.json"
NAME_WITH_A_QUOTE = "traces/perfetto/a13_pixel6a_compact_sched_full.pftrace"
MISCOUNTED = "traces/systrace/legacy_2012_jsstring.html"


def with_tolerance(value, key=""):
    if isinstance(value, dict):
        return {name: with_tolerance(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [with_tolerance(item) for item in value]
    return pytest.approx(value, rel=1e-4) if key.endswith("_ns") and value else value


@pytest.fixture(scope="module")
def compared(corpus):
    """For each trace, what perfgate finds and what is expected, under the same keys."""
    pairs = {}
    for name, expected in json.loads((corpus / "expected-traces.json").read_text()).items():
        expected.pop("reference_complaints", None)
        found = inspect((corpus / name).read_bytes())
        pairs[name] = {key: found.get(key) for key in expected}, with_tolerance(expected)
    return pairs


def test_inspect_agrees_with_the_trace_processor(compared):
    differing = {name for name, (found, expected) in compared.items() if found != expected}
    assert len(compared) == 21
    assert differing == {ZERO_LENGTH_PAIRS, NAME_WITH_A_QUOTE, MISCOUNTED}


def test_begins_and_ends_pair_in_the_order_of_the_file(corpus, compared):
    events = json.loads((corpus / ZERO_LENGTH_PAIRS).read_text())
    lengths, stacks = [], {}
    for event in events["traceEvents"] if isinstance(events, dict) else events:
        stack = stacks.setdefault((event["pid"], event["tid"]), [])
        if event["ph"] == "B":
            stack.append(event["ts"])
        elif event["ph"] in "EX":
            lengths.append(event["dur"] if event["ph"] == "X" else event["ts"] - stack.pop())
    slices = {"count": sum(length > 0 for length in lengths), "total_ns": 1000 * sum(lengths)}
    assert compared[ZERO_LENGTH_PAIRS][0]["thread_slices"] == slices


def test_only_the_name_with_a_quote_differs(compared):
    found, expected = (dict(side) for side in compared[NAME_WITH_A_QUOTE])
    unquoted = [row for row in found.pop("longest_slice_names") if '"' not in row["name"]]
    assert unquoted == expected.pop("longest_slice_names")[:4]
    assert found == expected


def test_the_legacy_page_gives_every_switch_that_it_holds(corpus, compared):
    switches = (corpus / MISCOUNTED).read_bytes().count(b"sched_switch")
    assert compared[MISCOUNTED][0] == {"sched_switches": switches}


def test_mlperfs_invalid_json_gives_its_samples(corpus):
    content = (corpus / "traces/json/mlperf_rog6_mobilebert.json").read_bytes()
    run = analyze(content, "--inference", "^Sample$")
    assert (run.case["inferences"], run.case["trace_damage"]["lost_events"]) == (100, 0)


@pytest.mark.parametrize(
    "name", ["gpu_partial_visionfive2", "xnnpack_partial_rpi5_v2.18", "xnnpack_threads_lichee"]
)
def test_every_run_of_a_log(corpus, name):
    log = (corpus / f"traces/logs/bm_{name}.log").read_text()
    runs, cases = log.split("STARTING!")[1:], analyze(log.encode()).cases
    assert len(cases) == len(runs)
    for text, case in zip(runs, cases, strict=True):
        average_us = float(re.search(r"Inference \(avg\): (\S+)", text)[1])
        assert case["metrics"]["latency_ns"]["median"] == pytest.approx(average_us * 1000)
        fallback = check_of(case, "delegate_fallback")
        stated = re.search(
            r"will (be completely|be partially|not be) executed(?:.*w/ (\d+))?", text
        )
        status = {"be completely": "pass", "be partially": "warn", "not be": "fail"}
        assert fallback["status"] == (status[stated[1]] if stated else "not_checked")
        if stated and stated[2]:
            assert fallback["evidence"]["partitions"] == int(stated[2])


@pytest.mark.parametrize(
    ("name", "latency_us", "slowest", "on_cpu", "partitions"),
    [
        ("opprofile_mobilenet_readme", 79760.9, "CONV_2D", 31, 0),
        ("opsummary_rpi4_int8", 2188.51, "CONV_2D", 71, 0),
        ("opsummary_xnnpack_fallback", 10955.4, "RESIZE_BILINEAR", 5, 3),
    ],
)
def test_excerpts_of_profiles(corpus, name, latency_us, slowest, on_cpu, partitions):
    run = analyze((corpus / f"traces/logs/bm_{name}.log").read_bytes())
    found = run.check("delegate_fallback")["evidence"]
    assert run.median("latency_ns") == pytest.approx(latency_us * 1000)
    assert found["operators"][0]["name"] == slowest
    assert (found["operator_count"], found["partitions"]) == (on_cpu, partitions)


def test_nnapi_times_agree_with_androids_own_parser(corpus):
    folder = corpus / "traces/systrace"
    rows = (folder / "nnapi_o_mr1_mobilenet.expected.txt").read_text().splitlines()
    expected_ms = [float(row.split()[7].rstrip("*")) for row in rows if row.startswith("Total")]
    run = analyze((folder / "nnapi_o_mr1_mobilenet.html").read_bytes())
    assert [ns / 1e6 for ns in run.case["plots"]["latency_ns"]] == pytest.approx(
        expected_ms, abs=0.006
    )


def test_qnn_names_its_slowest_operators(corpus):
    run = analyze((corpus / "traces/logs/qnn_optrace_resnet50.csv").read_bytes())
    assert (run.case["inferences"], run.median("latency_ns")) == (5, 5_646_500)
    assert [o["name"] for o in run.case["slowest_operators"][:2]] == [
        "/resnet/embedder/embedder/convolution/Conv_token_1_2",
        "Transpose_token_328_2",
    ]
