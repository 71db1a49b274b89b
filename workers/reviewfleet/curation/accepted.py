"""From decisions on single edits to the new value of each field."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from reviewfleet.curation.decisions import Decision
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.digests import digest
from reviewfleet.errors import InputError
from reviewfleet.findings.edits import Edit, applied, edits
from reviewfleet.findings.subjects import Subject, subjects

Json = dict[str, Any]


def accepted(ledger: Ledger, jobs: Sequence[Json]) -> list[Decision]:
    """One for each field, with only its accepted edits made. Fixes that collide stay apart, for `apply` to refuse."""
    return [
        _decision(job, findings[0], "accept", value)
        for job, findings in _fields(jobs)
        for value in _new_values(ledger, job["record"], findings)
    ]


def rejected(ledger: Ledger, jobs: Sequence[Json]) -> list[Decision]:
    """The fields that are right as they are, since every edit to them is rejected."""
    return [
        _decision(job, findings[0], "reject", _only(findings[0]["suggested_metadata"]))
        for job, findings in _fields(jobs)
        if all(
            (entry := ledger.standing(subject).agreed) and entry.decision == "reject"
            for finding in findings
            for subject, _ in subjects(job["record"], finding)
        )
    ]


def disputed(ledger: Ledger, jobs: Sequence[Json]) -> list[str]:
    """A sentence for each edit that waits for colleagues to agree."""
    every = dict.fromkeys(
        subject
        for job in (jobs if ledger.disputes() else ())
        for finding in job.get("findings") or ()
        for subject, _ in subjects(job["record"], finding)
    )
    return [
        f"{each.record}, {each.path}: {' and '.join(entry.who for entry in standing.entries)} disagree about {each.wrong!r}"
        for each in every
        if (standing := ledger.standing(each)).is_disputed
    ]


def files_of(jobs: Sequence[Json]) -> list[str]:
    return list(dict.fromkeys(job["source"]["file"] for job in jobs if job.get("source")))


def retyped(label: str, finding: Json) -> Subject:
    """The finding as a whole. Its value is the whole field, typed in place of all the finding's edits."""
    rule = f"retyped {digest([each for each, _ in subjects(label, finding)], length=8)}"
    return subjects(label, finding | {"fix": "unknown", "rule": rule})[0][0]


def _fields(jobs: Sequence[Json]) -> Iterator[tuple[Json, list[Json]]]:
    for job in jobs:
        by_path = defaultdict(list)
        for finding in job.get("findings") or ():
            by_path[next(iter(finding["current_metadata"]))].append(finding)
        yield from ((job, findings) for findings in by_path.values())


def _acceptance(ledger: Ledger, subject: Subject, finding: Json) -> Entry | None:
    entry = ledger.standing(subject).agreed
    is_certain = finding.get("fix", "exact") == "exact" and finding.get("confidence", "sure") == "sure"
    return entry if entry and entry.decision == "accept" and (entry.record or is_certain) else None


def _new_values(ledger: Ledger, label: str, findings: list[Json]) -> list[Any]:
    current = _only(findings[0]["current_metadata"])
    values, changes = [], list[list[Edit]]()
    for finding in findings:
        chosen = []
        whole = retyped(label, finding)
        for subject, edit in [(whole, None)] if ledger.standing(whole).entries else subjects(label, finding):
            if not (entry := _acceptance(ledger, subject, finding)):
                continue
            if edit:
                right = edit.right if entry.value is None else entry.value
                chosen.append(Edit(edit.start, edit.end, edit.wrong, right))
                continue
            value = _only(finding["suggested_metadata"]) if entry.value is None else _typed(entry, current)
            if isinstance(current, str) and isinstance(value, str) and value.strip() and value != current:
                chosen += edits(current, value)
            else:
                values.append(value)
        changes += [chosen] if chosen else []
    together = sorted({edit for each in changes for edit in each})
    if together and not any(b.start < a.end or b.start == a.start for a, b in pairwise(together)):
        changes = [together]
    return values + [applied(current, each) for each in changes]


def _typed(entry: Entry, current: Any) -> Any:
    try:
        return entry.value if isinstance(current, str) else json.loads(entry.value or "")
    except (ValueError, RecursionError):
        if current is None:
            return entry.value
        raise InputError(
            f"{entry.record}, {entry.path}: the field is not text, so {entry.who}'s value must be JSON"
        ) from None


def _decision(job: Json, finding: Json, verdict: str, value: Any) -> Decision:
    ((path, current),) = finding["current_metadata"].items()
    return Decision.model_validate(
        {key: job[key] for key in ("job_id", "record", "source")}
        | {key: finding.get(key) for key in ("issue_category", "rule")}
        | {"path": path, "current": current, "suggested": value, "decision": verdict}
    )


def _only(metadata: Json) -> Any:
    return next(iter(metadata.values()))
