"""Decisions that come from elsewhere: a spreadsheet report, a colleague's file, or a file of format 1."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from reviewfleet.curation.decisions import Decision, read_decisions
from reviewfleet.curation.ledger import HEADER, Entry, Ledger, who_decides
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import Subject, subjects
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord
from teamgate.documents import DocumentError, read_text

SPREADSHEETS = (".xlsx", ".csv")
_SUBJECTS = TypeAdapter(list[Subject])
_VERDICTS: dict[str, Literal["accept", "reject"]] = {"accept": "accept", "reject": "reject"}


def is_format_1(path: Path) -> bool:
    if path.suffix.lower() in (*SPREADSHEETS, ".decisions"):
        return False
    try:
        return bool(json.loads(read_text(path).lstrip().partition("\n")[0]) != HEADER)
    except (DocumentError, ValueError, RecursionError):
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


def _from_format_1(decision: Decision, who: str, when: datetime) -> Iterator[Entry]:
    values = {
        "current_metadata": {decision.path: decision.current},
        "suggested_metadata": {decision.path: decision.suggested},
    }
    found = [subject for subject, _ in subjects(decision.record, values | {"rule": decision.rule})]
    if decision.decision == "accept" and "value" in decision.model_fields_set:
        if isinstance(decision.current, str) and not decision.has_no_fix:
            raise InputError(f"{who}: {decision.record} has a whole field retyped; give this file to `apply`")
        typed = decision.value if isinstance(decision.current, str) else json.dumps(decision.value)
        yield Entry(decision="accept", value=typed, who=who, when=when, **found[0]._asdict())
    else:
        yield from (Entry(decision=decision.decision, who=who, when=when, **each._asdict()) for each in found)


def _from_rows(path: Path) -> Iterator[Entry]:
    has_columns, who = False, who_decides()
    for row in read_records([str(path)]):
        if isinstance(row, BadRecord):
            raise InputError(row.error)
        has_columns |= "about" in row.data
        cells = {
            name: _typed(row.data.get(name)) for name in ("decision", "instead", "reason", "who", "about")
        }
        if not cells["decision"]:
            if cells["instead"]:
                raise InputError(f"{row.source}: `instead` is filled, but `decision` is not; write accept")
            continue
        verdict, _, scope = " ".join(cells["decision"].lower().split()).partition(" ")
        if verdict not in _VERDICTS or scope not in ("", "here", "everywhere"):
            raise InputError(
                f"{row.source}: {cells['decision']!r} is not accept or reject, with or without everywhere"
            )
        about = _about(cells["about"], str(row.source))
        if cells["instead"] and len(about) > 1:
            raise InputError(
                f"{row.source}: `instead` stands for one edit, and this row has {len(about)}; decide it on the board"
            )
        for subject in about:
            yield Entry(
                decision=_VERDICTS[verdict],
                value=(verdict == "accept" and cells["instead"]) or None,
                who=cells["who"] or who,
                when=_saved(path),
                reason=cells["reason"],
                **(subject.everywhere if scope == "everywhere" else subject)._asdict(),
            )
    if not has_columns:
        raise InputError(
            f"{path} has no column `about`; give a spreadsheet that `reviewfleet report` wrote, with findings in it"
        )


def _about(text: str, place: str) -> list[Subject]:
    try:
        return list(dict.fromkeys(_SUBJECTS.validate_python(json.loads(text))))
    except ValueError:
        raise InputError(f"{place}: its `about` is empty or was changed, so it names no finding") from None


def _typed(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _saved(path: Path) -> datetime:
    return datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
