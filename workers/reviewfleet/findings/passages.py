"""Find in a text the passage that a model quoted, or rewrote."""

import heapq
import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

TYPOGRAPHY = str.maketrans("‘’‚‛“”„‟‐‑‒–—−", "''''\"\"\"\"------")

_TOKEN = re.compile(r"\s+|\w+|.", re.DOTALL)
_WORD = re.compile(r"\w+")
# Scripts from Thai on are left out: many have no spaces, so any place may be the edge of a word.
_LETTER = r"[^\W\u0e00-\u1dff\u2e80-\U0010ffff]"
_INSIDE_WORD = re.compile(rf"(?<={_LETTER})(?:{_LETTER}|[\u0300-\u036f])|(?<=\d)[.,]\d|(?<=\d[.,])\d")
_LONGEST_COMPARED = 20_000  # Comparing is quadratic.
_LONGEST_SEARCHED = 500_000
_SHORT_QUOTE = 200
_UNLIKE = 50  # A lower score counts as 0, which is much quicker to find out.
_PROBE = 40
_SHORTLIST = 6


class Span(NamedTuple):
    start: int
    end: int


class Likeness(NamedTuple):
    score: float  # 0 to 100
    span: Span
    certain: bool  # No other passage is as alike, and both its ends are plain to see.


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def folded(text: str) -> str:
    """Without the differences that a model makes when it copies: spacing, quotes and dashes."""
    return " ".join(text.translate(TYPOGRAPHY).split())


def similarity(one: str, other: str) -> float:
    return fuzz.ratio(folded(one[:_LONGEST_COMPARED]), folded(other[:_LONGEST_COMPARED]))


def occurrences(text: str, quote: str) -> list[Span]:
    """Where `quote` stands as whole words: letter for letter if it does, or else when folded."""
    # Compiling a pattern is slow, so a long quote must first be known to be there.
    if not quote or (len(quote) > _SHORT_QUOTE and folded(quote) not in folded(text)):
        return []
    loose = r"\s+".join(map(re.escape, folded(quote).split()))
    # A long quote that starts or ends within a word can't be a chance match, as "anual" in "manual" is.
    for whole_words in (True, False) if len(quote.split()) > 3 else (True,):
        spans = _search(text, re.escape(quote), whole_words)
        if not spans and loose:
            spans = _search(text.translate(TYPOGRAPHY), loose, whole_words)
        if spans:
            return spans
    return []


def _search(text: str, pattern: str, whole_words: bool) -> list[Span]:
    spans = (Span(*match.span()) for match in re.finditer(pattern, text))
    return [span for span in spans if not (whole_words and any(_INSIDE_WORD.match(text, at) for at in span))]


def retyped(passage: str, quote: str, suggestion: str) -> str:
    """Make in `passage` the edits from `quote` to `suggestion`, keeping its own spacing and quotes."""
    if passage == quote:
        return suggestion
    core = passage.strip()
    own, old, new = (_TOKEN.findall(text) for text in (core, quote.strip(), suggestion.strip()))
    if len(own) != len(old) or max(len(old), len(new)) > _LONGEST_COMPARED:
        return suggestion
    pieces = (
        own[edit.src_start : edit.src_end] if edit.tag == "equal" else new[edit.dest_start : edit.dest_end]
        for edit in Indel.opcodes(old, new)
    )
    return passage.replace(core, "".join(map("".join, pieces)), 1)


def differences(old: str, new: str) -> list[tuple[Span, Span]]:
    """The runs of words that differ, as a span of each text."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    starts, new_starts = ([0, *accumulate(map(len, tokens))] for tokens in (before, after))
    return [
        (
            Span(starts[edit.src_start], starts[edit.src_end]),
            Span(new_starts[edit.dest_start], new_starts[edit.dest_end]),
        )
        for edit in Indel.opcodes(before, after)
        if edit.tag != "equal"
    ]


def likest(text: str, rewrite: str) -> Likeness | None:
    """The passage of `text` that `rewrite` is most like."""
    rewrite = rewrite.strip()
    if not rewrite or len(rewrite) > _LONGEST_COMPARED or len(text) > _LONGEST_SEARCHED:
        return None
    starts, ends = _edges(text)
    head, tail = rewrite[:_PROBE], rewrite[-_PROBE:]
    # Only the likeliest edges are paired, so the time grows with the text and not with its square.
    starts = heapq.nlargest(_SHORTLIST, starts, key=lambda at: fuzz.ratio(head, text[at : at + len(head)]))
    ends = heapq.nlargest(
        _SHORTLIST, ends, key=lambda at: fuzz.ratio(tail, text[max(at - len(tail), 0) : at])
    )
    spans = [Span(start, end) for start in starts for end in ends if 0 < end - start < 3 * len(rewrite) + 10]
    plain = folded(rewrite)
    passages = ((folded(text[slice(*span)][:_LONGEST_COMPARED]), span) for span in spans)
    scored = sorted(
        ((fuzz.ratio(passage, plain, score_cutoff=_UNLIKE), span) for passage, span in passages), reverse=True
    )
    if not scored:
        return None
    score, span = scored[0]
    rivals = (rival for rival, other in scored if other.end <= span.start or other.start >= span.end)
    return Likeness(score, span, next(rivals, 0) < score - 5 and _ends_agree(text, span, rewrite))


@lru_cache(maxsize=2)  # A reply may have many findings in one text.
def _edges(text: str) -> tuple[list[int], list[int]]:
    """Where words start and end, with and without the punctuation around them."""
    starts: set[int] = set()
    ends: set[int] = set()
    for chunk in re.finditer(r"\S+", text):
        inner = [word.span() for word in _WORD.finditer(text, *chunk.span())] or [chunk.span()]
        starts.update((chunk.start(), inner[0][0]))
        ends.update((chunk.end(), inner[-1][1], min(inner[-1][1] + 1, chunk.end())))
    return sorted(starts), sorted(ends)


def _ends_agree(text: str, span: Span, rewrite: str) -> bool:
    """A new first or last word may replace a neighbour or be added to it, and nothing says which."""
    old, new = words(text[slice(*span)]), words(rewrite)
    if not old or not new:
        return False
    return (span.start == 0 or fuzz.ratio(old[0], new[0]) >= 60) and (
        span.end == len(text) or fuzz.ratio(old[-1], new[-1]) >= 60
    )
