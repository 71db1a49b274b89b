import csv
import io
import json

from openpyxl import load_workbook

from results import change
from reviewfleet.findings.finding import Evidence
from reviewfleet.report.sheets import MAX_CELL, to_csv, to_xlsx
from reviewfleet.store.views import JobView
from team import finding


def job(label, findings=None, **fields):
    stored = {
        "format": "1",
        "label": label,
        "source": "null",
        "status": "done",
        "result": json.dumps(findings),
    }
    return JobView.read("batch-1", stored | fields)


def graded(*arguments):
    return {"detected_issue": "", "issue_category": None, "issue_severity": 2} | finding(*arguments)


def sheets(jobs):
    return [list(sheet.iter_rows()) for sheet in load_workbook(io.BytesIO(to_xlsx(jobs)))]


def test_the_first_sheet_is_the_world_banks_and_a_failure_is_not_a_clean_record():
    records, findings = sheets(
        [job("a", [graded()]), job("b", []), job("c", status="failed", error="no reply")]
    )
    assert [[cell.value for cell in row[:3]] for row in records] == [
        ["ME_project", "detected_issues", "status"],
        ["a", json.dumps([graded()]), "done"],
        ["b", "[]", "done"],
        ["c", None, "failed"],
    ]
    assert [(row[0].value, row[6].value) for row in findings[1:]] == [
        ("a", "The unit is wrong."),
        ("c", "no reply"),
    ]


def test_text_is_never_a_formula():
    jobs = [job("=1+1", [graded("unit", "@SUM(A1)", "-2+3\x1b")])]
    assert all(cell.data_type != "f" for sheet in sheets(jobs) for row in sheet for cell in row)
    assert sheets(jobs)[1][1][0].value == "=1+1"
    row = next(csv.DictReader(io.StringIO(to_csv(jobs).decode("utf-8-sig"))))
    assert (row["record"], row["current"], row["suggested"]) == ("'=1+1", "'@SUM(A1)", "'-2+3\\u001b")


def test_no_finding_is_lost_to_the_cell_size_limit():
    many = [graded(f"f{number}", "a" * 900, "😀" * 900) for number in range(40)]
    records, findings = sheets([job("a", [*many, graded("huge", "a" * 40_000, "b")])])
    *whole, huge = (found for row in records[1:] for found in json.loads(row[1].value))
    assert whole == many and "don't fit" in huge["detected_issue"]
    assert len(findings[-1][7].value) <= MAX_CELL and findings[-1][7].value.endswith("has it all]")


def test_what_a_finding_knows_follows_the_older_columns():
    evidence = (Evidence("=9 records agree.", None, ("R7",)),)
    new = change("note", "teh end", "the end", "A slip.", rule="spelling", guess=True, evidence=evidence)
    jobs = [job("a", [new.to_json(), graded()]), job("b", status="failed", error="no reply")]
    assert [row[10:16] for row in csv.reader(io.StringIO(to_csv(jobs).decode("utf-8-sig")))] == [
        ["line", "rule", "confidence", "fix", "edits", "evidence"],
        ["", "spelling", "sure", "guess", '"teh" → "the"', "'=9 records agree. (see R7)"],
        [""] * 6,
        [""] * 6,
    ]


def test_long_edits_never_break_the_first_sheets_json():
    results = [change("note", "a" * size, "b" * size).to_json() for size in (10_000, 40_000)]
    fits, huge = (found for row in sheets([job("a", results)])[0][1:] for found in json.loads(row[1].value))
    assert fits["suggested_metadata"] == {"note": "b" * 10_000} and "don't fit" in huge["detected_issue"]
