"""Finds a tag or a category that no other record uses, where nearly all are taken from a list. It is only ever possible.

Example: the tag "rainfall data", where the catalogue's 4,000 other tags are 300 terms.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.cells import kind
from reviewfleet.catalogue.fields import FieldStats
from reviewfleet.checks.common.counts import known_cells
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding

_LISTED, _LEAST_VALUES = 0.95, 100
_ISSUE = "No other record uses this term, so it may not be on the catalogue's list."


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for cell, field in known_cells(record, context):
        is_new = isinstance(cell.steps[-1], int) and field.is_coded and cell.text not in field.usual
        listed = field.derived(_listed) if is_new and kind(cell.text) in ("word", "phrase") else 0
        if listed >= max(_LEAST_VALUES, _LISTED * field.values):
            evidence = Evidence(
                f"{listed:,} of the field's {field.values:,} values are used by several records."
            )
            yield Finding(
                cell.steps, _ISSUE, current=cell.value, sure=False, severity=1, evidence=(evidence,)
            )


def _listed(field: FieldStats) -> int:
    return sum(field.usual.values())
