"""Which JSON values are a list of findings, or of answers about findings."""

import re
from typing import Any

_FINDING_KEYS = {"detected_issue", "current_metadata", "suggested_metadata", "suggested"}
_ID_KEYS = {"id", "ids", "finding_id"}
_ANSWER_KEYS = {
    *("keep", "drop", "verdict", "decision", "reason"),
    *("category", "severity", "issue_category", "issue_severity"),
}
_LIST_KEYS = ("findings", "issues", "detected_issues", "results", "items", "answers", "decisions", "verdicts")
_FAILURE_KEYS = ("error", "refusal")
# An empty list means "clean" only under a key that could hold findings: {"keywords": []} is an echo.
_ABOUT_FINDINGS = re.compile(
    r"find|issue|error|problem|typo|result|item|answer|decision|verdict|review|correction|suggestion|output|response|data",
    re.I,
)
_TROUBLE = re.compile(r"limit|exceed|fail|unavailable|timed? ?out|invalid|denied|quota", re.I)


def is_item(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    keys = value.keys()
    return bool(keys & _FINDING_KEYS or (keys & _ID_KEYS and keys & _ANSWER_KEYS and not _failed(value)))


def items_in(value: Any) -> list[dict[str, Any]] | None:
    """The list that `value` is or wraps. None for anything else, such as an error or an echoed record."""
    if isinstance(value, list):
        if not all(isinstance(item, dict) for item in value):
            return None
        if not value or any(is_item(item) or (item and item.keys() <= _ID_KEYS) for item in value):
            return value
        return (items_in(value[0]) or None) if len(value) == 1 else None
    if not isinstance(value, dict) or is_item(value) or _failed(value):
        return None
    if len(value) == 1:
        [(key, inner)] = value.items()
        if is_item(inner):
            return [inner]
        items = None if key in _FAILURE_KEYS else items_in(inner)
        says_none = (isinstance(inner, list) and _ABOUT_FINDINGS.search(key)) or _named_lists(inner)
        return items if items or says_none else None
    named = _named_lists(value)
    if len(named) == 1:
        return items_in(named[0]) if named[0] or not _TROUBLE.search(str(value.get("message", ""))) else None
    lists = [inner for inner in value.values() if isinstance(inner, list) and any(map(is_item, inner))]
    return items_in(lists[0]) if len(lists) == 1 else None


def _named_lists(value: Any) -> list[Any]:
    return [value[key] for key in _LIST_KEYS if isinstance(value, dict) and isinstance(value.get(key), list)]


def _failed(value: dict[str, Any]) -> bool:
    return any(value.get(key) for key in _FAILURE_KEYS) or value.get("status") in ("error", "failed")
