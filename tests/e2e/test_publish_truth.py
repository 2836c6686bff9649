"""What is published is true of the commit and the gate that it is published for."""

import json
import socket
import threading

import pytest
from forges import (
    COMMIT,
    TOKEN,
    Fault,
    GitHub,
    GitLab,
    Server,
    commit_file,
    git,
    make_case,
    publish,
    write_result,
)
from harness import run_config, write_config
from test_publish import actions

OTHER, MERGE = "a" * 40, "b" * 40
IDLE = {"command": ["true"], "trace": False, "gates": {"latency": {"budget": "1min"}}}


@pytest.fixture(params=[GitHub, GitLab])
def forge(request):
    with request.param() as server:
        yield server


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def config(tmp_path):
    """Of two passing benchmarks, in a repository."""
    git(tmp_path, "init", "-qb", "main")
    benchmarks = [{"name": name, **IDLE} for name in "ab"]
    path = write_config(tmp_path, benchmarks, sampling={"max_time": "1ms"})
    commit_file(tmp_path, path.name, path.read_text())
    return path


def publish_head(github, run, *flags):
    github.head = git(run.folder, "rev-parse", "HEAD")
    return github.publish(run.folder, "--commit", github.head, *flags)


def test_an_earlier_commits_result_is_refused(github, config):
    run = run_config(config)
    assert publish_head(github, run).returncode == 0 and github.statuses[0]["state"] == "success"
    assert f"Measured at {github.head[:12]}." in github.comments[0]["body"]
    commit_file(config.parent, "later")
    github.requests.clear()
    with Server() as hook:
        for flags in (["--dry-run"], ["--webhook", hook.url]):
            done = publish_head(github, run, *flags)
            assert done.returncode == 2 and run.result["commit"][:12] in done.stderr
    assert github.requests == hook.requests == []


def test_a_trial_merge_counts_for_its_head_and_not_for_its_base(github, config):
    folder = config.parent
    git(folder, "checkout", "-qb", "change")
    github.head = commit_file(folder, "ours")
    git(folder, "checkout", "-q", "main")
    base = commit_file(folder, "theirs")
    git(folder, "merge", "-q", "--no-edit", "change")
    run = run_config(config)
    assert github.publish(run.folder, "--commit", base).returncode == 2
    on_a_push = {**actions(github, folder), "GITHUB_SHA": github.head}
    assert publish(run.folder, env=on_a_push).returncode == 2 and github.requests == []
    assert github.publish(run.folder, "--commit", github.head).returncode == 0
    assert [status["commit"] for status in github.statuses] == [github.head]
    assert f"in the trial merge {run.result['commit'][:12]}" in github.comments[0]["body"]


def test_a_pass_of_uncommitted_files_needs_the_users_word(github, config):
    config.write_text(config.read_text() + "\n")
    run = run_config(config)
    done = publish_head(github, run)
    assert done.returncode == 2 and "uncommitted" in done.stderr and github.requests == []
    assert publish_head(github, run, "--trust-commit").returncode == 0
    assert "with uncommitted changes" in github.comments[0]["body"]


def test_a_pass_of_no_known_commit_is_not_given_to_the_cis(github, tmp_path):
    write_result(tmp_path, make_case("pass"))
    done = publish(tmp_path, env=actions(github, tmp_path))
    assert done.returncode == 2 and "--commit" in done.stderr and github.requests == []
    assert github.publish(tmp_path).returncode == 0
    assert "Measured at" not in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("flags", "context", "words"),
    [
        (["--shard", "1/2"], "part shard 1/2", "shard 1/2 alone"),
        (["--filter", "^a"], "part", "filter"),
    ],
)
def test_a_part_of_a_run_is_not_posted_as_the_whole(github, config, flags, context, words):
    run = run_config(config, *flags)
    for name in ([], ["--name", "Perfgate"], ["--trust-commit"]):
        done = publish_head(github, run, *name)
        assert done.returncode == 2 and "--name" in done.stderr and github.requests == []
    assert publish_head(github, run, "--name", "part").returncode == 0
    (status,) = github.statuses
    assert status["context"] == context and words in status["description"]


