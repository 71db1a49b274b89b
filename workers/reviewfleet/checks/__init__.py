"""Model-free checks. Each is a folder of rules, one to a file. Word lists load on first use."""

from collections.abc import Sequence
from typing import Any

from reviewfleet.checks import consistency, spelling, validity
from reviewfleet.checks.common import iso_codes
from reviewfleet.checks.common.word_lists import lexicon
from reviewfleet.checks.spelling import misspellings
from reviewfleet.findings.finding import Finding

__all__ = ["CHECKS", "iso_codes", "misspellings", "run_checks", "warm_up"]

CHECKS = {"spelling": spelling.check, "consistency": consistency.check, "validity": validity.check}


def run_checks(
    names: Sequence[str], record: dict[str, Any], words: frozenset[str] = frozenset()
) -> list[Finding]:
    """Run the checks named, each a key of `CHECKS`. `words` are the curator's own, in lower case."""
    return [finding for name in dict.fromkeys(names) for finding in CHECKS[name](record, words)]


def warm_up(names: Sequence[str]) -> None:
    """Load what the checks need. It blocks, so call it off the event loop."""
    if "spelling" in names:  # Few records need the ISO tables, so those load on first use.
        lexicon()
