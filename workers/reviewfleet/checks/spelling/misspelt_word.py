"""Finds a word that is likelier a slip than meant, since a search for the right word misses the record.

Example: "local goverment" for "local government".
"""

import re
from collections.abc import Iterator

from reviewfleet.checks.common.fields import last_keys
from reviewfleet.checks.common.prose import WORD, context
from reviewfleet.checks.common.replacement import Replacement
from reviewfleet.checks.common.typo_scores import (
    LONGEST,
    SHORTEST,
    TRUSTED,
    Candidate,
    Vocabulary,
    candidates,
    correction,
)
from reviewfleet.checks.common.word_lists import OBSCURE, lexicon
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import shared_ends

# Correcting a word costs a thousand times more than reading it, so a hostile record gets only so much:
# this many different words looked up, and this many uses of them weighed in context.
MAX_LOOKED_UP = 4_000
MAX_WEIGHED = 20_000

_SLICE = 1 << 16
# Not acronyms, and not camelCase identifiers.
_CHECKED_CASE = re.compile(r"[a-z]+|[A-Z][a-z][A-Za-z]*|[A-Z]{2}[a-z]{3,}")
_PEOPLE_KEYS = re.compile(
    r"auth(?!ori)|creator|contact|contributor|maintainer|person|investigator|surname|family|given"
)
_CODE_KEYS = frozenset(["id", "idno", "identifier", "code", "key", "slug", "type", "format", "name", "path"])


class MisspeltWords:
    """Counts the words of a record, then goes back to those that are unlisted or uncommon."""

    def __init__(self, texts: list[str], accepted: frozenset[str]) -> None:
        known = lexicon().frequency
        self._vocabulary = Vocabulary(accepted, texts)
        self._candidates: dict[str, list[Candidate]] = {}
        self._weighed = 0
        uses = self._vocabulary.uses
        for text in texts:
            for found in _words_in_slices(text):
                uses.update(found)
        words = [word for word in uses if SHORTEST <= len(word) <= LONGEST and word not in accepted]
        self._vocabulary.terms.update(word for word in words if known.get(word, 0) < OBSCURE)
        # An uncommon word that the record repeats is one of its subjects.
        self._suspects = self._vocabulary.terms.union(
            word for word in words if uses[word] <= 2 and known.get(word, 0) < TRUSTED
        )

    def find(self, text: str, prose: str, steps: Steps) -> list[Replacement]:
        if self._weighed >= MAX_WEIGHED or all(map(self._suspects.isdisjoint, _words_in_slices(prose))):
            return []
        parent, key = last_keys(steps)
        if text.islower() and " " not in text and _CODE_KEYS.intersection(key):
            return []
        names_people = any(_PEOPLE_KEYS.match(part) for part in (*parent, *key))
        typos = []
        for match in WORD.finditer(prose):
            word = match[0]
            if word.lower() not in self._suspects or not _CHECKED_CASE.fullmatch(word):
                continue
            if self._weighed >= MAX_WEIGHED:
                break
            # Listed words are many and cheap to look up, so they leave the budget to the unlisted.
            listed = word.lower() in lexicon().frequency
            options = candidates(word, self._vocabulary) if listed else self._candidates.get(word)
            if options == [] or not (around := context(prose, *match.span())):
                continue
            if options := options or self._look_up(word):
                self._weighed += 1
                meant, margin = correction(word, options, around, self._vocabulary, names_people=names_people)
                if margin > 0:
                    typos.append(Replacement(match.start(), word, _cased_like(word, meant), margin))
        return typos

    def _look_up(self, word: str) -> list[Candidate]:
        if word not in self._candidates and len(self._candidates) < MAX_LOOKED_UP:
            self._candidates[word] = candidates(word, self._vocabulary)
        return self._candidates.get(word, [])


def _words_in_slices(text: str) -> Iterator[list[str]]:
    """The words of `text` in lower case, a slice at a time so that a huge field needs no huge list."""
    start = 0
    while start < len(text):
        straddling = WORD.match(text, start + _SLICE)
        end = straddling.end() if straddling else start + _SLICE
        yield WORD.findall(text[start:end].lower())
        start = end


def _cased_like(word: str, meant: str) -> str:
    """`meant`, keeping the letters that it shares with each end of `word` as they were written."""
    if word[:2].isupper():
        return meant.capitalize()
    head, tail = shared_ends(word.lower(), meant)
    cased = word[:head] + meant[head : len(meant) - tail] + word[len(word) - tail :]
    return meant.capitalize() if word.istitle() else cased
