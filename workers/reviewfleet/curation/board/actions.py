"""What the served page may ask for: to save decisions, to see the corrections, and to write them."""

import json
from hashlib import sha256

from pydantic import BaseModel

from reviewfleet.curation.accepted import accepted, disputed
from reviewfleet.curation.apply import Fix
from reviewfleet.curation.board.data import Json
from reviewfleet.curation.board.page import entries_of
from reviewfleet.curation.corrections import FOLDER, corrections
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.errors import InputError
from reviewfleet.findings.edits import edits
from reviewfleet.records.writing import write_atomically

_CONTEXT = 40


class Change(BaseModel):
    withdraw: list[Entry] = []
    add: list[Entry] = []


class Applying(BaseModel):
    in_place: bool = False
    seen: str | None = None  # The mark of the preview. Without it nothing is written.


def decide(change: Change) -> Json:
    with Ledger.changing() as ledger:
        for entry in change.withdraw:
            ledger.withdraw(entry.subject, entry.who)
        ledger.add(change.add)
    return {"entries": entries_of(ledger)}


def apply(asked: Applying, jobs: list[Json]) -> Json:
    ledger = Ledger.load()
    planned = list(corrections(accepted(ledger, jobs), None if asked.in_place else FOLDER))
    files = [
        (each.target, each.content, each.plan) for each in planned if each.target and each.content is not None
    ]
    mark = sha256(
        repr([(target, sha256(content).digest()) for target, content, _ in files]).encode()
    ).hexdigest()
    if asked.seen is not None:
        if asked.seen != mark:
            raise InputError(
                "the decisions or the files have changed since you saw the diff; look at it again"
            )
        for target, content, _ in files:
            write_atomically(target, content)
    refusals = [f"{one.record}, {one.path}: {why}" for each in planned for one, why in each.plan.refusals]
    return {
        "mark": mark,
        "files": [{"name": str(target), "fixes": list(map(_diff, plan.fixes))} for target, _, plan in files],
        "left": refusals + disputed(ledger, jobs),
        "already": sum(each.plan.already_made for each in planned),
    }


def _diff(fix: Fix) -> Json:
    first = fix.decisions[0]
    old, new = first.current, fix.change.value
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
