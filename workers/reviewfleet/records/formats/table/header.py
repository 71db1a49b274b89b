"""What CSV files and sheets share: where the header is, and what each column is called."""

from collections.abc import Iterator, Mapping, Sequence

from reviewfleet.records.formats import Change
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import one_line_end

SAMPLE_ROWS = 50
Filled = Mapping[int, str]  # A row's cells that hold something, by column from 0.


def header_index(rows: Sequence[Filled]) -> int:
    """Which of the first rows is the header. Above it are titles and notes, which fill fewer cells."""
    counts = sorted(len(row) for row in rows if row)
    width = counts[-2] if len(counts) > 2 else counts[-1]  # One overfull row doesn't set the width.
    for index, row in enumerate(rows):
        if not row:
            continue
        stands_apart = index + 1 < len(rows) and not rows[index + 1]
        if len(row) >= width or (len(row) > 1 and 2 * len(row) >= width and not stands_apart):
            return index
    raise AssertionError("the widest row always qualifies")


class Header:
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

    def column_of(self, change: Change) -> int:
        if len(change.steps) != 1 or change.steps[0] not in self._columns:
            raise change.refusal("the table has no such column")
        return self._columns[str(change.steps[0])]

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
