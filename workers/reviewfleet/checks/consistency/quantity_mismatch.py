"""Finds a year, scale or unit on which a record's name and another field disagree, so that values are misread.

Example: the name "Rents (2015 = 100)" with the definition "An index, 2010 = 100".
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.agreements import Agreement, comparable
from reviewfleet.catalogue.cells import Cell, Row, rows
from reviewfleet.catalogue.quantities import LONGEST, statements
from reviewfleet.checks.common.counts import other_field, replaced, sure_if
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding

_LONGEST_LABEL = 150
_ENOUGH = 5


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    agreements = context.index.agreements
    usual = {pair[:2]: pair for pair in agreements.quantities if pair.compared >= _ENOUGH}
    years = {pair[:2]: pair for pair in agreements.years}
    for row in rows(context.cells(record)):
        reported = set()
        for first, second, topic in comparable(row):
            pair = (years if topic == "year" else usual).get((first, second))
            should_agree = pair.agreed >= pair.compared / 2 if pair else topic != "year"
            both = [cell for name, cell in row.items() if name in (first, second)]
            differ = len({_value(cell, topic) for cell in both}) > 1
            if differ and should_agree and any(map(_is_label, both)) and topic not in reported:
                reported.add(topic)
                # A label is blamed before a longer text. Of two, the one that fewer fields support, or the later.
                right, wrong = sorted(both, key=lambda cell: (_is_label(cell), -_votes(row, cell, topic)))
                yield _finding(wrong, right, topic, pair)


def _is_label(cell: Cell) -> bool:
    return len(cell.text) <= _LONGEST_LABEL and ". " not in cell.text


def _value(cell: Cell, topic: str) -> str | None:
    stated = statements(cell.text).get(topic) if len(cell.text) <= LONGEST else None
    return stated and stated.value


def _votes(row: Row, cell: Cell, topic: str) -> int:
    return len({other.text for other in row.values() if _value(other, topic) == _value(cell, topic)})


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
        f"The {topic} is '{ours.written}' here, but '{theirs.written}' in '{right.field}'. Either may be the wrong one.",
        wrong.steps,
        wrong.value,
        replaced(wrong, mended),
        "Inconsistency / Conflict",
        4,
        confidence=sure_if(is_sure),
        fix="guess",
        evidence=(other_field(right, excerpt), *counts),
    )
