"""The decisions that a curator has typed into a spreadsheet report."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from reviewfleet.curation.ledger import Entry, who_decides
from reviewfleet.curation.roster import Identity
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import Subject
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord
from reviewfleet.store.migrations.files import current_about

_VERDICTS: dict[str, Literal["accept", "reject"]] = {"accept": "accept", "reject": "reject"}


class About(BaseModel):
    """The column `about` of a report."""

    record: Identity
    edits: list[Subject]


def read_sheet(path: Path) -> list[Entry]:
    entries = list(_from_rows(path))
    said: dict[tuple[Subject, str], Entry] = {}
    for each in entries:
        first = said.setdefault((each.subject, each.who), each)
        if (first.decision, first.value) != (each.decision, each.value):
            raise InputError(
                f"{path}: two rows decide {each.wrong!r} differently ({each.record or 'everywhere'})"
            )
    return entries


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
        if (verdict, scope) == ("accept", "everywhere") and (doubt := _doubt(row.data)):
            raise InputError(
                f"{row.source}: {doubt}, so it can't be accepted everywhere; write accept on each row that is right"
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
                when=saved_at(path),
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


def _doubt(row: dict[str, Any]) -> str:
    """Why `apply` would do nothing with an acceptance that names no place."""
    if _typed(row.get("confidence")) == "possible":
        return "this finding is only possible"
    return {"guess": "this fix is a guess", "unknown": "no fix is known"}.get(_typed(row.get("fix")), "")


def _about(text: str, place: str) -> tuple[Identity, list[Subject]]:
    try:
        about = About.model_validate(current_about(json.loads(text)))
        return about.record, list(dict.fromkeys(about.edits))
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{place}: its `about` is empty or was changed, so it names no finding") from None


def _typed(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def saved_at(path: Path) -> datetime:
    return datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
