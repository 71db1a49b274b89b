"""Finds a period that ends before it starts, in text or a pair of fields: one of its dates is wrong.

Example: "from 2019 to 2012".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.field_kinds import key_words
from reviewfleet.checks.common.texts import texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT
from reviewfleet.records.concepts.dates import read_date
from reviewfleet.records.paths import Steps, format_path

_YEARS = re.compile(
    r"((?:19|20)\d\d)( ?[-–] ?| to | and | until | through )((?:19|20)\d\d)(?![\w/%-]|[.,]\d)"
)
# Without such a lead, the numbers may be pages, times, a serial number or a comparison.
_LEAD = re.compile(r"(?:^|\(|\b(from|between|period|years|during|covering|covers|for|over) )$", re.I)
_NOT_FORWARDS = re.compile(
    r"\b(?:BCE?|BP|back\w*|ago|revers\w+|chang\w+|revis\w+|rebas\w+|moved|fell|drop\w*|declin\w+|shr[au]nk|down|decreas\w+|reduc\w+"
    r"|differen\w+|UTC|GMT|hours|hrs)\b",
    re.I,
)
_QUANTITY = re.compile(r" (?:k?m|nm|cm|ft|met(?:re|er)s|feet|[MG]Hz)\b")
_DATE = re.compile(r"(1[5-9]\d\d|2[01]\d\d)(?:-(\d\d)(?:-(\d\d)(?:[T ][\d:.+Z-]*)?)?|-?(Q[1-4]))?")
_ENDS = {"start": "end", "begin": "end", "from": "to", "first": "last", "earliest": "latest"}
_CAUSE = "A period ends before it starts."
_DATED = frozenset(["date", "year", "period", "time", "temporal", "coverage"])


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, node in context.objects(record):
        yield from _in_pairs(steps, node)
    for place in context.described(record).places("period"):
        yield from _in_intervals(*place)
    for steps, value in context.once(texts_of, record):
        if finding := _in_text(steps, value):
            yield finding


def _in_text(steps: Steps, text: str) -> Finding | None:
    for match in _YEARS.finditer(text):
        if match[1] <= match[3]:
            continue
        before, after = text[max(match.start() - 60, 0) : match.start()], text[match.end() : match.end() + 20]
        lead = _LEAD.search(before)
        if not lead or _NOT_FORWARDS.search(f"{before} {after}") or _QUANTITY.match(after):
            continue
        if match[2] == " and " and (lead[1] or "").lower() != "between":
            continue
        if match[0] == text and not _DATED.intersection(key_words(str(steps[-1]))):
            continue
        swapped = text[: match.start()] + match[3] + match[2] + match[1] + text[match.end() :]
        issue = f"The range '{match[0]}' ends before it starts."
        return Finding(
            steps, issue, current=text, suggestion=swapped, guess=True, category=CONFLICT, severity=3
        )
    return None


def _in_pairs(steps: Steps, node: dict[str, Any]) -> Iterator[Finding]:
    dates = {
        (key_words(key), "".join(filter(str.isdigit, key))): (key, date)
        for key, value in node.items()
        if ((type(value) is int and 0 < value < 3000) or isinstance(value, str))
        and (date := _DATE.fullmatch(str(value)))
    }
    for (words, number), (key, start) in dates.items():
        closing = tuple(_ENDS.get(word, word) for word in words)
        if closing == words or (closing, number) not in dates:
            continue
        end_key, end = dates[closing, number]
        shared = [pair for pair in zip(start.groups(), end.groups(), strict=True) if all(pair)]
        if [pair[0] for pair in shared] > [pair[1] for pair in shared]:
            issue = f"The period ends ({end[0]}) before it starts ({start[0]}, in '{key}'). One of the two is wrong."
            path = format_path((*steps, key))
            other = Evidence(f"{path} says: {start[0]}", path)
            yield Finding(
                (*steps, end_key),
                issue,
                current=node[end_key],
                category=CONFLICT,
                severity=4,
                evidence=(other,),
                cause=_CAUSE,
            )


def _in_intervals(steps: Steps, value: Any) -> Iterator[Finding]:
    """A period that is two dates in a list, or with a slash between them."""
    ends = value.split("/") if isinstance(value, str) else value if isinstance(value, list) else []
    days = [read_date(each.strip()) for each in ends if isinstance(each, str)] if len(ends) == 2 else []
    if len(days) == 2 and days[0] and days[1] and (isinstance(value, str) or isinstance(steps[-1], int)):
        if days[0].first > days[1].last:
            issue = f"The period ends ({ends[1]}) before it starts ({ends[0]}). One of the two is wrong."
            yield Finding(steps, issue, current=value, category=CONFLICT, severity=4, cause=_CAUSE)
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _in_intervals((*steps, at), item)
