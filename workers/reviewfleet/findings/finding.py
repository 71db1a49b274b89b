"""A finding, and the tests that it must pass against the record before anyone sees it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from reviewfleet.findings.grades import CATEGORIES, Untrusted, read_category, read_severity
from reviewfleet.findings.passages import Span, differences, folded, occurrences
from reviewfleet.findings.proposal import Proposal, read_proposal, same, split_paths, typed_like
from reviewfleet.findings.whole_value import NOT_THE_RECORDS, whole_suggestion
from reviewfleet.records.paths import Steps, format_path, parse_path, resolve, value_at
from reviewfleet.records.text import shared_ends

__all__ = [
    "CATEGORIES",
    "Finding",
    "Untrusted",
    "changed_fragment",
    "ranked",
    "read_category",
    "read_severity",
    "split_paths",
    "verify",
]

_EVERYWHERE = re.compile(
    r"\b(?:(?:both|all|every|each)(?: \w+)? (?:occurrence|instance|place|time)s?|throughout|everywhere)\b",
    re.I,
)
_LONGEST_COMPARED = 100_000


@dataclass
class Finding:
    issue: str
    steps: Steps
    current: Any
    suggested: Any
    category: str | None = None
    severity: int | None = None
    missing: bool = False  # The record has no such field, which is not the same as a null in it.

    @property
    def path(self) -> str:
        return format_path(self.steps)

    def to_json(self) -> dict[str, Any]:
        return {
            "detected_issue": self.issue,
            "issue_category": self.category,
            "issue_severity": self.severity,
            "current_metadata": {self.path: self.current},
            "suggested_metadata": {self.path: self.suggested},
        }


def verify(raw: object, record: dict[str, Any]) -> Finding:
    """The finding that `raw` describes, with the record's own path and whole values. Raises Untrusted."""
    if not isinstance(raw, dict):
        raise Untrusted("it is not a JSON object")
    issue = raw.get("detected_issue")
    if not isinstance(issue, str) or not issue.strip():
        raise Untrusted("it doesn't say what is wrong")
    finding = _locate(issue.strip(), read_proposal(raw), record)
    if same(finding.current, finding.suggested):
        raise Untrusted("its suggestion changes nothing")
    finding.category = read_category(raw.get("issue_category", raw.get("category")))
    finding.severity = read_severity(raw.get("issue_severity", raw.get("severity")))
    return finding


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -(finding.severity or 0))


def _locate(issue: str, proposal: Proposal, record: dict[str, Any]) -> Finding:
    steps = resolve(record, proposal.path)
    if proposal.suggested_path != proposal.path and (
        steps is None or resolve(record, proposal.suggested_path) != steps
    ):
        raise Untrusted("its current and suggested values have different key paths")
    says_absent = proposal.current in (None, "") or (proposal.flat and proposal.current == "null")
    # A missing "name" must not be mistaken for the "publisher.name" that resolve() would offer.
    guessed = (
        steps is not None
        and format_path(steps) != proposal.path
        and value_at(record, steps) not in (None, "")
    )
    may_be_missing = says_absent and (steps is None or (guessed and len(record) > 1))
    if may_be_missing and (absent := _absent_field(record, proposal.path)):
        return Finding(issue, absent, None, proposal.suggested, missing=True)
    if steps is None:
        raise Untrusted(f"the record has no field {proposal.path!r:.200}")
    inner, current, suggested = _narrow(value_at(record, steps), proposal.current, proposal.suggested)
    steps += inner
    own = value_at(record, steps)
    return Finding(issue, steps, own, _typed_suggestion(own, current, suggested, proposal.flat, issue))


def _absent_field(record: dict[str, Any], path: str) -> Steps | None:
    """Where a field would go, if its parent exists and has no such field."""
    try:
        *above, last = parse_path(path.strip().removeprefix("$."))
    except ValueError:
        return None
    parent = resolve(record, format_path(tuple(above))) if above else ()
    if parent is None or path.startswith("/"):
        return None
    node = value_at(record, parent)
    if isinstance(node, list):
        return (*parent, last) if last == len(node) else None
    return (*parent, last) if isinstance(node, dict) and isinstance(last, str) and last not in node else None


def _narrow(own: Any, current: Any, suggested: Any) -> tuple[Steps, Any, Any]:
    """Go down to the value that is meant, when the path stops at the object or list around it."""
    steps: Steps = ()
    while all(isinstance(value, dict) for value in (own, current, suggested)):
        changed = [key for key in suggested if not same(current.get(key), suggested[key])]
        if len(changed) != 1 or changed[0] not in own:
            break
        key = changed[0]
        steps, own, current, suggested = (*steps, key), own[key], current.get(key), suggested[key]
    if isinstance(own, list) and isinstance(current, str) and isinstance(suggested, str):
        texts = {index: item for index, item in enumerate(own) if isinstance(item, str)}
        holders = [index for index, item in texts.items() if item == current]
        holders = holders or [index for index, item in texts.items() if occurrences(item, current)]
        if len(holders) == 1:
            steps += (holders[0],)
    return steps, current, suggested


def _typed_suggestion(own: Any, current: Any, suggested: Any, flat: bool, issue: str) -> Any:
    quoted = typed_like(own, current)
    if flat or type(quoted) is not type(current):
        suggested = typed_like(own, suggested)
    if isinstance(own, str) and isinstance(quoted, str):
        if isinstance(suggested, str):
            return whole_suggestion(own, quoted, suggested, everywhere=bool(_EVERYWHERE.search(issue)))
        if folded(own) == folded(quoted):
            return suggested
    elif same(own, quoted) or (own == "" and quoted is None):
        return suggested
    raise Untrusted(NOT_THE_RECORDS)


def changed_fragment(finding: Finding, context: int = 60) -> tuple[Any, Any]:
    """The parts of a long text that differ, with some context and "…" for the rest; else whole values."""
    old, new = finding.current, finding.suggested
    if not isinstance(old, str) or not isinstance(new, str) or max(len(old), len(new)) <= 2 * context + 40:
        return old, new
    changes = (
        differences(old, new) if len(old) + len(new) < _LONGEST_COMPARED else [_outer_difference(old, new)]
    )
    windows: list[tuple[Span, Span]] = []
    for before, after in changes:
        lead, tail = _margins(old, before, context)
        start, new_start = before.start - lead, after.start - lead
        if windows and start <= windows[-1][0].end + 1:
            start, new_start = (span.start for span in windows.pop())
        windows.append((Span(start, before.end + tail), Span(new_start, after.end + tail)))
    if not windows:
        return old, new
    return _excerpt(old, [pair[0] for pair in windows]), _excerpt(new, [pair[1] for pair in windows])


def _outer_difference(old: str, new: str) -> tuple[Span, Span]:
    start, tail = shared_ends(old, new)
    return Span(start, len(old) - tail), Span(start, len(new) - tail)


def _margins(text: str, span: Span, context: int) -> tuple[int, int]:
    """How much to show on each side of `span`, in whole words."""
    lead, tail = text[max(span.start - context, 0) : span.start], text[span.end : span.end + context]
    if span.start > context:
        lead = lead.split(" ", 1)[-1]
    if span.end + context < len(text):
        tail = tail.rsplit(" ", 1)[0]
    return len(lead), len(tail)


def _excerpt(text: str, spans: list[Span]) -> str:
    shown = " … ".join(text[slice(*span)] for span in spans)
    return f"{'… ' if spans[0].start else ''}{shown}{' …' if spans[-1].end < len(text) else ''}"
