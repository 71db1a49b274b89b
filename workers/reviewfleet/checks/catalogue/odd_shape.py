"""Finds a value of another shape than the rest of its field, which programs that read the field trip on.

Example: a sentence where 500 records have a date, or "AB-012" among identifiers like "AB-0012".
"""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from reviewfleet.catalogue.cells import kind, mask, separators
from reviewfleet.catalogue.fields import FieldStats
from reviewfleet.checks.catalogue.link_without_scheme import is_bare_link
from reviewfleet.checks.common.counts import known_cells
from reviewfleet.checks.common.field_kinds import CODE_WORDS, last_keys
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding

_TEXT = ("word", "phrase", "running text")
_LEAST_VALUES = 25
_USUAL, _NEARLY_ALL = 0.9, 0.98
_SHORT_LIST = 15
_PATTERN = "The value breaks its field's pattern."
_CODES = CODE_WORDS | {
    "identifier",
    "idno",
    "number",
    "no",
    "order",
    "ref",
    "reference",
    "doi",
    "temporal",
    "urn",
    "uri",
}  # Names have no pattern.
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?")
_CODED = re.compile(r"\d+[-._/][\w./-]*\d")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Oddity(NamedTuple):
    issue: str
    evidence: str
    is_sure: bool


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for cell, field in known_cells(record, context):
        if field.values < _LEAST_VALUES:
            continue
        text, own = cell.text, kind(cell.text)
        if (
            odd := _odd_kind(text, own, field)
            or _no_date(text, own, field)
            or _odd_mask(text, own, field)
            or _stray_sign(text, own, field)
            or _no_opening(text, own, field)
        ):
            yield Finding(
                cell.steps,
                odd.issue,
                current=cell.value,
                sure=odd.is_sure
                and (
                    odd.issue != _PATTERN or own == "date" or not _CODES.isdisjoint(last_keys(cell.steps)[1])
                ),
                severity=3,
                evidence=(Evidence(odd.evidence),),
            )


def _odd_kind(text: str, own: str, field: FieldStats) -> Oddity | None:
    usual = next(iter(field.kinds))
    if own == usual or (own in _TEXT and usual in _TEXT):
        return None
    alike = sum(field.kinds.get(each, 0) for each in _TEXT) if usual in _TEXT else field.kinds[usual]
    if alike < _USUAL * field.values:
        return None
    # A link may have words around it, or stand for a contact. A bad scheme has rules that know the fix.
    if (usual in ("link", "e-mail address") and "//" in text) or (usual == "link" and is_bare_link(text)):
        return None
    if usual in _TEXT:  # Free text may be anything, but a list of words has no stray number.
        if not field.is_coded or field.kinds.get(own, 0) > (1 - _NEARLY_ALL) * field.values:
            return None
        is_sure = field.distinct <= _SHORT_LIST
    elif usual in ("number", "date") and (not any(map(str.isalpha, text)) or _CODED.fullmatch(text)):
        is_sure = False  # Such as a range, a version of three parts, or an identifier of another series.
    else:
        # One word may be a setting, a key or a bare identifier that the catalogue's own programs know.
        is_setting = own == "word" and usual in ("yes or no", "link")
        is_sure = not is_setting and (alike >= _NEARLY_ALL * field.values or usual == "yes or no")
    wanted = _a("text" if usual in _TEXT else usual)
    return Oddity(
        f"The field takes {wanted}, but this is {_a(own)}.",
        f"{alike:,} of its {field.values:,} values are {wanted}.",
        is_sure,
    )


def _no_date(text: str, own: str, field: FieldStats) -> Oddity | None:
    if own == next(iter(field.kinds)) == "date" and (day := _ISO_DATE.match(text)):
        try:
            date.fromisoformat(day[0])
        except ValueError:
            return Oddity(
                "The calendar has no such day.",
                f"{field.kinds[own]:,} of the field's values are dates.",
                True,
            )
    return None


def _odd_mask(text: str, own: str, field: FieldStats) -> Oddity | None:
    """In a field whose values are all written alike, digit for digit."""
    usual, count = next(iter(field.masks.items()), ("", 0))
    if own not in ("word", "date") or count < max(_LEAST_VALUES, _USUAL * field.distinct) or "9" not in usual:
        return None
    if _TIMESTAMP.fullmatch(text) and usual.startswith("9999-99-99"):  # It is only more or less precise.
        return None
    if mask(text) == usual or field.masks.get(mask(text), 1) > 2:
        return None
    evidence = f"{count:,} of its {field.distinct:,} values look like '{usual}', with 9 for a digit and a for letters."
    return Oddity(
        _PATTERN,
        evidence,
        count >= min(_NEARLY_ALL * field.distinct, field.distinct - 3),
    )


def _stray_sign(text: str, own: str, field: FieldStats) -> Oddity | None:
    """With more or fewer parts, an identifier may be of another series. One sign too many or few is a slip."""
    if (
        own != "word"
        or field.distinct < 2 * _LEAST_VALUES
        or field.patterns.get(pattern := separators(text), 1) > 2
    ):
        return None
    usual = {each: count for each, count in field.patterns.items() if count >= 10}
    if sum(usual.values()) >= _NEARLY_ALL * field.distinct:
        for each, count in usual.items():
            if Indel.distance(pattern, each) == 1 and pattern.count("x") == each.count("x") > 1:
                evidence = f"{count:,} values start like '{each}', with x for letters and digits. This has '{pattern}'."
                return Oddity(_PATTERN, evidence, True)
    return None


def _no_opening(text: str, own: str, field: FieldStats) -> Oddity | None:
    """An identifier that has lost its scheme, such as `urn:` or `doi:`."""
    if field.opening and own == "word" and ":" not in text:
        return Oddity(
            f"The value doesn't start with '{field.opening}'.",
            f"Nearly all of the field's {field.distinct:,} values do.",
            True,
        )
    return None


def _a(name: str) -> str:
    return name if name.endswith(("text", "no")) else f"{'an' if name[0] == 'e' else 'a'} {name}"
