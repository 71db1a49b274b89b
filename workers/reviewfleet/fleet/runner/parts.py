"""A record too large for one review: its parts run across the fleet, and the last one triggers the merge."""

import json
from typing import Any

from reviewfleet.records.parts import split, trace_back
from reviewfleet.records.paths import format_path, parse_path, value_at
from reviewfleet.review.trail import Trail
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease, Outcome
from reviewfleet.store.views import JobStatus

AUTHOR = "(parts)"


def review_in_parts(store: Store, claim: Lease, size: int) -> Outcome | None:
    """The merged result if every part has finished. Otherwise None: the parts are sent, and the job waits."""
    record = json.loads(claim.record)
    if claim.parts_are_done:
        return _merge(store, claim, record)
    store.parts.send(claim, size, list(split(record, size)))
    return None


def _merge(store: Store, claim: Lease, record: dict[str, Any]) -> Outcome:
    trail, findings, errors = Trail(), [], []
    parts = list(store.parts.read(claim.job_id))
    for number, (part, origins) in enumerate(parts, 1):
        name = f"part {number} of {len(parts)} ({part.job_id})"
        trail.dropped += part.dropped
        if part.status != JobStatus.DONE:
            errors.append(f"{name} was not reviewed: {part.error or part.status}")
            trail.gap(AUTHOR, errors[-1])
            continue
        trail.note(
            AUTHOR, f"{name}: {len(part.result)} findings, {part.dropped} dropped, {part.usage.calls} calls"
        )
        for note in part.notes:
            trail.gap(AUTHOR, f"{name}: {note}")
        for finding in part.result:
            if restored := _restore(finding, origins, record):
                findings.append(restored)
            else:
                trail.drop(
                    AUTHOR, finding, "it is about the context, or about more of the record than its part held"
                )
    if len(errors) == len(parts):
        return Outcome(JobStatus.FAILED, trail.events, errors[0])
    findings.sort(key=lambda finding: -(finding["issue_severity"] or 0))
    return Outcome(
        JobStatus.DONE,
        trail.events,
        result=findings,
        findings=len(findings),
        dropped=trail.dropped,
        partial=bool(trail.gaps),
        notes=trail.gaps,
    )


def _restore(
    finding: dict[str, Any], origins: list[list[Any]], record: dict[str, Any]
) -> dict[str, Any] | None:
    """The finding with the record's own path and whole values."""
    ((inner_path, current),) = finding["current_metadata"].items()
    suggested = finding["suggested_metadata"][inner_path]
    if (found := trace_back(origins, parse_path(inner_path))) is None:
        return None
    steps, span = found
    if span:
        if not isinstance(suggested, str | None):
            return None
        current = value_at(record, steps)
        suggested = current[: span[0]] + (suggested or "") + current[span[1] :]
    path = format_path(steps)
    return finding | {"current_metadata": {path: current}, "suggested_metadata": {path: suggested}}
