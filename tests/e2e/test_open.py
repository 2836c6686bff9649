"""`open` against stand-ins on loopback for the Perfetto UI and the trace processor."""

import gzip
import http.client
import http.server
import os
import re
import signal
import socket
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import browser
import phone
import pytest
import recordings
from analysis import analyze, inspect
from harness import descendants, finish, is_running, started, wait_until

TRACE = phone.as_protobuf(phone.record(30))
NO_DESKTOP = {"BROWSER": "", "DISPLAY": "", "WAYLAND_DISPLAY": "", "WSL_DISTRO_NAME": ""}
# Takes a trace in both of the ways that the real one documents, and shows its length.
UI = b"""<!doctype html><script>
const show = (buffer) => { document.title = `${buffer.byteLength} bytes`; };
const url = location.hash.split('url=')[1];
if (url) fetch(url).then((reply) => reply.arrayBuffer()).then(show);
onmessage = ({data, source}) =>
  data === 'PING' ? source.postMessage('PONG', '*') : show(data.perfetto.buffer);
</script>"""
PROCESSOR = """import socket, sys, time
assert sys.argv[1:3] == ["--httpd", "--http-port"]
if not open(sys.argv[4], "rb").read().startswith(b"\\n"):
    sys.exit("Could not read trace file")
server = socket.create_server(("127.0.0.1", int(sys.argv[3])))
time.sleep(600)
"""


