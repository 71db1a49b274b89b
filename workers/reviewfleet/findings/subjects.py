"""What a curator decides on: each edit of a finding, known by its words and not by its place."""

import json
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import BETWEEN_FAULTS, Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.digests import digest

EXCEPT = "!"  # Before a mark: this place is spared by a mark that holds everywhere.
SEEN = "seen:"  # Before a mark: the last run reported it. Alone: there was a last run.
_LONGEST = 200  # A longer value is known by its start and its digest.

Found = Mapping[str, Sequence[Finding]]  # The findings of each record that was reviewed, by its key.


class Subject(NamedTuple):
    """It outlives a review, and changes to the other words of its field."""

    key: str  # The record's. With `path`, empty for the same edit everywhere.
    path: str
    wrong: str
    right: str | None  # None if no fix is known. Then the rule tells two findings about one value apart.
    rule: str = ""

    @property
    def everywhere(self) -> "Subject":
        return self._replace(key="", path="")

    @property
    def mark(self) -> str:
        return digest("subject", *self, length=16)


def subjects(key: str, finding: Finding) -> list[tuple[Subject, Edit | None]]:
    """One for each edit, in order. A finding that changes no text has one, with no edit."""
    path, current = finding.path, finding.current
    if changes := finding.edits:
        return [(Subject(key, path, _short(edit.wrong), _short(edit.right)), edit) for edit in changes]
    if finding.fix == "unknown" or json.dumps(current) == json.dumps(finding.suggested):
        return [(Subject(key, path, _short(finding.passage), None, finding.rule), None)]
    return [(Subject(key, path, _short(current), _short(finding.suggested)), None)]


def subjects_in(found: Found) -> Iterator[Subject]:
    return (
        subject for key, findings in found.items() for each in findings for subject, _ in subjects(key, each)
    )


def is_marked(subject: Subject, marks: Container[str]) -> bool:
    return subject.mark in marks or (subject.everywhere.mark in marks and EXCEPT + subject.mark not in marks)


def without(key: str, findings: Iterable[Finding], marks: Container[str]) -> list[Finding]:
    """The findings less the edits that `marks` name, here or everywhere, and less those with nothing left."""
    return [left for finding in findings if (left := _unmarked(key, finding, marks))]


def _unmarked(key: str, finding: Finding, marks: Container[str]) -> Finding | None:
    if any(is_marked(each, marks) for each in undrafted(key, finding)):
        return None
    every = subjects(key, finding)
    left = [edit for subject, edit in every if not is_marked(subject, marks)]
    if len(left) == len(every) or not left:
        return finding if left else None
    return with_only(finding, [edit for edit in left if edit])


def with_only(finding: Finding, left: Sequence[Edit]) -> Finding:
    """The finding with these of its edits, and without what it says of the others' words."""
    kept = {edit.wrong for edit in left}
    gone = tuple({f"'{edit.wrong}'" for edit in finding.edits if edit.wrong not in kept})
    # A check says a sentence about each edit.
    said = BETWEEN_FAULTS.split(finding.issue)
    return replace(
        finding,
        issue=" ".join(each for each in said if not each.startswith(gone)) or finding.issue,
        suggestion=tuple(left),
        evidence=tuple(each for each in finding.evidence if not any(word in each.text for word in gone)),
    )


def with_state(key: str, finding: Finding, marks: Container[str]) -> Finding:
    if SEEN not in marks:
        return finding
    is_known = all(SEEN + subject.mark in marks for subject, _ in subjects(key, finding))
    is_known |= any(SEEN + each.mark in marks for each in undrafted(key, finding))
    return replace(finding, state="known" if is_known else "new")


def undrafted(key: str, finding: Finding) -> list[Subject]:
    """A gap that was rejected or known stays so when a draft is made for it."""
    is_draft = finding.fix == "guess" and finding.category == MISSING
    return [Subject(key, finding.path, _short(finding.passage), None, finding.rule)] if is_draft else []


def is_cut(words: str) -> bool:
    return len(words) > _LONGEST


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}… {digest(text, length=12)}"
