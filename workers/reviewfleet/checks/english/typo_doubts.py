"""Reasons to think that a word was meant: it is a habit, a name, or in another language."""

import math
import re

from reviewfleet.catalogue.words import LONGEST_WORD
from reviewfleet.checks.english import typing_errors
from reviewfleet.checks.english.prose import GRAMMAR, Surroundings
from reviewfleet.checks.english.vocabulary import Vocabulary
from reviewfleet.checks.english.word_forms import plausibility, undoubled
from reviewfleet.checks.english.word_lists import COMMON, lexicon

_RAREST_IN_THE_WILD = 1.0
_LATIN_ENDING = re.compile(r"(?:[aio]|ae|[iu]s|um|[ae]ns)$")


def usage_doubt(word: str, meant: str) -> float:
    """How much more the world writes `word` than slips for `meant` would explain. A real word has some."""
    words = lexicon()
    if not (own := words.in_the_wild(word)):
        return 0.0
    if " " in meant:
        slips = min(map(words.in_the_wild, meant.split())) - 4.0
    else:
        slips = words.in_the_wild(meant) - 1.6 - min(typing_errors.cost(word, meant), 1.5)
        # A short string that people write at all is usually some word or name.
        slips = min(slips, 1.3 + 0.25 * (len(word) - 4))
    return 2.0 * max(own - max(slips, _RAREST_IN_THE_WILD), 0.0)


def habit_doubt(word: str, meant: str, vocabulary: Vocabulary) -> float:
    """A typo may be pasted into a few places, but it is seldom made anew, or in both numbers."""
    uses, sentences = vocabulary.uses, vocabulary.catalogue.uses
    other = word[:-1] if word.endswith("s") else word + "s"
    other_number = 0 if meant in (word[:-1], word + "s") else uses[other]
    total = uses[word] + other_number
    doubt = 0.0
    if total > max(1, uses[meant]):
        doubt = (0.5 if total < 4 else 1.5) + (2.0 if other_number else 0.0)
    if sentences(word) >= 3 and sentences(word) * 10 > sentences(meant):
        habit = 2.0 * math.log10(sentences(word) / 2) + (sentences(word) > sentences(meant))
        # People who double a letter wrongly do it every time.
        doubt = max(doubt, habit / 3 if undoubled(word) == undoubled(meant) else habit)
    return doubt


def is_species(written: str, around: Surroundings) -> bool:
    """A Latin word after a genus or its initial."""
    genus = around.previous.istitle() and (
        (len(around.previous) == 1 and not around.before)
        or lexicon().frequency.get(around.previous.lower(), 0) < COMMON
    )
    return genus and written.islower() and bool(_LATIN_ENDING.search(written))


def name_doubt(written: str, around: Surroundings, names_people: bool) -> float:
    if written.islower():
        return 3.0 * is_species(written, around)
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
    if around.opens_sentence and around.after == "is":
        doubt += 0.8  # The thing that is being introduced.
    if around.after == "et" or any(len(word) == 1 for word in beside):
        doubt += 1.0  # A citation.
    return doubt + 1.5 * names_people


def _is_ordinary(word: str) -> bool:
    return len(word) > 1 and lexicon().frequency.get(word, 0) >= 4.5 and word not in lexicon().names


def _is_strange(word: str) -> bool:
    frequency = lexicon().frequency
    return frequency.get(word, 0) < 3 and (len(word) > LONGEST_WORD or plausibility(word, frequency) < 3)


def language_doubt(word: str, meant: str, around: Surroundings, vocabulary: Vocabulary) -> float:
    words = lexicon()
    english = foreign = 0.0
    for neighbour in around.nearby:
        lower = neighbour.lower()
        if len(lower) == 1 or (neighbour.isupper() and lower not in GRAMMAR):
            continue
        zipf = words.frequency.get(lower, 0)
        if lower in GRAMMAR:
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
        # Languages differ most in endings.
        doubt += 1.5 if foreign or not vocabulary.is_plain_english else 0.3
    if words.is_foreign(word):
        doubt += 4.0 if foreign or english < 1 else 1.0 if english < 3 else 0.5
    if len(word) <= 5 and word[-1] in "aiou" and word[-1] not in meant[-2:]:
        doubt += 1.5  # A Latin ending, as in many set phrases.
    return doubt
