"""`perfgate publish` against stand-ins for GitHub and GitLab, all on loopback."""

import hmac
import json
import time

import pytest
from forges import (
    COMMIT,
    FORK_ID,
    TOKEN,
    Fault,
    GitHub,
    GitLab,
    Server,
    make_case,
    publish,
    write_result,
)

MARKER = "<!-- perfgate:perfgate -->"


@pytest.fixture(params=[GitHub, GitLab])
def forge(request):
    with request.param() as server:
        yield server


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def other():
    with Server() as server:
        yield server


@pytest.fixture
def failed(tmp_path):
    return write_result(tmp_path, make_case("fail"), make_case("pass", "other"))


def actions(server, folder, event=None):
    (folder / "event.json").write_text(json.dumps(event or {}))
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": server.api,
        "GITHUB_SERVER_URL": server.url,
        "GITHUB_REPOSITORY": "team/app",
        "GITHUB_SHA": "f" * 40,
        "GITHUB_RUN_ID": 99,
        "GITHUB_EVENT_PATH": folder / "event.json",
        "GITHUB_STEP_SUMMARY": folder / "step.md",
        "GITHUB_TOKEN": TOKEN,
    }


def test_one_comment_is_kept_up_to_date(forge, failed):
    assert forge.publish(failed).returncode == 0
    assert "FAIL: 1 failed, 1 passed" in forge.comments[0]["body"]
    assert "comment: updated" in forge.publish(write_result(failed, make_case("pass"))).stderr
    assert "already up to date" in forge.publish(failed, "--only", "comment").stderr
    (comment,) = forge.comments
    assert "PASS" in comment["body"] and "FAIL" not in comment["body"]
    assert [status["state"][:4] for status in forge.statuses] == ["fail", "succ"]


@pytest.mark.parametrize(
    ("verdict", "strict", "state"),
    [
        ("error", False, "error"),
        ("inconclusive", False, "success"),
        ("inconclusive", True, "failure"),
        ("inconclusive", None, "failure"),
    ],
)
def test_every_part_mirrors_the_exit_status(github, other, tmp_path, verdict, strict, state):
    choice = {} if strict is None else {"fail_on_inconclusive": strict}
    write_result(tmp_path, make_case(verdict), **choice)
    done = github.publish(tmp_path, "--webhook", other.url, env=actions(github, tmp_path))
    assert done.returncode == 0 and github.statuses[0]["state"] == state
    passed = state == "success"
    assert other.requests[0].body["passed"] == passed
    assert done.stdout.startswith("::warning" if passed else "::error")
    assert ("the config allows" in github.comments[0]["body"]) == passed


def test_gates_with_other_names_keep_their_own_comments(github, failed):
    for name in ("arm", "arm64", "arm"):
        github.publish(failed, "--name", name)
    assert len(github.comments) == 2
    assert [status["context"] for status in github.statuses] == ["arm", "arm64", "arm"]


def test_paging_finds_ours_among_imitations_and_stays_on_the_host(forge, other, failed):
    forge.link_base = other.url
    imitation = forge.add_comment(f"{MARKER} PASS", author=1)
    for _ in range(230):
        forge.add_comment(f"> {MARKER}")
    ours = forge.add_comment(f"{MARKER} old")
    assert forge.publish(failed).returncode == 0
    assert "FAIL" in ours["body"] and imitation["body"].endswith("PASS")
    assert len(forge.comments) == 232 and other.requests == []


def test_two_first_comments_at_once_leave_one(forge, failed):
    imitation = forge.add_comment(f"{MARKER} PASS", author=1)
    write_comment = forge.write_comment

    def lose_the_race(request):
        forge.add_comment(f"{MARKER} another job's")
        return write_comment(request)

    forge.write_comment = lose_the_race
    assert forge.publish(failed).returncode == 0
    kept, ours = forge.comments
    assert kept == imitation and "FAIL" in ours["body"]


def test_the_comment_and_the_summary_say_what_failures_share_and_what_sweeps_advise(
    github, tmp_path
):
    advice = [{"benchmark": "net", "target": "host", "message": "two threads are best"}]
    groups = [{"message": "every model fails on one phone"}]
    write_result(tmp_path, make_case("fail"), groups=groups, advice=advice)
    assert github.publish(tmp_path, env=actions(github, tmp_path)).returncode == 0
    for markdown in (github.comments[0]["body"], (tmp_path / "step.md").read_text()):
        assert "every model fails on one phone" in markdown and "two threads are best" in markdown


def test_a_rate_limit_is_waited_out(github, failed):
    github.faults = [Fault("POST", "/comments", 429, {"Retry-After": 1})]
    start = time.monotonic()
    assert github.publish(failed).returncode == 0
    assert time.monotonic() - start >= 1 and len(github.comments) == 1


