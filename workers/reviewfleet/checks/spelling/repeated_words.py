"""Finds a word or phrase typed twice, which a spelling list can't show and a reader skims over.

Example: "in the the spring" for "in the spring".
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from operator import eq
from typing import Any

from reviewfleet.checks.common.field_kinds import names_data
from reviewfleet.checks.common.replacement import Replacement, findings, quoted
from reviewfleet.checks.common.texts import Passage
from reviewfleet.checks.english import typing_errors
from reviewfleet.checks.english.prose import is_plain
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.checks.languages.typos import OtherLanguages
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.records.text import cached_by_text, matches_near

_LONGEST_PHRASE = 60
_CLOSERS = ".,;:!?)"
_LINE = re.compile(r".+")
_INNER_SEPARATOR = re.compile(r"[,;>|/] | [>|/]$")
# A verb may keep its preposition before another: "the goods were paid for for years".
_STRANDED = re.compile(
    r"(?:(?:ed|paid) (for|on|in) \1|(?:log|sign|opt|check|turn|switch)(?:s|ing)? (in|on) \2|what \w+(?: \w+)? (is|was) \3"
    r"|(?:ed|ing|en) (out|up|off|over|down|with|about) \4|(?:spoken|talked|referred|agreed|applied|written) (to) \5)$",
    re.IGNORECASE,
)
_WRAPPED = re.compile(r"(?<=[a-z,] )(the|of|and|to|an?|is|are|with|by|from) ?\r?\n *\1(?= )")
_BEFORE, _AFTER = re.compile(r"([a-z]*) ?$"), re.compile(r" ?([a-z]*)")
_SHORT_WORD = 5.3  # How common a word must be for a hand to type it by habit.
_EVERYDAY = 5.0
_UNLISTED = 2.0  # How much rarer than the lists allow a pair that they lack is taken to be.
_IN_DOUBT = -2.0  # A reading that is a hundredth as likely as the plain one is a rival.
_JOINERS = frozenset(["and", "by", "after", "upon", "to", "on"])
_MEANT_TWICE = frozenset(
    re.findall(
        r"\w+",
        """
        that had her do so no very many much far long really well blah bye ha yes win fifty half log low high
        sub non post great next bar die der das sie si se
        """,
    )
)


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    others = OtherLanguages.of(record, context)
    spaced = (passage for passage in others.rest if " " in passage.text)
    return findings([*(each for passage in spaced for each in _repeats(passage)), *others.repeated()])


@cached_by_text
def _said_twice(prose: str) -> list[tuple[int, str, str]]:
    wrapped = matches_near(_WRAPPED, "\n", prose.rstrip())
    found = [(match.start(), match[0], match[1]) for match in wrapped]
    for line in _LINE.finditer(prose):
        found += (
            [(line.start() + at, twice, once) for at, twice, once in _doubled(line[0])]
            if _may_repeat(line[0])
            else []
        )
    return found


def _may_repeat(line: str) -> bool:
    """Only if a word or a pair of words follows itself, or a run of three comes twice."""
    words = line.lower().encode(errors="replace").translate(None, _CLOSERS.encode()).split()
    pairs = list(pairwise(words))
    return (
        any(map(eq, words, words[1:]))
        or any(map(eq, pairs, pairs[2:]))
        or len(set(pairwise(pairs))) < len(pairs) - 1
    )


def _repeats(passage: Passage) -> Iterator[Replacement]:
    for start, twice, once in _said_twice(passage.prose):
        if not passage.text.startswith(twice, start) or names_data(passage.keys, passage.text):
            continue
        # Items of a list overlap by chance, as in "very old, fairly old, fairly new".
        sure = not _INNER_SEPARATOR.search(once) or twice[len(once) - 1] == "."
        sure = sure and not _STRANDED.search(passage.text, max(start - 30, 0), start + len(twice))
        sure = sure and not _may_be_meant(passage.prose, start, once)
        end, fault = start + len(twice), f"{quoted(twice)} repeats {quoted(once)}."
        lead, rival = _rival(passage.prose, start, end) if once.isalpha() else (-math.inf, "")
        if lead > _IN_DOUBT:
            fault = f"{quoted(twice)} repeats {quoted(once)}, or is a slip for {quoted(rival)}."
        edit = passage.edit(start, end, rival if lead > 0 else once)
        yield Replacement(
            passage, edit, fault, sure, guess=lead > _IN_DOUBT or passage.prose.startswith(f" {once} ", end)
        )


def _may_be_meant(prose: str, start: int, once: str) -> bool:
    """As a column's name before its definition is, an abbreviation before a word, or a term such as "drug drug"."""
    if once.isupper() and len(once) > 1:
        return True
    is_in_a_name = (
        once.istitle() and prose[max(start - 20, 0) : start].rstrip(" ").rpartition(" ")[2].isalpha()
    )
    return once.isalpha() and (is_in_a_name or lexicon().frequency.get(once.lower(), 0) < _EVERYDAY)


