"""Telling running text from addresses and identifiers. Every pattern here takes linear time."""

import re
from typing import NamedTuple

from reviewfleet.catalogue.words import WORD

GRAMMAR = frozenset(re.findall(r"\w+", "the of and to for is are with by from that this which or at"))
SMALL_WORDS = GRAMMAR | frozenset(
    re.findall(r"\w+", "a an as in on be it not has have was were their these than all per who been also its")
)

_GAP = re.compile(r"[\s—–]")
_PLAIN = re.compile(
    r"""[(\["'“‘«*_]*+(?:\d++-)?[^\W\d_]++(?:[-'’,;(][^\W\d_]++)*+(?:/[^\W\d_]++(?:-[^\W\d_]++)*+)?"""
    r"""(?:-\d{1,2}+)?(?!\(\))[-()\]"'”’»*_.,;:!?…%$]*+"""
)
_CONTRACTED, _ELIDED = re.compile(r"['’](?!s\b)[^\W\d_]"), re.compile(r"\w['’(]$")
_REACH = 60
_NARROWEST_COLUMN = 40


class Surroundings(NamedTuple):
    """Neighbours are as written, and empty when punctuation comes between."""

    before: str
    after: str
    previous: str  # Whatever comes between.
    nearby: list[str]
    opens_sentence: bool
    cut_short: bool
    ends_long_text: bool  # With no full stop, as when a label is cut to fit a column.
    quoted: bool  # Or alone in brackets, as a name or an abbreviation is.


def is_plain(token: str) -> bool:
    """Whether `token` is a word with its punctuation, and not an address or an identifier."""
    return _PLAIN.fullmatch(token) is not None


def is_in_prose(text: str, start: int, end: int) -> bool:
    """Whether the word at `text[start:end]` is no part of an address or an identifier."""
    if text[start - 1 : start] in ("", " ") and text[end : end + 1] in ("", " "):
        return True
    left, right = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    head, tail = _ends(left, right)
    if _REACH in (len(head), len(tail)) or not is_plain(head + text[start:end] + tail):
        return False
    if _CONTRACTED.match(tail) or _ELIDED.search(head):
        return False  # Part of a contraction, an elision or a call.
    return not (tail in ("...", "…") and tail == right.rstrip())  # Or else the text was cut to fit.


def _ends(left: str, right: str) -> tuple[str, str]:
    """What stands before and after a word, up to the next gap."""
    return _GAP.split(left.rpartition(" ")[2])[-1], _GAP.split(right, 1)[0]


def surroundings(text: str, start: int, end: int) -> Surroundings:
    left, right = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    head, tail = _ends(left, right)
    earlier, later = WORD.findall(left)[start > _REACH :], WORD.findall(right)
    if len(right) == _REACH:
        del later[-1:]  # It may have been cut in two, like the first of `earlier`.
    lead = left.rstrip(" \t([\"'“‘*_#-")
    return Surroundings(
        before=earlier[-1] if earlier and left[:-1].endswith(earlier[-1]) else "",
        after=later[0] if later and right[1:].startswith(later[0]) else "",
        previous=earlier[-1] if earlier else "",
        nearby=earlier[-4:] + later[:4],
        opens_sentence=not lead or lead[-1] in ".!?:\n",
        cut_short=not right or right[0] in ".…-",
        ends_long_text=not right and end >= _NARROWEST_COLUMN,
        quoted=bool(head and tail) and head[-1] in "\"'“‘(" and tail[0] in "\"'”’)",
    )
