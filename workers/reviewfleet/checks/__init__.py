"""Model-free checks. Importing this package is cheap: word lists load on first use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reviewfleet.checks import consistency, lexicon, spelling, validity
from reviewfleet.checks.spelling import misspellings
from reviewfleet.findings.finding import Finding

__all__ = ["CHECKS", "Check", "misspellings", "run_checks", "warm_up"]


@dataclass(frozen=True)
class Check:
    run: Callable[[dict[str, Any], frozenset[str]], list[Finding]]
    load: Callable[[], object] = lambda: None


CHECKS: Mapping[str, Check] = {
    "spelling": Check(run=spelling.check, load=lexicon.lexicon),
    "consistency": Check(run=consistency.check),
    # Every worker warms every check up, and few need the ISO tables, so those load on first use.
    "validity": Check(run=validity.check),
}


def run_checks(
    names: Sequence[str], record: dict[str, Any], words: frozenset[str] = frozenset()
) -> list[Finding]:
    """Run the checks named, each a key of `CHECKS`. `words` are the curator's own, in lower case."""
    return [finding for name in dict.fromkeys(names) for finding in CHECKS[name].run(record, words)]


def warm_up(names: Sequence[str]) -> None:
    """Load what the checks need. It blocks, so call it off the event loop."""
    for name in names:
        CHECKS[name].load()
