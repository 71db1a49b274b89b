"""The rows of the board, which are causes, and what helps a curator to judge one."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from reviewfleet.checks import LINKS, PROFILE, RULES, SCHEMA
from reviewfleet.curation.accepted import is_slip
from reviewfleet.curation.filling import emptied
from reviewfleet.findings.causes import cause_id
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import MISSING, TYPO
from reviewfleet.findings.subjects import Subject
from reviewfleet.records.additions import is_empty
from reviewfleet.records.concepts.values import says_nothing
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, value_or_none

_SHARED_WORDS = 6  # A shorter value, such as "female", is equal in records that have nothing in common.
_EXAMPLES, _LONGEST_TERM = 4, 100


class Row(NamedTuple):
    id: str  # The same in every run, so that an assignment lasts.
    fix: str  # Guesses stand apart from exact fixes, which one key accepts.


def row_of(finding: Finding, subject: Subject, edit: Edit | None) -> Row:
    """A finding's cause, but a text with two slips has a place in the row of each."""
    current = finding.current
    if finding.cause or subject.right is None:
        return Row(cause_id(finding), finding.fix)
    if is_slip(finding, edit) or (edit and finding.category == TYPO):
        return Row(digest(subject.everywhere, finding.sure, length=8), finding.fix)
    # Agents word one fault in many ways, so the text that records share says more than their sentence.
    if finding.rule not in RULES and isinstance(current, str) and len(current[:500].split()) >= _SHARED_WORDS:
        return Row(digest(subject.everywhere, finding.sure, current, length=8), finding.fix)
    return Row(cause_id(finding), finding.fix)


def kind_of(finding: Finding) -> str | None:
    """Which sort of evidence it has."""
    check = RULES[finding.rule].check if finding.rule in RULES else None
    if finding.category == MISSING and finding.fix == "guess":
        return "draft"
    if check in (PROFILE, SCHEMA):
        return "profile"
    return "link" if check == LINKS else "gap" if is_gap(finding) else None


def is_gap(finding: Finding) -> bool:
    return finding.fix == "unknown" and (
        finding.rule in ("gap", "missing_value") or is_empty(finding.current)
    )


def type_of(value: Any) -> str:
    """As the editor names it."""
    names = {str: "text", bool: "boolean", int: "number", float: "number", list: "list", dict: "object"}
    return names.get(type(value), "null")


def examples(records: Sequence[dict[str, Any]], steps: Steps) -> list[tuple[str, str]]:
    """The terms that records share in a field, each as its type and its text. Failing those, an empty form to fill.

    Another record's description or file is no answer for this one, so those are never offered.
    """
    values = [each for record in records if not is_empty(each := value_or_none(record, steps))]
    counts = Counter((type_of(each), as_text(each)) for each in values)
    terms = [
        (kind, text)
        for (kind, text), count in counts.most_common()
        if count > 1 and len(text) <= _LONGEST_TERM and "{" not in text and not says_nothing(text)
        if kind != "text" or len(text.split()) < _SHARED_WORDS
    ]
    return terms[:_EXAMPLES] or [(type_of(each), as_text(emptied(each))) for each in values[:1]]


def as_text(value: Any) -> str:
    """Other values travel as JSON text, since JavaScript would round a long integer and turn 1.0 into 1."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
