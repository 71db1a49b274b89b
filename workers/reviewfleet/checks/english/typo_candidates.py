"""The words that a word may be a slip for, each with the evidence for it before any context."""

import math
import re
from collections import defaultdict
from collections.abc import Set
from functools import lru_cache

from rapidfuzz.distance import OSA

from reviewfleet.catalogue.words import WordIndex
from reviewfleet.checks.english import typing_errors
from reviewfleet.checks.english.prose import SMALL_WORDS
from reviewfleet.checks.english.vocabulary import Vocabulary
from reviewfleet.checks.english.word_forms import plausibility, regional_twins, same_stem
from reviewfleet.checks.english.word_lists import COMMON, TRUSTED, lexicon

SHORTEST = 3

# A correction in lower case, and its score.
Candidate = tuple[str, float]

# The evidence needed, by length: nearly any short string is one slip from some word.
_NEEDED = {3: 6.0, 4: 3.9, 5: 2.6, 6: 1.7, 7: 1.0, 8: 0.5, 9: 0.2}
_NEEDED_IF_LONGER = -0.2
_SECOND_SLIP = 0.7
_OFTENER = 5  # How many times a term of the catalogue outnumbers a slip for it.
_NEEDED_IF_LISTED = 1.1  # Such a word is far more often meant than not.


def candidates(written: str, vocabulary: Vocabulary) -> list[Candidate]:
    """What a word may be a slip for, wherever in the record it stands."""
    word = written.lower()
    if word in lexicon().frequency:
        return list(likelier_words(word)) if written[1:].islower() else []
    if written[:2].isupper():  # A stray key before a capital, unless it is part of a coined name.
        stray = written[0] == written[1] or (
            len(word) > 7 and vocabulary.uses[word[1:]] >= vocabulary.uses[word] == 1
        )
        return [(word[1:], 2.0)] if stray and word[1:] in lexicon().frequency else []
    found = _own_candidates(word, vocabulary)
    if written[1:].islower():  # Inner capitals mark a coined name, which only the record can correct.
        found += _listed_candidates(word)
    found += _catalogue_candidates(word, vocabulary.catalogue)
    return found


@lru_cache(maxsize=8192)
def likelier_words(word: str) -> tuple[Candidate, ...]:
    """The much commoner words that a listed word may be a slip for."""
    frequency = lexicon().frequency
    own = frequency[word]
    likelier = {
        meant
        for meant in lexicon().neighbours(word)
        if frequency[meant] >= own + 0.5 and not same_stem(word, meant)
    }
    if not likelier:
        return ()
    needed = _NEEDED_IF_LISTED + {3: 1.5, 4: 0.7}.get(len(word), 0.0)
    return tuple(
        (meant, frequency[meant] - max(own, 2.0) - typing_errors.cost(word, meant) - needed)
        for meant in sorted(
            likelier.intersection(typing_errors.likeliest_sources(word)).difference(regional_twins(word))
        )
    )


@lru_cache(maxsize=4096)
def _listed_candidates(word: str) -> tuple[Candidate, ...]:
    """The listed words that `word` may be a slip for."""
    words = lexicon()
    frequency = words.frequency
    edited = set(typing_errors.one_edit_away(word)) - {word}
    near = frequency.keys() & edited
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
    for meant in () if near or words.in_the_wild(word) else words.recent & edited:
        # Many of these are names, which are seldom built from words.
        if meant[-1] == word[-1] and meant[0] == word[0] and plausibility(meant, frequency) >= 1.5:
            scores[meant] = words.in_the_wild(meant) + 0.5 - typing_errors.cost(word, meant)
    needed = _NEEDED.get(len(word), _NEEDED_IF_LONGER)
    cuts = [cut for cut in range(1, len(word) - 1) if word[:cut] in frequency and word[cut:] in frequency]
    formed = plausibility(word, frequency) if scores or cuts else 0.0
    for cut in cuts:
        head, tail = word[:cut], word[cut:]
        if zipf := words.pair(head, tail):
            # A lost space. Two short content words make a compound, but a word of grammar makes none.
            if (head in SMALL_WORDS and head not in ("a", "in")) or tail in SMALL_WORDS - {"or", "an"}:
                scores[f"{head} {tail}"] = zipf - 0.7 + min(formed, 3.0) * 0.7
            elif head in SMALL_WORDS or (len(word) >= 12 and min(cut, len(tail)) > 3 and formed < 4):
                scores[f"{head} {tail}"] = zipf - 1.5 + (0.0 if head in SMALL_WORDS else formed * 0.7)
    return tuple(
        (meant, score - needed - _excuse(word, meant, formed))
        for meant, score in sorted(scores.items())
        if score > needed - 4.5
    )


def _excuse(word: str, meant: str, formed: float) -> float:
    """How far being well formed clears a word: little, if one of the commonest slips explains it."""
    if formed >= 6 or word[:-1] == meant or " " in meant:
        return formed
    if word == meant[:-1] and word[-1] == "s" and lexicon().frequency.get(word[:-1], 0) >= TRUSTED:
        return min(formed, 1.0)  # It looks like a plural, but the lists would have that of so common a word.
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
        (term, _term_score(word, term) + (term in vocabulary.accepted))
        for term in inner
        if vocabulary.uses[term] > 1 or term in vocabulary.accepted or plausibility(term, frequency) >= 3
    ]


def _catalogue_candidates(word: str, catalogue: WordIndex) -> list[Candidate]:
    """The catalogue's unlisted terms that a word which it seldom uses may be a slip for."""
    if len(word) < 6 or not catalogue.sentences or (own := catalogue.uses(word)) > 2:
        return []
    alike = catalogue.derived(_terms_by_ends).get(word[0] + word[-2:], ())
    near = {
        term
        for term in alike
        if OSA.distance(word, term) <= 2 and catalogue.uses(term) >= _OFTENER * max(own, 1)
    }
    return [
        (term, _term_score(word, term) - 0.5 * (len(word) == 6))
        for term in sorted(near and near.intersection(typing_errors.one_edit_away(word)))
    ]


def _terms_by_ends(catalogue: WordIndex) -> dict[str, list[str]]:
    """Its uncommon words that are in some use, by their first letter and last two."""
    terms, frequency = defaultdict(list), lexicon().frequency
    for term in catalogue.sentences:
        if catalogue.uses(term) >= _OFTENER and frequency.get(term, 0) < COMMON:
            terms[term[0] + term[-2:]].append(term)
    return terms


def _term_score(word: str, term: str) -> float:
    return 2.0 - typing_errors.cost(word, term) - _excuse(word, term, plausibility(word, lexicon().frequency))


def _neighbours_among(word: str, terms: Set[str]) -> set[str]:
    if len(terms) > 200:
        return {term for term in typing_errors.one_edit_away(word) if term in terms} - {word}
    return {term for term in terms if term[:1] == word[0] and 0 < typing_errors.cost(word, term) < math.inf}
