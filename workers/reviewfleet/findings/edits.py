"""A change to a text as word-level edits, so that fixes can be compared and combined."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rapidfuzz.distance import Levenshtein

from reviewfleet.digests import digest

_TOKEN = re.compile(r"\w+|\W")
_FOLDERS = re.compile(r"^.*/(?=[^/]*, line \d)")


@dataclass(frozen=True, order=True)
class Edit:
    start: int  # In the old text's tokens.
    end: int
    old: str
    new: str


def edits(old: str, new: str) -> list[Edit]:
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    spans: list[list[int]] = []
    for kind, *span in Levenshtein.opcodes(before, after):
        if kind != "equal" and spans and spans[-1][1] == span[0]:
            spans[-1][1], spans[-1][3] = int(span[1]), int(span[3])
        elif kind != "equal":
            spans.append([int(edge) for edge in span])
    return [
        Edit(start, end, "".join(before[start:end]), "".join(after[first:last]))
        for start, end, first, last in spans
    ]


def merge(old: str, versions: Iterable[str]) -> str | None:
    """`old` with every version's edits made, or None if two of them touch."""
    tokens, pieces, at = _TOKEN.findall(old), [], -1
    for edit in sorted({edit for version in versions for edit in edits(old, version)}):
        if edit.start <= at:
            return None
        pieces += [*tokens[max(at, 0) : edit.start], edit.new]
        at = edit.end
    return "".join([*pieces, *tokens[max(at, 0) :]])


def marks(label: str, path: str, current: Any, suggested: Any) -> set[str]:
    """What identifies a finding's edits, even after other words of its field have changed."""
    label = _FOLDERS.sub("", label)  # A record with no name goes by its file, wherever that now is.
    if isinstance(current, str) and isinstance(suggested, str):
        return {digest(label, path, edit.old, edit.new, length=16) for edit in edits(current, suggested)}
    return {digest(label, path, current, suggested, length=16)}


def is_rejected(label: str, finding: dict[str, Any], rejected: frozenset[str]) -> bool:
    ((path, current),) = finding["current_metadata"].items()
    return marks(label, path, current, finding["suggested_metadata"][path]) <= rejected
