"""How a value is written in its file, and where each of its characters stands there."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

LINE_END = re.compile(r"\r\n?|\n")

_WORD = re.compile(r"\S+")
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_SPACE = re.compile(r"\s*")


class Escapes(NamedTuple):
    pattern: re.Pattern[str]  # If it has a group that matches, that text is written as it is, like CDATA.
    decode: Callable[[str], str]


@dataclass(frozen=True)
class Written:
    """A stretch of a file's text that holds one value, without its quotes."""

    start: int
    end: int
    escapes: Escapes | None = None


@dataclass(frozen=True)
class SheetCell:
    sheet: str
    row: int
    column: int  # From 0.


class Alignment:
    """Matches a value to its written form: by lines or words where the format folds or indents the space between."""

    def __init__(self, text: str, written: Written, value: str) -> None:
        self._written = written
        # For each piece: where it starts and ends in the value, and in the text.
        self._pieces = [array("q") for _ in range(4)]
        self._value, self._at = value, 0
        for start, end, escaped in _stretches(text, written):
            if escaped is not None:
                self._take(escaped.strip(), start, end)
                continue
            raw = text[start:end].lstrip()
            start, raw = end - len(raw), raw.rstrip()
            if not self._take(raw, start, start + len(raw)):
                for line in _LINE.finditer(text, start, end):
                    if not self._take(line[0], *line.span()):
                        for word in _WORD.finditer(text, *line.span()):
                            self._take(word[0], *word.span())
        self._fits = bool(self._at) and not value[self._at :].strip()

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `value[start:end]` is written. All of it, if it is written elsewhere, like an alias's."""
        if not self._fits:
            return self._written.start, self._written.end
        first = self._character(start)[0]
        return first, max(first, self._character(end - 1)[1]) if end > start else first

    def _take(self, piece: str, start: int, end: int) -> bool:
        """Whether the value goes on with `piece`, which is written from `start` to `end`."""
        at = space.end() if (space := _SPACE.match(self._value, self._at)) else self._at
        if not (piece and self._value.startswith(piece, at)):
            return False
        self._at = at + len(piece)
        for column, edge in zip(self._pieces, (at, self._at, start, end), strict=True):
            column.append(edge)
        return True

    def _character(self, at: int) -> tuple[int, int]:
        starts, ends, text_starts, text_ends = self._pieces
        piece = bisect_right(starts, at) - 1
        if piece < 0 or at >= ends[piece]:  # In the space between two pieces.
            left, past = (text_ends[piece], at - ends[piece]) if piece >= 0 else (self._written.start, at)
            right = text_starts[piece + 1] if piece + 1 < len(starts) else self._written.end
            is_last = piece + 1 < len(starts) and at + 1 == starts[piece + 1]
            return min(left + past, right), right if is_last else min(left + past + 1, right)
        if ends[piece] - starts[piece] != text_ends[piece] - text_starts[piece]:  # An escape.
            return text_starts[piece], text_ends[piece]
        offset = text_starts[piece] + at - starts[piece]
        return offset, offset + 1


def _stretches(text: str, written: Written) -> Iterator[tuple[int, int, str | None]]:
    """Each escape with what it stands for, and the plain text between."""
    start = written.start
    if escapes := written.escapes:
        for escape in escapes.pattern.finditer(text, start, written.end):
            yield start, escape.start(), None
            yield (*escape.span(1), None) if escape.lastindex else (*escape.span(), escapes.decode(escape[0]))
            start = escape.end()
    yield start, written.end, None


class Lines:
    def __init__(self, text: str, line_end: re.Pattern[str] = LINE_END) -> None:
        self._starts = array("q", chain([0], (end.end() for end in line_end.finditer(text))))

    def at(self, offset: int) -> int:
        """The number of the line that holds `offset`, from 1."""
        return bisect_right(self._starts, offset)

    def point(self, offset: int) -> tuple[int, int]:
        """Its line and column."""
        line = self.at(offset)
        return line, offset - self._starts[line - 1] + 1
