"""The changes that a spelling rule proposes, and the findings that they make."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from reviewfleet.checks.common.field_kinds import last_keys
from reviewfleet.checks.common.texts import Passage
from reviewfleet.findings.edits import Edit
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.grades import TYPO
from reviewfleet.records.paths import Steps

_MAX_NAMED = 10
_MAX_QUOTED = 80
_TITLE_KEYS = frozenset(["name", "title", "titl"])


class Replacement(NamedTuple):
    passage: Passage
    edit: Edit
    fault: str  # A sentence, without counts: it must not change as the catalogue grows.
    sure: bool = True
    guess: bool = False
    evidence: tuple[Evidence, ...] = ()


def quoted(text: str) -> str:
    return f"'{shorten(text, _MAX_QUOTED)}'"


def findings(replacements: Iterable[Replacement]) -> Iterator[Finding]:
    """One for each field and confidence, so that a doubtful edit never spoils a sure one."""
    groups: dict[tuple[Steps, bool], list[Replacement]] = {}
    for each in replacements:
        groups.setdefault((each.passage.steps, each.sure), []).append(each)
    return map(_finding, groups.values())


def _finding(group: list[Replacement]) -> Finding:
    group.sort(key=lambda each: each.edit)
    # Of two edits that overlap, the first stands.
    group = group[:1] + [later for earlier, later in pairwise(group) if later.edit.start >= earlier.edit.end]
    steps, value = group[0].passage.steps, group[0].passage.value
    edits = tuple(each.edit for each in group)
    faults = list(dict.fromkeys(each.fault for each in group))
    issue = " ".join(faults[:_MAX_NAMED])
    if len(faults) > _MAX_NAMED:
        issue += f" The suggestion fixes {len(faults) - _MAX_NAMED} more."
    return Finding(
        steps,
        issue,
        current=value,
        suggestion=edits,
        guess=any(each.guess for each in group),
        sure=group[0].sure,
        category=TYPO,
        severity=3 if _TITLE_KEYS.intersection(last_keys(steps)[1]) else 2,
        evidence=tuple(dict.fromkeys(fact for each in group for fact in each.evidence))[:_MAX_NAMED],
    )
