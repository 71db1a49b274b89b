"""Serves the board: to those who log in or, on loopback, to the browser that has its address. No other page can drive it."""

import json
import secrets
import socket
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import ValidationError

from reviewfleet.curation.board.desk import Applying, Asking, Deciding, Desk
from reviewfleet.curation.board.login import Forged, Login
from reviewfleet.curation.board.page import Json, served_page
from reviewfleet.curation.ledger import who_decides
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError, ReviewfleetError
from reviewfleet.store.views import JobView

_CHALLENGE = 'Basic realm="reviewfleet board", charset="UTF-8"'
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
    request_queue_size = 64  # Every open page asks for news.

    def __init__(
        self,
        port: int,
        data: Json,
        jobs: list[JobView],
        roster: Roster,
        host: str = "127.0.0.1",
        login: Login | None = None,
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise InputError(
                f"can't listen on port {port} of {host}: {error.strerror}; choose another --port or --host"
            ) from None
        self.data = data | {"users": login.names if login else None}
        self.login, self.who = login, who_decides()
        self.desk = Desk(data["batch"]["batch_id"], jobs, roster, login)
        self.token = secrets.token_urlsafe(24)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.hosts = [f"{each}:{self.server_port}" for each in (name, "localhost")]
        self.url = f"http://{self.hosts[0]}/" + ("" if login else f"{self.token}/")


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
        login, action = self.server.login, self.path.removeprefix("/")
        token, _, action = ("", "", action) if login else action.partition("/")
        user = login.user(self.headers.get("Authorization", "")) if login else None
        try:
            if not (self._is_own_page() and (login or self._has_address(token))):
                self._send(403, "Open the address that `reviewfleet board` printed.")
            elif login and not user:
                self._send(401, "Log in with your name and password.")
            elif (self.command, action) == ("GET", ""):
                page = served_page(self.server.data | self.server.desk.state(), user or self.server.who)
                self._send(200, page, "text/html")
            elif self.command == "POST" and action in ("decide", "news", "apply"):
                self._send(200, json.dumps(self._act(action, user)), "application/json")
            else:
                self._send(404, "There is no such page.")
        except ValidationError as invalid:
            self._send(400, f"the request is not valid: {invalid.errors()[0]['msg']}")
        except ReviewfleetError as error:
            self._send(422 if isinstance(error, Forged) else 409, str(error))

    def _is_own_page(self) -> bool:
        """A browser sends a login with any site's requests. A proxy in front may speak HTTPS."""
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        return origin in (f"http://{host}", f"https://{host}") or (self.command, origin) == ("GET", None)

    def _has_address(self, token: str) -> bool:
        return self.headers.get("Host") in self.server.hosts and secrets.compare_digest(
            token.encode(), self.server.token.encode()
        )

    def _act(self, action: str, user: str | None) -> Json:
        length = self.headers.get("Content-Length", "")[:20]
        if not length.isdecimal() or int(length) > _LARGEST_REQUEST:
            raise InputError("the request gives no length, or is larger than 64 MB")
        body, desk = self.rfile.read(int(length)), self.server.desk
        if action == "decide":
            return desk.decide(Deciding.model_validate_json(body), user)
        if action == "news":
            return desk.news(Asking.model_validate_json(body), user)
        return desk.apply(Applying.model_validate_json(body))

    def _send(self, status: int, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="backslashreplace")
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
                self.send_header(name, value)
            if status == 401:
                self.send_header("WWW-Authenticate", _CHALLENGE)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
