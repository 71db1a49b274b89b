"""The findings in the parts of a large record, traced back to it, and joined as the whole would have had them."""

import re
from collections.abc import Container, Hashable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from reviewfleet.findings.edits import Edit, edits
from reviewfleet.findings.finding import BETWEEN_FAULTS, Finding
from reviewfleet.records.parts import trace_back
from reviewfleet.records.paths import format_path, parse_path, value_at

_MAX_NAMED = 10
_MORE = re.compile(r" The suggestion fixes \d+ more\.$")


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


def joined(findings: list[Finding], rules: Container[str]) -> list[Finding]:
    """Only findings of these `rules` are joined: an agent's each have their own reason."""
    groups: dict[Hashable, list[Finding]] = {}
    for number, finding in enumerate(findings):
        key: Hashable = number
        if finding.rule in rules and finding.edits:
            key = (finding.path, finding.rule, finding.sure, finding.fix)
        groups.setdefault(key, []).append(finding)
    return [each for group in groups.values() for each in _join(group)]


def _join(group: list[Finding]) -> list[Finding]:
    if len(group) == 1:
        return group
    edits = tuple(sorted(edit for finding in group for edit in finding.edits))
    if any(later.start < earlier.end for earlier, later in pairwise(edits)):
        return group
    gravest = max(group, key=lambda finding: finding.severity or 0)
    evidence = tuple(dict.fromkeys(each for finding in group for each in finding.evidence))
    issue = _issue([finding.issue for finding in group], edits)
    return [replace(gravest, issue=issue, suggestion=edits, evidence=evidence[:_MAX_NAMED])]


def _issue(issues: list[str], edits: tuple[Edit, ...]) -> str:
    faults = list(
        dict.fromkeys(each for issue in issues for each in BETWEEN_FAULTS.split(_MORE.sub("", issue)))
    )
    named = faults[:_MAX_NAMED]
    is_cut = len(faults) > len(named) or any(map(_MORE.search, issues))
    more = len({(edit.wrong, edit.right) for edit in edits}) - len(named)
    return " ".join(named) + (f" The suggestion fixes {more} more." if is_cut and more > 0 else "")
