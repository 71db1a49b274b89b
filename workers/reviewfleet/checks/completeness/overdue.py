"""Finds a record that has missed at least one whole update, going by the frequency that it states.

Example: "monthly", and last changed two years ago.
"""

from collections.abc import Iterator
from datetime import date
from typing import Any

from reviewfleet.checks.common.counts import quoted
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT
from reviewfleet.records.concepts import Described
from reviewfleet.records.concepts.dates import read_date
from reviewfleet.records.concepts.routes import follow
from reviewfleet.records.concepts.values import texts_at
from reviewfleet.records.paths import format_path, value_at
from reviewfleet.records.vocabularies.file_formats import format_of
from reviewfleet.records.vocabularies.frequencies import frequencies

_GRACE = 30  # Days.
_LEAST_RECORDS = 20
_ISSUE = (
    "The record is overdue by its own frequency: the data is stale, or the frequency or the date is wrong."
)


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    described, sort = context.described(record), context.sort(record)
    stated = described.values("frequency")
    if len(stated) != 1 or not (frequency := frequencies().term(stated[0].text)) or not frequency.days:
        return
    changes = [(days.last, each) for each in described.values("modified") if (days := read_date(each.text))]
    if not changes:
        return
    last, changed = max(changes, key=lambda each: each[0])
    last, allowed = max([last, *_files_changed(described)]), frequency.days + max(frequency.days, _GRACE)
    if (context.today - last).days <= allowed:
        return
    # In an old copy of a catalogue every record looks overdue, and behind a service the data changes unseen.
    is_copy = (
        sort.records >= _LEAST_RECORDS
        and (date.fromisoformat(sort.newest or str(last)) - last).days <= allowed
    )
    formats = (format_of(each.text) for each in described.values("format"))
    path = format_path(stated[0].steps)
    yield Finding(
        changed.steps,
        _ISSUE,
        current=changed.value,
        sure=not is_copy and not any(each and each.is_service for each in formats),
        category=CONFLICT,
        evidence=(
            Evidence(f"{path} says {quoted(stated[0].text)}, and the last change was on {last}.", path),
        ),
        cause=_ISSUE,
    )


def _files_changed(described: Described) -> Iterator[date]:
    for steps in described.distributions:
        if isinstance(node := value_at(described.record, steps), dict):
            places = follow(node, "modified|lastModified|dateModified|updated|issued|created")
            yield from (
                days.last for place in places for each in texts_at(*place) if (days := read_date(each.text))
            )
