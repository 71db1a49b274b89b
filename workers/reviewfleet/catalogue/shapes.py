"""What a value looks like, apart from what it says."""

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["yes or no", "number", "date", "link", "e-mail address", "word", "phrase", "running text"]

_KINDS: dict[Kind, re.Pattern[str]] = {
    "yes or no": re.compile(r"true|false|yes|no", re.I),
    "number": re.compile(r"[-+]?\d[\d,]*+(?:\.\d+)?(?:e[-+]?\d+)?"),
    "date": re.compile(r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(?:[T ][\d:.+Z-]+)?"),
    "link": re.compile(r"[a-z][a-z0-9+]*+://.*", re.I | re.S),
    "e-mail address": re.compile(r"[^\s@]++@\S+"),
    "word": re.compile(r"\S++"),
}
_NO_VALUE = re.compile(
    r"(?:none|null|n/?a|nan|-+|tb[acd]|unknown|other|not (?:applicable|available))\.?", re.I
)
_PART = re.compile(r"[^\W_]+")
_LETTERS, _DIGIT = re.compile(r"[^\W\d_]+"), re.compile(r"\d")
_LONGEST_PHRASE = 150
_SEPARATORS = 3


def kind(text: str) -> Kind:
    found = _kind_of_opening(text[: 2 * _LONGEST_PHRASE])
    return found or ("phrase" if len(text) <= _LONGEST_PHRASE else "running text")


@lru_cache(maxsize=4096)
def _kind_of_opening(opening: str) -> Kind | None:
    return next((name for name, pattern in _KINDS.items() if pattern.fullmatch(opening)), None)


def says_something(text: str) -> bool:
    """The ways to say that there is no value fit any field."""
    return not _NO_VALUE.fullmatch(text)


def mask(text: str) -> str:
    """`Ab-012` has the mask `a-999`."""
    return _DIGIT.sub("9", _LETTERS.sub("a", text[:_LONGEST_PHRASE]))


def separators(text: str) -> str:
    """How an identifier starts: `ab:12/x.csv` has the pattern `x:x/x.`. Later parts are often free."""
    between = _PART.split(text[:_LONGEST_PHRASE], _SEPARATORS + 1)
    return "x".join(between[: _SEPARATORS + 1])
