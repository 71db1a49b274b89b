"""Finds two fields that agree in nearly all records, but not in this one.

Example: the number "4.2" beside the link ".../table-4-3.pdf", where other links repeat their record's number.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.agreements import LONGEST_SHORT, Agreement, Partners, named_values, spaced
from reviewfleet.catalogue.cells import Row, rows
from reviewfleet.catalogue.fields import FieldStats, words
from reviewfleet.catalogue.index import Index
from reviewfleet.catalogue.shapes import says_something
from reviewfleet.checks.common.counts import other_field, sure_if
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    agreements = context.index.agreements
    for row in (
        rows(context.cells(record))
        if agreements.repeats or agreements.mentions or agreements.partners
        else ()
    ):
        short = {
            name: cell
            for name, cell in row.items()
            if len(cell.text) <= LONGEST_SHORT and says_something(cell.text)
        }
        broken = [*_broken(short, context.index), *_mismatched(short, agreements.partners)]
        by_field = defaultdict(list)
        for pair in broken:
            by_field[pair.second].append(pair)
            by_field[pair.first].append(pair)
        # One wrong value breaks all of its agreements, so the field with the most is the odd one out.
        for name in sorted(by_field, key=lambda name: -len(by_field[name])):
            if pairs := [pair for pair in by_field[name] if pair in broken]:
                broken = [pair for pair in broken if pair not in pairs]
                yield _finding(row, name, max(pairs, key=lambda pair: pair.agreed / pair.compared))


def _broken(row: Row, index: Index) -> Iterator[Agreement]:
    for pair in index.agreements.repeats:
        if pair.first in row and pair.second in row:
            first, second = (index.fields.by_name[name] for name in pair[:2])
            ours, theirs = (row[name].text for name in pair[:2])
            if not (_is_particular(ours, first) and _is_particular(theirs, second)):
                continue
            if not (_holds(theirs, ours, first) or _holds(ours, theirs, second)):
                yield pair
    for pair in index.agreements.mentions:
        if pair.first in row and pair.second in row:
            own_text, text = (spaced(words(row[name].text)) for name in pair[:2])
            if own_text not in text and any(
                each in text for each in index.fields.by_name[pair.first].derived(named_values)
            ):
                yield pair


def _mismatched(row: Row, partners: list[Partners]) -> Iterator[Agreement]:
    """Each value has a usual partner, and it is not the other."""
    firsts, seconds = set[Agreement](), set[Agreement]()
    for each in partners:
        first, second = (row[name].text if name in row else None for name in each.fields[:2])
        if (first == each.first) != (second == each.second):
            (firsts if first == each.first else seconds).add(each.fields)
    yield from sorted(firsts & seconds)


def _is_particular(text: str, field: FieldStats) -> bool:
    """A value of another form, or one that many records have, such as a front page, contradicts nothing."""
    return field.count(text) < 5 and set(field.fixed_words) <= set(words(text))


def _holds(text: str, value: str, field: FieldStats) -> bool:
    own = field.own_words(value)
    return not own or spaced(own) in spaced(words(text))


def _finding(row: Row, name: str, pair: Agreement) -> Finding:
    other = row[pair.first if name == pair.second else pair.second]
    return Finding(
        f"The value disagrees with '{other.field}'. Either may be the wrong one.",
        row[name].steps,
        row[name].value,
        None,
        "Inconsistency / Conflict",
        4,
        confidence=sure_if(pair.agreed >= 0.97 * pair.compared),
        fix="unknown",
        evidence=(
            other_field(other),
            Evidence(f"The two agree in {pair.agreed:,} of {pair.compared:,} cases."),
        ),
    )
