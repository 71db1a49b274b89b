"""The files that a release saved: the board's decisions, and a run of `eval`."""

import json

from browser import open_page
from release import lost
from reviewfleet.curation.accepted import accepted, rejected
from reviewfleet.curation.board import render_board
from reviewfleet.curation.ledger import Ledger


def test_its_decisions_make_the_same_corrections(release, local):
    assert local.run("apply", "decisions.json").code == 0
    assert (release / "corrected/catalogue.csv").read_bytes() == (release / "corrected.csv").read_bytes()
    assert local.run("apply", "decisions.json", "--patch", "again.json").code == 0
    assert not lost(*(json.loads((release / name).read_text()) for name in ("patch.json", "again.json")))


def test_its_decisions_load_in_the_board_and_are_saved_whole(release):
    stored, decided = (json.loads((release / name).read_text()) for name in ("stored.json", "decisions.json"))
    (batch,) = (batch for batch in stored["batches"] if batch["batch_id"] == decided["batch_id"])
    jobs = [job | {"key": job["job_id"]} for job in stored["jobs"] if job["batch_id"] == decided["batch_id"]]
    (release / "board.html").write_text(render_board(batch, jobs), encoding="utf-8")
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


def test_its_eval_run_gives_the_same_summary_and_can_be_compared(release, local):
    (summary,) = local.run("eval", "run.json", "--format", "jsonl").lines
    assert not lost(json.loads((release / "summary.json").read_text()), summary)
    compared = local.run("eval", "cases.jsonl", "--manifest", "checks.yml", "--compare", "run.json")
    assert compared.code == 0 and "on the 1 case in both" in compared.out
