"""A review by the checks alone, in this process. It finds what a worker with no model finds."""

import json
from typing import Any

from reviewfleet.catalogue.index import Index
from reviewfleet.checks import CHECKS
from reviewfleet.findings.edits import text_edits
from reviewfleet.findings.joining import joined
from reviewfleet.findings.long_values import Suggestion
from reviewfleet.records.parts import split, trace_back
from reviewfleet.records.paths import format_path, parse_path, value_at
from reviewfleet.review.candidates import Candidates
from reviewfleet.review.checking import Extent, check_record
from reviewfleet.review.spec import Spec
from reviewfleet.review.trail import Trail

_RULES = frozenset(rule.name for rules in CHECKS.values() for rule in rules)


def run_checks_only(record: dict[str, Any], spec: Spec, index: Index, part_size: int) -> list[dict[str, Any]]:
    """The most severe first. A large record is read in a worker's parts, since they decide which words are usual."""
    if len(json.dumps(record, ensure_ascii=False, separators=(",", ":"))) <= part_size:
        return _check(record, spec, index, "record")
    in_parts = [
        traced
        for part in split(record, part_size)
        for each in _check(part.data, spec, index, "part")
        if (traced := _in_record(each, part.origins, record))
    ]
    found = joined(in_parts, _RULES) + _check(record, spec, index, "merge")
    return sorted(found, key=lambda finding: -(finding["issue_severity"] or 0))


def _check(record: dict[str, Any], spec: Spec, index: Index, extent: Extent) -> list[dict[str, Any]]:
    candidates = Candidates(record, spec.manifest.exclusions, [], Trail([]))
    candidates.add_checked(check_record(record, spec, index, extent))
    candidates.remove_excluded()
    return candidates.result()


def _in_record(
    finding: dict[str, Any], origins: list[list[Any]], record: dict[str, Any]
) -> dict[str, Any] | None:
    """A part's finding with the record's own paths and values. None if it is about the part's context."""

    def own_path(inner: str | None) -> str | None:
        origin = trace_back(origins, parse_path(inner)) if inner else None
        return format_path(origin[0]) if origin else None

    ((inner, suggested),) = finding["suggested_metadata"].items()
    if (origin := trace_back(origins, parse_path(inner))) is None:
        return None
    steps, span = origin
    path, current = format_path(steps), value_at(record, steps)
    finding = finding | {
        "current_metadata": {path: current},
        "suggested_metadata": {path: suggested},
        "evidence": [each | {"path": own_path(each["path"])} for each in finding["evidence"]],
    }
    if not span:
        return finding
    edits = [
        vars(each) | {"start": each.start + span[0], "end": each.end + span[0]}
        for each in text_edits(finding)
    ]
    return finding | {"suggested_metadata": Suggestion(path, current, edits), "edits": edits}
