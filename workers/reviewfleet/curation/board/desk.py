"""What the served board does for its pages: it keeps their decisions, tells them each other's, and applies them."""

import json
import threading
import time
from datetime import date

from pydantic import BaseModel, Field

from reviewfleet.curation.accepted import accepted, disputed, files_of, unreviewed
from reviewfleet.curation.apply import FieldFix
from reviewfleet.curation.board.login import Login
from reviewfleet.curation.board.page import Json, mark_of, state_of
from reviewfleet.curation.ledger import NAME, Entry, Ledger
from reviewfleet.curation.plans import Plan
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.curation.write_back import WriteBack
from reviewfleet.errors import InputError
from reviewfleet.findings.edits import edits
from reviewfleet.store.views import JobView

_CONTEXT = 40
_PRESENT_FOR = 10  # Seconds since a page last asked for news.


class Deciding(BaseModel):
    withdraw: list[Entry] = []
    add: list[Entry] = []
    plans: list[Plan] = []
    seen: str | None = None  # The mark of the decisions that the page knows.


class Asking(BaseModel):
    who: str = Field(max_length=200)
    seen: str


class Applying(BaseModel):
    in_place: bool = False
    seen: str | None = None  # The mark of the preview. Without it nothing is written.


class Desk:
    """`user` is the name that somebody has logged in with, if there is a login."""

    def __init__(self, batch_id: str, jobs: list[JobView], roster: Roster, login: Login | None) -> None:
        self._batch_id, self._jobs, self._roster, self._login = batch_id, jobs, roster, login
        self._deciding, self._applying, self._telling = threading.Lock(), threading.Lock(), threading.Lock()
        self._state: tuple[object, Json] = (None, {})
        self._heard: dict[str, float] = {}

    def state(self) -> Json:
        """The file is read again only when it has changed, be that here, by git or by another command."""
        try:
            stat = (project_folder() / NAME).stat()
            version: object = stat.st_ino, stat.st_size, stat.st_mtime_ns, date.today()
        except OSError:
            version = date.today()
        with self._deciding:
            if version != self._state[0]:
                self._state = version, state_of(Ledger.load().place(self._roster))
            return self._state[1]

    def news(self, asked: Asking, user: str | None) -> Json:
        with self._telling:
            now = time.monotonic()
            heard = self._heard | {user or asked.who: now}
            self._heard = {who: when for who, when in heard.items() if now - when < _PRESENT_FOR}
            present = {"present": sorted(self._heard)}
        state = self.state()
        return present if state["mark"] == asked.seen else state | present

    def decide(self, change: Deciding, user: str | None) -> Json:
        """A page that is behind is only brought up to date. It sends its change again, in the light of the news."""
        with self._deciding, Ledger.changing(files_of(self._jobs)) as ledger:
            if is_current := change.seen in (None, mark_of(ledger.place(self._roster))):
                if self._login and user:
                    self._login.vouch(user, ledger, change.withdraw, change.add, change.plans)
                for entry in change.withdraw:
                    ledger.withdraw(entry)
                ledger.add(change.add)
                ledger.plans.overrule(change.plans)
        return state_of(ledger) | {"saved": is_current}

    def apply(self, asked: Applying) -> Json:
        with self._applying:
            ledger = Ledger.load().place(self._roster)
            work = WriteBack(
                accepted(ledger, self._jobs),
                files_of(self._jobs),
                self._batch_id,
                in_place=asked.in_place,
                is_whole=not unreviewed(self._jobs),
            )
            if asked.seen is None:
                return _preview(work) | {"left": _refusals(work) + disputed(ledger, self._jobs)}
            if asked.seen != work.mark:
                raise InputError(
                    "the decisions or the files have changed since you saw the diff; look at it again"
                )
            reports = [vars(each) for each in work.write()]
            return {
                "reports": reports
                + [{"text": f"Refused: {each}", "is_warning": True} for each in _refusals(work)]
            }


def _refusals(work: WriteBack) -> list[str]:
    return [
        f"{one.record}, {one.path}: {why}" for each in work.corrections for one, why in each.plan.refusals
    ]


def _preview(work: WriteBack) -> Json:
    return {
        "mark": work.mark,
        "files": [
            {"name": str(each.target), "fixes": list(map(_diff, each.plan.fixes))}
            for each in work.corrections
            if each.content is not None
        ],
        "outdated": len(work.outdated),
        "foreseen": list(work.foreseen()),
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
