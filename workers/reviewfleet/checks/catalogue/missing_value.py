"""Finds an empty field that nearly all comparable records fill, so that searches by it miss this one.

Example: no licence, where 998 of 1,000 records have one.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from reviewfleet.catalogue.cells import Cell, field_name
from reviewfleet.catalogue.fields import FieldIndex, owner
from reviewfleet.checks.common.counts import records_say
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.paths import Steps, value_at

_LEAST_OBJECTS = 40


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    index = context.index.fields
    if not (expected := index.derived(_expected)):
        return
    filled: defaultdict[Steps, list[Cell]] = defaultdict(list)
    for cell in context.cells(record):
        filled[owner(cell.steps)].append(cell)
    for steps, own in filled.items():
        usual, present = expected.get(field_name(steps), []), {cell.field for cell in own}
        lacking = [name for name in usual if name not in present]
        is_apart: dict[int, bool] = {}
        # An object that lacks most of them is of another sort, and not comparable.
        for name in lacking if len(lacking) * 2 <= len(usual) + 1 else ():
            without = index.objects[field_name(steps)] - index.by_name[name].objects
            if without not in is_apart:
                is_apart[without] = any(_marks_a_sort(cell, index, without) for cell in own)
            if not is_apart[without] and (finding := _missing(value_at(record, steps), steps, name, index)):
                yield finding


def _marks_a_sort(cell: Cell, index: FieldIndex, size: int) -> bool:
    """Whether the cell's field or value may be what sets a group of `size` objects apart."""
    field = index.by_name.get(cell.field)
    if field is None or size < 3:
        return False
    is_type = field.distinct <= 5 and field.objects >= 0.9 * index.objects.get(
        field_name(owner(cell.steps)), 0
    )
    return size / 2 <= field.count(cell.text) <= size if is_type else field.objects == size


def _expected(index: FieldIndex) -> dict[str, list[str]]:
    """The fields that nearly all objects fill, by the objects' name. A switch that is left out is off."""
    expected = defaultdict(list)
    for name, field in index.by_name.items():
        if field.objects >= _LEAST_OBJECTS and next(iter(field.kinds)) != "yes or no":
            above = field_name(owner(tuple(field.steps)))
            if field.objects >= 0.97 * index.objects[above]:
                expected[above].append(name)
    return expected


def _missing(node: dict[str, Any], steps: Steps, name: str, index: FieldIndex) -> Finding | None:
    field, total = index.by_name[name], index.objects[field_name(steps)]
    key = field.steps[len(owner(tuple(field.steps)))]
    assert isinstance(key, str)
    if isinstance(current := node.get(key), dict | list) and current:
        return None  # It is filled, in another form.
    things = "such entries" if steps else "records"
    evidence = [Evidence(f"{field.objects:,} of {total:,} {things} fill it.")]
    commonest = islice(field.usual.items(), 1)
    evidence += [records_say(count, text) for text, count in commonest if count * 2 > field.values]
    return Finding(
        (*steps, key),
        "The field is empty, though nearly all records fill it.",
        current=current,
        sure=field.objects >= 0.99 * total,
        category=MISSING,
        severity=3,
        missing=key not in node,
        evidence=tuple(evidence),
    )
