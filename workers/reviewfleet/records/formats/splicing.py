"""Change parts of a text file, and keep every other byte."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import ADVICE, MARK, UNDECODED, Encoding
from reviewfleet.records.formats import LineError
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import shared_ends

Splice = tuple[int, int, str]  # Start, end, and what goes between them.

_LINE_END = re.compile(r"\r\n?|\n")


class Original:
    """A file's text with its own line ends, and the way back to its bytes."""

    def __init__(self, raw: bytes, encoding: Encoding) -> None:
        self.encoding = encoding
        mark = MARK.encode(encoding.codec, "ignore")
        self._mark, self._body = (mark, raw[len(mark) :]) if raw.startswith(mark) else (b"", raw)
        self._stored = self._body.decode(encoding.codec, "surrogateescape")
        self.text = encoding.mended(self._stored)  # Mending keeps every offset.
        self.codec = encoding.codec if self._mark or self.text == self._stored else "cp1252"  # For new text.
        end = _LINE_END.search(self.text)
        self.newline = end[0] if end else "\n"

    def intact(self) -> str:
        """The text, for a parser that can't step over bytes that were not decoded."""
        if not self.text.isascii() and (damage := UNDECODED.search(self.text)):
            line = self.text.count(self.newline[-1], 0, damage.start()) + 1
            raise LineError(line, f"the text is not valid {self.encoding.name}; {ADVICE}")
        return self.text

    def holds(self, text: str) -> bool:
        """Whether `text` can be written without escapes."""
        return self.encoding.decode(text.encode(self.codec, "replace")) == text

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """Unchanged text is copied, not encoded again: Shift-JIS has two spellings of some characters."""
        pieces, expected, at, byte, last = [], [], 0, 0, 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            if start < last:
                raise InputError("two changes are to the same value")
            head, tail = shared_ends(self.text[start:end], text)
            new, kept = text[head : len(text) - tail], self._size(at, start + head)
            pieces += [self._body[byte : byte + kept], new.encode(self.codec, "replace")]
            expected += [self.text[at : start + head], new]
            at, byte, last = end - tail, byte + kept + self._size(start + head, end - tail), end
        body = b"".join([*pieces, self._body[byte:]])
        if self.encoding.decode(body) != "".join([*expected, self.text[at:]]):
            raise InputError(f"{self.codec} can't hold the new value; save the file as UTF-8")
        return self._mark + body

    def _size(self, start: int, end: int) -> int:
        return len(self._stored[start:end].encode(self.encoding.codec, "surrogateescape"))


def checked(value: Any) -> Any:
    """`value` as plain JSON values."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        raise InputError("the new value is not one that JSON can hold") from None


def assignments(steps: Steps, old: Any, new: Any) -> Iterator[tuple[Steps, Any]]:
    """The smallest replacements and additions that turn `old` into `new`, so the rest keeps its layout."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        for key, value in new.items():
            yield from assignments((*steps, key), old[key], value) if key in old else [((*steps, key), value)]
    elif isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        for at, value in enumerate(new):
            yield from assignments((*steps, at), old[at], value) if at < len(old) else [((*steps, at), value)]
    elif type(old) is not type(new) or old != new:
        yield steps, new


def indent_at(text: str, at: int) -> str | None:
    """The space before `at`, if nothing else stands before it on its line."""
    start = at
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:at] if not start or text[start - 1] in "\r\n" else None