def test_two_configs_keep_their_own_status_and_comment(github, config, perfgate):
    for name in ("perfgate.yaml", "arm v8.yaml", "sub/perfgate.yaml"):
        path = config.parent / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(config.read_text())
        assert (
            perfgate("run", path.name, "--out", config.parent / "out", cwd=path.parent).returncode
            == 0
        )
        github.head = git(config.parent, "rev-parse", "HEAD")
        assert github.publish(config.parent / "out", "--commit", github.head).returncode == 0
    contexts = [status["context"] for status in github.statuses]
    assert contexts == ["perfgate", "perfgate-arm-v8", "perfgate-sub-perfgate"]
    assert len(github.comments) == 3


@pytest.mark.parametrize(("refusal", "status"), [(None, 0), (403, 3), (404, 3)])
def test_a_late_job_leaves_a_newer_commits_comment(forge, tmp_path, refusal, status):
    forge.faults = [Fault("GET", "/5", refusal) for _ in range(2 if refusal else 0)]
    assert forge.publish(write_result(tmp_path, make_case("fail"), commit=COMMIT)).returncode == 0
    done = forge.publish(write_result(tmp_path, make_case("pass"), commit=OTHER), "--commit", OTHER)
    (comment,) = forge.comments
    assert done.returncode == status and "FAIL" in comment["body"]
    forge.head = OTHER
    assert forge.publish(tmp_path, "--commit", OTHER).returncode == 0 and "PASS" in comment["body"]


@pytest.mark.parametrize(("source", "comments"), [(COMMIT, 1), (OTHER, 0)])
def test_gitlabs_merged_result_is_known_by_its_source(tmp_path, source, comments):
    write_result(tmp_path, make_case("pass"), commit=MERGE)
    with GitLab() as gitlab:
        variables = {"GITLAB_CI": "true", "CI_API_V4_URL": gitlab.api, "GITLAB_TOKEN": TOKEN}
        variables |= {"CI_PROJECT_ID": 42, "CI_MERGE_REQUEST_IID": 5, "CI_COMMIT_SHA": MERGE}
        variables |= {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": source}
        assert publish(tmp_path, env=variables).returncode == 0
    assert len(gitlab.comments) == comments


@pytest.mark.parametrize(("conclusion", "state"), [("success", "success"), ("failure", "error")])
def test_a_pass_counts_only_if_its_workflow_succeeded(github, tmp_path, conclusion, state):
    write_result(tmp_path, make_case("pass"), commit=COMMIT)
    event = {"workflow_run": {"event": "merge_group", "head_sha": COMMIT, "conclusion": conclusion}}
    assert publish(tmp_path, env=actions(github, tmp_path, event)).returncode == 0
    assert [(each["commit"], each["state"]) for each in github.statuses] == [(COMMIT, state)]


def test_each_waiver_is_shown_with_its_reason_and_expiry(github, tmp_path):
    cases = [make_case("pass", f"net {number}") for number in range(40)]
    for number, case in enumerate(cases):
        waiver = {
            "reason": f"bug {number // 2}|\n@team",
            "expires": f"2099-01-{number // 2 + 1:02}",
        }
        case["checks"][0].update(status="warn", waiver=waiver)
    write_result(tmp_path, *cases)
    assert github.publish(tmp_path, env=actions(github, tmp_path)).returncode == 0
    assert github.statuses[0]["description"] == "PASS: 40 passed, 40 checks waived"
    for text in (github.comments[0]["body"], (tmp_path / "step.md").read_text()):
        assert all(f"| 2099-01-{number + 1:02} | bug {number}\\| " in text for number in range(20))
        assert "net 38, and 1 more" in text and "@team" not in text


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("https://forge.invalid", 0),
        ("http://localhost:1", 0),
        ("http://127.8.9.1", 0),
        ("http://[::1]:1", 0),
        ("HTTP://forge.invalid", 2),
        ("http://127.0.0.1.forge.invalid", 2),
        ("http://localhost@forge.invalid", 2),
    ],
)
def test_which_addresses_may_get_the_token(github, tmp_path, address, status):
    write_result(tmp_path, make_case("fail"))
    assert github.publish(tmp_path, "--api-url", address, "--dry-run").returncode == status


