"""Writing a period as a catalogue writes its own: in one text or in two, by the year, the day or the second."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewfleet.records.concepts.dates import read_date
from reviewfleet.records.paths import Steps

INTERVAL = "{start:%Y-%m-%d}/{end:%Y-%m-%d}"  # ISO 8601, which DCAT-US and schema.org ask for.

_DATE = re.compile(
    r"(?P<dotted>\d\d\.\d\d\.\d{4})|\d{4}(?P<month>-\d\d(?!\d)(?P<day>-\d\d"
    r"(?:(?P<between>[T ])\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?P<zone>Z|[+-]\d\d:\d\d)?)?)?)?"
)
_BETWEEN = re.compile(r"\s*(?:[-–—/]|[^\W\d]{1,5})\s*")
_MARK = re.compile(r"\{(start|end|only):([^{}]+)\}")
_STARTS, _ENDS = (
    re.compile(r"start|begin|from|von", re.I),
    re.compile(r"(?:end|to|until|bis)(?:date)?$", re.I),
)


class Period(NamedTuple):
    """Each is a year, a month or a day in ISO 8601."""

    start: str
    end: str | None  # None if it goes on.


def pattern_of(texts: Sequence[tuple[Steps, str]]) -> Iterator[tuple[Steps, str]]:
    """One record's period, with marks in place of its dates. Nothing, if it is written in any other way."""
    steps, text = texts[0]
    dates = list(_DATE.finditer(text[:100]))
    if len(dates) == 2 and not dates[0].start() and dates[1].end() == len(text):
        if _BETWEEN.fullmatch(between := text[dates[0].end() : dates[1].start()]):
            yield steps, f"{_mark('start', dates[0])}{between}{_mark('end', dates[1])}"
    elif first := _DATE.fullmatch(text):
        if len(texts) == 2 and (second := _DATE.fullmatch(texts[1][1])):
            is_backwards = bool(_ENDS.search(str(steps[-1])))
            yield steps, _mark("end" if is_backwards else "start", first)
            yield texts[1][0], _mark("start" if is_backwards else "end", second)
        elif len(texts) == 1:
            yield steps, _mark("start" if any(_STARTS.search(str(each)) for each in steps) else "only", first)


def _mark(name: str, found: re.Match[str]) -> str:
    form = "%d.%m.%Y" if found["dotted"] else "%Y" + "-%m" * bool(found["month"]) + "-%d" * bool(found["day"])
    if found["between"]:
        zone = found["zone"] if found["zone"] in ("Z", "+00:00") else "Z" * bool(found["zone"])
        form += f"{found['between']}{'23:59:59' if name == 'end' else '00:00:00'}{zone}"
    return f"{{{name}:{form}}}"


def written(pattern: str, period: Period) -> str | None:
    """None for the end of a period that goes on. Raises ValueError if the pattern can't say this period."""
    start, end = read_date(period.start), read_date(period.end or "")
    assert start

    def date(mark: re.Match[str]) -> str:
        name, form = mark.groups()
        if name == "start":
            return start.first.strftime(form)
        if not end or (name == "only" and start.first.strftime(form) != end.last.strftime(form)):
            raise ValueError("there is no way to write it")
        return end.last.strftime(form)

    return None if not end and pattern.startswith("{end") else _MARK.sub(date, pattern)
