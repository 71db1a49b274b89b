"""A catalogue that is reviewed again: decisions, what is new, the baseline and the overview."""

import re

from openpyxl import load_workbook

JSONL = ("--format", "jsonl")
NOTES = {"A": "Local goverment", "B": "The enviroment", "C": "Spending by <b>departmnet</b>"}


def catalogue(rig, notes):
    return rig.write("in.jsonl", [{"id": name, "<note>": note} for name, note in notes.items()])


def states(ran):
    return {job["record"]: [each.get("state") for each in job["findings"]] for job in ran.lines}


def test_decisions_from_a_spreadsheet_are_remembered_and_the_history_counts_truly(local):
    path = catalogue(local, NOTES)
    assert states(local.run("review", path, "--output", "out.xlsx", *JSONL))["A"] == [None]
    book = load_workbook(local.folder / "out.xlsx")
    sheet = book["Findings"]
    decision = next(cell.column for cell in sheet[1] if cell.value == "decision")
    sheet.cell(2, decision, "maybe")
    book.save(local.folder / "out.xlsx")
    assert "'maybe' is not accept or reject" in local.run("decide", "out.xlsx").err
    sheet.cell(2, decision, " Reject  everywhere")
    book.save(local.folder / "out.xlsx")
    assert "Read 1 decision" in local.run("decide", "out.xlsx", env={"REVIEWFLEET_USER": "one"}).err

    sheet.cell(3, decision, "accept")
    book.save(local.folder / "own.xlsx")
    assert local.run("apply", "own.xlsx").code == 0
    assert "The environment" in (local.folder / "corrected" / "in.jsonl").read_text()
    sheet.cell(3, decision).value = None

    later = {"D": "The goverment has recieved it", **NOTES, "B": "The environment"}
    second = local.run("review", catalogue(local, later), *JSONL)
    assert states(second) == {"D": ["new"], "A": [], "B": [], "C": ["known"]}
    assert second.lines[0]["findings"][0]["suggested_metadata"] == {"<note>": "The goverment has received it"}
    assert "2 findings in 2 records" in second.err and "1 new, 1 known, 1 fixed" in second.err
    assert local.run("batches", *JSONL).lines[0]["findings"] == 2

    assert local.run("overview", path).code == 0
    page = (local.folder / "overview.html").read_text()
    assert re.findall(r"<b>(\d+)</b>", page) == ["4", "2", "2", "1", "1", "1"] and "<note>" not in page
    assert "Without links, of 325 points: +0.0 since" in page  # Both reviews added their scores.

    sheet.cell(2, decision, "accept everywhere")
    book.save(local.folder / "out.xlsx")
    assert (
        "one rejects it; two accepts it"
        in local.run("decide", "out.xlsx", env={"REVIEWFLEET_USER": "two"}).err
    )


def test_records_with_no_name_hide_no_new_error_and_no_fix(local):
    def write(*notes):
        return local.write("in.jsonl", [{"note": note} for note in notes])

    local.run(
        "review",
        write("Local goverment", "Local goverment", "The enviroment has recieved it"),
        "--baseline",
        "known",
        "--update-baseline",
    )
    assert local.run("check", write(*["Local goverment"] * 3), "--baseline", "known").code == 1
    ran = local.run("review", write("Local goverment", "Local government", "The environment has recieved it"))
    assert "0 new, 2 known, 2 fixed" in ran.err


def test_a_baseline_lets_known_findings_pass_wherever_their_records_move(local):
    command = ("review", catalogue(local, NOTES), "--baseline", "known.jsonl", "--fail-on", "1", *JSONL)
    assert "add --update-baseline" in local.run(*command).err
    assert local.run(*command, "--update-baseline").code == 0
    catalogue(local, {"D": "Fine", **dict(reversed(NOTES.items())), "A": "Local goverment has recieved it"})
    ran = local.run(*command)
    assert ran.code == 1 and "lets 2 of them pass" in ran.err
    assert [edit["wrong"] for job in ran.lines for each in job["findings"] for edit in each["edits"]] == [
        "recieved"
    ]
