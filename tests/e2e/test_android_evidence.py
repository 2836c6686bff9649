"""Evidence that a phone would lose in silence: markers, lines of its log, a trace, peak memory."""

import json
import re
import shutil

import pytest
from android import apks, image, parts
from android.faults import settles
from android.runs import LOGGED_TIMES, NAP, evidence, fallbacks, on_phones
from harness import MIB

pytest_plugins = ["android.fixtures"]
ONCE = {"max_time": "1ms"}
BRIEF = ["--min_secs=0", "--warmup_min_secs=0"]
LONG_NAME = "android_aarch64_benchmark_model_plus_flex"


def test_no_tool_is_the_hosts_and_tr_is_as_androids(lab):
    phone = lab.add(api=28)
    real = {path.resolve() for path in phone.path("/system/bin").iterdir() if path.is_symlink()}
    others = {path for path in real if parts.PACKAGE not in path.parents}
    assert others == {parts.installed("toybox"), parts.installed("mksh")}
    with pytest.raises(AssertionError, match="write a stand-in"):
        image.tool_program("awk")
    script = r"printf 'a\0b' | tr '\0a-c' ' A-C'; sleep 60 & exec 3</proc/$!/cmdline"
    script += "; kill -9 $!; wait; timeout -s KILL 1 tr a b <&3; echo $?"
    assert phone.shell(script).stdout == "A B136\n"


def test_android_9(lab, measure, model, benchmark_model, tmp_path):
    phone = lab.add(api=28)
    before = phone.snapshot()
    program = shutil.copy(benchmark_model, tmp_path / LONG_NAME)
    # Nothing follows its last line, so that and the count are held back.
    equal_times = {"inferences": 12, "inference_ms": 0, "log_each": "took 5 ms", "log_at_end": ""}
    app = {"package": "com.example.app", "apk": apks.app(tmp_path / "app.apk", **equal_times)}
    app |= {"instrumentation": "androidx.test.runner.AndroidJUnitRunner", "timing": LOGGED_TIMES}
    tool = {"runtime": "benchmark-model", "program": program, "flags": BRIEF}
    hungry = f"{parts.PYTHON[0]} -I -S -c 'b\"x\" * (64 << 20)'; true"
    run = on_phones(
        measure,
        lab,
        {"name": "long-name", **tool, "model": model("tiny")},
        {"name": "probed", "model": model("tiny")},
        {"name": "equal-times", **app, "trace": False},
        {"name": "hungry", "command": ["sh", "-c", hungry], "trace": False},
        {"name": "hung", "command": ["sleep", "600"], "timeout": "1s"},
        sampling=ONCE,
    )
    assert evidence(run.cases["long-name"], "thread_oversubscription"), run
    # In the forms that Perfetto's trace processor reads.
    trace = (run.folder / run.cases["probed"]["folder"] / "new.pftrace").read_text()
    assert "C|0|perfgate_clock|" in trace and re.search(r"rss_stat: member=1 size=\d+\n", trace)
    assert run.cases["equal-times"]["inferences"] == 12, run
    assert 64 * MIB < run.cases["hungry"]["metrics"]["peak_memory_bytes"]["median"] < 96 * MIB
    assert "the benchmark was stopped after 1.00 s" in run.cases["hung"]["error"]
    settles(phone, before)


def test_android_10_with_tracing_left_on(lab, measure):
    phone = lab.add(api=29)
    phone.shell("echo 1 >/sys/kernel/tracing/tracing_on")
    before = phone.snapshot()
    run = on_phones(measure, lab, NAP, sampling=ONCE)
    assert "adb shell atrace --async_stop" in run.done.stdout, run
    settles(phone, before)
    # Only a 0 stops Perfetto's services.
    services = [line.split()[1:] for line in phone.history("setprop") if "traced.enable" in line]
    assert services == [["1"], ["0"], []]

    phone.shell("atrace --async_stop; setprop persist.traced.enable 1")
    assert evidence(on_phones(measure, lab, NAP, sampling=ONCE).case, "thread_oversubscription")


def test_literts_own_benchmark_model(lab, measure, model, litert_benchmark_model, tmp_path):
    phone = lab.add()
    program = shutil.copy(litert_benchmark_model, tmp_path / LONG_NAME)
    plug_in = tmp_path / "libLiteRtClGlAccelerator.so"
    plug_in.write_text("only its name matters")
    tool = {"runtime": "benchmark-model", "program": program, "flags": BRIEF}
    tool |= {"model": model("tiny_fallback")}
    untraced = {**tool, "trace": False}
    run = on_phones(
        measure,
        lab,
        {**tool, "name": "cpu"},
        {**untraced, "name": "gpu", "delegate": "gpu", "files": [plug_in]},
        {**untraced, "name": "no-gpu", "delegate": "gpu"},
        {**untraced, "name": "idle-npu", "delegate": "npu", "files": [plug_in]},
        {**untraced, "name": "nnapi", "delegate": "nnapi"},
        sampling=ONCE,
    )
    cases = run.cases
    assert (cases["cpu"]["verdict"], cases["cpu"]["inferences"]) == ("pass", 8), run
    assert set(fallbacks(cases["cpu"])) == {"CUMSUM"}
    assert sum("--use_profiler=true" in flags for flags in phone.history("benchmark_model")) == 1
    # The program's long name did not switch its markers off.
    assert any(b"Invoke@0/0" in path.read_bytes() for path in run.folder.rglob("*.pftrace"))
    assert cases["gpu"]["verdict"] == "pass", run
    assert "the gpu accelerator could not be loaded" in cases["no-gpu"]["error"]
    assert "the npu accelerator took no operator" in cases["idle-npu"]["error"]
    assert "LiteRT's benchmark_model, which has no delegate nnapi" in cases["nnapi"]["error"]


def test_tflites_apk_warms_up_past_the_launchs_boost(lab, measure, model, tmp_path):
    phone = lab.add()
    tool = {"runtime": "benchmark-model", "model": model("tiny"), "trace": False}
    tool["apk"] = apks.benchmark(tmp_path / "b.apk")
    run = on_phones(measure, lab, {**tool, "flags": ["--max_secs=0.1"]}, sampling=ONCE)
    assert run.status == 0, run
    assert "--warmup_min_secs=3" in json.loads(phone.history("benchmark_model")[0])
    assert not any("am start -W" in call[-1] for call in lab.calls())

    run = on_phones(measure, lab, {**tool, "delegate": "external", "delegate_library": "d.so"})
    assert run.status == 2 and "give program in place of apk" in run.done.stderr, run
