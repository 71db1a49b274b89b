"""Results as spreadsheets. Text from records and models is never a formula."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from reviewfleet.curation.roster import identity
from reviewfleet.findings.edits import applied
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import subjects
from reviewfleet.report.cells import MAX_CELL, escaped, fill, fit, units
from reviewfleet.store.views import JobStatus, JobView

# Each with its width.
COLUMNS = {
    **{"record": 24, "job_id": 17, "status": 10, "severity": 9, "category": 24, "path": 34},
    **{"detected_issue": 50, "current": 50, "suggested": 50, "file": 24, "line": 7},
    **{"rule": 22, "confidence": 11, "fix": 9, "edits": 34, "evidence": 50},
    # For the curator to fill in. `reviewfleet decide` reads them back, and finds the edits by `about`.
    **{"decision": 18, "instead": 24, "reason": 30, "who": 14, "about": 8},
}
_RECORD_COLUMNS = {"ME_project": 28, "detected_issues": 90, "status": 10, "note": 50}
_LOOKS_LIKE_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")


def to_csv(jobs: Sequence[JobView]) -> bytes:
    out = io.StringIO()
    rows = (
        [f"'{cell}" if _LOOKS_LIKE_FORMULA.match(str(cell)) else cell for cell in row]
        for row in _finding_rows(jobs)
    )
    csv.writer(out).writerows([COLUMNS, *rows])
    return out.getvalue().encode("utf-8-sig")  # Without the BOM, Excel takes it for Windows-1252.


def to_xlsx(jobs: Sequence[JobView], caveat: str = "") -> bytes:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    fill(book.create_sheet("Records"), _RECORD_COLUMNS, _record_rows(jobs, caveat))
    fill(book.create_sheet("Findings"), COLUMNS, _finding_rows(jobs))
    book.save(out := io.BytesIO())
    return out.getvalue()


def _record_rows(jobs: Sequence[JobView], caveat: str) -> Iterator[list[Any]]:
    """A record whose findings overflow a cell goes on in further rows, each of them whole JSON."""
    for job in jobs:
        status, note = _status(job)
        if job.status != JobStatus.DONE:
            yield [job.label, None, status, note]  # Not [], which would say that it is clean.
            continue
        chunks: list[list[str]] = [[]]
        for text in map(_finding_json, job.findings or ()):
            if chunks[-1] and units(",".join([*chunks[-1], text])) + 2 > MAX_CELL:
                chunks.append([])
            chunks[-1].append(text)
        for number, chunk in enumerate(chunks, 1):
            part = f"Row {number} of {len(chunks)} for this record. " if len(chunks) > 1 else ""
            yield [job.label, f"[{','.join(chunk)}]", status, part + (note or caveat)]


def _finding_json(finding: Finding) -> str:
    fits = not isinstance(finding.current, str) or len(finding.current) <= MAX_CELL
    fields = finding.to_json(whole=fits)
    without_edits = {key: value for key, value in fields.items() if key != "edits"}  # The values imply them.
    for version in (fields, without_edits) if fits else ():
        text = escaped(json.dumps(version, ensure_ascii=False))
        if units(text) + 2 <= MAX_CELL:
            return text
    # No values at all rather than cut ones, which somebody might accept as the correction.
    issue = (
        f"{finding.path[:500]}: {finding.issue[:2000]} [Its values don't fit a cell; see the JSON report.]"
    )
    emptied = {"detected_issue": issue, "current_metadata": {}, "suggested_metadata": {}, "evidence": []}
    return escaped(json.dumps({key: emptied.get(key, value) for key, value in without_edits.items()}))


def _finding_rows(jobs: Sequence[JobView]) -> Iterator[list[Any]]:
    for job in jobs:
        status, note = _status(job)
        source = job.source or {}
        own: dict[str, Any] = {"record": job.label, "job_id": job.job_id, "status": status}
        own |= {"file": source.get("file", ""), "line": source.get("line")}
        rows: list[dict[str, Any]] = [{"detected_issue": note}] if status != JobStatus.DONE or note else []
        for row in chain(rows, (_cells(job, finding) for finding in job.findings or ())):
            cells = map((own | row).get, COLUMNS)
            yield [escaped(cell) if isinstance(cell, str) else cell for cell in cells]


def _cells(job: JobView, finding: Finding) -> dict[str, Any]:
    about = {"record": identity(job), "edits": [each for each, _ in subjects(job.key, finding)]}
    changes = (" → ".join(json.dumps(side, ensure_ascii=False) for side in each) for each in finding.changes)
    grounds = {
        "rule": finding.rule or None,
        "confidence": finding.confidence,
        "fix": finding.fix,
        "edits": "\n".join(changes) or None,
        "evidence": "\n".join(map(str, finding.evidence)) or None,
    }
    return ({} if finding.is_bare else grounds) | {
        "severity": finding.severity,
        "category": finding.category,
        "path": finding.path,
        "detected_issue": finding.issue,
        "current": _value(finding.current),
        "suggested": _value(_start_of_suggested(finding, MAX_CELL + 1)),
        "about": json.dumps(about),
    }


def _start_of_suggested(finding: Finding, length: int) -> Any:
    """At least `length` characters, without a copy of all of a long text."""
    if not finding.edits:
        return finding.suggested
    needed = length + sum(len(edit.wrong) for edit in finding.edits)
    return applied(finding.current[:needed], (edit for edit in finding.edits if edit.start <= needed))


def _status(job: JobView) -> tuple[str, str]:
    note = job.error or job.waiting_for or "; ".join(job.notes)
    return "partial" if job.partial else job.status.value, note


def _value(value: Any) -> str:
    return fit(value[: MAX_CELL + 1] if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
