"""The tests that a finding must pass against its record before anyone sees it."""

import json
import re
from dataclasses import replace
from typing import Any

from reviewfleet.findings.finding import Evidence, Finding, or_null
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.grades import Untrusted, read_category, read_severity
from reviewfleet.findings.invention import doubt_invention
from reviewfleet.findings.passages import folded, occurrences
from reviewfleet.findings.proposal import Proposal, read_proposal, same, typed_like
from reviewfleet.findings.whole_value import NOT_THE_RECORDS, whole_suggestion
from reviewfleet.records.paths import Steps, format_path, parse_path, resolve, value_at

_LONGEST_ISSUE = 5_000
_EVERYWHERE = re.compile(
    r"\b(?:(?:both|all|every|each)(?: \w+)? (?:occurrence|instance|place|time)s?|throughout|everywhere)\b",
    re.I,
)


def verify(raw: object, record: dict[str, Any]) -> Finding:
    """The finding that `raw` describes, with the record's own path and whole values. Raises Untrusted."""
    if not isinstance(raw, dict):
        raise Untrusted("it is not a JSON object")
    issue = raw.get("detected_issue")
    if not isinstance(issue, str) or not issue.strip():
        raise Untrusted("it doesn't say what is wrong")
    fix = str(raw.get("fix")).strip().lower()
    proposal = read_proposal(raw)
    if fix == "unknown":
        proposal = replace(proposal, suggested_path=proposal.path, suggested=proposal.current)
    finding = _locate(shorten(issue.strip(), _LONGEST_ISSUE), proposal, record)
    is_same = same(finding.current, finding.suggested)
    if is_same and fix != "unknown":
        raise Untrusted("its suggestion changes nothing")
    # Models write null when they don't know the value, and accepting that would erase the field.
    if fix == "unknown" or (fix != "exact" and _is_blank(finding.suggested)):
        finding.doubt_fix("unknown")
    elif fix == "guess":
        finding.doubt_fix("guess")
    doubt_invention(finding, record)
    cite_field(finding, record, raw.get("conflicts_with"))
    finding.category = read_category(raw.get("issue_category", raw.get("category")))
    finding.severity = read_severity(raw.get("issue_severity", raw.get("severity")))
    return finding


def cite_field(finding: Finding, record: dict[str, Any], path: object) -> None:
    """Add another field of the record to the finding's evidence, if there is such a field."""
    steps = resolve(record, path) if isinstance(path, str) else None
    if steps and steps != finding.steps and all(each.path != format_path(steps) for each in finding.evidence):
        value = value_at(record, steps)
        text = shorten(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        finding.evidence += (Evidence(f"{format_path(steps)} says: {text}", format_path(steps)),)


def _is_blank(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and value.strip().lower() in ("", "null"))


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
        return Finding(absent, issue, suggestion=or_null(proposal.suggested), missing=True)
    if steps is None:
        raise Untrusted(f"the record has no field {proposal.path!r:.200}")
    inner, current, suggested = _narrow(value_at(record, steps), proposal.current, proposal.suggested)
    steps += inner
    own = value_at(record, steps)
    suggested = _typed_suggestion(own, current, suggested, proposal.flat, issue)
    return Finding(steps, issue, current=own, suggestion=or_null(suggested))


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
