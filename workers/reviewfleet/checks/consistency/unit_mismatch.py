"""Finds a unit that the title or description contradicts, so that every value would be misread.

Example: the title "Sales (millions)" with the unit "billion euros".
"""

import re
from collections.abc import Iterator

from reviewfleet.checks.common.fields import Field, Subject
from reviewfleet.findings.finding import Finding

_PEOPLE = "people|persons|individuals|inhabitants"
_EVENTS = "births|deaths|cases|injuries|accidents|marriages|divorces|incidents|events|visits|trips|arrests"
_THINGS = "households|countries|firms|vehicles|schools|hospitals|animals|species|jobs|publications"
_COUNTED = re.compile(rf"\b(?:{_EVENTS}|{_THINGS})\b")
_PLAIN_UNIT = re.compile(r"(?:number of )?([a-z]{3,}s|people|children|women|men)|number|count")
_PERCENT = re.compile(r"%|\bper ?cent(?:age)?\b", re.I)
_SHARE = re.compile(
    r"^(?:the )?(?:share|percentage|percent|proportion) of\b|\(%(?:\)| of)|\bas a (?:share|percentage) of\b",
    re.I,
)
_RATIO_WORD = re.compile(r"%|\b(?:per|share|percent\w*|proportion|rate|ratio|change|growth|relative)\b", re.I)
_NUMBER_OF = re.compile(
    r"(?:the )?(?:total )?number of ((?:[a-z-]+ ){0,2}?[a-z]{3,}s)(?= (?:in|by|per|with)\b|$| \()"
)
_PER = re.compile(
    r"\bper (10{1,2}(?:[, ]?000){1,2}|1(?:[, ]?000){1,2}|100k?|(?:1 )?million|thousand|hundred)\b"
    r"(?![,.]?\d| (?:thousand|million))",
    re.I,
)
_IN_WORDS = {
    "hundred": "100",
    "thousand": "1000",
    "million": "1000000",
    "1million": "1000000",
    "100k": "100000",
}
_SCALE = re.compile(r"\b(thousand|million|billion|trillion)s?\b", re.I)
_STATED_SCALE = re.compile(r"(?:\(|\bin )(thousand|million|billion|trillion)s?\b", re.I)
_BASE_YEAR = re.compile(
    r"\b(?:(?<=constant )(?:19|20)\d\d\b|(?:19|20)\d\d(?= ?= ?100\b| prices| PPP| US\$| (?:US )?dollars))",
    re.I,
)
_PRICES = re.compile(
    r"\b(current|constant)(?= (?:\d{4} )?(?:prices|US\b|USD|LCU|dollars|international|euros|[$€£]))", re.I
)
_MEASURES = [
    re.compile(rf"\b({names})\b", re.I)
    for names in (
        "grams|kilograms|tonnes",
        "hectares|acres",
        "kWh|MWh|GWh|TWh",
        "hours|days|weeks|months|years",
    )
]
_BRACKETED = re.compile(r"\(([^()]*+)\)$")
_AFTER_HEAD = re.compile(r"\b(?:in|by|at|for|from|with|among|per|to)\b")
_THRESHOLD = re.compile(r"\b(?:than|above|below|over|under|least|exceeding)\b", re.I)
_ABOUT_SOURCE = re.compile(
    r"\b(?:converted|derived|calculated|computed|deflated|rebased) (?:from|using)\b.*", re.I
)
_OPENING = 200


def find(subject: Subject) -> Iterator[Finding]:
    if not subject.units:
        return
    # Only an opening sentence says what the values are; later ones discuss sources and related measures.
    openings = [
        _ABOUT_SOURCE.sub("", re.split(r"\.\s|\n", each.text[:_OPENING])[0]) for each in subject.descriptions
    ]
    titles = [each.text for each in subject.titles]
    main = next((unit for unit in subject.units if "short" not in str(unit.steps[-1]).lower()), None)
    if main and titles and (finding := _kind(main, titles, openings)):
        yield finding
    for unit in subject.units:
        for pattern, what in ((_PER, "denominator"), (_BASE_YEAR, "base year"), (_PRICES, "price basis")):
            yield from _outvoted(pattern, what, unit, subject, openings)
        for title in titles[:1]:
            yield from _magnitudes(unit, title)