def _rival(prose: str, start: int, end: int) -> tuple[float, str]:
    """One of the two may be a slip for another word, as in "if if doubt".

    Returns the likeliest such reading, after how much likelier it is than the word said once (log10).
    """
    first, gap, second = re.split(r"(\s+)", prose[start:end])
    before = _BEFORE.search(prose[max(start - 30, 0) : start].lower())
    after = _AFTER.match(prose[end : end + 30].lower())
    assert before and after
    word, words = first.lower(), lexicon()
    plain, readings = _fluency(before[1], word, after[1]), [(-math.inf, "")]
    for other in _near(word):
        cased = other.capitalize() if first.istitle() else other
        for pair, written in (((word, other), first + gap + other), ((other, word), cased + gap + second)):
            if words.pair(*pair):
                readings.append((_fluency(before[1], *pair, after[1]) - plain, written))
    return max(readings)


@lru_cache(maxsize=1024)
def _near(word: str) -> list[str]:
    frequency = lexicon().frequency
    near = {*typing_errors.one_edit_away(word), word[-2:]} - {word}
    return [each for each in near if frequency.get(each, 0) >= _SHORT_WORD and (len(each) > 1 or each == "a")]


@lru_cache(maxsize=1024)
def _fluency(*run: str) -> float:
    """The chance of these words in a row (log10)."""
    words = lexicon()
    listed = [word for word in run if word in words.frequency]
    alone = sum(words.frequency[word] - 9 for word in listed)
    pairs = [pair for pair in pairwise(run) if set(pair) <= set(listed)]
    return alone + sum(words.lift(*pair) - (0 if words.pair(*pair) else _UNLISTED) for pair in pairs)


def _doubled(prose: str) -> Iterator[tuple[int, str, str]]:
    """Words and phrases that follow themselves after one space: where, as written, and said once."""
    written = prose.split(" ")
    tokens = [token.lower() for token in written]
    bare = [token.rstrip(_CLOSERS) for token in tokens]
    seen: dict[tuple[str, str], int] = {}
    done = offset = 0
    for at, pair in enumerate(zip(tokens, [*bare[1:], ""], strict=True)):
        if not pair[0]:
            continue
        first, second = (at, at + 1) if pair[0] == pair[1] else (seen.get(pair, -1), at)
        seen[pair] = at
        if first < done or second - first > _LONGEST_PHRASE:
            continue
        end = 2 * second - first
        if tokens[first : second - 1] != tokens[second : end - 1] or end > len(tokens):
            continue
        if tokens[second - 1] not in (tokens[end - 1], bare[end - 1]):
            continue
        if _is_slip(written[first:second], written[second:end]):
            offset += sum(len(token) + 1 for token in written[done:first])
            once, twice = " ".join(written[first:second]), " ".join(written[first:end])
            yield offset, twice, once + twice[2 * len(once) + 1 :]
            offset, done = offset + len(twice) + 1, end


def _is_slip(first: list[str], second: list[str]) -> bool:
    if not all(token.strip() for token in first):
        return False
    frequency = lexicon().frequency
    if len(first) == 1:
        word = first[0].lower()
        # Names double (Bora Bora), and so do the Latin names of species.
        return (
            second[0].islower()
            and word not in _MEANT_TWICE
            and frequency.get(word, 0) >= 4.5
            and (len(word) > 1 or first[0] == "a")
            and (first[0].islower() or frequency[word] >= 6)
        )
    words = [token for token in first if len(token) > 1 and is_plain(token)]
    if (
        len(set(words)) < 2
        or _MEANT_TWICE.issuperset(words)
        or len(words) * 2 <= len(first)
        or first[1:-1] != second[1:-1]
    ):
        return False  # A row of a table.
    if len(first) == 2 and not _JOINERS.isdisjoint(first):
        return False  # "On and on and on", "from door to door to sell".
    if len(first) < 4 and not (first[-1].isalpha() and any(word.islower() for word in words)):
        return False  # A list, or a town followed by its state.
    return any(frequency.get(word.lower(), 0) >= 4.5 for word in words)
