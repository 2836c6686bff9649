"""The three ways to run a model on a phone, through the real adb and adbd."""

import json
import os

import pytest
from android import apks, parts
from android.faults import settles
from android.runs import LOGGED_TIMES, NAP, activity, evidence, fallbacks, on_phones, status
from harness import MIB, ROOT, check_of

pytest_plugins = ["android.fixtures"]
LEVELS = [28, 30, 34]
GATES = {
    "thread_oversubscription": {"max_wait_share": "20%"},
    "allocation_spike": {"max_spike": "16MiB"},
}
HOSTILE = "a b 'c' \"d\" $(touch pwned) `touch pwned`; e"


@pytest.mark.real_timing
@pytest.mark.parametrize("api", LEVELS)
def test_the_probe_finds_each_fault(lab, measure, model, api):
    phone = lab.add(api=api)
    before = phone.snapshot()
    threads = 8 * len(os.sched_getaffinity(0))
    run = on_phones(
        measure,
        lab,
        {
            "name": "fallback",
            "model": model("fallback"),
            "gates": {"delegate_fallback": {"allow": []}},
        },
        {"name": "crowded", "model": model("wide"), "threads": min(threads, 256), "gates": GATES},
        {"name": "spiky", "model": model("spiky"), "gates": GATES},
        {
            "name": "slower",
            "model": model("wide"),
            "against": {"model": model("any_batch")},
            "sampling": {"max_time": "60s"},
            "trace": False,
        },
    )
    cases = run.cases
    assert run.status == 1, run
    assert cases["fallback"]["id"] == "fallback/pixel-8/delegate=xnnpack,threads=1"
    assert cases["fallback"]["workload"]["recorder"] == ("atrace" if api == 28 else "perfetto")
    assert status(cases["fallback"], "delegate_fallback") == "fail", run
    assert fallbacks(cases["fallback"]) == ["CUMSUM", "CUMSUM"]
    assert status(cases["crowded"], "thread_oversubscription") == "fail", run
    assert status(cases["spiky"], "allocation_spike") == "fail", run
    # With atrace, memory is read only between inferences.
    assert api == 28 or evidence(cases["spiky"], "allocation_spike")["operator"] == "FILL"
    assert status(cases["slower"], "latency") == "fail", run
    settles(phone, before)

    pushed = [os.path.basename(call[-1]) for call in lab.calls() if "push" in call]
    assert len(pushed) == len(set(pushed))


@pytest.mark.real_timing
@pytest.mark.parametrize("api", LEVELS)
def test_an_app_shows_each_fault_as_far_as_the_phone_can_tell(lab, measure, tmp_path, api):
    phone = lab.add(api=api)
    before = phone.snapshot()
    faults = {"threads": 8 * os.cpu_count(), "fallbacks": [["GATHER", 3, 0.4]], "spike_mib": 64}
    apk = apks.app(tmp_path / "app.apk", inference_ms=10, **faults)
    run = on_phones(measure, lab, activity(apk, timing={"section": "^runInference$"}))
    assert run.case["inferences"] == 30, run
    assert "traced" not in run.case["metrics"]["latency_ns"]
    assert fallbacks(run.case) == ["GATHER"]
    assert evidence(run.case, "thread_oversubscription")["own_wait_share"] > 0.2
    if api == 28:
        assert status(run.case, "allocation_spike") == "not_checked"
        assert "at API level 28 a trace has no memory events" in run.done.stdout
    else:
        assert evidence(run.case, "allocation_spike")["spike_bytes"] > 48 * MIB
    settings = [line for line in phone.history("setprop") if line.startswith("debug.tflite.trace")]
    assert [line.split()[1:] for line in settings].count(["1"]) == 1
    settles(phone, before)


@pytest.mark.real_timing
def test_two_apks_alternate_in_one_compilation_state(lab, measure, tmp_path):
    phone = lab.add()
    quick = {"inferences": 5, "uncompiled_slowdown": 20}
    phone.adb("push", apks.app(tmp_path / "mine.apk", version_code=9), "/data/local/tmp")
    assert "Success" in phone.shell("pm install /data/local/tmp/mine.apk").stdout
    before = phone.snapshot()["packages"]["com.example.app"]["sha256"]
    new = apks.app(tmp_path / "new.apk", inference_ms=12, **quick)
    old = apks.app(tmp_path / "old.apk", inference_ms=3, **quick)
    app = activity(new, against={"apk": old}, timing=LOGGED_TIMES, trace=False)
    run = on_phones(measure, lab, app, sampling={"max_time": "120s"})
    assert status(run.case, "latency") == "fail", run
    assert run.case["against"]["metrics"]["latency_ns"]["median"] < 30e6
    assert len(phone.history("compile")) == len(phone.history("install")) - 2 > 5
    assert phone.snapshot()["packages"]["com.example.app"]["sha256"] == before


