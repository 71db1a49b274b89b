"""Results as spreadsheets. Text from records and models is never a formula."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from reviewfleet.curation.roster import identity
from reviewfleet.findings.long_values import starts
from reviewfleet.findings.subjects import subjects
from reviewfleet.report.evidence import evidence_lines
from reviewfleet.store.views import JobStatus, JobView

COLUMNS = (
    "record",
    "job_id",
    "status",
    "severity",
    "category",
    "path",
    "detected_issue",
    "current",
    "suggested",
    "file",
    "line",
    "rule",
    "confidence",
    "fix",
    "edits",
    "evidence",
    # For the curator to fill in. `reviewfleet decide` reads them back, and finds the edits by `about`.
    *("decision", "instead", "reason", "who", "about"),
)
_WIDTHS = (24, 17, 10, 9, 24, 34, 50, 50, 50, 24, 7, 22, 11, 9, 34, 50, 18, 24, 30, 14, 8)
MAX_CELL = 32_767  # Excel's limit, in UTF-16 units.
_CUT = " […cut to fit a cell; the JSON report has it all]"
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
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
    _fill(
        book.create_sheet("Records"),
        ("ME_project", "detected_issues", "status", "note"),
        (28, 90, 10, 50),
        _record_rows(jobs, caveat),
    )
    _fill(book.create_sheet("Findings"), COLUMNS, _WIDTHS, _finding_rows(jobs))
    book.save(out := io.BytesIO())
    return out.getvalue()


def _fill(sheet: Any, header: Sequence[str], widths: Sequence[int], rows: Iterator[list[Any]]) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        made = WriteOnlyCell(sheet, _fit(value) if isinstance(value, str) else value)
        made.data_type = "s" if isinstance(value, str) else made.data_type
        return made

    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes = "A2"
    titles = [cell(title) for title in header]
    for title in titles:
        title.font = Font(bold=True)
    sheet.append(titles)
    for row in rows:
        sheet.append([cell(value) for value in row])


def _record_rows(jobs: Sequence[JobView], caveat: str) -> Iterator[list[Any]]:
    """A record whose findings overflow a cell goes on in further rows, each of them whole JSON."""
    for job in jobs:
        status, note = _status(job)
        if job.status != JobStatus.DONE:
            yield [job.label, None, status, note]  # Not [], which would say that it is clean.
            continue
        chunks: list[list[str]] = [[]]
        for text in map(_finding_json, job.result):
            if chunks[-1] and _units(",".join([*chunks[-1], text])) + 2 > MAX_CELL:
                chunks.append([])
            chunks[-1].append(text)
        for number, chunk in enumerate(chunks, 1):
            part = f"Row {number} of {len(chunks)} for this record. " if len(chunks) > 1 else ""
            yield [job.label, f"[{','.join(chunk)}]", status, part + (note or caveat)]


def _finding_json(finding: dict[str, Any]) -> str:
    without_edits = {key: value for key, value in finding.items() if key != "edits"}  # The values imply them.
    is_long = any(
        isinstance(value, str) and len(value) > MAX_CELL for value in finding["current_metadata"].values()
    )
    for version in () if is_long else (finding, without_edits):
        text = _escaped(json.dumps(version, ensure_ascii=False))
        if _units(text) + 2 <= MAX_CELL:
            return text
    # No values at all rather than cut ones, which somebody might accept as the correction.
    path = next(iter(finding["current_metadata"]))
    issue = f"{path[:500]}: {finding['detected_issue'][:2000]} [Its values don't fit a cell; see the JSON report.]"
    emptied = {"detected_issue": issue, "current_metadata": {}, "suggested_metadata": {}, "evidence": []}
    return _escaped(json.dumps({key: emptied.get(key, value) for key, value in without_edits.items()}))


def _finding_rows(jobs: Sequence[JobView]) -> Iterator[list[Any]]:
    for job in jobs:
        status, note = _status(job)
        start, place = (
            [_text(job.label), job.job_id, status],
            [_text((job.source or {}).get("file", "")), (job.source or {}).get("line")],
        )
        if status != JobStatus.DONE or note:
            yield [*start, None, None, None, _text(note), None, None, *place, *_grounds({}), *[None] * 5]
        for finding in job.result or ():
            (path,) = finding["current_metadata"]
            values = (_fit(_text(value)) for value in starts(finding, MAX_CELL + 1))
            texts = (_text(path), _text(finding["detected_issue"]), *values)
            yield [
                *start,
                finding["issue_severity"],
                finding["issue_category"],
                *texts,
                *place,
                *_grounds(finding),
                *[None] * 4,
                json.dumps(
                    {"record": identity(job), "edits": [each for each, _ in subjects(job.key, finding)]}
                ),
            ]


def _grounds(finding: dict[str, Any]) -> list[str | None]:
    """The cells from `rule` on. They are empty for a result that was stored without these keys."""
    edits = (
        " → ".join(json.dumps(edit[side], ensure_ascii=False) for side in ("wrong", "right"))
        for edit in finding.get("edits", ())
    )
    words = (finding.get(key) for key in ("rule", "confidence", "fix"))
    return [
        _text(cell) if cell else None
        for cell in (*words, "\n".join(edits), "\n".join(evidence_lines(finding)))
    ]


def _status(job: JobView) -> tuple[str, str]:
    return "partial" if job.partial else job.status.value, job.error or job.waiting_for or "; ".join(
        job.notes
    )


def _text(value: Any) -> str:
    return _escaped(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _escaped(text: str) -> str:
    return _ILLEGAL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _fit(text: str) -> str:
    text = _escaped(text)
    if _units(text) <= MAX_CELL:
        return text
    return text.encode("utf-16-le")[: 2 * (MAX_CELL - len(_CUT))].decode("utf-16-le", errors="ignore") + _CUT
