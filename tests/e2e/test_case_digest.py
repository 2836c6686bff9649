"""`--resume` keeps a case only while all that can change its result is the same."""

import json
import shutil

import pytest
from clones import ONCE, config, says
from harness import HOME

pytest_plugins = ["clones"]

COMMAND = ["sh", "-e", "-c", ". tools/run.sh", "--data=input.bin"]


def alone(keys, **top_level):
    return json.dumps({"benchmarks": [{"name": "a", **ONCE, **keys}], **top_level}, default=str)


def is_kept(run):
    return "(kept)" in run.done.stderr


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        {"tools/run.sh": says("other")},
        {"tools/deep/module.py": "changed"},
        {"input.bin": "changed"},
        {"listed/a": "changed"},
        {"perfgate.yaml": alone({"command": COMMAND, "files": "listed"}, false_alarms="2%")},
        {"OMP_NUM_THREADS": "7"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_command_is_measured_again_after_a_change(clone, in_git, change):
    clone.commit(
        {"perfgate.yaml": alone({"command": COMMAND, "files": "listed"}), "listed/a": ""}
        | {"tools/run.sh": says("ran"), "tools/deep/module.py": "", "input.bin": ""}
    )
    if not in_git:
        shutil.rmtree(clone.top / ".git")
    clone.run()
    assert is_kept(clone.run("--resume")[0])
    variables = {name: value for name, value in change.items() if name.isupper()}
    clone.write({} if variables else change)
    run, seen = clone.run("--resume", **variables)
    assert seen and not is_kept(run), run


def test_any_tracked_file_counts_and_so_does_the_other_revision(clone):
    files = {"perfgate.yaml": config({"command": ["./run.sh"]}), "run.sh": says("$(cat size)")}
    clone.change({**files, "size": "1"}, {"size": "2"})
    clone.run()
    assert is_kept(clone.run("--resume")[0])
    assert is_kept(clone.run("--resume", "--filter", "a")[0])
    clone.write({"size": "3"})
    assert clone.run("--resume")[1] == {"1", "3"}
    clone.git("branch", "-f", "main", "change")
    assert clone.run("--resume")[1] == {"2", "3"}


def test_a_newer_runtime_is_measured(clone, model):
    added = clone.top.parent / "home/runtimes"
    added.unlink()
    (added / "litert").mkdir(parents=True)
    clone.write({"perfgate.yaml": alone({"model": model("lookup")})})
    for version in ("2.3.0", "2.4.1"):
        (added / "litert" / version).symlink_to(HOME / "runtimes/litert" / version)
        assert clone.run("--resume")[0].case["workload"]["runtime_version"] == version
        assert is_kept(clone.run("--resume")[0])
