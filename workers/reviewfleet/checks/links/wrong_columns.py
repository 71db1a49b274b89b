"""Finds a column that the record describes and the table behind the link lacks, and columns that it leaves out.

Example: a field "rainfall_mm" in the schema of a CSV file whose header has "rain_mm".
"""

import re
from collections.abc import Iterator
from typing import Any

from rapidfuzz import fuzz, process

from reviewfleet.checks.links import Asked, asked_in
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.fragments import listed
from reviewfleet.findings.grades import CONFLICT, MISSING

ALIKE = 70  # Of 100.


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for asked in asked_in(record, context):
        if asked.file and asked.file.content.columns and asked.promise.columns and asked.is_as_promised:
            yield from _compare(asked, asked.file.content.columns)


def _compare(asked: Asked, header: tuple[str, ...]) -> Iterator[Finding]:
    described, there = asked.promise.columns, set(map(_plain, header))
    absent = [each for each in described if _plain(each.value) not in there]
    named = {_plain(each.value) for each in described}
    spare = [each for each in header if _plain(each) not in (*named, "")]
    evidence = (Evidence(f"The table's header has {listed(list(map(repr, header)), 12)}."), *asked.evidence())
    if len(absent) == len(described):  # The table may have no header.
        yield asked.finding(
            "The table has none of the columns that the record describes.",
            sure=False,
            category=CONFLICT,
            evidence=evidence,
        )
        return
    for steps, name in absent:
        likest = process.extractOne(name, spare, scorer=fuzz.ratio, processor=_plain, score_cutoff=ALIKE)
        suggestion = spare.pop(likest[2]) if likest else None
        yield Finding(
            steps,
            f"The table has no column {name!r}.",
            current=name,
            suggestion=suggestion,
            guess=True,
            sure=name.isascii(),  # A table seldom says what its encoding is.
            severity=3,
            category=CONFLICT,
            evidence=evidence,
        )
    if spare:
        issue = f"The record does not describe the table's {listed(list(map(repr, spare)), 12)}."
        yield asked.finding(issue, sure=False, category=MISSING, evidence=evidence)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name[:200]).casefold()
