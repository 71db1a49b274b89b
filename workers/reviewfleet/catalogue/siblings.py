"""A short outline of each record, by which its look-alikes are found."""

import json
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel
from rapidfuzz import fuzz, process

from reviewfleet.records.paths import Steps, format_path, leaves, parse_path
from reviewfleet.records.record import Record

MAX_RECORDS = 4_000
MAX_FIELDS, MAX_VALUE, MAX_OUTLINE = 8, 120, 500


class SiblingIndex(BaseModel):
    outlines: list[str] = []  # Of the first records only, in a catalogue that is larger than MAX_RECORDS.

    def add(self, record: Record) -> None:
        if len(self.outlines) < MAX_RECORDS:
            self.outlines.append(outline(record.data))

    def like(
        self, record: dict[str, Any], count: int, is_withheld: Callable[[Steps, str], bool]
    ) -> list[dict[str, str]]:
        """`record` may lack the withheld fields, and so does each outline that is returned."""

        def shown(text: str) -> dict[str, str]:
            return {
                path: each
                for path, each in json.loads(text).items()
                if not is_withheld(parse_path(path), each)
            }

        own = outline(record)
        fields = shown(own).items()
        others = [each for each in self.outlines if each != own]
        nearest = [
            shown(text) for text, _, _ in process.extract(own, others, scorer=fuzz.ratio, limit=count + 1)
        ]
        # Its own outline in the index had to make room for the withheld fields, and so may be shorter.
        return [each for each in nearest if not each.items() <= fields][:count]


def outline(record: dict[str, Any]) -> str:
    """The openings of the record's first text fields, as JSON. Formats put what identifies a record first."""
    fields: dict[str, str] = {}
    size = 0
    for steps, value in leaves(record):
        if isinstance(value, str) and value.strip():
            path, opening = format_path(steps), value if len(value) <= MAX_VALUE else f"{value[:MAX_VALUE]}…"
            size += len(path) + len(opening)
            if size > MAX_OUTLINE or len(fields) == MAX_FIELDS:
                break
            fields[path] = opening
    return json.dumps(fields, ensure_ascii=False)
