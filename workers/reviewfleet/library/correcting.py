"""The sure, exact fixes, made in a copy of the caller's own objects. All else in them keeps its value and type."""

import copy
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from reviewfleet.errors import InputError
from reviewfleet.findings.edits import applied, are_apart
from reviewfleet.findings.finding import Finding
from reviewfleet.records.additions import positions, rooted
from reviewfleet.records.frames import column_keys, is_frame
from reviewfleet.records.paths import Steps, format_path
from reviewfleet.records.record import Record
from reviewfleet.records.values import plain_record
from reviewfleet.report.diagnostics import Checked

if TYPE_CHECKING:
    from pandas import DataFrame, Series


def corrected(checked: Sequence[Checked], given: Any) -> tuple[Any, list[str]]:
    """The copy, and a reason for each fix that is not in it. With nothing `given`, the records came from files."""
    refusals: list[str] = []
    if is_frame(given):
        return _corrected_frame(checked, given, refusals), refusals
    copies = []
    for at, result in enumerate(checked):
        if not isinstance(record := result.record, Record):
            copies += [given[at]] if given else []
            continue
        original = given[at] if given else record.data
        fixed = _fixed(
            copy.deepcopy(record.data if isinstance(original, str) else original), result, refusals
        )
        if isinstance(original, str):
            fixed = original if fixed == record.data else json.dumps(fixed, ensure_ascii=False)
        copies.append(fixed)
    return copies, refusals


def _fixed(original: Any, result: Checked, refusals: list[str]) -> Any:
    by_field: dict[Steps, list[Finding]] = defaultdict(list)
    for finding in result.sure:
        if finding.fix == "exact":
            by_field[finding.steps].append(finding)
    outer = {steps[:depth] for steps in by_field for depth in range(1, len(steps))}
    for steps in sorted(by_field, key=positions):
        try:
            if steps in outer:
                raise InputError("another fix is inside this value")
            original = _replaced(original, steps, _agreed(by_field[steps]))
        except InputError as error:
            refusals.append(f"{result.record.label}, {format_path(steps)} ({error})")
    return original


def _agreed(findings: list[Finding]) -> Any:
    first, edits = findings[0], sorted({edit for each in findings for edit in each.edits})
    if len(findings) > 1 and all(each.edits for each in findings) and are_apart(edits):
        return applied(first.current, edits)
    if any(each.suggested != first.suggested for each in findings[1:]):
        raise InputError("two fixes change the same words")
    return first.suggested


def _replaced(node: Any, steps: Steps, value: Any) -> Any:
    """Only what lies on the path is copied."""
    if not steps:
        if not isinstance(node, str | int | float | list | dict) and _plain(node) is not None:
            raise InputError(f"it would change the value's type from {type(node).__name__}")
        return copy.deepcopy(value)
    step = steps[0]
    if isinstance(node, Mapping) and step in node:
        return {**node, step: _replaced(node[step], steps[1:], value)}
    plain = _plain(node) if not isinstance(node, Mapping) else {}
    if isinstance(plain, list) and isinstance(step, int) and step < len(plain):
        return _like(node, [*node[:step], _replaced(node[step], steps[1:], value), *node[step + 1 :]])
    (_, *rest), added = rooted({"": plain}, ("", *steps), value)
    if not rest:
        return added
    return {**node, step: added} if isinstance(node, Mapping) else _like(node, [*node, added])


def _like(sequence: Any, items: list[Any]) -> Any:
    if isinstance(sequence, list | tuple):
        return tuple(items) if isinstance(sequence, tuple) else items
    import numpy  # A frame that was read from Parquet holds its lists as arrays.

    return numpy.fromiter(items, dtype=object, count=len(items))


def _plain(value: Any) -> Any:
    return plain_record({"": value})[""]


def _corrected_frame(checked: Sequence[Checked], frame: "DataFrame", refusals: list[str]) -> "DataFrame":
    frame, keys = frame.copy(), column_keys(frame)
    columns = {key: frame.iloc[:, at] for at, key in enumerate(keys)}
    cells: dict[str, dict[int, Any]] = defaultdict(dict)
    for at, result in enumerate(checked):
        for key, value in _new_cells(result, columns, at, refusals):
            cells[key][at] = value
    for key, values in cells.items():
        column = _with_categories(columns[key], values)
        items = [values.get(at, cell) for at, cell in enumerate(column.tolist())]
        fixed: Any = type(column)(items, frame.index, dtype=column.dtype)
        frame.isetitem(keys.index(key), fixed)
    return frame


def _new_cells(
    result: Checked, columns: dict[str, "Series[Any]"], at: int, refusals: list[str]
) -> Iterator[tuple[str, Any]]:
    if not any(each.fix == "exact" for each in result.sure):
        return
    assert isinstance(result.record, Record)
    row = result.record.data | {key: column.iloc[at : at + 1].tolist()[0] for key, column in columns.items()}
    for key, value in _fixed(row, result, refusals).items():
        if key in row and value is row[key]:
            continue
        if key not in columns:
            why = "it is in the index" if key in result.record.data else "the frame has no such column"
            refusals.append(f"{result.record.label}, {key} ({why})")
        elif not _can_hold(columns[key], value):
            refusals.append(f"{result.record.label}, {key} (a column of {columns[key].dtype} can't hold it)")
        else:
            yield key, value


def _can_hold(column: "Series[Any]", value: Any) -> bool:
    dtype = column.cat.categories.dtype if column.dtype == "category" else column.dtype
    with suppress(TypeError, ValueError, OverflowError):
        return bool(_plain(type(column)([value], dtype=dtype).iloc[0]) == _plain(value))
    return False


def _with_categories(column: "Series[Any]", values: dict[int, Any]) -> "Series[Any]":
    """A new category stands beside the one that it corrects, since their order may mean something."""
    if column.dtype != "category":
        return column
    categories = list(column.cat.categories)
    for at, value in values.items():
        if value is not None and value not in categories:
            old = column.iloc[at]
            categories.insert(categories.index(old) if old in categories else len(categories), value)
    return column.cat.set_categories(categories)
