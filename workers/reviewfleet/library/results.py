"""What `reviewfleet.check` returns."""

import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

from reviewfleet.errors import ConfigError
from reviewfleet.findings.causes import FIRST_SCREEN, Cause
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.fragments import listed, shorten
from reviewfleet.library.correcting import corrected
from reviewfleet.records.frames import is_frame
from reviewfleet.records.record import BadRecord
from reviewfleet.report.causes import left_out, severity
from reviewfleet.report.diagnostics import Checked, causes_in, level_of
from reviewfleet.report.table import change_lines
from reviewfleet.report.terminal import counted, printable

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = (
    *("row", "record", "path", "issue", "current", "suggested", "severity", "confidence", "fix"),
    *("rule", "cause", "evidence", "file", "line"),
)
_MOST_CAUSES = 50
_CELL = 'style="text-align:left;vertical-align:top;white-space:pre-wrap;overflow-wrap:anywhere"'


class Results:
    """The findings, with the causes that matter most first. Each is a dict with the keys in `COLUMNS`."""

    def __init__(
        self, checked: Sequence[Checked], given: Any, notes: list[str], *, fail_on: int, is_complete: bool
    ) -> None:
        self._checked, self._given = checked, given
        self.notes = notes
        self.errors = [each.record.error for each in checked if isinstance(each.record, BadRecord)]
        levels = {level_of(finding, fail_on) for each in checked for finding in each.shown}
        self.passed = is_complete and not self.errors and "error" not in levels

    def __len__(self) -> int:
        return sum(len(each.shown) for each in self._checked)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names = self._given.index if is_frame(self._given) else range(len(self._checked))
        rows = {id(result): name for result, name in zip(self._checked, names, strict=True)}
        for cause in self._causes:
            for result, finding in cause.places:
                source = result.record.source
                values = (
                    *(rows[id(result)], result.record.label, finding.path, finding.issue, finding.current),
                    None if finding.fix == "unknown" else finding.suggested,
                    *(finding.severity, finding.confidence, finding.fix, finding.rule, cause.id),
                    " ".join(map(str, finding.evidence)),
                    *((source.file, source.line) if source else (None, None)),
                )
                yield dict(zip(COLUMNS, values, strict=True))

    def to_frame(self) -> "DataFrame":
        """A row for each finding. Its `row` is the record's label in the index, or its position in the list."""
        try:
            import pandas
        except ImportError:
            raise ConfigError("to_frame needs pandas: pip install pandas. list(results) does not") from None
        # As objects, so that a year among the values does not become a float.
        frame = pandas.DataFrame(list(self), columns=COLUMNS, dtype=object)
        typed = frame.drop(columns=["current", "suggested"]).infer_objects()
        return typed.join(frame[["current", "suggested"]])[list(COLUMNS)]

    def corrected(self) -> Any:
        """A copy of the DataFrame or the records, with the sure, exact fixes. It warns of any that it can't make."""
        copy, refusals = corrected(self._checked, self._given)
        if refusals:
            warnings.warn(
                f"{len(refusals):,} of the fixes were not made: {listed(refusals, 5)}", stacklevel=2
            )
        return copy

    def __repr__(self) -> str:
        lines = [
            f"{counted(len(each.records), 'record')}: {shorten(each.title, 200)} [{each.first.rule}]"
            for each in self._causes[:FIRST_SCREEN]
        ]
        return "\n".join(map(printable, [*lines, *self._summary(FIRST_SCREEN)]))

    def _repr_html_(self) -> str:
        headings = ("Records", "Severity", "Cause", "First place", "Change", "Id")
        rows = [_tr("th", headings), *(_tr("td", _cells(each)) for each in self._causes[:_MOST_CAUSES])]
        table = (
            f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>" if rows[1:] else ""
        )
        summary = "".join(f"<p>{escape(printable(line))}</p>" for line in self._summary(_MOST_CAUSES))
        # Jupyter would set what stands between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{summary}</div>'

    @cached_property
    def _causes(self) -> list[Cause[Checked]]:
        return causes_in(self._checked)

    def _summary(self, shown: int) -> Iterator[str]:
        if rest := self._causes[shown:]:
            yield f"{left_out(rest)}; to_frame() has them all."
        total, faulty = len(self._checked), sum(bool(each.shown) for each in self._checked)
        yield (
            f"Checked {total - len(self.errors):,} of {counted(total, 'record')}: "
            f"{counted(len(self), 'finding')} in {counted(faulty, 'record')}."
        )
        hidden = sum(each.possible - len(each.shown) + len(each.sure) for each in self._checked)
        for count, text in (
            (hidden, "Possible findings, which possible=True shows"),
            (sum(each.rejected for each in self._checked), "Findings that were rejected before"),
            (sum(each.put_off for each in self._checked), "Findings that are put off until a later day"),
            (sum(each.known for each in self._checked), "Findings that the baseline lets pass"),
        ):
            yield from [f"{text}: {count:,}."] * bool(count)
        yield from (f"Failed: {each}" for each in self.errors[:FIRST_SCREEN])
        if more := len(self.errors[FIRST_SCREEN:]):
            yield f"… and {more:,} more; `errors` has them all."
        yield from self.notes


def _cells(cause: Cause[Checked]) -> list[str]:
    result, first = cause.places[0]
    return [
        f"{len(cause.records):,}",
        severity(cause.severity).plain,
        shorten(cause.title, 300) + ("" if first.sure else " (possible)"),
        f"{result.record.label}\n{first.path}",
        _change(first),
        cause.id,
    ]


def _change(finding: Finding) -> str:
    lines = [line.plain for line in change_lines(finding)]
    return "\n".join([*lines, *["The fix is a guess."] * (finding.fix == "guess")])


def _tr(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag} {_CELL}>{escape(printable(each))}</{tag}>" for each in cells) + "</tr>"
