"""Whether the numbers, names and dates of a draft stand in the texts that it quotes."""

import re
import unicodedata
from collections.abc import Iterable

from reviewfleet.checks.english.word_lists import lexicon

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_LETTERS = re.compile(r"[^\W\d_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ADDRESS = re.compile(r"(?:://|www\.|@)\S*[\w/]")
_ENDINGS = ("s", "es", "e", "n", "en", "er")
_SPELT = dict(
    enumerate(["three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"], 3)
)
_LARGE = ("dozen", "twenty", "thirty", "forty", "fifty", "hundred", "thousand", "million", "billion")
# German gives every noun a capital, and nobody can describe a dataset without these.
_NO_NAMES = frozenset(["datensatz", "daten", "angaben", "informationen", "datei", "dateien", "jahr", "stand"])
# In English, German, Spanish, French and Dutch.
_MONTHS = (
    *("jan|ener", "feb|fev", "ma?ar|mrz", "a[pbv]r", "ma[yi]|mei", "jun|juin"),
    *("jul|juil", "aug|ago|aout", "sep", "o[ck]t", "nov", "d[ei][cz]"),
)


class Facts:
    def __init__(self, texts: Iterable[str], own: Iterable[str]) -> None:
        """Numbers count only in the record's `own` texts: a sibling's year is the sibling's."""
        self._text, own_text = " ".join(texts), " ".join(own)
        self._words = set(_LETTERS.findall(_folded(f"{self._text} {_CAMEL.sub(' ', self._text)}")))
        self._own_words = set(_LETTERS.findall(own_text.lower()))
        self._numbers = {
            _bare(each) for whole in _NUMBER.findall(own_text) for each in (whole, *re.split("[.,]", whole))
        }
        self._numbers |= _short_years(own_text)

    def lacking(self, text: str, *, is_prose: bool = False, is_name: bool = False) -> list[str]:
        found = [each for each in _NUMBER.findall(text) if not self._has_number(each)]
        found += [each for each in _ADDRESS.findall(text) if each not in self._text]
        has_capitals = text != text.lower()
        for match in _LETTERS.finditer(text):
            word, before = match[0], text[max(match.start() - 3, 0) : match.start()].rstrip(" \"'“„(")
            if word.lower() in (*_SPELT.values(), *_LARGE):
                is_lacking = not self._has_spelt(word.lower())
            elif is_name:
                is_lacking = (word != word.lower() or not has_capitals) and not self._has_word(word)
            else:
                is_inside = is_prose and bool(match.start()) and not before.endswith((".", "!", "?", ":"))
                is_lacking = not self._has_word(word) and _is_name(word, is_inside, is_prose)
            found += [word] * is_lacking
        return list(dict.fromkeys(found))

    def _has_number(self, number: str) -> bool:
        is_spelt = number.isdecimal() and len(number) < 3 and _SPELT.get(int(number)) in self._own_words
        return _bare(number) in self._numbers or is_spelt

    def _has_spelt(self, word: str) -> bool:
        forms = {word, f"{word}s"}
        return bool(forms & self._own_words) or any(
            str(n) in self._numbers for n in _SPELT if _SPELT[n] == word
        )

    def _has_word(self, word: str) -> bool:
        word = _folded(word)
        forms = {word} | {
            each for end in _ENDINGS for each in (word + end, word.removesuffix(end)) if len(each) > 2
        }
        return not (forms.isdisjoint(self._words) and forms.isdisjoint(_NO_NAMES))


def _is_name(word: str, is_inside: bool, is_prose: bool) -> bool:
    """A capital shows it only inside a sentence. Anywhere else it takes the word lists."""
    lower = word.lower()
    if word == lower:
        return not is_prose and lower in lexicon().names
    if is_inside or word[1:] != lower[1:] or lower in lexicon().names:
        return True
    return lower not in lexicon().frequency and not (is_prose and lexicon().is_foreign(lower))


def states_date(text: str, date: str) -> bool:
    """`date` is a year, a month or a day in ISO 8601, and the text may write it in any way."""
    year, *rest = date.split("-")
    text = re.sub(r"(?<!\d)(\d{4})(0[1-9]|1[0-2])([0-3]\d)?(?!\d)", r"\1-\2-\3", _folded(text))
    numbers = set(map(_bare, re.findall(r"\d+", text))) | _short_years(text)
    if rest and re.search(rf"\b(?:{_MONTHS[int(rest[0]) - 1]})", text):
        rest = rest[1:]
    return {year, *map(_bare, rest)} <= numbers


def _short_years(text: str) -> set[str]:
    """2019/20 ends in 2020."""
    ranges = re.findall(r"(?<!\d)(\d\d)(\d\d)[-–/](\d\d)(?![\d/-])", text)
    return {
        century + last
        for century, first, last in ranges
        if last > first and (last > "12" or int(last) == int(first) + 1)
    }


def _bare(number: str) -> str:
    """1,000 is 1000 and 07 is 7, but 2.5 is not 25."""
    return re.sub(r"[.,](?=\d{3}(?!\d))", "", number).replace(",", ".").lstrip("0") or "0"


def _folded(text: str) -> str:
    return "".join(
        each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each)
    )