def test_latency_from_tflites_slices_is_called_traced(lab, measure, tmp_path):
    lab.add()
    app = {
        "package": "com.example.app",
        "apk": apks.app(tmp_path / "app.apk", fallbacks=[["GATHER", 3, 0.4]]),
        "test_apk": apks.app(tmp_path / "t.apk", "com.example.test", instruments="com.example.app"),
        "instrumentation": "com.example.test/androidx.test.runner.AndroidJUnitRunner",
        "trace": False,
    }
    run = on_phones(measure, lab, app)
    assert run.case["metrics"]["latency_ns"]["traced"], run
    assert "measured under a profiler" in run.check("latency")["message"]


def test_an_app_that_crashes_is_an_error_in_its_own_words(lab, measure, tmp_path):
    lab.add()
    run = on_phones(measure, lab, activity(apks.app(tmp_path / "app.apk", crash_at=2)))
    assert run.status == 3, run
    assert "com.example.app crashed" in run.case["error"]


@pytest.mark.parametrize(
    ("api", "route"), [(28, "program"), (30, "program"), (34, "program"), (30, "apk")]
)
def test_benchmark_model_names_the_fallback(
    lab, measure, model, benchmark_model, tmp_path, api, route
):
    phone = lab.add(api=api)
    before = phone.snapshot()
    runner = {route: benchmark_model if route == "program" else apks.benchmark(tmp_path / "b.apk")}
    runner["flags"] = ["--warmup_min_secs=0.1"]
    run = on_phones(
        measure, lab, {"runtime": "benchmark-model", "model": model("fallback"), **runner}
    )
    assert run.status == 0, run
    assert run.case["inferences"] >= 8
    assert run.case["metrics"]["init_ns"]["median"] > 0
    assert fallbacks(run.case) == ["CUMSUM", "CUMSUM"]
    assert evidence(run.case, "thread_oversubscription")["busy_threads"] >= 1
    profiled = any("op_profiling" in flags for flags in phone.history("benchmark_model"))
    assert profiled == (route == "program")
    settles(phone, before)


@pytest.mark.real_timing
def test_benchmark_model_shows_the_other_faults(lab, measure, model, benchmark_model):
    lab.add()
    tool = {"runtime": "benchmark-model", "program": benchmark_model}
    run = on_phones(
        measure,
        lab,
        {**tool, "name": "crowded", "model": model("wide"), "threads": 8 * os.cpu_count()},
        {**tool, "name": "spiky", "model": model("spiky")},
        {
            **tool,
            "name": "slower",
            "model": model("wide"),
            "against": {"model": model("any_batch")},
            "flags": ["--min_secs=0", "--warmup_min_secs=0"],
            "sampling": {"max_time": "120s"},
            "trace": False,
        },
    )
    assert evidence(run.cases["crowded"], "thread_oversubscription")["own_wait_share"] > 0.2, run
    assert evidence(run.cases["spiky"], "allocation_spike")["spike_bytes"] > 16 * MIB, run
    assert status(run.cases["slower"], "latency") == "fail", run


@pytest.mark.parametrize(
    ("delegate", "flag"),
    [
        ("xnnpack", "--use_xnnpack=true"),
        ("gpu", "--use_gpu=true"),
        ("nnapi", "--use_nnapi=true"),
        ("hexagon", "--use_hexagon=true"),
        ("external", "--external_delegate_path=/data/local/tmp/perfgate/files/"),
        ("none", "--use_xnnpack=false"),
    ],
)
def test_each_delegate_has_its_flag(lab, measure, model, benchmark_model, programs, delegate, flag):
    phone = lab.add()
    tool = {"runtime": "benchmark-model", "program": benchmark_model, "delegate": delegate}
    if delegate == "external":
        tool["delegate_library"] = programs / "libabort"
    run = on_phones(measure, lab, {**tool, "model": model("any_batch"), "trace": False})
    assert "error" not in run.case
    assert flag in phone.history("benchmark_model")[0]


