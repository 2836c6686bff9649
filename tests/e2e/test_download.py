"""Models by URL and SHA-256, from a server on the loopback interface."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

TOKEN = "opensesame0123"


class Handler(BaseHTTPRequestHandler):
    """Plays the server's `script`, a step for each request, and then serves properly."""

    def do_GET(self):
        wanted = self.headers.get("Range")
        self.server.ranges.append(wanted)
        self.server.paths.append(self.path)
        self.server.logins.append(self.headers.get("Authorization"))
        step = self.server.script.pop(0) if self.server.script else "serve"
        if isinstance(step, int):
            self.send_error(step)
            return
        whole = self.server.content
        start = int(wanted[len("bytes=") : -1]) if wanted and step != "ignore range" else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.send_header("Content-Length", len(whole) - start)
        self.end_headers()
        self.wfile.write(whole[start : start + 1000] if step == "cut" else whole[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(model):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content = model("layers_50").read_bytes()
        server.sha256 = hashlib.sha256(server.content).hexdigest()
        server.script, server.ranges, server.paths, server.logins = [], [], [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(measure, server, litert, tmp_path):
    """fetch(*script) runs the served model, with a cache of this test's own."""

    def run(*script, sha256=server.sha256, url=None, env=None, **how):
        server.script[:] = script
        url = url or f"http://user:{TOKEN}@127.0.0.1:{server.server_port}/net.tflite?token={TOKEN}"
        benchmark = {"model": {"url": url, "sha256": sha256}, "library": litert("2.4.1")}
        keys = {"sampling": {"max_time": "1ms"}, **how}
        keys["env"] = {"PERFGATE_HOME": tmp_path, **(env or {})}
        return measure({**benchmark, "trace": False}, **keys)

    return run


def test_a_model_is_downloaded_once(fetch, server):
    first, second = fetch(), fetch()
    assert (first.status, second.status) == (0, 0)
    assert server.paths == [f"/net.tflite?token={TOKEN}"]
    assert second.case["workload"]["model"]["name"] == "net.tflite"


def test_a_dry_run_downloads_nothing(fetch, server):
    assert fetch(flags=["--dry-run"]).status == 0
    assert server.paths == []


def test_a_damaged_cache_is_mended(fetch, server, tmp_path):
    fetch()
    cached = tmp_path / "models" / server.sha256
    cached.write_text("damaged")
    assert fetch().status == 0
    assert cached.read_bytes() == server.content


@pytest.mark.parametrize(
    ("script", "ranges"),
    [
        (["cut", "cut"], [None, "bytes=1000-", "bytes=2000-"]),
        (["cut", "ignore range"], [None, "bytes=1000-", None]),
        ([503, 429], [None, None, None]),
    ],
)
def test_passing_trouble_is_retried_from_where_it_stopped(fetch, server, script, ranges):
    assert fetch(*script).status == 0
    assert server.ranges == ranges


def test_a_later_run_resumes(fetch, server):
    assert fetch("cut", 404).status == 3
    assert fetch().status == 0
    assert server.ranges == [None, "bytes=1000-", "bytes=1000-"]


def test_a_refusal_is_not_retried(fetch, server):
    run = fetch(403)
    assert (run.status, len(server.paths)) == (3, 1)
    assert "the server answered 403" in run.case["error"]


def test_a_wrong_hash_is_refused_and_not_kept(fetch, server, tmp_path):
    run = fetch(sha256="a" * 64)
    assert run.status == 3
    assert f"has the SHA-256 {server.sha256}, not {'a' * 64}" in run.case["error"]
    assert not list((tmp_path / "models").iterdir())


@pytest.mark.parametrize(("script", "keys"), [([], {}), ([403], {}), ([], {"sha256": "a" * 64})])
def test_a_token_in_the_url_is_never_shown(fetch, script, keys):
    run = fetch(*script, **keys)
    files = [path.read_text(errors="replace") for path in run.folder.rglob("*") if path.is_file()]
    assert "/net.tflite" in run.done.stderr
    assert not any(TOKEN in text for text in [run.done.stdout, run.done.stderr, *files])


def through(server):
    """With the server as the proxy, a made-up host's requests come to it too."""
    return {"http_proxy": f"http://127.0.0.1:{server.server_port}", "no_proxy": ""}


@pytest.mark.parametrize(
    ("is_loopback", "asks", "allows_http", "is_sent"),
    [
        (True, False, "", False),
        (True, True, "", True),
        (False, True, "", False),
        (False, True, "1", True),
    ],
)
def test_netrc_is_sent_only_when_asked_and_safe(
    fetch, server, tmp_path, is_loopback, asks, allows_http, is_sent
):
    logins = tmp_path / ".netrc"
    logins.write_text(f"default login me password {TOKEN}\n")
    env = {"HOME": tmp_path, "PERFGATE_NETRC": logins if asks else "", **through(server)}
    host = f"127.0.0.1:{server.server_port}" if is_loopback else "models.invalid"
    run = fetch(url=f"http://{host}/net.tflite", env={**env, "PERFGATE_ALLOW_HTTP": allows_http})
    assert run.status == 0 and [bool(login) for login in server.logins] == [is_sent]
    assert (server.paths == ["/net.tflite"]) == is_loopback


def test_a_password_is_not_sent_unencrypted(fetch, server):
    run = fetch(url=f"http://me:{TOKEN}@models.invalid/net.tflite", env=through(server))
    assert "PERFGATE_ALLOW_HTTP" in run.case["error"] and TOKEN not in repr(run)
    assert server.paths == []
