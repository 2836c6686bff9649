"""Where the rig's real programs are."""

import shutil
import sys
from pathlib import Path

import pytest
from harness import HOME, ROOT

PACKAGE = Path(__file__).resolve().parent
UNPACKED = ROOT / "build/parts/adb"
LITERT = HOME / "runtimes/litert/2.4.1/libLiteRt.so"
ARM64_LITERT = ROOT / "build/parts/arm64/libLiteRt.so"
# Isolated and without `site`, which also makes it start faster.
PYTHON = [str(Path(sys.executable).resolve()), "-I", "-S"]
STAND_INS = PACKAGE / "standins/main.py"


def unpacked(pattern):
    found = [path for path in sorted(UNPACKED.glob(pattern)) if not path.is_symlink()]
    if not found:
        pytest.skip(f"{UNPACKED} has no {pattern}; run ci/parts/adb.sh")
    return found[0]


def adb():
    return unpacked("usr/lib/android-sdk/platform-tools/adb")


def adbd():
    return unpacked("usr/lib/android-sdk/platform-tools/adbd")


def adb_libraries():
    return unpacked("usr/lib/*/android")


def installed(name):
    path = shutil.which(name, path="/usr/bin:/bin")
    if not path:
        pytest.skip(f"{name} is missing; run ci/parts/adb.sh")
    return Path(path).resolve()
