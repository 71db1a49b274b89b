"""CSV and TSV: one record per row. A correction replaces the bytes of its cell and no others."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import BinaryIO

from reviewfleet.errors import InputError
from reviewfleet.records.formats import Change
from reviewfleet.records.formats.encoding import mended
from reviewfleet.records.formats.table.csv_rows import Cell, Row, delimiter_of, rows
from reviewfleet.records.formats.table.header import (
    SAMPLE_ROWS,
    Header,
    filled,
    header_index,
    new_text,
    one_line_end,
    refusal,
)
from reviewfleet.records.limits import MAX_DOCUMENT_BYTES
from reviewfleet.records.record import BadRecord, Record, Source, bad_record, record_at

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_NUMBER = re.compile(r"[-+][\d\s.,%]*(?:[eE][-+]?\d+)?")
_FENCE = re.compile(r"```\w*")  # Left round a table copied from a chat or a README.
_CALL = re.compile(r"[|!]|\w\(")


class _Table:
    def __init__(self, raw: bytes, name: str) -> None:
        if len(raw) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"the file is larger than the limit of {MAX_DOCUMENT_BYTES // 2**20} MB; split it"
            )
        self.mark, self._encoding = _encoding(raw)
        # Windows-1252 bytes pass through as escapes, so they are written back as they came.
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "strict"
        try:
            self.text = raw[len(self.mark) :].decode(self._encoding, self._errors)
        except UnicodeError:
            raise InputError("its text is damaged; save it as UTF-8") from None
        if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError("this is not text; if it is a workbook, save it as .xlsx or as CSV")
        if "\0" in self.text:
            line = self.text.count("\n", 0, self.text.index("\0")) + 1
            raise InputError(f"line {line} holds a NUL character, so the file is damaged or is not text")
        self.delimiter = delimiter_of(self.text, "\t" if name.lower().endswith(".tsv") else ",")
        rest = rows(self.text, self.delimiter)
        first = next((row for row in rest if row.problem or _has_text(row)), None)
        if first is None:
            raise InputError("the file has no rows")
        sample = [first, *islice(rest, SAMPLE_ROWS)]
        texts = [filled(cell.text for cell in row.cells) for row in sample]
        index = header_index(texts) if any(texts) else 0
        if broken := next((row for row in sample[: index + 1] if row.problem), None):
            raise InputError(f"the header can't be read: on line {broken.line}, {broken.problem}")
        self._header_row = sample[index]
        # Where the header is typed as "a, b", that space belongs to the delimiter.
        later = sample[index].cells[1:]
        self.spaced = bool(later) and all(self.text.startswith(" ", cell.start) for cell in later)
        self.header = Header(_values(sample[index]))
        self.rows = (row for row in chain(sample[index + 1 :], rest) if row.problem or _has_text(row))

    def record(self, row: Row) -> dict[str, str]:
        if row.problem:
            raise InputError(row.problem)
        values, width = _values(row), len(self._header_row.cells)
        if values and max(values) >= width:
            raise InputError(
                f"this row has {max(values) + 1} cells, but the header on line {self._header_row.line} has {width}; "
                f"put quotes round any value that holds {self.delimiter!r}, or name the extra column"
            )
        if self.spaced:
            values |= {
                at: text.removeprefix(" ") for at, text in values.items() if at and not row.cells[at].quoted
            }
        return self.header.record(values)

    def encoded(self, text: str) -> bytes:
        return self.mark + text.encode(self._encoding, self._errors)


def read(stream: BinaryIO, name: str) -> Iterator[Record | BadRecord]:
    try:
        table = _Table(stream.read(MAX_DOCUMENT_BYTES + 1), name)
    except InputError as error:
        yield bad_record(Source(name), str(error))
        return
    source = None
    for row in table.rows:
        source = Source(name, row.line)
        try:
            yield record_at(source, table.record(row))
        except InputError as error:
            yield bad_record(source, str(error))
    if source is None:
        yield bad_record(Source(name), "there are no rows under the header")


def rewrite(original: bytes, name: str, changes: Sequence[Change]) -> bytes:
    if not changes:
        return original
    try:
        table = _Table(original, name)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    wanted: dict[int | None, list[Change]] = {}
    for change in changes:
        wanted.setdefault(change.source.line, []).append(change)
    western = not table.mark and _NOT_UTF8.search(table.text) is not None
    pieces, position = [], 0
    for row in table.rows:
        here = wanted.pop(row.line, [])
        try:
            table.record(
                row
            )  # Every row, since a column without a heading is named where it is first filled.
        except InputError as error:
            if here:
                raise refusal(here[0], str(error)) from None
        count = len(row.cells)
        for column, change in sorted({table.header.column_of(change): change for change in here}.items()):
            end = row.cells[-1].end
            cell = row.cells[column] if column < len(row.cells) else Cell(end, end, "", False)
            padding = table.delimiter * (column + 1 - count)  # A short row stops before this cell.
            count = max(count, column + 1)
            if column and table.spaced:
                padding += " "
            pieces += [
                table.text[position : cell.start],
                padding,
                _written(change, cell, table.delimiter, western),
            ]
            position = cell.end
    for missing in wanted.values():
        raise refusal(missing[0], "no row starts on that line")
    return table.encoded("".join(pieces) + table.text[position:])


def _written(change: Change, old: Cell, delimiter: str, western: bool) -> str:
    text = new_text(change)
    if _is_formula(text.lstrip(), old.text.lstrip()):
        raise refusal(
            change, f"a spreadsheet would run a value that starts with {text.lstrip()[0]!r} as a formula"
        )
    if western:
        try:
            escaped = text.encode("cp1252").decode("utf-8", "surrogateescape")
            fits = mended(escaped) == text
        except (UnicodeError, InputError):
            fits = False
        if not fits:
            raise refusal(change, "Windows-1252 can't hold the new value; save the file as UTF-8")
        text = escaped
    if "\r\n" in old.text:
        text = text.replace("\n", "\r\n")
    # Other delimiters are quoted too: a spreadsheet in another locale splits on them.
    if (
        old.quoted
        or any(sign in text for sign in (delimiter, '"', "\n"))
        or re.search(r"[,;\t]\s*[-+=@]", text)
    ):
        return '"' + text.replace('"', '""') + '"'
    return text


def _is_formula(new: str, old: str) -> bool:
    """CSV has no way to mark a cell as text. A list that already began with a dash may keep it."""
    if not new.startswith(("=", "+", "-", "@")) or _NUMBER.fullmatch(new):
        return False
    return new[0] == "=" or new[:2] != old[:2] or _CALL.search(new) is not None


def _encoding(raw: bytes) -> tuple[bytes, str]:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return mark, encoding
    if len(raw) > 1 and (raw[0] == 0) != (raw[1] == 0):
        return b"", "utf-16-le" if raw[0] else "utf-16-be"
    return b"", "utf-8"


def _has_text(row: Row) -> bool:
    if len(row.cells) == 1 and _FENCE.fullmatch(row.cells[0].text):
        return False
    return any(cell.text.strip() for cell in row.cells)


def _values(row: Row) -> dict[int, str]:
    return filled(one_line_end(mended(cell.text)) for cell in row.cells)
