"""Which language each sentence of a record is in.

Function words say which languages to try, and the dictionary then has to know the other words better than any
neighbour's does. A title that shows nothing itself is in the language of its text, its record or its catalogue.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from reviewfleet.catalogue.words import WORD
from reviewfleet.checks.common import field_kinds
from reviewfleet.checks.common.texts import Passage
from reviewfleet.checks.english.prose import is_plain
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.checks.languages.dictionary import MAINLY_ENGLISH
from reviewfleet.checks.languages.speller import speller
from reviewfleet.records.languages import LANGUAGES, from_languages, function_words, likeliest
from reviewfleet.records.text import cached_by_text

Fit = Literal["yes", "maybe", "no"]
_Judged = tuple[
    int, str, str, tuple[str, ...]
]  # Where it starts, its text, its language, and those it may be in.

# Blanked markup leaves a run of spaces.
_BREAK = re.compile(
    r"(?<=[^\W\d_]{3}|..[)\d])(?:[!?:;]|\.(?! [a-z\d]))(?=\s)|\n\s*\n|\n(?= *[-*#•])|\||(?<! ) {4,}+(?![a-zß-ÿ])| [/–-] "
)
_IN_NAMES = frozenset(
    re.findall(r"\w+", "de del della der den des di do dos da das du el la le los las van von y e al et")
)
_ENOUGH_SIGNS = 5
_SHORT = 120  # Characters.
_ACCENTED = re.compile("[ß-öø-ž]")
_NAMES = re.compile(
    r"publisher|organi[sz]ation|affiliation|institution|agency|funder|provider|owner|managed|address"
    r"|(?:citation|reference|publication|source)s?"
)


class Sentence(NamedTuple):
    passage: Passage
    start: int
    text: str  # A stretch of the passage's prose.
    code: str  # Of a language whose spelling is checked here.


class Cue(NamedTuple):
    """What a sentence's function words show."""

    codes: tuple[str, ...] = ()
    is_strong: bool = False
    is_prose: bool = False  # It has a foreign word with no capital, so it is more than a name.
    votes: int = 1


def foreign_sentences(passages: Sequence[Passage], catalogue: Sequence[str]) -> tuple[list[Sentence], str]:
    """Those in a language that has a speller, and the record's usual language.

    `catalogue` has the codes of its languages, if it shows any.
    """
    if not (codes := languages_to_try(passages, catalogue)):
        return [], "en"
    texts = [each for each in passages if is_prose(each)]
    judged = _judged(texts, codes)
    if more := {code for each in judged for _, _, code, _ in each if is_spelt(code)}.difference(codes):
        judged = _judged(texts, codes := (*codes, *sorted(more)))
    counts = [_shares(each) for each in judged]
    usual = _commonest(sum(counts, Counter())) or next(iter([*catalogue, *codes]))
    found = []
    for passage, own, count in zip(texts, judged, counts, strict=True):
        declared = passage.declared
        if declared.is_certain and declared.code not in ("en", *codes):
            continue
        around = _commonest(count) or (declared.code if declared.is_certain else usual)
        for start, text, code, maybe in own:
            if (code := code or (around if around in maybe else "")) in codes:
                found.append(Sentence(passage, start, text, code))
    return found, usual


def _judged(texts: list[Passage], codes: tuple[str, ...]) -> list[list[_Judged]]:
    return [
        [(*own, *_identify(own[1], codes, each.declared.code)) for own in split(each.prose)] for each in texts
    ]


def is_spelt(code: str) -> bool:
    return code in LANGUAGES and LANGUAGES[code].spelling is not None


