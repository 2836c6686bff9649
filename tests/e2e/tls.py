"""HTTPS servers and a proxy on loopback, with certificates from an authority made for the tests."""

import base64
import select
import socket
import ssl
import threading
from contextlib import suppress
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

STORE_VARIABLES = ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "PIP_CERT")
PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "all_proxy", "ALL_PROXY")
UNSET = dict.fromkeys(
    (*STORE_VARIABLES, "SSL_CERT_DIR", *PROXY_VARIABLES, "no_proxy", "NO_PROXY"), ""
)

AUTHORITY, STRANGER = trustme.CA(), trustme.CA()


def valid(first_year, last_year):
    start, end = (datetime(year, 1, 1, tzinfo=timezone.utc) for year in (first_year, last_year))
    return AUTHORITY.issue_cert("127.0.0.1", not_before=start, not_after=end)


CERTIFICATES = {
    "good": AUTHORITY.issue_cert("127.0.0.1"),
    "untrusted": STRANGER.issue_cert("127.0.0.1"),
    "expired": valid(2020, 2021),
    "early": valid(2200, 2201),
    "wrong name": AUTHORITY.issue_cert("other.invalid"),
}


def save(authority, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    authority.cert_pem.write_to_path(path)
    return path


def secure(server, certificate="good"):
    """Makes a server speak TLS from its next connection on, and gives its address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CERTIFICATES[certificate].configure_cert(context)

    def accept():
        connection, peer = server.socket.accept()
        server.handshakes += 1
        return context.wrap_socket(connection, server_side=True), peer

    server.get_request, server.handshakes = accept, 0
    server.url = f"https://127.0.0.1:{server.server_port}"
    return server.url


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)


class Loopback(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url, self.asked = f"http://127.0.0.1:{self.server_port}", []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Files(Loopback):
    """Serves {path: content}. Text in the place of bytes is where the file has moved to."""

    def __init__(self, files):
        self.files = files
        super().__init__()

    class Handler(Quiet):
        def do_GET(self):
            self.server.asked.append(self.path)
            found = self.server.files.get(self.path.partition("?")[0])
            if isinstance(found, str):
                self.answer(302, Location=found)
            else:
                self.answer(200 if found else 404, found or b"")


class Proxy(Loopback):
    """Opens tunnels to loopback, after giving each of its `refusals`. Keeps what clients sent."""

    def __init__(self):
        self.login, self.refusals, self.overheard = None, [], b""
        super().__init__()

    class Handler(Quiet):
        def do_CONNECT(self):
            proxy = self.server
            proxy.asked.append(self.path)
            proxy.overheard += self.headers.as_bytes()
            wanted = proxy.login and f"Basic {base64.b64encode(proxy.login.encode()).decode()}"
            if self.headers["Proxy-Authorization"] != wanted:
                self.answer(407, **{"Proxy-Authenticate": 'Basic realm="tests"'})
            elif proxy.refusals:
                self.answer(proxy.refusals.pop(0))
            else:
                port = int(self.path.rpartition(":")[2])
                with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
                    self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    self.relay(self.connection, far)

        def relay(self, near, far):
            while True:
                for end in select.select([near, far], [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    if end is near:
                        self.server.overheard += data
                    (far if end is near else near).sendall(data)
