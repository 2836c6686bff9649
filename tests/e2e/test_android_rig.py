"""The test phones themselves: they are isolated, they are strict, and what they record is real."""

import os
import shlex
import subprocess

import pytest
from analysis import analyze, inspect
from android import apks, isolation, parts, probe
from android.faults import settles
from android.lab import Lab
from harness import MIB, ROOT, descendants, is_running, wait_until
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

pytest_plugins = ["android.fixtures"]

TMP = "/data/local/tmp"
TRACE = "/data/misc/perfetto-traces/trace"
APP = "com.example.app"
EVENTS = ("sched/sched_switch", "sched/sched_waking", "task/task_newtask", "kmem/rss_stat")
FEW_RUNS = "--num_runs=12 --min_secs=0 --warmup_runs=3 --warmup_min_secs=0"
every_level = pytest.mark.parametrize("api", [28, 30, 34])


def ok(done):
    assert done.returncode == 0, (done.stdout, done.stderr)
    return done.stdout


def config(events=EVENTS, apps=("*",), buffer_kb=32768, **fields):
    settings = {"ftrace_events": events, "atrace_apps": apps, "compact_sched": {"enabled": True}}
    sources = [{"name": "linux.ftrace", "ftrace_config": settings}, {"name": "linux.process_stats"}]
    sources = [{"config": source} for source in sources]
    message = pb.TraceConfig(buffers=[{"size_kb": buffer_kb}], data_sources=sources, **fields)
    return message.SerializeToString()


def record(phone, command, **settings):
    """The trace of a command, by the recorder of the phone's level."""
    if phone.api < 29:
        ok(phone.shell("atrace --async_start -b 32768 -a '*' sched freq"))
        ok(phone.shell(command))
        ok(phone.shell(f"atrace --async_stop -z -o {TMP}/trace"))
        return phone.path(f"{TMP}/trace").read_bytes()
    pid = int(ok(phone.shell(f"perfetto --background -c - -o {TRACE}", input=config(**settings))))
    wait_until(lambda: phone.snapshot()["tracing"])
    ok(phone.shell(command))
    ok(phone.shell(f"kill {pid}; while [ -d /proc/{pid} ]; do sleep 0.02; done"))
    return phone.path(TRACE).read_bytes()


def install(phone, folder, **behaviour):
    """Gives the command that runs the app to its end."""
    assert "Success" in ok(
        phone.adb("install", apks.app(folder / "app.apk", **behaviour), wrapped=True)
    )
    return f"am instrument -w {APP}/androidx.test.runner.AndroidJUnitRunner"


def push_benchmark(phone, program, model):
    ok(phone.adb("push", program, model, TMP))
    return f"{TMP}/benchmark_model --graph={TMP}/{model.name} {FEW_RUNS}"


def test_adbd_has_only_loopback_and_no_vsock(lab):
    phone = lab.add()
    assert [row.split()[0] for row in ok(phone.shell("cat /proc/net/dev")).splitlines()[2:]] == [
        "lo:"
    ]
    networks = {os.readlink(f"/proc/{pid}/ns/net") for pid in descendants(phone.process.pid)}
    assert networks == {os.readlink(f"/proc/{lab.server.pid}/ns/net")}
    assert networks != {os.readlink("/proc/self/ns/net")}
    make_socket = "import socket; socket.socket(socket.AF_VSOCK)"
    refusal = phone.shell(shlex.join([*parts.PYTHON, "-c", make_socket])).stderr
    assert f"[Errno {isolation.DENIED}]" in refusal


def test_a_phone_does_not_start_beside_another_interface(lab):
    add_pair = ["ip", "link", "add", "near", "type", "veth", "peer", "name", "far"]
    if subprocess.run([*lab.wrapper, *add_pair], capture_output=True).returncode:
        pytest.skip("cannot add an interface to the lab's network")
    with pytest.raises(pytest.skip.Exception, match="more than loopback"):
        lab.add()


def test_the_shell_reaches_only_its_own_files(lab, tmp_path):
    first, second = lab.add(), lab.add()
    ok(first.shell(f"echo a > {TMP}/mine"))
    for forbidden in f"ls {TMP}/mine", f"ls {tmp_path}", "mkdir /data/x", "mkdir /usr/x":
        assert second.shell(forbidden).returncode == 1, forbidden


