"""Finds a value that belongs to another field, as when a row's columns have shifted.

Example: "Ministry of Works" as a topic, where 30 records have it as their publisher.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.cells import Cell
from reviewfleet.catalogue.fields import FieldIndex, FieldStats
from reviewfleet.checks.common.counts import known_cells, other_field, quoted
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import FORMATTING

_MOST_HOMES = 50  # A value that is usual in more fields belongs to none of them.


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    fields = context.index.fields.by_name
    strays = {
        cell.steps: (cell, home)
        for cell, field in known_cells(record, context)
        if field.is_coded
        and field.count(cell.text) <= 2
        and (home := _home(cell, field, context.index.fields))
    }
    for row in context.rows(record) if strays else ():
        moved = [strays[cell.steps] for cell in row.values() if cell.steps in strays]
        for cell, home in moved:
            # Alone, it may only be a value that suits both fields.
            is_shift = home in row and (
                row[home].steps in strays
                or (fields[home].is_coded and fields[home].count(row[home].text) == 1)
            )
            yield _stray(cell, home, fields, is_shift)
        for home, cell in {home: cell for cell, home in moved}.items():
            if (there := row.get(home)) and there.text != cell.text and fields[home].count(there.text) == 1:
                yield _displaced(there, cell, fields)


def _home(cell: Cell, field: FieldStats, index: FieldIndex) -> str | None:
    """The field where the value is usual, if that has no other value in common with this one."""
    homes = index.derived(_homes).get(cell.text, [])
    for name in homes if len(homes) <= _MOST_HOMES else ():
        if index.by_name[name].usual.keys() & field.usual.keys() <= {cell.text}:
            return name
    return None


def _homes(index: FieldIndex) -> dict[str, list[str]]:
    """The fields in which each value is usual."""
    homes = defaultdict(list)
    for name, field in index.by_name.items():
        for text, count in field.usual.items():
            if count >= 5:
                homes[text].append(name)
    return homes


def _stray(cell: Cell, home: str, fields: dict[str, FieldStats], is_shift: bool) -> Finding:
    return Finding(
        cell.steps,
        f"The value belongs in '{home}'.",
        current=cell.value,
        sure=is_shift and " " in cell.text,
        category=FORMATTING,
        severity=4,
        evidence=(_usual_in(home, cell, fields),),
    )


def _displaced(cell: Cell, stray: Cell, fields: dict[str, FieldStats]) -> Finding:
    return Finding(
        cell.steps,
        "The value that belongs here stands in another field, so the record's values may have shifted.",
        current=cell.value,
        suggestion=stray.value,
        guess=True,
        sure=" " in stray.text and fields[cell.field].is_coded,
        category=FORMATTING,
        severity=4,
        evidence=(other_field(stray), _usual_in(cell.field, stray, fields)),
    )


def _usual_in(home: str, cell: Cell, fields: dict[str, FieldStats]) -> Evidence:
    return Evidence(f"{fields[home].count(cell.text):,} records have {quoted(cell.text)} in '{home}'.")
