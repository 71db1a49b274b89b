"""From decisions on single edits to the new value of each field, and which edits go together."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from rapidfuzz.distance import OSA

from reviewfleet.curation.filling import typed_value
from reviewfleet.curation.ledger import RETYPED, Entry, Ledger, Standing
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.edits import Edit, applied, edits
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import TYPO
from reviewfleet.findings.subjects import Subject, subjects
from reviewfleet.records.additions import is_empty
from reviewfleet.records.digests import digest
from reviewfleet.records.labels import record_name
from reviewfleet.store.views import JobView

_SLIP_RULES = ("misspelt_word", "mistyped_scheme", "repeated_words", "moved_link", "dead_link")
_PHRASE = 60  # Edits that are no further apart than this may depend on each other.


def accepted(ledger: Ledger, jobs: Sequence[JobView], among: Ledger | None = None) -> list[Decision]:
    """One for each field, with only its accepted edits made. Fixes that collide stay apart, for `apply` to refuse.

    With `among`, only the edits that it decides are made. The rest of the ledger can still dispute them.
    """
    names = Counter((job.label, job.file) for job in jobs)
    return [
        _decision(job, findings[0], "accept", value, has_namesakes=names[job.label, job.file] > 1)
        for job, findings in _fields(jobs)
        for value in _new_values(ledger, among or ledger, job, findings)
    ]


def rejected(ledger: Ledger, jobs: Sequence[JobView], among: Ledger | None = None) -> list[Decision]:
    """The fields that are right as they are, since every edit to them is rejected."""
    return [
        _decision(job, findings[0], "reject", findings[0].suggested)
        for job, findings in _fields(jobs)
        if all(
            (among or ledger).standing(subject).entries
            and (entry := ledger.standing(subject).agreed)
            and entry.decision == "reject"
            for finding in findings
            for subject, _ in subjects(job.key, finding)
        )
        and not any(_whole_dispute(ledger, job, finding) for finding in findings)
    ]


def disputed(ledger: Ledger, jobs: Sequence[JobView]) -> list[str]:
    """A sentence for each edit that waits for colleagues to agree, or for someone to confirm it."""
    sentences: list[str] = []
    for job, finding in ((one, each) for one in jobs for each in one.findings or ()):
        whole = _whole_dispute(ledger, job, finding)
        standings = (ledger.standing(subject) for subject, _ in subjects(job.key, finding))
        sentences += (
            f"{job.label}, {finding.path}: "
            f"{' and '.join(sorted(entry.who for entry in each.entries))} disagree about "
            f"{each.entries[0].wrong!r} ({each.views})"
            for each in ([whole] if whole else standings)
            if each.is_disputed
        )
    return [*dict.fromkeys(sentences), *ledger.to_confirm({job.key: job.findings or () for job in jobs})]


def unreviewed(jobs: Sequence[JobView]) -> int:
    return sum(bool(job.key) and job.findings is None for job in jobs)


def files_of(jobs: Sequence[JobView]) -> list[str]:
    return list(dict.fromkeys(job.file for job in jobs if job.source))


def retyped(job: JobView, finding: Finding) -> Subject:
    """The finding as a whole. Its value is the whole field, typed in place of all the finding's edits."""
    rule = f"{RETYPED}{digest([each for each, _ in subjects(record_name(job.label), finding)], length=8)}"
    return subjects(job.key, replace(finding, suggestion=None, rule=rule))[0][0]


def _fields(jobs: Sequence[JobView]) -> Iterator[tuple[JobView, list[Finding]]]:
    for job in jobs:
        by_path = defaultdict(list)
        for finding in job.findings or ():
            by_path[finding.path].append(finding)
        yield from ((job, findings) for findings in by_path.values())