@pytest.mark.usefixtures("lab")
def test_eight_phones_leave_nothing_behind(adb_home):
    other = Lab(adb_home)
    try:
        other.open()
        for phone in [other.add() for _ in range(8)]:
            ok(phone.shell("setsid sleep 600 </dev/null >/dev/null 2>&1 &"))
        assert ok(other.adb("devices")).count("\tdevice") == 8
        started = descendants(other.server.pid)
        started += [pid for phone in other.phones for pid in descendants(phone.process.pid)]
    finally:
        other.close()
    assert len(started) > 24
    assert not any(map(is_running, started))
    assert not other.folder.exists()


@every_level
def test_each_level_has_only_its_own_commands(lab, api):
    phone = lab.add(api=api, model="Pixel 4a")
    assert ok(phone.shell("getprop ro.build.version.sdk; getprop no.such x")) == f"{api}\nx\n"
    assert "MIRBSD" in ok(phone.shell("echo $KSH_VERSION"))
    assert "model:Pixel_4a" in ok(lab.adb("devices", "-l", wrapped=True))
    assert phone.shell("bash -c true").returncode == 127
    assert phone.shell("setprop ro.debuggable 1").returncode == 1
    assert phone.shell("nproc").returncode == (0 if api >= 29 else 127)
    assert ("Thermal Status" in ok(phone.shell("dumpsys thermalservice"))) == (api >= 29)
    assert ("background-wait" in phone.shell("perfetto --help").stderr) == (api >= 33)
    assert ("memory" in ok(phone.shell("atrace --list_categories"))) == (api >= 29)
    phone.shell("cmd power set-fixed-performance-mode-enabled true")
    assert phone.snapshot()["fixed_performance"] == (api >= 30)


def test_heat_follows_its_script(lab):
    phone = lab.add()
    phone.script_heat(3, 1)
    readings = ok(phone.shell("for i in 1 2 3; do dumpsys thermalservice | grep ^Thermal.S; done"))
    assert [line[-1] for line in readings.splitlines()] == ["3", "1", "0"]


def test_a_lost_link_keeps_state_and_a_reboot_keeps_only_files(lab):
    phone = lab.add()
    clean = phone.snapshot()
    ok(phone.shell(f"setprop debug.tflite.trace 1; echo > {TMP}/left"))
    ok(phone.shell(f"perfetto --background-wait -c - -o {TRACE}", input=config()))
    changed = phone.snapshot()
    untouched = {"fixed_performance", "packages", "screen"}
    assert {key for key in clean if clean[key] == changed[key]} == untouched
    phone.kill()
    assert phone.shell("true").returncode == 1
    phone.restart()
    assert phone.snapshot() == changed
    phone.reboot()
    assert phone.snapshot() == {**clean, "files": changed["files"]}


def test_perfetto_refuses_what_the_policy_does(lab):
    phone = lab.add(api=30)
    phone.path(f"{TMP}/config").write_bytes(config(duration_ms=50))
    for flags, complaint in {
        f"-c {TMP}/config -o {TRACE}": "Permission denied",
        f"-c - -o {TRACE} < {TMP}/config": "is empty",
        f"-c - -o {TMP}/trace": "Permission denied",
        f"--background-wait -c - -o {TRACE}": "unrecognized option",
        f"--txt -c - -o {TRACE}": "is invalid",
    }.items():
        done = phone.shell(f"perfetto {flags}", input=config(duration_ms=50))
        assert (done.returncode, complaint in done.stderr) == (1, True), done.stderr
    ok(phone.shell(f"cat {TMP}/config | perfetto -c - -o {TRACE}"))
    assert inspect(phone.path(TRACE).read_bytes())["sched_switches"] > 0


def test_perfetto_starts_late_and_finishes_late(lab):
    phone = lab.add(recorder_start_s=600)
    start = f"perfetto --background -c - -o {TRACE}"
    pid = int(ok(phone.shell(start, input=config())))
    wait_until(lambda: phone.snapshot()["recorders"])
    assert not phone.snapshot()["tracing"]
    ok(phone.shell(f"kill -9 {pid}"))
    wait_until(lambda: not phone.snapshot()["recorders"])

    phone.set(recorder_start_s=0, recorder_finish_s=600)
    pid = int(ok(phone.shell(start.replace("background", "background-wait"), input=config())))
    ok(phone.shell(f"kill {pid}"))
    wait_until(lambda: phone.path(TRACE).stat().st_size)
    assert ok(phone.shell("pidof perfetto")) == f"{pid}\n"


