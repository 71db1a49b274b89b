"""Decisions, baselines and history are about one record, and commands about one project's batch."""

import csv
import json
import re

import pytest

from browser import open_page
from portals import KEY, Ckan
from reviewfleet.curation.history import History
from reviewfleet.curation.ledger import NAME
from rig import Rig, until

JSONL = ("--format", "jsonl")
ROWS = (
    "agency,notes,unit\n"
    "Harbour Office,Counted by the local goverment each spring.,boats\n"
    "Harbour Office,Paid by the central goverment each quarter.,euros\n"
    "Roads Office,Surveyed for the regional goverment each year.,kilometres\n"
)
NAMESAKES = [
    {"id": f"0b9f3c1e-52a7-4d08-9c3b-7e6a1f2d4c5{n}", "title": "Budget", "notes": "Spent by the goverment"}
    for n in (1, 2)
]
EDIT = {"path": "notes", "wrong": "goverment", "right": "government"}


@pytest.fixture
def rig(fleet):
    del fleet.env["REVIEWFLEET_MODEL"]
    fleet.first_worker = fleet.worker()
    return fleet


def decide(rig, *verdicts):
    """In a spreadsheet, with one verdict for each of its first rows."""
    assert rig.run("report", "--output", "sheet.csv").code == 0
    with (rig.folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with (rig.folder / "sheet.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"decision": verdict} for row, verdict in zip(rows, verdicts, strict=False))
    assert rig.run("decide", "sheet.csv").code == 0


def wrong_lines(rig, name):
    return [
        n for n, line in enumerate((rig.folder / name).read_text().splitlines(), 1) if "goverment" in line
    ]


def lines_found(ran):
    return [job["source"]["line"] for job in ran.lines if job["findings"]]


def stored(rig, name, header, *entries):
    rig.write(name, "".join(json.dumps(each) + "\n" for each in (header, *entries)))


def version_2(rig, *entries):
    said = EDIT | {"who": "Ana", "when": "2026-01-05T10:00:00+00:00"}
    stored(rig, NAME, {"format": "reviewfleet-decisions", "version": 2}, *(said | each for each in entries))


def test_a_decision_stays_with_its_row_through_sorting_and_edits(rig):
    rig.run("review", rig.write("rows.csv", ROWS))
    decide(rig, "reject", "accept")
    assert rig.run("apply", "--in-place").code == 0 and wrong_lines(rig, "rows.csv") == [2, 4]
    head, *rows = (rig.folder / "rows.csv").read_text().replace("boats", "ships").splitlines(True)
    rig.write("rows.csv", "".join([head, *reversed(rows)]))
    assert lines_found(rig.run("check", "rows.csv", *JSONL)) == [2]
    assert lines_found(rig.run("review", "rows.csv", *JSONL)) == [2]


def test_of_identical_rows_only_the_chosen_one_ever_changes(rig):
    rig.run("review", rig.write("rows.jsonl", [{"notes": "Spent by the goverment"}] * 3))
    decide(rig, "", "accept")
    for command in (
        "apply --in-place",
        "apply --in-place reviewfleet.decisions",
        "review rows.jsonl",
        "apply --in-place",
    ):
        assert rig.run(*command.split()).code == 0
        assert wrong_lines(rig, "rows.jsonl") == [1, 3]


@pytest.mark.parametrize(
    "records", [NAMESAKES, [{**each, "id": None, "n": n} for n, each in enumerate(NAMESAKES)]]
)
def test_a_fix_never_passes_to_a_namesake_when_its_own_record_is_gone(rig, records):
    rig.run("review", rig.write("in.jsonl", records))
    decide(rig, "accept")
    rig.write("in.jsonl", records[1:])
    ran = rig.run("apply", "--in-place")
    assert ran.code == 3 and "Refused" in ran.err
    rig.run("review", "in.jsonl")
    assert rig.run("apply", "--in-place").code == 0 and wrong_lines(rig, "in.jsonl") == [1]


@pytest.mark.parametrize(
    ("name", "before", "later", "after"),
    [
        ("a.csv", "1,Roads,{0}\n2,Signs,One sign is bent", "a.csv", "1,Signs,{1}\n2,Rivers,Measured at noon"),
        ("a.csv", "DS-1,Roads,{0}", "b.csv", "DS-1,Signs,{1}"),
        ("a.csv", ",Roads,{0}", "a.csv", ",Signs,{1}"),
    ],
    ids=["renumbered", "the same id in another file", "another record in the file"],
)
def test_a_record_that_takes_anothers_key_does_not_take_its_decisions(rig, name, before, later, after):
    texts = "Mended by the goverment each year", "One sign reads goverment house"
    rig.run(
        "review",
        rig.write(name, "id,title,notes\n" + before.format(*texts)),
        "--baseline",
        "known",
        "--update-baseline",
    )
    decide(rig, "accept")
    ran = rig.run(
        "review",
        rig.write(later, "id,title,notes\n" + after.format(*texts)),
        "--baseline",
        "known",
        "--fail-on",
        "1",
    )
    assert ran.code == 1 and "1 fixed" not in ran.err
    assert "Applied 0" in rig.run("apply").err
    decide(rig, "reject")
    assert (rig.folder / NAME).read_text().count("goverment") == 2


def test_a_disagreement_follows_a_row_through_an_edit_and_a_new_id(rig):
    rig.run("review", rig.write("rows.csv", ROWS))
    for who, verdict in (("Ana", "accept everywhere"), ("Ana", "accept"), ("Ben", "reject")):
        rig.env["REVIEWFLEET_USER"] = who
        decide(rig, verdict)
    lines = ROWS.replace("boats", "ships").splitlines()
    rig.write("rows.csv", "".join(f"{f'R{n}' if n else 'id'},{line}\n" for n, line in enumerate(lines)))
    rig.run("review", "rows.csv", ".")
    assert "disagree" in rig.run("apply", "--in-place").err and wrong_lines(rig, "rows.csv") == [2]


def test_apply_says_what_it_could_not_do_for_a_changed_row_or_an_unfinished_batch(rig):
    rig.run("review", rig.write("rows.csv", ROWS))
    decide(rig, "accept")
    assert rig.run("apply").code == 0
    rig.first_worker.kill()
    rig.run("review", "rows.csv", "--detach")
    ran = rig.run("apply")
    assert (
        ran.code == 3
        and "no result for 3 records" in ran.err
        and wrong_lines(rig, "corrected/rows.csv") == [3, 4]
    )
    rig.worker()
    rig.run("review", rig.write("rows.csv", ROWS.replace("boats", "ships")))
    assert "the record has changed or moved since" in rig.run("apply").err


def test_a_push_changes_only_the_chosen_one_of_two_datasets_with_one_title(rig):
    portal = Ckan(Ckan.record(n) | each for n, each in enumerate(NAMESAKES))
    try:
        rig.env |= {"CKAN_API_KEY": KEY, "CKAN_API_HOST": portal.address.partition("+")[2]}
        assert rig.run("pull", portal.address, "--output", "in.jsonl").code == 0
        found = rig.run("review", "in.jsonl", *JSONL).lines[0]["findings"]
        decide(rig, *("accept" if "notes" in each["current_metadata"] else "" for each in found))
        assert rig.run("push", "--to", portal.address, "--yes").code == 0
        assert sorted(each["notes"].split()[-1] for each in portal.records.values()) == [
            "goverment",
            "government",
        ]
    finally:
        portal.close()


def test_a_decision_by_label_holds_if_it_fits_one_record_and_else_waits_to_be_confirmed(rig):
    rig.write("in.jsonl", [*NAMESAKES, {"title": "Roads", "notes": "Built by the goverment"}])
    version_2(
        rig,
        {"decision": "reject", "record": "Budget"},
        {"decision": "accept", "record": "Roads"},
        {"decision": "accept"},
    )
    for command in ("check", "review"):
        ran = rig.run(command, "in.jsonl", *JSONL)
        assert lines_found(ran) == [1, 2, 3] and "Ana rejected the fix to 'goverment', but several" in ran.err
    assert "Confirm it" in rig.run("apply").err and wrong_lines(rig, "corrected/in.jsonl") == [1, 2]

    board = rig.start("board", env={"REVIEWFLEET_USER": "Ana"})
    with open_page() as page:
        page.goto(until(lambda: re.search(r"http://\S+", board.stderr.readline()))[0])
        page.get_by_text("several records go by the name Budget").wait_for()
        page.get_by_text("Accept only here").click()
        until(lambda: NAMESAKES[0]["id"] in (rig.folder / NAME).read_text())
    header, *entries = map(json.loads, (rig.folder / NAME).read_text().splitlines())
    assert header["version"] == 3
    assert {(each.get("record"), "key" in each) for each in entries} == {
        (None, False),
        ("Roads", True),
        ("Budget", False),
        ("Budget", True),
    }
    assert rig.run("apply").code == 0 and wrong_lines(rig, "corrected/in.jsonl") == [2]
    rig.run("review", rig.write("in.jsonl", NAMESAKES[1:]))
    assert "Confirm it" in rig.run("apply").err


def test_a_baseline_knows_which_namesake_it_means(local):
    clean = [each | {"notes": "Spent by the government"} for each in NAMESAKES]
    command = ("check", local.write("in.jsonl", [NAMESAKES[0], clean[1]]), "--baseline", "known")
    stored(
        local,
        "known",
        {"format": "reviewfleet-baseline", "version": 1},
        EDIT | {"record": "Budget", "rule": ""},
    )
    ran = local.run(*command)
    assert ran.code == 0 and "Confirm which records" in ran.err
    ran = local.run(*command, "--update-baseline")
    assert ran.code == 0 and "Confirm" not in ran.err
    local.write("in.jsonl", [clean[0], NAMESAKES[1]])
    assert local.run(*command).code == 1


def test_a_baseline_follows_an_edited_row_and_holds_in_a_hook_that_reads_one_file(local):
    local.write("data/rows.csv", ROWS)
    for name in "ab":
        local.write(f"data/{name}.json", {"id": "copied", "notes": f"Spent by the goverment of {name}"})
    assert local.run("check", "data", "--baseline", "known", "--update-baseline").code == 0
    local.write("data/rows.csv", ROWS.replace("euros", "pounds"))
    for path in ("data", "data/a.json"):
        assert local.run("check", path, "--baseline", "known").code == 0


def test_only_a_mended_field_counts_as_fixed(rig):
    def line(name, notes="Spent by the goverment", **more):
        return json.dumps({"id": name, "remark": notes, **more}) + "\n"

    def since(**files):
        for name, text in files.items():
            rig.write(f"data/{name}.jsonl", text)
        return rig.run("review", "data").err.rpartition("Since the run of ")[2].partition(": ")[2].strip()

    since(
        a=line("mended") + line("deleted") + line("renamed") + line("edited"),
        b=line("broken") + line("whole"),
    )
    rest = line("mended", "Spent by the government") + line("new name")
    assert since(a=rest + line("edited"), b="{oops\n" + line("whole")) == (
        "1 new, 2 known, 1 fixed; 2 in records that are gone or no longer recognised;"
        " 1 in records that could not be reviewed."
    )
    assert since(b=line("broken") + line("whole")) == "0 new, 4 known, 0 fixed."
    rig.configure(rules={"misspelt_word": False})
    assert since(a=rest + line("edited", "All spent by the goverment")) == (
        "0 new, 0 known, 0 fixed; 4 not mended, but no longer reported."
    )
    rig.configure()
    assert since() == "0 new, 4 known, 0 fixed."
    assert since(b=line("broken", "") + line("whole", "Spent by the govermment")) == (
        "1 new, 2 known, 0 fixed; 2 not mended, but no longer reported."
    )


def test_a_history_of_version_1_goes_on(rig, monkeypatch):
    rig.run("review", rig.write("rows.csv", ROWS))
    history = History.of(["rows.csv"])
    old = history.model_dump(mode="json", exclude={"records", "files"}) | {"version": 1}
    old["open"] = [
        {"subjects": [["rows.csv", *each["subjects"][0][1:]]], "value": each["value"]} for each in old["open"]
    ]
    history.file.write_text(json.dumps(old))
    assert "0 new, 3 known, 0 fixed." in rig.run("review", "rows.csv").err
    assert len(History.of(["rows.csv"]).runs) == 2


def test_the_latest_batch_is_this_folders(rig, popen):
    (rig.folder / "other").mkdir()
    other = Rig(rig.folder / "other", popen, **rig.env)
    own = rig.run("review", rig.write("rows.csv", ROWS), *JSONL).lines[0]["batch_id"]
    decide(rig, "accept everywhere")
    assert "there is no batch yet for" in other.run("report", "--output", "out.json").err
    other.run("review", other.write("rows.csv", ROWS))
    assert own in rig.run("report", "--output", "out.json").err
    decide(other, "reject everywhere")
    assert other.run("apply", "--in-place", "--root", "..").code == 0
    assert own in rig.run("apply", "--in-place").err
    assert (wrong_lines(rig, "rows.csv"), wrong_lines(other, "rows.csv")) == ([], [2, 3, 4])


def test_equal_records_in_another_folder_are_another_batch(fleet, popen):
    (fleet.folder / "other").mkdir()
    del fleet.env["REVIEWFLEET_MODEL"]
    other = Rig(fleet.folder / "other", popen, **fleet.env)
    first, second, again = (
        each.run("review", each.write("rows.csv", ROWS), "--detach").out for each in (fleet, other, fleet)
    )
    assert first == again != second
