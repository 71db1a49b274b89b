"""How a value is written in its file, and where each of its characters stands there."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

_WORD = re.compile(r"\S+")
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
    """Matches a value to its written form word by word, since formats fold and indent the space between."""

    def __init__(self, text: str, written: Written, value: str) -> None:
        self._written = written
        # For each piece: where it starts and ends in the value, and in the text.
        self._pieces = [array("q") for _ in range(4)]
        if written.end - written.start == len(value) and text.startswith(value, written.start):
            self._add(0, len(value), written.start, written.end)
            self._fits = True
            return
        at = 0
        for start, end, piece in _pieces(text, written.start, written.end, written.escapes):
            if space := _SPACE.match(value, at):
                at = space.end()
            if piece and value.startswith(piece, at):
                self._add(at, at + len(piece), start, end)
                at += len(piece)
        self._fits = bool(at) and not value[at:].strip()

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `value[start:end]` is written. All of it, if it is written elsewhere, like an alias's."""
        if not self._fits:
            return self._written.start, self._written.end
        first = self._character(start)[0]
        return first, max(first, self._character(end - 1)[1]) if end > start else first

    def _add(self, *edges: int) -> None:
        for column, edge in zip(self._pieces, edges, strict=True):
            column.append(edge)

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


def _pieces(text: str, start: int, end: int, escapes: Escapes | None) -> Iterator[tuple[int, int, str]]:
    """Each word and each escape, with what it stands for."""
    if escapes:
        for escape in escapes.pattern.finditer(text, start, end):
            yield from _pieces(text, start, escape.start(), None)
            if escape.lastindex:
                yield from _pieces(text, *escape.span(1), None)
            else:
                yield *escape.span(), escapes.decode(escape[0]).strip()
            start = escape.end()
    for word in _WORD.finditer(text, start, end):
        yield *word.span(), word[0]
