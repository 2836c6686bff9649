"""Missing runtimes, fetched by the real pip or the real uv from an index on loopback."""

import hashlib
import io
import json
import os
import platform
import pty
import random
import re
import select
import signal
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from android import parts
from boards.hardware import arm64_board
from boards.rack import on_boards
from harness import MIB, finish, run_perfgate, started, wait_until, write_config

pytest_plugins = ["boards.fixtures"]
HERE = f"manylinux_2_17_{platform.machine()}"
QUICK = {"trace": False, "sampling": {"max_time": "1ms"}}
each_tool = pytest.mark.parametrize("tool", ["pip", "uv"])


class Handler(BaseHTTPRequestHandler):
    """A package index. While `flowing` is clear, a download stops half way."""

    def do_GET(self):
        index, name = self.server, self.path.rpartition("/")[2]
        index.asked.append(self.path)
        if self.path.startswith("/simple/"):
            content = "\n".join(index.links).encode()
        elif name in index.files:
            content = index.files[name]
        else:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/octet-stream" if name else "text/html")
        self.send_header("Content-Length", len(content))
        self.end_headers()
        half = len(content) // 2
        self.wfile.write(content[:half])
        if name.endswith(".whl"):
            index.flowing.wait()
        self.wfile.write(content[half:])

    def log_message(self, *_):
        pass


class Index(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.files, self.links, self.asked, self.flowing = {}, [], [], threading.Event()
        self.flowing.set()

    def offer(self, name, content, attributes=""):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            (facts,) = (part for part in archive.namelist() if part.endswith("-info/METADATA"))
            self.files |= {name: content, f"{name}.metadata": archive.read(facts)}
        link = f"../../files/{name}#sha256={hashlib.sha256(content).hexdigest()}"
        self.links.append(f'<a href="{link}" data-core-metadata="true" {attributes}>{name}</a>')

    def downloads(self):
        return [path.split("-")[1] for path in self.asked if path.endswith(".whl")]

    def handle_error(self, *_):
        """Clients are interrupted on purpose."""


@pytest.fixture
def index():
    with Index() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.flowing.set()
        server.shutdown()


@pytest.fixture
def tool():
    return "uv"


@pytest.fixture
def env(tool, index, tmp_path, monkeypatch):
    """A user who has only that tool, no runtime, and no index but ours."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV", "VIRTUAL_ENV"))]:
        monkeypatch.delenv(name)
    (tmp_path / "bin").mkdir()
    program = Path(sys.executable).with_name(tool)
    if not program.exists():
        pytest.skip(f"{program} is missing; run ci/setup --tests")
    (tmp_path / "bin" / tool).symlink_to(program)
    return {
        "PATH": tmp_path / "bin",
        "PERFGATE_HOME": tmp_path / "a home",
        "PERFGATE_OFFLINE": "",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": index.url,
        "PIP_NO_CACHE_DIR": "1",
        "PIP_REQUIRE_VIRTUALENV": "1",
        "UV_DEFAULT_INDEX": index.url,
        "UV_NO_CONFIG": "1",
        "UV_PYTHON": sys.executable,
    }


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A real library, though no runtime, for the tests that run no model."""
    path = tmp_path_factory.mktemp("small") / "small.so"
    source = b'int puts(const char *); int greet(void) { return puts("x"); }'
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=source, check=True)
    return path.read_bytes()


def made(version, library, tag=HERE, python="cp311", project="ai_edge_litert", inner="libLiteRt"):
    """The name and the bytes of a wheel."""
    content, folder = io.BytesIO(), f"{project}-{version}.dist-info"
    members = {
        f"{project}/{inner}.so": library,
        f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {project}\nVersion: {version}\n",
        f"{folder}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n"
        f"Tag: {python}-{python}-{tag}\n",
        f"{folder}/RECORD": "",
    }
    members[f"{folder}/RECORD"] = "".join(f"{name},,\n" for name in members)
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return f"{project}-{version}-{python}-{python}-{tag}.whl", content.getvalue()


def large(library):
    return library + random.Random(0).randbytes(4 * MIB)


def kept(env, runtime="litert"):
    """All that is in the store, hidden or not, but for its lock."""
    folder = env["PERFGATE_HOME"] / "runtimes" / runtime
    return sorted({path.name for path in folder.glob("*")} - {".lock"})


