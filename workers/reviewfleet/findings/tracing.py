"""A finding in a part of a large record, traced back to the record."""

from typing import Any

from reviewfleet.findings.edits import edits, text_edits
from reviewfleet.findings.long_values import Suggestion
from reviewfleet.records.parts import trace_back
from reviewfleet.records.paths import format_path, parse_path, value_at


def in_record(
    finding: dict[str, Any], origins: list[list[Any]], record: dict[str, Any]
) -> dict[str, Any] | None:
    """The finding with the record's own paths and values. None if it is about the part's context."""
    ((inner_path, current),) = finding["current_metadata"].items()
    suggested = finding["suggested_metadata"][inner_path]
    if (found := trace_back(origins, parse_path(inner_path))) is None:
        return None
    steps, span = found
    path = format_path(steps)
    if "evidence" in finding:
        evidence = [each | {"path": _own_path(origins, each["path"])} for each in finding["evidence"]]
        finding = finding | {"evidence": evidence}
    if not span:
        return finding | {"current_metadata": {path: current}, "suggested_metadata": {path: suggested}}
    if not isinstance(suggested, str | None):
        return None
    changes = [
        vars(edit) | {"start": edit.start + span[0], "end": edit.end + span[0]}
        for edit in text_edits(finding) or edits(current, suggested or "")
    ]
    text = value_at(record, steps)
    return finding | {
        "current_metadata": {path: text},
        "suggested_metadata": Suggestion(path, text, changes),
        "edits": changes,
    }


def _own_path(origins: list[list[Any]], inner_path: str | None) -> str | None:
    found = trace_back(origins, parse_path(inner_path)) if inner_path else None
    return format_path(found[0]) if found else None
