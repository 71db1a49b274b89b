"""From decisions on single edits to the new value of each field."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from reviewfleet.curation.decisions import Decision
from reviewfleet.curation.grouping import as_rewrite
from reviewfleet.curation.ledger import RETYPED, Entry, Ledger, Standing
from reviewfleet.errors import InputError
from reviewfleet.findings.edits import Edit, applied, edits
from reviewfleet.findings.subjects import Subject, subjects
from reviewfleet.records.digests import digest
from reviewfleet.records.labels import record_name

Json = dict[str, Any]


def accepted(ledger: Ledger, jobs: Sequence[Json], among: Ledger | None = None) -> list[Decision]:
    """One for each field, with only its accepted edits made. Fixes that collide stay apart, for `apply` to refuse.

    With `among`, only the edits that it decides are made. The rest of the ledger can still dispute them.
    """
    names = Counter(map(_name, jobs))
    return [
        _decision(job, findings[0], "accept", value, has_namesakes=names[_name(job)] > 1)
        for job, findings in _fields(jobs)
        for value in _new_values(ledger, among or ledger, job, findings)
    ]


def rejected(ledger: Ledger, jobs: Sequence[Json], among: Ledger | None = None) -> list[Decision]:
    """The fields that are right as they are, since every edit to them is rejected."""
    return [
        _decision(job, findings[0], "reject", _only(findings[0]["suggested_metadata"]))
        for job, findings in _fields(jobs)
        if all(
            (among or ledger).standing(subject).entries
            and (entry := ledger.standing(subject).agreed)
            and entry.decision == "reject"
            for finding in findings
            for subject, _ in subjects(job["key"], finding)
        )
        and not any(_whole_dispute(ledger, job, finding) for finding in findings)
    ]


def disputed(ledger: Ledger, jobs: Sequence[Json]) -> list[str]:
    """A sentence for each edit that waits for colleagues to agree, or for someone to confirm it."""
    sentences: list[str] = []
    for job, finding in ((one, each) for one in jobs for each in one.get("findings") or ()):
        whole = _whole_dispute(ledger, job, finding)
        standings = (ledger.standing(subject) for subject, _ in subjects(job["key"], finding))
        sentences += (
            f"{job['record']}, {next(iter(finding['current_metadata']))}: "
            f"{' and '.join(sorted(entry.who for entry in each.entries))} disagree about "
            f"{each.entries[0].wrong!r} ({each.views})"
            for each in ([whole] if whole else standings)
            if each.is_disputed
        )
    return [
        *dict.fromkeys(sentences),
        *unconfirmed(ledger, {job["key"]: job["findings"] or () for job in jobs}),
    ]


def unconfirmed(ledger: Ledger, found: Mapping[str, Iterable[Json]]) -> list[str]:
    """A sentence for each decision that may be about one of these findings. They are given by their record's key."""
    every = [
        subject
        for key, findings in (found.items() if ledger.has_doubts else ())
        for finding in findings
        for subject, _ in subjects(key, finding)
    ]
    doubts = {
        entry: "several records go by that name" for each in every for entry in ledger.unconfirmed(each)
    }
    doubts |= {entry: "the record has changed or moved since" for entry in map(ledger.lapsed, every) if entry}
    return [
        f"{each.record}, {each.path}: {each.who} {each.decision}ed the fix to {each.wrong!r}, but {why}."
        " Confirm it by deciding again"
        for each, why in doubts.items()
    ]


def unreviewed(jobs: Sequence[Json]) -> int:
    return sum(bool(job["key"]) and job["findings"] is None for job in jobs)


def files_of(jobs: Sequence[Json]) -> list[str]:
    return list(dict.fromkeys(job["source"]["file"] for job in jobs if job.get("source")))


def retyped(job: Json, finding: Json) -> Subject:
    """The finding as a whole. Its value is the whole field, typed in place of all the finding's edits."""
    rule = f"{RETYPED}{digest([each for each, _ in subjects(record_name(job['record']), finding)], length=8)}"
    return subjects(job["key"], finding | {"fix": "unknown", "rule": rule})[0][0]


def _fields(jobs: Sequence[Json]) -> Iterator[tuple[Json, list[Json]]]:
    for job in jobs:
        by_path = defaultdict(list)
        for finding in job.get("findings") or ():
            by_path[next(iter(finding["current_metadata"]))].append(finding)
        yield from ((job, findings) for findings in by_path.values())


def _whole_dispute(ledger: Ledger, job: Json, finding: Json) -> Standing | None:
    """A disagreement that holds up all of a finding's edits, since it is retyped or rewords a passage."""
    every = subjects(job["key"], finding)
    standings = [ledger.standing(subject) for subject, _ in every]
    if retypings := ledger.standing(retyped(job, finding)).entries:
        # Someone who accepts a slip everywhere has said nothing about this passage.
        views = [each for one in standings for each in one.entries if each.path or each.decision == "reject"]
        standing = Standing(tuple({each.who: each for each in (*views, *retypings)}.values()))
        return standing if standing.is_disputed else None
    first = next((each for each in standings if each.is_disputed), None)
    return first if first and as_rewrite(finding, [edit for _, edit in every if edit]) else None


def _acceptance(ledger: Ledger, subject: Subject, finding: Json) -> Entry | None:
    entry = ledger.standing(subject).agreed
    is_certain = finding.get("fix", "exact") == "exact" and finding.get("confidence", "sure") == "sure"
    return entry if entry and entry.decision == "accept" and (entry.path or is_certain) else None


def _new_values(ledger: Ledger, among: Ledger, job: Json, findings: list[Json]) -> list[Any]:
    current = _only(findings[0]["current_metadata"])
    values, changes = [], list[list[Edit]]()
    for finding in findings:
        chosen = []
        whole = retyped(job, finding)
        if _whole_dispute(ledger, job, finding):
            continue
        for subject, edit in (
            [(whole, None)] if ledger.standing(whole).entries else subjects(job["key"], finding)
        ):
            if not (among.standing(subject).entries and (entry := _acceptance(ledger, subject, finding))):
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


def _decision(job: Json, finding: Json, verdict: str, value: Any, *, has_namesakes: bool = False) -> Decision:
    ((path, current),) = finding["current_metadata"].items()
    return Decision.model_validate(
        {key: job[key] for key in ("job_id", "record", "key", "source")}
        | {key: finding.get(key) for key in ("issue_category", "rule")}
        | {"path": path, "current": current, "suggested": value, "decision": verdict}
        | {"has_namesakes": has_namesakes}
    )


def _name(job: Json) -> tuple[str, str | None]:
    return job["record"], (job.get("source") or {}).get("file")


def _only(metadata: Json) -> Any:
    return next(iter(metadata.values()))
