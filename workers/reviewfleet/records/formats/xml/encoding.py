"""An XML file's text as UTF-8 for the parser, and the way back to the file's own bytes."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass

from reviewfleet.errors import InputError
from reviewfleet.records.formats.encoding import mended

Splice = tuple[int, int, str]  # Start and end in the UTF-8 text, and what goes between them.

_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # UTF-32's mark starts with UTF-16's.
_DECLARED = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


class XmlError(InputError):
    """A problem at one line of the file."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class Text:
    utf8: bytes
    mark: bytes
    codec: str
    repertoire: str  # New characters outside this encoding are written as references.

    def spliced(self, original: bytes, splices: Iterable[Splice]) -> bytes:
        if self._encoded(self.utf8) != original:
            raise InputError("its encoding is mixed, so other text would change; save the file as UTF-8")
        pieces, at = [], 0
        for start, end, new in sorted(splices):
            pieces += [self.utf8[at:start], new.encode()]
            at = end
        return self._encoded(b"".join([*pieces, self.utf8[at:]]))

    def _encoded(self, utf8: bytes) -> bytes:
        return self.mark + utf8.decode().encode(self.codec, "replace")


def decode(raw: bytes) -> Text:
    """A byte order mark outranks the declaration, which editors leave as it was when they save."""
    for codec in (*_WIDE, "utf-8"):
        if raw.startswith(mark := "\ufeff".encode(codec)):
            body = raw[len(mark) :]
            return _lenient(body, mark) if codec == "utf-8" else _strict(body, mark, codec, codec)
    for codec in _WIDE:
        if raw.startswith(tuple(first.encode(codec) for first in "< \r\n")):
            return _strict(raw, b"", codec, codec)
    codec = _declared(raw)
    if codec == "ascii":
        text = _lenient(raw, b"")
        return Text(text.utf8, b"", text.codec, codec)
    if codec.startswith(("utf-8", "utf-16", "utf-32")):
        return _lenient(raw, b"")
    if codec == "iso8859-1" and not re.search(b"[\x81\x8d\x8f\x90\x9d]", raw):
        return _strict(raw, b"", "cp1252", codec)  # As browsers read it.
    return _strict(raw, b"", codec, codec)


def _declared(raw: bytes) -> str:
    match = _DECLARED.match(raw[:1000])
    name = match[1].decode() if match else "utf-8"
    try:
        if b"<?xml".decode(name, "replace") == "<?xml" or name.lower().startswith("utf"):
            return codecs.lookup(name).name
    except (LookupError, UnicodeError):
        pass
    raise XmlError(f"the declared encoding {name} can't be read; save the file as UTF-8", 1)


def _strict(body: bytes, mark: bytes, codec: str, repertoire: str) -> Text:
    try:
        return Text(body.decode(codec).encode(), mark, codec, repertoire)
    except UnicodeError as error:
        line = body[: getattr(error, "start", 0)].decode(codec, "replace").count("\n") + 1
        raise XmlError(f"the text is not valid {codec}; save the file as UTF-8", line) from None


def _lenient(body: bytes, mark: bytes) -> Text:
    try:
        body.decode()
    except UnicodeError:
        lines = []
        for number, line in enumerate(body.splitlines(keepends=True), 1):
            try:
                lines.append(mended(line.decode(errors="surrogateescape")).encode())
            except InputError as error:
                raise XmlError(str(error), number) from None
        return Text(b"".join(lines), mark, "cp1252", "ascii")
    return Text(body, mark, "utf-8", "utf-8")
