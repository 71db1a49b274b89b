"""One edit that a spelling rule proposes."""

from typing import NamedTuple


class Replacement(NamedTuple):
    start: int
    written: str
    meant: str
    # How far the evidence exceeds what a report needs, on the log10 scale.
    margin: float = 3.0
    fault: str = "is a misspelling of"
