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
from itertools import pairwise

from reviewfleet.checks.common import typing_errors
from reviewfleet.checks.common.prose import WORD, Context
from reviewfleet.checks.common.word_forms import plausibility, regional_twins
from reviewfleet.checks.common.word_lists import COMMON, lexicon

SHORTEST, LONGEST = 3, 24

# A correction in lower case, and the evidence for it before any context.
Candidate = tuple[str, float]

# The evidence needed, by length: nearly any short string is one slip from some word.
_NEEDED = {3: 6.0, 4: 3.9, 5: 2.6, 6: 1.7, 7: 1.0, 8: 0.5, 9: 0.2}
_NEEDED_IF_LONGER = -0.2
_SECOND_SLIP = 0.7
# A listed word is far more often meant than not, and above this frequency it is never questioned.
TRUSTED = 4.6
_NEEDED_IF_LISTED = 1.1
_RAREST_PAIR = 2.3
_PAIRS_READ = 100_000
_ENDING = re.compile(r"(?:e?[sd]|ers?|e|ings?)$")
_GRAMMAR = frozenset(
    ["the", "of", "and", "to", "for", "is", "are", "with", "by", "from", "that", "this", "which", "or", "at"]
)
_SMALL_WORDS = _GRAMMAR | frozenset(
    re.findall(r"\w+", "a an as in on be it not has have was were their these than all per who been also its")
)


@dataclass
class Vocabulary:
    """What one record says about its own words, all in lower case."""

    accepted: frozenset[str]
    texts: list[str]
    uses: Counter[str] = field(default_factory=Counter)
    # The words it uses that are unlisted, or listed but obscure.
    terms: set[str] = field(default_factory=set)

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """The words that stand side by side in it."""
        text = " x ".join(text[:_PAIRS_READ] for text in self.texts)[:_PAIRS_READ]
        return set(pairwise(WORD.findall(text.lower())))

    @cached_property
    def is_plain_english(self) -> bool:
        return sum(word in self.uses for word in _GRAMMAR) >= 3 and not self.is_mostly_foreign

    @cached_property
    def is_mostly_foreign(self) -> bool:
        """Judged on the whole record, because a short label can't show its own language."""
        words = [word for word in self.uses if len(word) > 3]
        unlisted = sum(word in self.terms for word in words)
        return unlisted >= 5 and unlisted > 0.4 * len(words)


def candidates(written: str, vocabulary: Vocabulary) -> list[Candidate]:
    """What a word may be a slip for, wherever in the record it stands."""
    word = written.lower()
    if word in lexicon().frequency:
        return list(_likelier_words(word)) if written[1:].islower() else []
    if written[:2].isupper():  # A stray key before a capital, unless it is part of a coined name.
        stray = written[0] == written[1] or (
            len(word) > 7 and vocabulary.uses[word[1:]] >= vocabulary.uses[word] == 1
        )
        return [(word[1:], 2.0)] if stray and word[1:] in lexicon().frequency else []
    found = _own_candidates(word, vocabulary)
    if written[1:].islower():  # Inner capitals mark a coined name, which only the record can correct.
        found += _listed_candidates(word)
    return found


def correction(
    written: str, options: list[Candidate], around: Context, vocabulary: Vocabulary, *, names_people: bool
) -> Candidate:
    """The likeliest candidate in this place, and its margin: a word with none should be left alone."""
    word = written.lower()
    scores: dict[str, float] = {}
    for meant, score in options:
        score += _support(written, meant, around, vocabulary)
        scores[meant] = max(score, scores.get(meant, score))
    best = max(sorted(scores), key=scores.__getitem__)
    if scores[best] <= 0:
        return best, scores[best]
    doubt = _name_doubt(written, around, names_people) + _language_doubt(word, best, around, vocabulary)
    doubt += around.quoted
    doubt += _habit_doubt(word, best, vocabulary.uses)
    return best, scores[best] - doubt


