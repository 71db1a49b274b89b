"""Whether two values are one value, written in two ways."""

import re

from rapidfuzz.distance import OSA

from reviewfleet.checks.english.word_forms import regional_twins
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.findings.finding import Fix
from reviewfleet.records.text import cached_by_text

# Punctuation beside a digit, and signs such as % and +, carry meaning.
_IDLE = re.compile(r"(?<!\d)[-–_.,;:/](?!\d)|(?<!\d)\s|\s(?!\d)|[()'’\"]|\.$")
TOKEN = re.compile(r"[^\W_]+|[^\w\s().,;:'’-]")


@cached_by_text
def folded(text: str) -> str:
    return _IDLE.sub("", text.casefold().replace(" & ", " and "))


def same_word(word: str, usual: str) -> Fix | None:
    if min(len(word), len(usual)) < 4 or not (word + usual).isalpha():
        return None
    listed = lexicon().frequency
    shorter, longer = sorted((word, usual), key=len)
    if longer.removeprefix(shorter) in ("s", "es", "ly") and shorter in listed:
        return "guess"
    if usual in regional_twins(word) or word in regional_twins(usual):
        # A name has one right spelling, and it need not be this catalogue's commoner one.
        return "guess" if lexicon().in_the_wild(usual) > lexicon().in_the_wild(word) else "unknown"
    # Two words that are a letter apart are two words, and so are two names that no list has.
    is_slip = word not in listed and usual in listed and OSA.distance(word, usual) <= 1 + (len(usual) > 8)
    return "exact" if is_slip and word[0] == usual[0] else None  # A slip is seldom in the first letter.
