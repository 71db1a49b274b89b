"""What a text states about its numbers: their base year, scale, denominator and the like. In English."""

import re
from functools import lru_cache
from typing import NamedTuple

LONGEST = 3_000  # A longer text discusses many things.

_YEAR = r"(?:19|20)\d\d"
_MONEY = (
    r"(?:prices|PPP|[A-Z]{0,3} ?[$€£]|(?:U\.?S\.? |international |local )?(?:dollars|euros|pounds|currency))"
)
_SCALES = "thousand|million|billion|trillion"
_ROUND = "10{0,2}(?:[, ]?000){1,2}|100k?|(?:1 )?million|thousand|hundred"
_UNITS = "(?:kilo|milli)?grams|tonnes|hectares|acres|[kMGT]Wh|seconds|minutes|hours|days|weeks|months|years"
_PATTERNS = {
    "base year": rf"\b(?:constant |base year (?:is )?|(?={_YEAR}(?: ?= ?100\b| {_MONEY})))({_YEAR})\b",
    "price basis": rf"\b(current|constant)(?= (?:{_YEAR} )?(?:{_MONEY}|[A-Z]{{3}}\b))",
    "denominator": rf"\bper ({_ROUND})\b(?![,.]?\d| (?:{_SCALES}))",
    "scale": rf"(?:^|(?<=[($€£])|(?<=\bin )|(?<=[$€£] ))({_SCALES})s?\b",
    "unit": rf"(?:^|(?<=\()|(?<=measured in )|(?<=expressed in ))({_UNITS})(?=[).]|$)",
    "age range": r"\bage[ds]? (\d\d? ?(?:-|–|to) ?\d\d?)\b",
    "year": r"((?:19|20)(?<!\w..)\d\d)\b",
    "period": r"(?:^|(?<=\()|(?<=, ))(daily|weekly|monthly|quarterly|annual)(?=\)|$)",
}
_STATEMENTS = {topic: re.compile(pattern, re.I) for topic, pattern in _PATTERNS.items()}
# Most texts state none of these, and a plain search rules them out far sooner than a pattern.
_CUES = {
    "base year": (
        "constant",
        "base year",
        "100",
        "prices",
        "ppp",
        *"$€£",
        "dollars",
        "euros",
        "pounds",
        "currency",
    ),
    "price basis": ("current", "constant"),
    "denominator": ("per 1", "per m", "per t", "per h"),
    "scale": ("thousand", "llion"),
    "unit": ("s)", "h)", "measured in ", "expressed in "),
    "age range": (" age ", "aged ", "ages ", "(age "),
    "year": ("19", "20"),
    "period": ("daily", "weekly", "monthly", "quarterly", "annual"),
}
_ANY_CUE = re.compile(
    "|".join([_UNITS.lower(), r"age[ds]? \d", *(re.escape(cue) for cues in _CUES.values() for cue in cues)])
)
_IN_FIGURES = {"hundred": "100", "thousand": "1000", "100k": "100000", "million": "1000000"}


class Statement(NamedTuple):
    start: int
    written: str
    value: str


@lru_cache(maxsize=16_384)
def statements(text: str) -> dict[str, Statement]:
    """By topic. A topic on which the text says two things is left out. `text` is at most LONGEST."""
    found, lower = {}, text.lower()
    is_short = len(text) < 20  # Then it may be a bare unit or age, with nothing around it for a cue.
    for topic, pattern in _STATEMENTS.items() if not is_short or _ANY_CUE.search(lower) else ():
        if is_short or any(map(lower.__contains__, _CUES[topic])):
            stated = [Statement(each.start(1), each[1], _value(each[1])) for each in pattern.finditer(text)]
            if len({each.value for each in stated}) == 1:
                found[topic] = stated[0]
    if "base year" in found:
        found.pop("year", None)
    return found


def _value(written: str) -> str:
    value = re.sub("–|to", "-", re.sub("^1 (?=m)|[, ]", "", written.lower()))
    return _IN_FIGURES.get(value) or re.sub(r"\b0(?=\d)", "", value)
