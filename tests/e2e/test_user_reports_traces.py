"""Troubles with traces and delegates that users of other tools have reported."""

import re
import zlib

import flatbuffers
import phone
import pytest
import recordings
from analysis import analyze, inspect
from harness import run_perfgate
from phone import MS

US = 1000
REPLACING = "VERBOSE: Replacing {} node(s) with delegate ({}) node, yielding {} partitions.\n"
ALL_ON_GPU = REPLACING.format("30 out of 30", "TfLiteGpuDelegateV2", 1)
ALL_ON_XNNPACK = REPLACING.format("30 out of 30", "TfLiteXNNPackDelegate", 1)


def benchmark_log(messages, profile=b""):
    """A run in which the GPU is asked for."""
    timings = "Init: 900, First inference: 9000, Warmup (avg): 9000, Inference (avg): 8000"
    head = "STARTING!\nGraph: [pose.tflite]\nUse gpu: [1]\n"
    return f"{head}{messages}Inference timings in us: {timings}\n".encode() + profile


def etdump(events):
    """One run. An event is its name, instruction, start and end; a delegate's own has no start."""
    out = flatbuffers.Builder()

    def table(slots, *fields):
        out.StartObject(slots)
        for add, slot, value in fields:
            add(slot, value, None)
        return out.EndObject()

    def listing(items):
        out.StartVector(4, len(items), 4)
        for item in reversed(items):
            out.PrependUOffsetTRelative(item)
        return out.EndVector()

    child, written = out.PrependUOffsetTRelativeSlot, []
    for name, instruction, start, end in events:
        timed = table(
            8,
            (child, 4 if start is None else 0, out.CreateString(name)),
            (out.PrependInt32Slot, 2, instruction),
            (out.PrependUint64Slot, 6, start or 0),
            (out.PrependUint64Slot, 7, end),
        )
        written.append(table(1, (child, 0, timed)))
    run = table(4, (child, 3, listing(written)))
    out.FinishSizePrefixed(table(2, (child, 1, listing([run]))), b"ED00")
    return bytes(out.Output())


def instructions(*steps):
    """The events of one inference. A step is an operator, or None for a delegate, and its time."""
    events, now = [], 0
    for number, (operator, length) in enumerate(steps):
        if operator:
            events.append((f"native_call_{operator}.out", number, now, now + length - 1))
        events.append(("OPERATOR_CALL" if operator else "DELEGATE_CALL", number, now, now + length))
        now += length
    return [*events, ("Method::execute", 0, 0, now)]


def shown(content, command="analyze"):
    """What the terminal shows."""
    return " ".join(run_perfgate(command, "-", input=content).stdout.split())


def test_a_split_gives_each_reason_and_its_kind_and_suggests_the_cpu():
    refusals = (
        "ERROR: Following operations are not supported by GPU delegate:\n"
        "ARG_MAX: Operation is not supported.\n"
        "CAST: OP is supported, but tensor type/shape isn't compatible.\n"
        "FLOOR_DIV: \n"
        "97 operations will run on the GPU, and the remaining 200 operations will run on the CPU.\n"
    )
    rows = [("TfLiteGpuDelegateV2", 2.0, "[heads]:297"), ("FLOOR_DIV", 0.01, "[cell]:98")]
    rows += [("ARG_MAX", 1.0, "[best]:99"), ("CAST", 3.0, "[wide]:100")]
    rows += [("ADD", 0.01 + node / 1e5, f"[sum]:{node}") for node in range(101, 298)]
    log = benchmark_log(refusals, recordings.text_profile(rows))
    check = analyze(log).check("delegate_fallback")
    assert check["message"].startswith("200 of 297 operators fall back from gpu")
    assert [o["name"] for o in check["evidence"]["operators"][:3]] == ["CAST", "ARG_MAX", "ADD"]
    assert [r["kind"] for r in check["evidence"]["refusals"]] == ["operator", "tensors", "unstated"]
    for words in (
        "refused its tensor types or shapes: OP is supported, but",
        "does not support this operator: Operation is not supported.",
        "FLOOR_DIV: the delegate refused it and gave no reason",
        "whether a CPU-only run is faster",
    ):
        assert words in shown(log)


NOT_EXECUTED = (
    "Though GPU delegate is explicitly applied, the model graph will not be executed by the "
    "delegate.\n"
)


@pytest.mark.parametrize(
    ("log", "observed"),
    [
        (benchmark_log(ALL_ON_XNNPACK), "xnnpack"),
        (benchmark_log(NOT_EXECUTED + ALL_ON_XNNPACK, recordings.text_profile()), "xnnpack"),
        (benchmark_log(NOT_EXECUTED), "the CPU alone"),
    ],
    ids=["silently", "behind another's kernels", "openly"],
)
def test_a_delegate_that_is_asked_for_and_not_observed_fails(log, observed):
    run = analyze(log)
    assert (run.status, run.check("delegate_fallback")["status"]) == (1, "fail"), run
    assert f"gpu was asked for, and the model ran on {observed}" in shown(log)


