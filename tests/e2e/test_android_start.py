"""From a model and an attached phone to a verdict, with the runtime from a server on loopback."""

import io
import json
import os
import shlex
import shutil
import sys
import threading
import zipfile
from pathlib import Path

import pytest
import yaml
from android import apks, bionic
from android.faults import settles
from android.runs import fallbacks, on_phones
from harness import Run
from test_fetch import Index, made

pytest_plugins = ["android.fixtures"]
WHEELS_VERSION = "0.18.1+litert_lm"
LITERT = "/maven2/com/google/ai/edge/litert"
QUICK = {"trace": False, "sampling": {"max_time": "1ms"}}


@pytest.fixture
def server():
    with Index() as index:
        threading.Thread(target=index.serve_forever, args=[0.01], daemon=True).start()
        index.maven = index.url.replace("/simple", "/maven2")
        yield index
        index.shutdown()


@pytest.fixture
def env(server, tmp_path, monkeypatch):
    """A user with no runtime, and no index but ours."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV", "VIRTUAL_ENV"))]:
        monkeypatch.delenv(name)
    return {
        "PERFGATE_HOME": tmp_path / "a home",
        **dict.fromkeys(("PERFGATE_OFFLINE", "PERFGATE_ON", "PERFGATE_MAVEN"), ""),
        **{"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": server.url, "PIP_NO_CACHE_DIR": "1"},
        **{"UV_DEFAULT_INDEX": server.url, "UV_NO_CONFIG": "1", "UV_PYTHON": sys.executable},
    }


def android_wheel(library, tag, version="0.18.1"):
    """Laid out as the maker's."""
    content, folder = io.BytesIO(), f"litert_lm_api-{version}.dist-info"
    members = {
        "litert_lm/liblitert-lm.so": library,
        f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: litert-lm-api\nVersion: {version}\n",
        f"{folder}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-{tag}\n",
    }
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
        archive.writestr(f"{folder}/RECORD", "".join(f"{name},,\n" for name in members))
    return f"litert_lm_api-{version}-py3-none-{tag}.whl", content.getvalue()


def aar(path, name, content=b"a library"):
    with zipfile.ZipFile(path, "w") as archive:
        for abi in apks.ABIS:
            archive.writestr(f"jni/{abi}/{name}", content)
    return path


def stored(env):
    store = env["PERFGATE_HOME"] / "runtimes"
    return sorted(str(path.relative_to(store)) for path in store.rglob("*.so"))


@pytest.mark.real_timing
def test_init_leads_to_a_verdict_on_real_bionic(lab, perfgate, models, server, env, tmp_path):
    phone = bionic.add_phone(lab)
    before, env, wheel = phone.snapshot(), {**env, **lab.env}, bionic.wheel("x86_64")
    server.offer(wheel.name, wheel.read_bytes())
    shutil.copy(models / "fallback.tflite", tmp_path / "net.tflite")
    done = perfgate("init", "net.tflite", env=env, cwd=tmp_path)
    config = yaml.safe_load((tmp_path / "perfgate.yaml").read_text())
    assert config["targets"] == {"phones": {"type": "adb"}}
    assert not {"library", "runtime_version"} & set(config["benchmarks"][0])

    advice = shlex.split(done.stdout.partition("next: ")[2])[1:]
    ungated = ("--set", "max_time=200ms", "--set", "gates.thread_oversubscription=off")
    run = Run(perfgate(*advice, *ungated, env=env, cwd=tmp_path), tmp_path / "perfgate-out")
    assert (run.status, run.case["verdict"], run.case["device"]) == (0, "pass", "pixel-8"), run
    assert run.case["workload"]["runtime_version"] == WHEELS_VERSION
    assert fallbacks(run.case) == ["CUMSUM", "CUMSUM"]

    words = (
        models / "wide.tflite",
        "--against",
        models / "any_batch.tflite",
        "--set",
        "trace=false",
    )
    run = Run(perfgate("run", *words, env=env, cwd=tmp_path), tmp_path / "perfgate-out")
    assert (run.status, run.check("latency")["status"]) == (1, "fail"), run
    assert (run.case["device"], server.downloads()) == ("pixel-8", ["0.18.1"])
    settles(phone, before)


