"""Finds a value of another kind than the rest of its field, which programs that read the field trip on.

Example: a sentence where 500 records have a date, or "ab::-12" among identifiers like "ab::12".
"""

from collections.abc import Iterator
from typing import Any

from rapidfuzz.distance import Indel

from reviewfleet.catalogue.cells import Cell
from reviewfleet.catalogue.fields import FieldStats
from reviewfleet.catalogue.shapes import kind, separators
from reviewfleet.checks.catalogue.link_without_scheme import BARE_LINK
from reviewfleet.checks.common.counts import known_cells, sure_if
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding

_TEXT = ("word", "phrase", "running text")
_LEAST_VALUES = 25


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for cell, field in known_cells(record, context):
        if field.values >= _LEAST_VALUES and (found := _odd_kind(cell, field) or _odd_pattern(cell, field)):
            issue, evidence, is_sure = found
            yield Finding(
                issue,
                cell.steps,
                cell.value,
                None,
                "Incorrect / Invalid Content",
                3,
                confidence=sure_if(is_sure),
                fix="unknown",
                evidence=(Evidence(evidence),),
            )


def _odd_kind(cell: Cell, field: FieldStats) -> tuple[str, str, bool] | None:
    own, usual = kind(cell.text), next(iter(field.kinds))
    alike = sum(field.kinds.get(each, 0) for each in _TEXT) if usual in _TEXT else field.kinds[usual]
    if own == usual or (own in _TEXT and usual in _TEXT) or alike < 0.9 * field.values:
        return None
    if usual in ("link", "e-mail address") and ("://" in cell.text or BARE_LINK.fullmatch(cell.text)):
        return None  # A link may have words around it. One with no scheme has its own rule.
    if usual in _TEXT:  # Free text may be anything, but a list of words has no stray number.
        if not field.is_coded or field.kinds.get(own, 0) > 0.02 * field.values:
            return None
        is_sure = field.distinct <= 15
    else:
        is_sure = alike >= 0.98 * field.values or (usual == "yes or no" and own != "word")
    wanted = "text" if usual in _TEXT else usual
    return (
        f"The field takes {_a(wanted)}, but this is {_a(own)}.",
        f"{alike:,} of its {field.values:,} values are {_a(wanted)}.",
        is_sure,
    )


def _odd_pattern(cell: Cell, field: FieldStats) -> tuple[str, str, bool] | None:
    if field.kinds.get("word", 0) < 0.98 * field.values or field.distinct < 2 * _LEAST_VALUES:
        return None
    own, usual = separators(cell.text), {each: count for each, count in field.patterns.items() if count >= 10}
    if own in usual or sum(usual.values()) < 0.98 * field.distinct or "x" in usual:
        return None
    nearest = min(usual, key=lambda each: Indel.distance(own, each))
    # With more or fewer parts, an identifier may be of another series. A stray sign is a slip.
    is_slip = Indel.distance(own, nearest) == 1 and own.count("x") == nearest.count("x") == 3
    evidence = f"{usual[nearest]:,} values have the pattern {nearest}, and this has {own}"
    return "The identifier breaks its field's pattern.", evidence, is_slip and field.patterns.get(own, 1) <= 2


def _a(name: str) -> str:
    return name if name.endswith(("text", "no")) else f"{'an' if name[0] == 'e' else 'a'} {name}"
