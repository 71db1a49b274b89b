"""A record's filled values, each with the name of its field."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, leaves

_NUMBERED = re.compile(r"(?<=[^\W\d_])[_ -]?\d{1,2}$")
_LONGEST_KEY = 100


class Cell(NamedTuple):
    steps: Steps
    field: str
    value: Any
    text: str  # Without the space around it, which files add and nobody sees.


Row = dict[str, Cell]  # Cells that describe one thing, by field.


@lru_cache(maxsize=4096)
def field_name(steps: Steps) -> str:
    """The key path with its list numbers and numbered suffixes folded: `files[2].link_1` is `files.link`."""
    return ".".join([_split(step)[0] for step in steps if isinstance(step, str)])


def cells(record: dict[str, Any]) -> list[Cell]:
    return [
        Cell(steps, field_name(steps), value, text)
        for steps, value in leaves(record)
        if isinstance(value, str | int | float) and (text := str(value).strip())
    ]


def rows(filled: list[Cell]) -> list[Row]:
    """The texts of each object. Keys that end in the same number describe a thing of their own."""
    found: defaultdict[tuple[Steps, str], Row] = defaultdict(dict)
    for cell in filled:
        if isinstance(key := cell.steps[-1], str) and isinstance(cell.value, str):
            found[cell.steps[:-1], _split(key)[1]][cell.field] = cell
    return [row for row in found.values() if len(row) > 1]


@lru_cache(maxsize=65_536)
def _split(key: str) -> tuple[str, str]:
    if len(key) > _LONGEST_KEY:  # Such as the questions of a survey, which may differ only at the end.
        return f"{key[:_LONGEST_KEY]}…{digest(key, length=8)}", ""
    number = _NUMBERED.search(key)
    return (key[: number.start()], number[0]) if number else (key, "")
