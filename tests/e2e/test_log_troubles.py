"""A log that shows a crash, a lasting failure, a missing delegate or a cut is never a pass."""

import gzip
import json

import pytest
import recordings
from analysis import analyze
from makers import reader
from recordings import BENCHMARK_RUN, in_logcat

ON_CPU = "".join(line for line in BENCHMARK_RUN.splitlines(True) if "GPU" not in line).replace(
    "INFO: Use gpu: [1]\nGATHER: Only 1D indices are supported.\n", ""
)
REPLACING = (
    "Replacing {} out of 30 node(s) with delegate (TfLiteXNNPackDelegate) node, "
    "yielding {} partitions\n"
)
WHOLE = REPLACING.format(30, 1)
TIMING = {"pattern": "took ([0-9.]+) ms", "unit": "ms"}


def logged(tag, pid, text):
    lines = text.splitlines()
    return "".join(
        f"12-25 10:00:01.000 {pid:5} {pid:5} E {tag}: {line}\n" for line in lines
    ).encode()


def java_crash(pid):
    report = f"FATAL EXCEPTION: main\nProcess: com.a, PID: {pid}\njava.lang.OutOfMemoryError: no"
    return logged("AndroidRuntime", pid, report)


def native_crash(pid):
    return logged("libc", pid, f"Fatal signal 11 (SIGSEGV), code 1 in tid 7 (a), pid {pid} (com.a)")


def tombstone(pid):
    report = f"*** *** *** *** ***\npid: {pid}, tid: 7, name: a  >>> com.a <<<\nsignal 6 (SIGABRT)"
    return logged("DEBUG", 9000, report)


@pytest.mark.parametrize("crash", [java_crash, native_crash, tombstone])
@pytest.mark.parametrize("log", [BENCHMARK_RUN, WHOLE], ids=["benchmark", "app"])
def test_in_logcat_only_the_workloads_own_crash_counts(log, crash):
    own = analyze(in_logcat(log) + crash(4000))
    assert own.status == 3 and "the program crashed" in own.case["error"]
    assert analyze(crash(55) + in_logcat(log) + crash(56)).status == 0


def test_a_crash_with_no_process_ids_names_its_cause_and_what_was_refused():
    run = analyze(
        b"I/tflite: Created TensorFlow Lite delegate for GPU.\n"
        b"E/AndroidRuntime: FATAL EXCEPTION: main\n"
        b"  java.lang.IllegalStateException: Next operations are not supported by GPU delegate:\n"
        b"  PAD: Operation is not supported.\n"
        b"  First 2 operations will run on the GPU, and the remaining 9 on the CPU.\n"
    )
    assert run.status == 3
    assert "IllegalStateException" in run.case["error"] and "refused PAD" in run.case["error"]


LAST_WORDS = [
    "Segmentation fault (core dumped)",
    "./go.sh: line 3:  4711 Aborted                 (core dumped) ./bench",
    "Killed",
    "terminate called after throwing an instance of 'std::bad_alloc'",
    "ERROR: Node number 7 (GATHER) failed to invoke.",
    "ERROR: Failed to allocate tensors!",
    "ERROR: Benchmarking failed.",
]


@pytest.mark.parametrize("words", LAST_WORDS)
def test_trouble_after_the_timings_is_an_error(measure, words):
    read = analyze(f"{BENCHMARK_RUN}{words}\n".encode())
    run = measure({"command": ["printf", "took 5 ms\\n%s\\n", words], "timing": TIMING})
    for outcome in (read, run):
        assert outcome.status == 3 and words in outcome.case["error"]


def test_a_failed_inference_is_not_made_good_by_its_time(measure):
    script = "echo 'ERROR: Node number 7 (GATHER) failed to invoke.'; echo took 1 ms"
    assert measure({"command": ["sh", "-c", script], "timing": TIMING}).status == 3


def test_a_crash_that_a_script_swallows_is_an_error(measure):
    run = measure({"command": ["sh", "-c", "ulimit -c 0; sh -c 'kill -SEGV $$'; echo done"]})
    assert run.status == 3 and "Segmentation fault" in run.case["error"]


