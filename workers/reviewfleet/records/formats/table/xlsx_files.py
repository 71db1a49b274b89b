"""Workbooks: the records of each visible sheet. A record's line is its row, and its step its sheet."""

import copy
import io
import logging
import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, dropwhile, islice
from typing import Any, BinaryIO
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change, whole
from reviewfleet.records.formats.table.fields import Fields, Place
from reviewfleet.records.formats.table.header import SAMPLE_ROWS, Header, new_text
from reviewfleet.records.formats.table.shape import Shape, shape_of
from reviewfleet.records.formats.table.xlsx_display import shown
from reviewfleet.records.formats.table.xlsx_editor import patched, shared_strings
from reviewfleet.records.formats.written import SheetCell
from reviewfleet.records.limits import MAX_DOCUMENT_BYTES
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record, record_at

logger = logging.getLogger(__name__)

_HARMLESS_BYTES = 32 * 2**20
_MAX_RATIO = 200  # Sheets shrink about tenfold in a zip; a bomb, a thousandfold.
_LAST_ROW = 2**20
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,15})?")


@dataclass(frozen=True)
class _Row:
    number: int
    cells: dict[int, Any]  # By column, from 0.
    texts: dict[int, str]


class _Table:
    """One sheet. Raises InputError if its layout is in doubt."""

    def __init__(self, sheet: Any, encoding: Encoding) -> None:
        rest = dropwhile(lambda row: not row.texts, _all_rows(sheet))
        sample = list(islice(rest, SAMPLE_ROWS))
        shape = shape_of([row.texts for row in sample], encoding.two_columns) if sample else Shape(0, {})
        self.header, self.fields = Header(shape.names), None
        self.rows: Iterable[_Row] = (row for row in chain(sample[shape.start :], rest) if row.texts)
        if shape.fields:
            self.rows = list(self.rows)
            self.fields = Fields(((row.number, row.texts) for row in self.rows), shape.fields)

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        if self.fields:
            yield self.fields.line, self.fields.record
        else:
            yield from ((row.number, self.header.record(row.texts)) for row in self.rows)

    def cells(self, wanted: dict[int | None, list[Change]]) -> Iterator[tuple[Change, _Row, int]]:
        """Each change with its row and column. Those that are found leave `wanted`."""
        if self.fields:
            rows = {row.number: row for row in self.rows}
            for change in wanted.pop(self.fields.line, []):
                number, column = self.fields.place_of(change)
                yield change, rows[number], column
            return
        for row in self.rows:
            self.header.record(row.texts)  # Names the columns that have no heading.
            yield from ((change, row, self.header.column_of(change)) for change in wanted.pop(row.number, []))


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    source = None
    with _workbook(whole(stream)) as sheets:
        others = (
            each.title for sheet in sheets[:1] for each in sheet.parent.worksheets if each not in sheets
        )
        if skipped := ", ".join(map(repr, others)):
            _say_skipped(name, skipped)
        for sheet in sheets:
            try:
                table = _Table(sheet, encoding)
            except InputError as error:
                source = Source(name, None, (sheet.title,))
                yield bad_record(source, str(error))
                continue
            for line, record in table.records():
                source = Source(name, line, (sheet.title,))
                yield record_at(source, record)
    if source is None:
        raise InputError("no visible sheet has rows under a header")


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    wanted: dict[Steps, dict[int | None, list[Change]]] = {}
    for change in changes:
        wanted.setdefault(change.source.steps, {}).setdefault(change.source.line, []).append(change)
    parts: dict[str, dict[Place, tuple[Change, bool]]] = {}
    with _workbook(original) as sheets:
        for sheet in (sheet for sheet in sheets if (sheet.title,) in wanted):
            for change, row, column in _Table(sheet, encoding).cells(wanted[sheet.title,]):
                number = column in row.texts and _stays_a_number(row.cells[column], new_text(change))
                parts.setdefault(sheet._worksheet_path, {})[row.number, column] = change, number
        for missing in chain.from_iterable(lines.values() for lines in wanted.values()):
            raise missing[0].refusal("the workbook has no such row")
        result = io.BytesIO()
        with ZipFile(io.BytesIO(original)) as old, ZipFile(result, "w") as new:
            new.comment = old.comment
            shared = cache(lambda: _shared_strings(original))
            for entry in old.infolist():
                data = old.read(entry)
                if entry.filename in parts:
                    data = patched(data, parts[entry.filename], shared)
                new.writestr(copy.copy(entry), data)
    return result.getvalue()


