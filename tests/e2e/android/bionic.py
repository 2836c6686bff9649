"""Test phones with Android's real linker and C library, which no package has.

PERFGATE_BIONIC names a folder that holds, for arm64-v8a and for x86_64:
    ABI/bin/linker64, and in ABI/lib64/ libc.so, libm.so, libdl.so, liblog.so and what they need
    litert_lm_api-*_ABI.whl, with LiteRT for Android
"""

import functools
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest
from harness import BINARY

from . import image, parts

PROCESSORS = {"arm64-v8a": "aarch64", "x86_64": "x86_64"}
# LiteRT needs these, and calls none of them for the CPU.
ABSENT_LIBRARIES = ("libandroid.so", "libEGL.so", "libGLESv2.so", "libGLESv3.so", "libz.so")
ABSENT_FUNCTION = re.compile(r"(AAsset|egl|gl)[A-Z_]")
CORTEX_A72 = (
    "Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
    "CPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n"
)


def probe(abi):
    """As the build left it."""
    path = BINARY.parent / "probes" / abi / "perfgate-probe"
    if not path.exists():
        pytest.skip(f"{path} is missing; install clang and lld, and build again")
    return path


def folder():
    if not os.environ.get("PERFGATE_BIONIC"):
        pytest.skip("there is no real Bionic; set PERFGATE_BIONIC")
    return Path(os.environ["PERFGATE_BIONIC"]).resolve()


def wheel(abi):
    return max(folder().glob(f"litert_lm_api-*_{abi.replace('-', '_')}.whl"))


def symbols(path, defined):
    listing = subprocess.check_output(["readelf", "--wide", "--dyn-syms", path], text=True)
    found = re.findall(r" (UND|\d+) ([^ @\n]+)(?:@.*)?$", listing, re.MULTILINE)
    return {name for section, name in found if (section != "UND") == defined}


def compile_library(abi, path, source, *options):
    target = f"--target={PROCESSORS[abi]}-linux-android24"
    command = ["clang", target, "-fuse-ld=lld", "-nostdlib", "-nostdlibinc", "-shared", "-fPIC"]
    command += [f"-Wl,-soname,{path.name}", "-o", path, *options, "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True)


@functools.cache
def unpacked(abi):
    """A temporary folder with LiteRT, and under lib64/ stand-ins for the libraries above."""
    kept = tempfile.TemporaryDirectory(prefix="perfgate-bionic-")
    library, absent = Path(kept.name, "libLiteRt.so"), Path(kept.name, "lib64")
    with zipfile.ZipFile(wheel(abi)) as archive:
        library.write_bytes(archive.read("litert_lm/liblitert-lm.so"))
    names = filter(ABSENT_FUNCTION.match, symbols(library, defined=False))
    source = "".join(f"long {name}(void) {{ return 0; }}\n" for name in names)
    absent.mkdir()
    compile_library(abi, absent / ABSENT_LIBRARIES[0], source)
    for name in ABSENT_LIBRARIES[1:]:
        compile_library(abi, absent / name, "")
    return kept


def litert(abi):
    return Path(unpacked(abi).name, "libLiteRt.so")


def add_phone(lab, abi="x86_64", **settings):
    """A phone of another processor also needs the target that `emulation` gives."""
    system = folder() / abi
    if abi == "x86_64" != os.uname().machine:
        pytest.skip("the x86_64 probe runs only on such a machine")
    abis = {"ro.product.cpu.abi": abi, "ro.product.cpu.abilist": abi}
    phone = lab.add(properties={**abis, **settings.pop("properties", {})}, **settings)
    phone.path("/system/bin").chmod(0o755)
    shutil.copytree(system, phone.path("/system"), dirs_exist_ok=True)
    phone.path("/system/bin").chmod(0o555)
    shutil.copytree(litert(abi).parent / "lib64", phone.path("/system/lib64"), dirs_exist_ok=True)
    return phone


def emulation(phone, scratch):
    """A script that starts the Arm64 probe under qemu on that phone, to be named as its probe."""
    # qemu would show the host's file, on which XNNPACK's detection of Arm cores crashes.
    cores = "".join(f"processor\t: {cpu}\n{CORTEX_A72}\n" for cpu in range(os.cpu_count()))
    image.write(phone.path("/system/qemu/proc/cpuinfo"), cores)
    shutil.copy(probe("arm64-v8a"), phone.path("/system/qemu"))
    qemu = f"{parts.installed('qemu-aarch64')} -cpu cortex-a72 -L /system/qemu"
    script = scratch / "perfgate-probe"
    image.write(script, f'#!/system/bin/sh\nexec {qemu} /system/qemu/perfgate-probe "$@"', 0o755)
    return script
