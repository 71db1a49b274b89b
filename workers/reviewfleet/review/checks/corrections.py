"""Deciding whether an unlisted word is a typo, and of what.

Evidence is added up on a log10 scale: the correction's frequency and fit, less the slip's cost, less
the reasons to think that the word was meant. The weights are estimates, not learnt from data.
"""

import math
import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from reviewfleet.review.checks import slips
from reviewfleet.review.checks.forms import plausibility
from reviewfleet.review.checks.lexicon import COMMON, lexicon
from reviewfleet.review.checks.prose import Context

SHORTEST, LONGEST = 3, 24

# A correction in lower case, and the evidence for it before any context.
Candidate = tuple[str, float]

# The evidence needed, by length: nearly any short string is one slip from some word.
_NEEDED = {3: 7.0, 4: 5.2, 5: 3.6, 6: 2.4, 7: 1.6, 8: 1.0, 9: 0.6}
_NEEDED_IF_LONGER = 0.2
_SECOND_SLIP = 1.0
_GRAMMAR = frozenset(
    ["the", "of", "and", "to", "for", "is", "are", "with", "by", "from", "that", "this", "which", "or", "at"]
)


@dataclass
class Vocabulary:
    """What one record says about its own words, all in lower case."""

    accepted: frozenset[str]
    uses: Counter[str] = field(default_factory=Counter)
    # The words it uses that are unlisted, or listed but obscure.
    terms: set[str] = field(default_factory=set)

    @cached_property
    def is_mostly_foreign(self) -> bool:
        """Judged on the whole record, because a short label can't show its own language."""
        words = [word for word in self.uses if len(word) > 3]
        unlisted = sum(word in self.terms for word in words)
        return unlisted >= 5 and unlisted > 0.4 * len(words)


def candidates(written: str, vocabulary: Vocabulary) -> list[Candidate]:
    """What a word may be a slip for, wherever in the record it stands."""
    word = written.lower()
    if word in lexicon().frequency and not written.islower():
        return []
    found = _own_candidates(word, vocabulary)
    if written[1:].islower():  # Inner capitals mark a coined name, which only the record can correct.
        found += _listed_candidates(word)
    return found


def correction(
    written: str, options: list[Candidate], around: Context, vocabulary: Vocabulary, *, names_people: bool
) -> str | None:
    """Which of its candidates a word stands for in this place; None if it should be left alone."""
    word = written.lower()
    scores: dict[str, float] = {}
    for meant, score in options:
        score += _support(written, meant, around, vocabulary)
        scores[meant] = max(score, scores.get(meant, score))
    best = max(sorted(scores), key=scores.__getitem__)
    doubt = _name_doubt(written, around, names_people) + _language_doubt(word, best, around, vocabulary)
    doubt += around.quoted
    doubt += _habit_doubt(word, best, vocabulary.uses)
    return best if scores[best] > doubt else None


def _support(written: str, meant: str, around: Context, vocabulary: Vocabulary) -> float:
    """What the neighbours and the rest of the record say for or against one correction."""
    word, words = written.lower(), lexicon()
    fit, in_record = _fit(meant, around), vocabulary.uses[meant] > 0
    if word in words.frequency and (not fit or _fit(word, around)):
        return -math.inf  # Only its neighbours can show that a listed word is the wrong one.
    support = fit + in_record
    if meant in words.names and not written.islower():
        if fit > 1:
            support += 0.6  # The correction explains the capital.
        elif not in_record:
            # Names have many spellings, short ones most of all, and other languages give them other endings.
            variant = len(word) < 9 or word[-1] != meant[-1] or _undoubled(word) == _undoubled(meant)
            support -= 3.0 if variant else 0.5
    if around.cut_short and meant.startswith(word):
        support -= 1.5  # An abbreviation, or a label cut to fit.
    return support


def _fit(word: str, around: Context) -> float:
    """How well `word` pairs with the neighbours. One that goes with anything, like "the", says little."""
    words, before, after = lexicon(), around.before.lower(), around.after.lower()
    paired = [before] * words.is_pair(before, word) + [after] * words.is_pair(word, after)
    return sum(0.6 if words.frequency.get(neighbour, 0) > 6 else 1.3 for neighbour in paired)