@pytest.mark.plain_build
def test_the_checkup_fetches_litert_and_passes_on_real_bionic(
    lab, perfgate, litert, server, env, tmp_path
):
    bionic.add_phone(lab)
    # The host's own, from an earlier run there, is of no use to the phone.
    shutil.copytree(litert("2.4.1").parent, env["PERFGATE_HOME"] / "runtimes/litert/2.4.1")
    wheel = bionic.wheel("x86_64")
    server.offer(wheel.name, wheel.read_bytes())
    brief = ("--recordings", 1, "--time", "1ms")
    done = perfgate("devices", *brief, env={**env, **lab.env}, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert f"with litert {WHEELS_VERSION}\n  ok         see operators" in done.stdout


def test_a_model_goes_to_the_phones_that_are_ready(lab, perfgate, models, env, tmp_path):
    model, env = models / "tiny.tflite", {**env, **lab.env}

    def places(*flags, model=model):
        done = perfgate("run", model, "--dry-run", "--json", *flags, env=env, cwd=tmp_path)
        return [case["id"].split("/")[1] for case in json.loads(done.stdout)["cases"]], done.stderr

    assert places()[0] == ["host"]
    flat = lab.add(model="Flat", battery_level=5)
    chosen, notes = places()
    assert chosen == ["host"] and "low battery" in notes and "no phone is ready" in notes
    ready = lab.add()
    chosen, notes = places()
    assert chosen == ["pixel-8"] and "add --on host" in notes
    assert places("--on", "host")[0] == ["host"]
    assert places("--on", flat.serial)[0] == ["flat"]
    assert sorted(places("--on", "phones")[0]) == ["flat", "pixel-8"]
    chosen, notes = places(model=Path(__file__).parents[1] / "fixtures/runs/hoarder.onnx")
    assert chosen == ["host"] and "com.microsoft.onnxruntime:onnxruntime-android" in notes

    for flags in ([], ["--plain"]):
        assert perfgate("init", model, "--force", *flags, env=env, cwd=tmp_path).returncode == 0
        config = yaml.safe_load((tmp_path / "perfgate.yaml").read_text())
        assert config["targets"] == {"phones": {"type": "adb", "serial": [ready.serial]}}
    done = perfgate("run", "perfgate.yaml", "--on", "host", env=env, cwd=tmp_path)
    assert done.returncode == 2 and "--on works only with a model" in done.stderr


def test_a_run_fetches_litert_for_its_phone_once(
    lab, perfgate, model, litert, server, env, tmp_path
):
    lab.add()
    env, tag = {**env, **lab.env}, {"x86_64": "x86_64", "aarch64": "arm64_v8a"}[os.uname().machine]
    server.offer(*android_wheel(litert("2.4.1").read_bytes(), f"android_23_{tag}"))
    words = ("run", model("tiny"), "--set", "trace=false", "--set", "max_time=1ms")
    done = perfgate(*words, "--offline", env=env, cwd=tmp_path)
    assert (done.returncode, server.asked) == (2, []) and "--offline forbids" in done.stderr
    run = Run(perfgate(*words, env=env, cwd=tmp_path), tmp_path / "perfgate-out")
    assert (run.status, run.case["workload"]["runtime_version"]) == (0, WHEELS_VERSION), run
    again = perfgate(*shlex.split(run.case["repeat"])[1:], "--offline", env=env, cwd=tmp_path)
    assert (again.returncode, server.downloads()) == (0, ["0.18.1"]), again.stderr


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_the_pinned_wheel_of_the_abi_is_the_one_fetched(perfgate, server, env, tmp_path, tool):
    program = Path(sys.executable).with_name(tool)
    if not program.exists():
        pytest.skip(f"{program} is missing; run ci/setup --tests")
    (tmp_path / tool).symlink_to(program)
    for version in ("0.18.1", "0.19.0"):
        for tag in ("android_23_x86_64", "android_23_arm64_v8a", "manylinux_2_17_x86_64"):
            server.offer(*android_wheel(f"{version} {tag}".encode(), tag, version))
    env = {**env, "PATH": tmp_path}
    done = perfgate("runtimes", "add", "litert", "--abi", "arm64-v8a", "--json", env=env)
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)["runtimes"]
    assert (row["abi"], row["version"]) == ("arm64-v8a", WHEELS_VERSION)
    assert Path(row["library"]).read_text() == "0.18.1 android_23_arm64_v8a"
    server.asked.clear()
    again = perfgate("runtimes", "add", "litert", "--abi", "arm64-v8a", env=env)
    assert (again.returncode, server.asked) == (0, [])