@pytest.mark.parametrize(
    "words",
    [
        "Failed to load OpenCL library with dlopen: not found. Trying ICD loader.",
        "ERROR: Failed to allocate tensors!",
        "ERROR: Node number 7 (GATHER) failed to invoke.\nFalling back to the CPU",
        "Traceback (most recent call last):\n  File 'a'\nImportError: no plots",
        "Aborted downloads: 0",
    ],
)
def test_a_failure_that_was_recovered_from_is_none(measure, words):
    assert analyze(f"{words}\n{ON_CPU.partition(chr(10))[2]}".encode()).status == 0
    command = ["sh", "-c", 'echo starting; echo "$0" >&2; echo took 5 ms', words]
    assert measure({"command": command, "timing": TIMING, "trace": False}).status == 0


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("Use Hexagon: [1]", "Could not create Hexagon delegate: libraries are missing"),
        ("Use gpu: [1]", "GPU acceleration is unsupported on this platform."),
        ("Use NNAPI: [1]", "NNAPI acceleration is unsupported on this platform."),
    ],
)
def test_a_delegate_that_could_not_be_created_never_passes(measure, tmp_path, setting, words):
    log = ON_CPU.replace("INFO: The input", f"{setting}\n{words}\nINFO: The input")
    read = analyze(log.encode())
    assert read.status == 1 and words in read.check("delegate_fallback")["because"]
    (tmp_path / "off.yaml").write_text("gates: {delegate_fallback: off}")
    assert analyze(log.encode(), "--config", tmp_path / "off.yaml").status == 3
    timing = {"pattern": "Inference \\(avg\\): ([0-9.]+)", "unit": "us"}
    run = measure({"command": ["printf", "%s", log], "timing": timing, "trace": False})
    assert run.status == 3 and "could not be created" in run.case["error"]


def test_an_app_may_try_one_accelerator_after_another():
    log = "Could not create Hexagon delegate\n" + WHOLE.replace("XNNPack", "Gpu")
    assert analyze(in_logcat(log)).status == 0


def cut_after(content, words):
    return content[: content.rindex(words) + len(words)]


RUN = BENCHMARK_RUN.encode()
DAMAGED = {
    "after the statistics": cut_after(RUN, b"std=90\n"),
    "before the mean": cut_after(RUN, b"Warmup (avg)"),
    "in the mean": cut_after(RUN, b"Inference (avg): 80"),
    "in the footprint": cut_after(RUN, b"overall=3"),
    "in the operators": RUN + recordings.text_profile().partition(b"SQUEEZE")[0],
    "in its checksum": gzip.compress(RUN)[:-6],
    "zero": RUN.replace(b"8050.5", b"0"),
    "negative": RUN.replace(b"8050.5", b"-8050.5"),
    "not a number": RUN.replace(b"8050.5", b"nan"),
    "zeroed bytes": RUN.replace(b"GATHER", b"padding\n" * 9000 + bytes(6)),
    "a zeroed digit": RUN.replace(b"8050.5", b"805\0"),
    "in an execution": cut_after(recordings.qnn_csv(), b'(cycles)"\n'),
    "a time of QNN's": recordings.qnn_csv().replace(b"3500", b"nan"),
    "a zero of QNN's": recordings.qnn_csv().replace(b"3500", b"0"),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_cut_or_damaged_log_is_an_error_on_either_side(tmp_path, damage):
    whole = recordings.qnn_csv() if b"QNN" in DAMAGED[damage] else RUN
    (tmp_path / "old").write_bytes(DAMAGED[damage])
    assert analyze(DAMAGED[damage]).status == 3
    assert analyze(whole, "--against", tmp_path / "old").status == 3


def test_a_log_needs_no_last_newline():
    assert analyze(RUN.rstrip()).status == 0


@pytest.mark.parametrize(
    ("old", "status"),
    [(WHOLE, "fail"), (REPLACING.format(28, 3), "warn"), (ON_CPU, "not_comparable")],
)
def test_fallbacks_are_compared_by_count_or_said_not_to_be(tmp_path, old, status):
    (tmp_path / "old").write_text(old)
    run = analyze(REPLACING.format(28, 3).encode(), "--against", tmp_path / "old")
    assert run.check("delegate_fallback")["status"] == status
    assert run.check("delegate_fallback")["evidence"].get("regressed", False) == (status == "fail")


def test_a_cycle_budget_is_not_met_by_placing_nothing_on_the_npu(tmp_path):
    (tmp_path / "gates.json").write_text(json.dumps({"gates": {"estimated_cycles": {"budget": 9}}}))
    report = b"accelerator_configuration,cycles_npu,cycles_total\nEthos_U55_128,0,0\n"
    run = analyze(report, "--config", tmp_path / "gates.json")
    assert run.status == 1 and "no operator on the NPU" in run.check("estimated_cycles")["message"]


def test_a_model_that_vela_left_on_the_cpu_fails(perfgate, models, tmp_path):
    schema = reader("ai_edge_litert.schema_py_generated")
    model = schema.ModelT.InitFromPackedBuf((models / "tiny.tflite").read_bytes(), 0)
    model.description = "Vela Optimised"
    builder = reader("flatbuffers").Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    (tmp_path / "m.tflite").write_bytes(builder.Output())
    done = perfgate("analyze", tmp_path / "m.tflite")
    assert done.returncode == 1 and "nothing was delegated to ethos-u" in done.stdout
