"""The probes for Android: what their files say, which one a phone gets, and how it is started."""

import re
import shutil
import subprocess
from itertools import pairwise

import pytest
from android import bionic, image
from android.runs import on_phones
from harness import ROOT

pytest_plugins = ["android.fixtures"]
MACHINES = {"arm64-v8a": "AArch64", "x86_64": "Advanced Micro Devices X86-64"}
SMALL_PAGE, LARGE_PAGE = 4096, 16384
each_abi = pytest.mark.parametrize("abi", MACHINES)

# It loads a plug-in by its bare name, as Qualcomm's libraries do, and tells what it found.
RUNTIME = r"""
__attribute__((constructor)) static void tell(void) {
    void *plug_in = dlopen("libNextAccelerator.so", RTLD_NOW);
    int (*answer)(void) = plug_in ? (int (*)(void))dlsym(plug_in, "answer") : 0;
    dprintf(2, "plug-in says %d\n", answer ? answer() : -1);
    dprintf(2, "listed file %d\n", dlopen("libListed.so", RTLD_NOW) != 0);
    dprintf(2, "LD=%s\n", getenv("LD_LIBRARY_PATH"));
    dprintf(2, "DSP=%s\n", getenv("ADSP_LIBRARY_PATH"));
}"""


def readelf(abi, option):
    return subprocess.check_output(["readelf", "--wide", option, bionic.probe(abi)], text=True)


def segments(abi, kind):
    """(start, end, flags, alignment) in memory."""
    rows = re.findall(
        rf"^  {kind} +\S+ (\S+) \S+ \S+ (\S+) (...) (\S+)$", readelf(abi, "-l"), re.MULTILINE
    )
    return [
        (int(at, 16), int(at, 16) + int(size, 16), flags, int(alignment, 16))
        for at, size, flags, alignment in rows
    ]


def allowed_imports():
    text = (ROOT / "runner/probe/android/imports.txt").read_text()
    rows = re.findall(r"^(\S+\.so): (.*)", text, re.MULTILINE)
    return {name: library for library, names in rows for name in names.split()}


@each_abi
def test_its_headers_are_those_of_an_android_program(abi):
    header = readelf(abi, "-h")
    assert re.search(r"Class: +ELF64\n", header) and re.search(r"Type: +DYN ", header)
    assert re.search(f"Machine: +{MACHINES[abi]}\n", header)
    assert "interpreter: /system/bin/linker64]" in readelf(abi, "-l")
    assert re.search(r"Android.*18 00 00 00", readelf(abi, "-n"), re.DOTALL), "API level 24"
    assert [flags for _, _, flags, _ in segments(abi, "GNU_STACK")] == ["RW "]
    # Bionic refuses each of these, the first until API level 29.
    assert not segments(abi, "TLS")
    assert "TEXTREL" not in readelf(abi, "-d") and "_COPY" not in readelf(abi, "-r")
    assert all(flags != "RWE" for _, _, flags, _ in segments(abi, "LOAD"))


@each_abi
def test_it_is_laid_out_for_small_and_large_pages(abi):
    loads = segments(abi, "LOAD")
    assert {alignment for *_, alignment in loads} == {LARGE_PAGE}
    for (_, end, *_), (next_start, *_) in pairwise(loads):
        assert (end - 1) // LARGE_PAGE < next_start // LARGE_PAGE
    # Bionic fails to protect a range that reaches into a page which is not mapped.
    ((start, end, *_),) = segments(abi, "GNU_RELRO")
    (load_end,) = [load_end for load_start, load_end, *_ in loads if load_start == start]
    assert (end - 1) // SMALL_PAGE == (load_end - 1) // SMALL_PAGE


@each_abi
def test_it_imports_only_what_is_listed(abi):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", readelf(abi, "-d"))
    assert sorted(needed) == ["libc.so", "libdl.so", "libm.so"]
    imported = bionic.symbols(bionic.probe(abi), defined=False)
    assert {"__libc_init", "__errno", "dlopen", "sigaction"} <= imported <= set(allowed_imports())


@each_abi
def test_real_bionic_has_all_that_is_listed(abi):
    libraries = bionic.folder() / abi / "lib64"
    exported = {
        library: bionic.symbols(libraries / library, defined=True)
        for library in set(allowed_imports().values())
    }
    assert [name for name, at in allowed_imports().items() if name not in exported[at]] == []