@pytest.mark.parametrize("api", [30, 34])
def test_perfetto_records_only_what_is_asked_and_allowed(lab, api):
    trace = pb.Trace.FromString(record(lab.add(api=api), "sleep 0.1", events=EVENTS[:3], apps=()))
    bundles = [packet.ftrace_events for packet in trace.packet]
    kinds = {event.WhichOneof("event") for bundle in bundles for event in bundle.event}
    assert kinds == {"task_newtask"}
    assert any(bundle.compact_sched.switch_next_pid for bundle in bundles)
    assert any(bundle.compact_sched.waking_pid for bundle in bundles) == (api >= 31)


@pytest.mark.parametrize("api", [28, 34])
def test_loss_is_reported_as_often_as_asked(lab, api):
    phone = lab.add(api=api, lossy_traces=1)
    first, second = (inspect(record(phone, "sleep 0.1"))["damage"] for _ in range(2))
    assert first["lost_events"] > 0
    assert not (second and second["lost_events"])


@every_level
def test_an_apps_sections_fallbacks_and_spike_are_recorded(lab, api, tmp_path):
    phone = lab.add(api=api)
    command = install(phone, tmp_path, fallbacks=[("GATHER", 14, 0.4)], spike_mib=64)
    run = analyze(record(phone, f"setprop debug.tflite.trace 1; {command}"))
    assert run.case["inferences"] == 30, run
    operators = run.check("delegate_fallback")["evidence"]["operators"]
    assert [(operator["name"], operator["node"]) for operator in operators] == [("GATHER", 14)]
    spike = run.check("allocation_spike")
    if api < 29:
        assert spike["status"] == "not_checked"
    else:
        assert spike["evidence"]["spike_bytes"] == pytest.approx(64 * MIB, rel=0.1)


@every_level
def test_markers_need_the_levels_permission(lab, api, tmp_path, benchmark_model, model):
    phone = lab.add(api=api)
    binary = push_benchmark(phone, benchmark_model, model("tiny_fallback"))
    release_app = install(phone, tmp_path, debuggable=False, inferences=3)
    trace = record(phone, f"setprop debug.tflite.trace 1; {binary} && {release_app}")
    names = {entry["name"] for entry in inspect(trace)["longest_slice_names"]}
    assert names >= {"runInference", "Invoke@0/0"} if api >= 31 else not names


@pytest.mark.parametrize("delegate", ["xnnpack", "gpu", "nnapi"])
def test_benchmark_model_names_the_real_fallbacks_on_the_host(benchmark_model, model, delegate):
    flags = [f"--graph={model('fallback')}", f"--use_{delegate}=true", "--enable_op_profiling=1"]
    command = [benchmark_model, *flags, *FEW_RUNS.split()]
    log = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    assert b"w/ 3 delegate kernels" in log
    run = analyze(log)
    operators = run.check("delegate_fallback")["evidence"]["operators"]
    assert sorted((o["name"], o["node"]) for o in operators) == [("CUMSUM", 17), ("CUMSUM", 35)]


def test_a_flag_that_benchmark_model_ignores_voids_its_timings(benchmark_model, model):
    command = [benchmark_model, f"--graph={model('tiny')}", *FEW_RUNS.split(), "--use_hexagon"]
    run = analyze(subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout)
    assert run.status == 3 and "Unconsumed cmdline flags: --use_hexagon" in run.case["error"]