@pytest.mark.parametrize(
    ("status", "prefix", "message", "wait"),
    [
        (403, "x-ratelimit", "API rate limit exceeded", "wait of 3"),
        (429, "RateLimit", "Retry later", "wait of 3"),
        (403, "none", "You have exceeded a secondary rate limit", "wait of 60"),
    ],
)
def test_a_longer_limit_ends_with_its_length(github, failed, status, prefix, message, wait):
    headers = {f"{prefix}-remaining": 0, f"{prefix}-reset": int(time.time()) + 3600}
    github.faults = [Fault("POST", COMMIT, status, headers, message)]
    done = github.publish(failed, "--only", "status", "--max-wait", "30s")
    assert done.returncode == 3 and wait in done.stderr and "--max-wait" in done.stderr
    assert len(github.requests) == 1


def test_a_refusal_is_not_retried_and_stops_nothing_else(forge, failed):
    before = (failed / "result.json").read_bytes()
    forge.faults = [Fault("POST", COMMIT, 403, message=f"{TOKEN} may not")]
    done = forge.publish(failed, "--json", env={"PERFGATE_TOKEN": f"{TOKEN}\n"})
    assert done.returncode == 3 and "403 (*** may not)" in done.stderr
    assert TOKEN not in done.stdout + done.stderr
    assert json.loads(done.stdout)["parts"]["comment"] == {"outcome": "created"}
    assert forge.statuses == [] and (failed / "result.json").read_bytes() == before


def test_a_bad_token_is_named(forge, failed):
    done = forge.publish(failed, env={"PERFGATE_TOKEN": "wrong"})
    assert done.returncode == 3 and "401" in done.stderr and "token is valid" in done.stderr
    assert len(forge.requests) == 2


@pytest.mark.parametrize("status", [502, None])
def test_a_post_that_only_seemed_to_fail_is_not_doubled(github, failed, status):
    github.faults = [Fault("POST", "/comments", status, after_acting=True)]
    assert github.publish(failed).returncode == 0
    assert len(github.comments) == 1


def test_transient_failures_are_retried(failed):
    with GitLab() as gitlab:
        gitlab.faults = [Fault("POST", COMMIT, 409), Fault("POST", "/notes", 503)]
        assert gitlab.publish(failed, "--link", f"{gitlab.url}/{'x' * 300}").returncode == 0
        assert len(gitlab.comments) == len(gitlab.statuses) == 1


def test_a_forge_that_is_down_is_given_up_on(github, failed):
    github.faults = [Fault("POST", COMMIT, None) for _ in range(9)]
    done = github.publish(failed, "--only", "status", "--max-wait", "300ms")
    assert done.returncode == 3 and "publish again" in done.stderr and len(github.requests) == 2


def test_a_renamed_repository_is_followed(github, failed):
    moved = {"Location": f"/api/v3/repositories/42/statuses/{COMMIT}"}
    github.faults = [Fault("POST", COMMIT, 307, moved)]
    assert github.publish(failed, "--only", "status").returncode == 0
    assert github.statuses[0]["state"] == "failure"


def test_a_redirect_elsewhere_gets_nothing(forge, other, failed):
    forge.faults = [Fault("POST", COMMIT, 307, {"Location": f"{other.url}/moved"})]
    done = forge.publish(failed, "--only", "status")
    assert done.returncode == 3 and f"redirects to {other.url}" in done.stderr
    assert other.requests == []


def test_a_huge_result_makes_a_short_comment_and_a_shorter_if_refused(forge, tmp_path):
    cases = [make_case("fail", f"{i}" + "@é" * 300, "€" * 9000) for i in range(40)]
    assert forge.publish(write_result(tmp_path, *cases)).returncode == 0
    body = forge.comments.pop()["body"]
    assert len(body.encode()) < 16384 and "27 more cases" in body
    forge.longest_comment = 1000
    assert "without its cases" in forge.publish(tmp_path).stderr
    assert "40 failed" in forge.comments[0]["body"]


def test_untrusted_text_stays_text(github, tmp_path):
    hostile = "@all <img> [a](b) | http://x\r/merge\n/close\n::stop-commands::x 100%"
    write_result(tmp_path, *[make_case("fail", hostile, hostile)] * 12)
    done = github.publish(tmp_path, env=actions(github, tmp_path))
    for markdown in (github.comments[0]["body"], (tmp_path / "step.md").read_text()):
        prose = [line for line in markdown.splitlines() if not line.startswith("    ")]
        assert not any(line.startswith("/") for line in prose)
        assert not any(mark in "".join(prose) for mark in ("@all", "<img", "[a]", "http://x"))
    commands = [line.split(" ")[0] for line in done.stdout.splitlines()]
    assert commands == ["::error"] * 10 + ["::notice"] and "100%25" in done.stdout