def _support(written: str, meant: str, around: Context, vocabulary: Vocabulary) -> float:
    """What the neighbours and the rest of the record say for or against one correction."""
    word, words = written.lower(), lexicon()
    before, after = around.before.lower(), around.after.lower()
    head, _, tail = meant.partition(" ")
    in_record = vocabulary.uses[meant] > 0
    echoed = in_record and not vocabulary.pairs.isdisjoint([(before, meant), (meant, after)])
    if word in words.frequency:
        if meant in words.names or (written.istitle() and not around.after):
            return -math.inf
        # Only its neighbours can show that a listed word is the wrong one.
        if not (words.pair(before, meant) or words.pair(meant, after) or echoed):
            return -math.inf
        if words.pair(before, word) or words.pair(word, after):
            return -math.inf
        fit = _lift(before, meant) + _lift(meant, after) - _lift(before, word) - _lift(word, after)
        return fit + 0.5 * in_record + echoed
    fit = _fit(before, head, before) + _fit(tail or head, after, after)
    support = fit + in_record + 0.4 * (vocabulary.uses[meant] > 1) + echoed
    if tail and (head, tail) in vocabulary.pairs:
        support += 1.5
    elif tail and not written.islower() and len(word) < 7:
        support -= 1.5  # Short names split into words by chance.
    if meant in words.names and not written.islower():
        if fit > 1:
            support += 0.6  # The correction explains the capital.
        elif not in_record:
            # Names have many spellings, short ones most of all, and other languages give them other endings.
            variant = len(word) < 9 or word[-1] != meant[-1] or _undoubled(word) == _undoubled(meant)
            famous = words.frequency[meant] >= (4.8 if _undoubled(word) == _undoubled(meant) else 4.2)
            support -= 0.5 if not variant else 1.0 if famous else 3.0
    elif not written.islower() and not in_record and 0 < words.frequency.get(meant, 0) < 3 and len(word) < 9:
        support -= 1.0  # Many rare entries are surnames.
    if len(word) <= 5 and word[:-1] == meant and word[-1] != word[-2]:
        support -= 1.5  # Formats and tools are named by adding a letter to a short word.
    if around.cut_short and meant.startswith(word):
        support -= 1.5  # An abbreviation, or a label cut to fit.
    return support


def _fit(first: str, second: str, neighbour: str) -> float:
    """How well two words pair. A neighbour that goes with anything, like "the", says little."""
    words = lexicon()
    if not (zipf := words.pair(first, second)):
        return 0.0
    return (0.5 if words.frequency.get(neighbour, 0) > 6 else 1.2) + 0.3 * (zipf - _RAREST_PAIR)


def _lift(first: str, second: str) -> float:
    """How much more often than by chance two words meet. An unlisted pair is known only to be rare."""
    words = lexicon()
    if first not in words.frequency or second not in words.frequency:
        return 0.0
    chance = words.frequency[first] + words.frequency[second] - 9
    return (words.pair(first, second) or min(chance, _RAREST_PAIR - 0.3)) - chance


@lru_cache(maxsize=8192)
def _likelier_words(word: str) -> tuple[Candidate, ...]:
    """The much commoner words that a listed word may be a slip for."""
    frequency = lexicon().frequency
    own, twins = frequency[word], set(regional_twins(word))
    needed = _NEEDED_IF_LISTED + {3: 1.5, 4: 0.7}.get(len(word), 0.0)
    return tuple(
        (meant, frequency[meant] - max(own, 2.0) - typing_errors.cost(word, meant) - needed)
        for meant in sorted(frequency.keys() & typing_errors.likeliest_sources(word))
        if frequency[meant] >= max(own + 0.5, COMMON)
        and meant not in twins
        and word != meant + "s"
        # Another form of the same word is a matter of grammar.
        and _ENDING.sub("", word) != _ENDING.sub("", meant)
    )


