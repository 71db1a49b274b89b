"""A push's receipt: one JSON line for each write, made before the write, so that a crash hides none."""

import json
import os
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reviewfleet.curation.ledger import who_decides
from reviewfleet.curation.project import project_folder, text_of
from reviewfleet.curation.push.wanted import RecordFixes
from reviewfleet.errors import InputError
from reviewfleet.records.writing import PRIVATE, create

FORMAT, VERSION = "reviewfleet-receipt", 1


class Receipt:
    def __init__(self, address: str, path: Path | None) -> None:
        if path and path.exists():
            raise InputError(
                f"--receipt {path} exists, and may be the only way to undo a push; name a new file"
            )
        now = datetime.now(UTC).replace(microsecond=0)
        names = (f"push-{now:%Y%m%d-%H%M%S}{f'-{n}' if n > 1 else ''}.receipt" for n in count(1))
        self.path = path or next(each for name in names if not (each := project_folder() / name).exists())
        self.is_started = False
        self.writes = 0  # That were made, or may have been.
        self._header = {
            "format": FORMAT,
            "version": VERSION,
            "to": address,
            "who": who_decides(),
            "when": now.isoformat(),
        }

    def sending(self, fixes: RecordFixes) -> None:
        self._add({"sent": fixes.model_dump(mode="json")})
        self.writes += 1

    def refused(self, record_id: str) -> None:
        """The last write was certainly not made."""
        self._add({"refused": record_id})
        self.writes -= 1

    def altered(self, record_id: str, values: dict[str, Any]) -> None:
        self._add({"altered": record_id, "before": values})

    def _add(self, line: dict[str, Any]) -> None:
        try:
            if not self.is_started:  # It quotes records, which may be closed ones.
                create(self.path, PRIVATE).close()
            with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                for each in [line] if self.is_started else [self._header, line]:
                    file.write(json.dumps(each, ensure_ascii=False) + "\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(
                f"can't write the receipt {self.path}, so nothing more is pushed: {error.strerror}"
            ) from None
        self.is_started = True


def undoing(path: Path, address: str) -> list[RecordFixes]:
    """The changes that put back what the receipt's push replaced."""
    header, *lines = _lines(path)
    if header.get("format") != FORMAT:
        raise InputError(f"{path} is not a receipt of `reviewfleet push`")
    if header.get("version") != VERSION:
        raise InputError(
            f"{path} has format version {header.get('version')}, not {VERSION}; upgrade reviewfleet"
        )
    if header.get("to") != address:
        raise InputError(f"{path} is the receipt of a push to {header.get('to')}, not to {address}")
    writes: list[RecordFixes] = []
    try:
        for line in lines:
            if "sent" in line:
                writes.append(RecordFixes.model_validate(line["sent"]))
            elif writes and line.get("refused") == writes[-1].id:
                writes.pop()
    except ValidationError as invalid:
        raise InputError(f"{path} is damaged: {invalid.errors()[0]['msg']}") from None
    records: dict[str, RecordFixes] = {}
    for write in writes:  # A write that got no answer may have been sent again.
        earlier = records[write.id].fields if write.id in records else []
        fields = {each.path: each for each in (*earlier, *(each.undone() for each in write.fields))}
        records[write.id] = write.model_copy(update={"fields": list(fields.values())})
    return list(records.values())


def _lines(path: Path) -> list[dict[str, Any]]:
    texts, lines = text_of(path).split("\n"), []
    for number, text in enumerate(texts, 1):
        try:
            lines += [dict(json.loads(text))] if text.strip() else []
        except (ValueError, TypeError, RecursionError):
            if number == 1:
                break
            if number < len(texts):  # A last line that was cut short stands for a write that was never sent.
                raise InputError(f"{path}, line {number}: not valid JSON") from None
    return lines or [{}]
