"""The rig's fixtures. Where adbd cannot be isolated, their tests skip."""

import json
import os
import subprocess
from contextlib import closing

import pytest

from . import parts
from .lab import Lab


@pytest.fixture(scope="session")
def adb_home(tmp_path_factory):
    return tmp_path_factory.mktemp("adb-home")


@pytest.fixture
def lab(adb_home, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ADB_", "ANDROID_")):
            monkeypatch.delenv(name)
    with closing(Lab(adb_home)) as opened:
        opened.open()
        yield opened


def as_program(folder, *arguments):
    """A stand-in in the form of an ELF file, for a phone or the host."""
    program = folder / "benchmark_model"
    words = [*parts.PYTHON, parts.STAND_INS, *arguments]
    command = "-DCOMMAND=" + ",".join(json.dumps(str(word)) for word in words)
    source = parts.PACKAGE / "standins/launcher.c"
    subprocess.run(["cc", command, source, "-o", program], check=True)
    return program


@pytest.fixture(scope="session")
def benchmark_model(tmp_path_factory, litert):
    """TFLite's benchmark binary."""
    return as_program(tmp_path_factory.mktemp("benchmark"), "benchmark_model", litert("2.4.1"))


@pytest.fixture(scope="session")
def litert_benchmark_model(tmp_path_factory, litert):
    """LiteRT 2's program of the same name."""
    folder = tmp_path_factory.mktemp("benchmark")
    return as_program(folder, "litert_benchmark", "BENCHMARK RESULTS", litert("2.4.1"))
