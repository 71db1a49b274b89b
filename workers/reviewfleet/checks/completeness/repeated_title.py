"""Finds a description that only repeats the title, and so tells a reader nothing more.

Example: "Bus stops" as the description of "Bus Stops".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.concepts.values import as_read

_WORD = re.compile(r"[^\W_]+")
_LONGEST = 2_000
_ISSUE = "The description only repeats the title."


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    described = context.described(record)
    descriptions = described.values("description")
    if not descriptions or any(len(each.text) > _LONGEST or "://" in each.text for each in descriptions):
        return
    titles = {_words(each.text[:_LONGEST]) for each in described.values("title")}
    if all(_words(each.text) in titles for each in descriptions):
        first = descriptions[0]
        yield Finding(
            first.steps,
            _ISSUE,
            current=first.value,
            category=MISSING,
            severity=3,
            cause=_ISSUE,
            concept="description",
        )


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(as_read(text).casefold()))
