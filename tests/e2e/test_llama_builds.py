"""Getting a build of llama.cpp to the probe: by `library`, through the store, and onto a phone.

The builds are conda-forge's, laid out as CMake and upstream's releases lay theirs out. They have no
plug-ins, so a stand-in for one notes which files its process has mapped.
"""

import gzip
import io
import json
import os
import shutil
import stat
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from android.runs import on_phones
from clones import ONCE
from gguf_files import NEW_BUILD, OLD_BUILD, build_prefix, write_llama
from harness import run_config, write_config

pytest_plugins = ["android.fixtures", "clones"]

LINKED = ["libllama.so", "libggml.so", "libggml-base.so", "libggml-cpu.so", "libggml-blas.so"]
PRIVATE = ["libmkl_rt.so.2", "libwitness.so"]
PLUG_IN = "libggml-cpu-witness.so"
WHOLE_BUILD = {*LINKED, *PRIVATE, PLUG_IN}
WITNESS = r"""
#include <stdio.h>
#include <stdlib.h>
void witness(void) {
    FILE *maps = fopen("/proc/self/maps", "r"), *seen = fopen(getenv("SEEN"), "a");
    for (int c; seen && (c = getc(maps)) != EOF;) putc(c, seen);
    if (seen) fclose(seen);
}
"""
CALLER = "void witness(void); __attribute__((constructor)) void start(void) { witness(); }"
RELEASE = "llama-b7880-bin-ubuntu-x64"


