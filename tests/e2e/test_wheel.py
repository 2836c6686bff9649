"""The wheel's format and the bundling of libraries. packaging/check tries the real packages."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distributions

import pytest
from android import bionic
from harness import BINARY, ROOT, environment, write_config

pytestmark = pytest.mark.plain_build


def output_of(*command, **how):
    return subprocess.check_output(command, text=True, **how).strip()


def test_pip_installs_real_programs_that_run_a_model(model, tmp_path):
    if not (BINARY.parent / "share/perfgate.1").exists():
        pytest.skip("the binary is not in a finished build folder")
    tree, target = tmp_path / "tree", tmp_path / "a target"
    output_of("cmake", "--install", BINARY.parent, "--prefix", tree, "--strip")
    platform = f"linux_{os.uname().machine}"
    wheel = output_of(sys.executable, ROOT / "packaging/wheel_file.py", tree, platform, tmp_path)
    output_of(sys.executable, "-m", "pip", "install", "--no-index", "--target", target, wheel)

    program = target / "bin/perfgate"
    assert program.read_bytes() == (tree / "bin/perfgate").read_bytes()
    assert (target / "share/doc/perfgate/configs/result.schema.json").exists()
    (installed,) = distributions(path=[str(target)])
    assert output_of(program, "--version") == f"{installed.name} {installed.version}"
    config = write_config(tmp_path, [{"name": "net", "model": model("lookup")}])
    output_of(program, "run", config, cwd=tmp_path, env=environment())
    result = json.loads((tmp_path / "perfgate-out/result.json").read_text())
    assert result["cases"][0]["inferences"] > 0

    for platform in ("linux-aarch64", "linux-x86_64", "arm64-v8a", "x86_64"):
        assert bionic.probe(platform).read_bytes() in program.read_bytes(), platform
    # For any other board, the probe's source must be whole.
    source = target / "share/perfgate/probe-source"
    output_of("cmake", "-S", source / "runner/probe", "-B", tmp_path / "probe")
    output_of("cc", "-MM", "-D_GNU_SOURCE", f"-I{source}", *source.rglob("*.c"))


def test_a_build_that_lacks_libraries_names_the_packages(tmp_path):
    done = subprocess.run(
        [sys.executable, "-B", "-c", f"import backend; backend.configure({str(tmp_path)!r})"],
        cwd=ROOT / "packaging",
        env={**os.environ, "PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "sudo apt-get install build-essential" in done.stderr and "libyaml-dev" in done.stderr


class Toolchain:
    """A program that needs libouter, which needs libinner, which knows its own prefix."""

    def __init__(self, folder):
        self.prefix, self.tree = folder / "toolchain", folder / "tree"
        self.licences = folder / "download/info/licenses"
        for made in ("toolchain/bin", "toolchain/lib", "toolchain/conda-meta", "tree/bin"):
            (folder / made).mkdir(parents=True)
        (self.prefix / "bin/patchelf").symlink_to(shutil.which("patchelf"))
        self.licences.mkdir(parents=True)
        (self.licences / "COPYING").write_text("the terms")
        record = {"name": "both", "version": "1.2", "build": "0", "license": "MIT"}
        record["files"] = ["lib/libinner.so.1", "lib/libouter.so.1"]
        record["extracted_package_dir"] = str(folder / "download")
        (self.prefix / "conda-meta/both.json").write_text(json.dumps(record))
        self.library("inner", f'char *inner() {{ return "{self.prefix}/etc"; }}')
        self.library("outer", "char *inner(); char *outer() { return inner(); }", "inner")
        self.program("perfgate", "outer")
        self.program("perfgate-probe")

    def compile(self, path, source, needs, *options):
        folder = self.prefix / "lib"
        options += (f"-L{folder}", f"-Wl,-rpath,{folder}", *(f"-l:lib{n}.so.1" for n in needs))
        output_of("cc", "-o", path, "-xc", "-", *options, input=source)

    def library(self, name, source, *needs):
        path = self.prefix / f"lib/lib{name}.so.1"
        self.compile(path, source, needs, "-shared", "-fPIC", f"-Wl,-soname,{path.name}")

    def program(self, name, *needs):
        body = "puts(outer());" if needs else ""
        source = f"#include <stdio.h>\nchar *outer(); int main() {{ {body} }}"
        self.compile(self.tree / "bin" / name, source, needs)

    def bundle(self):
        command = [sys.executable, ROOT / "packaging/bundle.py", self.tree, self.prefix, "strip"]
        return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def toolchain(tmp_path):
    if not shutil.which("patchelf"):
        pytest.skip("patchelf is not installed")
    return Toolchain(tmp_path)


def test_a_bundle_needs_nothing_of_where_it_was_made(toolchain, tmp_path):
    done = toolchain.bundle()
    assert done.returncode == 0, done.stderr
    moved = toolchain.tree.rename(tmp_path / "some where")
    (tmp_path / "link").symlink_to(moved / "bin/perfgate")
    for library in (toolchain.prefix / "lib").iterdir():
        library.write_text("another version")
    users = {"LD_LIBRARY_PATH": str(toolchain.prefix / "lib")}
    assert output_of(tmp_path / "link", env=users) == "/nonexistent/etc"
    assert output_of("patchelf", "--print-rpath", moved / "bin/perfgate-probe") == ""
    licences = moved / "share/doc/perfgate/licenses"
    assert (licences / "both/COPYING").read_text() == "the terms"
    assert "| libinner-perfgate.so.1 | both | 1.2 | MIT |" in (licences / "README.md").read_text()


def test_a_library_does_not_ship_without_its_licence(toolchain):
    shutil.rmtree(toolchain.licences)
    done = toolchain.bundle()
    assert done.returncode == 1 and "libinner.so.1 has no licence" in done.stderr


def test_the_probe_may_need_no_bundled_library(toolchain):
    toolchain.program("perfgate-probe", "outer")
    done = toolchain.bundle()
    assert done.returncode == 1 and "the probe needs libouter.so.1" in done.stderr
