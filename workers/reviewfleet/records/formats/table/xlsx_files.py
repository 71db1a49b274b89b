"""Workbooks: the records of each visible sheet. A record's line is its row, and its step its sheet."""

import copy
import io
import logging
import re
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import chain, dropwhile, islice
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS

from reviewfleet.errors import InputError
from reviewfleet.records.formats.record_file import Change, RecordFile
from reviewfleet.records.formats.table.shape import SAMPLE_ROWS, Shape, shape_of
from reviewfleet.records.formats.table.table import Fields, Place, Row, Table, new_text, table_of
from reviewfleet.records.formats.table.xlsx_display import shown
from reviewfleet.records.formats.table.xlsx_editor import NewCell, patched, shared_strings
from reviewfleet.records.formats.written import SheetCell
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record
from reviewfleet.records.values import MAX_DOCUMENT_BYTES

logger = logging.getLogger(__name__)

_HARMLESS_BYTES = 32 * 2**20
_MAX_RATIO = 200  # Sheets shrink about tenfold in a zip; a bomb, a thousandfold.
_LAST_ROW = 2**20
_NO_ROW = "the workbook has no such row"
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,15})?")


class Workbook(RecordFile):
    def entries(self) -> Entries:
        is_empty = True
        with _workbook(self.raw) as sheets:
            others = (
                each.title for sheet in sheets[:1] for each in sheet.parent.worksheets if each not in sheets
            )
            if skipped := ", ".join(map(repr, others)):
                _say_skipped(self.name, skipped)
            for sheet in sheets:
                try:
                    entries = self._table(sheet).entries(self.name, (sheet.title,))
                except InputError as error:
                    entries = iter([bad_record(Source(self.name, None, (sheet.title,)), str(error))])
                for entry in entries:
                    is_empty = False
                    yield entry
        if is_empty:
            raise InputError("no visible sheet has rows under a header")

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> SheetCell:
        sheet = str(source.steps[0])
        line, column = self._tables[sheet].find(source.line, steps)
        return SheetCell(sheet, line or 1, column or 0)

    def corrected(self, changes: Sequence[Change]) -> bytes:
        wanted: dict[Steps, list[Change]] = {}
        for change in changes:
            wanted.setdefault(change.source.steps, []).append(change)
        parts: dict[str, dict[Place, NewCell]] = {}
        with _workbook(self.raw) as sheets:
            for sheet in (sheet for sheet in sheets if (sheet.title,) in wanted):
                parts[sheet._worksheet_path] = self._new_cells(sheet, wanted.pop((sheet.title,)))
            for missing in wanted.values():
                raise missing[0].refusal(_NO_ROW)
            result = io.BytesIO()
            with ZipFile(io.BytesIO(self.raw)) as old, ZipFile(result, "w") as new:
                new.comment = old.comment
                shared = cache(lambda: _shared_strings(self.raw))
                for entry in old.infolist():
                    data = old.read(entry)
                    if entry.filename in parts:
                        data = patched(data, parts[entry.filename], shared)
                    new.writestr(copy.copy(entry), data)
        return result.getvalue()

    def _new_cells(self, sheet: Any, changes: list[Change]) -> dict[Place, NewCell]:
        table, heading = self._laid_out(sheet)
        found, cells = table.cells(changes, _NO_ROW), {}
        for change, row, column in found.changed:
            number = column in row.texts and _stays_a_number(row.cells[column], new_text(change))
            cells[row.line, column] = NewCell(change, number)
        for column, name in found.headings.items():
            cells[heading, column] = NewCell(name, like=(heading, min(found.headings) - 1))
        last = max((row.line for row in table.scan()), default=heading) if found.rows else 0
        for line, added in enumerate(found.rows, last + 1):
            cells |= {(line, at): NewCell(change, like=(last, at)) for at, change in added.items()}
        return cells

    def _table(self, sheet: Any) -> Table | Fields:
        return self._laid_out(sheet)[0]

    def _laid_out(self, sheet: Any) -> tuple[Table | Fields, int]:
        """With the line of its headings. Raises InputError if its layout is in doubt."""
        rest = dropwhile(lambda row: not row.texts, _all_rows(sheet))
        sample = list(islice(rest, SAMPLE_ROWS))
        shape = shape_of([row.texts for row in sample], self.encoding.two_columns) if sample else Shape(0, {})
        table = table_of(shape, (row for row in chain(sample[shape.start :], rest) if row.texts))
        return table, sample[shape.start - 1].line if shape.start else 0

    @cached_property
    def _tables(self) -> dict[str, Table | Fields]:
        tables = {}
        with _workbook(self.raw) as sheets:
            for sheet in sheets:
                with suppress(InputError):  # Reading has reported it.
                    tables[sheet.title] = table = self._table(sheet)
                    deque(table.scan(), maxlen=0)
        return tables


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


def _all_rows(sheet: Any) -> Iterator[Row]:
    """A long gap has only as many empty rows as it takes to judge a sheet's layout."""
    last = 0
    for number, cells in _written_rows(sheet):
        if number > _LAST_ROW:
            return
        if number > last:
            yield from (Row(empty, {}, {}) for empty in range(last + 1, number)[:SAMPLE_ROWS])
            texts = ((at, shown(cell.value, cell.number_format)) for at, cell in sorted(cells.items()))
            yield Row(number, {at: text for at, text in texts if text.strip()}, cells)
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