def compile_library(path, *flags, source="", soname=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [
        "cc",
        "-shared",
        "-fPIC",
        "-o",
        path,
        f"-Wl,-soname,{soname or path.name}",
        "-xc",
        "-",
    ]
    command += ["-xnone", "-Wl,--no-as-needed", *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def without_rpath(library):
    """Then nothing but perfgate leads the loader to the library's neighbours."""
    dynamic, rpath, runpath, debug = 2, 15, 29, 21
    data = bytearray(library.read_bytes())
    (table,), (size, count) = struct.unpack_from("Q", data, 32), struct.unpack_from("HH", data, 54)
    segments = [struct.unpack_from("I4xQ16xQ", data, table + i * size) for i in range(count)]
    ((start, length),) = [rest for kind, *rest in segments if kind == dynamic]
    for at in range(start, start + length, 16):
        if struct.unpack_from("q", data, at)[0] in (rpath, runpath):
            struct.pack_into("q", data, at, debug)
    return data


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A build folder that runs. The plug-in's RUNPATH is absolute, as CMake makes it."""
    folder = tmp_path_factory.mktemp("original") / "bin"
    needed = compile_library(folder / "libwitness.so", source=WITNESS)
    compile_library(folder / PLUG_IN, needed, f"-Wl,-rpath,{folder}", source=CALLER)
    for name in [*LINKED, PRIVATE[0]]:
        (folder / name).write_bytes(without_rpath(build_prefix(OLD_BUILD) / "lib" / name))
    return folder.parent


@pytest.fixture(scope="module")
def hollow(tmp_path_factory):
    """Libraries with no code, but with the names, links and needs of a recent build."""
    folder = tmp_path_factory.mktemp("hollow") / "bin"
    needs = []
    for name in ("libggml-base.so", "libggml.so", "libllama.so"):
        needs = [compile_library(folder / f"{name}.0.9.5", *needs, soname=f"{name}.0")]
        (folder / f"{name}.0").symlink_to(needs[0].name)
        (folder / name).symlink_to(f"{name}.0")
    compile_library(folder / "libggml-cpu-haswell.so", folder / "libggml-base.so")
    compile_library(folder / "libmtmd.so", *needs)
    return folder


HOLLOW = {"libllama.so", "libggml.so.0", "libggml-base.so.0", "libggml-cpu-haswell.so"}


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    """Only the conda prefix holds BLAS's kernels, which a longer prompt or `outputs` would call."""
    model = write_llama(tmp_path_factory.mktemp("model") / "chat.gguf")
    short = {"prompt_tokens": 4, "depth": 0, "gates": {"outputs": "off"}}
    return {"model": model, "threads": 1, **short, **ONCE}


@pytest.fixture
def home(tmp_path):
    yield {"PERFGATE_HOME": tmp_path / "home", "SEEN": tmp_path / "seen"}
    shutil.rmtree(tmp_path / "home", ignore_errors=True)


@pytest.fixture
def runtimes(perfgate, home):
    return lambda *args: perfgate("runtimes", *args, env=home)


def add(runtimes, *args):
    done = runtimes("add", "llama.cpp", *args, "--json")
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)["runtimes"]
    return row


def versions(runtimes):
    return [row["version"] for row in json.loads(runtimes("--json").stdout)["runtimes"]]


def stored(row):
    return set(os.listdir(Path(row["library"]).parent))


def copy_build(source, copy):
    return shutil.copytree(source, copy, symlinks=True, copy_function=os.link)


def rebuild(library):
    content = library.read_bytes()
    library.unlink()
    library.write_bytes(content + b"rebuilt")


def mapped(seen):
    """The files of a build that any probe had mapped."""
    paths = {Path(line.split(maxsplit=5)[-1]) for line in seen.read_text().splitlines()}
    return {path for path in paths if path.name in WHOLE_BUILD}


def files_in(*folders):
    return {folder / name for folder in folders for name in WHOLE_BUILD}


def hashes(run):
    assert run.status != 2 and "against" in run.case and not run.case.get("error"), run
    return [side["workload"]["library_sha256"] for side in (run.case, run.case["against"])]


def pack_tar(folder, path, top="llama-b7880", **how):
    with tarfile.open(path, "w:gz", compresslevel=0, **how) as archive:
        archive.add(folder, top)
    return path


def pack_zip(folder, path, keeps_links):
    with zipfile.ZipFile(path, "w") as archive:
        for file in folder.iterdir():
            if keeps_links and file.is_symlink():
                link = zipfile.ZipInfo(f"build/bin/{file.name}")
                link.external_attr = (stat.S_IFLNK | 0o777) << 16
                archive.writestr(link, os.readlink(file))
            else:
                archive.write(file, f"build/bin/{file.name}")
    return path


def test_a_conda_environment_is_added_whole_and_compared_with_another(
    runtimes, home, measure, chat
):
    row = add(runtimes, build_prefix(OLD_BUILD))
    assert row["version"] == f"b{OLD_BUILD}"
    folder = Path(row["library"]).parent
    assert (folder / "libiomp5.so").samefile(folder / "libgomp.so.1")
    sides = {"library": build_prefix(NEW_BUILD), "against": {"runtime_version": OLD_BUILD}}
    run = measure({**chat, **sides, "prompt_tokens": 32}, env=home)
    assert len(set(hashes(run))) == 2
    assert run.case["against"]["workload"]["runtime_version"] == f"b{OLD_BUILD}"


def test_each_side_loads_its_own_files_and_a_copy_is_the_same_build(
    runtimes, home, measure, chat, original, tmp_path
):
    copy = copy_build(original, tmp_path / "copy [1]")
    row = add(runtimes, pack_tar(original / "bin", tmp_path / f"{RELEASE}.tar.gz"))
    sides = {"library": copy, "against": {"runtime_version": "b7880"}}
    run = measure({**chat, **sides}, env=home | {"LD_LIBRARY_PATH": original / "bin"})
    assert len(set(hashes(run))) == 1
    assert mapped(home["SEEN"]) == files_in(copy / "bin", Path(row["library"]).parent)


def test_an_older_layout_runs_after_its_folder_is_gone(
    runtimes, home, measure, chat, original, tmp_path
):
    build = copy_build(original, tmp_path / "build")
    places = {"libllama.so": "src", "libggml-blas.so": "ggml/src/ggml-blas"}
    for name in LINKED:
        folder = build / places.get(name, "ggml/src")
        folder.mkdir(parents=True, exist_ok=True)
        (build / "bin" / name).rename(folder / name)
    row = add(runtimes, build, "--as", "main")
    shutil.rmtree(build)
    run = measure(chat, env=home)
    assert run.status == 0 and run.case["workload"]["runtime_version"] == "main", run
    assert mapped(home["SEEN"]) == files_in(Path(row["library"]).parent)


def test_a_stranger_under_a_linked_name_is_refused(home, measure, chat, original, tmp_path):
    build = copy_build(original, tmp_path / "build")
    shutil.copy(build_prefix(OLD_BUILD) / "lib/libgomp.so.1", build / "bin")
    run = measure({**chat, "library": build}, env=home)
    assert "loaded another libgomp.so.1" in run.case["error"], run


@pytest.mark.parametrize("name", ["libggml-cpu.so", PLUG_IN])
def test_a_change_beside_libllama_makes_another_build(home, chat, original, tmp_path, name):
    build = copy_build(original, tmp_path / "build")
    sides = {"library": build / "bin/libllama.so", "against": {"library": original}}
    config = write_config(tmp_path, [{"name": "chat", **chat, **sides}])
    assert len(set(hashes(run_config(config, env=home)))) == 1
    assert "(kept)" in run_config(config, "--resume", env=home).done.stderr
    rebuild(build / "bin" / name)
    run = run_config(config, "--resume", env=home)
    assert "(kept)" not in run.done.stderr and len(set(hashes(run))) == 2


@pytest.mark.parametrize("library", ["libs", "libs/libllama.so"])
def test_a_commit_gives_its_own_ggml(clone, chat, original, library):
    benchmark = {"name": "chat", **chat, "library": library, "against": {"git": "main"}}
    files = {f"libs/{name}": original / "bin" / name for name in LINKED}
    changed = files["libs/libggml-cpu.so"].read_bytes() + b"rebuilt"
    files["perfgate.yaml"] = json.dumps({"benchmarks": [benchmark]}, default=str)
    clone.change(files, {"libs/libggml-cpu.so": changed})
    assert len(set(hashes(clone.run(LD_LIBRARY_PATH=original / "bin")[0]))) == 2


def test_a_build_that_git_lacks_does_not_stand_for_other_sources(clone, chat, original):
    benchmark = {"name": "chat", **chat, "library": "build", "against": {"git": "main"}}
    config = json.dumps({"benchmarks": [benchmark]}, default=str)
    clone.change({"perfgate.yaml": config, ".gitignore": "build", "ggml.c": "1"}, {"ggml.c": "2"})
    copy_build(original, clone.top / "build")
    run, _ = clone.run()
    assert run.status == 4 and "'build' is not in that commit" in run.case["git"]["not_comparable"]


def test_a_phone_gets_the_whole_build_once(lab, measure, chat, original):
    phone = lab.add()
    seen = "/data/local/tmp/seen"
    run = on_phones(
        measure, lab, {**chat, "library": original, "env": {"SEEN": seen}, "depth": [0, 1]}
    )
    assert run.status == 0 and len(run.result["cases"]) == 2, run
    paths = mapped(phone.path(seen))
    assert paths == files_in(next(iter(paths)).parent)
    pushed = [Path(call[-1]).name for call in lab.calls() if "push" in call]
    assert sorted(pushed) == sorted([*WHOLE_BUILD, "chat.gguf", "perfgate-probe"])


@pytest.mark.parametrize(
    ("pack", "name", "version"),
    [
        (pack_tar, f"{RELEASE}.tar.gz", "b7880"),
        (lambda *a: pack_tar(*a, "x" * 120), "llama-b1-bin-ubuntu-vulkan-x64.tar.gz", "b1+vulkan"),
        (lambda *a: pack_tar(*a, "x" * 120, format=tarfile.GNU_FORMAT), "renamed.tgz", "sha-"),
        (lambda *a: pack_zip(*a, keeps_links=True), f"{RELEASE} (1).zip", "b7880"),
        (lambda *a: pack_zip(*a, keeps_links=False), f"{RELEASE}.zip", "b7880"),
    ],
)
def test_a_release_gives_each_library_once(runtimes, hollow, tmp_path, pack, name, version):
    row = add(runtimes, pack(hollow, tmp_path / name))
    assert row["version"].startswith(version) and stored(row) == HOLLOW
    assert Path(row["library"]).read_bytes() == (hollow / "libllama.so").read_bytes()


def test_a_prefix_is_named_by_its_commit_and_content(runtimes, hollow, tmp_path):
    prefix = tmp_path / "prefix"
    lib = copy_build(hollow, prefix / "lib64")
    (prefix / "bin").mkdir()
    plug_in = (lib / "libggml-cpu-haswell.so").rename(prefix / "bin/libggml-cpu-haswell.so")
    (lib / "cmake/llama").mkdir(parents=True)
    (lib / "cmake/llama/llama-config.cmake").write_text("set(LLAMA_BUILD_COMMIT 1a2b3c4d)\n")
    assert stored(add(runtimes, prefix)) == HOLLOW
    rebuild(plug_in)
    assert runtimes("add", prefix).returncode == 0
    assert [name[:13] for name in versions(runtimes)] == ["git-1a2b3c4d-"] * 2


def test_builds_are_replaced_only_by_name_and_chosen_only_by_order(
    runtimes, home, measure, chat, hollow, tmp_path
):
    assert "runtimes add llama.cpp PATH' on a build folder" in measure(chat, env=home).done.stderr
    build, archive = copy_build(hollow, tmp_path / "build"), tmp_path / f"{RELEASE}.tar.gz"
    add(runtimes, pack_tar(build, archive))
    add(runtimes, archive)
    add(runtimes, archive, "--as", "main")
    rebuild(build / "libggml-base.so.0.9.5")
    assert "--as NAME" in runtimes("add", pack_tar(build, archive)).stderr
    folder = Path(add(runtimes, archive, "--as", "main")["library"]).parent
    assert (folder / "libggml-base.so.0").read_bytes().endswith(b"rebuilt")
    assert "set runtime_version to one of b7880, main" in measure(chat, env=home).done.stderr
    assert "cannot be called" in runtimes("add", archive, "--as", "../main").stderr
    assert "has not been added" in runtimes("remove", "llama.cpp==..").stderr
    assert runtimes("remove", "llama.cpp==main").returncode == 0
    assert os.listdir(folder.parent) == versions(runtimes) == ["b7880"]


def test_a_build_for_android_is_kept_for_phones(runtimes, home, measure, chat, tmp_path):
    bionic = [compile_library(tmp_path / name, "-nostdlib") for name in ("libc.so", "libm.so")]
    library = compile_library(tmp_path / "bin/libllama.so", "-nostdlib", *bionic)
    content = library.read_bytes()
    library.write_bytes(content[:18] + struct.pack("H", 183) + content[20:])
    row = add(runtimes, pack_tar(library.parent, tmp_path / "llama-b1-bin-android-arm64.tar.gz"))
    assert (row["version"], row["abi"]) == ("b1", "arm64-v8a")
    assert "has not been added" in measure(chat, env=home).done.stderr
    run = measure({**chat, "library": library.parent}, env=home)
    assert run.status == 2 and "built for Android on aarch64" in run.done.stderr, run


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"src/libllama.a": b""}, "-DBUILD_SHARED_LIBS=ON"),
        ({"bin/llama-cli": b"", "bin/libllama.0.dylib": b""}, "for macOS"),
        ({"llama.dll": b""}, "for Windows"),
        ({"README.md": b""}, "no libllama.so in it"),
        ({"bin/libllama.so": b"version https://git-lfs"}, "is not a shared library"),
        ({"bin/libllama.so": b"\x7fELF\2\1"}, "damaged or cut short"),
        ({"bin/libllama.so": b"", "src/libllama.so": b""}, " holds "),
    ],
)
def test_what_is_no_build_is_explained(runtimes, tmp_path, files, words):
    for name, content in files.items():
        (tmp_path / "unfit" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "unfit" / name).write_bytes(content)
    for path in (tmp_path / "unfit", pack_tar(tmp_path / "unfit", tmp_path / "unfit.tar.gz")):
        done = runtimes("add", "llama.cpp", path)
        assert done.returncode == 2 and f"{path}: " in done.stderr and words in done.stderr
    assert versions(runtimes) == []


