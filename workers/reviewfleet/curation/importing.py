"""Decisions that come from elsewhere: a spreadsheet report, a colleague's file, or a file of format 1."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from reviewfleet.curation.decisions import Decision, read_decisions
from reviewfleet.curation.ledger import Entry, Ledger, who_decides
from reviewfleet.curation.roster import Identity
from reviewfleet.errors import InputError
from reviewfleet.findings.finding import Finding, or_null
from reviewfleet.findings.subjects import Subject, subjects
from reviewfleet.records.labels import record_name
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord
from teamgate.documents import DocumentError, read_text

SPREADSHEETS = (".xlsx", ".csv")
_VERDICTS: dict[str, Literal["accept", "reject"]] = {"accept": "accept", "reject": "reject"}


class About(BaseModel):
    """The column `about` of a report. The first releases wrote only the edits, with a label for the key."""

    record: Identity
    edits: list[Subject]


def is_format_1(path: Path) -> bool:
    if path.suffix.lower() in (*SPREADSHEETS, ".decisions"):
        return False
    try:
        return bool(json.loads(read_text(path).lstrip().partition("\n")[0]).get("version", 1) == 1)
    except (DocumentError, ValueError, AttributeError, RecursionError):
        return True  # Its reader says what is wrong with it.


def read_entries(path: Path) -> list[Entry]:
    if path.suffix.lower() in SPREADSHEETS:
        entries = list(_from_rows(path))
        said: dict[tuple[Subject, str], Entry] = {}
        for each in entries:
            first = said.setdefault((each.subject, each.who), each)
            if (first.decision, first.value) != (each.decision, each.value):
                raise InputError(
                    f"{path}: two rows decide {each.wrong!r} differently ({each.record or 'everywhere'})"
                )
        return entries
    if not is_format_1(path):
        return list(Ledger.load(path))
    # Such a file doesn't say who decided.
    return [entry for each in read_decisions(path) for entry in _from_format_1(each, path.name, _saved(path))]


def edits_of(decision: Decision) -> list[Subject]:
    finding = Finding(
        decision.path,
        "",
        current=decision.current,
        suggestion=or_null(decision.suggested),
        rule=decision.rule or "",
    )
    return [subject for subject, _ in subjects(decision.key, finding)]


def _from_format_1(decision: Decision, who: str, when: datetime) -> Iterator[Entry]:
    found = edits_of(decision)
    said: dict[str, Any] = {"record": record_name(decision.record), "who": who, "when": when}
    if decision.decision == "accept" and "value" in decision.model_fields_set:
        if isinstance(decision.current, str) and not decision.has_no_fix:
            raise InputError(f"{who}: {decision.record} has a whole field retyped; give this file to `apply`")
        typed = decision.value if isinstance(decision.current, str) else json.dumps(decision.value)
        yield Entry(decision="accept", value=typed, **said, **found[0]._asdict())
    else:
        yield from (Entry(decision=decision.decision, **said, **each._asdict()) for each in found)


def _from_rows(path: Path) -> Iterator[Entry]:
    has_columns, who = False, who_decides()
    for row in read_records([str(path)]):
        if isinstance(row, BadRecord):
            raise InputError(row.error)
        has_columns |= "about" in row.data
        cells = {
            name: _typed(row.data.get(name)) for name in ("decision", "instead", "reason", "who", "about")
        }
        if not (cells["about"] or row.data.get("path")) and "status" in row.data:
            continue  # The row of a record that has no result.
        if not cells["decision"]:
            if cells["instead"]:
                raise InputError(f"{row.source}: `instead` is filled, but `decision` is not; write accept")
            continue
        verdict, _, scope = " ".join(cells["decision"].lower().split()).partition(" ")
        if verdict not in _VERDICTS or scope not in ("", "here", "everywhere"):
            raise InputError(
                f"{row.source}: {cells['decision']!r} is not accept or reject, with or without everywhere"
            )
        record, about = _about(cells["about"], str(row.source))
        if cells["instead"] and len(about) > 1:
            raise InputError(
                f"{row.source}: `instead` stands for one edit, and this row has {len(about)}; decide it on the board"
            )
        for subject in about:
            entry = Entry(
                decision=_VERDICTS[verdict],
                value=(verdict == "accept" and cells["instead"]) or None,
                who=cells["who"] or who,
                when=_saved(path),
                reason=cells["reason"],
                **subject.everywhere._asdict(),
            )
            yield (
                entry
                if scope == "everywhere"
                else entry.model_copy(update={"path": subject.path}).about(record)
            )
    if not has_columns:
        raise InputError(
            f"{path} has no column `about`; give a spreadsheet that `reviewfleet report` wrote, with findings in it"
        )


def _about(text: str, place: str) -> tuple[Identity, list[Subject]]:
    try:
        cell = json.loads(text)
        about = About.model_validate(
            {"record": ["", cell[0][0]], "edits": cell} if isinstance(cell, list) else cell
        )
        return about.record, list(dict.fromkeys(about.edits))
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{place}: its `about` is empty or was changed, so it names no finding") from None


def _typed(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _saved(path: Path) -> datetime:
    return datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
