"""New values spliced into a sheet's XML, with every other byte left as it is.

A cell's text is a series of runs, each with its own font. A correction leaves every letter in its run.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import escape

from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from rapidfuzz.distance import Levenshtein

from reviewfleet.errors import InputError
from reviewfleet.records.formats.record_file import Change
from reviewfleet.records.formats.splicing import differences, spellings
from reviewfleet.records.formats.table.table import Place, letters, new_text
from reviewfleet.records.formats.written import Escapes
from reviewfleet.records.formats.xml.tree import TAG, unescaped
from reviewfleet.records.text import Splice, replaced

_LONGEST_CELL = 32_767
_DIMENSION = re.compile(rb"""<(?:\w+:)?dimension\s+ref=["']([A-Z]{1,3}[0-9]+)(?::([A-Z]{1,3}[0-9]+))?""")
_TYPE = re.compile(r"""(?<=\st=["'])\w+""")
_INLINE = re.compile(r"<(?:\w+:)?is(?:\s[^<>]*)?>(.*)</(?:\w+:)?is>", re.DOTALL)
_INDEX = re.compile(r"<(?:\w+:)?v>\s*(\d+)\s*</(?:\w+:)?v>")
_SHARED = re.compile(rb"<(?:\w+:)?si\s*(?:/>|>(.*?)</(?:\w+:)?si>)", re.DOTALL)
_PREFIX = re.compile(r"(</?)(?:\w+:)?")
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# A reading aid for Japanese has a <t> too, which is no part of the text.
_TEXT = re.compile(r"<(?:\w+:)?rPh\b.*?</(?:\w+:)?rPh>|<(?:\w+:)?t(\s[^<>]*|)(?<!/)>([^<]*)", re.DOTALL)
_AID_EDGE = re.compile(r'(?<=\s[se]b=")\d+')
_LOOSE_SPACE = re.compile(r"^\s|\s$|\n")


class NewCell(NamedTuple):
    change: Change
    is_number: bool = False
    like: Place | None = None  # The cell whose style it takes, if it has none.


@dataclass
class _Cell:
    start: int
    prefix: str
    style: str | None
    end: int = 0
    formula: bool = False


@dataclass
class _Scan:
    """Finds the cells of some rows, and the ranges that can't be written to."""

    xml: bytes
    rows: dict[int, dict[int, _Cell]]
    closed: list[tuple[str, bool]] = field(default_factory=list)  # A range, and whether it is merged.
    starts: dict[int, int] = field(default_factory=dict)  # Of the rows' own tags.
    ends: dict[int, int] = field(default_factory=dict)
    _row: int = 0
    _column: int = -1
    _cell: _Cell | None = None

    def run(self) -> None:
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = self._doctype
        self._parser.Parse(self.xml, True)

    def _doctype(self, *_: object) -> None:
        raise InputError("a sheet holds a document type declaration, which no spreadsheet writes")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        if tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), -1
            if self._row in self.rows:
                self.starts[self._row] = self._parser.CurrentByteIndex
        elif tag == "c":
            self._column = (
                coordinate_to_tuple(attributes["r"])[1] - 1 if "r" in attributes else self._column + 1
            )
            if self._row in self.rows:
                self._cell = _Cell(self._parser.CurrentByteIndex, name[:-1], attributes.get("s"))
                self.rows[self._row][self._column] = self._cell
        elif tag == "f" and self._cell:
            self._cell.formula = True
        if "ref" in attributes and (tag == "mergeCell" or (tag == "f" and attributes.get("t") != "shared")):
            self.closed.append((attributes["ref"], tag == "mergeCell"))

    def _end(self, name: str) -> None:
        if name.rpartition(":")[2] == "row" and self._row in self.rows:
            tag = TAG.match(self.xml, self.starts[self._row])
            if tag and not tag[0].endswith(b"/>"):
                tag = TAG.match(self.xml, self._parser.CurrentByteIndex)
            self.ends[self._row] = tag.end() if tag else 0
        if self._cell and name == f"{self._cell.prefix}c":
            tag = TAG.match(self.xml, self._cell.start)
            if tag and not tag[0].endswith(b"/>"):
                tag = TAG.match(self.xml, self._parser.CurrentByteIndex)
            if not tag:
                raise InputError("a sheet is not in UTF-8; save the workbook again")
            self._cell.end, self._cell = tag.end(), None