def test_benchmark_model_fails_without_its_model(benchmark_model):
    done = subprocess.run([benchmark_model, "--graph=none"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "ERROR: Benchmarking failed.")


def test_the_real_probe_runs_real_litert(lab, model, litert):
    phone = lab.add()
    ok(phone.adb("push", ROOT / "build/perfgate-probe", litert("2.4.1"), model("layers_50"), TMP))
    orders = probe.orders(f"{TMP}/libLiteRt.so", f"{TMP}/layers_50.tflite", runs=4)
    replies = ok(phone.shell(f"{TMP}/perfgate-probe", input=orders))
    assert probe.verbs(replies).count("inference") == 4, replies


def test_an_app_is_installed_started_and_stopped(lab, tmp_path):
    phone = lab.add(api=30)
    before = phone.snapshot()
    start = f"am start -W -S -n {APP}/.MainActivity --es note 'a b'"
    assert "Error type 3" in phone.shell(start).stdout
    install(phone, tmp_path, inferences=3, version_code=2)
    older = phone.adb("install", apks.app(tmp_path / "old.apk"), wrapped=True)
    assert (older.returncode, "VERSION_DOWNGRADE" in older.stdout) == (1, True)
    ok(phone.shell(f"cmd package compile -m speed -f {APP}"))
    assert "[status=speed]" in ok(phone.shell(f"dumpsys package {APP}"))
    assert "Status: ok" in ok(phone.shell(start))
    pid = int(ok(phone.shell(f"pidof {APP}")))
    lines = ok(phone.shell(f"logcat -v raw --pid={pid} -T 1.0 -m 4 -s Demo")).splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["inference"] * 3 + ["finished"]
    assert ok(phone.shell("logcat -c; logcat -d")) == ""
    assert phone.shell(f"am force-stop {APP}; pidof {APP}").returncode == 1
    ok(phone.adb("uninstall", APP))
    settles(phone, before)


def test_atrace_is_strict_and_takes_the_shells_markers(lab):
    phone = lab.add(api=28)
    assert phone.shell("atrace -t 1 sched memory").returncode == 1
    mark = 'echo "B|$$|mine" > /sys/kernel/tracing/trace_marker'
    ok(phone.shell(f"atrace --async_start sched; {mark}"))
    wait_until(lambda: "|mine" in phone.path("/rig/markers").read_text())
    assert "|mine\n" in ok(phone.shell("atrace --async_stop"))
    assert "sched_switch" in ok(phone.shell("atrace -t 1 sched"))
    assert not phone.snapshot()["tracing"]


def test_a_crash_shows_only_in_words(lab, tmp_path):
    phone = lab.add()
    assert "Process crashed" in ok(phone.shell(install(phone, tmp_path, crash_at=2)))
    assert "FATAL EXCEPTION" in ok(phone.shell("logcat -d -s AndroidRuntime:E"))


def test_an_unauthorised_phone_is_listed_and_refuses(lab):
    locked, other = lab.add(), lab.add()
    locked.authorize(False)
    assert f"{locked.serial}\tunauthorized" in ok(lab.adb("devices", wrapped=True))
    assert "device unauthorized." in locked.shell("true", wrapped=True).stderr
    ok(other.shell("true", wrapped=True))


def test_only_the_chosen_call_fails_and_as_the_real_one_does(lab, tmp_path):
    phone = lab.add()
    (tmp_path / "file").write_text("12345678")
    calls = [("shell", "true"), ("exec-out", "true"), ("push", tmp_path / "file", TMP)]

    def outcomes(**how):
        ends = [phone.adb(*call, **how) for call in calls]
        return [(done.returncode, done.stdout, done.stderr) for done in ends]

    lab.fail("error", call=2, times=3)
    ok(phone.shell("true", wrapped=True))
    injected = outcomes(wrapped=True)
    ok(phone.shell("echo 'a b'", wrapped=True))
    assert (len(lab.calls()), lab.calls()[-1][-1], lab.faults_fired()) == (5, "echo 'a b'", 3)
    phone.kill()
    assert injected == outcomes()


def test_a_dropped_link_cuts_the_output_and_still_exits_zero(lab, tmp_path):
    phone = lab.add()
    (tmp_path / "file").write_text("12345678")
    lab.fail("drop", matching="push")
    lab.fail("drop", matching="cat")
    lab.fail("kill", matching="sleep", after_bytes=2)
    assert phone.adb("push", tmp_path / "file", TMP, wrapped=True).returncode == 1
    assert phone.path(f"{TMP}/file").read_text() == "1234"
    assert ok(phone.shell("cat", input=b"abcdef", wrapped=True)) == "abc"
    assert ok(phone.shell("echo abc; sleep 600", wrapped=True)) == "ab"
    wait_until(lambda: phone.shell("true").returncode)
    phone.restart()
    ok(phone.shell("true"))


def test_a_hung_call_does_not_return(lab):
    lab.fail("hang")
    with pytest.raises(subprocess.TimeoutExpired):
        subprocess.run([lab.folder / "bin/adb", "devices"], timeout=1)