def test_an_android_wheel_is_never_filed_as_the_hosts(perfgate, env, tmp_path):
    ours = android_wheel(b"a library", "android_23_arm64_v8a")
    other = made("2.0.4", b"", "android_24_arm64_v8a", "py3", "sherpa_onnx_core", "libonnxruntime")
    for (name, content), status in ((ours, 0), (other, 2)):
        (tmp_path / name).write_bytes(content)
        done = perfgate("runtimes", "add", tmp_path / name, env=env)
        assert done.returncode == status, done.stderr
    assert "built for android_24_arm64_v8a" in done.stderr
    assert stored(env) == [f"litert-android-arm64-v8a/{WHEELS_VERSION}/libLiteRt.so"]


def test_a_stated_version_comes_from_the_users_maven(
    lab, measure, model, litert, server, env, tmp_path
):
    lab.add()
    server.files["litert-2.3.0.aar"] = apks.aar(tmp_path / "a", litert("2.3.0")).read_bytes()
    benchmark = {"model": model("tiny"), "runtime_version": "2.3.0", **QUICK}
    run = on_phones(measure, lab, benchmark, env=env)
    assert run.status == 3 and "set PERFGATE_MAVEN" in run.case["error"], run

    env = {**env, "PERFGATE_MAVEN": server.maven}
    run = on_phones(measure, lab, benchmark, env=env)
    assert (run.status, run.case["workload"]["runtime_version"]) == (0, "2.3.0"), run
    assert server.asked == [f"{LITERT}/litert/2.3.0/litert-2.3.0.aar"]

    run = on_phones(measure, lab, {**benchmark, "delegate": "gpu"}, env=env)
    assert run.status == 3 and "litert:litert-gpu:2.3.0" in run.done.stderr, run
    # It was fetched for one config, and must not change what another one runs.
    run = on_phones(measure, lab, {"model": model("tiny"), **QUICK}, env=env, flags=["--offline"])
    assert run.status == 2 and "litert has not been added for" in run.done.stderr, run


def test_each_repository_is_tried_and_the_gpu_joins_its_version(perfgate, server, env, tmp_path):
    gpu = aar(tmp_path / "litert-gpu-2.4.1.aar", "libLiteRtClGlAccelerator.so")
    done = perfgate("runtimes", "add", gpu, env=env)
    assert done.returncode == 2 and "first add the main AAR of litert 2.4.1" in done.stderr
    for path in (
        gpu,
        aar(tmp_path / "litert-2.4.1.aar", "libLiteRt.so"),
        aar(tmp_path / "onnxruntime-android-1.32.0.aar", "libonnxruntime.so"),
    ):
        server.files[path.name] = path.read_bytes()
    assert perfgate("runtimes", "add", "litert", "--maven", server.maven, env=env).returncode == 0
    with Index() as empty:
        threading.Thread(target=empty.serve_forever, args=[0.01], daemon=True).start()
        both = f"{empty.url.replace('/simple', '/other')}/ {server.maven}"
        done = perfgate("runtimes", "add", "onnxruntime==1.32.0", "--maven", both, env=env)
        empty.shutdown()
    place = "com/microsoft/onnxruntime/onnxruntime-android/1.32.0/onnxruntime-android-1.32.0.aar"
    assert (done.returncode, empty.asked) == (0, [f"/other/{place}"]), done.stderr
    assert [path for path in stored(env) if "arm64" in path] == [
        "litert-android-arm64-v8a/2.4.1/libLiteRt.so",
        "litert-android-arm64-v8a/2.4.1/libLiteRtClGlAccelerator.so",
        "onnxruntime-android-arm64-v8a/1.32.0/libonnxruntime.so",
    ]


@pytest.mark.parametrize(
    ("words", "status", "saying"),
    [
        ("litert==2.1.6 --maven {}", 3, "could not fetch com.google.ai.edge.litert:litert:2.1.6"),
        ("litert==2.2.0 --maven {}", 3, "cannot open it as a wheel or an AAR"),
        ("litert==1.4.0 --maven {}", 2, "does not support litert '1.4.0'"),
        ("litert==../2 --maven {}", 2, "does not support litert '../2'"),
        ("litert --maven a/folder", 2, "starts with https://"),
        ("litert --abi arm64", 2, "--abi is one of"),
        ("litert --abi armeabi-v7a", 2, "set PERFGATE_MAVEN"),
        ("executorch --abi x86_64", 2, "executor_runner"),
        ("a.aar --maven {}", 2, "by its name"),
    ],
)
def test_what_cannot_be_fetched_says_why(perfgate, server, env, words, status, saying):
    server.files["litert-2.2.0.aar"] = b"<html>Sign in</html>"
    done = perfgate("runtimes", "add", *words.format(server.maven).split(), env=env)
    assert (done.returncode, stored(env)) == (status, []) and saying in done.stderr, done.stderr
