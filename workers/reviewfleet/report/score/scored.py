"""One record's score, before and after the fixes on offer, with all that there is to mend in it."""

import copy
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

from reviewfleet.catalogue.concepts import ConceptIndex
from reviewfleet.checks.profiles.registry import violations
from reviewfleet.findings.edits import applied, are_apart
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.concepts.dialects import PART
from reviewfleet.records.paths import Steps, nearest, value_at
from reviewfleet.records.record import Record
from reviewfleet.report.score.marks import Answers, Fault, Marks, mark, points_of
from reviewfleet.report.score.method import SCORING

_BREACH, _MEND_ALL = "The record breaks DCAT-AP.", "Mend each breach, since the points need them all."


@dataclass
class Loss(Finding):
    """A finding that costs points."""

    points: int = 0
    advice: str = ""


@dataclass
class Scored:
    record: Record
    title: str
    identifier: str
    publisher: str
    marks: Marks  # Empty if the record describes no dataset.
    after_fixes: int
    findings: list[Finding]  # The losses, and then the sure findings that cost nothing.
    found: int = 0  # The sure findings of the rules alone, as `check` counts them.

    @cached_property
    def score(self) -> int:
        return points_of(self.marks)

    @property
    def losses(self) -> list[Loss]:
        return [each for each in self.findings if isinstance(each, Loss)]

    @property
    def file(self) -> str:
        """Without its folders, which are the sender's own."""
        return PurePath(self.record.file).name

    @property
    def name(self) -> str:
        line = self.record.source and self.record.source.line
        return self.title or self.identifier or (f"{self.file}, line {line}" if line else self.file)


def score_record(
    record: Record, concepts: ConceptIndex, answers: Answers, findings: Sequence[Finding] = ()
) -> Scored:
    """`findings` are the rules', less those that were rejected."""
    sort, sure = concepts.sort_of(record.data), [of_its_own(each) for each in findings if each.sure]
    if sort.id == PART:
        return Scored(record, "", "", "", {}, 0, sure, len(sure))
    breaches = _breaches(record) if sort.id == "dcat" else []
    breach = next((Fault(_BREACH, _MEND_ALL, each.steps, each.rule, each.issue) for each in breaches), None)
    said = {(each.steps, each.issue) for each in breaches}  # The project's own profile may say them too.
    sure = [*breaches, *(each for each in sure if (each.steps, each.issue) not in said)]
    marks = after = mark(record.data, sort, answers, breach)
    if fixes := [each for each in sure if each.fix == "exact"]:
        after = mark(_fixed(record.data, fixes), sort, answers, breach)
    described = concepts.describe(record.data)
    return Scored(
        record,
        shorten(described.text("title")),
        shorten(described.text("identifier")),
        shorten(concepts.organisations.publisher_of(described)),
        marks,
        points_of(after),
        _with_losses(record.data, marks, after, sure),
        sum(each.sure for each in findings),
    )


def _breaches(record: Record) -> list[Finding]:
    """None are known if it can't be read as RDF, as when its context is on the web. Its concepts then decide."""
    found = (each for each in violations(record) if "can't be applied" not in each.issue)
    return [replace(each, rule="profile_violation", cause=_BREACH) for each in found]


def of_its_own(finding: Finding) -> Finding:
    """This one rule's sentence names another record, which may be another publisher's."""
    if finding.rule != "shared_value":
        return finding
    return replace(finding, issue="Another record has the same value, which may not be right for this one.")


def _fixed(record: dict[str, Any], fixes: list[Finding]) -> dict[str, Any]:
    by_field = defaultdict[Steps, list[Finding]](list)
    for each in fixes:
        by_field[each.steps].append(each)
    record = copy.deepcopy(record)
    for steps, (first, *others) in by_field.items():
        edits = sorted({edit for each in (first, *others) for edit in each.edits})
        are_joined = others and first.edits and are_apart(edits)
        with suppress(LookupError, TypeError):  # Another fix has replaced what held the field.
            value_at(record, steps[:-1])[steps[-1]] = (
                applied(first.current, edits) if are_joined else copy.deepcopy(first.suggested)
            )
    return record


def _with_losses(
    record: dict[str, Any], marks: Marks, after: Marks, findings: list[Finding]
) -> list[Finding]:
    """A loss takes the place of the finding that says the same, or whose fix wins its points back."""
    costs, regained = Counter[Fault](), set[Fault]()
    for indicator, (_, fault) in marks.items():
        if fault:
            costs[fault] += indicator.points
            regained |= {fault} if after[indicator].status in SCORING else set()
    losses, left = [], list(findings)
    for fault, points in costs.most_common():
        value, is_there = nearest(record, fault.steps)
        loss = Loss(
            fault.steps,
            fault.detail or fault.cause,
            current=value if is_there else None,
            category=MISSING,
            cause=fault.cause,
            rule=fault.rule,
            points=points,
            advice=fault.advice,
        )
        for twin in left:
            is_same = twin.rule == fault.rule and (
                twin.steps == fault.steps or twin.cause == fault.cause == twin.issue
            )
            if is_same or (twin.steps == fault.steps and fault in regained and twin.fix == "exact"):
                if twin.steps == fault.steps:
                    loss.suggestion, loss.guess = twin.suggestion, twin.guess
                    loss.cause = (is_same and twin.cause) or loss.cause
                elif fault.steps[:-1] != twin.steps[:-1]:  # It is about another distribution.
                    continue
                left.remove(twin)
                break
        losses.append(loss)
    return [*losses, *left]
