"""A review by the checks alone, in this process. It finds what a worker with no model finds."""

import json
from dataclasses import dataclass
from typing import Any

from reviewfleet.catalogue.index import Index
from reviewfleet.records.parts import split, trace_back
from reviewfleet.records.paths import Steps, format_path, parse_path, value_at
from reviewfleet.review.candidates import Candidates
from reviewfleet.review.checking import Extent, check_record
from reviewfleet.review.spec import Spec
from reviewfleet.review.trail import Trail


@dataclass(frozen=True)
class Found:
    """A finding that holds only its passage of a long text, so that many of them cost no more than the text."""

    finding: dict[str, Any]
    steps: Steps
    passage: tuple[int, int] | None = None

    @property
    def is_sure(self) -> bool:
        return bool(self.finding["confidence"] == "sure")

    @property
    def severity(self) -> int:
        return self.finding["issue_severity"] or 1

    def spans(self) -> list[tuple[int, int] | None]:
        """Each edit's place in the field's whole text."""
        shift = self.passage[0] if self.passage else 0
        return [
            None if edit["start"] is None else (edit["start"] + shift, edit["end"] + shift)
            for edit in self.finding["edits"]
        ]

    def whole(self, record: dict[str, Any]) -> dict[str, Any]:
        """The finding with whole values, as the public output has it."""
        if not self.passage:
            return self.finding
        ((path, suggested),) = self.finding["suggested_metadata"].items()
        text, (start, end) = value_at(record, self.steps), self.passage
        return self.finding | {
            "current_metadata": {path: text},
            "suggested_metadata": {path: text[:start] + (suggested or "") + text[end:]},
            "edits": [
                edit | {"start": span[0], "end": span[1]} if span else edit
                for edit, span in zip(self.finding["edits"], self.spans(), strict=True)
            ],
        }


def run_checks_only(record: dict[str, Any], spec: Spec, index: Index, part_size: int) -> list[Found]:
    """The most severe first. A large record is read in the parts that workers read, since that decides what is usual."""
    if len(json.dumps(record, ensure_ascii=False, separators=(",", ":"))) <= part_size:
        return _check(record, spec, index, "record")
    found = [
        traced
        for part in split(record, part_size)
        for each in _check(part.data, spec, index, "part")
        if (traced := _in_record(each, part.origins, record))
    ]
    found += _check(record, spec, index, "merge")
    return sorted(found, key=lambda each: -(each.finding["issue_severity"] or 0))


def _check(record: dict[str, Any], spec: Spec, index: Index, extent: Extent) -> list[Found]:
    candidates = Candidates(record, spec.manifest.exclusions, [], Trail([]))
    candidates.add_checked(check_record(record, spec, index, extent))
    candidates.remove_excluded()
    return [Found(each, parse_path(*each["current_metadata"])) for each in candidates.result()]


def _in_record(found: Found, origins: list[list[Any]], record: dict[str, Any]) -> Found | None:
    """A part's finding with the record's own paths. None if it is about the part's context."""

    def own_path(inner: str | None) -> str | None:
        origin = trace_back(origins, parse_path(inner)) if inner else None
        return format_path(origin[0]) if origin else None

    if (origin := trace_back(origins, found.steps)) is None:
        return None
    steps, span = origin
    finding = found.finding | {
        key: dict.fromkeys([format_path(steps)], *found.finding[key].values())
        for key in ("current_metadata", "suggested_metadata")
    }
    finding["evidence"] = [each | {"path": own_path(each["path"])} for each in finding["evidence"]]
    traced = Found(finding, steps, (span[0], span[1]) if span else None)
    # With no edit to go by, decisions know a finding by its whole value.
    return traced if finding["edits"] else Found(traced.whole(record), steps)
