"""Change parts of a text file, and keep every other byte."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.encoding import mark_and_codec, mended
from reviewfleet.records.paths import Steps

Splice = tuple[int, int, str]  # Start, end, and what goes between them.

_LINE = re.compile(r"[^\r\n]+")
_LINE_END = re.compile(r"\r\n?|\n")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


class Original:
    """A file's text with its own line ends, and the way back to its bytes."""

    def __init__(self, raw: bytes) -> None:
        self._mark, self._codec = mark_and_codec(raw)
        self._errors = "surrogateescape" if self._codec == "utf-8" else "strict"
        try:
            self._stored = raw[len(self._mark) :].decode(self._codec, self._errors)
        except UnicodeError:
            raise InputError("its text is damaged; save it as UTF-8") from None
        self.text = _LINE.sub(_mended_line, self._stored)  # Mending keeps every offset.
        self._western = self.text != self._stored
        end = _LINE_END.search(self.text)
        self.newline = end[0] if end else "\n"

    def holds(self, text: str) -> bool:
        """Whether `text` can be written without escapes."""
        try:
            return (
                mended(
                    self._as_stored(text).encode(errors="surrogateescape").decode(errors="surrogateescape")
                )
                == text
            )
        except (UnicodeError, InputError):
            return False

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        pieces, at = [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
            if start < at:
                raise InputError("two changes are to the same value")
            pieces += [self._stored[at:start], self._as_stored(text)]
            at = end
        return self._mark + "".join([*pieces, self._stored[at:]]).encode(self._codec, self._errors)

    def _as_stored(self, text: str) -> str:
        if not self._western:
            return text
        return _NOT_ASCII.sub(lambda run: run[0].encode("cp1252").decode("ascii", "surrogateescape"), text)


def _mended_line(line: re.Match[str]) -> str:
    try:
        return mended(line[0])
    except InputError:  # Reading reported it; the other lines can still be corrected.
        return line[0]


def checked(value: Any) -> Any:
    """`value` as plain JSON values."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        raise InputError("the new value is not one that JSON can hold") from None


def differences(steps: Steps, old: Any, new: Any) -> Iterator[tuple[Steps, Any]]:
    """The smallest replacements and additions that turn `old` into `new`, so the rest keeps its layout."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        for key, value in new.items():
            yield from differences((*steps, key), old[key], value) if key in old else [((*steps, key), value)]
    elif isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        for at, value in enumerate(new):
            yield from differences((*steps, at), old[at], value) if at < len(old) else [((*steps, at), value)]
    elif type(old) is not type(new) or old != new:
        yield steps, new


def indent_at(text: str, at: int) -> str | None:
    """The space before `at`, if nothing else stands before it on its line."""
    start = at
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:at] if not start or text[start - 1] in "\r\n" else None
