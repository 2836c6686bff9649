"""Loopback servers that follow GitHub's and GitLab's API documents, and results to post to them."""

import itertools
import json
import os
import re
import subprocess
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode

from harness import run_perfgate

TOKEN = "test-token-0123456789"
COMMIT = "c0ffee" + "0" * 34
OWN_ID, FORK_ID = 7, 43
CI_PREFIXES = ("GITHUB_", "GITLAB_", "GITEA_", "FORGEJO_", "CI_", "JENKINS_", "CIRCLE", "BUILDKITE")


def outside_ci():
    """Blanks the variables of a CI that runs these tests, so that its forge is never called."""
    blank = {name: "" for name in os.environ if name.startswith(CI_PREFIXES)}
    return {**blank, "PERFGATE_TOKEN": "", "PERFGATE_WEBHOOK_URL": "", "PERFGATE_ALLOW_HTTP": ""}


def publish(*args, env=None):
    return run_perfgate("publish", *args, env={**outside_ci(), **(env or {})})


def git(folder, *words):
    author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.check_output(["git", *author, *words], cwd=folder, text=True).strip()


def commit_file(folder, name, text=""):
    (folder / name).write_text(text)
    git(folder, "add", name)
    git(folder, "commit", "-qm", name)
    return git(folder, "rev-parse", "HEAD")


def make_case(verdict, title="net / host", message="1 ms -> 2 ms"):
    check = {"name": "latency", "status": verdict, "message": message, "evidence": {"change": 1}}
    if verdict == "error":
        return {"id": title, "title": title, "verdict": verdict, "error": message, "checks": []}
    return {"id": title, "title": title, "verdict": verdict, "checks": [check]}


def write_result(folder, *cases, **more):
    counts = Counter(case["verdict"] for case in cases)
    verdict = next(name for name in ("fail", "error", "inconclusive", "pass") if counts[name])
    result = {"format_version": 1, "verdict": verdict, "counts": counts, "cases": cases, **more}
    (folder / "result.json").write_text(json.dumps(result))
    return folder


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class Fault:
    """One answer in place of the usual one. A status of None drops the connection."""

    method: str
    path_end: str
    status: int | None
    headers: dict = field(default_factory=dict)
    message: str = "refused"
    after_acting: bool = False


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        path, _, query = self.path.partition("?")
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, path, dict(parse_qsl(query)), self.headers, raw)
        status, body, headers = self.server.respond(request)
        if status is None:
            return
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass


