"""A publisher's spreadsheet: the causes, each place to mend, and each record's score."""

import io
import json
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import Any

from reviewfleet.findings.fragments import changed_fragment, shorten
from reviewfleet.report.cells import fill
from reviewfleet.report.score.groups import Group
from reviewfleet.report.score.marks import points_of
from reviewfleet.report.score.method import DIMENSIONS, Status
from reviewfleet.report.score.scored import Loss, Scored

MAX_ROWS = 1_000_000  # A sheet holds little more.
# Each with its width.
_CAUSES = {"No.": 5, "Cause": 60, "Points it costs": 14, "Records": 9, "Fixes on offer": 14, "What to do": 70}
_RECORD = {"Record": 45, "Identifier": 20, "File": 24, "Line": 7}
_PLACES = {
    "No.": 5,
    "Problem": 45,
    **_RECORD,
    "Field": 24,
    "It says": 40,
    "Change it to": 40,
    "What to do": 50,
}
_SCORES = {**_RECORD, "Score": 8, "Out of": 8, "After fixes": 11, "Not known": 11}
_BY_FIX = {
    "exact": "Make the change that is given.",
    "guess": "Check the change that is given, since it is a guess.",
    "unknown": "Check the field, and correct it.",
}


def publisher_workbook(group: Group) -> bytes:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    fill(book.create_sheet("Causes"), _CAUSES, _causes(group))
    places = _places(group)
    for number in count(1):
        first = list(islice(places, 1))
        if number > 1 and not first:
            break
        name = "Where to mend" + f" {number}" * (number > 1)
        fill(book.create_sheet(name), _PLACES | {"Points": 8}, chain(first, islice(places, MAX_ROWS - 1)))
    fill(
        book.create_sheet("Scores"), _SCORES | {name.capitalize(): 15 for name in DIMENSIONS}, _scores(group)
    )
    book.save(out := io.BytesIO())
    return out.getvalue()


def _causes(group: Group) -> Iterator[list[Any]]:
    for number, cost in enumerate(group.causes, 1):
        cause = cost.cause
        advice = cost.advice or f"{_BY_FIX[cause.first.fix]} See no. {number} on the next sheet."
        yield [number, cause.title, round(cost.points, 2), len(cause.records), cost.fixes, advice]


def _places(group: Group) -> Iterator[list[Any]]:
    """Evidence is left out, since it names other publishers' records."""
    for number, cost in enumerate(group.causes, 1):
        for record, finding in cost.cause.places:
            old, new = map(_text, changed_fragment(finding))
            has_fix = finding.fix != "unknown"
            yield [
                *(number, finding.issue, *_which(record), finding.path, old),
                (new or "(nothing)") if has_fix else None,
                (not has_fix and cost.advice) or _BY_FIX[finding.fix],
                finding.points if isinstance(finding, Loss) else 0,
            ]


def _scores(group: Group) -> Iterator[list[Any]]:
    for record in sorted(group.datasets, key=lambda each: each.score):
        marks = record.marks
        parts = (points_of({each: marks[each] for each in own}) for own in DIMENSIONS.values())
        unknown = points_of(marks, Status.NOT_KNOWN)
        yield [*_which(record), record.score, group.out_of, record.after_fixes, unknown, *parts]


def _which(record: Scored) -> list[Any]:
    source = record.record.source
    return [record.name, record.identifier or None, record.file, source and source.line]


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    return shorten(json.dumps(value, ensure_ascii=False), 1_000)
