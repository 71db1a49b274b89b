"""Delimited text as rows of cells.

The csv module can't say where a cell lies, and lets an unclosed quote swallow the rows after it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from reviewfleet.records.formats.table.shape import SAMPLE_ROWS
from reviewfleet.records.text import one_line_end

_LINE_END = re.compile(r"\r\r\n|\r\n|\r|\n|\Z")  # The first is what a text-mode writer leaves on Windows.
_QUOTED = re.compile(r' *"((?:[^"]++|"")*+)" *')
_OPENING = re.compile(r' *"')
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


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
