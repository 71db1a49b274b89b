"""Finds a date of issue or change that can't be true: one in the future, a computer's zero, or a change before the issue.

Example: created on 2021-03-04, and updated on 2020-11-30.
"""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT, INVALID
from reviewfleet.records.concepts import CONCEPTS, Value
from reviewfleet.records.concepts.dates import Days, is_written_as_date, read_date
from reviewfleet.records.paths import format_path

_ZEROS = (
    date(1, 1, 1),
    date(1899, 12, 30),
    date(1899, 12, 31),
    date(1900, 1, 1),
    date(1969, 12, 31),
    date(1970, 1, 1),
)
_ZONES = timedelta(days=1)  # Two clocks may be this far apart.


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    described = context.described(record)
    sound: dict[str, list[tuple[Value, Days]]] = {"issued": [], "modified": []}
    for concept, own in sound.items():
        for value in described.values(concept):
            days = read_date(value.text)
            if fault := _fault(value.text, days, context.today):
                issue = f"The {CONCEPTS[concept]} {fault}."
                yield Finding(
                    value.steps, issue, current=value.value, category=INVALID, severity=3, cause=issue
                )
            elif days:
                own.append((value, days))
    if all(sound.values()):
        (issued, earliest), (changed, latest) = (
            min(sound["issued"], key=_days),
            max(sound["modified"], key=_days),
        )
        has_clocks = ":" in issued.text or ":" in changed.text
        if earliest.first - latest.last > _ZONES * has_clocks:
            issue, path = (
                "The record was last changed before it was created or issued.",
                format_path(issued.steps),
            )
            other = Evidence(f"{path} says: {issued.text}", path)
            yield Finding(
                changed.steps, issue, current=changed.value, category=CONFLICT, evidence=(other,), cause=issue
            )


def _days(dated: tuple[Value, Days]) -> Days:
    return dated[1]


def _fault(text: str, days: Days | None, today: date) -> str:
    if not days:
        return "is no day of the calendar" if is_written_as_date(text) else ""
    if days.first == days.last and days.first in _ZEROS:
        return "is a computer's zero, and not a real date"
    return "is in the future" if days.first > today + _ZONES else ""
