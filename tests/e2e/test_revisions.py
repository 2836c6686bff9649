"""`against: {git: ...}` with the real git and Git LFS, and `--skip-unchanged`."""

import hashlib
import shutil

import pytest
from clones import ALONE, git
from harness import HOME, check_of, run_config, write_config
from runtime_parts import RUNS

pytest_plugins = ["runtime_parts"]

SHOW = {"name": "show", "command": ["sh", "-c", 'cat "$0" >>seen', "{model}"], "trace": False}


def commit(folder, **files):
    for name, content in files.items():
        (folder / "models" / name).write_text(content)
    git(folder, "add", "--all")
    git(folder, "commit", "-qm", "change")
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "my clone"
    (folder / "models").mkdir(parents=True)
    (folder / "perf").mkdir()
    git(folder, "init", "-qb", "main")
    return folder


def compare(repository, model="../models/m", against=None, *flags, **env):
    """The run, and what its two sides found in their models."""
    benchmark = {**SHOW, "model": model, "against": against or {"git": "main"}}
    config = write_config(repository / "perf", [benchmark], sampling={"max_time": "1ms"})
    seen = repository / "perf/seen"
    seen.write_text("")
    run = run_config(
        config, *flags, env={**ALONE, "PERFGATE_HOME": repository.parent / "home", **env}
    )
    return run, set(seen.read_text().split())


def test_the_other_side_has_the_revisions_model(repository):
    old = commit(repository, m="old\n")
    (repository / "models/m").write_text("new\n")
    pinned = {"path": str(repository / "models/m"), "sha256": hashlib.sha256(b"new\n").hexdigest()}
    for model in ("../models/m", pinned):
        run, seen = compare(repository, model)
        assert seen == {"old", "new"} and run.case["git"] == {"old": old}, run
        (copy,) = (repository.parent / "home").rglob("m")
        copy.write_text("damaged\n")
    assert git(repository, "diff", "--name-only") == "models/m"


def test_links_and_renames_are_those_of_the_revision(repository):
    link = repository / "models/m"
    link.symlink_to("v1")
    commit(repository, v1="old\n", v2="new\n")
    link.unlink()
    link.symlink_to("v2")
    (repository / "models/v1").unlink()
    assert compare(repository)[1] == {"old", "new"}
    assert compare(repository, against={"git": "main", "model": "../models/v1"})[1] == {
        "old",
        "new",
    }


def test_a_models_weights_come_with_it(repository, onnxruntime):
    for name in ("external.onnx", "external.data"):
        shutil.copy(RUNS / name, repository / "models")
    commit(repository)
    with (repository / "models/external.data").open("ab") as weights:
        weights.write(bytes(100))
    model = {"path": "models/external.onnx", "weights": "models/external.data"}
    benchmark = {"name": "a", "model": model, "against": {"git": "main"}, "trace": False}
    home = repository.parent / "home"
    home.mkdir()
    (home / "runtimes").symlink_to(HOME / "runtimes")
    config = write_config(repository, [benchmark])
    run = run_config(config, "--skip-unchanged", env={**ALONE, "PERFGATE_HOME": home})
    sizes = [side["facts"]["model_size_bytes"] for side in (run.case, run.case["against"])]
    assert sizes[0] - sizes[1] == 100 and run.check("latency")["evidence"]["pairs"] > 0, run


def test_a_resumed_case_is_timed_once_its_model_changes(repository):
    commit(repository, m="old\n")
    assert compare(repository, "../models/m", None, "--skip-unchanged")[0].case["unchanged"]
    (repository / "models/m").write_text("new\n")
    run, seen = compare(repository, "../models/m", None, "--skip-unchanged", "--resume")
    assert seen == {"old", "new"} and "unchanged" not in run.case


def test_a_model_that_the_change_adds_passes_as_new(repository):
    commit(repository, other="x")
    commit(repository, m="new\n")
    run, seen = compare(repository, against={"git": "HEAD^"})
    assert (run.case["verdict"], seen) == ("pass", {"new"})
    assert "this case is new" in run.done.stdout


@pytest.mark.parametrize(
    ("model", "revision", "words"),
    [
        ("../models/m", "origin/main", "no commit 'origin/main'; check the name"),
        ("../models/m", "--all", "no commit '--all'"),
        ("../models/untracked", "main", "neither in that commit nor tracked"),
        ("../models", "main", "is a folder"),
        ("/elsewhere/m", "main", "outside the config's repository"),
        ({"url": "http://127.0.0.1/m", "sha256": "0" * 64}, "main", "must be a path"),
    ],
)
def test_a_mistake_is_named_with_its_place(repository, model, revision, words):
    commit(repository, m="old\n")
    (repository / "models/untracked").touch()
    run, seen = compare(repository, model, {"git": revision})
    assert run.status == 2 and not seen
    assert words in run.done.stderr and "perfgate.yaml:" in run.done.stderr


def test_a_config_outside_any_clone_is_told_so(repository):
    shutil.rmtree(repository / ".git")
    run, _ = compare(repository, GIT_CEILING_DIRECTORIES=repository.parent)
    assert run.status == 2 and "to be in a git repository" in run.done.stderr


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is missing; run ci/setup --tests")
def test_git_lfs_fetches_what_the_clone_lacks(repository):
    git(repository, "lfs", "install", "--local")
    git(repository, "lfs", "track", "models/*")
    commit(repository, m="old\n")
    commit(repository, m="new\n")
    clone = repository.parent / "clone"
    git(repository.parent, "clone", "-q", repository.as_uri(), clone)
    assert git(clone, "show", "HEAD^:models/m").startswith("version https://git-lfs")
    shutil.copy(repository / "models/m", clone / "models")
    (clone / "perf").mkdir()
    git(clone, "config", "lfs.fetchexclude", "*")

    store = (repository / ".git/lfs/objects").rename(repository.parent / "store")
    run, _ = compare(clone, against={"git": "HEAD^"})
    assert run.status == 3 and "is in Git LFS, which did not deliver it" in run.done.stderr
    shutil.copytree(store, repository / ".git/lfs/objects", dirs_exist_ok=True)
    assert compare(clone, against={"git": "HEAD^"}, GIT_LFS_SKIP_SMUDGE=1)[1] == {"old", "new"}


def test_only_what_is_unchanged_goes_untimed_and_exact_gates_still_hold(measure, model, tmp_path):
    twin = shutil.copy(model("lookup"), tmp_path)
    same = {"model": model("lookup"), "against": {"model": twin}, "trace": False}
    gates = {"latency": {"max_regression": "1%"}, "model_size": {"max_regression": "0%"}}
    run = measure(
        {**same, "name": "same", "gates": {"outputs": {}, "init": {}, "tail_latency": {}}},
        {**same, "name": "budget", "gates": {"latency": {"budget": "1ns"}}},
        {**same, "name": "fallback", "trace": True, "gates": {"delegate_fallback": {"allow": []}}},
        {**same, "name": "model", "against": {"model": model("layers_50")}},
        {**same, "name": "setting", "against": {"model": twin, "seed": 1}},
        flags=["--skip-unchanged"],
        gates=gates,
    )
    skipped = {name: case["verdict"] for name, case in run.cases.items() if "unchanged" in case}
    assert skipped == {"same": "pass", "budget": "fail", "fallback": "fail"}, run
    assert run.cases["same"]["launches"] == 1
    assert "both versions are the same" in check_of(run.cases["same"], "latency")["message"]
    assert "pairs" in check_of(run.cases["setting"], "latency")["evidence"]
