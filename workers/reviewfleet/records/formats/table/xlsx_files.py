"""Workbooks: one record per row of each visible sheet. A record's line is its row, and its step its sheet."""

import copy
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import Any, BinaryIO
from zipfile import ZipFile

from openpyxl import load_workbook

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change, whole
from reviewfleet.records.formats.table.header import SAMPLE_ROWS, Header, filled, header_index, new_text
from reviewfleet.records.formats.table.xlsx_display import shown
from reviewfleet.records.formats.table.xlsx_editor import Place, patched
from reviewfleet.records.formats.written import SheetCell
from reviewfleet.records.limits import MAX_DOCUMENT_BYTES
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at

_HARMLESS_BYTES = 32 * 2**20
_MAX_RATIO = 200  # Sheets shrink about tenfold in a zip; a bomb, a thousandfold.
_LAST_ROW = 2**20
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,15})?")


@dataclass(frozen=True)
class _Row:
    number: int
    cells: Sequence[Any]
    texts: dict[int, str]


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    source = None
    with _workbook(whole(stream)) as sheets:
        for sheet in sheets:
            for header, row in _rows(sheet):
                source = Source(name, row.number, (sheet.title,))
                yield record_at(source, header.record(row.texts))
    if source is None:
        raise InputError("no visible sheet has rows under a header")


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    wanted: dict[tuple[object, ...], list[Change]] = {}
    for change in changes:
        wanted.setdefault((change.source.line, *change.source.steps), []).append(change)
    parts: dict[str, dict[Place, tuple[Change, bool]]] = {}
    with _workbook(original) as sheets:
        for sheet in sheets:
            for header, row in _rows(sheet):
                header.record(row.texts)  # Names the columns that have no heading.
                for change in wanted.pop((row.number, sheet.title), []):
                    column = header.column_of(change)
                    number = column in row.texts and _stays_a_number(row.cells[column], new_text(change))
                    parts.setdefault(sheet._worksheet_path, {})[row.number, column] = change, number
        for missing in wanted.values():
            raise missing[0].refusal("the workbook has no such row")
        result = io.BytesIO()
        with ZipFile(io.BytesIO(original)) as old, ZipFile(result, "w") as new:
            new.comment = old.comment
            for entry in old.infolist():
                data = old.read(entry)
                if entry.filename in parts:
                    data = patched(data, parts[entry.filename])
                new.writestr(copy.copy(entry), data)
    return result.getvalue()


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


def _rows(sheet: Any) -> Iterator[tuple[Header, _Row]]:
    rest = dropwhile(lambda row: not row.texts, _all_rows(sheet))
    if sample := list(islice(rest, SAMPLE_ROWS)):
        index = header_index([row.texts for row in sample])
        header = Header(sample[index].texts)
        yield from ((header, row) for row in chain(sample[index + 1 :], rest) if row.texts)


def _all_rows(sheet: Any) -> Iterator[_Row]:
    sheet.reset_dimensions()  # Some programs declare a size that would cut rows off.
    rows = sheet.iter_rows()
    for number in range(1, _LAST_ROW + 1):
        with warnings.catch_warnings(action="ignore"):
            cells = next(rows, None)
        if cells is None:
            return
        texts = ("" if cell.value is None else shown(cell.value, cell.number_format) for cell in cells)
        yield _Row(number, cells, filled(texts))


def _stays_a_number(cell: Any, text: str) -> bool:
    """Sums that use the cell keep working, as long as the number shows exactly as the correction."""
    if type(cell.value) not in (int, float) or not _NUMBER.fullmatch(text):
        return False
    return shown(float(text), cell.number_format) == text


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        self.text = ""
        self._headers: dict[str, Header] = {}
        with _workbook(original) as sheets:
            for sheet in sheets:
                for header, row in _rows(sheet):
                    header.record(row.texts)  # Names the columns that have no heading.
                    self._headers[sheet.title] = header

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> SheetCell:
        sheet = str(source.steps[0])
        return SheetCell(sheet, source.line or 1, self._headers[sheet].find(steps) or 0)
