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


@pytest.fixture(scope="session")
def benchmark_model(tmp_path_factory, litert):
    """The stand-in for TFLite's benchmark binary, for a phone or the host."""
    program = tmp_path_factory.mktemp("benchmark") / "benchmark_model"
    words = [*parts.PYTHON, parts.STAND_INS, "benchmark_model", litert("2.4.1")]
    command = "-DCOMMAND=" + ",".join(json.dumps(str(word)) for word in words)
    source = parts.PACKAGE / "standins/launcher.c"
    subprocess.run(["cc", command, source, "-o", program], check=True)
    return program
