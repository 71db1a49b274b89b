"""Dates as catalogues write them. One that can be read in two ways, or is only a year, is a span of days."""

import re
from calendar import monthrange
from datetime import date
from functools import lru_cache
from typing import NamedTuple

_TIME = r"(?:[T ,]+\d\d?:\d\d[\d:.,+ APMZUTCG-]{0,30})?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})(?:([-/.])(\d\d?)(?:\2(\d\d?){_TIME}(?:Z|[+-]\d\d:\d\d)?)?)?")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}){_TIME}")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_IN_WORDS = re.compile(
    rf"(?:(\d\d?)(?:st|nd|rd|th)?[ -])?({'|'.join(_MONTHS)})[a-z]{{0,6}}\.?[ -]"
    rf"(?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{{4}}){_TIME}",
    re.I,
)


class Days(NamedTuple):
    first: date
    last: date


@lru_cache(maxsize=4096)
def _readings(text: str) -> list[tuple[int, int | None, int | None]]:
    if found := _YEAR_FIRST.fullmatch(text):
        return [(int(found[1]), _number(found[3]), _number(found[4]))]
    if found := _YEAR_LAST.fullmatch(text):
        one, other, year = int(found[1]), int(found[3]), int(found[4])
        return [(year, other, one), *[(year, one, other)] * (found[2] != ".")]
    if found := _IN_WORDS.fullmatch(text):
        return [(int(found[4]), _MONTHS.index(found[2].lower()) + 1, _number(found[1] or found[3]))]
    return []


def _number(text: str | None) -> int | None:
    return None if text is None else int(text)


def is_written_as_date(text: str) -> bool:
    """The calendar may still have no such day."""
    return len(text) < 60 and bool(_readings(text))


def read_date(text: str) -> Days | None:
    spans = []
    for year, month, day in _readings(text) if len(text) < 60 else ():
        first_month, last_month = (1, 12) if month is None else (month, month)
        try:
            first = date(year, first_month, 1 if day is None else day)
            spans.append(Days(first, date(year, last_month, day or monthrange(year, last_month)[1])))
        except ValueError:
            continue
    return Days(min(each.first for each in spans), max(each.last for each in spans)) if spans else None
