"""A rule is a pure function of a record and its context."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reviewfleet.catalogue.index import Index
from reviewfleet.findings.finding import Finding


@dataclass(frozen=True)
class Context:
    index: Index = field(default_factory=Index)
    words: frozenset[str] = frozenset()  # The curator's own, in lower case.


class Rule(NamedTuple):
    name: str  # Stable: users write it in their configuration.
    find: Callable[[dict[str, Any], Context], Iterable[Finding]]
