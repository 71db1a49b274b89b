"""A pandas DataFrame as records. pandas is never imported here: whoever has a frame has imported it."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeGuard

from reviewfleet.errors import InputError
from reviewfleet.records.marks import distinct_keys
from reviewfleet.records.record import UNTITLED, BadRecord, Record, as_record

if TYPE_CHECKING:
    from pandas import DataFrame


def is_frame(value: object) -> TypeGuard["DataFrame"]:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def is_series(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def records_from(given: object) -> list[Record | BadRecord]:
    """One for each row of a frame, or for each dict or JSON string. Raises InputError if it is neither."""
    if is_frame(given):
        return [_row(row, f"row {name!r}") for name, row in zip(given.index, _rows(given), strict=True)]
    if hasattr(given, "columns"):
        raise InputError(
            f"only pandas' tables can be read, and this one is from {type(given).__module__.partition('.')[0]};"
            " convert it to a pandas DataFrame, or to a list of dicts"
        )
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"give a DataFrame or a list of records, not a value of type {type(given).__name__}")
    return [_checked(each, f"records[{at}]") for at, each in enumerate(given)]


def column_keys(frame: "DataFrame") -> list[str]:
    """As a spreadsheet's headings are read."""
    parts = (name if isinstance(name, tuple) else (name,) for name in frame.columns)
    return list(distinct_keys([": ".join(filter(None, map(str, each))) for each in parts]))


def _rows(frame: "DataFrame") -> Iterator[dict[str, Any]]:
    """A named index is a field too, since it is often the identifier. Empty cells are left out, as in a file."""
    keys = column_keys(frame)
    levels = {str(name): at for at, name in enumerate(frame.index.names) if name and str(name) not in keys}
    columns = [frame.index.get_level_values(at).to_series() for at in levels.values()]
    columns += [frame.iloc[:, at] for at in range(len(keys))]
    cells = [
        [
            None if is_empty else _as_in_a_file(cell)
            for cell, is_empty in zip(each.tolist(), each.isna(), strict=True)
        ]
        for each in columns
    ]
    for at in range(len(frame)):
        yield {key: own[at] for key, own in zip([*levels, *keys], cells, strict=True) if own[at] is not None}


def _as_in_a_file(cell: Any) -> Any:
    """One empty cell turns a column of years into floats. A column that JSON has no type for must not fail every row."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else str(cell) if math.isinf(cell) else cell
    return str(cell) if type(cell).__name__ in ("Period", "Timedelta", "Interval") else cell


def _row(metadata: dict[str, Any], place: str) -> Record | BadRecord:
    record = _checked(metadata, place)
    return replace(record, label=place) if record.label == UNTITLED else record


def _checked(metadata: object, place: str) -> Record | BadRecord:
    try:
        return as_record(metadata)
    except InputError as error:
        return BadRecord(place, None, f"{place}: {error}")
