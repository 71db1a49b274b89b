"""The decisions of format 1, which the first release's board saved."""

import json

from browser import open_page
from release import JSONL, lost
from results import printed
from reviewfleet.curation.accepted import accepted, rejected
from reviewfleet.curation.board.page import board_data, render_page
from reviewfleet.curation.ledger import Ledger

NEEDS = "decisions.json"


def test_its_decisions_make_the_same_corrections(release, local):
    assert local.run("apply", "decisions.json").code == 0
    assert (release / "corrected/catalogue.csv").read_bytes() == (release / "corrected.csv").read_bytes()
    assert local.run("apply", "decisions.json", "--patch", "again.json").code == 0
    assert not lost(*(json.loads((release / name).read_text()) for name in ("patch.json", "again.json")))


def test_its_decisions_load_in_the_board_and_are_saved_whole(release):
    stored, decided = (json.loads((release / name).read_text()) for name in ("stored.json", "decisions.json"))
    (batch,) = (batch for batch in stored["batches"] if batch["batch_id"] == decided["batch_id"])
    jobs = [
        printed(job, key=job["job_id"]) for job in stored["jobs"] if job["batch_id"] == decided["batch_id"]
    ]
    (release / "board.html").write_text(
        render_page(board_data(batch, jobs, {}.get), Ledger()), encoding="utf-8"
    )
    with open_page() as page:
        page.goto((release / "board.html").as_uri())
        page.set_input_files("#file", release / "decisions.json")
        page.get_by_text("Loaded 4 decisions.").wait_for()
        page.keyboard.press("s")
        page.fill("#who", "Ana")
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        ledger = Ledger.load(download.value.path())
    assert {(each.record, each.path, each.new_value) for each in accepted(ledger, jobs)} == {
        (each["record"], each["path"], each.get("value", each["suggested"]))
        for each in decided["decisions"]
        if each["decision"] == "accept"
    }
    assert [each.record for each in rejected(ledger, jobs)] == ["B"]


def test_its_results_make_reports_and_cases(stored, fleet, release):
    # The board holds each value once, and its edits.
    for name, text in (
        ("board.html", "Paid for by the goverment"),
        ("report.csv", "Paid for by the government"),
    ):
        assert fleet.run("report", stored["batch_ids"]["catalogue"], "--output", name).code == 0
        assert text in (release / name).read_text()
    assert fleet.run("cases", "decisions.json", "--output", "again.jsonl").code == 0
    old, new = ((release / name).read_text().splitlines() for name in ("decided.jsonl", "again.jsonl"))
    assert not lost([*map(json.loads, old)], [*map(json.loads, new)])


def test_its_rejections_still_hold_in_a_new_review(stored, fleet, release):
    (rejected,) = (
        each
        for each in json.loads((release / "decisions.json").read_text())["decisions"]
        if each["decision"] == "reject"
    )
    fleet.worker()
    command = ("review", "catalogue.csv", "--manifest", "checks.yml", "--decisions", "decisions.json")
    jobs = fleet.run(*command, *JSONL).lines
    assert {job["record"]: job["rejected"] for job in jobs if job["rejected"]} == {rejected["record"]: 1}