def languages_to_try(passages: Sequence[Passage], catalogue: Sequence[str]) -> tuple[str, ...]:
    """Those to try first. This loads none of them, and an English record costs one glance at each text."""
    declared = dict.fromkeys([each.declared.code for each in passages])
    if known := [code for code in (*catalogue, *declared) if is_spelt(code)]:
        return tuple(dict.fromkeys(known))
    cues = [
        cue
        for each in passages
        if _has_foreign_words(each.text) and not is_name(each) and is_prose(each)
        for _, text in split(each.prose)
        if _has_foreign_words(text)
        and any(map(is_spelt, (cue := cue_of(text)).codes))
        and (cue.is_prose or not _has_english(each.text))
    ]
    # A hint will do where there is no English, as in a lone record that has only a title.
    if not any(cue.is_strong for cue in cues) and (
        catalogue or not cues or any(_has_english(each.text) for each in passages)
    ):
        return ()
    votes = Counter[str]()
    for cue in cues:
        votes.update(dict.fromkeys(filter(is_spelt, cue.codes), cue.votes))
    return tuple(code for code in votes if votes[code] == max(votes.values()))


def without(passages: list[Passage], sentences: list[Sentence]) -> list[Passage]:
    """The passages with those sentences left out of their prose."""
    spans = defaultdict[int, list[tuple[int, int]]](list)
    for each in sentences:
        spans[id(each.passage)].append((each.start, each.start + len(each.text)))
    if not spans:
        return passages
    left = (replace(each, hidden=tuple(spans[id(each)])) if id(each) in spans else each for each in passages)
    return [each for each in left if not each.hidden or WORD.search(each.prose)]


def is_prose(passage: Passage) -> bool:
    keys, text = passage.keys, passage.text
    return not (field_kinds.names_data(keys, text) or field_kinds.is_code(keys, text))


def is_name(passage: Passage) -> bool:
    """The name of a body or of a cited work keeps its language in an English record."""
    above = {word for step in passage.keys[-5:] for word in field_kinds.last_keys((step,))[1]}
    return field_kinds.names_people(passage.keys) or any(map(_NAMES.fullmatch, above))


@cached_by_text
def split(prose: str) -> list[tuple[int, str]]:
    """Each sentence, after where it starts."""
    edges = [0, *(edge for each in _BREAK.finditer(prose) for edge in each.span()), len(prose)]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(start, prose[start:end]) for start, end in spans if WORD.search(prose, start, end)]


@cached_by_text
def words_in(sentence: str) -> list[str]:
    """Without addresses, identifiers and acronyms."""
    tokens = (token for token in sentence.split() if token.isalpha() or is_plain(token.strip("¿¡„")))
    return [word for token in tokens for word in WORD.findall(token) if len(word) == 1 or not word.isupper()]


@cached_by_text
def cue_of(sentence: str) -> Cue:
    words = words_in(sentence)
    # A capital makes a function word part of a name, unless it opens the sentence.
    small = {*words, *(word.lower() for word in words[:1])} & function_words().keys()
    codes, votes = likeliest(small)
    if "en" in codes:
        return Cue(("en",), len(codes) == 1)
    if not codes:
        return Cue(_by_letters(sentence))
    english = lexicon().frequency
    odd = [word for word in words if len(word) > 3 and word not in small and word.lower() not in english]
    telling = {word for word in small - _IN_NAMES if len(word) > 1 and "en" not in function_words()[word]}
    is_prose = any(map(str.islower, odd))
    signs = votes + bool(telling) + min(len(odd), 2) + is_prose
    is_strong = signs >= _ENOUGH_SIGNS and bool(odd) and (is_prose or bool(telling))
    return Cue(tuple(codes), is_strong, is_prose, votes) if odd or votes > 1 else Cue()


def _by_letters(sentence: str) -> tuple[str, ...]:
    letters = {letter for letter in sentence.lower() if letter.isalpha() and not letter.isascii()}
    spelt = ((code, each.spelling) for code, each in LANGUAGES.items() if letters and each.spelling)
    return tuple(code for code, spelling in spelt if letters.issubset(spelling.letters))[:2]