@lru_cache(maxsize=4096)
def _listed_candidates(word: str) -> tuple[Candidate, ...]:
    """The listed words that `word` may be a slip for."""
    words = lexicon()
    frequency = words.frequency
    near = frequency.keys() & typing_errors.one_edit_away(word)
    near.discard(word)
    if word[-1] == "s" != word[-2] and word[:-1] in near:
        near.discard(word[:-1])  # An unusual plural is a matter of grammar.
    if len(word) == SHORTEST:
        near = {meant for meant in near if sorted(meant) == sorted(word) or len(meant) > SHORTEST}
    scores = {meant: frequency[meant] - typing_errors.cost(word, meant) for meant in near}
    if len(word) >= 7:
        second = _SECOND_SLIP * (2 if near else 1)
        for meant in words.lookalikes(word):
            if meant not in near and abs(len(meant) - len(word)) <= 2:
                scores[meant] = frequency[meant] - typing_errors.cost(word, meant, edits=2) - second
    if len(word) >= 9 and not near and (ending := re.search(r"(?:ers?|s)$", word)):
        # The lists lack many plurals and agent nouns, so the slip may be in the stem of one.
        stem = word[: ending.start()]
        for meant in (frequency.keys() & typing_errors.one_edit_away(stem)) - {stem}:
            if frequency[meant] >= COMMON + 1 and meant[-2:] == stem[-2:]:
                scores.setdefault(meant + ending[0], frequency[meant] - typing_errors.cost(stem, meant) - 2.0)
    needed = _NEEDED.get(len(word), _NEEDED_IF_LONGER)
    formed = plausibility(word, frequency)
    for cut in range(1, len(word) - 1):
        head, tail = word[:cut], word[cut:]
        if zipf := words.pair(head, tail):
            # A lost space. Two short content words make a compound, but a word of grammar makes none.
            if (head in _SMALL_WORDS and head not in ("a", "in")) or tail in _SMALL_WORDS - {"or", "an"}:
                scores[f"{head} {tail}"] = zipf - 0.7 + min(formed, 3.0) * 0.7
            elif head in _SMALL_WORDS or (len(word) >= 12 and min(cut, len(tail)) > 3 and formed < 4):
                scores[f"{head} {tail}"] = zipf - 1.5 + (0.0 if head in _SMALL_WORDS else formed * 0.7)
    return tuple(
        (meant, score - needed - _excuse(word, meant, formed))
        for meant, score in sorted(scores.items())
        if score > needed - 4.5
    )


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)


def _excuse(word: str, meant: str, formed: float) -> float:
    """How far being well formed clears a word: little, if one of the commonest slips explains it."""
    if formed >= 6 or word[:-1] == meant or " " in meant:
        return formed
    cost = typing_errors.cost(word, meant)
    return min(formed, 1.0 if cost <= 0.5 else 2.0 if cost <= 0.7 and len(word) >= 8 else formed)


def _own_candidates(word: str, vocabulary: Vocabulary) -> list[Candidate]:
    """The record's own terms that a word used once may be a slip for."""
    if len(word) < 6 or vocabulary.uses[word] > 1 or word in lexicon().frequency:
        return []
    near = _neighbours_among(word, vocabulary.terms) | _neighbours_among(word, vocabulary.accepted)
    # Terms that differ at an end are usually two forms of one word.
    inner = [
        term
        for term in near
        if term[0] == word[0]
        and (term[-2:] == word[-2:] or (term[-1] == word[-1] and vocabulary.uses[term] > 1))
    ]
    frequency = lexicon().frequency
    return [
        (term, 2.0 - typing_errors.cost(word, term) - _excuse(word, term, plausibility(word, frequency)))
        for term in inner
        if vocabulary.uses[term] > 1 or term in vocabulary.accepted or plausibility(term, frequency) >= 3
    ]


def _neighbours_among(word: str, terms: Set[str]) -> set[str]:
    if len(terms) > 200:
        return {term for term in typing_errors.one_edit_away(word) if term in terms} - {word}
    return {term for term in terms if term[:1] == word[0] and 0 < typing_errors.cost(word, term) < math.inf}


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
    if beside and all(_is_ordinary(word.lower()) for word in beside):
        doubt = min(doubt, 0.7)  # A heading, where every word has a capital.
    if not around.nearby:
        doubt += 0.8  # A label on its own is as likely a place or a product.
    if any(_is_strange(word.lower()) for word in beside if not word.isupper()):
        doubt += 1.5  # Next to another name.
    elif sum(word.istitle() and _is_strange(word.lower()) for word in around.nearby) >= 2:
        doubt += 2.0  # In a list of names.
    if around.after == "et" or any(len(word) == 1 for word in beside):
        doubt += 1.0  # A citation.
    return doubt + 1.5 * names_people


def _is_ordinary(word: str) -> bool:
    return len(word) > 1 and lexicon().frequency.get(word, 0) >= 4.5 and word not in lexicon().names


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
        doubt += (
            1.5 if foreign or not vocabulary.is_plain_english else 0.3
        )  # Languages differ most in endings.
    if words.is_foreign(word):
        doubt += 4.0 if foreign or english < 1 else 1.0 if english < 3 else 0.5
    if len(word) <= 5 and word[-1] in "aiou" and word[-1] not in meant[-2:]:
        doubt += 1.5  # A Latin ending, as in many set phrases.
    return doubt
