"""A revision's command runs among that revision's files, and the checkout is left alone."""

import json
import os
import subprocess
import sys

import pytest
from clones import Clone, config, git, says

pytest_plugins = ["clones"]

SOURCING = '#!/bin/sh\n. "$(dirname "$0")/../lib/part.sh"\n'
BOTH = {"old", "new"}


def snapshot(top):
    files = (path for path in top.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.parametrize(
    "command",
    [
        ["tools/run.sh"],
        ["sh", "-e", "-u", "./tools/run.sh"],
        ["sh", "-c", "cd tools && ./run.sh"],
        ["sh", "TOP/tools/run.sh"],
        ["sh", "-c", "exec 'TOP/tools/run.sh'"],
        ["sh", "-c", '"$PROJECT"/tools/run.sh'],
        ["run.sh"],
    ],
)
def test_a_script_loads_the_revisions_own_neighbours(clone, command):
    text = config({"command": [word.replace("TOP", str(clone.top)) for word in command]})
    clone.change(
        {"perfgate.yaml": text, "tools/run.sh": SOURCING, "lib/part.sh": says("old")},
        {"lib/part.sh": says("new")},
    )
    path = f"{clone.top}/tools:{os.environ['PATH']}"
    run, seen = clone.run("--skip-unchanged", PROJECT=clone.top, PATH=path)
    assert seen == BOTH and "byte for byte" not in repr(run), run


@pytest.mark.real_timing
def test_a_slower_script_fails(clone):
    timing = {"pattern": "took ([0-9]+)", "unit": "ms"}
    keys = {"command": ["./run.sh"], "timing": timing, "sampling": {"max_time": "20s"}}
    clone.change(
        {"perfgate.yaml": config(keys), "run.sh": "#!/bin/sh\necho took 10"},
        {"run.sh": "#!/bin/sh\necho took 20"},
    )
    run, _ = clone.run("--skip-unchanged")
    assert run.status == 1 and run.check("latency")["status"] == "fail", run


def test_the_checkout_is_not_touched_and_the_copy_starts_clean(clone):
    messy = (
        says('old $(cat data.txt "$1") $(ls left 2>&- | sed -n 2p)') + "echo >>data.txt; rm lib/*\n"
    )
    messy += 'mkdir -p left; : >"left/$RUN"; : >lib/part; echo >>"$1"\n'
    text = config({"command": ["./run.sh", "ignored.txt"]})
    files = {"perfgate.yaml": text, "data.txt": "d", "lib/part": "", ".gitignore": "ignored.txt"}
    clone.change({**files, "run.sh": messy}, {"run.sh": says("new")})
    clone.write({"ignored.txt": "i", "lib/part": "edited"})
    before = snapshot(clone.top)
    for number in (1, 2):
        run, seen = clone.run(RUN=number)
        assert "old di" in seen and not any("2" in line for line in seen), run
    assert snapshot(clone.top) == before


def test_a_command_is_unchanged_only_while_the_whole_repository_is(clone):
    files = {"perfgate.yaml": config({"command": ["./run.sh"]}), "run.sh": says("$(cat conf/*)")}
    clone.commit({**files, "conf/a": "a"})
    assert clone.run("--skip-unchanged")[0].case["unchanged"]
    clone.write({"conf/b": "b"})
    assert clone.run("--skip-unchanged")[1] == {"a", "ab"}
    clone.write({"conf/b": None, "conf/a": "c"})
    clone.git("update-index", "--assume-unchanged", "conf/a")
    assert clone.run("--skip-unchanged")[1] == {"a", "c"}


def test_a_commands_equal_models_may_have_other_neighbours(clone):
    keys = {"command": ["./run.sh", "{model}"], "model": "new/m", "against": {"model": "old/m"}}
    clone.write({"run.sh": says('$(cat "$1.bin")'), "perfgate.yaml": config(keys)})
    clone.write({"new/m": "", "old/m": "", "new/m.bin": "new", "old/m.bin": "old"})
    run, seen = clone.run("--skip-unchanged")
    assert seen == BOTH and "byte for byte" not in repr(run)


@pytest.mark.parametrize(
    ("command", "status"),
    [(["build/bench"], 4), (["env", "TOP/build/bench"], 4), (["sh", "-c", "exec build/bench"], 3)],
)
def test_todays_build_never_stands_for_the_revisions(clone, command, status):
    text = config({"command": [word.replace("TOP", str(clone.top)) for word in command]})
    clone.change({"perfgate.yaml": text, "bench.c": "1", ".gitignore": "build"}, {"bench.c": "2"})
    clone.write({"build/bench": says("new")})
    run, _ = clone.run("--skip-unchanged")
    assert run.status == status, run


def test_a_build_serves_both_sides_if_its_sources_are_the_same_or_the_user_says_so(clone):
    command = ["build/bench", "{model}"]
    files = {"perfgate.yaml": config({"command": command, "model": "m"}), ".gitignore": "build"}
    clone.change({**files, "m": "old", "bench.c": "1"}, {"m": "new", "README.md": "words"})
    clone.write({"build/bench": says('$(cat "$1")')})
    assert clone.run()[1] == BOTH
    clone.commit({"bench.c": "2"})
    assert "such as 'bench.c'" in clone.run()[0].case["git"]["not_comparable"]
    assert clone.run("--set", "against.command=[build/bench, '{model}']")[1] == BOTH


def test_a_command_that_builds_does_so_from_the_revisions_sources(clone):
    text = config({"command": ["sh", "-c", "mkdir -p $0; cp -n bench.sh $0/b; $0/b", "build"]})
    files = {"perfgate.yaml": text, ".gitignore": "build", "bench.sh": says("old")}
    clone.change(files, {"bench.sh": says("new")})
    clone.write({"build/b": says("new")})
    assert clone.run()[1] == BOTH


def test_data_and_installed_packages_that_git_does_not_hold_are_shared(clone):
    def script(word):
        return (
            "import os, sys, installed\n"
            "names = [sys.argv[1], 'sets/b', 'listed/c', sys.argv[3]]\n"
            f"print('{word}', *[open(name).read() for name in names],"
            " file=open(os.environ['SEEN'], 'a'))"
        )

    command = [".venv/bin/python", "bench.py", "a.bin", "--data=sets", "../outside"]
    clone.change(
        {"perfgate.yaml": config({"command": command, "files": "listed"}), "sets/README": ""}
        | {".gitignore": ".venv\na.bin\nsets/b\nlisted", "bench.py": script("old")},
        {"bench.py": script("new")},
    )
    packages = f".venv/lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    python = os.path.realpath(sys.executable)
    clone.write({"a.bin": "a", "sets/b": "b", "listed/c": "c", "../outside": "d"})
    clone.write({".venv/pyvenv.cfg": f"home = {os.path.dirname(python)}\n"})
    clone.write({f"{packages}/installed.py": "", ".venv/bin/activate": ""})
    (clone.top / ".venv/bin/python").symlink_to(python)
    run, seen = clone.run()
    assert seen == {"old a b c d", "new a b c d"}, run


@pytest.mark.parametrize("install", ["source.pth", "__editable___net_1_0_finder.py", "copy"])
@pytest.mark.parametrize(
    "command",
    [
        ["python3", "-Bm", "net"],
        [".venv/bin/python", "-Bm", "net"],
        ["sh", "-c", "exec .venv/bin/python -Bm net"],
    ],
)
def test_a_package_installed_from_the_checkout_is_the_revisions(clone, install, command):
    def package(word):
        line = f"import os; print('{word}', file=open(os.environ['SEEN'], 'a'))"
        return {"src/net/__init__.py": "", "src/net/__main__.py": line}

    files = {"perfgate.yaml": config({"command": command}), ".gitignore": ".venv"}
    clone.change(files | package("old"), package("new"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", clone.top / ".venv"], check=True)
    (packages,) = clone.top.glob(".venv/lib/*/site-packages")
    if install == "copy":
        origin = json.dumps({"dir_info": {}, "url": clone.top.as_uri()})
        copied = {name.removeprefix("src/"): text for name, text in package("new").items()}
        Clone(packages).write({**copied, "net-1.dist-info/direct_url.json": origin})
    elif install.endswith(".pth"):
        (packages / install).write_text(f"{clone.top}/src\n")
    else:
        (packages / "finder.pth").write_text(f"import {install[:-3]}\n")
        (packages / install).write_text(
            f"import os, sys\nMAPPING = {{'net': '{clone.top}/src/net'}}\n"
            "sys.path.append(os.path.dirname(MAPPING['net']))\n"
        )
    active = f"{clone.top}/.venv/bin:" if command[0] == "python3" else ""
    run, seen = clone.run(PATH=active + os.environ["PATH"])
    assert seen == BOTH, run


def test_a_submodule_is_at_the_revisions_commit(clone):
    part = Clone(clone.top.parent / "part")
    git(clone.top.parent, "init", "-q", part.top)
    part.commit({"run.sh": says("old")})
    clone.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", part.top, "part")
    clone.commit({"perfgate.yaml": config({"command": ["part/run.sh"]})})
    Clone(clone.top / "part").commit({"run.sh": says("new")})
    for _ in range(2):
        run, seen = clone.run("--skip-unchanged")
        assert seen == BOTH, run


def test_a_library_and_inputs_in_git_are_the_revisions(clone, model):
    old, new = (
        next((clone.top.parent / "home/runtimes").glob(f"litert*/{version}/libLiteRt.so"))
        for version in ("2.3.0", "2.4.1")
    )
    keys = {"model": "m.tflite", "library": "lib/libLiteRt.so"}
    files = {"perfgate.yaml": config(keys), "m.tflite": model("lookup")}
    clone.git("config", "core.compression", "0")
    clone.commit({**files, "lib/libLiteRt.so": old})
    clone.write({"lib/libLiteRt.so": new})
    case = clone.run("--skip-unchanged")[0].case
    assert case["workload"]["library_sha256"] != case["against"]["workload"]["library_sha256"]
