"""`build:` with the real git and Git LFS. Each side is made in a clean copy, and only once."""

import os
import shutil
import signal
import subprocess

import pytest
from clones import Clone, config, git, says
from harness import BINARY, finish, is_running, started, wait_until

pytest_plugins = ["clones"]

BUILD = (
    'echo "built $(cat source)" >>"$SEEN"; mkdir -p out; sed "s/X/$(cat source)/" run.in >out/run'
)
KEYS = {"command": ["out/run"], "build": f"{BUILD}; chmod +x out/run"}
FILES = {"run.in": says("X"), "source": "old", ".gitignore": "out\n*.tflite\ndata\n"}


def start(clone, keys=None, **files):
    text = config(KEYS | (keys or {}))
    return clone.change({"perfgate.yaml": text, **FILES, **files}, {"source": "new"})


def snapshot(top):
    """A `git add` in a build renews the time of an object that it borrows."""
    return {
        path: (path.read_bytes(), "objects" in path.parts or path.stat().st_mtime_ns)
        for path in top.rglob("*")
        if path.is_file()
    }


def entries(clone):
    return [path for path in (clone.top.parent / "home/git/builds").glob("*") if path.is_dir()]


def test_each_side_is_built_once_and_again_when_its_build_could_differ(clone):
    start(clone, {"build": {"command": KEYS["build"], "needs": ["data"]}})
    clone.write({"out/run": says("stale"), "data/checkpoint": "1"})
    assert clone.run("--dry-run")[0].status == 0 and not entries(clone)
    both = {"old", "new", "built old", "built new"}
    before = snapshot(clone.top)
    assert clone.run()[1] == both and snapshot(clone.top) == before
    assert clone.run(CI_JOB_ID=2)[1] == {"old", "new"}
    for entry in entries(clone):
        (entry / "files/out/run").write_text(says("spoilt"))
    assert clone.run()[1] == both
    clone.write({"source": "edited"})
    assert clone.run()[1] == {"old", "edited", "built edited"}
    clone.write({"source": "new", "data/checkpoint": "2"})
    assert clone.run()[1] == both
    assert clone.run(CFLAGS="-O0", PERFGATE_BUILD_CACHE="1B")[1] == both
    assert len(entries(clone)) == 2


def test_an_exported_model_is_gated_and_a_stale_one_never_stands_in(clone, model):
    keys = {"model": "m.tflite", "build": ["sh", "export.sh"]}
    keys["gates"] = {"model_size": {"max_regression": "0%"}}
    small, large = (f"cp '{model(name)}' m.tflite" for name in ("lookup", "layers_50"))
    small, large = sorted((small, large), key=lambda line: os.path.getsize(line.split("'")[1]))
    files = {"perfgate.yaml": config(keys), "export.sh": small, ".gitignore": "*.tflite"}
    clone.change(files, {"export.sh": large})
    clone.write({"m.tflite": model("lookup")})
    run, _ = clone.run("--skip-unchanged")
    assert run.check("model_size")["status"] == "fail", run
    clone.write({"export.sh": f"{small} # reworded"})
    assert clone.run("--skip-unchanged")[0].case["unchanged"]
    clone.write({"export.sh": "true"})
    run, _ = clone.run()
    assert run.status == 3 and "with your edits made no 'm.tflite'" in run.done.stderr, run


def test_a_revision_from_before_the_key_is_built_too_and_paths_lead_into_the_copy(clone):
    plain = {"command": [f"{clone.top}/out/run"]}
    line = KEYS["build"].replace("source", '"$PROJECT/source"').replace("run.in", "added.sh")
    clone.change(
        {"perfgate.yaml": config(plain), **FILES, "added.sh": says("X")},
        {"perfgate.yaml": config(plain | {"build": line}), "source": "new", "added.sh": None},
    )
    clone.write({"added.sh": says("untracked X"), "out/run": says("stale")})
    run, seen = clone.run(PROJECT=clone.top)
    assert seen == {"old", "untracked new", "built old", "built new"}, run
    clone.write({"perfgate.yaml": config(plain | {"build": "true"})})
    run, seen = clone.run()
    assert run.status == 3 and "made no 'out/run'" in run.done.stderr and not seen, run


def test_a_failed_build_names_its_commit_and_shows_the_end_of_its_output(clone):
    line = f'seq 5000; echo "$API_TOKEN" >&2; grep -q new source; {KEYS["build"]}'
    old = start(clone, {"build": line})
    before = snapshot(clone.top)
    run, _ = clone.run(API_TOKEN="hunter2hunter2")
    said = run.done.stderr
    assert run.status == 3 and f"commit {old[:12]} does not build: it exited with status 1" in said
    assert "| 5000\n" in said and "| 4000\n" not in said and "hunter2" not in said
    assert len(entries(clone)) == 1 and snapshot(clone.top) == before
    run, _ = clone.run("--set", "build={command: sleep 60, timeout: 50ms}")
    assert run.status == 3 and "did not finish in 50" in run.done.stderr, run


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_the_next_one_no_copy(clone, stop):
    pids = clone.top.parent / "seen"
    daemon = """setsid sh -c 'trap "" TERM; echo $$ >>"$SEEN"; exec sleep 60' &"""
    start(clone, {"build": f'mkdir -p go/mod; chmod a-w go; {daemon} echo $$ >>"$SEEN"; sleep 60'})
    before = snapshot(clone.top)
    pids.write_text("")
    flags = ("run", "perfgate.yaml", "--out", pids.with_name("out"))
    with started(*flags, cwd=clone.top, env=clone.environment) as process:
        wait_until(lambda: len(pids.read_text().split()) == 2)
        process.send_signal(stop)
        said = process.communicate(timeout=30)[1]
    assert not any(map(is_running, pids.read_text().split())) and snapshot(clone.top) == before
    assert len(entries(clone)) == (stop == signal.SIGKILL), said
    clone.write({"perfgate.yaml": '{"benchmarks": [{"name": "a", "command": ["true"]}]}'})
    clone.run("--dry-run")
    assert not entries(clone)


