"""The three detectors on traces whose faults are known by construction, in every format."""

import json

import phone
import pytest
import recordings
from analysis import Analysis, analyze, inspect
from harness import ROOT
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb
from phone import MIB, MS

DETECTORS = ("delegate_fallback", "thread_oversubscription", "allocation_spike")
every_format = pytest.mark.parametrize("write", phone.WRITERS)
protobuf_and_text = pytest.mark.parametrize("write", [phone.as_compact_protobuf, phone.as_text])


@pytest.fixture
def strict(tmp_path):
    """Flags that make each of the three a gate."""
    config = tmp_path / "gates.yaml"
    gates = ["{allow: []}", "{max_wait_share: 20%}", "{max_spike: 16MiB}"]
    lines = (f"  {name}: {gate}\n" for name, gate in zip(DETECTORS, gates, strict=True))
    config.write_text("gates:\n" + "".join(lines))
    return "--config", config


def statuses(run):
    return [run.check(name)["status"] for name in DETECTORS]


@every_format
def test_a_clean_trace_gives_no_finding(write, strict):
    run = analyze(write(phone.record()), *strict)
    assert (run.status, statuses(run)) == (0, ["pass", "pass", "pass"]), run
    assert run.case["inferences"] == 12
    assert (run.median("latency_ns"), run.median("init_ns")) == (10 * MS, 30 * MS)
    assert run.case["metrics"]["latency_ns"]["traced"]


@every_format
def test_a_fallback_shows_between_the_gaps(write, strict):
    run = analyze(write(phone.record(operators=phone.FALLBACK)), *strict)
    assert (run.status, statuses(run)) == (1, ["fail", "pass", "pass"]), run
    found = run.check("delegate_fallback")["evidence"]
    operators = [(o["name"], o["node"], o["time_ns"]) for o in found["operators"]]
    assert operators == [("GATHER", 14, 2 * MS), ("SQUEEZE", 29, MS / 2)]
    assert (found["time_share"], found["partitions"]) == (0.25, 3)


@protobuf_and_text
def test_a_fallback_that_an_older_trace_lacks_fails(write, tmp_path):
    old = tmp_path / "old"
    old.write_bytes(write(phone.record()))
    assert analyze(old.read_bytes(), "--against", old).check(DETECTORS[0])["status"] == "pass"
    run = analyze(write(phone.record(operators=phone.FALLBACK)), "--against", old)
    assert run.status == 1 and "new since the old version" in run.check(DETECTORS[0])["message"]


def test_two_profiles_show_where_they_differ_but_prove_nothing(tmp_path):
    def profile(softmax_ms):
        text = recordings.text_profile([("ADD", 4, "[a]:0"), ("SOFTMAX", softmax_ms, "[b]:1")])
        return text.replace(b"avg=8000", b"avg=%d" % (4000 + 1000 * softmax_ms))

    (tmp_path / "old").write_bytes(profile(1))
    latency = analyze(profile(3), "--against", tmp_path / "old").check("latency")
    cause = latency["evidence"]["causes"][0]
    assert (latency["status"], cause["name"], cause["change_ns"]) == (
        "inconclusive",
        "SOFTMAX",
        2e6,
    )


def test_against_needs_an_inference_and_a_new_trace(perfgate, tmp_path):
    empty, whole = tmp_path / "empty", tmp_path / "whole"
    empty.write_bytes(phone.as_text(phone.record(inferences=0)))
    whole.write_bytes(phone.as_text(phone.record()))
    assert "no inference to compare with" in perfgate("analyze", whole, "--against", empty).stderr
    model = ROOT / "tests/fixtures/pte/fallback.pte"
    assert "give the new one too" in perfgate("analyze", model, "--against", whole).stderr


@every_format
def test_too_many_threads_fail(write, strict):
    run = analyze(write(phone.record(threads=16, cpus=range(8))), *strict)
    assert (run.status, statuses(run)) == (1, ["pass", "fail", "pass"]), run
    found = run.check("thread_oversubscription")["evidence"]
    assert (found["busy_threads"], found["usable_cpus"], found["fast_cpus"]) == (16, 8, 4)
    assert found["wait_share"] == pytest.approx(0.5, abs=0.01)
    assert found["slow_core_share"] == pytest.approx(0.5, abs=0.01)


