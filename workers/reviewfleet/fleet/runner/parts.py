"""A record too large for one review: its parts run across the fleet, and the last one triggers the merge."""

import json
from dataclasses import replace
from typing import Any

from reviewfleet.agents.candidates import Candidates
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index
from reviewfleet.checks import RULES
from reviewfleet.findings.finding import ranked
from reviewfleet.findings.joining import joined
from reviewfleet.findings.tracing import in_record
from reviewfleet.fleet.runner.recorder import Recorder
from reviewfleet.pipeline.checking import check_record
from reviewfleet.records.parts import split
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease, Outcome
from reviewfleet.store.views import JobStatus

AUTHOR = "(parts)"


def review_in_parts(store: Store, lease: Lease, size: int, spec: Spec, index: Index) -> Outcome | None:
    """The merged result if every part has finished. Otherwise None: the parts are sent, and the job waits."""
    record = json.loads(lease.record)
    if lease.parts_are_done:
        return _merge(store, lease, record, spec, index)
    store.parts.send(lease, size, list(split(record, size)))
    return None


def _merge(store: Store, lease: Lease, record: dict[str, Any], spec: Spec, index: Index) -> Outcome:
    recorder, findings, errors = Recorder(lease), [], []
    trail, parts = recorder.trail, list(store.parts.read(lease.job_id))
    for number, (part, origins) in enumerate(parts, 1):
        name = f"part {number} of {len(parts)} ({part.job_id})"
        if part.status != JobStatus.DONE:
            errors.append(f"{name} was not reviewed: {part.error or part.status}")
            trail.gap(AUTHOR, errors[-1])
            continue
        trail.note(
            AUTHOR,
            f"{name}: {len(part.findings or ())} findings, {part.dropped} dropped, {part.usage.calls} calls",
        )
        for note in part.notes:
            trail.notice(AUTHOR, f"{name}: {note}" if part.partial else note, partial=part.partial)
        for finding in part.with_possible().findings or ():
            if restored := in_record(finding, origins, record):
                findings.append(restored)
            else:
                trail.drop(
                    AUTHOR,
                    finding.to_json(),
                    "it is about the context, or about more of the record than its part held",
                )
    if len(errors) == len(parts):
        return recorder.failed(errors[0])
    candidates = Candidates(record, spec.manifest.exclusions, [], trail)
    candidates.add_checked(check_record(record, spec, index, "merge"))
    candidates.remove_excluded()
    merged = recorder.done(ranked(joined(findings, RULES) + candidates.result()))
    return replace(
        merged,
        dropped=merged.dropped + sum(part.dropped for part, _ in parts),
        answered_by=sorted({model for part, _ in parts for model in part.answered_by}),
    )
