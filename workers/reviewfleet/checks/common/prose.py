"""Telling running text from markup, addresses and identifiers. Every pattern here takes linear time."""

import re
from dataclasses import dataclass

WORD = re.compile(r"[^\W\d_]+")

_MARKUP = re.compile(
    r"```.*?```|`[^`\n]*+`"  # Markdown code
    r"|<(?:code|pre|script|style)\b[^<>]*+>[^<]*+|<[A-Za-z/!?%<][^<>]*+>"  # HTML and template tags
    r"|\{[^{}]*+\}|\]\([^()\s]*+\)|&#?\w++;",  # placeholders, link targets, entities
    re.DOTALL,
)
_GAP = re.compile(r"[\s—–]")
_PLAIN = re.compile(
    r"""[(\["'“‘«*_]*+(?:\d++-)?[^\W\d_]++(?:[-'’,;(][^\W\d_]++)*+(?:/[^\W\d_]++(?:-[^\W\d_]++)*+)?"""
    r"""(?:-\d{1,2}+)?(?!\(\))[-()\]"'”’»*_.,;:!?…%$]*+"""
)
_REACH = 60


@dataclass(frozen=True)
class Context:
    """A word's surroundings. Neighbours are as written, and empty when punctuation comes between."""

    before: str
    after: str
    nearby: list[str]
    opens_sentence: bool
    cut_short: bool
    quoted: bool


def without_markup(text: str) -> str:
    """`text` with its markup blanked out and every position kept."""
    return _MARKUP.sub(lambda markup: " " * len(markup[0]), text)


def is_plain(token: str) -> bool:
    """Whether `token` is a word with its punctuation, and not an address or an identifier."""
    return _PLAIN.fullmatch(token) is not None


def context(text: str, start: int, end: int) -> Context | None:
    """The surroundings of the word at `text[start:end]`; None if it is part of an address or identifier."""
    left, right = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    head, tail = _GAP.split(left)[-1], _GAP.split(right)[0]
    if _REACH in (len(head), len(tail)) or not is_plain(head + text[start:end] + tail):
        return None
    if re.match(r"['’](?!s\b)[^\W\d_]", tail) or re.search(r"\w['’(]$", head):
        return None  # Part of a contraction, an elision or a call.
    earlier, later = WORD.findall(left)[start > _REACH :], WORD.findall(right)
    if len(right) == _REACH:
        del later[-1:]  # It may have been cut in two, like the first of `earlier`.
    lead = left.rstrip(" \t([\"'“‘*_#-")
    return Context(
        before=earlier[-1] if earlier and left[:-1].endswith(earlier[-1]) else "",
        after=later[0] if later and right[1:].startswith(later[0]) else "",
        nearby=earlier[-4:] + later[:4],
        opens_sentence=not lead or lead[-1] in ".!?:\n",
        cut_short=not right or right[0] in ".…-",
        quoted=bool(head and tail) and head[-1] in "\"'“‘" and tail[0] in "\"'”’",
    )
