"""Stand-in APKs: zips whose content tells the stand-in app what to do."""

import json
import zipfile
from dataclasses import asdict, dataclass

from . import manifest

ABIS = ("arm64-v8a", "x86_64")
BENCHMARK_PACKAGE = "org.tensorflow.lite.benchmark"


@dataclass
class App:
    package: str
    activity: str = ".MainActivity"
    instrumentation: str = "androidx.test.runner.AndroidJUnitRunner"
    instruments: str = ""  # for a test APK, the package whose code it runs
    version_code: int = 1
    min_api: int = 23
    signer: str = "debug"
    test_only: bool = False
    debuggable: bool = True
    profileable: bool = False

    section: str = "runInference"
    inferences: int = 30  # 0 goes on until it is stopped
    inference_ms: float = 5
    pause_ms: float = 1
    uncompiled_slowdown: float = 1  # until `cmd package compile -m speed`
    threads: int = 0  # so many threads spin in an inference; with 0 it sleeps
    fallbacks: tuple = ()  # (operator, node, share of the time), as TFLite's slices
    spike_mib: int = 0
    spike_at: int = 20  # which inference, from 0
    crash_at: int | None = None

    tag: str = "Demo"
    log_at_start: tuple = ()  # (tag, message)
    log_each: str = "inference took {ms:.3f} ms"
    log_at_end: str = "finished"
    exits: bool = False  # a real app's process stays when its work is done
    is_benchmark: bool = False


def app(path, package="com.example.app", **behaviour):
    content = json.dumps(asdict(App(package, **behaviour)))
    compiled = manifest.compiled(package, behaviour.get("instruments"))
    with zipfile.ZipFile(path, "w") as archive:
        # Without a date, equal apps are equal files.
        archive.writestr(zipfile.ZipInfo("AndroidManifest.xml"), compiled)
        archive.writestr(zipfile.ZipInfo("app.json"), content)
    return path


def benchmark(path, **behaviour):
    facts = {"activity": ".BenchmarkModelActivity", "instrumentation": "", "is_benchmark": True}
    return app(path, BENCHMARK_PACKAGE, **facts, **behaviour)


def aar(path, library):
    """Laid out as the maker's, but with a library that the test phones can load."""
    with zipfile.ZipFile(path, "w") as archive:
        for abi in ABIS:
            archive.write(library, f"jni/{abi}/{library.name}")
    return path