def compile_for_host(path, source, *options):
    headers = [f"-include{name}.h" for name in ("dlfcn", "stdio", "stdlib")]
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *headers, "-o", path]
    command += ["-Wl,--no-as-needed", *options, "-x", "c", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def compile_for_android(path, source, *options):
    libraries = [bionic.probe("x86_64").with_name(name) for name in ("libc.so", "libdl.so")]
    header = f"-include{ROOT / 'runner/probe/android/bionic.h'}"
    bionic.compile_library("x86_64", path, source, header, *libraries, *options)


@pytest.mark.plain_build
@pytest.mark.parametrize("libc", ["glibc", "bionic"])
def test_libraries_beside_a_runtime_load(lab, measure, model, tmp_path, libc):
    bionic.add_phone(lab) if libc == "bionic" else lab.add()
    build = compile_for_android if libc == "bionic" else compile_for_host
    shared, listed = tmp_path / "libc++_shared.so", tmp_path / "elsewhere/libListed.so"
    listed.parent.mkdir()
    build(listed, "")
    build(shared, "int half(void) { return 21; }")
    plug_in = "int half(void); int answer(void) { return 2 * half(); }"
    build(tmp_path / "libNextAccelerator.so", plug_in, shared)
    build(tmp_path / "libLiteRt.so", RUNTIME)
    side = {"library": tmp_path / "libLiteRt.so", "delegate": "gpu", "files": [listed]}
    env = {"LD_LIBRARY_PATH": "/vendor/lib64"}
    benchmark = {"model": model("tiny"), "env": env, **side}
    # A link may bring the runtime's words after the probe's error.
    late = """read -r || exit; sleep 0.1; echo "$REPLY"; cat"""
    adb = f'#!/bin/bash\nexec {lab.folder}/bin/adb "$@" 2> >({{ {late}; }} >&2)'
    image.write(tmp_path / "adb", adb, 0o755)
    error = on_phones(measure, lab, benchmark, target={"adb": tmp_path / "adb"}).case["error"]
    assert "plug-in says 42\nlisted file 1\n" in error
    folder = r"/data/local/tmp/perfgate/files/\w+"
    assert re.search(f"\nLD={folder}:{folder}:/vendor/lib64\n", error)
    assert re.search(f"\nDSP={folder};{folder};/vendor/lib/rfsa/adsp;", error)


def add_phone_with_broken_linker(lab, abis, model):
    phone = lab.add(model=model, properties={"ro.product.cpu.abilist": abis})
    phone.path("/system/bin").chmod(0o755)
    image.write(phone.path("/system/bin/linker64"), "no program")
    return phone


def test_a_phone_gets_the_probe_of_its_abi(lab, measure, model, tmp_path):
    expected = {abi: bionic.probe(abi).read_bytes() for abi in MACHINES}
    abis = {"arm64-v8a": "arm64-v8a,armeabi-v7a", "x86_64": "x86_64,arm64-v8a"}
    phones = {abi: add_phone_with_broken_linker(lab, abis[abi], abi) for abi in abis}
    add_phone_with_broken_linker(lab, "armeabi-v7a", "old")
    image.write(tmp_path / "libLiteRt.so", "never loaded")
    benchmark = {"model": model("tiny"), "library": tmp_path / "libLiteRt.so"}
    home = {"PERFGATE_HOME": tmp_path / "home"}
    run = on_phones(measure, lab, benchmark, target={"keep_files": True}, env=home)
    errors = {case["environment"]["device"]: case["error"] for case in run.result["cases"]}
    assert run.status == 3, run
    for abi, phone in phones.items():
        (pushed,) = phone.path("/data").rglob("perfgate-probe")
        assert pushed.read_bytes() == expected[abi]
        assert "(the probe) cannot start on this phone (exit status " in errors[abi]
        assert "crashed" not in errors[abi]
    assert "(probe) for this phone's ABI, armeabi-v7a; build one with the NDK" in errors["old"]


def test_a_named_probe_that_cannot_start_is_quoted(lab, measure, model, tmp_path):
    abi = lab.add().properties()["ro.product.cpu.abi"]
    complaint = 'CANNOT LINK EXECUTABLE: cannot locate symbol "statx"'
    image.write(tmp_path / "mine", f"#!/system/bin/sh\necho '{complaint}' >&2; exit 1")
    image.write(tmp_path / "libLiteRt.so", "never loaded")
    benchmark = {"model": model("tiny"), "library": tmp_path / "libLiteRt.so"}
    run = on_phones(measure, lab, benchmark, target={"probe": {abi: tmp_path / "mine"}})
    assert "cannot start on this phone (exit status 1), so litert was never" in run.case["error"]
    assert "for API level 24" in run.case["error"] and complaint in run.case["error"]


def test_a_library_for_small_pages_is_refused_on_a_phone_with_large_ones(
    lab, measure, model, tmp_path
):
    phone = lab.add()
    phone.path("/system/bin").chmod(0o755)
    phone.path("/system/bin/getconf").unlink()
    image.write(phone.path("/system/bin/getconf"), f"#!/system/bin/sh\necho {LARGE_PAGE}", 0o755)
    library = tmp_path / "libLiteRt.so"
    compile_for_host(library, "", f"-Wl,-z,max-page-size={SMALL_PAGE}")
    run = on_phones(measure, lab, {"model": model("tiny"), "library": library})
    assert "aligned for pages of 4 KiB, and this phone's have 16 KiB; use" in run.case["error"]
    assert not any(library.name in word for call in lab.calls() for word in call)


def test_the_installed_source_is_enough_to_build_a_probe(tmp_path):
    build = bionic.probe("x86_64").parents[2]
    if not shutil.which("cmake") or not (build / "share/perfgate.1").exists():
        pytest.skip("the binary is not in a finished build folder")
    subprocess.run(["cmake", "--install", build, "--prefix", tmp_path], check=True)
    source, out = tmp_path / "share/perfgate/probe-source/runner/probe", tmp_path / "out"
    subprocess.run(["cmake", "-S", source, "-B", out, "-DCMAKE_BUILD_TYPE=None"], check=True)
    subprocess.run(["cmake", "--build", out, "--parallel", "2"], check=True)
    greeting = subprocess.check_output([out / "perfgate-probe", "--in-shell"], input=b"")
    assert greeting == b"started\n"