def test_benchmark_model_runs_on_the_host_too(measure, model, benchmark_model):
    run = measure(
        {"runtime": "benchmark-model", "program": benchmark_model, "model": model("fallback")}
    )
    assert run.status == 0, run
    assert fallbacks(run.case) == ["CUMSUM", "CUMSUM"]


def test_names_arrive_as_text(lab, measure, model, tmp_path):
    phone = lab.add()
    before = phone.snapshot()
    named = tmp_path / f"{HOSTILE}.tflite"
    named.write_bytes(model("any_batch").read_bytes())
    echo = 'test -f "$1" && printf "%s|" "$2" "$WORDS" "$(basename "$1")" >&2; exit 7'
    run = on_phones(
        measure,
        lab,
        {"name": "probe", "model": named, "trace": False},
        {
            "name": "command",
            "model": named,
            "command": ["sh", "-c", echo, "sh", "{model}", HOSTILE],
            "env": {"WORDS": HOSTILE},
        },
        {"name": "app", "package": HOSTILE, "activity": ".Main", "extras": {HOSTILE: HOSTILE}},
    )
    assert run.cases["probe"]["verdict"] == "pass", run
    assert f"{HOSTILE}|{HOSTILE}|{HOSTILE}.tflite|" in run.cases["command"]["error"]
    assert f"{HOSTILE}/.Main" in run.cases["app"]["error"].partition("\n")[2]
    assert not list(phone.root.rglob("pwned")) and not list(tmp_path.parent.rglob("pwned"))
    settles(phone, before)


def test_two_files_of_one_name_are_refused(lab, measure):
    lab.add()
    files = [ROOT / "runner/probe/CMakeLists.txt", ROOT / "CMakeLists.txt"]
    run = on_phones(measure, lab, {**NAP, "files": files})
    assert "two files would be called 'CMakeLists.txt'" in run.case["error"]


def test_a_library_for_another_machine_is_refused_before_it_is_pushed(lab, measure, model):
    lab.add(properties={"ro.product.cpu.abilist": "x86_64"})
    if not parts.ARM64_LITERT.exists() or os.uname().machine != "x86_64":
        pytest.skip("needs the Arm64 LiteRT on x86-64; run ci/parts/arm64.sh")
    run = on_phones(measure, lab, {"model": model("any_batch"), "library": parts.ARM64_LITERT})
    assert run.status == 3, run
    assert "built for arm64-v8a with glibc" in run.case["error"]
    assert "perfgate runtimes add litert-VERSION.aar" in run.case["error"]
    assert not any("libLiteRt.so" in word for call in lab.calls() for word in call)


def test_the_library_of_an_aar_is_the_one_that_runs(
    lab, measure, model, litert, perfgate, tmp_path
):
    lab.add()
    home = {"PERFGATE_HOME": tmp_path / "home"}
    aar = apks.aar(tmp_path / "litert-2.4.1.aar", litert("2.4.1"))
    assert perfgate("runtimes", "add", aar, env=home).returncode == 0
    run = on_phones(measure, lab, {"model": model("any_batch"), "trace": False}, env=home)
    assert run.status == 0, run
    assert run.case["workload"]["runtime_version"] == "2.4.1"


@pytest.mark.parametrize("api", [28, 34])
def test_a_trace_that_lost_events_is_recorded_again_with_more_room(lab, measure, api):
    phone = lab.add(api=api, lossy_traces=1)
    run = on_phones(measure, lab, NAP)
    assert not run.case["trace_damage"].get("lost_events"), run
    if api == 28:
        starts, stops = (map(str.split, phone.history(kind)) for kind in ("atrace", "atrace_stop"))
        sizes = [int(words[words.index("-b") + 1]) for words in starts]
        assert [int(words[words.index("-b") + 1]) for words in stops] == sizes
    else:
        sizes = [json.loads(line)["buffers"][0]["size_kb"] for line in phone.history("perfetto")]
    assert len(sizes) == 2 and sizes[1] > sizes[0]


def test_evidence_that_a_phone_lacks_is_never_a_pass(lab, measure):
    lab.add(missing_events="sched/sched_switch")
    run = on_phones(
        measure, lab, NAP, gates={"thread_oversubscription": GATES["thread_oversubscription"]}
    )
    assert run.status == 3, run
    assert "recorded no scheduling" in check_of(run.case, "thread_oversubscription")["because"][0]
