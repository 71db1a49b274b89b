"""Serves the board on loopback, to the browser that has its address and to no other page."""

import json
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import ValidationError

from reviewfleet.curation.board import actions
from reviewfleet.curation.board.data import Json
from reviewfleet.curation.board.page import render_page
from reviewfleet.curation.ledger import Ledger, who_decides
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError, ReviewfleetError
from reviewfleet.store.views import JobView

_LARGEST_REQUEST = 64 * 2**20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # The page holds the rest of its policy.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class BoardServer(ThreadingHTTPServer):
    def __init__(self, port: int, data: Json, jobs: list[JobView], roster: Roster) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(
                f"can't listen on port {port}: {error.strerror}; choose another --port"
            ) from None
        self.data, self.jobs, self.roster, self.who = data, jobs, roster, who_decides()
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"
        self.writing = threading.Lock()


class _Handler(BaseHTTPRequestHandler):
    server: BoardServer
    timeout = 60

    def do_GET(self) -> None:
        self._answer()

    def do_POST(self) -> None:
        self._answer()

    def log_message(self, format: str, *args: object) -> None:
        """A log would show the token."""

    def _answer(self) -> None:
        token, _, action = self.path.removeprefix("/").partition("/")
        try:
            if not self._is_own_page(token):
                self._send(403, "Open the address that `reviewfleet board` printed.")
            elif (self.command, action) == ("GET", ""):
                ledger = Ledger.load().place(self.server.roster)
                self._send(200, render_page(self.server.data, ledger, self.server.who), "text/html")
            elif self.command == "POST" and action in ("decide", "apply"):
                self._send(200, json.dumps(self._act(action)), "application/json")
            else:
                self._send(404, "There is no such page.")
        except ValidationError as invalid:
            self._send(400, f"the request is not valid: {invalid.errors()[0]['msg']}")
        except ReviewfleetError as error:
            self._send(409, str(error))

    def _is_own_page(self, token: str) -> bool:
        host, port = self.headers.get("Host"), self.server.server_port
        origins = [f"http://{host}"] if self.command == "POST" else [f"http://{host}", None]
        return (
            host in (f"127.0.0.1:{port}", f"localhost:{port}")
            and self.headers.get("Origin") in origins
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _act(self, action: str) -> Json:
        length = self.headers.get("Content-Length", "")[:20]
        if not length.isdecimal() or int(length) > _LARGEST_REQUEST:
            raise InputError("the request gives no length, or is larger than 64 MB")
        body = self.rfile.read(int(length))
        with self.server.writing:
            if action == "decide":
                return actions.decide(
                    actions.Deciding.model_validate_json(body), self.server.jobs, self.server.roster
                )
            asked = actions.Applying.model_validate_json(body)
            return actions.apply(
                asked, self.server.data["batch"]["batch_id"], self.server.jobs, self.server.roster
            )

    def _send(self, status: int, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="backslashreplace")
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
