"""What CSV files and sheets share: rows as records, and the cell of each field."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from reviewfleet.records.formats.record_file import Change
from reviewfleet.records.formats.table.lists import flattened
from reviewfleet.records.formats.table.shape import Filled, Shape
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record, record_at
from reviewfleet.records.text import one_line_end

_EXAMPLES = 200  # So many cells show how a column writes its lists.

Place = tuple[int, int]  # The line from 1, and the column from 0.


class Row(NamedTuple):
    line: int
    texts: Filled
    cells: Any  # As its format has them, by column.
    problem: str | None = None


def table_of(shape: Shape, rows: Iterable[Row]) -> "Table | Fields":
    """`rows` are those of data. They are read once, as they are needed."""
    return Fields(list(rows), *shape.fields) if shape.fields else Table(_Header(shape.names), rows)


class Table(NamedTuple):
    """A record in each row."""

    header: "_Header"
    rows: Iterable[Row]

    def entries(self, file: str, steps: Steps = ()) -> Entries:
        for row in self.rows:
            source = Source(file, row.line, steps)
            yield (
                bad_record(source, row.problem)
                if row.problem
                else record_at(source, self.header.record(row.texts))
            )

    def scan(self) -> Iterator[Row]:
        """A column without a heading is named where it is first filled, so `find` needs the rows before."""
        for row in self.rows:
            if not row.problem:
                self.header.record(row.texts)
            yield row

    def find(self, line: int | None, steps: Steps) -> tuple[int | None, int | None]:
        return line, self.header.find(steps)

    def cells(self, changes: Sequence[Change], no_row: str, width: int = 0) -> "Cells":
        """A field that no column has gets a new one, after the last that is used and after `width`."""
        wanted: dict[int | None, list[Change]] = {}
        for change in changes:
            wanted.setdefault(change.source.line, []).append(change)
        lists = {self.header.find(each.steps) for each in changes if isinstance(each.value, list | dict)}
        examples: dict[int | None, list[str]] = {column: [] for column in lists}
        found = []
        for row in self.scan():
            for column in lists & row.texts.keys():
                examples[column] += [row.texts[column or 0]] * (len(examples[column]) < _EXAMPLES)
            for change in wanted.pop(row.line, []):
                if row.problem:
                    raise change.refusal(row.problem)
                found.append((change, row))
        for missing in wanted.values():
            raise missing[0].refusal(no_row)
        cells = Cells([], {}, [])
        for change, row in found:
            if (column := self.header.column_of(change)) is None:
                column = self.header.extend(str(change.steps[0]), width)
                cells.headings[column] = replace(change, value=change.steps[0])
            cells.changed.append((flattened(change, examples.get(column, ())), row, column))
        return cells


class Cells(NamedTuple):
    """Where changes go. A name is written as if it were a change's value."""

    changed: list[tuple[Change, Row, int]]  # Each with its row and column.
    headings: dict[int, Change]  # Of new columns.
    rows: list[dict[int, Change]]  # New ones, to follow the last, by column.


class Fields:
    """One record: each row has a field's name in the left column, and its value in the right. Used like a `Table`."""

    def __init__(self, rows: list[Row], left: int, right: int) -> None:
        self._rows, self._left, self._right = rows, left, right
        self._places = [(row, column) for row in rows for column in sorted({*row.texts, right} - {left})]
        names, values = {}, {}
        for at, (row, column) in enumerate(self._places):
            name = row.texts.get(left, "").strip().removesuffix(":") if column == right else ""
            names[at] = name or f"cell {letters(column)}{row.line}"
            if column in row.texts:
                values[at] = row.texts[column]
        self._header = _Header(names)
        self._record = self._header.record(values)

    def entries(self, file: str, steps: Steps = ()) -> Entries:
        yield record_at(Source(file, self._rows[0].line if self._rows else 1, steps), self._record)

    def scan(self) -> Iterator[Row]:
        return iter(self._rows)

    def find(self, line: int | None, steps: Steps) -> Place:
        """The field's cell, or the record's first if it has no such field."""
        row, column = self._places[self._header.find(steps) or 0]
        return row.line, column

    def cells(self, changes: Sequence[Change], no_row: str, width: int = 0) -> Cells:
        cells = Cells([], {}, [])
        names = [row.texts[self._left].rstrip() for row in self._rows if self._left in row.texts]
        colon = ":" if names and all(name.endswith(":") for name in names) else ""
        for change in (flattened(each, ()) for each in changes):
            if (at := self._header.column_of(change)) is not None:
                cells.changed.append((change, *self._places[at]))
            else:
                name = replace(change, value=f"{change.steps[0]}{colon}")
                cells.rows.append({self._left: name, self._right: change})
        return cells


class _Header:
    """A distinct key for every column, so that a blank or repeated heading loses no cell."""

    def __init__(self, row: Filled) -> None:
        self._keys: dict[int, str] = {}
        self._columns: dict[str, int] = {}
        self._repeats: dict[str, int] = {}
        names = {column: " ".join(text.split()) for column, text in row.items()}
        self._written = set(names.values())
        for column, name in names.items():
            self._add(column, name, taken=name in self._columns)

    def record(self, row: Filled) -> dict[str, str]:
        for column in row:
            if column not in self._keys:
                name = f"column {letters(column)}"
                self._add(column, name, taken=name in self._written)
        return {self._keys[column]: text for column, text in row.items()}

    def find(self, steps: Steps) -> int | None:
        return self._columns.get(str(steps[0])) if steps else None

    def column_of(self, change: Change) -> int | None:
        if len(change.steps) != 1:
            raise change.refusal("a cell holds one value, with no fields inside it")
        return self.find(change.steps)

    def extend(self, key: str, width: int) -> int:
        self._add(column := max(width, max(self._keys, default=-1) + 1), key, taken=False)
        return column

    def _add(self, column: int, name: str, taken: bool) -> None:
        key = name
        while taken:
            self._repeats[name] = self._repeats.get(name, 1) + 1
            key = f"{name} ({self._repeats[name]})"
            taken = key in self._written or key in self._columns
        self._keys[column], self._columns[key] = key, column


def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def filled(texts: Iterator[str]) -> dict[int, str]:
    return {column: text for column, text in enumerate(texts) if text and not text.isspace()}


def new_text(change: Change) -> str:
    value = change.value
    if isinstance(value, bool):
        return str(value).upper()
    text = "" if value is None else one_line_end(str(value))
    if any("\ud800" <= char <= "\udfff" or char == "\0" for char in text):
        raise change.refusal("the new value is not valid text")
    return text
