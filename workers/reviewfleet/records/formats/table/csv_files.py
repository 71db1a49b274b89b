"""CSV and TSV: one record per row. A correction replaces the bytes of its cell and no others."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import WORKBOOKS, Encoding
from reviewfleet.records.formats import Change, LineError, type_of, whole
from reviewfleet.records.formats.splicing import Original, respelled
from reviewfleet.records.formats.table.csv_rows import Cell, Row, delimiter_of, rows
from reviewfleet.records.formats.table.fields import Fields
from reviewfleet.records.formats.table.header import SAMPLE_ROWS, Header, filled, new_text
from reviewfleet.records.formats.table.shape import Shape, shape_of
from reviewfleet.records.formats.written import Escapes, Written
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record, record_at
from reviewfleet.records.text import one_line_end

_NUMBER = re.compile(r"[-+][\d\s.,%]*(?:[eE][-+]?\d+)?")
_FENCE = re.compile(r"```\w*")  # Left round a table copied from a chat or a README.
_QUOTES = Escapes(re.compile('""'), lambda _: '"')
_IN_QUOTES = Escapes(re.compile(r'""|\r\n?'), lambda escape: '"' if escape == '""' else "\n")
_SPLIT_FORMULA = re.compile(r"[,;\t]\s*[-+=@]")
_CALL = re.compile(r"[|!]|\w\(")


class _Table:
    def __init__(self, raw: bytes, name: str, encoding: Encoding) -> None:
        self.file = Original(raw, encoding)
        self.text = self.file.text
        if raw.startswith(WORKBOOKS):
            raise InputError("this is not text; if it is a workbook, save it as .xlsx or as CSV")
        self.delimiter = delimiter_of(self.text, _usual(name))
        rest = rows(self.text, self.delimiter)
        first = next((row for row in rest if row.problem or _has_text(row)), None)
        if first is None:
            raise InputError("the file has no rows")
        sample = [first, *islice(rest, SAMPLE_ROWS)]
        texts = [filled(cell.text for cell in row.cells) for row in sample]
        shape = shape_of(texts, encoding.two_columns) if any(texts) else Shape(1, {})
        if broken := next((row for row in sample[: shape.start] if row.problem), None):
            raise InputError(f"the header can't be read: on line {broken.line}, {broken.problem}")
        self._header_row = sample[min(shape.start, len(sample) - 1) if shape.fields else shape.start - 1]
        self._width = max(len(self._header_row.cells), max(shape.names, default=0) + 1)
        # Where the header is typed as "a, b", that space belongs to the delimiter.
        later = self._header_row.cells[1:]
        self.spaced = bool(later) and all(self.text.startswith(" ", cell.start) for cell in later)
        self.header, self.fields = Header(shape.names), None
        self.rows: Iterable[Row] = (
            row for row in chain(sample[shape.start :], rest) if row.problem or _has_text(row)
        )
        if shape.fields:
            self.rows = list(self.rows)
            if broken := next((row for row in self.rows if row.problem), None):
                raise LineError(broken.line, str(broken.problem))
            self.fields = Fields(((row.line, self._values(row)) for row in self.rows), shape.fields)

    def record(self, row: Row) -> dict[str, str]:
        if row.problem:
            raise InputError(row.problem)
        values, width = self._values(row), self._width
        if values and max(values) >= width:
            raise InputError(
                f"this row has {max(values) + 1} cells, but the header on line {self._header_row.line} has {width}; "
                f"put quotes round any value that holds {self.delimiter!r}, or name the extra column"
            )
        return self.header.record(values)

    def column_of(self, change: Change) -> int:
        return self.fields.place_of(change)[1] if self.fields else self.header.column_of(change)

    def _values(self, row: Row) -> dict[int, str]:
        values = filled(one_line_end(cell.text) for cell in row.cells)
        if self.spaced:
            values |= {
                at: text.removeprefix(" ") for at, text in values.items() if at and not row.cells[at].quoted
            }
        return values


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    table = _Table(whole(stream), name, encoding)
    if table.fields:
        yield record_at(Source(name, table.fields.line), table.fields.record)
        return
    source = None
    for row in table.rows:
        source = Source(name, row.line)
        try:
            yield record_at(source, table.record(row))
        except InputError as error:
            yield bad_record(source, str(error))
    if source is None:
        raise InputError("there are no rows under the header")


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    table = _Table(original, name, encoding)
    wanted: dict[int | None, list[Change]] = {}
    for change in changes:
        line = table.fields.place_of(change)[0] if table.fields else change.source.line
        wanted.setdefault(line, []).append(change)
    splices = []
    for row in table.rows:
        here = wanted.pop(row.line, [])
        try:
            table.record(row)  # Every row: a column without a heading is named where it is first filled.
        except InputError as error:
            if here and not table.fields:
                raise here[0].refusal(str(error)) from None
        count = len(row.cells)
        for column, change in sorted({table.column_of(change): change for change in here}.items()):
            end = row.cells[-1].end
            cell = row.cells[column] if column < len(row.cells) else Cell(end, end, "", False)
            padding = table.delimiter * (column + 1 - count)  # A short row stops before this cell.
            count = max(count, column + 1)
            old = table.text[cell.start : cell.end]
            text = _written(change, cell, old, table.delimiter)
            if column and table.spaced and not cell.quoted and (old[:1] in ("", " ") or text[:1] == " "):
                padding += " "
            splices.append((cell.start, cell.end, padding + text))
    for missing in wanted.values():
        raise missing[0].refusal("no row starts on that line")
    result = table.file.spliced(splices)
    if (other := delimiter_of(Original(result, encoding).text, _usual(name))) != table.delimiter:
        raise InputError(
            f"{name}: after these changes its cells would seem to be separated by {other!r}, and not by "
            f"{table.delimiter!r}; edit it by hand, or make sep={table.delimiter} its first line"
        )
    return result


def _usual(name: str) -> str:
    return "\t" if type_of(name) == ".tsv" else ","


def _written(change: Change, old: Cell, written: str, delimiter: str) -> str:
    text = new_text(change)
    if _is_formula(text.lstrip(), old.text.lstrip()):
        raise change.refusal(
            f"a spreadsheet would run a value that starts with {text.lstrip()[0]!r} as a formula"
        )
    if old.quoted:
        start, end = written.index('"') + 1, written.rindex('"')
        newline = "\r\n" if "\r\n" in written else "\n"
        inside = respelled(
            written[start:end], _IN_QUOTES, text, lambda new: new.replace('"', '""').replace("\n", newline)
        )
        return written[:start] + inside + written[end:]
    # Other delimiters are quoted too: a spreadsheet in another locale splits on them.
    if (
        any(sign in text for sign in (delimiter, "\n"))
        or ('"' in text and ('"' not in written or text.lstrip().startswith('"')))
        or _SPLIT_FORMULA.search(text)
    ):
        return '"' + text.replace('"', '""') + '"'
    return text


def _is_formula(new: str, old: str) -> bool:
    """CSV has no way to mark a cell as text. A list that already began with a dash may keep it."""
    if not new.startswith(("=", "+", "-", "@")) or _NUMBER.fullmatch(new):
        return False
    return new[0] == "=" or new[:2] != old[:2] or _CALL.search(new) is not None


def _has_text(row: Row) -> bool:
    if len(row.cells) == 1 and _FENCE.fullmatch(row.cells[0].text):
        return False
    return any(cell.text.strip() for cell in row.cells)


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        self._table = _Table(original, name, encoding)
        self.text = self._table.text
        self._rows: dict[int | None, Row] = {row.line: row for row in self._table.rows}
        for row in self._rows.values():
            with suppress(InputError):
                self._table.record(row)  # Names the columns that have no heading.

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        fields = self._table.fields
        line, column = fields.find(steps) if fields else (source.line, self._table.header.find(steps))
        cells = self._rows[line].cells
        if column is None or column >= len(cells):
            at = cells[0].start if column is None else cells[-1].end
            return Written(at, at)
        cell = cells[column]
        if cell.quoted:
            return Written(self.text.index('"', cell.start) + 1, self.text.rindex('"', 0, cell.end), _QUOTES)
        return Written(cell.start + bool(column and self._table.spaced and cell.text[:1] == " "), cell.end)
