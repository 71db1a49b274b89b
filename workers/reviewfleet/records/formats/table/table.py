"""What CSV files and sheets share: rows as records, and the cell of each field."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from reviewfleet.records.formats.record_file import Change
from reviewfleet.records.formats.table.shape import Filled, Shape
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record, record_at
from reviewfleet.records.text import one_line_end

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

    def cells(self, changes: Sequence[Change], no_row: str) -> Iterator[tuple[Change, Row, int]]:
        """Each change with its row and column."""
        wanted: dict[int | None, list[Change]] = {}
        for change in changes:
            wanted.setdefault(change.source.line, []).append(change)
        for row in self.scan():
            for change in wanted.pop(row.line, []):
                if row.problem:
                    raise change.refusal(row.problem)
                yield change, row, self.header.column_of(change, "the table has no such column")
        for missing in wanted.values():
            raise missing[0].refusal(no_row)


class Fields:
    """One record: each row has a field's name in the left column, and its value in the right. Used like a `Table`."""

    def __init__(self, rows: list[Row], left: int, right: int) -> None:
        self._rows = rows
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

    def cells(self, changes: Sequence[Change], no_row: str) -> Iterator[tuple[Change, Row, int]]:
        for change in changes:
            yield change, *self._places[self._header.column_of(change, "the table has no row for that field")]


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

    def column_of(self, change: Change, no_column: str) -> int:
        if len(change.steps) != 1 or (column := self.find(change.steps)) is None:
            raise change.refusal(no_column)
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
    if value is not None and not isinstance(value, str | int | float):
        raise change.refusal("a cell can't hold a list or an object")
    text = "" if value is None else one_line_end(str(value))
    if any("\ud800" <= char <= "\udfff" or char == "\0" for char in text):
        raise change.refusal("the new value is not valid text")
    return text