@lru_cache(maxsize=4096)
def _listed_candidates(word: str) -> tuple[Candidate, ...]:
    """The listed words that `word` may be a slip for."""
    words = lexicon()
    frequency = words.frequency
    near = frequency.keys() & slips.one_edit_away(word)
    near.discard(word)
    if word[-1] == "s" != word[-2] and word[:-1] in near:
        near.discard(word[:-1])  # An unusual plural is a matter of grammar.
    if len(word) == SHORTEST:
        near = {meant for meant in near if sorted(meant) == sorted(word)}
    scores = {meant: frequency[meant] - slips.cost(word, meant) for meant in near}
    if len(word) >= 8 and word not in frequency:
        for meant in words.lookalikes(word):
            if meant not in near and abs(len(meant) - len(word)) <= 2:
                scores[meant] = frequency[meant] - slips.cost(word, meant, edits=2) - _SECOND_SLIP
    if len(word) >= 9 and not near and (ending := re.search(r"(?:ers?|s)$", word)):
        # The lists lack many plurals and agent nouns, so the slip may be in the stem of one.
        stem = word[: ending.start()]
        for meant in (frequency.keys() & slips.one_edit_away(stem)) - {stem}:
            if frequency[meant] >= COMMON + 1 and meant[-2:] == stem[-2:]:
                scores.setdefault(meant + ending[0], frequency[meant] - slips.cost(stem, meant) - 2.0)
    for cut in range(2, len(word) - 1):
        head, tail = word[:cut], word[cut:]
        # A lost space. Two content words make a compound, so one of the two has to be grammar.
        if (head in _GRAMMAR or tail in _GRAMMAR - {"or"}) and words.is_pair(head, tail):
            scores[f"{head} {tail}"] = min(frequency.get(head, 0), frequency.get(tail, 0)) - 3.0
    if not scores:
        return ()
    needed = _NEEDED.get(len(word), _NEEDED_IF_LONGER)
    formed = plausibility(word, frequency)
    if word in frequency:
        needed, formed = max(needed, frequency[word] + 3.0), 0.0
    # A regular derivation is no excuse for getting a doubled letter wrong, or for swapping two letters.
    return tuple(
        (meant, score - needed - (min(formed, 1.0) if formed < 6 and _is_classic(word, meant) else formed))
        for meant, score in sorted(scores.items())
        if score > needed - 3.5
    )


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)


def _is_classic(word: str, meant: str) -> bool:
    return word[:-1] != meant and slips.cost(word, meant) <= 0.5


def _own_candidates(word: str, vocabulary: Vocabulary) -> list[Candidate]:
    """The record's own terms that a word used once may be a slip for."""
    if len(word) < 7 or vocabulary.uses[word] > 1 or word in lexicon().frequency:
        return []
    near = _neighbours_among(word, vocabulary.terms) | _neighbours_among(word, vocabulary.accepted)
    # Terms that differ at an end are usually two forms of one word.
    inner = [term for term in near if term[0] == word[0] and term[-2:] == word[-2:]]
    frequency = lexicon().frequency
    return [
        (term, 2.0 - slips.cost(word, term) - plausibility(word, frequency))
        for term in inner
        if vocabulary.uses[term] > 1 or term in vocabulary.accepted or plausibility(term, frequency) >= 3
    ]


def _neighbours_among(word: str, terms: Set[str]) -> set[str]:
    if len(terms) > 200:
        return {term for term in slips.one_edit_away(word) if term in terms} - {word}
    return {term for term in terms if term[:1] == word[0] and 0 < slips.cost(word, term) < math.inf}


def _habit_doubt(word: str, meant: str, uses: Counter[str]) -> float:
    """A typo may be pasted into a few fields, but it is seldom made in both the singular and the plural."""
    other_number = uses[word[:-1] if word.endswith("s") else word + "s"]
    if meant in (word[:-1], word + "s"):
        other_number = 0
    total = uses[word] + other_number
    if total <= max(1, uses[meant]):
        return 0.0
    return (0.5 if total < 4 else 1.5) + (2.0 if other_number else 0.0)


def _name_doubt(written: str, around: Context, names_people: bool) -> float:
    if written.islower():
        return 0.0
    beside = [word for word in (around.before, around.after) if word[:1].isupper()]
    doubt = 0.4 if around.opens_sentence and around.after.islower() else 1.2
    if not around.nearby:
        doubt += 0.8  # A label on its own is as likely a place or a product.
    if any(_is_strange(word.lower()) for word in beside if not word.isupper()):
        doubt += 1.5  # Next to another name.
    if around.after == "et" or any(len(word) == 1 for word in beside):
        doubt += 1.0  # A citation.
    return doubt + 1.5 * names_people


def _is_strange(word: str) -> bool:
    frequency = lexicon().frequency
    return frequency.get(word, 0) < 3 and (len(word) > LONGEST or plausibility(word, frequency) < 3)


def _language_doubt(word: str, meant: str, around: Context, vocabulary: Vocabulary) -> float:
    words = lexicon()
    english = foreign = 0.0
    for neighbour in around.nearby:
        lower = neighbour.lower()
        if len(lower) == 1 or (neighbour.isupper() and lower not in _GRAMMAR):
            continue
        zipf = words.frequency.get(lower, 0)
        if lower in _GRAMMAR:
            english += 1
        elif words.is_foreign(lower):
            foreign += 1 if zipf < 3.5 or (len(lower) <= 3 and zipf < 5.8) else 0
        elif zipf >= 3.5:
            english += 1 if len(lower) > 3 else 0.3
        elif not zipf and len(lower) > 3 and _is_strange(lower):
            foreign += 0.7 if neighbour.islower() else 0.4
    doubt = 6.0 * foreign / (foreign + english + 0.5) if foreign > english / 2 else 0.0
    if english < 2 and vocabulary.is_mostly_foreign:
        doubt += 4.0
    if english < 1 and word[-2:] != meant[-2:] and sorted(word) != sorted(meant):
        doubt += 1.5  # Related languages differ most in their endings.
    if words.is_foreign(word):
        doubt += 4.0 if foreign or english < 1 else 1.0 if english < 3 else 0.5
    return doubt
