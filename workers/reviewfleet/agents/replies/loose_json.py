"""JSON as models write it: with trailing commas, comments, raw newlines or Python's quotes, or cut off.

Repair libraries close strings and fill in values, which turns half a suggestion into a whole one.
This parser only ever leaves out what is incomplete.
"""

import math
import re
from collections.abc import Callable
from typing import Any

from reviewfleet.records.values import MAX_DEPTH

_SPACE = re.compile(r"(?:\s++|//[^\n]*+)*+")
_STRING = re.compile(r""""((?:[^"\\]++|\\.)*+)"|'((?:[^'\\]++|\\.)*+)'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|U(?:000[0-9a-f]|0010)[0-9a-f]{4}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "/": "/", "\\": "\\", '"': '"', "'": "'"}
_ATOM = re.compile(r"[\w.+-]*")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,999})(?P<real>(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)")
_WORDS = {"true": True, "false": False, "null": None, "True": True, "False": False, "None": None}


class Malformed(Exception):
    def __init__(self, problem: str, at: int) -> None:
        self.problem = problem
        self.at = at


class CutOff(Malformed):
    """The text ended first. `salvage` holds the complete items of the outermost open list, if any."""

    def __init__(self, at: int) -> None:
        super().__init__("it is cut off before its first complete item", at)
        self.salvage: Any = None


def parse(text: str, start: int, count: Callable[[], None]) -> tuple[Any, int]:
    """The value that starts at `start`, and where it ends. Raises Malformed. Calls `count` for each value."""
    parser = _Parser(text, start, count)
    return parser.value(0), parser.at


class _Parser:
    def __init__(self, text: str, at: int, count: Callable[[], None]) -> None:
        self._count = count
        self.text = text
        self.at = at

    def value(self, depth: int) -> Any:
        self._count()
        first = self._next()
        if first in "\"'":
            return self._string()
        if first not in "[{":
            return self._atom()
        if depth >= MAX_DEPTH + 5:  # A finding wraps a value of the record in a few more levels.
            raise Malformed("it is nested too deeply", self.at)
        self.at += 1
        return self._list(depth + 1) if first == "[" else self._object(depth + 1)

    def _list(self, depth: int) -> list[Any]:
        items: list[Any] = []
        try:
            while self._continues("]", bool(items)):
                items.append(self.value(depth))
        except CutOff as cut:
            cut.salvage = items or None
            raise
        return items

    def _object(self, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        key = ""
        try:
            while self._continues("}", bool(fields)):
                if self._next() not in "\"'":
                    raise Malformed("a key is not in quotes", self.at)
                key = self._string()
                self._take(":")
                value = self.value(depth)
                if fields.setdefault(key, value) != value:
                    raise Malformed(f"the key {key!r:.60} is given twice", self.at)
        except CutOff as cut:
            if cut.salvage:
                cut.salvage = {**fields, key: cut.salvage}
            elif any(value and isinstance(value, list) for value in fields.values()):
                cut.salvage = fields
            raise
        return fields

    def _continues(self, closer: str, started: bool) -> bool:
        if started and self._next() != closer:
            self._take(",")
        if self._next() != closer:
            return True
        self.at += 1
        return False

    def _take(self, mark: str) -> None:
        if self._next() != mark:
            raise Malformed(
                f"a '{mark}' is missing, or a quotation mark inside a string is not escaped", self.at
            )
        self.at += 1

    def _next(self) -> str:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        if self.at == len(self.text) or self.text.startswith("```", self.at):
            raise CutOff(self.at)
        return self.text[self.at]

    def _string(self) -> str:
        match = _STRING.match(self.text, self.at)
        if not match:
            raise CutOff(len(self.text))
        self.at = match.end()
        text = _ESCAPE.sub(_unescape, match[match.lastindex or 0])
        try:
            # The round trip joins surrogate pairs, and refuses halves of them.
            return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            raise Malformed("a string holds half of a Unicode character", self.at) from None

    def _atom(self) -> Any:
        match = _ATOM.match(self.text, self.at)
        atom = match[0] if match else ""
        if self.at + len(atom) == len(self.text):  # "12" may be the start of "125".
            raise CutOff(len(self.text))
        number = _NUMBER.fullmatch(atom)
        if atom not in _WORDS and not (number and math.isfinite(float(atom))):
            raise Malformed(f"{atom or self.text[self.at]!r:.40} is not a JSON value", self.at)
        self.at += len(atom)
        if number:
            return float(atom) if number["real"] else int(atom)
        return _WORDS[atom]


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, match[0])
