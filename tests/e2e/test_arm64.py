"""The probe builds alone with a cross compiler, and runs the real LiteRT for Arm64 in emulation."""

import os
import shutil
import subprocess
from urllib.parse import unquote

import pytest
from android import parts, probe
from android.bionic import CORTEX_A72
from harness import LONGEST_RUN_S, ROOT

ELF_MACHINE_ARM64 = 183


@pytest.fixture(scope="module")
def arm64_probe(tmp_path_factory):
    if not shutil.which("aarch64-linux-gnu-gcc"):
        pytest.skip("there is no cross compiler; run ci/parts/arm64.sh")
    out = tmp_path_factory.mktemp("arm64")
    options = [f"-DCMAKE_TOOLCHAIN_FILE={ROOT / 'ci/arm64-linux.cmake'}", "-DCMAKE_C_FLAGS=-Werror"]
    subprocess.run(["cmake", "-S", ROOT / "runner/probe", "-B", out, *options], check=True)
    subprocess.run(["cmake", "--build", out], check=True)
    return out / "perfgate-probe"


@pytest.fixture
def emulator(tmp_path):
    if not (shutil.which("qemu-aarch64") and parts.ARM64_LITERT.exists()):
        pytest.skip("there is no emulator or no LiteRT for Arm64; run ci/parts/arm64.sh")
    (tmp_path / "lib").symlink_to("/usr/aarch64-linux-gnu/lib")
    # qemu would show the host's file, on which XNNPACK's detection of Arm cores crashes.
    cores = "".join(f"processor\t: {cpu}\n{CORTEX_A72}\n" for cpu in range(os.cpu_count()))
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(cores)
    return ["qemu-aarch64", "-cpu", "cortex-a72", "-L", tmp_path]


def test_the_probe_is_for_arm64_and_needs_only_libc(arm64_probe):
    assert int.from_bytes(arm64_probe.read_bytes()[18:20], "little") == ELF_MACHINE_ARM64
    listing = subprocess.check_output(["readelf", "--dynamic", arm64_probe], text=True)
    needed = {
        line.split("[")[1].split(".so")[0] for line in listing.splitlines() if "(NEEDED)" in line
    }
    assert {"libc"} <= needed <= {"libc", "libm", "libdl", "ld-linux-aarch64"}


def test_it_runs_a_model_and_names_its_fallback(arm64_probe, emulator, models):
    orders = probe.orders(parts.ARM64_LITERT, models / "tiny_fallback.tflite", runs=3, trace=1)
    done = subprocess.run(
        [*emulator, arm64_probe], input=orders, capture_output=True, timeout=LONGEST_RUN_S
    )
    replies = done.stdout.decode()
    assert done.returncode == 0, (replies, done.stderr)
    assert probe.verbs(replies).count("inference") == 3
    slices = [
        unquote(line.split()[3]) for line in replies.splitlines() if line.startswith("slice ")
    ]
    assert slices.count("CUMSUM@2/0") == 3
    assert slices.count("TfLiteXNNPackDelegate@-1/0") == 6