@pytest.fixture(scope="module")
def ui():
    class Page(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(UI)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def opened(tmp_path, ui):
    """opened(content, *flags) gives the process, the address that it printed, and its words."""

    @contextmanager
    def start(content, *flags, name="trace", env=None):
        (tmp_path / name).write_bytes(content)
        command = ("open", tmp_path / name, "--ui", ui, "--port", 0, *flags)
        with started(*command, env={**NO_DESKTOP, "PATH": tmp_path, **(env or {})}) as process:
            said = ""
            while "Ctrl-C" not in said:
                line = process.stdout.readline()
                if not line and "port 9001 is in use" in (problem := process.stderr.read()):
                    pytest.skip("port 9001 is in use")
                assert line, problem
                said += line
            yield process, re.search(r"^  (http\S+)$", said, re.MULTILINE)[1], said

    return start


def request(url, method="GET", **headers):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection("127.0.0.1", parts.port, timeout=60)) as connection:
        connection.request(method, parts.path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read(), reply.headers


def script(path, source):
    path.write_text(f"#!{sys.executable}\n{source}")
    path.chmod(0o755)
    return path


def test_it_serves_one_file_to_one_site_and_then_exits(opened, ui):
    with opened(TRACE) as (process, folder, _):
        url, port = folder + "trace", urlsplit(folder).port
        sockets = Path(f"/proc/{process.pid}/net/tcp").read_text()
        assert f" 0100007F:{port:04X} 00000000:0000 0A " in sockets
        idle = [socket.create_connection(("127.0.0.1", port)) for _ in range(20)]
        idle[-1].sendall(b"nonsense\r\n\r\n")
        assert idle[-1].recv(99)[:12] in (b"", b"HTTP/1.1 400")
        for other in ("/status", "/trace", "/"):
            assert request(f"http://127.0.0.1:{port}{other}", "POST")[0] == 404
        assert request(folder + "../trace")[0] == request(folder + "other")[0] == 404
        assert request(url, "DELETE")[0] == 405
        assert request(url, Host="elsewhere.test")[0] == 403
        assert request(url, Origin="https://elsewhere.test")[0] == 403
        assert request(url, "OPTIONS", Origin=ui)[2]["Access-Control-Allow-Private-Network"]
        assert request(url, "HEAD")[2]["Content-Length"] == str(len(TRACE))
        status, body, headers = request(url, Origin=ui)
        assert (status, body, headers["Access-Control-Allow-Origin"]) == (200, TRACE, ui)
        assert finish(process).returncode == 0
        for connection in idle:
            connection.close()


def test_a_download_that_is_given_up_can_be_tried_again(opened):
    large = TRACE + recordings.message((1, recordings.message((900, bytes(30_000_000)))))
    with opened(large) as (process, folder, _):
        parts = urlsplit(folder + "trace")
        with socket.create_connection(("127.0.0.1", parts.port)) as impatient:
            impatient.sendall(f"GET {parts.path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert impatient.recv(99).startswith(b"HTTP/1.1 200 ")
        assert request(folder + "trace")[1] == large
        assert finish(process).returncode == 0


def test_compression_is_taken_off_and_a_name_stays_harmless(opened):
    with opened(recordings.zstd(TRACE), name="a '<b>#.zst") as (_, folder, _):
        assert b"title = 'a___b__.zst'" in request(folder)[1]
        assert request(folder + "a___b__.zst")[1] == TRACE


@pytest.mark.skipif(not browser.chromium_path(), reason="install Debian's chromium")
@pytest.mark.parametrize("port", [9001, 0])
def test_a_real_browser_carries_it_to_the_ui(opened, port):
    with opened(TRACE, "--port", port) as (process, url, said), browser.chromium() as chromium:
        page = chromium.new_page()
        page.goto(url)
        if port == 0:
            with page.expect_popup() as popup:
                page.get_by_role("button", name=re.search(r'Click "(.*)"', said)[1]).click()
            page = popup.value
        page.wait_for_function(f"document.title === '{len(TRACE)} bytes'", timeout=60_000)
        assert finish(process).returncode == 0


def test_the_browser_is_started_at_the_address(opened, tmp_path):
    note = tmp_path / "address"
    program = script(
        tmp_path / "browse", f"import sys; open({str(note)!r}, 'w').write(sys.argv[1])"
    )
    with opened(TRACE, "--no-browser", env={"BROWSER": program}) as (_, _, said):
        assert said.startswith("Open this in a browser")
    with opened(TRACE, env={"BROWSER": program}) as (process, url, _):
        wait_until(lambda: note.exists() and note.read_text() == url)
        process.send_signal(signal.SIGINT)
        assert "has the trace" not in finish(process).stdout


def test_a_busy_port_is_explained(perfgate, ui):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = perfgate("open", "-", "--ui", ui, "--port", port, "--no-browser", input=TRACE)
    assert done.returncode == 3
    assert f"port {port} is in use" in done.stderr and "--port 0" in done.stderr


@pytest.mark.parametrize(
    "content",
    [TRACE, gzip.compress(TRACE), phone.as_compressed_protobuf(phone.record(30))],
    ids=["plain", "gzip", "compressed packets"],
)
def test_one_too_large_is_trimmed(opened, content):
    with opened(content, "--largest", f"{len(TRACE) - 1}B") as (process, folder, said):
        assert "the 5 slowest inferences" in said
        assert analyze(request(folder + "excerpt-of-trace")[1]).case["inferences"] == 5
        assert "no trace_processor is on the PATH" in finish(process).stderr


def test_with_no_inference_its_start_is_shown(opened):
    with opened(TRACE, "--largest", "10KiB", "--inference", "none") as (_, folder, said):
        excerpt = request(folder + "excerpt-of-trace")[1]
    assert "kept the time from 0 ns to" in said
    assert len(excerpt) < 10 * 1024 and inspect(excerpt)["sched_switches"] > 0


def test_a_finding_is_trimmed_whatever_its_size(opened):
    with opened(TRACE, "--finding", "peak_memory") as (_, folder, _):
        assert analyze(request(folder + "excerpt-of-trace")[1]).case["inferences"] <= 3


def test_a_trace_processor_holds_one_too_large_until_ctrl_c(opened, tmp_path, ui):
    script(tmp_path / "trace_processor", PROCESSOR)
    with opened(TRACE, "--largest", "1KiB") as (process, url, said):
        assert url.startswith(f"{ui}/#!/?rpc_port=") and "YES, use loaded trace" in said
        (child,) = descendants(process.pid)
        os.kill(process.pid, signal.SIGINT)
        assert finish(process).returncode == 0 and not is_running(child)


def test_a_trace_processor_that_fails_is_quoted(perfgate, tmp_path, ui):
    (tmp_path / "trace").write_bytes(gzip.compress(TRACE))
    program = script(tmp_path / "processor", PROCESSOR)
    flags = ("--ui", ui, "--port", 0, "--no-browser", "--largest", "1KiB")
    done = perfgate("open", tmp_path / "trace", "--trace-processor", program, *flags)
    assert done.returncode == 3
    assert "exited with status 1" in done.stderr and "Could not read trace file" in done.stderr


@pytest.mark.parametrize(
    ("content", "flags", "words"),
    [
        (b"hello", [], "this is not a trace"),
        (TRACE, ["--port", "70000"], "from 0 to 65535"),
        (TRACE, ["--largest", "big"], "--largest: "),
        (TRACE, ["--ui", "http://127.0.0.1/'+1"], "--ui cannot be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_explained(perfgate, ui, content, flags, words):
    done = perfgate("open", "-", "--ui", ui, "--port", 0, "--no-browser", *flags, input=content)
    assert done.returncode == 2 and words in done.stderr
