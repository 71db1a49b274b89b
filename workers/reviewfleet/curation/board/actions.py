"""What the served page may ask for: to save decisions, to see the corrections, and to write them."""

import json

from pydantic import BaseModel

from reviewfleet.curation.accepted import accepted, disputed, files_of, unreviewed
from reviewfleet.curation.apply import FieldFix
from reviewfleet.curation.board.data import Json
from reviewfleet.curation.board.page import mark_of, state_of
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.curation.roster import Roster
from reviewfleet.curation.write_back import WriteBack
from reviewfleet.errors import InputError
from reviewfleet.findings.edits import edits
from reviewfleet.store.views import JobView

_CONTEXT = 40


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
