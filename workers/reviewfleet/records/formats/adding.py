"""What every format's additions share: new parents are made once, and the result is read back."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.additions import holds, is_empty, loosely_at, outermost, positions, put
from reviewfleet.records.formats.record_file import SIDE_EFFECTS, Change
from reviewfleet.records.paths import Steps, nearest, value_at, value_or_none
from reviewfleet.records.record import Record

Gathered = list[tuple[Change, list[Change]]]  # Each change, with those that it stands for.


def gathered(record: dict[str, Any], changes: Sequence[Change], *, repeats: bool) -> Gathered:
    """One record's changes, each to a field that exists or directly inside one. Raises InputError."""
    if all(nearest(record, change.steps)[1] for change in changes):
        return [(change, [change]) for change in changes]
    draft, seen = copy.deepcopy(record), set[Steps]()
    made: list[tuple[Steps, Change]] = []
    for change in sorted(changes, key=lambda change: positions(change.steps)):
        with change.attempt():
            if change.steps in seen:
                raise InputError("two changes are to the same value")
            seen.add(change.steps)
            made.append((put(draft, change.steps, change.plain_value(), repeats=repeats), change))
    roots, groups = {steps for steps, _ in made}, dict[Steps, list[Change]]()
    for steps, change in made:
        groups.setdefault(outermost(steps, roots), []).append(change)
    return [(replace(own[0], steps=root, value=value_at(draft, root)), own) for root, own in groups.items()]


def by_record(records: Sequence[Record], changes: Sequence[Change]) -> dict[int | None, list[Change]]:
    """By the record's position. Under None are those that fit no one record, for their format to refuse."""
    places: dict[object, int | None] = {}
    for at, record in enumerate(records):
        place = record.source and (record.source.line, record.source.steps)
        places[place] = None if place in places else at
    groups: dict[int | None, list[Change]] = {}
    for change in changes:
        groups.setdefault(places.get((change.source.line, change.source.steps)), []).append(change)
    return groups


def check_filled(before: Record, after: Record, changes: Sequence[Change]) -> None:
    """Raises InputError unless each gap reads as its new value, and the record's other keys are still there."""
    outer = {change.steps[:depth] for change in changes for depth in range(len(change.steps))}
    kept = {key for key in before.data if key[:1] != "@"} - {change.steps[0] for change in changes}
    for change in (each for each in changes if each.steps not in outer):
        if is_empty(value_or_none(before.data, change.steps)) and not is_empty(change.value):
            if not holds(loosely_at(after.data, change.steps), change.value):
                raise change.refusal("it would not be read back as this value; add it by hand")
            if not kept <= after.data.keys():
                raise change.refusal(SIDE_EFFECTS)