def shared_strings(xml: bytes) -> list[bytes]:
    return _SHARED.findall(xml)


def patched(xml: bytes, changes: Mapping[Place, NewCell], shared: Callable[[], list[bytes]]) -> bytes:
    lines = {place[0] for at, new in changes.items() for place in (at, new.like) if place}
    scan = _Scan(xml, {row: {} for row in lines})
    scan.run()
    if not all(scan.rows.values()):
        return patched(_with_rows(scan, changes), changes, shared)
    closed = _by_row(scan.closed, sorted(scan.rows))
    pieces, position = [], 0
    for (row, column), (change, number, like) in sorted(changes.items()):
        cells = scan.rows[row]
        cell = cells.get(column)
        formula = cell is not None and cell.formula
        for left, top, right, merged in closed[row]:
            if left <= column + 1 <= right:
                formula |= not merged
                if merged and (left, top) != (column + 1, row):
                    raise change.refusal("the cell is merged into another; unmerge it first")
        if formula:
            raise change.refusal("the cell holds a formula; correct it in the workbook")
        if cell is None:
            before = [other.end for index, other in cells.items() if index < column]
            first = next(iter(cells.values()))
            at = max(before, default=first.start)
            cell = _Cell(at, first.prefix, None, at)
        if like and not cell.style and (model := scan.rows[like[0]].get(like[1])):
            cell.style = model.style
        text = new_text(change)
        if len(text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
            raise change.refusal(f"a cell holds at most {_LONGEST_CELL:,} characters")
        kept = _with_runs(xml[cell.start : cell.end].decode(), cell.prefix, text, shared) if text else None
        element = kept.encode() if kept else _element(cell, f"{letters(column)}{row}", text, number)
        pieces += [xml[position : cell.start], element]
        position = cell.end
    return _resized(b"".join(pieces) + xml[position:], changes)


def _with_rows(scan: _Scan, changes: Mapping[Place, NewCell]) -> bytes:
    """The sheet with an empty cell in each new row, which is one that follows a row with cells."""
    prefix = next(cell.prefix for cells in scan.rows.values() for cell in cells.values())
    splices, end = [], 0
    for row in sorted(scan.rows):
        if not scan.rows[row]:
            column = min(column for line, column in changes if line == row)
            cell = f'<{prefix}c r="{letters(column)}{row}"/>'
            if tag := TAG.match(scan.xml, scan.starts[row]) if row in scan.starts else None:
                at, is_closed = tag.end(), tag[0].endswith(b"/>")
                splices.append((at - 2, at, f">{cell}</{prefix}row>") if is_closed else (at, at, cell))
            else:
                splices.append((end, end, f'<{prefix}row r="{row}">{cell}</{prefix}row>'))
        end = scan.ends.get(row, end)
    return replaced(scan.xml.decode("latin-1"), splices).encode("latin-1")  # Its offsets are those of bytes.


def _resized(xml: bytes, places: Iterable[Place]) -> bytes:
    """Some programs read no further than a sheet's stated size."""
    if not (size := _DIMENSION.search(xml)):
        return xml
    bottom, right = coordinate_to_tuple((size[2] or size[1]).decode())
    for row, column in places:
        bottom, right = max(bottom, row), max(right, column + 1)
    corner = f"{letters(right - 1)}{bottom}".encode()
    if corner == (size[2] or size[1]):
        return xml
    return xml[: size.end(1)] + b":" + corner + xml[size.end() :]


def _by_row(ranges: list[tuple[str, bool]], rows: list[int]) -> dict[int, list[tuple[int, int, int, bool]]]:
    """For each of the sorted `rows`, the left, top and right of the ranges that cross it."""
    crossing: dict[int, list[tuple[int, int, int, bool]]] = {row: [] for row in rows}
    for ref, merged in ranges:
        left, top, right, bottom = (bound or 0 for bound in range_boundaries(ref))
        for row in rows[bisect_left(rows, top) : bisect_right(rows, bottom)]:
            crossing[row].append((left, top, right, merged))
    return crossing


def _with_runs(old: str, prefix: str, text: str, shared: Callable[[], list[bytes]]) -> str | None:
    """The cell's element with its fonts kept, if it holds text."""
    kind = _TYPE.search(old, 0, old.find(">"))
    if kind and kind[0] == "inlineStr" and (inline := _INLINE.search(old)):
        runs = reworded(inline[1], text)
        return runs and old[: inline.start(1)] + runs + old[inline.end(1) :]
    if kind and kind[0] == "s" and (index := _INDEX.search(old)) and int(index[1]) < len(shared()):
        # Other cells may use the shared string, so this one gets a copy of its own.
        runs = reworded(_PREFIX.sub(rf"\g<1>{prefix}", shared()[int(index[1])].decode()), text)
        opening = old[: kind.start()] + "inlineStr" + old[kind.end() : index.start()]
        return runs and f"{opening}<{prefix}is>{runs}</{prefix}is>{old[index.end() :]}"
    return None


def _element(cell: _Cell, reference: str, text: str, number: bool) -> bytes:
    p = cell.prefix
    opening = f'<{p}c r="{reference}"' + (f' s="{int(cell.style)}"' if cell.style else "")
    if not text:
        return f"{opening}/>".encode()
    if number:
        return f"{opening}><{p}v>{text}</{p}v></{p}c>".encode()
    # An inline string is never a formula, and leaves alone the shared string that other cells may use.
    text = escaped(text)
    return f'{opening} t="inlineStr"><{p}is><{p}t xml:space="preserve">{text}</{p}t></{p}is></{p}c>'.encode()


def _decoded(written: str) -> str:
    if written.endswith(("\n", "\r")):
        return "\n"
    return chr(int(written[2:6], 16)) if written.startswith("_") else unescaped(written)


_ESCAPES = Escapes(
    re.compile(r"(?:_x000D_|&#13;|&#xD;)?\r?\n|\r|&#?\w+;|_x[0-9A-Fa-f]{4}_"),
    _decoded,
)


def escaped(text: str) -> str:
    return escape(_NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text))


