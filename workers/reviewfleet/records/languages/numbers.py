"""The numbers that a text states, however its language writes them, and those that its translation lacks."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reviewfleet.records.concepts.values import as_read
from reviewfleet.records.languages import LANGUAGES, from_languages, likeliest
from reviewfleet.records.text import cached_by_text

LONGEST = 20_000  # Characters. In a longer text, some other number would match by chance.

_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)[^\s@]++@\S+")
# Not the digit of CO2 or m2, which a translation may set low or high.
_NUMBER = re.compile(
    r"(?<![^\W_])(?:[0-9]{1,3}(?:[ '’][0-9]{3})++(?![0-9])(?:[.,][0-9]++)?|[0-9]++(?:[.,][0-9]++)*+)"
)
_WORD = re.compile(r"[^\W\d_]+")
_JOINED = re.compile(r"([^\W\d_]+)(?:[- ](?:and |et |y |e )?([^\W\d_]+))?")
_NEXT_WORDS = re.compile(r" ?([^\W\d_]+)(?: ([^\W\d_]+))?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,]([0-9]+))?")
_YEAR_BEFORE = re.compile(r"([12][0-9])[0-9]{2} ?[-/–] ?$")
_AFTERNOON = re.compile(r"(?::[0-9]{2})? ?p\.?m\b", re.IGNORECASE)
_ROMAN = re.compile(r"\b(?=[IVX])(X{0,3})(IX|IV|V?I{0,3})(?=e?\b)")
_ONES = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_LONGEST_NUMBER = 30


class Number(NamedTuple):
    written: str
    values: frozenset[float]  # Each way to read it: 1.500 is a thousand and a half in German.
    parts: tuple[float, ...]  # Those of a date or of a section's number, such as 20.10.2022.
    at: float  # How far into its text it stands, from 0 to 1.
    is_scaled: bool = False
    bare: frozenset[float] = frozenset()  # Without its scale.

    @property
    def is_year(self) -> bool:
        return len(self.written) == 4 and self.written.startswith(("18", "19", "20", "21"))


def differences(one: str, other: str) -> tuple[list[Number], list[Number]]:
    """The numbers in digits that each text has and the other lacks, even in words."""
    if max(len(one), len(other)) > LONGEST:
        return [], []
    own, theirs = _numbers(one), _numbers(other)
    if [each[:2] for each in own] == [each[:2] for each in theirs]:
        return [], []
    here, there = _lacking(own, theirs, other), _lacking(theirs, own, one)
    if len(own) == len(theirs):  # The number that was changed may stand a second time, as it was.
        return here or _spare(own, theirs)[: len(there)], there or _spare(theirs, own)[: len(here)]
    return here, there


def _spare(own: list[Number], theirs: list[Number]) -> list[Number]:
    """Those that the text has more often than the other does."""
    more = Counter(each.values for each in own) - Counter(each.values for each in theirs)
    return list({each.written: each for each in own if each.values in more}.values())


def _lacking(own: list[Number], theirs: list[Number], their_text: str) -> list[Number]:
    stated = {value for each in theirs for value in (*each.values, *each.parts)}
    # A scale may stand once for two numbers, or in a heading. Two scales must agree.
    unscaled = {value for each in theirs if not each.is_scaled for value in each.values}
    bare = {value for each in theirs for value in each.bare}

    def is_among(number: Number, values: set[float]) -> bool:
        return not values.isdisjoint(number.values) or bool(number.parts and values.issuperset(number.parts))

    lacking = [
        each
        for each in own
        if not is_among(each, stated)
        and (unscaled.isdisjoint(each.bare) if each.is_scaled else bare.isdisjoint(each.values))
    ]
    stated.update(_in_words(as_read(their_text)) if lacking else ())
    return list({each.written: each for each in lacking if not is_among(each, stated)}.values())


@cached_by_text
def _numbers(text: str) -> list[Number]:
    if not _NUMBER.search(text):
        return []
    text = _ADDRESS.sub(" ", as_read(text))
    codes, _ = likeliest(text.lower().split())
    return [_read(each, codes) for each in _NUMBER.finditer(text) if len(each[0]) <= _LONGEST_NUMBER]


def _read(match: re.Match[str], codes: list[str]) -> Number:
    text, written, at = match.string, match[0], match.start() / len(match.string)
    digits, values = re.sub("[ '’]", "", written), set[float]()
    pieces = re.split("[.,]", digits)
    if len(pieces) <= 2:
        values.add(float(".".join(pieces)))
    if grouped := _GROUPED.fullmatch(digits):
        whole = "".join(pieces[:-1] if grouped[2] else pieces)
        values.add(float(f"{whole}.{grouped[2] or 0}"))
    if len(digits) == 2 and (year := _YEAR_BEFORE.search(text[max(match.start() - 7, 0) : match.start()])):
        values.add(float(year[1] + digits))
    if digits.isdigit() and _AFTERNOON.match(text, match.end()):
        values.add(int(digits) + 12)
    # "2015 100" may be two numbers.
    parts = tuple(map(float, () if grouped or len(each := re.split("[ '’.,]", written)) == 1 else each))
    after = _NEXT_WORDS.match(text, match.end())
    if not (after and (scales := _scale(after[1], codes))):
        return Number(written, frozenset(values), parts, at)
    if scales == {1e3} and after[2] and _scale(after[2], codes) == {1e6}:  # The Spanish "mil millones".
        scales = {1e9}
    scaled = frozenset(round(value * scale, 3) for value in values for scale in scales)
    if len(after[1]) == 1:  # "5 m" may be metres.
        return Number(written, scaled | values, parts, at)
    return Number(text[match.start() : after.end(1)], scaled, (), at, True, frozenset(values))


def _scale(word: str, codes: list[str]) -> set[float]:
    """A billion is a thousand times more in German and French than in English."""
    by_code = _scales().get(word.lower(), {})
    return {by_code[code] for code in codes if code in by_code} or set(by_code.values())


def _in_words(text: str) -> Iterator[float]:
    """Generously, and in any language, since these only excuse a number that the other text has in digits."""
    named, lower = _named(), text.lower()
    for word in _WORD.finditer(lower):
        if word[0] not in named:
            # A compound, such as "fünfjährig".
            yield from (value for end in range(4, 9) for value in named.get(word[0][:end], ()))
            continue
        joined = _JOINED.match(lower, word.start())
        assert joined
        yield from named.get(joined[0], ())
        for value in named[word[0]]:
            yield value
            for following in named.get(joined[2], ()):
                yield from (value + following, value * following)
    yield from (10 * len(tens) + _ONES.index(ones) for tens, ones in _ROMAN.findall(text))
    yield from (float(digits) for digits in re.findall(r"(?<=[^\W\d_])[0-9]{1,9}", text))


@from_languages
def _scales() -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for code, language in LANGUAGES.items():
        for words, value in language.scales.items():
            for word in words.split("/"):
                found.setdefault(word, {})[code] = value
    return found


@from_languages
def _named() -> dict[str, set[float]]:
    found: dict[str, set[float]] = {}
    for each in LANGUAGES.values():
        counted = [*enumerate(each.numbers.split()), *enumerate(each.months.split(), 1)]
        others = [(value, words) for words, value in (*each.more_numbers.items(), *each.scales.items())]
        for value, words in (*counted, *others):
            for word in words.split("/"):
                found.setdefault(word, set()).add(value)
    return found
