"""A change to a text as word-level edits, so that fixes can be compared and combined."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from reviewfleet.records.text import changed_words

LONG = 20_000  # A text of more characters is not copied or compared whole for each of its findings.


@dataclass(frozen=True, order=True)
class Edit:
    start: int  # In the old text's characters.
    end: int
    wrong: str
    right: str


def edits(old: str, new: str) -> list[Edit]:
    return [Edit(start, end, old[start:end], right) for start, end, right in changed_words(old, new)]


def applied(text: str, changes: Iterable[Edit]) -> str:
    """`changes` are in order, and don't overlap."""
    pieces, at = [], 0
    for edit in changes:
        pieces += [text[at : edit.start], edit.right]
        at = edit.end
    return "".join([*pieces, text[at:]])


def merge(old: str, versions: Iterable[str]) -> str | None:
    """`old` with every version's edits made, or None if two of them touch."""
    changes = sorted({edit for version in versions for edit in edits(old, version)})
    return applied(old, changes) if are_apart(changes) else None


def are_apart(changes: Iterable[Edit]) -> bool:
    return all(earlier.end < later.start for earlier, later in pairwise(changes))