@cache  # One command may read a workbook several times.
def _say_skipped(name: str, sheets: str) -> None:
    logger.warning("%s: sheets that are hidden or hold only short notes are skipped: %s.", name, sheets)


def _shared_strings(raw: bytes) -> list[bytes]:
    reader: Any = ExcelReader(io.BytesIO(raw))
    reader.read_manifest()
    part = reader.package.find(SHARED_STRINGS)
    return shared_strings(reader.archive.read(part.PartName[1:])) if part else []


@contextmanager
def _workbook(raw: bytes) -> Iterator[list[Any]]:
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            "this workbook has a password or is an old .xls; save it as .xlsx without a password"
        )
    try:
        with ZipFile(io.BytesIO(raw)) as archive:
            # zipfile stops at an entry's declared size, so understating it gains nothing.
            size = sum(entry.file_size for entry in archive.infolist())
        if size > min(MAX_DOCUMENT_BYTES, max(_HARMLESS_BYTES, _MAX_RATIO * len(raw))):
            raise InputError(f"this workbook unpacks to {size // 2**20} MB: it is too large, or a zip bomb")
        with warnings.catch_warnings(action="ignore"):  # About features that a save would lose.
            book = load_workbook(io.BytesIO(raw), read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        yield [sheet for sheet in sheets if not _is_notes(sheet)] or sheets
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged file happens to cause.
        raise InputError(
            f"this is not a readable .xlsx workbook ({error}); save it again as .xlsx"
        ) from error


def _is_notes(sheet: Any) -> bool:
    """A cover or read-me sheet: a few lines of text, with no two cells side by side."""
    rows = list(islice((row for row in _all_rows(sheet) if row.texts), SAMPLE_ROWS))
    return len(rows) < SAMPLE_ROWS and all(len(row.texts) == 1 for row in rows)


def _all_rows(sheet: Any) -> Iterator[_Row]:
    """A long gap has only as many empty rows as it takes to judge a sheet's layout."""
    last = 0
    for number, cells in _written_rows(sheet):
        if number > _LAST_ROW:
            return
        if number > last:
            yield from (_Row(empty, {}, {}) for empty in range(last + 1, number)[:SAMPLE_ROWS])
            texts = ((at, shown(cell.value, cell.number_format)) for at, cell in sorted(cells.items()))
            yield _Row(number, cells, {at: text for at, text in texts if text.strip()})
            last = number


def _written_rows(sheet: Any) -> Iterator[tuple[int, dict[int, Any]]]:
    """Not `iter_rows`, which makes up every row and cell before a stray one in the sheet's far corner."""
    book = sheet.parent
    with sheet._get_source() as source:
        rows = WorkSheetParser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        ).parse()
        while True:
            with warnings.catch_warnings(action="ignore"):
                row = next(rows, None)
            if row is None:
                return
            given = (cell for cell in row[1] if cell["value"] is not None)
            yield row[0], {cell["column"] - 1: ReadOnlyCell(sheet, **cell) for cell in given}


def _stays_a_number(cell: Any, text: str) -> bool:
    """Sums that use the cell keep working, as long as the number shows exactly as the correction."""
    if type(cell.value) not in (int, float) or not _NUMBER.fullmatch(text):
        return False
    return shown(float(text), cell.number_format) == text


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        self.text = ""
        self._tables: dict[str, _Table] = {}
        with _workbook(original) as sheets:
            for sheet in sheets:
                with suppress(InputError):  # Reading has reported it.
                    self._tables[sheet.title] = table = _Table(sheet, encoding)
                    deque(table.records(), maxlen=0)  # Names the columns that have no heading.

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> SheetCell:
        sheet = str(source.steps[0])
        table = self._tables[sheet]
        if table.fields:
            return SheetCell(sheet, *table.fields.find(steps))
        return SheetCell(sheet, source.line or 1, table.header.find(steps) or 0)
