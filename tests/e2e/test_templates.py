"""The CI templates: their shell steps run in real git repositories."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
from actions import TEMPLATES, run_action, run_step, shell, template
from forges import TOKEN, GitHub, GitLab, commit_file, git
from harness import ROOT, write_config

GATES = ("github-gate.yml", "self-hosted-gate.yml")
# Its gate always fails, and it writes down what a request's code can see.
WITNESS = {"name": "idle", "command": ["sh", "-c", "env >seen"], "trace": False}


@pytest.fixture(scope="module")
def commits(tmp_path_factory):
    """main goes fork, onto, tip. A request left it at fork, and was merged and rebased on onto."""
    origin = tmp_path_factory.mktemp("origin")
    git(origin, "init", "-qb", "main")
    limits = {"gates": {"latency": {"budget": "1ns"}}, "sampling": {"max_time": "1ms"}}
    config = write_config(origin, [WITNESS], **limits)
    made = SimpleNamespace(origin=origin, fork=commit_file(origin, config.name, config.read_text()))
    made.onto, made.tip = commit_file(origin, "onto"), commit_file(origin, "tip")
    git(origin, "checkout", "-qb", "head", made.fork)
    commit_file(origin, "first")
    made.head = commit_file(origin, "second")
    git(origin, "checkout", "-qb", "merge", made.onto)
    git(origin, "merge", "-q", "--no-edit", "head")
    git(origin, "checkout", "-qb", "queue", made.onto)
    git(origin, "cherry-pick", f"{made.fork}..head")
    made.merge, made.queue = git(origin, "rev-parse", "merge", "queue").split()
    return made


@pytest.fixture
def clone(commits, tmp_path):
    def check_out(branch, depth=0):
        flags = [f"--depth={depth}"] if depth else []
        git(tmp_path, "clone", "-qb", branch, *flags, commits.origin.as_uri(), "clone")
        return tmp_path / "clone"

    return check_out


def assert_old_side(folder, commit):
    assert f"PERFGATE_BASE={commit}\n" in (folder / "seen").read_text()
    assert TOKEN not in (folder / "seen").read_text()
    assert (
        git(folder, "rev-parse", "origin/main") == commit == git(folder / "base", "rev-parse", "@")
    )


def job_of(github, folder, event):
    (folder / "event.json").write_text(json.dumps(event))
    place = {"GITHUB_API_URL": github.api, "GITHUB_REPOSITORY": "team/app"}
    return {**place, "GITHUB_EVENT_PATH": folder / "event.json"}


def test_what_github_com_runs_names_no_retired_action():
    for path in (ROOT / "action.yml", *TEMPLATES.glob("github-*.yml")):
        assert "artifact@v3" not in path.read_text()


@pytest.mark.parametrize("name", GATES)
@pytest.mark.parametrize(
    ("branch", "depth", "old"), [("merge", 2, "onto"), ("queue", 0, "onto"), ("head", 0, "fork")]
)
def test_the_workflows_choose_the_old_commit(commits, clone, name, branch, depth, old):
    workflow, folder, old = template(name), clone(branch, depth), getattr(commits, old)
    assert "merge_group" in workflow[True] and workflow["permissions"] == {"contents": "read"}
    assert "token" not in str(workflow["jobs"]["measure"])
    context = {"github.base_ref": "main", "github.event.pull_request.head.sha": commits.head}
    if branch == "queue":
        group = {"base_ref": "refs/heads/main", "base_sha": commits.onto}
        context = {f"github.event.merge_group.{key}": value for key, value in group.items()}
    (step,) = (step for step in workflow["jobs"]["measure"]["steps"] if step.get("id") == "old")
    assert run_step(step, folder, context, {"GITHUB_ENV": folder / "env"}) == (0, {"commit": old})
    assert (folder / "env").read_text() == f"PERFGATE_BASE={old}\n"
    assert git(folder, "rev-parse", "origin/main") == old


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is missing")
@pytest.mark.parametrize("name", GATES)
def test_the_second_checkout_lends_its_files_of_git_lfs(tmp_path, name):
    """The first has no credentials to fetch them with."""
    (step,) = (
        step for step in template(name)["jobs"]["measure"]["steps"] if "LFS" in step.get("name", "")
    )
    git(tmp_path, "init", "-q")
    assert shell(step["run"], tmp_path, {}) == 0
    git(tmp_path, "init", "-q", "base")
    assert (
        shell(
            "echo new | git lfs clean; cd base; echo old | git lfs clean >../pointer", tmp_path, {}
        )
        == 0
    )
    assert shell(f'{step["run"]}; test "$(git lfs smudge <pointer)" = old', tmp_path, {}) == 0


@pytest.mark.parametrize(
    ("token", "comments"), [(TOKEN, 1), ("", 0), ("expired", 0)], ids=["valid", "none", "expired"]
)
def test_the_action_gives_the_verdict_however_publishing_goes(commits, clone, token, comments):
    folder = clone("merge")
    with GitHub() as github:
        github.head = commits.head
        job = job_of(github, folder, {"pull_request": {"number": 5, "head": {"sha": commits.head}}})
        statuses, artifact = run_action(folder, job, token=token, out="out $(dir)")
    assert (statuses["Measure"], statuses["Give the verdict"], artifact) == (0, 1, "perfgate")
    assert len(github.comments) == comments and "FAIL" in (folder / "step.md").read_text()
    assert TOKEN not in (folder / "seen").read_text()


def test_the_action_leaves_a_folder_that_is_not_its_own(clone):
    folder = clone("merge")
    (folder / "result.json").write_text("mine")
    statuses, artifact = run_action(folder, {}, out=".")
    assert statuses["Give the verdict"] == 2 and "Publish" not in statuses and artifact is None
    assert (folder / "result.json").read_text() == "mine"


def test_each_gate_and_leg_of_a_matrix_is_published_under_its_own_name(commits, clone, tmp_path):
    folder, kept = clone("merge"), tmp_path / "kept"
    shutil.copy(folder / "perfgate.yaml", folder / "arm.yml")
    legs = [{"matrix": {"on": {"os": system}}} for system in ("a b", "é", "ü", "x" * 200)]
    for inputs in ({"config": "./arm.yml"}, {"name": "team/gate: 1"}, *legs):
        _, artifact = run_action(folder, {}, **inputs)
        shutil.move(folder / "perfgate-out", kept / artifact)
    run = {"event": "pull_request", "head_sha": commits.head, "conclusion": "failure"}
    with GitHub() as github:
        job = job_of(github, tmp_path, {"workflow_run": run})
        assert run_action(kept, job, config="", out=kept, token=TOKEN)[0]["Publish"] == 0
    names = {status["context"] for status in github.statuses}
    assert len(names) == 6 and names > {
        "perfgate-arm",
        "perfgate-team-gate-1",
        "perfgate-on-os-a-b",
    }


@pytest.mark.parametrize(("branch", "old"), [("merge", "onto"), ("head", "fork")])
def test_gitlab_measures_in_one_job_and_comments_in_another(commits, clone, tmp_path, branch, old):
    jobs, folder = template("gitlab-ci.yml"), clone(branch, depth=1)

    def run(name, where, **more):
        script = "\n".join(jobs[".perfgate"]["before_script"] + jobs[name]["script"])
        return shell(script, where, {**jobs[name]["variables"], **variables, **more})

    with GitLab() as gitlab:
        gitlab.head = commits.head
        request = {"IID": 5, "DIFF_BASE_SHA": commits.fork, "TARGET_BRANCH_NAME": "main"}
        request["TARGET_BRANCH_SHA"] = commits.onto if branch == "merge" else ""
        variables = {f"CI_MERGE_REQUEST_{name}": value for name, value in request.items()}
        variables |= {"GITLAB_CI": "true", "CI_API_V4_URL": gitlab.api, "CI_PROJECT_ID": 42}
        variables |= {"PERFGATE_RUNTIME": "", "CI_COMMIT_SHA": getattr(commits, branch)}
        assert run("perfgate", folder, GITLAB_TOKEN=TOKEN) == 2 and not (folder / "seen").exists()
        assert run("perfgate", folder) == 1
        assert (folder / jobs["perfgate"]["artifacts"]["reports"]["junit"]).exists()
        shutil.move(folder / "perfgate-out", tmp_path)
        assert run("perfgate-publish", tmp_path, PERFGATE_TOKEN=TOKEN) == 0
    assert len(gitlab.comments) == 1
    assert_old_side(folder, getattr(commits, old))


@pytest.mark.parametrize(("branch", "old"), [("head", "fork"), ("queue", "onto")])
def test_jenkins_measures_on_one_agent_and_publishes_on_another(
    commits, clone, tmp_path, branch, old
):
    text, folder = (TEMPLATES / "Jenkinsfile").read_text(), clone(branch)
    measure, publish = re.findall(r"sh '{3}(.*?)'{3}", text, re.DOTALL)
    assert text.index(measure) < text.index("label 'perfgate-publish'") < text.index("withCred")
    names = {"head": {"CHANGE_TARGET": "main"}}
    names["queue"] = {"BRANCH_NAME": f"gh-readonly-queue/main/pr-5-{commits.onto}"}
    assert shell(measure, folder, names[branch], ("sh", "-e")) == 1
    assert_old_side(folder, getattr(commits, old))
    (tmp_path / "perfgate-out").mkdir()
    shutil.copy(folder / "perfgate-out/result.json", tmp_path / "perfgate-out")
    with GitHub() as github:
        github.head = commits.head
        variables = {"JENKINS_URL": github.url, "CHANGE_URL": f"{github.url}/team/app/pull/5"}
        variables |= {"GATE_COMMIT": getattr(commits, branch), "PERFGATE_TOKEN": TOKEN}
        assert shell(publish, tmp_path, variables, ("sh", "-e")) == 0
    assert [(each["commit"], each["state"]) for each in github.statuses] == [
        (getattr(commits, branch), "failure")
    ]
