"""A finding in a part of a large record, traced back to the record."""

from dataclasses import replace
from typing import Any

from reviewfleet.findings.edits import edits
from reviewfleet.findings.finding import Finding
from reviewfleet.records.parts import trace_back
from reviewfleet.records.paths import format_path, parse_path, value_at


def in_record(finding: Finding, origins: list[list[Any]], record: dict[str, Any]) -> Finding | None:
    """The finding with the record's own paths and values. None if it is about the part's context."""
    if (found := trace_back(origins, finding.steps)) is None:
        return None
    steps, span = found
    evidence = tuple(replace(each, path=_own_path(origins, each.path)) for each in finding.evidence)
    if not span:
        return replace(finding, where=steps, evidence=evidence)
    if not isinstance(suggested := finding.suggested, str | None):
        return None
    changes = tuple(
        replace(edit, start=edit.start + span[0], end=edit.end + span[0])
        for edit in finding.edits or edits(finding.current, suggested or "")
    )
    suggestion = None if finding.fix == "unknown" else changes
    return replace(
        finding, where=steps, evidence=evidence, current=value_at(record, steps), suggestion=suggestion
    )


def _own_path(origins: list[list[Any]], inner_path: str | None) -> str | None:
    found = trace_back(origins, parse_path(inner_path)) if inner_path else None
    return format_path(found[0]) if found else None
