"""Which encoding a file is in, and its bytes as text."""

import codecs
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from reviewfleet.errors import InputError

LOOK_AHEAD = 64 * 2**20  # Only so much decides, since JSON Lines may be of any length.
MARK = "\ufeff"
# What `surrogateescape` makes of bytes that it can't decode. Written with +, the search is much slower.
UNDECODED = re.compile("[\udc80-\udcff][\udc80-\udcff]*")
ADVICE = "name its encoding with --encoding, or save the file as UTF-8"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# Left to choose among all that it knows, chardet misreads short files.
_CANDIDATES = (
    "cp1252",
    "cp932",
    "euc-jp",
    "gb18030",
    "big5",
    "cp949",
    "cp1251",
    "koi8-r",
    "cp874",
    "cp1253",
    "cp1255",
    "cp1256",
)
_PASSAGE = re.compile(rb"[\x80-\xff][ \x30-\xff]*")  # Never ends in the middle of a character.
# Three characters of Shift-JIS in a row, or four bytes of letters: Western text has neither.
_OTHER_SCRIPT = re.compile(rb"(?:[\x81-\x9f][\x40-\xfc]){3}|(?:[\xb0-\xff][\xa1-\xff] ?){2}")
_LONGEST_WESTERN_RUN = 4
_DECLARATION = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-8"
    mixed: bool = False  # Read UTF-8 and Windows-1252 side by side, as in a file joined from two exports.
    two_columns: str | None = None  # The user's word on whether such a table holds "rows" or "fields".

    @property
    def codec(self) -> str:
        return "utf-8" if self.mixed else self.name

    @property
    def is_unicode(self) -> bool:
        return self.name.startswith("utf")

    def decode(self, raw: bytes) -> str:
        """Bytes that don't fit stay as escapes, so they spoil one record and are written back unchanged."""
        return self.mended(raw.decode(self.codec, "surrogateescape"))

    def mended(self, text: str) -> str:
        return (
            UNDECODED.sub(lambda run: _western(run[0]), text) if self.mixed and not text.isascii() else text
        )


def encoding_of(raw: bytes, given: str | None = None) -> Encoding:
    """`given` is for files that are not Unicode: a folder may hold both kinds, or a file be saved again."""
    if raw.startswith(WORKBOOKS):
        return Encoding()
    head = raw[:LOOK_AHEAD]
    # Unlike chardet, this knows UTF-16 with no mark however short the file is.
    if (wide := json.detect_encoding(head)) != "utf-8":
        return Encoding(_with_byte_order(wide, head), mixed=wide == "utf-8-sig")
    text, size = codecs.utf_8_decode(head, "ignore", len(head) < LOOK_AHEAD)
    invalid, valid = size - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    if given and (invalid or not valid):
        return Encoding(_with_byte_order(codec_named(given), head))
    if (declared := declared_in(head)) and declared != "ascii":
        as_browsers_do = declared == "iso8859-1" and not re.search(b"[\x81\x8d\x8f\x90\x9d]", head)
        return Encoding("cp1252" if as_browsers_do else declared)
    name = _detected(head) if invalid > valid else "cp1252" if invalid else "utf-8"
    return Encoding(name, mixed=name in ("utf-8", "cp1252"))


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


def _detected(head: bytes) -> str:
    # chardet weighs only the start of what it is given, so it gets just the passages that are not ASCII.
    sample = b"\n".join(passage[0] for passage in islice(_PASSAGE.finditer(head), 1000))
    if not _OTHER_SCRIPT.search(sample):  # With less to go on, chardet takes “café” for Japanese.
        return "cp1252"
    import chardet  # Slow to load, and seldom needed.

    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_CANDIDATES, compat_names=False)
    return found["encoding"] or "cp1252"


def _with_byte_order(codec: str, head: bytes) -> str:
    """A codec that neither drops nor adds a mark."""
    if codec in ("utf-16", "utf-32"):
        return f"{codec}-be" if head.startswith(MARK.encode(f"{codec}-be")) else f"{codec}-le"
    return codec.removesuffix("-sig")


@lru_cache(maxsize=1024)
def _western(run: str) -> str:
    """A run of bytes as Windows-1252, unless it is a word of another script."""
    text = run.encode(errors="surrogateescape").decode("cp1252", "surrogateescape")
    return text if sum(map(str.isalpha, text)) <= _LONGEST_WESTERN_RUN else run
