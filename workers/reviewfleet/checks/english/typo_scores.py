"""Deciding whether a word is a typo, and of what.

Evidence is added up on a log10 scale: the correction's frequency and fit, less the slip's cost, less
the reasons to think that the word was meant. The weights are estimates: check a change with bench/spelling.
"""

import math
from typing import NamedTuple

from reviewfleet.checks.english import typing_errors
from reviewfleet.checks.english.prose import SMALL_WORDS, Surroundings
from reviewfleet.checks.english.typo_candidates import Candidate
from reviewfleet.checks.english.typo_doubts import (
    habit_doubt,
    is_species,
    language_doubt,
    name_doubt,
    usage_doubt,
)
from reviewfleet.checks.english.vocabulary import Vocabulary
from reviewfleet.checks.english.word_forms import regional_twins, same_stem, undoubled
from reviewfleet.checks.english.word_lists import COMMON, RAREST_PAIR, lexicon

_THE = 7.4  # The Zipf value of "the", were it counted once a sentence.
_SURE = 0.6
_PREFERRED = 3
_IN_USE = 2.0
_LISTED = 1.0  # The least doubt that a listed word gets.
_CLEAR_LEAD = 0.7
_TOSS_UP = 0.2
_COMPOUNDING = frozenset(["on", "in", "by", "at", "all", "be"])  # As in "onshore" and "bycatch".


class Correction(NamedTuple):
    meant: str
    sure: bool  # That the word is wrong.
    rival: str | None  # Another correction that is nearly as likely.


def correction(
    written: str,
    options: list[Candidate],
    around: Surroundings,
    vocabulary: Vocabulary,
    *,
    names_people: bool,
) -> Correction | None:
    """The likeliest candidate in this place; None if the word was more likely meant."""
    word = written.lower()
    scores: dict[str, float] = {}
    for meant, score in options:
        score += _support(written, meant, around, vocabulary) + _catalogue_support(word, meant, vocabulary)
        scores[meant] = max(score, scores.get(meant, score))
    if max(scores.values()) <= 0:
        return None
    # Between corrections, the likelier slip counts for more than it does in showing that there is one.
    ranks = {
        meant: score if " " in meant else score - 0.5 * min(typing_errors.cost(word, meant), 3.0)
        for meant, score in scores.items()
    }
    best, *others = sorted(sorted(ranks), key=ranks.__getitem__, reverse=True)
    doubt = around.quoted + habit_doubt(word, best, vocabulary)
    if (
        word not in lexicon().frequency
        and word[-1] == best[-1]
        and _is_phrase_of_record(best, around, vocabulary)
    ):
        doubt -= 1.0  # That explains a capital or a foreign look too.
    else:
        doubt += name_doubt(written, around, names_people) + language_doubt(word, best, around, vocabulary)
    if word in lexicon().frequency:  # Its own frequency is in its score already.
        doubt, real = max(doubt, _LISTED), 0.0
    else:
        real = usage_doubt(word, best)
    margin = scores[best] - doubt - real
    if margin <= 0:
        return None
    lead = ranks[best] - ranks[others[0]] if others else math.inf
    rival = others[0] if lead < _CLEAR_LEAD else None
    needed = _needed_to_be_sure(written, best, around) + real / 2
    # A word that is near two others may be a third, unless it is plainly wrong.
    sure = margin >= needed + (0.0 if lead >= _TOSS_UP else 2.0)
    return Correction(best, sure and not _may_be_a_term(written, best, around, vocabulary), rival)


def _may_be_a_term(written: str, meant: str, around: Surroundings, vocabulary: Vocabulary) -> bool:
    """A name, a species or a word of some trade. Only a catalogue that prefers the correction can rule that out."""
    word, uses = written.lower(), vocabulary.catalogue.uses
    words = lexicon()
    if is_species(written, around) or words.in_the_wild(word) > max(map(words.in_the_wild, meant.split())):
        return True
    is_written_by_others = words.in_the_wild(word) > 0
    is_in_a_name = written.istitle() and (not around.opens_sentence or not around.after.islower())
    is_a_slip = sorted(word) == sorted(meant) or undoubled(word) == undoubled(meant)
    has_its_own_ending = word[-1] != meant[-1] and not is_a_slip
    is_preferred = max(uses(meant), vocabulary.uses[meant]) >= _PREFERRED * max(uses(word), 1)
    if is_in_a_name and (has_its_own_ending or words.is_foreign(word)):
        return not is_preferred
    if is_written_by_others and has_its_own_ending and (word[:-1] == meant or word[-1] in "aiou"):
        return not is_preferred or words.frequency.get(meant, 0) < COMMON
    return is_in_a_name and is_written_by_others and not is_preferred and _is_no_slip(word, meant)


def _is_no_slip(word: str, meant: str) -> bool:
    """The world writes it too often for a slip, or it is too short to tell from a place's name."""
    words = lexicon()
    return len(word) <= 5 or words.in_the_wild(word) > max(words.in_the_wild(meant) - 2.5, 2.0)