@each_tool
def test_a_run_fetches_its_runtime_once(measure, model, wheel, index, env, tool):
    index.offer(wheel.name, wheel.read_bytes())
    benchmark = {"model": model("lookup"), **QUICK}
    first = measure(benchmark, env=env)
    assert (first.status, first.case["workload"]["runtime_version"]) == (0, "2.3.0"), first
    assert f"fetching ai-edge-litert>=2.1.6,<=2.4.1 with {tool}" in first.done.stderr
    assert "untested" not in first.text("result.json")
    index.asked.clear()
    assert measure(benchmark, env=env).status == 0
    assert (index.asked, kept(env)) == ([], ["2.3.0"])


@each_tool
def test_the_newest_tested_wheel_for_this_host_is_chosen(perfgate, small, index, env):
    for version in ("2.1.6", "2.2.0", "2.4.0rc1", "2.4.10"):
        index.offer(*made(version, small))
    index.offer(*made("2.3.0", small), 'data-requires-python=">=3.9" data-yanked="broken"')
    for tag in ("macosx_11_0_arm64", "manylinux_2_17_s390x", HERE.replace("17", "99")):
        index.offer(*made("2.4.1", small, tag))
    done = perfgate("runtimes", "add", "litert", env=env)
    assert (index.downloads(), kept(env)) == (["2.2.0"], ["2.2.0"]), done.stderr


@each_tool
def test_a_board_gets_the_newest_wheel_that_it_can_load(perfgate, small, index, env):
    arm64 = small[:18] + (183).to_bytes(2, "little") + small[20:]
    index.offer(*made("2.4.1", small, "manylinux_2_17_x86_64"))
    index.offer(*made("2.4.1", arm64, "manylinux_2_35_aarch64"))
    index.offer(*made("2.3.0", arm64, "manylinux_2_27_aarch64"))
    done = perfgate("runtimes", "add", "litert", "--abi", "linux-aarch64-glibc2.31", env=env)
    assert (kept(env, "litert-linux-aarch64"), kept(env)) == (["2.3.0"], []), done.stderr


def test_an_arm64_board_runs_a_model_with_a_fetched_runtime(rack, measure, model, index, env):
    found = sorted(parts.ARM64_LITERT.parent.glob("*.whl"))
    if not found or platform.machine() != "x86_64":
        pytest.skip("needs an x86-64 host, and ci/parts/arm64.sh")
    index.offer(found[0].name, found[0].read_bytes())
    env = {**env, "PATH": f"{env['PATH']}:{rack.env['PATH']}"}
    benchmark = {"model": model("tiny_fallback"), "sampling": {"max_time": "1ms"}}
    with arm64_board(rack):
        offline = on_boards(measure, rack, benchmark, env=env, flags=["--offline"])
        run = on_boards(measure, rack, benchmark, env=env)
    assert "runtimes add litert --abi linux-aarch64-glibc2." in offline.done.stderr, offline
    assert "added litert 2.4.1 for linux-aarch64" in run.done.stderr, run
    assert (kept(env, "litert-linux-aarch64"), kept(env)) == (["2.4.1"], [])
    assert run.status == 0 and run.case["inferences"] > 0, run
    assert "CUMSUM" in json.dumps(run.check("delegate_fallback")), run


@each_tool
def test_a_download_shows_a_bar_and_an_interrupt_leaves_nothing(small, index, env):
    index.offer(*made("2.4.1", large(small)))
    index.flowing.clear()
    screen, terminal = pty.openpty()
    shown = bytearray()

    def has_bar():
        if select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return re.search(rb"\[#{7,10} +\] +\d\d% of 4\.\d+ MiB", shown)

    with started("runtimes", "add", "litert", env={**env, "TERM": "xterm"}, stderr=terminal) as add:
        wait_until(has_bar)
        add.send_signal(signal.SIGINT)
        assert add.wait(60) == 3
    assert b"nothing was added" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert kept(env) == []