def _kind(unit: Field, titles: list[str], openings: list[str]) -> Finding | None:
    """A count where a ratio is described, the reverse, or a count of something else."""
    title, lower = titles[0], unit.text.strip().lower()
    everything = " ".join([*titles, *openings]).lower()
    counted = _NUMBER_OF.match(title.lower())
    if _PERCENT.fullmatch(lower) and counted and not _RATIO_WORD.search(everything):
        return unit.conflict(f"The unit is a percentage, but the title counts {counted[1]}.", counted[1])
    if not (plain := _PLAIN_UNIT.fullmatch(lower)) or re.match(
        "percent|proportion|share|rat[ei]|fraction", lower
    ):
        return None
    noun = plain[1] or ""
    for text in [title] if counted and not _RATIO_WORD.search(title) else [title, *openings[:1]]:
        if _THRESHOLD.search(text) and text.lower().removeprefix("number of ").startswith(noun or "\0"):
            continue  # "Countries with under 5 per 1,000" is a count.
        share = _SHARE.search(text)
        if share and (text is title or share.start() == 0):
            return unit.conflict(f"The unit is '{unit.text}', but '{text}' describes a share.", "%")
        if (per := _PER.search(text)) and noun and (text is title or noun in text[: per.start()].lower()):
            whom = re.match(rf" (?:{_PEOPLE}|population|live births)\b", text[per.end() :])
            rate = f"{unit.text} {per[0].lower()}{whom[0] if whom else ''}"
            return unit.conflict(f"The unit is a plain count, but the values are {per[0].lower()}.", rate)
    if not _COUNTED.fullmatch(noun) or noun[:-3] in title.lower() or _RATIO_WORD.search(title):
        return None
    # Only the title's head says what is counted: not "firms" in "Employment in small firms".
    named = set(_COUNTED.findall(_AFTER_HEAD.split(title.lower().removeprefix("number of "))[0]))
    # Deaths, cases and events go by many names, so only a clearly different noun counts.
    if noun[:-1] in everything or len(named) != 1 or re.search("fatalit|killed|mortalit", title.lower()):
        return None
    if noun in ("cases", "events", "incidents"):
        return None
    other = named.pop()
    return unit.conflict(f"The unit is '{unit.text}', but the title counts {other}.", other)


def _outvoted(
    pattern: re.Pattern[str], what: str, unit: Field, subject: Subject, openings: list[str]
) -> Iterator[Finding]:
    """Compare the unit with the title and description. Of two that differ, the third decides."""
    if not (own := _only(pattern, unit.text)):
        return
    title = _only(pattern, subject.titles[0].text) if subject.titles else None
    opening = _only(pattern, openings[0]) if openings else None
    ours, titled, described = (_value(match) if match else None for match in (own, title, opening))
    if title and titled != ours and described == ours:
        blamed, wrong, right = subject.titles[0], title, own
    elif opening and described != ours and titled == ours:
        blamed, wrong, right = subject.descriptions[0], opening, own
    elif (other := title or opening) and _value(other) != ours:
        blamed, wrong, right = unit, own, other
    else:
        return
    issue = f"The {what} is '{wrong[0]}' here, but '{right[0]}' in another field."
    yield blamed.conflict(issue, blamed.replaced(*wrong.span(), right[0]))


def _magnitudes(unit: Field, title: str) -> Iterator[Finding]:
    pairs = [(_SCALE, _only(_STATED_SCALE, title))]
    if bracketed := _BRACKETED.search(title):
        pairs += [(measure, measure.fullmatch(bracketed[1])) for measure in _MEASURES]
    for pattern, stated in pairs:
        if not stated or " per " in f" {unit.text.lower()}" or not (own := _only(pattern, unit.text)):
            continue
        if own[1].lower() != stated[1].lower():
            issue = f"The unit says '{own[1]}', but the title says '{stated[1]}'."
            yield unit.conflict(issue, unit.replaced(*own.span(1), stated[1]))


def _only(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    matches = list(pattern.finditer(text))
    return matches[0] if len(matches) == 1 else None


def _value(match: re.Match[str]) -> str:
    value = re.sub("[, ]", "", match[match.lastindex or 0].lower())
    return _IN_WORDS.get(value, value)
