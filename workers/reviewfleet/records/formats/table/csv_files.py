"""CSV and TSV: one record per row. A correction replaces the bytes of its cell and no others."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import WORKBOOKS
from reviewfleet.records.formats import type_of
from reviewfleet.records.formats.faults import LineError
from reviewfleet.records.formats.record_file import Change, RecordFile
from reviewfleet.records.formats.splicing import Original, respelled
from reviewfleet.records.formats.table.shape import SAMPLE_ROWS, Shape, shape_of
from reviewfleet.records.formats.table.table import Row, filled, new_text, table_of
from reviewfleet.records.formats.written import Escapes, Written
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, bad_record
from reviewfleet.records.text import Splice, one_line_end

_LINE_END = re.compile(r"\r\r\n|\r\n|\r|\n|\Z")  # The first is what a text-mode writer leaves on Windows.
_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_OPENING = re.compile(r' *"')
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_NUMBER = re.compile(r"[-+][\d\s.,%]*(?:[eE][-+]?\d+)?")
_FENCE = re.compile(r"```\w*")  # Left round a table copied from a chat or a README.
_QUOTES = Escapes(re.compile('""'), lambda _: '"')
_IN_QUOTES = Escapes(re.compile(r'""|\r\n?'), lambda escape: '"' if escape == '""' else "\n")
_SPLIT_FORMULA = re.compile(r"[,;\t]\s*[-+=@]")
_CALL = re.compile(r"[|!]|\w\(")


@dataclass(frozen=True, slots=True)
class Cell:
    start: int
    end: int
    text: str
    quoted: bool


@dataclass(frozen=True)
class WrittenRow:
    line: int
    cells: list[Cell]
    problem: str | None


def delimiter_of(text: str, usual: str) -> str:
    """The declared delimiter, or the one that splits the most rows into the same number of cells."""
    if declared := _DECLARED.match(text):
        return declared[1]

    def fit(delimiter: str) -> tuple[bool, int, int]:
        sample = list(islice(rows(text, delimiter), SAMPLE_ROWS))
        widths = [len(row.cells) for row in sample if not row.problem]
        split = [(count, width) for width, count in Counter(widths).items() if width > 1]
        count, width = max(split, default=(0, 0))
        # The header is the first row to be split, and has all the columns. A sign that fails
        # this only occurs inside values, like the semicolons in a column of keywords.
        if delimiter != usual and widths[:1] == [1] and count < 2:
            return False, 0, 0
        # With the wrong sign, each line of a quoted cell is a row, so a count of rows alone could favour it.
        return 1 < count == sum(any(cell.text for cell in row.cells) for row in sample), count, width

    return max(dict.fromkeys((usual, "\t", ";", ",", "|")), key=fit)


def rows(text: str, delimiter: str) -> Iterator[WrittenRow]:
    """The csv module can't say where a cell lies, and lets an unclosed quote swallow the rows after it."""
    plain = re.compile(rf"[^{re.escape(delimiter)}\r\n]*")
    declared = _DECLARED.match(text)
    position, line = (declared.end(), 2) if declared else (0, 1)
    while position < len(text):
        cells: list[Cell] = []
        start, problem = position, None
        while cell := _cell(text, position, delimiter, plain):
            cells.append(cell)
            position = cell.end
            if not text.startswith(delimiter, position):
                break
            position += 1
        else:
            problem = (
                f'cell {len(cells) + 1} opens a quote that is not closed; write a quote inside a cell as ""'
            )
        end = _LINE_END.search(text, position)
        assert end
        if text.find("\0", start, position) >= 0:
            problem = "this row holds a NUL character (U+0000), so it is damaged or is not text"
        yield WrittenRow(line, cells, problem)
        position = end.end()
        line += 1 + sum(one_line_end(cell.text).count("\n") for cell in cells if cell.quoted)


def _cell(text: str, start: int, delimiter: str, plain: re.Pattern[str]) -> Cell | None:
    quoted = _QUOTED.match(text, start)
    if quoted and text[quoted.end() : quoted.end() + 1] in (delimiter, "\r", "\n", ""):
        return Cell(start, quoted.end(), quoted[1].replace('""', '"'), True)
    bare = plain.match(text, start)
    assert bare
    if _OPENING.match(bare[0]) and bare[0].count('"') % 2:  # With pairs, as in `"Big" data`, it is just text.
        return None
    return Cell(start, bare.end(), bare[0], False)


