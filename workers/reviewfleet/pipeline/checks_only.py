"""A review by the checks alone, in this process. It finds what a worker with no model finds."""

import json
from typing import Any

from reviewfleet.agents.candidates import Candidates
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.trail import Trail
from reviewfleet.catalogue.index import Index
from reviewfleet.checks import RULES
from reviewfleet.findings.finding import Finding, ranked
from reviewfleet.findings.joining import joined
from reviewfleet.findings.tracing import in_record
from reviewfleet.pipeline.checking import Extent, check_record
from reviewfleet.records.parts import split


def run_checks_only(record: dict[str, Any], spec: Spec, index: Index, part_size: int) -> list[Finding]:
    """The most severe first. A large record is read in a worker's parts, since they decide which words are usual."""
    if len(json.dumps(record, ensure_ascii=False, separators=(",", ":"))) <= part_size:
        return _check(record, spec, index, "record")
    in_parts = [
        traced
        for part in split(record, part_size)
        for each in _check(part.data, spec, index, "part")
        if (traced := in_record(each, part.origins, record))
    ]
    return ranked(joined(in_parts, RULES) + _check(record, spec, index, "merge"))


def _check(record: dict[str, Any], spec: Spec, index: Index, extent: Extent) -> list[Finding]:
    candidates = Candidates(record, spec.manifest.exclusions, [], Trail([]))
    candidates.add_checked(check_record(record, spec, index, extent))
    candidates.remove_excluded()
    return candidates.result()
