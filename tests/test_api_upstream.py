"""What `serve` passes on to the Metadata Editor's data service, which is scripted here."""

import gzip
import json
import threading
from http.client import HTTPConnection, IncompleteRead
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reviewfleet.api.settings import Settings
from reviewfleet.errors import ConfigError
from rig import free_port
from serving import Server

PIECE = b"x" * 2**20
ZIPPED = gzip.compress(b"a,b\n")


class DataService(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        service = self.server
        service.seen.append(self)
        self.close_connection = True
        path = self.path.removeprefix("/base")
        if path == "/stream":  # Neither side sends its second piece until the other has the first.
            self.rfile.read(len(PIECE))
            service.has_first.set()
            self.rfile.read(len(PIECE))
            self.reply(200, PIECE, {"Content-Length": 2 * len(PIECE)})
            service.gave_first.wait(20)
            self.wfile.write(PIECE)
        elif path == "/broken":
            self.send_response(200)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            self.wfile.write(b"4\r\nhalf\r\n")
        elif path == "/moved":
            self.reply(307, b"{}", {"Location": f"http://{self.headers['Host']}/base/new?a=1"})
        elif path == "/file":
            self.reply(
                200,
                ZIPPED,
                {"Content-Encoding": "gzip", "Connection": "X-Hop", "X-Hop": 1, "Set-Cookie": "a=1"},
            )
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
                body += self.rfile.read(size + 2)[:-2]
            self.reply(202, json.dumps([self.command, self.path, body.decode()]).encode(), {})

    do_GET = do_POST = do_DELETE = answer

    def reply(self, code, body, headers):
        self.send_response(code)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), DataService) as service:
        service.seen, service.has_first, service.gave_first = [], threading.Event(), threading.Event()
        threading.Thread(target=service.serve_forever, args=[0.01]).start()
        yield service
        service.shutdown()


def test_other_requests_reach_the_upstream_as_they_were_sent(fleet, service, redis_server):
    address = f"127.0.0.1:{service.server_port}"
    server = Server(fleet, "--upstream", f"http://{address}/base/", "--max-body", "9", token="secret")

    def fetch(method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", server.port, timeout=20)
        connection.request(method, path, body, server.headers | headers)
        return connection.getresponse()

    for method, path in [("GET", "/jobs"), ("DELETE", "/jobs/job-17.5"), ("GET", "/a%2Fb%20c?x=%26&x=../y")]:
        assert server.ask(method, path) == (202, [method, f"/base{path}", ""])
    for body in (b"more than nine bytes", iter([b"more than ", b"nine bytes"])):
        assert server.ask("POST", "/metadata", body)[1][2] == "more than nine bytes"

    with fetch("GET", "/file") as file:
        assert file.read() == ZIPPED and file.headers["Set-Cookie"] and not file.headers["X-Hop"]
    server.ask("GET", "/", Connection="X-Hop", TE="trailers", **{"X-Hop": "1", "X-Kept": "1"})
    headers = service.seen[-1].headers
    assert set(map(str.lower, headers)) == {"host", "accept-encoding", "content-type", "x-kept", "via"}
    assert headers["Host"] == address
    assert not any("secret" in str(request.headers) for request in service.seen)

    assert server.ask("GET", "/moved")[0] == 307 and server.last.headers["Location"] == "/new?a=1"
    assert service.seen[-1].path == "/base/moved"

    def pieces():
        yield PIECE
        assert service.has_first.wait(20)
        yield PIECE

    with fetch("POST", "/stream", pieces(), **{"Content-Length": 2 * len(PIECE)}) as download:
        assert download.read(len(PIECE)) == PIECE
        service.gave_first.set()
        assert download.read() == PIECE
    with fetch("GET", "/broken") as download, pytest.raises(IncompleteRead):
        download.read()

    service.seen.clear()
    for target in (
        f"http://{address}/x",
        f"//{address}/x",
        f"@{address}/x",
        "/../x",
        "/a/%2e%2E/x",
        "/a\\..",
        "*",
    ):
        assert server.ask("GET", target)[0] == 400, target
    assert server.ask("GET", "/jobs", Authorization="")[0] == 401
    assert server.ask("POST", "/metadata", Origin="http://page.example")[0] == 403
    for ours in ("/jobs/reviewfleet-gone", "/jobs/0123456789ab-1"):
        assert server.ask("GET", ours)[0] == 404
    assert not service.seen

    def status():
        code, answer = server.ask("GET", "/status")
        return code, answer["status"], answer["reviews"], answer["upstream"]

    assert status() == (200, "ok", "ok", "ok")
    redis_server.kill()
    assert status() == (200, "ok", "down", "ok")
    service.shutdown()
    service.server_close()
    assert status() == (503, "failed", "down", "down")
    redis_server.start()
    assert status() == (200, "ok", "ok", "down")
    code, answer = server.ask("GET", "/jobs")
    assert code == 502 and "--upstream" in answer["detail"] and address not in answer["detail"]


def test_an_upstream_that_is_the_server_itself_is_named(fleet):
    port = free_port()
    server = Server(fleet, "--port", str(port), "--upstream", f"http://127.0.0.1:{port}")
    code, answer = server.ask("GET", "/jobs")
    assert code == 502 and "leads back" in answer["detail"]
    assert server.ask("GET", "/status")[1]["upstream"] == "down"


@pytest.mark.parametrize(
    "url",
    ["localhost:8001", "ftp://a", "http://", "http://a:b@c", "http://a?b", "http://a:port", "http://a b"],
)
def test_an_upstream_must_be_a_plain_address(url):
    with pytest.raises(ConfigError, match="--upstream"):
        Settings("localhost", 0, "", False, 1, 1, url)