def test_two_runs_at_once_share_one_build(clone):
    seen, go = clone.top.parent / "seen", clone.top.parent / "go"
    start(clone, {"build": f'{KEYS["build"]}; until [ -e "$GO" ]; do sleep 0.01; done'})
    seen.write_text("")
    how = {"cwd": clone.top, "env": clone.environment | {"GO": go}}
    with (
        started("run", "perfgate.yaml", "--out", go.with_name("1"), **how) as one,
        started("run", "perfgate.yaml", "--out", go.with_name("2"), **how) as other,
    ):
        wait_until(seen.read_text)
        go.touch()
        assert {finish(one).returncode, finish(other).returncode} <= {0, 1, 4}
    lines = seen.read_text().splitlines()
    assert lines.count("built new") == lines.count("built old") == 1 and "old" in lines


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is missing; run ci/setup --tests")
def test_a_build_has_lfs_submodules_and_a_git_that_cannot_reach_the_clone(clone):
    part = Clone(clone.top.parent / "part")
    git(clone.top.parent, "init", "-q", part.top)
    part.commit({"word": "first"})
    clone.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", part.top, "part")
    clone.git("lfs", "install", "--local")
    clone.git("lfs", "track", "source")
    line = (
        "git submodule -q update --init; git tag mine; git checkout -q -b mine; git add -f run.in; "
        'echo $(git describe --tags --abbrev=0 --match "v*") $(cat part/word) >>"$SEEN"; '
    )
    clone.git("tag", "v1", start(clone, {"build": line + KEYS["build"]}))
    assert clone.git("show", "main:source").startswith("version https://git-lfs")
    Clone(clone.top / "part").commit({"word": "second"})
    clone.write({"part/word": "third"})
    shutil.rmtree(clone.top / ".git/hooks")
    clone.write({".git/hooks/post-checkout": says("hook")})
    os.utime(clone.top / "source")  # so that even `git status` starts Git LFS
    before = snapshot(clone.top)
    inherited = {"GIT_DIR": clone.top / ".git", "GIT_INDEX_FILE": clone.top / ".git/index"}
    run, seen = clone.run(**inherited)
    assert seen == {"old", "new", "built old", "built new", "v1 first", "v1 third"}, run
    assert snapshot(clone.top) == before
    clone.git("mv", "part", "moved")
    clone.commit()
    run, seen = clone.run("--set", f'build=cat */word >>"$SEEN"; {KEYS["build"]}')
    assert {"firstbuilt old", "thirdbuilt new"} <= seen, run
    shutil.move(clone.top / "moved", clone.top.parent / "moved")
    (clone.top / "moved").mkdir()
    run, _ = clone.run("--set", "build=cat moved/word")
    assert run.status == 3 and "'moved' was empty, as in your checkout" in run.done.stderr, run
    clone.git("rm", "-qf", "moved")
    run, seen = clone.run("--set", f'build=cat */word >>"$SEEN" || true; {KEYS["build"]}')
    assert {"firstbuilt old", "built new"} <= seen, run


def test_git_bisect_run_finds_the_commit_past_one_that_does_not_build(clone):
    keys = {"command": ["sh", "out"], "build": "grep took source >out", "against": {"git": "v1"}}
    keys |= {"timing": {"pattern": "took (.*)", "unit": "ms"}, "gates": {"peak_memory": False}}
    clone.write({"perfgate.yaml": config(keys | {"sampling": {"max_time": "20s"}})})
    sources = ["echo took 10", "broken", "broken too", "echo took 10", *["echo took 11"] * 2]
    commits = [clone.commit({"source": source}) for source in sources]
    clone.git("tag", "v1", commits[0])
    clone.git("bisect", "start", "HEAD", "v1")
    command = [
        "git",
        "bisect",
        "run",
        BINARY,
        "run",
        "perfgate.yaml",
        "--bisect",
        "--out",
        "../out",
    ]
    env = os.environ | clone.environment
    done = subprocess.run(command, cwd=clone.top, env=env, capture_output=True, text=True)
    assert "does not build" in done.stderr and clone.git("rev-parse", "bisect/bad") == commits[4]
    assert f"{commits[4]} is the first bad commit" in done.stdout, done.stdout


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_a_compiled_program_finds_its_own_library(clone):
    main = '#include <stdio.h>\nint ms(void);\nint main(void) { printf("took %d\\n", ms()); }'
    line = 'cc -shared -fPIC ms.c -o libms.so; cc main.c -L. -lms -Wl,-rpath,"$PWD" -o bench'
    keys = {"command": ["./bench"], "build": line, "timing": {"pattern": "took (.*)", "unit": "ms"}}
    files = {"perfgate.yaml": config(keys), "main.c": main, "ms.c": "int ms(void) { return 10; }"}
    clone.change(files, {"ms.c": "int ms(void) { return 20; }"})
    run, _ = clone.run()
    assert run.check("latency")["evidence"]["change"] == pytest.approx(1), run