@each_tool
def test_a_full_disk_leaves_nothing(perfgate, small, index, env):
    index.offer(*made("2.4.1", large(small)))
    home = env["PERFGATE_HOME"]
    home.mkdir()
    # The second size holds the download, but not the library beside it.
    script = """PATH=/usr/bin:/bin mount -t tmpfs tmpfs "$PERFGATE_HOME" || exit 77
        for size in 1m 6m; do
            PATH=/usr/bin:/bin mount -o remount,size=$size "$PERFGATE_HOME"
            "$@"; echo $? $(/bin/ls -A "$PERFGATE_HOME/runtimes/litert")
        done"""
    wrapper = ["/usr/bin/unshare", "--map-root-user", "--mount", "/bin/sh", "-c", script, "-"]
    done = perfgate("runtimes", "add", "litert", env=env, wrapper=wrapper)
    if done.returncode == 77 or done.stderr.startswith("unshare:"):
        pytest.skip("this machine allows no mount in a user namespace")
    assert done.stdout.splitlines() == ["3 .lock"] * 2, done.stderr
    assert all("No space left" in part for part in done.stderr.split("fetching ai-edge")[1:])


@each_tool
def test_a_wheel_that_was_changed_on_its_way_is_refused(perfgate, small, index, env):
    name, content = made("2.4.1", small)
    index.offer(name, content)
    index.files[name] = made("2.4.1", small + b"more")[1]
    done = perfgate("runtimes", "add", "litert", env=env)
    assert (done.returncode, kept(env)) == (3, [])
    assert re.search("sha-?256", done.stderr, re.IGNORECASE)


def test_a_second_perfgate_waits_and_downloads_nothing(small, index, env):
    index.offer(*made("2.3.0", small))
    index.flowing.clear()
    with started("runtimes", "add", "litert", env=env) as first:
        wait_until(index.downloads)
        with started("runtimes", "add", "litert", env=env) as second:
            assert "waiting for another perfgate" in second.stderr.readline()
            index.flowing.set()
            assert [finish(each).returncode for each in (first, second)] == [0, 0]
    assert (index.downloads(), kept(env)) == (["2.3.0"], ["2.3.0"])


def test_what_a_killed_perfgate_left_does_not_count_and_is_removed(perfgate, small, index, env):
    index.offer(*made("2.4.1", small))
    index.flowing.clear()
    with started("runtimes", "add", "litert", env=env):
        wait_until(index.downloads)
    assert len(kept(env)) == 1
    assert json.loads(perfgate("runtimes", "--json", env=env).stdout)["runtimes"] == []
    index.flowing.set()
    assert perfgate("runtimes", "add", "litert", env=env).returncode == 0
    assert kept(env) == ["2.4.1"]


@pytest.mark.parametrize(
    ("words", "variable", "status", "saying"),
    [
        (
            "run --offline",
            "",
            2,
            "--offline forbids fetching it; run 'perfgate runtimes add litert'",
        ),
        ("calibrate --offline", "", 2, "--offline forbids"),
        ("run", "1", 2, "PERFGATE_OFFLINE forbids"),
        ("run --dry-run", "", 0, "litert has not been added"),
    ],
)
def test_these_download_nothing(perfgate, model, index, env, words, variable, status, saying):
    folder = env["PERFGATE_HOME"].parent
    config = write_config(folder, [{"name": "net", "model": model("lookup")}])
    done = perfgate(*words.split(), config, cwd=folder, env={**env, "PERFGATE_OFFLINE": variable})
    assert (done.returncode, index.asked) == (status, [])
    assert saying in done.stderr


def test_an_untested_version_says_so_and_runs_only_where_named(measure, model, litert, index, env):
    for version in ("2.3.0", "9.0.0"):
        index.offer(*made(version, litert("2.3.0").read_bytes()))
    net = {"model": model("lookup"), **QUICK}
    run = measure({"name": "named", "runtime_version": "9.0.0", **net}, net, env=env)
    named, plain = run.cases["named"], run.cases["subject"]
    warning = named["workload"]["untested_runtime"]
    assert warning.startswith("litert 9.0.0 is untested") and warning in named["notes"]
    assert "9.0.0 is untested" in run.done.stdout
    assert plain["workload"]["runtime_version"] == "2.3.0"
    assert "untested_runtime" not in plain["workload"]


@each_tool
def test_an_untested_version_may_have_dropped_our_python(perfgate, small, index, env):
    index.offer(*made("9.0.0", small, python="cp314"))
    done = perfgate("runtimes", "add", "litert==9.0.0", env=env)
    assert kept(env) == ["9.0.0"], done.stderr
    assert "litert 9.0.0 is untested" in done.stderr


