"""Weighs a word as it is written against the words that it may be a slip for.

Every weight is a Zipf frequency, or log10 of a chance, so a lead of 2 means a hundred times likelier.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise, product
from math import log10
from string import ascii_lowercase
from typing import NamedTuple

from reviewfleet.checks.languages.dictionary import (
    ENGLISH,
    LISTED,
    MAINLY_ENGLISH,
    ORDINARY,
    dictionary,
    unaccented,
)
from reviewfleet.checks.languages.word_forms import NEVER, WordForms
from reviewfleet.records.languages import Language

SHORTEST, LONGEST = 4, 45
# How much rarer than the right word each slip is.
_ACCENT, _LOST, _DOUBLED, _SWAPPED, _BESIDE, _EXTRA, _OTHER = 1.5, 2.8, 2.8, 2.8, 3.3, 3.9, 4.6
_AT_THE_START = 0.5
_SURE, _POSSIBLE, _CLEAR = 1.0, 0.3, 0.6  # Leads over the word as written, and over the next correction.
_RARE, _INFLECTED = 2.0, 3.2
_FOREIGN = 3.0  # How often a word of another language is quoted.
_SOUND = -1.0  # A compound that is this likely is not searched for a slip in its parts.
_LONGEST_PART = 20


class Option(NamedTuple):
    word: str
    weight: float
    is_accent: bool  # It differs only in its accents.
    part: str  # The listed word in it that was mistyped.


class Correction(NamedTuple):
    meant: str
    sure: bool
    rival: str  # Another word that is nearly as likely, if there is one.
    is_accent: bool


class Speller:
    def __init__(self, language: Language) -> None:
        self.words = dictionary(language)
        self.forms, self.spelling = WordForms(self.words), self.words.spelling
        self._letters = ascii_lowercase + self.spelling.letters
        self._beside = {pair for keyboard in self.spelling.keyboards for pair in _beside(keyboard.split())}
        self._accented: dict[str, str] = {}
        for letter in self.spelling.letters:
            self._accented[unaccented(letter)] = self._accented.get(unaccented(letter), "") + letter
        self._near = lru_cache(maxsize=1 << 14)(self._usual_near)
        self.options = lru_cache(maxsize=1 << 14)(self._options)

    def is_known(self, word: str) -> bool:
        return self.words.is_listed(word) or (len(word) <= LONGEST and self.forms.frequency(word) > -2)

    def correction(self, word: str, uses: Callable[[str], int], *, may_be_name: bool) -> Correction | None:
        """`word` is in lower case, and `uses` says how many of the catalogue's sentences have a word."""
        if not (options := self.options(word)):
            return None
        ranked = sorted(((each.weight + self._in_use(each, uses), each) for each in options), reverse=True)
        (weight, best), others = ranked[0], ranked[1:2]
        lead = weight - self._as_meant(word, best, uses, may_be_name)
        if lead < _POSSIBLE:
            return None
        rival = next((each.word for own, each in others if weight - own < _CLEAR), "")
        return Correction(
            best.word, lead >= _SURE and not self._may_be_a_form(word, best), rival, best.is_accent
        )

    def _may_be_a_form(self, word: str, best: Option) -> bool:
        """No list has every inflection of a rare word, nor such regional ones as the Argentine "podés"."""
        zipf = self.words.zipf(best.word)
        if best.is_accent:
            return word[:-2] == best.word[:-2] and (zipf < _INFLECTED or best.word.isascii())
        rarest = _INFLECTED if word.endswith(tuple(self.spelling.endings)) else _RARE
        return word[:-1] == best.word[: len(word) - 1] and zipf < rarest

    def _in_use(self, option: Option, uses: Callable[[str], int]) -> float:
        """A catalogue has its subjects, and their words are far commoner in it than elsewhere."""
        if count := uses(option.word):
            floor = 3.8 - self.forms.frequency(option.word)
            return max(floor, 0.5) + 0.7 * log10(count)
        return 0.5 * bool(option.part != option.word and uses(option.part))

    def _as_meant(self, word: str, best: Option, uses: Callable[[str], int], may_be_name: bool) -> float:
        entry, wild = self.words.entry(word), self.words.zipf(word)
        is_ordinary = self.words.entry(best.part) & ORDINARY or self.spelling.capital_nouns
        # There are many more names and terms of few letters than of many.
        weight = max(-0.5 - 0.4 * (len(word) - 5), self._rarest(best)) + 0.6 * (len(word) < 5)
        if may_be_name:
            weight += (0.5 if self.spelling.capital_nouns else 1.0) + 1.5 * (not is_ordinary)
        if best.is_accent and best.word.isascii() and entry & self.words.foreign:
            return _FOREIGN
        if best.is_accent:  # The world leaves accents out too, so being met there shows little.
            if may_be_name and (entry & MAINLY_ENGLISH or not uses(best.word)):
                return max(weight, wild - 0.5, 0) + 2.0 * bool(entry & MAINLY_ENGLISH or not is_ordinary)
            return max(weight, 0)
        if not uses(best.word):
            weight += 0.6 + 0.4 * may_be_name
        if entry & LISTED:
            weight = max(weight, wild + 0.5, 1.0)
        if wild:
            # The commonest words' slips are met in the world too.
            weight = max(weight, wild - (0.8 if may_be_name else 1.3))
        if entry & self.words.foreign:
            weight = max(weight, _FOREIGN if entry & ENGLISH else 1.5 if may_be_name else 0.0)
        weight = max(weight, self.forms.frequency(word) - 0.5)
        if (count := uses(word)) > 1:
            # A slip may be copied, but what is written as often as its correction is meant.
            weight += log10(count) * (2.5 if count * 3 > uses(best.word) else 0.5)
        return weight

    def _rarest(self, best: Option) -> float:
        """A long compound is rare even when it is right, and a long part is not one letter from a word by chance."""
        if not self.spelling.joints:
            return -2.2
        return -3.0 - 3.0 * (len(best.part) >= 7 and best.part != best.word) - 1.0 * (len(best.part) == 6)

    def _options(self, word: str) -> list[Option]:
        words, forms = self.words, self.forms
        is_listed, wild = words.is_listed(word), words.zipf(word)
        if wild >= _RARE if is_listed else forms.is_listed(word):
            return []
        own, plain = forms.frequency(word), unaccented(word)
        found: dict[str, Option] = {}
        for start, end in [(0, len(word)), *(self._middles(word) if own < _SOUND else ())]:
            for part in self._near(word[start:end]):
                whole = word[:start] + part + word[end:]
                if whole == word or whole in found or (frequency := forms.frequency(whole)) == NEVER:
                    continue
                frequency, is_accent = max(frequency, words.zipf(whole)), unaccented(whole) == plain
                # However often the catalogue has a word, it is no reason to doubt another that is as well made.
                if (
                    frequency - own >= (_ACCENT if is_accent and not is_listed else _LOST)
                    and frequency > wild + 0.1
                ):
                    # The lists overrate the words of conversation, so the commonest count for less.
                    slip = _ACCENT if is_accent else self._cost(word, whole)
                    found[whole] = Option(
                        whole, min(frequency, 2.7 + 0.4 * frequency) - slip, is_accent, part
                    )
        return [each for each in found.values() if not (is_listed and each.is_accent)]

    def _middles(self, word: str) -> Iterator[tuple[int, int]]:
        """Each stretch that may be the mistyped part of a compound, since the rest is sound."""
        forms, joints = self.forms, self.spelling.joints
        inside = range(3, len(word) - 2) if joints else ()
        starts = [0]
        for at in inside:
            if any(forms.as_start(word[start:at]) > -4.5 for start in starts):
                starts.append(at)
        rests = [at for at in inside if forms.as_end(word[at:]) > 0]
        ends = {
            len(word),
            *(at - len(joint) for at in rests for joint in joints if word.endswith(joint, 0, at)),
        }
        for start, end in product(starts, sorted(ends)):
            if 3 <= end - start < min(len(word), _LONGEST_PART) and self.words.zipf(word[start:end]) < 3.5:
                yield start, end

    def _usual_near(self, typed: str) -> list[str]:
        return sorted(self.words.usual.intersection(self._edits(typed)))

    def _edits(self, word: str) -> list[str]:
        """One letter is lost, added, changed or swapped, or else up to three accents are missing."""
        cuts, letters = [(word[:at], word[at:]) for at in range(len(word) + 1)], self._letters
        edits = [head + letter + tail for head, tail in cuts for letter in letters]
        for head, tail in cuts[:-1]:
            rest = tail[1:]
            edits += [head + letter + rest for letter in letters]
            edits += [head + rest, head + rest[:1] + tail[0] + rest[1:]]
        forms = [(unaccented(word), 0)]
        for at, plain in enumerate(forms[0][0]):
            for letter in self._accented.get(plain, ""):
                forms += [
                    (each[:at] + letter + each[at + 1 :], count + 1) for each, count in forms if count < 2
                ]
        return edits + [each for each, _ in forms]

    def _cost(self, typed: str, meant: str) -> float:
        at = next((at for at, pair in enumerate(zip(typed, meant, strict=False)) if pair[0] != pair[1]), None)
        at = min(len(typed), len(meant)) if at is None else at
        if len(typed) < len(meant):
            cost = _LOST
        elif len(typed) > len(meant):
            around = typed[max(at - 1, 0) : at] + typed[at + 1 : at + 2]
            is_beside = any(typed[at] + each in self._beside for each in around)
            cost = _DOUBLED if typed[at] in around else _EXTRA + 0.5 * (not is_beside)
        elif typed[at + 1 :] != meant[at + 1 :]:
            cost = _SWAPPED
        else:
            cost = _BESIDE if typed[at] + unaccented(meant[at]) in self._beside else _OTHER
            cost = _BESIDE if typed[at] + meant[at] in self._beside else cost
        return cost + _AT_THE_START * (at == 0)


@cache
def speller(language: Language) -> Speller:
    return Speller(language)


def _beside(rows: list[str]) -> Iterator[str]:
    """The pairs of keys that touch. Each row is set a little to the right of the one above."""
    pairs = [pair for row in rows for pair in pairwise(row)]
    for upper, lower in pairwise(rows):
        pairs += [*zip(upper, lower, strict=False), *zip(upper[1:], lower, strict=False)]
    return (each for one, other in pairs for each in (one + other, other + one))