def _is_phrase_of_record(meant: str, around: Surroundings, vocabulary: Vocabulary) -> bool:
    """Whether the record has the correction elsewhere, beside the same telling English word."""
    before, after = around.before.lower(), around.after.lower()
    return any(
        pair in vocabulary.pairs
        and neighbour not in SMALL_WORDS
        and len(neighbour) > 3
        and lexicon().frequency.get(neighbour, 0) >= COMMON
        for neighbour, pair in ((before, (before, meant)), (after, (meant, after)))
    )


def _needed_to_be_sure(written: str, meant: str, around: Surroundings) -> float:
    """More for the differences that tell real words apart, as well as making typos."""
    word, words = written.lower(), lexicon()
    if _is_style(word, meant, around) or around.quoted:
        return math.inf
    if around.ends_long_text and meant.startswith(word[:-1]) and word[-1] != word[-2]:
        return math.inf
    if word.endswith(("ed", "er", "ers")) and len(word) > len(meant) and same_stem(word, meant):
        return math.inf  # Every trade makes verbs of its nouns, and names tools for what they do.
    if (
        words.in_the_wild(word) >= _IN_USE
        and len(word) == len(meant)
        and typing_errors.skeleton(word) != typing_errors.skeleton(meant)
    ):
        # The slips that many people make are in vowels and doubling. Another consonant is another word.
        return math.inf
    needed = _SURE
    if word in words.frequency:
        needed += 1.5
    if words.in_the_wild(word) and word[-1] != meant[-1] and not meant.startswith(word):
        needed += 3.0 if written.istitle() else 1.5  # Another ending makes another word, or a name.
    if word[1:] == meant and written[1].islower():
        needed += 3.5 if word[0] != word[1] or len(word) < 7 else 0.0  # A letter in front makes a name,
    elif written.istitle() and word[0] != meant[0] and sorted(word) != sorted(meant):
        needed += 2.0  # and so does another first letter.
    if meant not in words.frequency and len(word) == len(meant) and sorted(word) != sorted(meant):
        needed += 1.0  # Jargon has variants.
    if written.istitle() and len(word) <= 6 and sorted(word) != sorted(meant) and not around.opens_sentence:
        needed += 1.0
    opens_a_name = (
        written.istitle()
        and around.after.istitle()
        and not (around.opens_sentence or around.before[:1].isupper())
    )
    if (
        opens_a_name
        and len(word) == len(meant)
        and sorted(word) != sorted(meant)
        and not words.in_the_wild(word)
    ):
        needed += 2.0  # Names are often coined, or borrowed, with one letter changed.
    if " " not in meant and typing_errors.cost(word, meant) == math.inf:
        # Two slips link many short words.
        needed += min(max(0.8 * (11 - len(word)), 0.3), typing_errors.cost(word, meant, edits=2))
        needed += 0.8 if len(word) == len(meant) else 0.0
    return needed


def _is_style(word: str, meant: str, around: Surroundings) -> bool:
    """A compound written as one word, or a regional spelling."""
    head, _, tail = meant.partition(" ")
    if not tail:
        return "z" in word + meant and meant in regional_twins(word)
    if tail in SMALL_WORDS or (head in SMALL_WORDS and head not in _COMPOUNDING):
        return False
    if head in _COMPOUNDING:
        return bool(lexicon().in_the_wild(word) or lexicon().lift(around.before.lower(), head) <= 0)
    return len(word) < 16 or min(len(head), len(tail)) < 6  # English makes no longer compounds.


def _catalogue_support(word: str, meant: str, vocabulary: Vocabulary) -> float:
    """A correction is likelier if the catalogue uses it far more than the word."""
    uses = vocabulary.catalogue.uses
    if not uses(meant) and " " not in meant and not vocabulary.catalogue.truncated:
        # "The" shows how much English the catalogue has, and so how often it should have had the word.
        expected = uses("the") * 10 ** (lexicon().frequency.get(meant, 0) - _THE)
        return -min(0.3 * expected, 1.0)
    ratio = uses(meant) / max(uses(word), 1)
    return 0.0 if ratio < 3 else min(0.7 * math.log10(ratio), 1.0)


def _support(written: str, meant: str, around: Surroundings, vocabulary: Vocabulary) -> float:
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
        fit = (
            words.lift(before, meant)
            + words.lift(meant, after)
            - words.lift(before, word)
            - words.lift(word, after)
        )
        return fit + 0.5 * in_record + echoed
    fit = _fit(before, head, before) + _fit(tail or head, after, after)
    support = fit + in_record + 0.4 * (vocabulary.uses[meant] > 1) + echoed
    if tail == head:
        return -math.inf
    if tail and (head, tail) in vocabulary.pairs:
        support += 1.5
    elif tail and not written.islower() and len(word) < 7:
        support -= 1.5  # Short names split into words by chance.
    if meant in words.names and not written.islower():
        if fit > 1:
            support += 0.6  # The correction explains the capital.
        elif not in_record:
            # Names have many spellings, short ones most of all, and other languages give them other endings.
            variant = len(word) < 9 or word[-1] != meant[-1] or undoubled(word) == undoubled(meant)
            famous = words.frequency[meant] >= (4.8 if undoubled(word) == undoubled(meant) else 4.2)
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
    set_phrase = max(words.lift(first, second) - 1.5, 0.0)
    return (0.5 if words.frequency.get(neighbour, 0) > 6 else 1.2) + 0.3 * (zipf - RAREST_PAIR) + set_phrase
