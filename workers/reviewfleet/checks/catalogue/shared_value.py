"""Finds a name, link or definition that was pasted from another record, and so describes that one.

Example: "Rent index" and "Rent arrears" both have the definition "Rent arrears are payments that…".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.agreements import spaced
from reviewfleet.catalogue.cells import Cell
from reviewfleet.catalogue.fields import FieldStats, Sharer, words
from reviewfleet.checks.common.counts import known_cells, quoted
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT
from reviewfleet.records.labels import own_label

# The share of a field's values that several records have.
_FEW, _ODD = 0.03, 0.005
_FAMILY = 3  # More siblings than this share a definition on purpose.


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    # A field in a list, such as of publications, may well hold what other records list too.
    single = (
        each for each in known_cells(record, context) if each[1].values == each[1].objects == each[1].records
    )
    shared = [(cell, field) for cell, field in single if field.sharers(cell.text)]
    if not shared:
        return
    title = next(
        (cell.text for cell in context.cells(record) if cell.field == context.index.fields.title), ""
    )
    label = own_label(record)
    for cell, field in shared:
        sharers = field.sharers(cell.text)
        others = [each for each in sharers if each.label != label]
        source = next((each for each in sharers if _describes(cell.text, each.name, title)), None)
        if source and len(sharers) <= _FAMILY:
            issue = (
                f"The text is also that of {quoted(source.name)}, and describes that record, not this one."
            )
            yield _finding(issue, cell, field, [source], not _are_editions(source.name, title))
        elif len(field.shared) <= _FEW * field.distinct and len(cell.text) > 3:
            issue = "Other records have the same value, though this field is otherwise unique."
            # A page, a place or a date may well be several datasets'.
            described = context.described(record)
            is_own = any(
                each.steps == cell.steps
                for name in ("identifier", "title")
                for each in described.values(name)
            )
            yield _finding(
                issue, cell, field, others[:3], is_own and len(field.shared) <= max(1, _ODD * field.distinct)
            )


def _describes(text: str, theirs: str, ours: str) -> bool:
    """Whether `text` opens with the other record's subject, and lacks part of this record's."""
    their_subject, our_subject = (words(re.split(r" \(|, ", name)[0]) for name in (theirs, ours))
    if (
        len(their_subject) < 2
        or text in (theirs, ours)
        or not spaced(words(text[:300])).startswith(spaced(their_subject))
    ):
        return False
    stems = {word[:4] for word in words(text[:10_000])}
    return any(word[:4] not in stems for word in our_subject if len(word) > 3 and word.isalpha())


def _are_editions(one: str, other: str) -> bool:
    """One title only adds to the other, so that the same text may fit both."""
    ours, theirs = set(words(one)), set(words(other))
    return ours <= theirs or theirs <= ours


def _finding(issue: str, cell: Cell, field: FieldStats, others: list[Sharer], is_sure: bool) -> Finding:
    evidence = Evidence(
        f"The field has {field.distinct:,} different values in {field.records:,} records.",
        records=tuple(each.label for each in others),
    )
    return Finding(
        cell.steps,
        issue,
        current=cell.value,
        sure=is_sure,
        category=CONFLICT,
        severity=3,
        evidence=(evidence,),
    )
