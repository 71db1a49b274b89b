"""Small operations on text that formats, findings and checks share."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import TypeVar

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

# Sound text that ftfy would change: a word in capitals before a closing quote, as in «IRMÃ».
_CAPITAL_ENDING = re.compile(r"((?<=[A-ZÀ-Þ]{2})[Â-Å][»”’\xa0])")
# A character of several bytes that was read byte by byte leaves two odd ones together, or one before a space.
_GARBLED = re.compile(r"[\x80-\x9f]|[^\x00-\x7f][^\x00-\x7f]|[ÂÃ] ")
_TOKEN = re.compile(r"\w+|\W")

Splice = tuple[int, int, str]  # Start, end, and what goes between them.
T = TypeVar("T")

_BEFORE_A_CUE, _AFTER_A_CUE = 80, 300
_SHORT, _LONGEST = 400, 20_000


def replaced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with the splices made. They are in order, and at offsets of the whole text."""
    pieces = []
    for left, right, new in splices:
        pieces += [text[start:left], new]
        start = right
    return "".join([*pieces, text[start:end]])


def changed_words(old: str, new: str) -> list[Splice]:
    """Each stretch of whole words in `old` that differs, with what `new` has there."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    spans: list[list[int]] = []
    for kind, *span in Levenshtein.opcodes(before, after, score_hint=8):
        if kind != "equal" and spans and spans[-1][1] == span[0]:
            spans[-1][1], spans[-1][3] = int(span[1]), int(span[3])
        elif kind != "equal":
            spans.append([int(edge) for edge in span])
    offsets = [0, *accumulate(map(len, before))]
    return [(offsets[start], offsets[end], "".join(after[first:last])) for start, end, first, last in spans]


def shared_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters the two have in common at the start, and then at the end."""
    head = Prefix.similarity(old, new)
    return head, Postfix.similarity(old[head:], new[head:])


def ungarbled(text: str) -> str:
    """`text` with what was decoded in the wrong encoding repaired."""
    if text.isascii() or not _GARBLED.search(text):
        return text
    from ftfy import fix_encoding  # Slow to load.

    pieces = _CAPITAL_ENDING.split(text)
    # Guessing at lost bytes would turn "IRMÃ E" into "IRMàE".
    pieces[::2] = [
        fix_encoding(piece, restore_byte_a0=False, replace_lossy_sequences=False) for piece in pieces[::2]
    ]
    return "".join(pieces)


def one_line_end(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cached_by_text(function: Callable[[str], T]) -> Callable[[str], T]:
    """Siblings repeat their texts and are checked one after another, so enough is kept for a pack of records.

    Short texts have their own room, so they push out no long ones.
    """
    short, long = lru_cache(8192)(function), lru_cache(256)(function)
    return lambda text: (short if len(text) <= _SHORT else long if len(text) <= _LONGEST else function)(text)


def matches_near(pattern: re.Pattern[str], cues: Iterable[str], text: str) -> Iterator[re.Match[str]]:
    """The matches of a pattern that is short, and holds one of the `cues`. Those are far quicker to find."""
    places = []
    for cue in cues:
        at = -1
        while (at := text.find(cue, at + 1)) >= 0:
            places.append(at)
    done = 0
    for at in sorted(places):
        while done <= at and (
            found := pattern.search(text, max(done, at - _BEFORE_A_CUE), at + _AFTER_A_CUE)
        ):
            if found.start() > at:
                break
            done = max(found.end(), found.start() + 1)
            yield found
        done = max(done, at + 1)