def test_leftovers_and_parts_of_a_build_are_refused(runtimes, hollow, tmp_path):
    folder = copy_build(hollow, tmp_path / "build/bin")
    (folder.parent / "CMakeCache.txt").write_text("#\nBUILD_SHARED_LIBS:BOOL=OFF\n")
    assert "static build" in runtimes("add", folder.parent).stderr
    needs = [hollow / "libggml.so", f"-Wl,-rpath,{hollow}"]
    alone = compile_library(tmp_path / "alone/libllama.so", *needs)
    assert "needs libggml.so.0, which is not in its build" in runtimes("add", alone).stderr
    assert "cannot download" in runtimes("add", "llama.cpp").stderr


def test_nothing_leads_out_of_an_archive(runtimes, hollow, tmp_path):
    outside = tmp_path / "libggml.so.0"
    shutil.copy(hollow / outside.name, outside)
    before = outside.read_bytes()

    def pack(*more):
        with tarfile.open(tmp_path / "odd.tar.gz", "w:gz") as archive:
            archive.add(hollow / "libllama.so.0.9.5", "../../../../../libllama.so")
            link = tarfile.TarInfo("libggml.so")
            link.type, link.linkname = tarfile.SYMTYPE, str(outside)
            archive.addfile(link)
            link.name = outside.name
            archive.addfile(link)
            for name in more:
                archive.addfile(tarfile.TarInfo(name), io.BytesIO())
        return tmp_path / "odd.tar.gz"

    assert "needs libggml.so.0" in runtimes("add", pack()).stderr
    assert "holds libggml.so twice" in runtimes("add", pack("libggml.so")).stderr
    assert outside.read_bytes() == before and not list(tmp_path.rglob("libllama.so"))


def test_a_damaged_or_huge_archive_adds_nothing(runtimes, hollow, tmp_path):
    huge = tarfile.TarInfo("libllama.so")
    huge.size = 2**33 - 1
    cases = [(gzip.compress(tarfile.TarInfo("a").tobuf() * 20001), "over the limit")]
    cases += [(gzip.compress(huge.tobuf()), "cut short"), (gzip.compress(b"x" * 999), "not a tar")]
    for path in (pack_tar(hollow, tmp_path / "a"), pack_zip(hollow, tmp_path / "b", True)):
        whole = path.read_bytes()
        flipped = whole.replace(b"GCC:", b"gcc:")
        cases += [(bad, "damaged") for bad in (whole[: len(whole) // 2], whole[:-4], flipped)]
    for content, words in cases:
        (tmp_path / "bad").write_bytes(content)
        assert words in runtimes("add", "llama.cpp", tmp_path / "bad").stderr
    assert versions(runtimes) == []
