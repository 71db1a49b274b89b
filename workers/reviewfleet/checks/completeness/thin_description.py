"""Finds a description of a few words. That may be all there is to say, so it is sure only once it has a draft.

Example: "Counts of bikes."
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.concepts.values import as_read

_MOST_WORDS = 4
_MOST_BYTES = 40  # Some scripts have no spaces, and say more with each character.
_ISSUE = "The description has only a few words."


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    descriptions = context.described(record).values("description")
    if descriptions and all(_is_thin(each.text) for each in descriptions):
        first = descriptions[0]
        yield Finding(
            first.steps,
            _ISSUE,
            current=first.value,
            sure=False,
            category=MISSING,
            cause=_ISSUE,
            concept="description",
        )


def _is_thin(text: str) -> bool:
    """A link says more than its words do, and a draft would lose it."""
    if "://" in text or "href" in text:
        return False
    read = as_read(text)
    return len(read.encode()) <= _MOST_BYTES and len(read.split()) <= _MOST_WORDS
