"""What `check` found in each record, with its place in the file, as lines of text or as JSON."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from reviewfleet.findings.causes import FEW, FIRST_SCREEN, Cause, causes_of
from reviewfleet.findings.finding import BETWEEN_FAULTS, Finding
from reviewfleet.findings.fragments import listed, shorten
from reviewfleet.records.digests import digest
from reviewfleet.records.labels import record_name
from reviewfleet.records.locations import Location, Locator
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.causes import left_out, on_screen
from reviewfleet.report.terminal import counted, printable

FAULTS = {
    "unreadable_record": "Finds a record that can't be read.",
    "failed_rule": "Finds a rule that raised an error.",
}
_LINE_NAMED = re.compile(r", line (\d+)")
_LONGEST_VALUE, _LONGEST_MESSAGE = 80, 600

Level = Literal["error", "warning", "note"]


@dataclass
class Checked:
    """One record's result."""

    record: Record | BadRecord
    shown: list[Finding] = field(default_factory=list)
    possible: int = 0
    rejected: int = 0
    put_off: int = 0
    known: int = 0
    was_read: bool = False  # It is bad only because a rule has failed on it.
    locations: list[list[Location]] = field(default_factory=list)  # For each finding shown: its edits'.

    @property
    def sure(self) -> list[Finding]:
        return [finding for finding in self.shown if finding.sure]

    def places_in(self, locator: Locator) -> list[list[Location]]:
        record, places = self.record, []
        assert isinstance(record, Record) and record.source
        for finding in self.shown:
            spans: list[tuple[int, int] | None] = [(each.start, each.end) for each in finding.edits]
            places.append(
                [
                    locator.locate(record.source, record.data, finding.steps, span)
                    for span in spans or [finding.span]
                ]
            )
        return places

    def to_json(self) -> dict[str, Any]:
        record, findings = self.record, []
        for finding, locations in zip(self.shown, self.locations, strict=True):
            fields, places = finding.to_json(), [location.to_json() for location in locations]
            edits = [edit | {"location": at} for edit, at in zip(fields["edits"], places, strict=False)]
            findings.append(fields | {"edits": edits, "location": places[0]})
        return {
            "record": record.label,
            "key": record.key or None,
            "source": record.source and record.source.to_json(),
            "status": "done" if isinstance(record, Record) else "failed",
            "findings": findings if isinstance(record, Record) else None,
            "possible": self.possible,
            "rejected": self.rejected,
            **({"put_off": self.put_off} if self.put_off else {}),
            "known": self.known,
            "error": record.error if isinstance(record, BadRecord) else None,
        }


@dataclass(frozen=True)
class Diagnostic:
    """One edit, or a finding that has none, or a record that can't be read."""

    location: Location
    rule: str
    level: Level  # An error fails the check, a warning is below the bar, and a note is only possible.
    message: str
    identity: str  # The same after lines and records have moved.


def diagnostics(results: Iterable[Checked], fail_on: int) -> Iterator[Diagnostic]:
    """In the order of the files."""
    for result in results:
        record = result.record
        if isinstance(record, BadRecord):
            assert record.source
            # The fault may be past the record's start.
            fault = _LINE_NAMED.match(record.error, len(record.source.file))
            line = int(fault[1]) if fault else record.source.line or 1
            location = Location(record.source.file, line, 1, line, 1)
            rule = "failed_rule" if result.was_read else "unreadable_record"
            yield Diagnostic(location, rule, "error", record.error, digest(record.error, length=16))
        own = [
            diagnostic
            for finding, locations in zip(result.shown, result.locations, strict=True)
            for diagnostic in _of_finding(record, finding, locations, fail_on)
        ]
        yield from sorted(own, key=lambda each: (each.location.line, each.location.column))


def causes_in(results: Iterable[Checked]) -> list[Cause[Checked]]:
    return causes_of((result, finding) for result in results for finding in result.shown)


