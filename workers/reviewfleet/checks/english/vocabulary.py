"""What a record and its catalogue say about their own words, all in lower case."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise

from reviewfleet.catalogue.words import LONGEST_WORD, WORD, WordIndex, lower_words
from reviewfleet.checks.english.prose import GRAMMAR
from reviewfleet.checks.english.word_lists import OBSCURE, lexicon
from reviewfleet.records.text import cached_by_text

_PAIRS_READ = 100_000
_SLICE = 1 << 16
_LINK = re.compile(r"://[^\s\"<>)]+")


class Vocabulary:
    def __init__(self, texts: list[str], accepted: frozenset[str], catalogue: WordIndex) -> None:
        self.accepted, self.catalogue, self._texts = accepted, catalogue, texts
        self.uses = Counter(chain.from_iterable(found for text in texts for found in words_of(text)))
        known = lexicon().frequency
        self.untrusted = set(self.uses) - lexicon().trusted
        # The record's words that are unlisted, or listed but obscure.
        self.terms = {
            word
            for word in self.untrusted
            if known.get(word, 0) < OBSCURE and 3 <= len(word) <= LONGEST_WORD and word not in accepted
        }

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """The words that stand side by side in it."""
        text = " x ".join(text[:_PAIRS_READ] for text in self._texts)[:_PAIRS_READ]
        return set(pairwise(lower_words(text)))

    @cached_property
    def linked(self) -> set[str]:
        """The names of hosts, folders and files in its links. Part of a slug may only copy a title's typo."""
        links = (link.lower() for text in self._texts for link in _LINK.findall(text))
        return {part for link in links for part in re.split(r"[/.]", link)}

    @cached_property
    def is_plain_english(self) -> bool:
        return sum(word in self.uses for word in GRAMMAR) >= 3 and not self.is_mostly_foreign

    @cached_property
    def is_mostly_foreign(self) -> bool:
        """Judged on the whole record, because a short label can't show its own language."""
        words = [word for word in self.uses if len(word) > 3]
        unlisted = sum(word in self.terms for word in words)
        return unlisted >= 5 and unlisted > 0.4 * len(words)


def words_of(text: str) -> Iterable[list[str]]:
    return [_words(text)] if len(text) <= _SLICE else _words_in_slices(text)


@cached_by_text
def _words(text: str) -> list[str]:
    return lower_words(text)


def _words_in_slices(text: str) -> Iterator[list[str]]:
    """The words of `text` in lower case, a slice at a time so that a huge field needs no huge list."""
    start = 0
    while start < len(text):
        straddling = WORD.match(text, start + _SLICE)
        end = straddling.end() if straddling else start + _SLICE
        yield lower_words(text[start:end])
        start = end
