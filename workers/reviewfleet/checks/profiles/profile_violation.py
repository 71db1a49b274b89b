"""Finds a breach of what the chosen standard demands.

Example: a DCAT-US dataset with no `contactPoint`.
"""

from typing import Any

from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding


def find(record: dict[str, Any], context: Context) -> list[Finding]:
    return context.verdict(record).violations
