"""Finds what the chosen standard recommends, and does not demand. It fails no command.

Example: a DCAT-AP dataset with no `dcat:keyword`.
"""

from typing import Any

from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding


def find(record: dict[str, Any], context: Context) -> list[Finding]:
    return context.verdict(record).advice