def _whole_dispute(ledger: Ledger, job: JobView, finding: Finding) -> Standing | None:
    """A disagreement that holds up all of a finding's edits, since it is retyped or rewords a passage."""
    standings = [ledger.standing(subject) for subject, _ in subjects(job.key, finding)]
    if retypings := ledger.standing(retyped(job, finding)).entries:
        # Someone who accepts a slip everywhere has said nothing about this passage.
        views = [each for one in standings for each in one.entries if each.path or each.decision == "reject"]
        standing = Standing(tuple({each.who: each for each in (*views, *retypings)}.values()))
        return standing if standing.is_disputed else None
    first = next((each for each in standings if each.is_disputed), None)
    return first if first and as_rewrite(finding) else None


def _acceptance(ledger: Ledger, subject: Subject, finding: Finding) -> Entry | None:
    entry = ledger.standing(subject).agreed
    is_certain = finding.fix == "exact" and finding.sure
    return entry if entry and entry.decision == "accept" and (entry.path or is_certain) else None


def _new_values(ledger: Ledger, among: Ledger, job: JobView, findings: list[Finding]) -> list[Any]:
    current = findings[0].current
    values, changes = [], list[list[Edit]]()
    for finding in findings:
        chosen = []
        whole = retyped(job, finding)
        if _whole_dispute(ledger, job, finding):
            continue
        for subject, edit in (
            [(whole, None)] if ledger.standing(whole).entries else subjects(job.key, finding)
        ):
            if not (among.standing(subject).entries and (entry := _acceptance(ledger, subject, finding))):
                continue
            if edit:
                right = edit.right if entry.value is None else entry.value
                chosen.append(Edit(edit.start, edit.end, edit.wrong, right))
                continue
            value = finding.suggested if entry.value is None else _typed(entry, finding)
            if isinstance(current, str) and isinstance(value, str) and value.strip() and value != current:
                chosen += edits(current, value)
            else:
                values.append(value)
        changes += [chosen] if chosen else []
    together = sorted({edit for each in changes for edit in each})
    if together and not any(b.start < a.end or b.start == a.start for a, b in pairwise(together)):
        changes = [together]
    return values + [applied(current, each) for each in changes]


def _typed(entry: Entry, finding: Finding) -> Any:
    current = finding.current
    try:
        if entry.is_json:
            return json.loads(entry.value or "")
        if is_empty(current) and not finding.edits:
            return typed_value(entry.value or "", current, finding.suggested)
        return entry.value if isinstance(current, str) else json.loads(entry.value or "")
    except (ValueError, RecursionError):
        raise InputError(
            f"{entry.record}, {entry.path}: the field is not text, so {entry.who}'s value must be JSON"
        ) from None


def _decision(
    job: JobView, finding: Finding, verdict: str, value: Any, *, has_namesakes: bool = False
) -> Decision:
    return Decision.model_validate(
        {"job_id": job.job_id, "record": job.label, "key": job.key, "source": job.source}
        | {"path": finding.path, "current": finding.current, "suggested": value, "decision": verdict}
        | {"issue_category": finding.category, "rule": finding.rule or None, "has_namesakes": has_namesakes}
        | {"empties": is_empty(value) and not is_empty(finding.current)}
    )


def is_slip(finding: Finding, edit: Edit | None) -> bool:
    """A slip of the fingers is wrong whatever its record is about, and so is an address that has moved."""
    if not (edit and edit.wrong.strip() and edit.right.strip()):
        return False
    return finding.rule in _SLIP_RULES or (
        finding.category == TYPO
        and (edit.wrong + edit.right).isalpha()
        and len(edit.wrong) > 3
        and OSA.distance(edit.wrong, edit.right, score_cutoff=1) == 1
    )


def as_rewrite(finding: Finding) -> Edit | None:
    """The edits as one, if they reword a passage. Taking only some of them would leave nonsense."""
    changes = finding.edits
    are_close = all(later.start - earlier.end <= _PHRASE for earlier, later in pairwise(changes))
    if (
        not are_close
        or finding.rule in _SLIP_RULES
        or sum(not is_slip(finding, each) for each in changes) < 2
    ):
        return None
    current, start, end = finding.current, changes[0].start, changes[-1].end
    return Edit(start, end, current[start:end], applied(current[:end], changes)[start:])