def reworded(xml: str, new: str) -> str | None:
    """The content of an <is> or <si> element with `new` as its text. None if it has no runs to keep."""
    elements = list(_TEXT.finditer(xml))
    runs = [element for element in elements if element[2]]
    if not runs or "<!" in xml:
        return None
    read = [spellings(run[2], _ESCAPES) for run in runs]
    old = "".join(text for text, _ in read)
    letters = [letter for _, written in read for letter in written]
    shifts, added = [], {}
    for start, end, text in _letter_edits(old, new):
        if end > start:
            letters[start] = escaped(text)
        elif start == len(old) or (start and text[0].isalnum() and not old[start - 1].isspace()):
            letters[start - 1] += escaped(text)  # It continues the word before it.
        else:
            added[start] = escaped(text)
        shifts.append((start, end, len(text) - (end - start)))
    letters = [added.get(at, "") + letter for at, letter in enumerate(letters)]
    splices, at, result = [], 0, ""
    for run, (text, _) in zip(runs, read, strict=True):
        written, at = "".join(letters[at : at + len(text)]), at + len(text)
        result += spellings(written, _ESCAPES)[0]
        if written != run[2] and "xml:space" not in run[1] and _LOOSE_SPACE.search(written):
            splices.append((run.end(1), run.end(1), ' xml:space="preserve"'))
        splices.append((*run.span(2), written))
    for aid in (element for element in elements if element[2] is None):
        for edge in _AID_EDGE.finditer(xml, aid.start(), xml.index(">", aid.start())):
            was = int(edge[0])
            now = was + sum(max(by, start - was) for start, _, by in shifts if start < was)
            splices.append((*edge.span(), str(now)))
    return replaced(xml, sorted(splices)) if result == new else None


def _letter_edits(old: str, new: str) -> Iterator[Splice]:
    """In order. Replacements go letter by letter, because one word can lie in several runs."""
    for start, end, text in differences(old, new):
        for block in Levenshtein.opcodes(old[start:end], text):
            at, letters = start + block.src_start, text[block.dest_start : block.dest_end]
            if block.tag == "insert":
                yield at, at, letters
            elif block.tag != "equal":
                for step in range(block.src_end - block.src_start):
                    yield at + step, at + step + 1, letters[step : step + 1]