@every_format
def test_a_spike_is_placed_in_its_inference_and_operator(write, strict):
    run = analyze(write(phone.record(spike_at=6, operators=phone.FALLBACK)), *strict)
    found = run.check("allocation_spike")
    assert found["status"] == "fail", run
    placed = [found["evidence"][key] for key in ("spike_bytes", "kind", "inference", "operator")]
    assert placed == [64 * MIB, "spike", 7, "GATHER"]


@pytest.mark.parametrize("source", ["process_stats", "counter", "heapprofd"])
def test_a_spike_shows_in_every_source_of_memory(source):
    found = analyze(recordings.memory_trace(source)).check("allocation_spike")["evidence"]
    assert (found["spike_bytes"], found["inference"]) == (64 * MIB, 6)


@protobuf_and_text
def test_others_who_take_the_cpus_are_named_and_only_warn(write, strict):
    run = analyze(write(phone.record(intruders=[phone.APP, phone.GAME, 5001])), *strict)
    found = run.check("thread_oversubscription")
    assert (run.status, found["status"]) == (0, "warn"), run
    names = [competitor["name"] for competitor in found["evidence"]["competitors"]]
    assert names == ["com.other.game", "the UI thread"]


def test_an_async_section_that_lost_its_end_does_not_take_the_next_ones(strict):
    def section(device, number):
        for phase, at_ms in [("S", -1), ("F", 11)][: 1 if number == 3 else 2]:
            device.add(at_ms, 4, phone.CALLER, "marker", f"{phase}|{phone.APP}|job|0")

    run = analyze(phone.as_text(phone.record(each=section)), "--inference", "^job$", *strict)
    assert (run.case["inferences"], run.case["metrics"]["latency_ns"]["max"]) == (11, 12 * MS)
    assert (run.status, run.case["verdict"]) == (3, "error")


@pytest.mark.parametrize("trouble", ["buffer_overran", "buffer_corrupted", "hit_guardrail"])
def test_a_heap_that_heapprofd_gave_up_on_is_doubted(trouble):
    last = pb.Trace(packet=[{"profile_packet": {"process_dumps": [{"pid": 1, trouble: True}]}}])
    run = analyze(recordings.memory_trace("heapprofd") + last.SerializeToString())
    assert run.check("allocation_spike")["status"] == "inconclusive"


def test_allocating_tensors_after_warm_up_is_a_finding():
    def resize(device, number):
        if number in (0, 7, 9):
            device.mark("AllocateTensors@0/0", -4, -1)

    found = analyze(phone.as_text(phone.record(each=resize))).check("allocation_spike")
    assert (found["status"], found["evidence"]["allocate_tensors_calls"]) == ("warn", 2)


def test_a_delegate_with_a_slice_of_its_own_is_named():
    operators = [("TfLiteNnapiDelegate@31/0", 0.01, 8), ("SOFTMAX@30/0", 8.01, 9.99)]
    run = analyze(phone.as_text(phone.record(operators=operators)))
    found = run.check("delegate_fallback")["evidence"]
    assert (found["delegate"], found["partitions"], found["operator_count"]) == ("nnapi", 1, 1)


def test_the_apps_own_section_can_be_the_inference():
    every_node = [(f"ADD@{node}/0", 0.002 + node * 4.998, 5 + node * 4.998) for node in (0, 1)]
    device = phone.record(section="runInference #1", operators=every_node)
    run = analyze(phone.as_protobuf(device), "--inference", "^runInference")
    assert run.median("latency_ns") == 14 * MS
    # The time around Invoke is the app's, and no sign of a delegate.
    assert not run.check("delegate_fallback")["evidence"]["delegate_ran"]


def test_a_vendors_slices_are_mapped_by_the_config(tmp_path):
    config = tmp_path / "npu.yaml"
    slices = {"inference": r"\.run$", "operator": r"^host:(\w+)#(\d+)", "delegate": "^(npu):"}
    config.write_text(json.dumps({"slices": slices}))
    run = analyze(recordings.npu_trace(), "--config", config)
    found = run.check("delegate_fallback")["evidence"]
    assert (run.case["inferences"], run.median("latency_ns"), found["delegate"]) == (4, MS, "npu")
    assert [(o["name"], o["node"], o["time_ns"]) for o in found["operators"]] == [
        ("TopK", 7, 200_000)
    ]


