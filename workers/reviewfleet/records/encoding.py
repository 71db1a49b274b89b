"""Which encoding a file is in, and its bytes as text."""

import codecs
import json
import re
from dataclasses import dataclass, replace

from reviewfleet.errors import InputError

LOOK_AHEAD = 64 * 2**20  # Only so much decides, since JSON Lines may be of any length.
MARK = "\ufeff"
# What `surrogateescape` makes of bytes that it can't decode. Written with +, the search is much slower.
UNDECODED = re.compile("[\udc80-\udcff][\udc80-\udcff]*")
ADVICE = "name its encoding with --encoding, or save the file as UTF-8"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# Left to choose among all that it knows, chardet misreads short Western files.
_CANDIDATES = (
    *("cp1252", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
    *("cp1251", "koi8-r", "cp874", "cp1253", "cp1255", "cp1256"),
)
_CHANCE = 0.03  # Below this confidence, chardet takes “café” for Thai.
_MEANT: dict[str | None, str | None] = {"ascii": None, "iso8859-1": "cp1252"}  # By those who declare these.
_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-8"
    is_guess: bool = False  # Nothing in the bytes tells one old encoding from another for sure.
    two_columns: str | None = None  # The user's word on whether such a table holds "rows" or "fields".

    @property
    def is_unicode(self) -> bool:
        return self.name.startswith("utf")

    def decode(self, raw: bytes) -> str:
        """Bytes that don't fit stay as escapes, so they spoil one record and are written back unchanged."""
        return raw.decode(self.name, "surrogateescape")


def encoding_of(raw: bytes, given: str | None = None, two_columns: str | None = None) -> Encoding:
    """`given` is for files that are not Unicode: a folder may hold both kinds, or a file be saved again."""
    return replace(_detected(raw[:LOOK_AHEAD], given), two_columns=two_columns)


def _detected(head: bytes, given: str | None) -> Encoding:
    if head.startswith(WORKBOOKS):
        return Encoding()
    if (wide := json.detect_encoding(head)) != "utf-8":
        return Encoding(_with_byte_order(wide, head))
    text, size = codecs.utf_8_decode(head, "ignore", len(head) < LOOK_AHEAD)
    invalid, valid = size - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    declared = declared_in(head)
    if named := codec_named(given) if given and (invalid or not valid) else _MEANT.get(declared, declared):
        return Encoding(_with_byte_order(named, head))
    if invalid <= valid:  # A stray byte spoils its own record, and not how all the others are read.
        return Encoding()
    import chardet  # Slow to load, and seldom needed.

    found = chardet.detect(head, max_bytes=len(head), include_encodings=_CANDIDATES, compat_names=False)
    return Encoding((found["confidence"] >= _CHANCE and found["encoding"]) or "cp1252", is_guess=True)


def codec_named(name: str) -> str:
    try:
        b"text".decode(name, "surrogateescape")  # Refuses codecs that are not for text, such as hex.
    except (LookupError, ValueError):
        raise InputError(
            f"the encoding {name!r} is unknown; use a name such as cp1251 or shift_jis"
        ) from None
    return codecs.lookup(name).name


def declared_in(raw: bytes) -> str | None:
    """The encoding that an XML file declares, unless it is one of Unicode's, which editors leave stale."""
    match = _DECLARATION.match(raw[:1000])
    return codec_named(match[1].decode()) if match and match[1][:3].lower() != b"utf" else None


def _with_byte_order(codec: str, head: bytes) -> str:
    """A codec that neither drops nor adds a mark."""
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-be" if head.startswith(MARK.encode(f"{codec}-be")) else f"{codec}-le"
    return codec.removesuffix("-sig")