class Server(HTTPServer):
    """Records requests and accepts them all."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.faults = [], []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def respond(self, request):
        self.requests.append(request)
        for fault in self.faults:
            if fault.method == request.method and request.path.endswith(fault.path_end):
                self.faults.remove(fault)
                if fault.after_acting:
                    self.answer(request)
                return fault.status, {"message": fault.message}, fault.headers
        return self.answer(request)

    def answer(self, request):
        return 200, {}, {}

    def count(self, method):
        return sum(request.method == method for request in self.requests)


class Forge(Server):
    """One repository with merge request 5."""

    def __init__(self):
        super().__init__()
        self.comments, self.statuses, self.comment_ids = [], [], itertools.count(2**33)
        self.api = self.url + self.prefix
        self.link_base, self.head = self.url, COMMIT

    def publish(self, result, *flags, env=None):
        place = ["--forge", self.name, "--api-url", self.api, "--repo", "team/app"]
        place += ["--commit", COMMIT, "--pr", 5]
        return publish(result, *place, *flags, env={"PERFGATE_TOKEN": TOKEN, **(env or {})})

    def add_comment(self, body, author=OWN_ID):
        user = {"id": author, "type": "Bot" if author == OWN_ID else "User"}
        self.comments.append({"id": next(self.comment_ids), "body": body, self.author: user})
        return self.comments[-1]

    def page(self, request, items):
        size = min(int(request.query.get("per_page", 20)), 100)
        number = int(request.query.get("page", 1))
        links = {"first": 1, **({"next": number + 1} if number * size < len(items) else {})}
        header = ", ".join(
            f"<{self.link_base}{request.path}?{urlencode({**request.query, 'page': page})}>; "
            f'rel="{relation}"'
            for relation, page in links.items()
        )
        return 200, items[(number - 1) * size : number * size], {"link": header}

    def answer(self, request):
        if not self.admits(request):
            return 401, {"message": "Bad credentials"}, {}
        for pattern, action in self.routes().items():
            line = f"{request.method} {request.path.removeprefix(self.prefix)}"
            if match := re.fullmatch(pattern, line):
                return action(request, *match.groups())
        return 404, {"message": "Not Found"}, {}

    def write_comment(self, request, number=None):
        if len(request.body["body"]) > self.longest_comment:
            return self.too_long, {"message": "Body is too long"}, {}
        if number is None:
            return 201, self.add_comment(request.body["body"]), {}
        (comment,) = (comment for comment in self.comments if comment["id"] == int(number))
        comment["body"] = request.body["body"]
        return 200, comment, {}

    def delete_comment(self, _, number):
        self.comments = [comment for comment in self.comments if comment["id"] != int(number)]
        return 204, {}, {}

    def write_status(self, request, commit):
        status = request.body
        if status["state"] not in self.states or any(
            len(status.get(key, "")) > longest for key, longest in self.status_limits.items()
        ):
            return 422, {"message": "Validation Failed"}, {}
        self.statuses.append({**status, "commit": commit})
        return 201, {"id": len(self.statuses)}, {}


class GitHub(Forge):
    """As Enterprise Server, with the token of a job, which may not ask who it is."""

    name, prefix, author = "github", "/api/v3", "user"
    longest_comment, too_long = 65536, 422
    states = ("error", "failure", "pending", "success")
    pulls = ()

    @property
    def status_limits(self):
        return {"description": 140}

    def admits(self, request):
        headers = request.headers
        return headers["Authorization"] == f"Bearer {TOKEN}" and "User-Agent" in headers

    def list_pulls(self, request):
        wanted = request.query["head"]
        return self.page(request, [pull for pull in self.pulls if pull["head"]["label"] == wanted])

    def routes(self):
        repository = "(?:/repos/team/app|/repositories/42)"
        return {
            "GET /user": lambda _: (403, {"message": "Resource not accessible by integration"}, {}),
            f"GET {repository}/pulls": self.list_pulls,
            f"GET {repository}/pulls/5": lambda _: (200, {"head": {"sha": self.head}}, {}),
            f"GET {repository}/issues/5/comments": lambda ask: self.page(ask, self.comments),
            f"POST {repository}/issues/5/comments": self.write_comment,
            rf"PATCH {repository}/issues/comments/(\d+)": self.write_comment,
            rf"DELETE {repository}/issues/comments/(\d+)": self.delete_comment,
            rf"POST {repository}/statuses/(\w+)": self.write_status,
        }


class GitLab(Forge):
    name, prefix, author = "gitlab", "/api/v4", "author"
    longest_comment, too_long = 1_000_000, 413
    states = ("pending", "running", "success", "failed", "canceled", "skipped")

    @property
    def status_limits(self):
        return {"description": 255, "target_url": 255}

    def admits(self, request):
        return request.headers["PRIVATE-TOKEN"] == TOKEN

    def list_notes(self, request):
        return self.page(request, self.comments[:: 1 if request.query.get("sort") == "asc" else -1])

    def routes(self):
        project = "/projects/(?:team%2Fapp|42)"
        return {
            "GET /user": lambda _: (200, {"id": OWN_ID}, {}),
            f"GET {project}/merge_requests/5": lambda _: (200, {"sha": self.head}, {}),
            f"GET {project}/merge_requests/5/notes": self.list_notes,
            f"POST {project}/merge_requests/5/notes": self.write_comment,
            rf"PUT {project}/merge_requests/5/notes/(\d+)": self.write_comment,
            rf"DELETE {project}/merge_requests/5/notes/(\d+)": self.delete_comment,
            rf"POST {project}/statuses/(\w+)": self.write_status,
            rf"POST /projects/{FORK_ID}/statuses/(\w+)": self.write_status,
        }