def test_a_delegate_brings_its_build_and_no_other_build_is_fetched(measure, small, index, env):
    index.offer(*made("1.24.1", small, project="onnxruntime_openvino", inner="libonnxruntime"))
    net = {"model": Path(__file__).parents[1] / "fixtures/runs/hoarder.onnx", **QUICK}
    run = measure({**net, "runtime_version": "1.24.1+opnvino"}, env=env)
    assert (run.status, index.asked) == (2, [])
    assert "if you trust the package onnxruntime-opnvino" in run.done.stderr
    measure({**net, "delegate": "openvino"}, env=env)
    assert kept(env, "onnxruntime") == ["1.24.1+openvino"]
    assert measure(net, env=env, flags=["--offline"]).status == 2


def with_other_processor(library):
    return library[:18] + (243).to_bytes(2, "little") + library[20:]


def with_later_glibc(library):
    return re.sub(
        rb"GLIBC_2\.[\d.]{2,}", lambda old: b"GLIBC_2.99".ljust(len(old[0]), b"\0"), library
    )


@pytest.mark.parametrize(
    ("tag", "change", "saying"),
    [
        ("manylinux_2_17_s390x", bytes, "it is built for manylinux_2_17_s390x, and this host is"),
        ("macosx_11_0_arm64", bytes, "it is built for macosx"),
        (f"musllinux_1_2_{platform.machine()}", bytes, "it is built for musllinux"),
        (HERE.replace("17", "99"), bytes, "it is built for manylinux_2_99"),
        (HERE, with_other_processor, "its library is built for Linux on riscv64"),
        ("any", with_later_glibc, "with glibc 2.99, and this host is"),
        ("any", lambda library: library[:1000], "damaged or cut short"),
    ],
)
def test_a_wheel_for_another_platform_is_not_filed(perfgate, small, env, tag, change, saying):
    name, content = made("2.4.1", change(small), tag)
    path = env["PERFGATE_HOME"].with_name(name)
    path.write_bytes(content)
    done = perfgate("runtimes", "add", path, env=env)
    assert (done.returncode, kept(env)) == (2, [])
    assert saying in done.stderr


def test_with_neither_tool_the_error_says_what_to_do(perfgate, index, env):
    (env["PATH"] / "uv").unlink()
    done = perfgate("runtimes", "add", "litert", env=env)
    assert (done.returncode, index.asked, kept(env)) == (3, [], [])
    assert "needs pip (20.3 or later) or uv" in done.stderr


@pytest.mark.parametrize(("maker", "means"), [("uv = 0.9.0", "with uv"), ("", "with pip")])
def test_the_maker_of_the_environment_is_asked(perfgate, env, tmp_path, maker, means):
    (env["PATH"] / "pip").symlink_to(Path(sys.executable).with_name("pip"))
    (tmp_path / "pyvenv.cfg").write_text(f"home = /usr/bin\n{maker}\n")
    done = perfgate("runtimes", "add", "litert", env={**env, "VIRTUAL_ENV": tmp_path})
    assert done.returncode == 3
    assert means in done.stderr and "could not fetch ai-edge-litert" in done.stderr


def test_a_store_that_cannot_be_made_says_where_to_go(perfgate, index, env):
    env["PERFGATE_HOME"].write_text("a file")
    done = perfgate("runtimes", "add", "litert", env=env)
    assert (done.returncode, index.asked) == (3, [])
    assert "set PERFGATE_HOME to a folder that you can write" in done.stderr


@each_tool
def test_bisect_lists_the_releases_and_fetches_only_those_that_it_needs(
    env, index, small, model, tmp_path
):
    """Each wheel holds the same library, which is no runtime, so the ends fail to load."""
    for version in ("2.1.6", "2.2.0", "2.2.1rc1", "2.3.0", "2.3.9", "2.3.10", "2.4.1"):
        index.offer(*made(version, small))
    path = write_config(tmp_path, [{"name": "a", "model": model("tiny")}])
    flags = ("--runtime", "--good", "2.2.0", "--bad", "2.3.10")
    done = run_perfgate("bisect", path, *flags, cwd=tmp_path, env=env)
    assert "bisecting the 3 versions after litert 2.2.0, up to 2.3.10" in done.stderr
    assert done.returncode == 3 and "version must both run" in done.stderr
    assert sorted(index.downloads()) == ["2.2.0", "2.3.10"]
