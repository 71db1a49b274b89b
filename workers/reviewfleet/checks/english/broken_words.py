"""Words that a hyphen broke at the end of a line, as in text that was copied from a PDF file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewfleet.catalogue.words import WORD
from reviewfleet.checks.english.prose import SMALL_WORDS, is_plain
from reviewfleet.checks.english.word_lists import COMMON, lexicon

_BREAK = r"[-\u00ad\u2010¬](?:[ \t\u00a0]*+\r?\n[ \t]*+|[ \t\u00a0]++)"
_ANY_BREAK = re.compile(_BREAK)
_BROKEN = re.compile(rf"(?<![^\W\d_])[^\W\d_]++(?:{_BREAK}[^\W\d_]++)++")
# After these the hyphen is meant: "short- and long-term".
_SUSPENDING = frozenset(["and", "or", "to", "nor", "but", "through", "versus", "vs", "as", "than"])
_EVERYDAY = 5.0
_COMPOUND = re.compile(r"\s++(?:\w++\s++)?\w++-")
_KEEP_THEIR_HYPHEN = frozenset(
    ["co", "re", "un", "non", "pre", "post", "semi", "anti", "multi", "mid", "sub"]
)


class BrokenWord(NamedTuple):
    start: int
    end: int
    whole: str | None  # None if the pieces make no listed word.
    is_sure: bool = False


def broken_words(prose: str) -> Iterator[BrokenWord]:
    """The pieces of these are no words, and must not be corrected as if they were."""
    for match in _matches(prose):
        parts, frequency = _ANY_BREAK.split(match[0]), lexicon().frequency
        whole = "".join(parts)
        if not (whole[1:].islower() or whole.isupper()):
            continue  # A dash before a name or a new item.
        head, tail = "".join(parts[:-1]).lower(), parts[-1].lower()
        is_word = [frequency.get(each, 0) >= COMMON for each in (head, tail)]
        is_suspended = tail in _SUSPENDING and (
            is_word[0] or len(head) < 3 or bool(_COMPOUND.match(prose, match.end()))
        )
        if is_suspended or whole.lower() not in frequency or not _stands_alone(prose, match):
            yield BrokenWord(*match.span(), None)
        else:
            yield BrokenWord(*match.span(), whole, not all(is_word) or _is_one_word(head, tail))


def _matches(prose: str) -> Iterator[re.Match[str]]:
    """Breaks are few, and far quicker to find than the words before them."""
    end = 0
    for gap in _ANY_BREAK.finditer(prose):
        start = gap.start()
        while start > end and WORD.match(prose, start - 1, start):
            start -= 1
        if start >= end and (match := _BROKEN.match(prose, start)):
            end = match.end()
            yield match


def _stands_alone(prose: str, match: re.Match[str]) -> bool:
    """Whether it is no part of an address or an identifier."""
    before, after = prose[max(match.start() - 60, 0) : match.start()], prose[match.end() : match.end() + 60]
    return is_plain(re.split(r"[\s—–]", before)[-1] + "word" + re.split(r"[\s—–]", after)[0])


def _is_one_word(head: str, tail: str) -> bool:
    """Two words may be meant as two ("re-sign", "the form- at last"), unless the whole is far commoner."""
    words = lexicon()
    least = _EVERYDAY if head in _KEEP_THEIR_HYPHEN else COMMON
    is_commoner = words.frequency[head + tail] >= max(least, words.pair(head, tail) + 1)
    return is_commoner and len(head) > 1 and tail not in SMALL_WORDS
