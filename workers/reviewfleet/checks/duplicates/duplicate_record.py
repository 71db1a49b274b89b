"""Finds a record that describes the same dataset as another, so that users can't tell which to take.

Example: "Bus stops" and "Bus Stops (1)", with the same description and links.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.twins import mark
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import MISSING

_ISSUES = {
    "duplicate": "The record is a duplicate of another.",
    "near": "The record is nearly the same as another.",
    "perhaps": "The record has the title of another, and may be its duplicate.",
}


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    twins, described = context.index.concepts.twins, context.described(record)
    if twin := twins and twins.get(mark(described)):
        title, issue = described.values("title")[0], _ISSUES[twin.likeness]
        yield Finding(
            title.steps,
            issue,
            current=title.value,
            sure=twin.likeness != "perhaps",
            category=MISSING,
            severity=3,
            evidence=(Evidence(f"They have {twin.why}.", records=tuple(twin.labels)),),
            cause=issue,
        )