def test_a_token_goes_unencrypted_only_when_the_user_says_so(github, tmp_path):
    write_result(tmp_path, make_case("fail"))
    with Server() as proxy:
        env = {"http_proxy": proxy.url, "no_proxy": ""}
        flags = ["--only", "status", "--api-url", "http://forge.invalid"]
        done = github.publish(tmp_path, *flags, env=env)
        assert done.returncode == 2 and "PERFGATE_ALLOW_HTTP=1" in done.stderr
        assert github.publish(tmp_path, env=env).returncode == 0 and proxy.requests == []
        github.publish(tmp_path, *flags, env={**env, "PERFGATE_ALLOW_HTTP": "1"})
    assert TOKEN in proxy.requests[0].headers["Authorization"]


def test_a_handshake_that_breaks_is_tried_again(github, tmp_path):
    write_result(tmp_path, make_case("fail"))
    greetings = []

    def hang_up(listener):
        for _ in range(2):
            with listener.accept()[0] as connection:
                greetings.append(connection.recv(65536))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, args=[listener], daemon=True).start()
        flags = ["--api-url", f"https://127.0.0.1:{listener.getsockname()[1]}"]
        done = github.publish(tmp_path, *flags, "--only", "status", "--max-wait", "300ms")
    assert done.returncode == 3 and len(greetings) == 2


def test_merge_and_history_keep_the_measured_commit(perfgate, config):
    folder = config.parent

    def run(name, *flags):
        assert perfgate("run", config, "--out", folder / name, *flags).returncode == 0
        return folder / name

    first = git(folder, "rev-parse", "HEAD")
    shards = [run(f"shard{index}", "--shard", f"{index}/2") for index in (1, 2)]
    assert perfgate("merge", *shards, "--out", folder / "merged").returncode == 0
    second = commit_file(folder, "later")
    run("whole")
    done = perfgate("merge", shards[0], run("late", "--shard", "2/2"), "--out", folder / "mixed")
    assert done.returncode == 2 and first in done.stderr and second in done.stderr
    git(folder, "checkout", "-q", first)
    config.write_text(config.read_text() + "\n")
    run("shard2", "--shard", "2/2")
    assert perfgate("merge", *shards, "--out", folder / "mixed").returncode == 0
    assert json.loads((folder / "mixed/result.json").read_text())["uncommitted_changes"]
    run("dirty")
    commit_file(folder, "latest")
    assert perfgate("history", "add", "merged", "whole", "dirty", cwd=folder).returncode == 0
    runs = json.loads(perfgate("history", "list", "--json", cwd=folder).stdout)["runs"]
    assert {each["commit"] for each in runs} == {first, second, f"{first}-dirty"}


def test_the_comment_says_what_was_not_compared(github, config):
    assert publish_head(github, run_config(config)).returncode == 0
    assert github.statuses[0]["description"] == "PASS: 2 passed, 2 not compared"
    assert "not compared a / host, and 1 more: " in github.comments[0]["body"]


def test_a_merged_runs_comment_names_the_unused_baseline_cases(github, config, perfgate):
    folder, flags = config.parent, ["--baseline", config.parent / "baseline.json"]
    assert perfgate("accept", run_config(config).folder, *flags).returncode == 0
    write_config(folder, [{"name": name, **IDLE} for name in "ac"], sampling={"max_time": "1ms"})
    github.head = commit_file(folder, config.name, config.read_text())
    for index in "12":
        perfgate("run", config, "--shard", f"{index}/2", "--out", folder / index, *flags)
    perfgate("merge", folder / "1", folder / "2", "--out", folder / "merged")
    assert github.publish(folder / "merged", "--commit", github.head).returncode == 0
    assert github.statuses[0]["state"] == "failure"
    for text in (github.comments[0]["body"], (folder / "merged/summary.md").read_text()):
        assert "not in this config: b/host/default\n" in text
