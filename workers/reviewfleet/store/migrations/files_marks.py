"""Marks of format 1, which stand for a rejected finding as a whole, and name its record by its label."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reviewfleet.findings.edits import LONG, Edit, applied, edits
from reviewfleet.findings.finding import Finding
from reviewfleet.records.digests import digest

_MARGIN = 500
_FOLDERS = re.compile(r"^.*/(?=[^/]*, line \d)")


def marks(label: str, path: str, current: Any, suggested: Any, rule: str | None = None) -> set[str]:
    """What identifies a finding's edits, even after other words of its field have changed."""
    label = _FOLDERS.sub("", label)  # A record with no name goes by its file, wherever that now is.
    if current == suggested:  # With no fix, only the rule tells two findings about one value apart.
        return {digest(label, path, current, suggested, *filter(None, [rule]), length=16)}
    if isinstance(current, str) and isinstance(suggested, str):
        return {digest(label, path, edit.wrong, edit.right, length=16) for edit in edits(current, suggested)}
    return {digest(label, path, current, suggested, length=16)}


def is_rejected(label: str, finding: Finding, rejected: frozenset[str]) -> bool:
    path, current = finding.path, finding.current
    if isinstance(current, str) and len(current) > LONG and (changes := finding.edits):
        # The edits can be far apart, so all that lies between is compared only if one of them is marked.
        is_marked = any(marks(label, path, *_around(current, [edit])) & rejected for edit in changes)
        return is_marked and marks(label, path, *_around(current, changes)) <= rejected
    suggested = finding.suggested
    # A rejection need not name a rule.
    rules = (None, finding.rule) if current == suggested else (None,)
    return any(marks(label, path, current, suggested, rule) <= rejected for rule in rules)


def _around(text: str, changes: Sequence[Edit]) -> tuple[str, str]:
    """The stretch of `text` that the changes lie in, before and after them."""
    start = max(changes[0].start - _MARGIN, 0)
    old = text[start : changes[-1].end + _MARGIN]
    return old, applied(
        old, (replace(edit, start=edit.start - start, end=edit.end - start) for edit in changes)
    )