def test_the_backend_is_named_only_on_evidence():
    seen = analyze(benchmark_log(ALL_ON_GPU)).check("delegate_fallback")["evidence"]
    assert (seen["requested_delegate"], seen["observed_delegate"]) == ("gpu", "gpu")
    silent = analyze(benchmark_log("")).check("delegate_fallback")
    assert silent["status"] == "not_checked" and "which backend ran" in silent["message"]
    unnamed = benchmark_log("", recordings.text_profile())
    assert "gpu was asked for, but neither the trace nor the log says" in shown(unnamed)


def test_one_slow_operator_leads_many_quick_ones_and_the_delegates_calls_are_counted():
    steps = [(None, 100 * US), ("view_copy", 10 * US)] * 89 + [("mm", 10_200 * US)]
    dump = etdump(instructions(*steps))
    check = analyze(dump).check("delegate_fallback")
    between, slowest, *_ = check["because"]
    assert between == "the operators that split the delegated part of the model: 88 view_copy"
    assert slowest == "mm (node 178) takes 10.2 ms (51% of an inference)"
    assert check["next"].startswith("replace mm ")
    assert "break each inference into 89 separate calls of the delegate" in shown(dump)
    # Each operator has two events, one inside the other.
    assert check["evidence"]["time_ns"] == (89 * 10 + 10_200) * US


def test_an_export_with_no_partitioner_is_blamed_without_a_model_or_a_baseline():
    words = shown(etdump(instructions(("convolution", 9 * MS), ("hardswish", MS))))
    assert "nothing was delegated: 2 operators run on the CPU" in words
    assert "fix the export: lower it with a partitioner" in words


def test_a_change_of_the_gpus_api_is_flagged(perfgate, tmp_path):
    def through(api):
        return benchmark_log(f"{ALL_ON_GPU}INFO: Initialized {api}-based API.\n")

    baseline = ("--baseline", tmp_path / "baseline.json")
    first = analyze(through("OpenCL"), "--out", tmp_path).check("delegate_fallback")
    assert (first["status"], first["evidence"]["gpu_api"]) == ("pass", "OpenCL")
    assert perfgate("accept", tmp_path, *baseline).returncode == 0
    later = analyze(through("OpenGL"), *baseline).check("delegate_fallback")
    assert later["status"] == "warn" and "libOpenCL.so" in later["next"]
    assert "through OpenGL, but the baseline used OpenCL" in later["because"][0]


@pytest.mark.parametrize(
    ("device", "status"),
    [(phone.record(), 2), (phone.record().without("marker"), 3)],
    ids=["another app runs inferences", "none does"],
)
def test_a_wrong_app_id_is_an_error_that_names_it_and_what_did_run(device, status):
    run = analyze(phone.as_protobuf(device), "--process", "com.example.ap")
    words = run.done.stderr if status == 2 else run.case["error"]
    assert run.status == status
    assert "no process 'com.example.ap' " in words and "com.example.app" in words


@pytest.mark.parametrize("pack", [bytes, zlib.compress], ids=["plain", "compressed"])
@pytest.mark.parametrize("dashes", [b"(-----)", b"(-------)"])
def test_atraces_banner_and_dashes_for_a_process_are_read(pack, dashes):
    text = re.sub(rb"\([-\d]+\)", dashes, phone.as_text(phone.record()))
    run = analyze(b"TRACE:\n" + pack(text))
    assert (run.case["format"], run.case["inferences"]) == ("systrace", 12)
    assert run.median("latency_ns") == 10 * MS and "message" not in run.case["trace_damage"]


def with_a_loss():
    return phone.record(each=lambda it, number: number == 5 and it.add(2.5, 4, 0, "lost", 40))


def with_an_end_missing():
    device = phone.record()
    end = device.now - 6 * 33 * MS + 10 * MS
    device.events = [e for e in device.events if (e.time, e.kind) != (end, "marker")]
    return device


@pytest.mark.parametrize("write", [phone.as_compact_protobuf, phone.as_text])
@pytest.mark.parametrize(
    ("record", "words"),
    [(with_a_loss, "lost in the kernel's buffer"), (with_an_end_missing, "1 slice never ended")],
    ids=["loss", "unbalanced"],
)
def test_damage_is_reported_and_left_out_and_names_the_buffer(write, record, words):
    run = analyze(write(record()))
    assert (run.case["inferences"], run.case["metrics"]["latency_ns"]["max"]) == (11, 10 * MS)
    for name in ("delegate_fallback", "thread_oversubscription", "allocation_spike"):
        check = run.check(name)
        assert check["status"] == "inconclusive" and "buffer_size_kb" in check["next"]
        assert words in check["because"][-1] and "1 inference left out" in check["because"][-1]


def test_a_delegates_events_in_another_unit_are_scaled_and_the_rest_is_unattributed():
    inside = [("Convolution (NHWC, F32) IGEMM #1", 0, None, 600), ("Add (ND) #1", 0, None, 300)]
    dump = etdump([*inside, *instructions((None, MS))])
    assert "scaled by 1000; 10% of the calls' time still belongs to no event" in shown(dump)
    call, *kernels = inspect(dump)["runs"][0]["operators"]
    assert [kernel["time_ns"] for kernel in kernels] == [600 * US, 300 * US]
    assert (call["time_ns"], call["unattributed_ns"]) == (MS, 100 * US)
