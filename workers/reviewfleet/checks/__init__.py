"""Model-free checks. Each is a folder of rules, one to a file. Word lists load on first use."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reviewfleet.checks import catalogue, consistency, instructions, spelling, validity
from reviewfleet.checks.common import iso_codes
from reviewfleet.checks.english.word_lists import lexicon
from reviewfleet.checks.rule import Context
from reviewfleet.checks.spelling import misspellings
from reviewfleet.findings.finding import Finding

__all__ = ["CHECKS", "SCHEMA_RULE", "iso_codes", "misspellings", "run_checks", "warm_up"]

SCHEMA_RULE = "schema_violation"
CHECKS = {
    "spelling": spelling.RULES,
    "consistency": consistency.RULES,
    "validity": validity.RULES,
    "catalogue": catalogue.RULES,
    "instructions": instructions.RULES,
}


def run_checks(names: Sequence[str], record: dict[str, Any], context: Context | None = None) -> list[Finding]:
    """Run the rules of the checks named, each a key of `CHECKS`."""
    rules = [rule for name in dict.fromkeys(names) for rule in CHECKS[name]]
    context = context or Context()
    return [replace(found, rule=rule.name) for rule in rules for found in rule.find(record, context)]


def warm_up(names: Sequence[str]) -> None:
    """Load what the checks need. It blocks, so call it off the event loop."""
    if "spelling" in names:  # Few records need the ISO tables, so those load on first use.
        lexicon()
