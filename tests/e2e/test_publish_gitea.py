"""`perfgate publish` against a real Gitea on loopback."""

import base64
import getpass
import json
import os
import socket
import subprocess
import urllib.request
from contextlib import contextmanager, suppress

import pytest
from forges import make_case, publish, write_result
from harness import ROOT, wait_until

PART = ROOT / "build/parts/forge/bin"
SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {folder}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
DISABLE_GIT_HOOKS = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Error
"""


class Gitea:
    def __init__(self, port):
        self.api = f"http://127.0.0.1:{port}/api/v1"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, path, body=None):
        login = base64.b64encode(b"team:test-password").decode()
        headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        with self.opener.open(urllib.request.Request(self.api + path, content, headers)) as reply:
            return json.load(reply)

    def is_up(self):
        with suppress(OSError):
            return self.call("/version")

    def open_request(self):
        scopes = ["write:issue", "write:repository", "read:user"]
        self.token = self.call("/users/team/tokens", {"name": "gate", "scopes": scopes})["sha1"]
        self.call("/user/repos", {"name": "app", "auto_init": True, "default_branch": "main"})
        change = self.call("/repos/team/app/contents/model", {"content": "", "new_branch": "new"})
        self.commit = change["commit"]["sha"]
        self.call("/repos/team/app/pulls", {"title": "New", "head": "new", "base": "main"})

    def publish(self, result, *flags, token=None):
        place = ["--forge", "gitea", "--api-url", self.api, "--repo", "team/app", "--pr", 1]
        place += ["--commit", self.commit]
        return publish(result, *place, *flags, env={"GITEA_TOKEN": token or self.token})

    def comments(self, name):
        found = self.call("/repos/team/app/issues/1/comments")
        return [each["body"] for each in found if each["body"].startswith(f"<!-- perfgate:{name} ")]

    def state(self, name):
        statuses = self.call(f"/repos/team/app/commits/{self.commit}/status")["statuses"]
        return {status["context"]: status["status"] for status in statuses}[name]


@contextmanager
def serving_gitea(folder):
    if not (PART / "gitea").exists():
        pytest.skip("Gitea is missing; install micromamba and run ci/setup --tests")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = folder / "app.ini"
    settings.write_text(SETTINGS.format(user=getpass.getuser(), folder=folder, port=port))
    command = [PART / "gitea", "--config", settings, "--work-path", folder]
    env = {"PATH": f"{PART}:{os.environ['PATH']}", "HOME": folder, "USER": getpass.getuser()}
    with subprocess.Popen([*command, "web"], env=env, cwd=folder) as process:
        try:
            server = Gitea(port)
            wait_until(lambda: process.poll() is not None or is_listening(port), 120)
            user = ["--username", "team", "--password", "test-password", "--email", "t@example.com"]
            create = [*command, "admin", "user", "create", "--must-change-password=false", *user]
            subprocess.run(create, env=env, cwd=folder, check=True)
            wait_until(server.is_up)
            server.open_request()
            yield server
        finally:
            process.kill()


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with serving_gitea(tmp_path_factory.mktemp("gitea")) as server:
        yield server


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_publishing_twice_leaves_one_comment_and_the_right_status(gitea, measure, model):
    for budget, verdict, state in (("1ns", "FAIL", "failure"), ("60s", "PASS", "success")):
        run = measure({"model": model("lookup")}, gates={"latency": {"budget": budget}})
        done = gitea.publish(run.folder)
        assert done.returncode == 0, done.stderr
        (comment,) = gitea.comments("perfgate")
        assert f"perfgate {verdict}" in comment and gitea.state("perfgate") == state
    assert "already up to date" in gitea.publish(run.folder, "--only", "comment").stderr


def test_its_renderer_shows_untrusted_text_as_text(gitea, tmp_path):
    hostile = "@team #1 <img src=x> [a](b) **c** http://example.com www.example.com\r# d"
    write_result(tmp_path, *[make_case("fail", hostile, hostile)] * 4)
    assert gitea.publish(tmp_path, "--name", "hostile").returncode == 0
    with gitea.opener.open(gitea.api.replace("api/v1", "team/app/pulls/1")) as reply:
        page = reply.read().decode().partition("hostile FAIL")[2].partition("Posted for")[0]
    assert "<table" in page and "&lt;img" in page
    assert not any(tag in page for tag in ("<img", "<strong", "<h1", 'href="http', "mention"))


def test_a_bad_token_is_named(gitea, tmp_path):
    done = gitea.publish(write_result(tmp_path, make_case("pass")), token="0" * 40)
    assert done.returncode == 3 and "401" in done.stderr and "0" * 40 not in done.stderr


def test_an_older_commit_leaves_the_comment_alone(gitea, tmp_path):
    assert (
        gitea.publish(write_result(tmp_path, make_case("fail")), "--name", "late").returncode == 0
    )
    older = gitea.call("/repos/team/app/branches/main")["commit"]["id"]
    write_result(tmp_path, make_case("pass"), commit=older)
    done = gitea.publish(tmp_path, "--name", "late", "--commit", older)
    (comment,) = gitea.comments("late")
    assert done.returncode == 0 and "FAIL" in comment and gitea.state("late") == "failure"
