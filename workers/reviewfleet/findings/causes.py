"""A cause is what people decide on: 276 records with no licence are one cause with many places."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import log10
from typing import Generic, TypeVar

from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import TYPO
from reviewfleet.records.digests import digest

R = TypeVar("R")
FIRST_SCREEN = 10
FEW = 3  # The places of a cause that are shown one by one.
# How often a rule's causes were real on the catalogues that it was tuned on, rounded. "" stands for the other rules.
_SURE = {"": 0.95} | dict.fromkeys(["rare_variant", "odd_shape", "shared_value", "field_disagreement"], 0.85)
_POSSIBLE = {
    "": 0.4,
    "missing_value": 0.55,
    "quantity_mismatch": 0.3,
    "rare_variant": 0.3,
    "shared_value": 0.25,
    "field_disagreement": 0.2,
}
_POSSIBLE |= {"odd_shape": 0.1, "misplaced_value": 0.05, "unlisted_term": 0.05}


@dataclass
class Cause(Generic[R]):
    id: str
    places: list[tuple[R, Finding]] = field(default_factory=list)

    @property
    def first(self) -> Finding:
        return self.places[0][1]

    @property
    def title(self) -> str:
        return self.first.cause or self.first.issue

    @cached_property
    def records(self) -> list[R]:
        return list({id(record): record for record, _ in self.places}.values())

    @cached_property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(field_of(finding) for _, finding in self.places))

    @cached_property
    def severity(self) -> int:
        return max(finding.severity or 0 for _, finding in self.places)

    @property
    def weight(self) -> float:
        """Ten times as many records count as much as one more level of severity. So do ten times the odds of being right."""
        right = _SURE if self.first.sure else _POSSIBLE
        chance = right.get(self.first.rule, right[""])
        return self.severity + log10(len(self.records) * chance / (1 - chance))

    def is_named(self, names: Iterable[str]) -> bool:
        return not {self.id, self.first.rule}.isdisjoint(names)


def cause_id(finding: Finding) -> str:
    """It is the same in every run, and in every catalogue."""
    return digest(finding.rule, finding.sure, _shared(finding), length=6)


def causes_of(found: Iterable[tuple[R, Finding]]) -> list[Cause[R]]:
    """Those that matter most come first, and those that are only possible last."""
    causes: dict[Hashable, Cause[R]] = {}
    for record, finding in found:
        key = finding.rule, finding.sure, _shared(finding)
        if key not in causes:
            causes[key] = Cause(cause_id(finding))
        causes[key].places.append((record, finding))
    return sorted(causes.values(), key=lambda each: (not each.first.sure, -each.weight))


def field_of(finding: Finding) -> str:
    return ".".join(step for step in finding.steps if isinstance(step, str))


def _shared(finding: Finding) -> tuple[str, ...]:
    if finding.cause:
        return (finding.cause,)
    if finding.category == TYPO:  # A slip is the same in any field.
        return finding.issue, *sorted(set(map(json.dumps, finding.changes)))
    return finding.issue, field_of(finding).rstrip("_- 0123456789")
