"""Serves the board on loopback, to the browser that has its address and to no other page."""

import json
import secrets
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import BaseModel, ValidationError

from reviewfleet.curation.accepted import accepted, disputed, files_of, unreviewed
from reviewfleet.curation.apply import FieldFix
from reviewfleet.curation.board.page import Json, mark_of, render_page, state_of
from reviewfleet.curation.ledger import Entry, Ledger, who_decides
from reviewfleet.curation.roster import Roster
from reviewfleet.curation.write_back import WriteBack
from reviewfleet.errors import InputError, ReviewfleetError
from reviewfleet.findings.edits import edits
from reviewfleet.store.views import JobView

_CONTEXT = 40
_LARGEST_REQUEST = 64 * 2**20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # The page holds the rest of its policy.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Deciding(BaseModel):
    withdraw: list[Entry] = []
    add: list[Entry] = []
    seen: str | None = None  # The mark of the decisions that the page knows.


class Applying(BaseModel):
    in_place: bool = False
    seen: str | None = None  # The mark of the preview. Without it nothing is written.


def decide(change: Deciding, jobs: list[JobView], roster: Roster) -> Json:
    """A page that is behind is only brought up to date. It sends its change again, in the light of the news."""
    with Ledger.changing(files_of(jobs)) as ledger:
        if is_current := change.seen in (None, mark_of(ledger.place(roster))):
            for entry in change.withdraw:
                ledger.withdraw(entry)
            ledger.add(change.add)
    return state_of(ledger) | {"saved": is_current}


def apply(asked: Applying, batch_id: str, jobs: list[JobView], roster: Roster) -> Json:
    ledger = Ledger.load().place(roster)
    work = WriteBack(
        accepted(ledger, jobs),
        files_of(jobs),
        batch_id,
        in_place=asked.in_place,
        is_whole=not unreviewed(jobs),
    )
    if asked.seen is not None:
        if asked.seen != work.mark:
            raise InputError(
                "the decisions or the files have changed since you saw the diff; look at it again"
            )
        return {"reports": [vars(each) for each in work.write()]}
    refusals = [
        f"{one.record}, {one.path}: {why}" for each in work.corrections for one, why in each.plan.refusals
    ]
    return {
        "mark": work.mark,
        "files": [
            {"name": str(each.target), "fixes": list(map(_diff, each.plan.fixes))}
            for each in work.corrections
            if each.content is not None
        ],
        "outdated": len(work.outdated),
        "foreseen": list(work.foreseen()),
        "left": refusals + disputed(ledger, jobs),
        "already": sum(each.plan.already_made for each in work.corrections),
    }


def _diff(fix: FieldFix) -> Json:
    first = fix.decisions[0]
    old, new = fix.old, fix.change.value
    if isinstance(old, str) and isinstance(new, str):
        changes = [
            [
                "…" * (each.start > _CONTEXT) + old[max(0, each.start - _CONTEXT) : each.start],
                each.wrong,
                each.right,
                old[each.end : each.end + _CONTEXT] + "…" * (each.end + _CONTEXT < len(old)),
            ]
            for each in edits(old, new)
        ]
    else:
        changes = [["", *(json.dumps(each, ensure_ascii=False) for each in (old, new)), ""]]
    return {"record": first.record, "path": first.path, "changes": changes}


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
                return decide(Deciding.model_validate_json(body), self.server.jobs, self.server.roster)
            asked = Applying.model_validate_json(body)
            return apply(asked, self.server.data["batch"]["batch_id"], self.server.jobs, self.server.roster)

    def _send(self, status: int, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="backslashreplace")
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