def test_nnapi_submits_on_one_slice_and_waits_on_another():
    device = phone.Phone()
    device.mark("[NN_LR_PC]ANeuralNetworksCompilation_finish", 0, 50)
    for start in (100, 200, 300):
        device.mark("[NN_LR_PE]ANeuralNetworksExecution_startCompute", start, start + 1)
        device.mark("[NN_LC_PCO]reference_ops::Gather", start + 2, start + 5, tid=4011)
        device.mark("[NN_LR_PE]ANeuralNetworksEvent_wait", start + 1.5, start + 8)
    run = analyze(phone.as_text(device))
    assert (run.case["inferences"], run.median("latency_ns")) == (3, 8 * MS)
    assert run.median("init_ns") == 50 * MS
    assert run.case["slowest_operators"][0]["name"] == "reference_ops::Gather"


@pytest.fixture(scope="module")
def two_apps():
    return phone.as_protobuf(
        phone.record(each=lambda device, _: device.mark("Invoke@0/0", 15, 18, tid=5001))
    )


def test_several_candidates_are_listed(two_apps):
    run = analyze(two_apps)
    assert run.status == 2
    assert "--process" in run.done.stderr
    assert "4000  com.example.app  (12 inferences)" in run.done.stderr
    assert "5000  com.other.game  (12 inferences)" in run.done.stderr


@pytest.mark.parametrize("process", ["com.other.game", "5000"])
def test_a_process_is_chosen_by_name_or_pid(two_apps, process):
    run = analyze(two_apps, "--process", process)
    assert (run.case["inferences"], run.median("latency_ns")) == (12, 3 * MS)


UNMARKED = phone.as_text(phone.record(threads=16, cpus=range(8)).without("marker"))


def test_no_inference_is_never_a_pass():
    run = analyze(UNMARKED)
    assert (run.status, run.case["verdict"]) == (3, "error")
    assert "--inference" in run.case["error"]
    assert analyze(b"# tracer: nop\n").status == 3
    assert analyze(phone.as_text(phone.record()), "--inference", "misspelt").status == 3


def test_a_named_process_with_no_marks_is_judged_over_the_whole_trace():
    run = analyze(UNMARKED, "--process", "4000")
    assert (run.case["verdict"], run.case["inferences"]) == ("inconclusive", 0)
    assert run.check("thread_oversubscription")["status"] == "warn"


def test_a_model_gives_nodes_their_shapes(models):
    model = ("--model", models / "tiny_fallback.tflite")
    trace = phone.as_text(phone.record(operators=[("CUMSUM@2/0", 4, 6)]))
    (operator,) = analyze(trace, *model).check("delegate_fallback")["evidence"]["operators"]
    assert (operator["output"], operator["outputs"]) == ("running_sum_1", "float32[1,8,8,16]")
    wrong = analyze(phone.as_text(phone.record(operators=phone.FALLBACK)), *model)
    assert wrong.status == 2 and "not recorded from this model" in wrong.done.stderr


def test_logcat_beside_a_trace_names_the_delegate_and_its_reasons(perfgate, tmp_path):
    refusal = "".join(recordings.BENCHMARK_RUN.splitlines(keepends=True)[4:7])
    (tmp_path / "log").write_bytes(recordings.in_logcat(refusal))
    (tmp_path / "trace").write_bytes(phone.as_protobuf(phone.record(operators=phone.FALLBACK)))
    run = Analysis(perfgate("analyze", "log", "trace", "--json", cwd=tmp_path))
    found = run.check("delegate_fallback")["evidence"]
    assert found["delegate"] == "gpu"
    assert [(o["cause"], o.get("reason")) for o in found["operators"]] == [
        ("refused", "Only 1D indices are supported."),
        ("stranded", None),
    ]


def test_a_new_fallback_fails_against_an_accepted_trace(perfgate, tmp_path):
    clean = phone.as_text(phone.record())
    assert analyze(clean, "--out", tmp_path).status == 0
    baseline = ("--baseline", tmp_path / "baseline.json")
    assert perfgate("accept", tmp_path, *baseline).returncode == 0
    again = analyze(clean, *baseline)
    assert (again.status, again.check("delegate_fallback")["status"]) == (4, "pass")
    assert analyze(phone.as_text(phone.record(operators=phone.FALLBACK)), *baseline).status == 1


def test_every_format_holds_the_same():
    device = phone.record(threads=16, cpus=range(8), operators=phone.FALLBACK, spike_at=3)
    keys = ("thread_slices", "longest_slice_names", "busiest_threads", "peak_anon_rss")
    first, *others = ({key: inspect(write(device))[key] for key in keys} for write in phone.WRITERS)
    assert first["thread_slices"]["count"] == 12 * 4 + 1
    assert first["peak_anon_rss"] == [{"pid": phone.APP, "bytes": 144 * MIB}]
    assert all(other == first for other in others)
