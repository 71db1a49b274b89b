"""Finds a date that is not written as the record's own standard demands, so that harvesters reject or misread it.

Example: "2020-01-01 00:00:00" in a STAC collection, which takes "2020-01-01T00:00:00Z".
"""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import FORMATTING
from reviewfleet.records.concepts.dates import read_date

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)", re.I)
_ISO = re.compile(r"\d{4}(?:-\d\d(?:-\d\d(?:[T ]\d\d.*|Z|[+-]\d\d:\d\d)?)?)?")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    dialect = context.sort(record).dialect
    for concept, style in dialect.styles.items():
        for steps, value, text in context.described(record).values(concept):
            if not isinstance(value, str):
                continue
            if style == "timestamp" and not _TIMESTAMP.fullmatch(text):
                issue = f"{dialect.title} takes a date with its time and zone, as in 2020-01-31T00:00:00Z."
                right, is_guess = _as_timestamp(text)
            elif style == "date" and not _ISO.fullmatch(text) and (days := read_date(text)):
                issue = f"{dialect.title} takes a date in the form of ISO 8601, as in 2020-01-31."
                right, is_guess = str(days.first) if days.first == days.last else None, ":" in text
            else:
                continue
            yield Finding(
                steps,
                issue,
                current=value,
                suggestion=right,
                guess=is_guess,
                category=FORMATTING,
                cause=issue,
            )


def _as_timestamp(text: str) -> tuple[str | None, bool]:
    """With whether the zone had to be guessed."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None, False
    return (moment.isoformat() + "Z" * (not moment.tzinfo)).replace("+00:00", "Z"), not moment.tzinfo
