"""Finds a year, scale or unit on which a record's name and another field disagree, so that values are misread.

Example: the name "Rents (2015 = 100)" with the definition "An index, 2010 = 100".
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviewfleet.catalogue.agreements import LEAST_COMPARED, Agreement, AgreementIndex
from reviewfleet.catalogue.cells import Cell, kind
from reviewfleet.catalogue.quantities import LONGEST, statements
from reviewfleet.checks.common.counts import other_field, replaced
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT

_LONGEST_LABEL = 150


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    agreements = context.index.agreements
    for row in context.rows(record):
        stating: defaultdict[tuple[str, int], list[Cell]] = defaultdict(list)
        for name, cell in row.items():
            for topic in statements(cell.text) if len(cell.text) <= LONGEST else ():
                stating[topic, agreements.groups.get(name, 0)].append(cell)
        for (topic, _), cells in stating.items():
            if topic == "year" and all(kind(cell.text) == "date" for cell in cells):
                continue
            if conflict := next(_conflicts(cells, topic, agreements), None):
                yield _judged(cells, topic, *conflict)


def _conflicts(
    cells: list[Cell], topic: str, agreements: AgreementIndex
) -> Iterator[tuple[list[Cell], Agreement | None]]:
    """Each two that differ though they should agree, with what the catalogue knows of their fields."""
    values = {cell.field: _value(cell, topic) for cell in cells}
    if len(set(values.values())) == 1:
        return
    places = {cell.field: at for at, cell in enumerate(cells)}
    labels = {cell.field for cell in cells if _is_label(cell)}
    known = agreements.derived(_years if topic == "year" else _quantities)
    names, label_names = sorted(values), sorted(labels)
    for first in names:
        usual = known.get(first, {})
        for second in usual if topic == "year" else names if first in labels else label_names:
            if second <= first or values.get(second, values[first]) == values[first]:
                continue
            pair = usual.get(second)
            if (first in labels or second in labels) and (not pair or pair.agreed >= pair.compared / 2):
                yield [cells[at] for at in sorted((places[first], places[second]))], pair


def _years(agreements: AgreementIndex) -> dict[str, dict[str, Agreement]]:
    return _by_fields(agreements.years)


def _quantities(agreements: AgreementIndex) -> dict[str, dict[str, Agreement]]:
    return _by_fields([pair for pair in agreements.quantities if pair.compared >= LEAST_COMPARED])


def _by_fields(pairs: list[Agreement]) -> dict[str, dict[str, Agreement]]:
    found: defaultdict[str, dict[str, Agreement]] = defaultdict(dict)
    for pair in sorted(pairs):
        found[pair.first][pair.second] = pair
    return found


def _judged(cells: list[Cell], topic: str, both: list[Cell], pair: Agreement | None) -> Finding:
    # A label is blamed before a longer text. Of two, the one that fewer fields support, or the later.
    right, wrong = sorted(both, key=lambda cell: (_is_label(cell), -_votes(cells, cell, topic)))
    finding = _finding(wrong, right, topic, pair)
    # A year may be that of a law, of an earlier edition or of the upload, and so two may both be right.
    return replace(finding, sure=False, suggestion=None) if topic == "year" else finding


def _is_label(cell: Cell) -> bool:
    return len(cell.text) <= _LONGEST_LABEL and ". " not in cell.text


def _value(cell: Cell, topic: str) -> str:
    return statements(cell.text)[topic].value


def _votes(cells: list[Cell], cell: Cell, topic: str) -> int:
    return len({other.text for other in cells if _value(other, topic) == _value(cell, topic)})


def _finding(wrong: Cell, right: Cell, topic: str, pair: Agreement | None) -> Finding:
    is_sure = pair.agreed >= 0.9 * pair.compared if pair else _is_label(right)
    counts = [Evidence(f"The two agree in {pair.agreed:,} of {pair.compared:,} cases.")] if pair else []
    ours, theirs = statements(wrong.text)[topic], statements(right.text)[topic]
    word = theirs.written.capitalize() if ours.written.istitle() else theirs.written
    mended = wrong.text[: ours.start] + word + wrong.text[ours.start + len(ours.written) :]
    excerpt = (
        right.text if _is_label(right) else f"…{right.text[max(theirs.start - 50, 0) : theirs.start + 50]}…"
    )
    return Finding(
        wrong.steps,
        f"The {topic} is '{ours.written}' here, but '{theirs.written}' in '{right.field}'. Either may be the wrong one.",
        current=wrong.value,
        suggestion=replaced(wrong, mended),
        guess=True,
        sure=is_sure,
        category=CONFLICT,
        severity=4,
        evidence=(other_field(right, excerpt), *counts),
    )
