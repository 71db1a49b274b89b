"""Which possible findings a model is asked about, and which of them share one question."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reviewfleet.agents.prompts import compact
from reviewfleet.agents.unit import Slice
from reviewfleet.checks import RULES, run_checks
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.findings.causes import cause_id, field_of
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.fragments import changed_fragment, shorten
from reviewfleet.findings.subjects import with_only
from reviewfleet.records.digests import digest

# The others doubt what no model can know, such as whether a record is overdue or a host is only down.
_CHECKS = ("spelling", "consistency", "validity", "duplicates", "vocabulary", "catalogue")
_ORDERS = "addresses_reviewer"
_WORD = re.compile(r"\w+")
_MOST_EVIDENCE = 3
_NEAR = 40  # Characters in which a word's neighbour is looked for.


@dataclass(frozen=True)
class Question:
    key: str  # Equal wherever the same answer holds.
    cause: str
    line: str  # As the filter is shown it.

    @property
    def id(self) -> str:
        return _id(self.key)


@dataclass(frozen=True)
class Doubt:
    """One place of a question."""

    owner: Slice
    finding: Finding
    edits: tuple[Edit, ...]  # Those of one word. With none, it is about the whole finding.
    question: Question


def doubts_in(of: Slice) -> list[Doubt]:
    """A record that gives orders to a model has none, since its text would decide for other records."""
    findings = [
        each for each in of.candidates.doubtful() if each.rule in RULES and RULES[each.rule].check in _CHECKS
    ]
    if not findings or gives_orders(of):
        return []
    every = (doubt for finding in findings for doubt in _doubts(of, finding))
    return [each for each in every if not _has_orders({"text": each.question.line})]


def gives_orders(of: Slice) -> bool:
    if of.extent == "part":  # That rule has not run yet, since it reads the whole record.
        return _has_orders(of.shown)
    return any(each.rule == _ORDERS for each in of.candidates.unsent())


def _has_orders(data: dict[str, Any]) -> bool:
    return bool(run_checks([RULES[_ORDERS].check], data))


def _doubts(of: Slice, finding: Finding) -> Iterator[Doubt]:
    if not (finding.is_by_edits and RULES[finding.rule].check == "spelling"):
        yield Doubt(of, finding, (), _question(finding, _value_in_field(finding)))
        return
    alike: dict[object, list[Edit]] = {}
    for edit in finding.edits:
        alike.setdefault((edit.wrong, edit.right, _neighbours(finding.current, edit)), []).append(edit)
    for word, edits in alike.items():
        yield Doubt(of, finding, tuple(edits), _question(with_only(finding, edits[:1]), word))


def _neighbours(text: str, edit: Edit) -> tuple[str, ...]:
    """A real word, such as "fro", is right beside some words and wrong beside others."""
    if not all(word in lexicon().frequency for word in _WORD.findall(edit.wrong.lower())):
        return ()
    before, after = text[max(edit.start - _NEAR, 0) : edit.start], text[edit.end : edit.end + _NEAR]
    return (*_WORD.findall(before.lower())[-1:], *_WORD.findall(after.lower())[:1])


def _value_in_field(finding: Finding) -> object:
    """With what it is said to conflict with. Counts are left out, since they change as a catalogue grows."""
    others = [(each.text, each.records) for each in finding.evidence if each.path or each.records]
    field = field_of(finding).rstrip("_- 0123456789")  # Numbered columns are one field, as in a cause.
    value = None if finding.passage in ("", [], {}) else finding.passage
    return field, finding.issue, value, [right for _, right in finding.changes], others


def _question(finding: Finding, about: object) -> Question:
    key = digest(finding.rule, about, length=20)
    current, suggested = (finding.passage, None) if finding.fix == "unknown" else changed_fragment(finding)
    shown = {"question": _id(key), "field": field_of(finding), "issue": shorten(finding.issue)}
    shown |= {} if current is None else {"current": _short(current)}
    shown |= {} if finding.fix == "unknown" else {"suggested": _short(suggested)}
    evidence = [shorten(str(each)) for each in finding.evidence[:_MOST_EVIDENCE]]
    return Question(key, cause_id(finding), compact(shown | ({"evidence": evidence} if evidence else {})))


def _id(key: str) -> str:
    """Not a serial number, so that a replayed reply can only answer the questions that it was given."""
    return f"q{key[:6]}"


def _short(value: Any) -> Any:
    text = value if isinstance(value, str) else compact(value)
    return value if shorten(text) == text else shorten(text)
