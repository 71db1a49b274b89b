"""Where a field, or a passage of it, stands in its file: line and column, or sheet and cell."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records import formats
from reviewfleet.records.compression import unpacked
from reviewfleet.records.encoding import ADVICE, encoding_of
from reviewfleet.records.formats.table.table import letters
from reviewfleet.records.formats.written import Alignment, Lines, SheetCell
from reviewfleet.records.paths import Steps, value_at
from reviewfleet.records.record import Source

_LINE_END = re.compile(r"\r?\r?\n|\r")


@dataclass(frozen=True)
class Location:
    """Lines and columns count from 1, in characters, and the end is after the last. A sheet's line is its row."""

    file: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    sheet: str | None = None

    @property
    def cell(self) -> str:
        return f"{letters(self.column - 1)}{self.line}"

    def to_json(self) -> dict[str, Any]:
        if self.sheet is not None:
            return {"file": self.file, "sheet": self.sheet, "cell": self.cell}
        return {name: value for name, value in vars(self).items() if name != "sheet"}

    def __str__(self) -> str:
        place = f"{self.line}:{self.column}" if self.sheet is None else f"{self.sheet}!{self.cell}"
        return f"{self.file}:{place}"


class Locator:
    """Finds places in one file, which it parses once. Raises InputError if that is not the file that was read."""

    def __init__(self, file: str, encoding: str | None = None, two_columns: str | None = None) -> None:
        try:
            raw = unpacked(Path(file).read_bytes())
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}") from None
        self._file = formats.parsed(raw, file, encoding_of(raw, encoding, two_columns))
        self._alignments: dict[tuple[int, int], Alignment] = {}

    def locate(
        self, source: Source, record: dict[str, Any], steps: Steps, span: tuple[int, int] | None = None
    ) -> Location:
        """`span` is a stretch of the field's text. A field that is missing is placed at what should hold it."""
        try:
            written = self._file.find(source, record, steps)
        except UnicodeError:
            raise InputError(
                f"{source.file}: its text is not valid {self._file.encoding.name}; {ADVICE}"
            ) from None
        except (LookupError, ValueError):
            raise InputError(f"{source}: the file has changed since it was read") from None
        if isinstance(written, SheetCell):
            row, column = written.row, written.column + 1
            return Location(self._file.name, row, column, row, column + 1, written.sheet)
        start, end = written.start, written.end
        if span:
            if (start, end) not in self._alignments:
                self._alignments[start, end] = Alignment(self._file.text, written, value_at(record, steps))
            start, end = self._alignments[start, end].span(*span)
        return Location(self._file.name, *self._lines.point(start), *self._lines.point(end))

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self._file.text, _LINE_END)
