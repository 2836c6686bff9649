"""Fixtures of the end-to-end tests. Whatever is not installed makes its tests skip."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "android.faults", "ordeal")

import harness  # noqa: E402 (must follow the line above)
import result_schema  # noqa: E402

results_written_by_test = []


def note_result_written(event, details):
    if event == "open" and details[2] & os.O_ACCMODE and str(details[0]).endswith("result.json"):
        results_written_by_test.append(details[0])


sys.addaudithook(note_result_written)


@pytest.fixture(autouse=True)
def results_fit_their_schema(request):
    """The harness checks what it starts. This finds the results of scripts and CI templates."""
    folder = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    results_written_by_test.clear()
    yield
    if folder and not results_written_by_test:
        for parent, _, names in os.walk(folder):
            if "result.json" in names:
                result_schema.check_file(Path(parent, "result.json"))


def existing(path, remedy):
    if not path.exists():
        pytest.skip(f"{path} is missing; {remedy}")
    return path.resolve()


@pytest.fixture(scope="session")
def perfgate():
    """perfgate(*args, cwd=None, env=None, input=None) gives a CompletedProcess with text output."""
    return harness.run_perfgate


@pytest.fixture(scope="module")
def browser():
    from browser import chromium, chromium_path  # Playwright is slow to import.

    if not chromium_path():
        pytest.skip("Chromium is not installed; run ci/setup --tests")
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def container():
    """container(bytes) gives a wrapper under which that much memory seems to be left."""

    def wrapper(size):
        pretend = "mount -t tmpfs none /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory"
        pretend += f" && for at in . memory; do echo {size} >/sys/fs/cgroup/$at/memory.max; done"
        return [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            f'{pretend} && exec "$@"',
            "sh",
        ]

    if subprocess.run([*wrapper(0), "true"], check=False).returncode != 0:
        pytest.skip("needs user namespaces")
    return wrapper


@pytest.fixture(scope="session")
def corpus():
    path = Path(os.environ.get("PERFGATE_CORPUS", harness.ROOT.parent / "shared/corpus"))
    return existing(path, "set PERFGATE_CORPUS")


@pytest.fixture(scope="session")
def models():
    return existing(harness.ROOT / "build/models", "run ci/setup")


@pytest.fixture(scope="session")
def litert():
    """litert(version) gives that version's library."""
    store = harness.HOME / "runtimes/litert"
    return lambda version: existing(store / version / "libLiteRt.so", "run ci/setup --tests")


@pytest.fixture(scope="session")
def classic():
    """A library with TFLite's classic C API, and LiteRT's too."""
    return existing(harness.ROOT / "build/parts/tflite/liblitert-lm.so", "run ci/parts/tflite.sh")


@pytest.fixture(scope="session")
def model(models, litert):
    """model(name) gives a generated model, with a runtime there to run it."""
    litert("2.4.1")
    return lambda name: models / f"{name}.tflite"


@pytest.fixture(scope="session")
def mobilenet(corpus, litert):
    litert("2.4.1")
    return corpus / "models/tflite/mobilenet_v1_025_224_float.tflite"


@pytest.fixture(scope="session")
def software_gpu():
    """The environment in which Vulkan finds SwiftShader."""
    driver = Path("/usr/lib/chromium/vk_swiftshader_icd.json")
    return {"VK_ICD_FILENAMES": existing(driver, "install Debian's chromium and libvulkan1")}


@pytest.fixture(scope="session")
def german(tmp_path_factory):
    """The environment of a locale with a decimal comma."""
    folder = tmp_path_factory.mktemp("locales")
    existing(Path("/usr/share/i18n/locales/de_DE"), "install Debian's locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8"], check=True)
    # glibc's newlocale() leaks its copy of LOCPATH, which only this fixture sets.
    (folder / "leaks").write_text("leak:argz_add_sep\n")
    leaks = f"suppressions={folder / 'leaks'}:print_suppressions=0"
    env = {"LOCPATH": str(folder), "LC_ALL": "de_DE.UTF-8", "LSAN_OPTIONS": leaks}
    assert subprocess.check_output(["/usr/bin/printf", "%.1f", "1"], env=env) == b"1,0"
    return env


@pytest.fixture(scope="session")
def wheel():
    found = sorted((harness.ROOT / "build/wheels").glob("ai_edge_litert-2.3.0-*.whl"))
    if not found:
        pytest.skip("build/wheels has no LiteRT 2.3.0; run ci/setup --tests")
    return found[0]


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """A folder with each of programs/*.c compiled: lib*.c as shared libraries."""
    folder = tmp_path_factory.mktemp("programs")
    for source in (Path(__file__).parent / "programs").glob("*.c"):
        command = ["cc", "-O1", "-D_GNU_SOURCE", "-pthread", source, "-o", folder / source.stem]
        shared = ["-shared", "-fPIC"] if source.stem.startswith("lib") else []
        subprocess.run([*command, *shared, f"-I{harness.ROOT}"], check=True)
    return folder


@pytest.fixture(scope="session")
def measure(tmp_path_factory):
    """measure(*benchmarks, flags=(), env=None, wrapper=(), **top_level_keys) gives a Run."""

    def run(*benchmarks, flags=(), env=None, wrapper=(), **top_level):
        named = [{"name": "subject", **benchmark} for benchmark in benchmarks]
        config = harness.write_config(tmp_path_factory.mktemp("run"), named, **top_level)
        return harness.run_config(config, *flags, env=env, wrapper=wrapper)

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """OpenVINO loads its parts with RTLD_DEEPBIND, which AddressSanitizer forbids."""
    for item in items:
        if "openvino" in item.fixturenames:
            item.add_marker(pytest.mark.plain_build)