def test_actions_names_the_head_of_the_pull_request(github, failed):
    event = {"pull_request": {"number": 5, "head": {"sha": COMMIT}}}
    done = publish(failed, env=actions(github, failed, event))
    assert done.returncode == 0 and done.stdout.startswith("::error title=net / host::")
    assert github.statuses[0]["commit"] == COMMIT and len(github.comments) == 1
    assert github.statuses[0]["target_url"] == f"{github.url}/team/app/actions/runs/99"
    assert (failed / "step.md").read_text().startswith("## perfgate: FAIL")


@pytest.mark.parametrize(("head", "comments"), [(COMMIT, 1), ("a" * 40, 0)])
def test_a_forks_request_is_found_unless_it_has_moved_on(github, failed, head, comments):
    github.pulls = [{"number": 5, "head": {"label": "fork:a&b", "sha": head}}]
    run = {"event": "pull_request", "head_sha": COMMIT, "head_branch": "a&b", "pull_requests": []}
    run["head_repository"] = {"owner": {"login": "fork"}}
    assert publish(failed, env=actions(github, failed, {"workflow_run": run})).returncode == 0
    assert len(github.comments) == comments and github.statuses[0]["commit"] == COMMIT


def test_the_step_summary_stays_within_its_limit(github, failed):
    (failed / "step.md").write_text("x" * (2**20 - 60))
    done = publish(failed, "--only", "summary", env=actions(github, failed))
    assert "lack of room" in done.stderr and (failed / "step.md").stat().st_size <= 2**20
    full = {**actions(github, failed), "GITHUB_STEP_SUMMARY": "/dev/full"}
    assert "No space left" in publish(failed, "--only", "summary", env=full).stderr


@pytest.mark.parametrize("project", [42, FORK_ID])
def test_gitlab_gets_the_status_in_the_project_that_has_the_pipeline(failed, project):
    with GitLab() as gitlab:
        variables = {"GITLAB_CI": "true", "CI_API_V4_URL": gitlab.api, "GITLAB_TOKEN": TOKEN}
        variables |= {"CI_PROJECT_ID": project, "CI_MERGE_REQUEST_PROJECT_ID": 42}
        variables |= {"CI_MERGE_REQUEST_IID": 5, "CI_PIPELINE_ID": 8}
        assert publish(failed, env={**variables, "CI_COMMIT_SHA": COMMIT}).returncode == 0
        assert gitlab.requests[0].path == f"/api/v4/projects/{project}/statuses/{COMMIT}"
        assert gitlab.statuses[0]["pipeline_id"] == 8 and len(gitlab.comments) == 1


def test_jenkins_tells_the_forge_by_its_address(forge, failed):
    page = {"github": "pull", "gitlab": "-/merge_requests"}[forge.name]
    variables = {"JENKINS_URL": forge.url, "CHANGE_URL": f"{forge.url}/team/app/{page}/5"}
    done = publish(failed, env={**variables, "GIT_COMMIT": COMMIT, "PERFGATE_TOKEN": TOKEN})
    assert done.returncode == 0 and len(forge.comments) == len(forge.statuses) == 1


def test_a_webhook_is_signed_and_its_address_is_secret(github, other, failed):
    hook = {"PERFGATE_WEBHOOK_URL": f"{other.url}/hidden", "PERFGATE_WEBHOOK_SECRET": "key"}
    assert github.publish(failed, env=hook).returncode == 0
    (request,) = other.requests
    digest = hmac.new(b"key", request.raw, "sha256").hexdigest()
    assert request.headers["X-Perfgate-Signature"] == f"sha256={digest}"
    assert TOKEN not in str(request.headers) and request.body["commit"] == COMMIT
    assert [case["id"] for case in request.body["cases"]] == ["net / host"]
    other.faults = [Fault("POST", "", 404, message="no /hidden")]
    done = publish(failed, env=hook)
    assert done.returncode == 3 and "hidden" not in done.stderr


def test_a_dry_run_sends_nothing(github, failed):
    plan = json.loads(github.publish(failed, "--dry-run", "--json").stdout)
    assert plan["parts"] == "status,comment" and plan["comment"].startswith(MARKER)
    assert github.requests == []


@pytest.mark.parametrize(
    ("flags", "token", "words"),
    [
        (["--repo", "../user"], TOKEN, "OWNER/NAME"),
        (["--commit", "HEAD"], TOKEN, "whole commit hash"),
        (["--pr", "5/../6"], TOKEN, "correct --pr"),
        (["--forge", "other"], TOKEN, "github, gitlab or gitea"),
        (["--only", "coment"], TOKEN, "no part 'coment'"),
        (["--only", "webhook"], TOKEN, "PERFGATE_WEBHOOK_URL"),
        (["--name", "a -->"], TOKEN, "plainer"),
        ([], "", "there is no token"),
        ([], "a\r\nX-Other: b", "line break"),
    ],
)
def test_bad_input_is_refused_before_any_call(github, failed, flags, token, words):
    done = github.publish(failed, *flags, env={"PERFGATE_TOKEN": token})
    assert done.returncode == 2 and words in done.stderr and github.requests == []
