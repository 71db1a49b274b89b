"""The consistency check: fields of one record that contradict each other."""

from typing import Any

from reviewfleet.checks.common.fields import Field, objects, subject
from reviewfleet.checks.consistency import (
    backwards_range,
    periodicity_mismatch,
    title_mismatch,
    unit_mismatch,
)
from reviewfleet.checks.rule import Context, Rule
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps, leaves


def check(record: dict[str, Any], context: Context) -> list[Finding]:
    """At most one finding for each field, since two whole-value suggestions would undo each other."""
    found: list[Finding] = []
    for steps, node in objects(record):
        described = subject(steps, node)
        found += [
            *unit_mismatch.find(described),
            *title_mismatch.find(described),
            *periodicity_mismatch.find(described),
            *backwards_range.in_pairs(steps, node),
        ]
    for steps, value in leaves(record):
        if isinstance(value, str) and (finding := backwards_range.in_text(Field(steps, value))):
            found.append(finding)
    first: dict[Steps, Finding] = {}
    for finding in found:
        if finding.suggested != finding.current:
            first.setdefault(finding.steps, finding)
    return list(first.values())


RULES = (Rule("consistency", check),)
