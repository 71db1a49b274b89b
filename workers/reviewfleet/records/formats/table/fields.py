"""A table that is one record: each row has a field's name, and then its value."""

from collections.abc import Iterable

from reviewfleet.records.formats import Change
from reviewfleet.records.formats.table.header import Filled, Header, letters
from reviewfleet.records.paths import Steps

Place = tuple[int, int]  # The row from 1, and the column from 0.


class Fields:
    def __init__(self, rows: Iterable[tuple[int, Filled]], columns: tuple[int, int]) -> None:
        left, right = columns
        self._places: list[Place] = []
        names, values = {}, {}
        for number, row in rows:
            for column in sorted({*row, right} - {left}):
                at = len(self._places)
                name = row.get(left, "").strip().removesuffix(":") if column == right else ""
                names[at] = name or f"cell {letters(column)}{number}"
                if column in row:
                    values[at] = row[column]
                self._places.append((number, column))
        self._header = Header(names)
        self.record = self._header.record(values)
        self.line = self._places[0][0] if self._places else 1

    def find(self, steps: Steps) -> Place:
        """The field's cell, or the record's first if it has no such field."""
        return self._places[self._header.find(steps) or 0]

    def place_of(self, change: Change) -> Place:
        if len(change.steps) != 1 or self._header.find(change.steps) is None:
            raise change.refusal("the table has no row for that field")
        return self.find(change.steps)