def lines_by_cause(results: Sequence[Checked], fail_on: int) -> Iterator[str]:
    """The causes that matter most come first, and one with many places is one line. A short list stays as it is."""
    causes = causes_in(results)
    if len(causes) <= FIRST_SCREEN and all(len(each.places) <= FEW for each in causes):
        yield from map(text_line, diagnostics(results, fail_on))
        return
    yield from map(
        text_line, diagnostics((each for each in results if isinstance(each.record, BadRecord)), fail_on)
    )
    locations = {
        id(each): at for result in results for each, at in zip(result.shown, result.locations, strict=True)
    }
    for cause in (shown := on_screen(causes)):
        if len(cause.places) > FEW:
            yield _cause_line(cause, fail_on)
            continue
        for result, finding in cause.places:
            yield from map(text_line, _of_finding(result.record, finding, locations[id(finding)], fail_on))
    if rest := causes[len(shown) :]:
        yield f"{left_out(rest)}; --all lists every place."


def _cause_line(cause: Cause[Checked], fail_on: int) -> str:
    worst = max((finding for _, finding in cause.places), key=lambda each: each.severity or 0)
    records, places = counted(len(cause.records), "record"), len(cause.places)
    count = records if places == len(cause.records) else f"{records}, {places:,} places"
    where = f"{shorten(listed(cause.fields, 2), _LONGEST_VALUE)}; --cause {cause.id} lists them"
    line = f"{count}: {level_of(worst, fail_on)}: {shorten(cause.title, _LONGEST_MESSAGE)} ({where}) [{worst.rule}]"
    return printable(line).replace("\n", "⏎")


def level_of(finding: Finding, fail_on: int) -> Level:
    if not finding.sure:
        return "note"
    return "error" if (finding.severity or 1) >= fail_on and not finding.is_advice else "warning"


def text_line(diagnostic: Diagnostic) -> str:
    """As compilers write it, so that editors and terminals link to the place."""
    line = f"{diagnostic.location}: {diagnostic.level}: {diagnostic.message} [{diagnostic.rule}]"
    return printable(line).replace("\n", "⏎")


def _of_finding(
    record: Record | BadRecord, finding: Finding, locations: list[Location], fail_on: int
) -> Iterator[Diagnostic]:
    path, issue = finding.path, finding.issue
    changes: list[tuple[Any, ...]] = [*finding.changes]
    level = level_of(finding, fail_on)
    sentences = {each[1:].partition("' ")[0]: each for each in BETWEEN_FAULTS.split(issue)}
    evidence = list(map(str, finding.evidence))
    for change, location in zip(changes or [()], locations, strict=True):
        said, shown_by = issue, evidence
        if len(changes) > 1:
            said = sentences.get(change[0], "" if issue.startswith("'") and len(sentences) > 1 else issue)
            shown_by = [line for line in evidence if f"'{change[0]}'" in line]
        parts = [
            shorten(said, _LONGEST_MESSAGE),
            _advice(change, finding.fix, said),
            *shown_by[:2],
        ]
        message = f"{' '.join(filter(None, parts))} ({record.label}: {path})"
        identity = digest(
            record_name(record.label),
            path,
            finding.rule,
            *change,
            *[finding.passage] * bool(finding.span),
            length=16,
        )
        yield Diagnostic(location, finding.rule, level, message, identity)


def _advice(change: tuple[Any, ...], fix: str, said: str) -> str:
    if not change:
        return ""
    wrong, right = change
    if right == "":
        advice = f"Remove {_quoted(wrong)}."
    elif wrong in ("", None):
        advice = f"Add {_quoted(right)}."
    else:
        advice = "" if _quoted(right) in said else f"Change {_quoted(wrong)} to {_quoted(right)}."
    return f"{advice} The fix is a guess.".lstrip() if fix == "guess" else advice


def _quoted(value: object) -> str:
    if isinstance(value, str):
        return f"'{shorten(value, _LONGEST_VALUE)}'"
    return shorten(json.dumps(value, ensure_ascii=False), _LONGEST_VALUE)