def _has_foreign_words(text: str) -> bool:
    if len(text) > _SHORT:
        return _has_function_words(text)
    return not _foreign_words().isdisjoint(text.split()) or (
        not text.isascii() and bool(_ACCENTED.search(text))
    )


@cached_by_text
def _has_function_words(text: str) -> bool:
    """A long text in another language has several."""
    return len(_foreign_words().intersection(text.split())) > 1


@from_languages
def _foreign_words() -> frozenset[str]:
    spelt = {code for code, each in LANGUAGES.items() if each.spelling}
    words = [word for word, own in function_words().items() if "en" not in own and spelt.intersection(own)]
    return frozenset([*words, *(word.title() for word in words if len(word) > 1)])


def _has_english(text: str) -> bool:
    return likeliest(text.split())[0] == ["en"]


@lru_cache(maxsize=1 << 14)
def _identify(sentence: str, codes: tuple[str, ...], declared: str) -> tuple[str, tuple[str, ...]]:
    """The language that the sentence shows itself to be in, or else those that it may be in."""
    cue = cue_of(sentence)
    if cue.is_strong and cue.codes == ("en",):
        return "en", ()
    if (
        len(named := [code for code in codes if code in cue.codes]) == 1
        and fit(sentence, named[0])[0] == "yes"
    ):
        return named[0], ()
    fits = {code: fit(sentence, code) for code in codes}
    sure = [code for code in codes if fits[code][0] == "yes"]
    if cue.is_strong and set(cue.codes).isdisjoint(codes) and all(each == "no" for each, _ in fits.values()):
        others = (code for code in cue.codes if not is_spelt(code) or fit(sentence, code)[0] == "yes")
        return next(others, ""), ()
    if sure:
        return max(sure, key=lambda code: (fits[code][1], code == declared)), ()
    return "", tuple(code for code in codes if fits[code][0] == "maybe")


@lru_cache(maxsize=1 << 14)
def fit(sentence: str, code: str) -> tuple[Fit, int]:
    """Whether the sentence is in that language, and how many of its words are."""
    own_speller, small = speller(LANGUAGES[code]), function_words()
    words, bits = own_speller.words, own_speller.words.neighbours
    own, others, odd = [], [], []
    for written in dict.fromkeys(words_in(sentence)):
        word = written.lower()
        entry = words.entry(word)
        if word in small and (len(word) < 4 or code in small[word]):
            shared = sum(bit for other, bit in bits.items() if other in small[word])
            if code in small[word]:
                own.append(shared)
            elif written == word and len(word) > 1 and not words.is_listed(word):
                others.append(shared)
        elif len(word) < 3:
            continue
        elif not entry & MAINLY_ENGLISH and own_speller.is_known(word):
            own.append(entry)
        elif entry & words.foreign:
            # A word that English uses more may be this language's too.
            (own if words.is_listed(word) and words.zipf(word) >= 3.5 else others).append(entry)
        else:
            odd.append(written)
    leads = [
        sum(not each & bit for each in own) - sum(bool(each & bit) for each in others)
        for bit in bits.values()
    ]
    if min(leads) < 0 or (others and not own):
        return "no", len(own)
    # A slip says nothing against the language, and a name says little. Looking for slips is slow, so it comes last.
    may_be_slips, unknown = len(odd) > len(own) / 2, 0.0
    for each in sorted(odd, key=lambda each: (not each.islower(), len(each))):
        if not (may_be_slips and own_speller.options(each.lower())):
            unknown += 1 if each.islower() else 0.5
        if unknown > max(bool(own), len(own) / 2):
            return "no", len(own)
    return "yes" if min(leads) > 0 and len(own) > max(1, unknown) else "maybe", len(own)


def _shares(judged: list[_Judged]) -> Counter[str]:
    shares = Counter[str]()
    for _, text, code, _ in judged:
        if code:
            shares[code] += len(text)
    return shares


def _commonest(shares: Counter[str]) -> str:
    return max(shares, key=shares.__getitem__, default="")
