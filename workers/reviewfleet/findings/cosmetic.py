"""Differences between two texts that leave their meaning alone, by kind.

Each rule erases one kind of difference and no other, so any set of kinds can be combined. Where a
difference might be a real error ("now here", "mW"), it is left for an agent to judge.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from reviewfleet.findings.passages import TYPOGRAPHY
from reviewfleet.records.text import shared_ends, ungarbled

_URL = re.compile(r"(?:\bhttps?:/{1,3}(?:www\.)?|\bwww\.)([^\s<>\"')\]]*[^\s<>\"')\].,;])", re.I)
_BLOCK_TAGS = re.compile(
    r"(?:(?<!\s)\s*+)?(?:</?(?:p|br|div|li|ul|ol|h[1-6])(?: [\w-]+=[^<>]*+)? ?/?>\s*+)+", re.I
)
_INLINE_MARKUP = re.compile(r"</?(?:b|i|u|em|strong|span)(?: [\w-]+=[^<>]*+)?>|[\u00ad\u200b\ufeff]", re.I)
_EMPHASIS = re.compile(r"(?<![\w*])(\*\*|__|`)([^*_`\n]+)\1")
_ENTITY = re.compile(r"&#?\w+;")
_DATE = re.compile(r"\b(\d{4})[/.](\d\d)[/.](\d\d)\b")
_IDLE_SPACE = re.compile(
    r"(?<=[^\w\s]) (?!\d)|(?<=[^\w\s])(?<!\d[.,]) | (?=[^\w\s])(?![.,]\d)|(?<=\d) (?=[^\W\d])"
)
# Units that mean something else in another case.
_WORD_OR_UNIT = re.compile(r"(?<![^\W\d])(?P<unit>[mM](?:Wh?|Hz|Pa|[JVgtm])|[kKMGT][bB](?:ps)?)\b|[^\W\d]+")
_STYLES = (
    (re.compile(r"(?<!\.)\.(?=\s*\Z)"), ""),
    (re.compile(r",(?=\s+(?:and|or)\b)", re.I), ""),
    (re.compile(r"(?<=\s)&(?=\s)"), "and"),
    (re.compile(r"\b(per) (cent)\b", re.I), r"\1\2"),
    (re.compile(r"(?<=\d) ?percent\b"), "%"),
    (re.compile(r"(?<=\w{3})isation"), "ization"),
    (re.compile(r"\b([Ll]ab|[Cc]ol|[Bb]ehavi|[Nn]eighb|[Hh]arb|[Ff]av)our"), r"\1or"),
    (re.compile(r"(\b[Cc]ent|[Mm]et|\b[Ll]it)re(?=s?\b)"), r"\1er"),
    (re.compile(r"(?<=[Pp]rogram)me(?=s?\b)"), ""),
)
_MARGIN = 500  # Characters around a difference, which is more than any rule looks at.
_ACRONYM = re.compile(r"\b[A-Z]{2,8}\b")
_BETWEEN_WORDS = r"[\s,-]++(?:(?:of|for|and|the|on|in)\s++){0,2}"


def _urls(text: str) -> str:
    return _URL.sub(lambda url: re.sub("/+", "/", url[1]).rstrip("/"), text)


def _formatting(text: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)
    text = ungarbled(text)
    text = _BLOCK_TAGS.sub(lambda tags: " " if tags.start() and tags.end() < len(tags.string) else "", text)
    text = _EMPHASIS.sub(r"\2", _INLINE_MARKUP.sub("", text))
    return _DATE.sub(r"\1-\2-\3", unicodedata.normalize("NFC", text).translate(TYPOGRAPHY))


def _style(text: str) -> str:
    for pattern, plain in _STYLES:
        text = pattern.sub(plain, text)
    return text


def _capitalisation(text: str) -> str:
    return _WORD_OR_UNIT.sub(lambda word: word["unit"] or word[0].lower(), text)


def _whitespace(text: str) -> str:
    return _IDLE_SPACE.sub("", " ".join(text.split()))


def _abbreviated(one: str, other: str) -> tuple[str, str]:
    for acronym in sorted({*_ACRONYM.findall(one), *_ACRONYM.findall(other)})[:50]:
        name = _BETWEEN_WORDS.join(rf"[{letter}{letter.lower()}][^\W\d]++" for letter in acronym)
        spelt_out = re.compile(rf"\b(?:{acronym} \({name}\)|{name}(?: \({acronym}\))?)")
        # If both texts spell it out, a difference between them may be a typo in the name.
        if bool(spelt_out.search(one)) != bool(spelt_out.search(other)):
            one, other = spelt_out.sub(acronym, one), spelt_out.sub(acronym, other)
    return one, other


def _each(rule: Callable[[str], str]) -> Callable[[str, str], tuple[str, str]]:
    return lambda one, other: (rule(one), rule(other))


# In this order, since the first rules read capitals and spaces that the last ones erase.
_RULES = {
    "formatting": _each(_formatting),
    "url_structure": _each(_urls),
    "abbreviations": _abbreviated,
    "style": _each(_style),
    "capitalisation": _each(_capitalisation),
    "whitespace": _each(_whitespace),
}
TEXT_KINDS = tuple(_RULES)


@lru_cache(maxsize=8)  # One slip in a text that siblings share is compared again and again.
def kinds_between(one: str, other: str, allowed: tuple[str, ...]) -> list[str] | None:
    """The fewest of the `allowed` kinds that explain the whole difference; None if they don't."""
    kinds = [kind for kind in _RULES if kind in allowed]
    # Most differences are real, which their surroundings show without a pass over two long texts.
    head, tail = (max(shared - _MARGIN, 0) for shared in shared_ends(one, other))
    if (head or tail) and not _alike(one[head : len(one) - tail], other[head : len(other) - tail], kinds):
        return None
    if not _alike(one, other, kinds):
        return None
    for kind in tuple(kinds):
        fewer = [kept for kept in kinds if kept != kind]
        if _alike(one, other, fewer):
            kinds = fewer
    return kinds


def _alike(one: str, other: str, kinds: list[str]) -> bool:
    for kind in kinds:
        if one == other:
            break
        one, other = _RULES[kind](one, other)
    return one == other
