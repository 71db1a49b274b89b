"""Cases from a curator's own decisions."""

from typing import Any

from reviewfleet.curation.apply import agreed_value
from reviewfleet.curation.decisions import Decision
from reviewfleet.curation.finder import Refused
from reviewfleet.evaluation.cases import Case


def by_field(decisions: list[Decision]) -> dict[tuple[str, str], list[Decision]]:
    fields: dict[tuple[str, str], list[Decision]] = {}
    for decision in decisions:
        fields.setdefault((decision.job_id, decision.path), []).append(decision)
    return fields


def case_from(record: dict[str, Any], wrong: Any, decisions: list[Decision]) -> Case | None:
    accepted = [decision for decision in decisions if decision.decision == "accept"]
    try:
        right = agreed_value(accepted) if accepted else wrong
    except Refused:
        return None
    first = (accepted or decisions)[0]
    kind = (first.issue_category or "other").partition(" ")[0].lower() if accepted else "rejected"
    return Case(
        id=f"{first.record}: {first.path}",
        record=record,
        path=first.path,
        wrong=wrong,
        right=right,
        kind=kind,
    )
