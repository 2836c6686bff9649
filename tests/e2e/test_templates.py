"""The CI templates: actionlint reads them, and their shell steps run against stand-in forges."""

import os
import re
import shutil
import subprocess

import pytest
import yaml
from forges import COMMIT, TOKEN, GitHub, GitLab, outside_ci
from harness import BINARY, ROOT, environment, write_config

TEMPLATES = ROOT / "ci/templates"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
ACTIONLINT = ROOT / "build/parts/forge/bin/actionlint"


def shell(script, folder, variables):
    path = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    env = environment({**outside_ci(), **path, **variables})
    return subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=env).returncode


@pytest.fixture
def project(tmp_path):
    """A clone whose gate always fails."""
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    origin.mkdir()
    benchmark = {"name": "idle", "runtime": "command", "command": ["true"], "trace": False}
    write_config(origin, [benchmark], gates={"latency": {"budget": "1ns"}})
    script = "git init -qb main; git add .; git -c user.name=t -c user.email=t@example.com"
    assert shell(f"{script} commit -qm model; git clone -q . ../clone", origin, {}) == 0
    return clone


@pytest.mark.skipif(not ACTIONLINT.exists(), reason="actionlint is missing; it needs micromamba")
def test_actionlint_passes_the_workflows_and_the_actions_steps(tmp_path):
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for template in TEMPLATES.glob("github-*.yml"):
        shutil.copy(template, workflows)
        # Only of a local action does it check the inputs.
        local = template.read_text().replace("uses: OWNER/perfgate@main", "uses: ./")
        (workflows / f"local-{template.name}").write_text(local)
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    as_workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(as_workflow))
    done = subprocess.run([ACTIONLINT, "-verbose"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "0 errors in 5 files" in done.stderr, done.stdout + done.stderr


@pytest.mark.parametrize(("token", "comments"), [(TOKEN, 1), ("", 0), ("expired", 0)])
def test_the_action_gives_the_verdict_however_publishing_goes(project, token, comments):
    values = {f"inputs.{name}": entry["default"] for name, entry in ACTION["inputs"].items()}
    values |= {"inputs.token": token, "inputs.runtime": "", "inputs.out": "out $(dir)"}
    output, statuses = project / "output", {}
    with GitHub() as github:
        variables = {"GITHUB_ACTIONS": "true", "GITHUB_API_URL": github.api, "GITHUB_SHA": COMMIT}
        variables |= {"GITHUB_REPOSITORY": "team/app", "GITHUB_REF": "refs/pull/5/merge"}
        variables |= {"GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": project / "step.md"}
        for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
            if output.exists():
                values["steps.measure.outputs.status"] = output.read_text().split("=")[1].strip()
            own = {name: values[text.strip("${} ")] for name, text in step.get("env", {}).items()}
            statuses[step["name"]] = shell(step["run"], project, variables | own)
    assert statuses["Measure"] == 0 and statuses["Give the verdict"] == 1
    assert len(github.comments) == comments and "FAIL" in (project / "step.md").read_text()


def test_the_gitlab_job_fails_and_comments(project):
    job = yaml.safe_load((TEMPLATES / "gitlab-ci.yml").read_text())["perfgate"]
    with GitLab() as gitlab:
        variables = {**job["variables"], "PERFGATE_RUNTIME": "", "GITLAB_TOKEN": TOKEN}
        variables |= {"GITLAB_CI": "true", "CI_API_V4_URL": gitlab.api, "CI_PROJECT_ID": 42}
        variables |= {"CI_MERGE_REQUEST_IID": 5, "CI_MERGE_REQUEST_DIFF_BASE_SHA": "main"}
        stages = ("before_script", "script", "after_script")
        assert [shell("\n".join(job[stage]), project, variables) for stage in stages] == [0, 1, 0]
    assert len(gitlab.comments) == 1 and (project / job["artifacts"]["reports"]["junit"]).exists()
    assert (project / "base/perfgate.yaml").exists()


def test_the_jenkins_steps_fail_and_comment(project):
    steps = re.findall(r"^ +sh '(.*)'$", (TEMPLATES / "Jenkinsfile").read_text(), re.MULTILINE)
    with GitHub() as github:
        variables = {"JENKINS_URL": github.url, "CHANGE_URL": f"{github.url}/team/app/pull/5"}
        variables |= {"CHANGE_TARGET": "main", "GIT_COMMIT": COMMIT, "PERFGATE_TOKEN": TOKEN}
        assert [shell(step, project, variables) for step in steps] == [0, 0, 1, 0]
    assert len(github.comments) == 1 and github.statuses[0]["state"] == "failure"
