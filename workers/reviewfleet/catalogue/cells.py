"""A record's filled values, each with the name of its field, and what they look like apart from what they say."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, leaves

_NUMBERED = re.compile(r"(?<=[^\W\d_])[_ -]?\d{1,2}$")
_LONGEST_KEY = 100
Kind = Literal["yes or no", "number", "date", "link", "e-mail address", "word", "phrase", "running text"]

_KINDS: dict[Kind, re.Pattern[str]] = {
    "yes or no": re.compile(r"true|false|yes|no", re.I),
    "number": re.compile(r"[-+]?\d[\d,]*+(?:\.\d+)?(?:e[-+]?\d+)?"),
    "date": re.compile(r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ][\d:.+Z-]+)?"),
    "link": re.compile(r"[a-z][a-z0-9+]*+://.*", re.I | re.S),
    "e-mail address": re.compile(r"[^\s@]++@\S+"),
    "word": re.compile(r"\S++"),
}
_NO_VALUE = re.compile(
    r"(?:none|null|n/?a|nan|-+|tb[acd]|unknown|other|not (?:applicable|available))\.?", re.I
)
_PART = re.compile(r"[^\W_]+")
_LETTERS, _DIGIT = re.compile(r"[^\W\d_]+"), re.compile(r"\d")
_LONGEST_PHRASE = 150
_SEPARATORS = 3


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


def kind(text: str) -> Kind:
    found = _kind_of_opening(text[: 2 * _LONGEST_PHRASE])
    return found or ("phrase" if len(text) <= _LONGEST_PHRASE else "running text")


@lru_cache(maxsize=4096)
def _kind_of_opening(opening: str) -> Kind | None:
    return next((name for name, pattern in _KINDS.items() if pattern.fullmatch(opening)), None)


def says_something(text: str) -> bool:
    """The ways to say that there is no value fit any field."""
    return not _NO_VALUE.fullmatch(text)


def mask(text: str) -> str:
    """`Ab-012` has the mask `a-999`."""
    return _DIGIT.sub("9", _LETTERS.sub("a", text[:_LONGEST_PHRASE]))


def separators(text: str) -> str:
    """How an identifier starts: `ab:12/x.csv` has the pattern `x:x/x.`. Later parts are often free."""
    between = _PART.split(text[:_LONGEST_PHRASE], _SEPARATORS + 1)
    return "x".join(between[: _SEPARATORS + 1])