class CsvFile(RecordFile):
    def parse(self) -> None:
        if self.raw.startswith(WORKBOOKS):
            raise InputError("this is not text; if it is a workbook, save it as .xlsx or as CSV")
        self._delimiter = delimiter_of(self.text, _usual(self.name))
        rest = rows(self.text, self._delimiter)
        if (first := next(filter(_has_content, rest), None)) is None:
            raise InputError("the file has no rows")
        sample = [first, *islice(rest, SAMPLE_ROWS)]
        texts = [filled(cell.text for cell in row.cells) for row in sample]
        self._shape = shape = shape_of(texts, self.encoding.two_columns) if any(texts) else Shape(1, {})
        if broken := next((row for row in sample[: shape.start] if row.problem), None):
            raise InputError(f"the header can't be read: on line {broken.line}, {broken.problem}")
        self._header = sample[min(shape.start, len(sample) - 1) if shape.fields else shape.start - 1]
        self._width = max(len(self._header.cells), max(shape.names, default=0) + 1)
        # Where the header is typed as "a, b", that space belongs to the delimiter.
        later = self._header.cells[1:]
        self._spaced = bool(later) and all(self.text.startswith(" ", cell.start) for cell in later)
        below = chain(sample[shape.start :], rest)
        self._table = table_of(shape, (self._row(row) for row in below if _has_content(row)))

    def entries(self) -> Entries:
        entries = self._table.entries(self.name)
        yield next(entries, None) or bad_record(Source(self.name), "there are no rows under the header")
        yield from entries

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        by_line = self._cells
        line, column = self._table.find(source.line, steps)
        cells = by_line[line]
        if column is None or column >= len(cells):
            at = cells[0].start if column is None else cells[-1].end
            return Written(at, at)
        cell = cells[column]
        if cell.quoted:
            return Written(self.text.index('"', cell.start) + 1, self.text.rindex('"', 0, cell.end), _QUOTES)
        return Written(cell.start + bool(column and self._spaced and cell.text[:1] == " "), cell.end)

    def corrected(self, changes: Sequence[Change]) -> bytes:
        found = self._table.cells(changes, "no row starts on that line", self._width)
        places = {(row.line, column): (change, row.cells) for change, row, column in found.changed}
        header = self._header
        places |= {(header.line, column): (name, header.cells) for column, name in found.headings.items()}
        splices, widths = [], dict[int, int]()
        for (line, column), (change, cells) in sorted(places.items()):
            end, width = cells[-1].end, widths.get(line, len(cells))
            cell = cells[column] if column < len(cells) else Cell(end, end, "", False)
            padding = self._delimiter * (column + 1 - width)  # A short row stops before this cell.
            widths[line] = max(width, column + 1)
            splices.append((cell.start, cell.end, padding + self._cell_text(change, cell, column, cells)))
        splices += self._widened(widths, max(found.headings) + 1) if found.headings else ()
        splices += self._new_rows(found.rows) if found.rows else ()
        result = self.original.spliced(splices)
        if (
            other := delimiter_of(Original(result, self.encoding).text, _usual(self.name))
        ) != self._delimiter:
            raise InputError(
                f"{self.name}: after these changes its cells would seem to be separated by {other!r}, and not by "
                f"{self._delimiter!r}; edit it by hand, or make sep={self._delimiter} its first line"
            )
        return result

    def _cell_text(self, change: Change, cell: Cell, column: int, row: list[Cell]) -> str:
        old = self.text[cell.start : cell.end]
        space = " " if column and self._spaced and not cell.quoted else ""
        if not old and new_text(change) and all(each.quoted for each in row if each.text):
            return space + _written(change, replace(cell, quoted=True), '""', self._delimiter)
        text = _written(change, cell, old, self._delimiter)
        return (space if old[:1] in ("", " ") or text[:1] == " " else "") + text

    def _widened(self, widths: dict[int, int], width: int) -> Iterator[Splice]:
        """The rows that were as wide as the header stay so. `widths` are those of the rows that are changed."""
        for row in rows(self.text, self._delimiter):
            if not row.problem and len(row.cells) >= self._width and (self._width > 1 or _has_content(row)):
                end = row.cells[-1].end
                yield end, end, self._delimiter * (width - widths.get(row.line, len(row.cells)))

    def _new_rows(self, added: list[dict[int, Change]]) -> Iterator[Splice]:
        *_, last = filter(_has_content, rows(self.text, self._delimiter))
        end = last.cells[-1].end
        for row in added:
            cells = (
                self._cell_text(row[at], Cell(end, end, "", False), at, last.cells) if at in row else ""
                for at in range(max(len(last.cells), max(row) + 1))
            )
            yield end, end, self.original.newline + self._delimiter.join(cells)

    @cached_property
    def _cells(self) -> dict[int | None, list[Cell]]:
        return {row.line: row.cells for row in self._table.scan()}

    def _row(self, row: WrittenRow) -> Row:
        texts, problem = filled(one_line_end(cell.text) for cell in row.cells), row.problem
        if self._spaced:
            texts |= {
                at: text.removeprefix(" ") for at, text in texts.items() if at and not row.cells[at].quoted
            }
        if self._shape.fields and problem:  # All of the table is one record.
            raise LineError(row.line, problem)
        if not problem and texts and max(texts) >= self._width:
            problem = (
                f"this row has {max(texts) + 1} cells, but the header on line {self._header.line} has {self._width}; "
                f"put quotes round any value that holds {self._delimiter!r}, or name the extra column"
            )
        return Row(row.line, texts, row.cells, problem)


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


def _has_content(row: WrittenRow) -> bool:
    is_fence = len(row.cells) == 1 and _FENCE.fullmatch(row.cells[0].text)
    return bool(row.problem) or (not is_fence and any(cell.text.strip() for cell in row.cells))
