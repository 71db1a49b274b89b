"""Text from files as people save them."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from reviewfleet.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark it starts with.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_UTF8 = re.compile("[\udc80-\udcff]+")
_LONGEST_WESTERN_RUN = 4  # Longer runs of non-ASCII bytes are words of another script.


class _Rejoined(io.RawIOBase):
    """A stream with the bytes already taken from it put back, since a pipe can't seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head = head
        self._read = getattr(rest, "read1", rest.read)  # read1 doesn't wait for a full buffer.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data, self._head = self._head or self._read(len(buffer)), b""
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def decoded(stream: BinaryIO) -> Iterator[TextIO]:
    """The stream as text, with any line ending. Pass what is read through `mended`."""
    head = stream.read(4)
    encoding = _encoding(head)
    errors = "surrogateescape" if encoding == "utf-8-sig" else "strict"
    with io.TextIOWrapper(io.BufferedReader(_Rejoined(head, stream)), encoding, errors) as text:
        yield text


def mended(text: str) -> str:
    """Read the bytes that are not UTF-8 as Windows-1252, so that a file that mixes the two works too."""
    return text if text.isascii() else _NOT_UTF8.sub(_western, text)


def mark_and_codec(raw: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and a codec that writes what follows it back as it was."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return mark, encoding + ("-le" if mark[0] == 0xFF else "-be")
    mark = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
    return mark, _encoding(raw[:4]).removesuffix("-sig")


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if len(head) > 1 and (head[0] == 0) != (head[1] == 0):
        return "utf-16-le" if head[0] else "utf-16-be"
    return "utf-8-sig"


def _western(run: re.Match[str]) -> str:
    text = run[0].encode(errors="surrogateescape").decode("cp1252", errors="replace")
    if "\ufffd" in text or sum(map(str.isalpha, text)) > _LONGEST_WESTERN_RUN:
        raise InputError("the text is not UTF-8, UTF-16 or Windows-1252; save the file as UTF-8")
    return text
