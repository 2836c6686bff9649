"""What run.json remembers of a run: its commit, its filter and its baseline."""

import json
import subprocess

import pytest
from harness import run_perfgate, write_config

PRINTS_TIMES = {
    "command": ["sh", "-c", "echo took 10 ms; echo took 10 ms"],
    "timing": {"pattern": "took ([0-9.]+) ms", "unit": "ms"},
    "trace": False,
    "gates": {"peak_memory": "off"},
}


def configure(folder, names="a", **top_level):
    return write_config(folder, [{"name": name, **PRINTS_TIMES} for name in names], **top_level)


def manifest_after(folder, *flags):
    done = run_perfgate("run", "perfgate.yaml", *flags, cwd=folder)
    assert done.returncode in (0, 4), done.stderr
    return json.loads((folder / "perfgate-out/run.json").read_text())


def git(folder, *words):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def test_the_commit_has_its_parents_even_in_a_shallow_clone(tmp_path):
    configure(tmp_path)
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-qm", "first")
    git(tmp_path, "commit", "-qm", "second\n\nparent of nothing", "--allow-empty")
    git(tmp_path, "clone", "-q", "--depth=1", tmp_path.as_uri(), "clone")
    (tmp_path / "clone/untracked").touch()
    manifest = manifest_after(tmp_path / "clone")
    assert manifest["commit"] == git(tmp_path, "rev-parse", "HEAD")
    assert manifest["commit_parents"] == [git(tmp_path, "rev-parse", "HEAD^")]
    assert (manifest["uncommitted_changes"], manifest["fail_on_inconclusive"]) == (False, True)
    configure(tmp_path / "clone", "b")
    assert manifest_after(tmp_path / "clone")["uncommitted_changes"] is True


def test_a_missing_baseline_is_remembered(tmp_path):
    configure(tmp_path, baseline="perf/base.json")
    manifest = manifest_after(tmp_path)
    assert manifest["baseline_in_config"] == manifest["baseline_missing"] == "perf/base.json"


@pytest.mark.parametrize("harm", ["removed", "emptied", "changed"])
def test_a_kept_baseline_that_is_lost_is_an_error(tmp_path, harm):
    configure(tmp_path)
    manifest_after(tmp_path)
    run_perfgate("accept", "perfgate-out", "--baseline", "base.json", cwd=tmp_path)
    manifest_after(tmp_path, "--baseline", "base.json")
    copy = tmp_path / "perfgate-out/cases/baseline.json"
    text = copy.read_text()
    copy.write_text(text.replace("\n", "\r\n"))
    assert run_perfgate("analyze", "perfgate-out", cwd=tmp_path).returncode == 0
    copy.write_text(text.replace("10000000", "90000000") if harm == "changed" else "")
    if harm == "removed":
        copy.unlink()
    done = run_perfgate("analyze", "perfgate-out", cwd=tmp_path)
    assert done.returncode == 3 and "copy of its baseline" in done.stderr


def test_a_config_beside_its_baseline_need_not_name_it(tmp_path):
    configure(tmp_path)
    assert "baseline" not in manifest_after(tmp_path)
    run_perfgate("accept", "perfgate-out", "--baseline", "perfgate.baseline.json", cwd=tmp_path)
    manifest = manifest_after(tmp_path)
    assert manifest["baseline_in_config"] == "perfgate.baseline.json" and manifest["baseline_kept"]


def test_the_config_is_named_from_the_top_of_its_repository(tmp_path):
    (tmp_path / "app").mkdir()
    configure(tmp_path / "app", "ab")
    git(tmp_path, "init", "-q")
    git(tmp_path, "commit", "-qm", "first", "--allow-empty")
    manifest = manifest_after(tmp_path / "app", "--filter", "^a")
    assert manifest["config_in_repository"] == "app/perfgate.yaml"
    assert manifest["run_folder"] == str(tmp_path.resolve() / "app/perfgate-out")
    assert manifest["config_cases"] == ["a/host/default", "b/host/default"]


def test_outside_a_repository_the_commit_is_that_of_the_ci(tmp_path):
    ci = {"GITLAB_CI": "true", "CI_COMMIT_SHA": "ab" * 20}
    run_perfgate("run", configure(tmp_path), cwd=tmp_path, env=ci)
    assert json.loads((tmp_path / "perfgate-out/run.json").read_text())["commit"] == "ab" * 20


def test_a_secret_given_with_set_is_stored_nowhere(tmp_path):
    configure(tmp_path)
    manifest = manifest_after(tmp_path, "--set", "env.API_TOKEN=made-up-value")
    assert "'env.API_TOKEN=${API_TOKEN}'" in manifest["cases"][0]["repeat"]
    files = [path for path in (tmp_path / "perfgate-out").rglob("*") if path.is_file()]
    assert not [path for path in files if b"made-up-value" in path.read_bytes()]


def test_a_config_given_to_analyze_decides_on_leniency(tmp_path):
    configure(tmp_path, fail_on_inconclusive=False)
    manifest_after(tmp_path)
    configure(tmp_path)
    for flags, fails in (([], False), (["--config", "perfgate.yaml"], True)):
        done = run_perfgate("analyze", "perfgate-out", "--json", *flags, cwd=tmp_path)
        assert json.loads(done.stdout)["fail_on_inconclusive"] is fails
