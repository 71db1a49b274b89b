"""Finds two fields that agree in nearly all records, but not in this one.

Example: the number "4.2" beside the link ".../table-4-3.pdf", where other links repeat their record's number.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.agreements import LONGEST_SHORT, Agreement, AgreementIndex, names_a_value, spaced
from reviewfleet.catalogue.cells import Cell, Row, says_something
from reviewfleet.catalogue.fields import FieldStats, words
from reviewfleet.catalogue.index import Index
from reviewfleet.checks.common.counts import other_field
from reviewfleet.checks.common.field_kinds import last_keys
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT

_NUMBER = re.compile(r"\d+")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    agreements = context.index.agreements
    for row in (
        context.rows(record) if agreements.repeats or agreements.mentions or agreements.partners else ()
    ):
        short = {
            name: cell
            for name, cell in row.items()
            if len(cell.text) <= LONGEST_SHORT and says_something(cell.text)
        }
        broken = dict.fromkeys([*_broken(short, context.index), *_mismatched(short, agreements)])
        by_field = defaultdict(list)
        for pair in broken:
            by_field[pair.second].append(pair)
            by_field[pair.first].append(pair)
        # One wrong value breaks all of its agreements, so the field with the most is the odd one out.
        for name in sorted(by_field, key=lambda name: -len(by_field[name])):
            if pairs := [pair for pair in by_field[name] if pair in broken]:
                for pair in pairs:
                    del broken[pair]
                yield _finding(row, name, max(pairs, key=lambda pair: pair.agreed / pair.compared))


def _broken(row: Row, index: Index) -> Iterator[Agreement]:
    fields, (repeats, mentions) = index.fields.by_name, index.agreements.derived(_by_first)
    for pair in _among(row, repeats):
        first, second = fields[pair.first], fields[pair.second]
        ours, theirs = row[pair.first].text, row[pair.second].text
        if ours == theirs or not (_is_particular(ours, first) and _is_particular(theirs, second)):
            continue
        if not (_holds(theirs, ours, first) or _holds(ours, theirs, second)):
            yield pair
    for pair in _among(row, mentions):
        own_text, text = (spaced(words(row[name].text)) for name in pair[:2])
        if own_text not in text and names_a_value(text, fields[pair.first]):
            yield pair


def _among(row: Row, pairs: dict[str, list[Agreement]]) -> list[Agreement]:
    """The strongest first."""
    found = [pair for name in row for pair in pairs.get(name, ()) if pair.second in row]
    return sorted(found, key=lambda pair: -pair.agreed)


def _by_first(agreements: AgreementIndex) -> list[dict[str, list[Agreement]]]:
    tables: list[dict[str, list[Agreement]]] = [{}, {}]
    for table, pairs in zip(tables, (agreements.repeats, agreements.mentions), strict=True):
        for pair in pairs:
            table.setdefault(pair.first, []).append(pair)
    return tables


def _mismatched(row: Row, agreements: AgreementIndex) -> list[Agreement]:
    """Each value has a usual partner, and it is not the other."""
    partners = agreements.derived(_partners)
    sides = Counter(
        pair
        for name, cell in row.items()
        for pair, other, usual in partners.get((name, cell.text), ())
        if other in row and row[other].text != usual
    )
    return sorted(pair for pair, count in sides.items() if count == 2)


def _partners(agreements: AgreementIndex) -> dict[tuple[str, str], list[tuple[Agreement, str, str]]]:
    """For a field and its value: each other field with the value that goes with it."""
    found = defaultdict(list)
    for pair, first, second in agreements.partners:
        found[pair.first, first].append((pair, pair.second, second))
        found[pair.second, second].append((pair, pair.first, first))
    return found


def _is_particular(text: str, field: FieldStats) -> bool:
    """A value of another form, or one that many records have, such as a front page, contradicts nothing."""
    return field.count(text) < 5 and set(field.fixed_words) <= set(words(text))


def _holds(text: str, value: str, field: FieldStats) -> bool:
    own = field.own_words(value)
    return not own or spaced(own) in spaced(words(text))


def _is_a_contradiction(one: Cell, other: Cell) -> bool:
    """Two numbers that differ, or two forms of one field. Other fields may have agreed so far by accident."""
    ours, theirs = ([each.lstrip("0") for each in _NUMBER.findall(cell.text)] for cell in (one, other))
    if ours and theirs:
        return spaced(ours) not in spaced(theirs) and spaced(theirs) not in spaced(ours)
    return last_keys(one.steps)[1][:1] == last_keys(other.steps)[1][:1]


def _finding(row: Row, name: str, pair: Agreement) -> Finding:
    other = row[pair.first if name == pair.second else pair.second]
    return Finding(
        row[name].steps,
        f"The value disagrees with '{other.field}'. Either may be the wrong one.",
        current=row[name].value,
        sure=pair.agreed >= 0.97 * pair.compared and _is_a_contradiction(row[name], other),
        category=CONFLICT,
        severity=4,
        evidence=(
            other_field(other),
            Evidence(f"The two agree in {pair.agreed:,} of {pair.compared:,} cases."),
        ),
    )
