"""A change to a text as word-level edits, so that fixes can be compared and combined."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from reviewfleet.records.digests import digest
from reviewfleet.records.text import changed_words

LONG = 20_000  # A text of more characters is not copied or compared whole for each of its findings.
_MARGIN = 500
_FOLDERS = re.compile(r"^.*/(?=[^/]*, line \d)")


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


def text_edits(finding: dict[str, Any]) -> list[Edit]:
    """In order. Empty if no fix is known, a value is not text, or the finding was stored without edits."""
    return sorted(Edit(**each) for each in finding.get("edits") or () if each["start"] is not None)


def merge(old: str, versions: Iterable[str]) -> str | None:
    """`old` with every version's edits made, or None if two of them touch."""
    changes = sorted({edit for version in versions for edit in edits(old, version)})
    return (
        None
        if any(later.start <= earlier.end for earlier, later in pairwise(changes))
        else applied(old, changes)
    )


def marks(label: str, path: str, current: Any, suggested: Any, rule: str | None = None) -> set[str]:
    """What identifies a finding's edits, even after other words of its field have changed."""
    label = _FOLDERS.sub("", label)  # A record with no name goes by its file, wherever that now is.
    if current == suggested:  # With no fix, only the rule tells two findings about one value apart.
        return {digest(label, path, current, suggested, *filter(None, [rule]), length=16)}
    if isinstance(current, str) and isinstance(suggested, str):
        return {digest(label, path, edit.wrong, edit.right, length=16) for edit in edits(current, suggested)}
    return {digest(label, path, current, suggested, length=16)}


def is_rejected(label: str, finding: dict[str, Any], rejected: frozenset[str]) -> bool:
    """By the marks of format 1, which reject a finding only as a whole."""
    ((path, current),) = finding["current_metadata"].items()
    if isinstance(current, str) and len(current) > LONG and (changes := text_edits(finding)):
        # The edits can be far apart, so all that lies between is compared only if one of them is marked.
        is_marked = any(marks(label, path, *_around(current, [edit])) & rejected for edit in changes)
        return is_marked and marks(label, path, *_around(current, changes)) <= rejected
    suggested = finding["suggested_metadata"][path]
    # A rejection need not name a rule.
    rules = (None, finding.get("rule")) if current == suggested else (None,)
    return any(marks(label, path, current, suggested, rule) <= rejected for rule in rules)


def _around(text: str, changes: list[Edit]) -> tuple[str, str]:
    """The stretch of `text` that the changes lie in, before and after them."""
    start = max(changes[0].start - _MARGIN, 0)
    old = text[start : changes[-1].end + _MARGIN]
    return old, applied(
        old, (replace(edit, start=edit.start - start, end=edit.end - start) for edit in changes)
    )
