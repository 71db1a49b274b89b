"""A curator's folder from a release: its decisions, spreadsheets, baselines and histories still hold."""

import json
import re
from pathlib import Path

import pytest

from release import FOLDER, JSONL, LONG_TEXT, history_name, lost, outcomes
from reviewfleet import MetadataReviewerClient

NEEDS = "project/stored.json"
SPELLING = ("--manifest", "spelling.yml")
CATALOGUES = ("named.csv", "rows.csv", "twins.jsonl")  # With ids, with none, and with one title for two.


@pytest.fixture
def project(release, stored, fleet):
    del fleet.env["REVIEWFLEET_MODEL"]
    (fleet.home / "history").mkdir(parents=True)
    for name in CATALOGUES:
        history = (release / "history" / name).with_suffix(".json").read_text().replace(FOLDER, str(release))
        (fleet.home / "history" / history_name([str(release / name)])).write_text(history)
    return stored


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def wrong_words(jobs):
    return [[edit["wrong"] for finding in job["findings"] for edit in finding["edits"]] for job in jobs]


def test_every_batch_and_job_reads_as_it_did(project, fleet):
    assert not lost(project["batches"], fleet.run("batches", *JSONL).lines)
    jobs = fleet.run("jobs", *JSONL).lines
    assert not lost(project["jobs"], [job for job in jobs if job["record"] != "LONG"])


def test_a_finding_in_a_long_text_is_whole_and_can_be_applied(project, fleet, release):
    batch, mended = project["batch_ids"]["long"], LONG_TEXT.replace("goverment", "government")
    assert project["keys"][f"rf:job:{batch}-1"]["hash"]["format"] == "2"
    (finding,) = fleet.run("jobs", batch, *JSONL).lines[0]["findings"]
    assert (finding["current_metadata"], finding["suggested_metadata"]) == (
        {"note": LONG_TEXT},
        {"note": mended},
    )
    header, accepted, *_ = lines_of(release / "reviewfleet.decisions")
    fleet.write("long.jsonl", [{"idno": "LONG", "note": LONG_TEXT}])
    accepted |= {
        "decision": "accept",
        "wrong": "goverment",
        "right": "government",
        "record": "LONG",
        "path": "note",
    }
    fleet.write("long.decisions", f"{json.dumps(header)}\n{json.dumps(accepted)}\n")
    assert fleet.run("apply", "long.decisions", "--batch", batch, "--in-place").code == 0
    assert lines_of(release / "long.jsonl") == [{"idno": "LONG", "note": mended}]


@pytest.mark.parametrize("sheets", [(), ("filled-named.csv", "filled-named.xlsx")], ids=["kept", "sheets"])
def test_its_decisions_make_the_same_corrections(project, fleet, release, sheets):
    if sheets:
        (release / "reviewfleet.decisions").unlink()
        assert fleet.run("decide", *sheets).code == 0
    ran = fleet.run("apply", "--batch", project["batch_ids"]["named"], "--output-dir", "again")
    assert ran.code == 0 and "commitee" in ran.out + ran.err, ran  # Ana and Bo disagree about it.
    assert (release / "again/named.csv").read_bytes() == (release / "corrected/named.csv").read_bytes()


@pytest.mark.parametrize("name", CATALOGUES[1:])
def test_a_spreadsheet_about_records_that_share_a_label_asks_to_be_confirmed(project, fleet, release, name):
    """Ana accepted the fix in the first record, and the release made it in the second too."""
    (release / "reviewfleet.decisions").unlink()
    stem = Path(name).stem
    assert "Read 2 decisions" in fleet.run("decide", f"filled-{stem}.csv").err
    ran = fleet.run("apply", "--batch", project["batch_ids"][stem], "--in-place")
    assert "Confirm it" in ran.err and (release / name).read_text().count("An anual count") == 2, ran


def test_no_decision_is_lost_when_the_file_is_written_again(project, fleet, release):
    _, *before = lines_of(release / "reviewfleet.decisions")
    fleet.write("more.csv", (release / "filled-named.csv").read_text("utf-8-sig").replace(",Ana,", ",Cy,"))
    assert fleet.run("decide", "more.csv").code == 0
    _, *after = lines_of(release / "reviewfleet.decisions")
    assert len(after) > len(before)
    assert [old for old in before if all(lost(old, new) for new in after)] == []


def test_the_same_command_picks_up_a_batch_that_has_rejections(project, fleet):
    ran = fleet.run("review", "named.csv", *SPELLING, "--detach")
    assert ran.out.strip() == project["batch_ids"]["queued"]


def test_its_queued_batch_ends_with_its_rejections_and_is_the_folders_latest(project, fleet, release):
    batch = project["batch_ids"]["queued"]
    fleet.worker()
    client = MetadataReviewerClient.connect()
    assert all(client.get_job(job["job_id"]).wait_sync(60) is not None for job in project["in_the_end"])
    assert not lost(outcomes(project["in_the_end"]), outcomes(fleet.run("jobs", batch, *JSONL).lines))
    assert fleet.run("cases", "reviewfleet.decisions", "--output", "again.jsonl").code == 0
    accepted = [case for case in lines_of(release / "cases.jsonl") if case["kind"] != "rejected"]
    assert not lost(accepted, lines_of(release / "again.jsonl"))


def test_its_rejections_hold_and_its_history_goes_on(project, fleet, release):
    fleet.worker()
    text = (release / "named.csv").read_text()
    fleet.write("named.csv", text.replace("populaton", "population").replace("Lake depth", "Lake temprature"))
    ran = fleet.run("review", "named.csv", *SPELLING, *JSONL)
    assert {job["record"]: job["rejected"] for job in ran.lines if job["rejected"]} == dict.fromkeys("BDE", 1)
    states = {job["record"]: finding["state"] for job in ran.lines for finding in job["findings"]}
    assert states == dict.fromkeys("CFGHI", "known") | {"E": "new"}
    assert "1 new, 5 known, 1 fixed" in ran.err
    old = json.loads((release / "history/named.json").read_text())["runs"]
    new = json.loads((fleet.home / "history" / history_name([str(release / "named.csv")])).read_text())[
        "runs"
    ]
    assert not lost(old, new[:-1])


def test_the_history_of_records_that_share_a_label_goes_on(project, fleet, release):
    (release / "reviewfleet.decisions").unlink()  # What was rejected is then reported again, and is not new.
    fleet.worker()
    for name, known in (("rows.csv", 5), ("twins.jsonl", 4)):
        assert fleet.run("overview", name).code == 0
        assert re.search(f"0 new, {known} known, 0 fixed", fleet.run("review", name, *SPELLING).err), name


@pytest.mark.parametrize("name", CATALOGUES)
def test_its_baseline_lets_pass_what_it_knew_and_nothing_else(release, local, name):
    (release / "reviewfleet.decisions").unlink()  # So what it rejected, which no baseline has, is found.
    ran = local.run("check", name, *SPELLING, "--baseline", f"{Path(name).stem}.baseline", *JSONL)
    assert (ran.code, wrong_words(ran.lines)) == (
        1,
        {
            "named.csv": [[], ["recieved"], [], ["begining"], ["begining"], [], [], [], []],
            "rows.csv": [["goverment"], ["goverment"], []],
            "twins.jsonl": [["goverment"], ["goverment"]],
        }[name],
    )
