import json
import subprocess
import sys

import pytest

from reviewfleet.checks import RULES
from reviewfleet.curation.ledger import NAME, Entry, Ledger
from reviewfleet.report.sarif import describe
from rig import ROOT

RAIN = {"id": "RAIN", "title": "Rainfall by month", "notes": "Kept by the local goverment."}
SNOW = {"id": "SNOW", "title": "Snow depth", "notes": "The anual mean of all stations."}
WIND = {"id": "WIND", "title": "Wind speed", "notes": "The mean of all stations."}


def git(rig, *arguments):
    who = ("-c", "user.name=Ana", "-c", "user.email=ana@example.org", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *who, *arguments], cwd=rig.folder, check=True, capture_output=True)


def test_it_finds_what_review_finds(local):
    local.configure(part_size=1000, words=["irigated"], schema={"required": ["type"]})
    text = "".join(
        f"Station {n} lies on the coast. " * 30 + f"{each['notes']} " for n, each in enumerate([RAIN, SNOW])
    )
    files = str(ROOT / "examples" / "catalogue.jsonl"), local.write("long.json", RAIN | {"notes": text})
    checked, reviewed = (
        local.run(name, *files, "--possible", "--format", "jsonl") for name in ("check", "review")
    )
    assert (checked.code, reviewed.code) == (1, 0)
    assert len(checked.lines[-1]["findings"]) > 1
    for ours, theirs in zip(checked.lines, reviewed.lines, strict=True):
        for finding in ours["findings"]:
            for each in (finding, *finding["edits"]):
                assert each.pop("location")["file"] == ours["source"]["file"]
        assert ours.pop("source").items() <= theirs["source"].items()
        del ours["known"]
        assert ours == {key: theirs[key] for key in ours}


@pytest.mark.plain_processes
def test_it_imports_no_runtime(local):
    command = (sys.executable, "-X", "importtime", "-m", "reviewfleet")
    ran = local.run("check", local.write("rain.json", RAIN), command=command)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.err.splitlines()}
    assert "'goverment'" in ran.out and "pydantic" in imported
    assert [name for name in imported if name.startswith(("redis", "celery", "kombu", "autogen"))] == []


def test_each_edit_has_its_place_in_every_format(local):
    record = RAIN | {"id": "50%\n::x", "notes": "The anual sum, by the local goverment."}
    local.write("a, b.json", json.dumps(record, indent=1))
    table = local.run("check", "a, b.json", "--fail-on", "3")
    assert table.code == 0
    assert [line.partition(" '")[0] for line in table.out.splitlines()] == [
        "a, b.json:4:16: warning:",
        "a, b.json:4:40: warning:",
    ]
    first, _ = local.run("check", "a, b.json", "--format", "github").out.splitlines()
    assert first.startswith(
        "::error file=a%2C b.json,line=4,endLine=4,col=16,endColumn=20,title=misspelt_word::"
    )
    assert "50%25" in first
    (run,) = json.loads(local.run("check", "a, b.json", "--format", "sarif").out)["runs"]
    assert run["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b.json"},
        "region": {"startLine": 4, "startColumn": 40, "endLine": 4, "endColumn": 49},
    }
    assert len({each["partialFingerprints"]["reviewfleet/v1"] for each in run["results"]}) == 2


def test_sarif_describes_every_rule():
    for name in ("unreadable_record", *RULES):
        assert 20 < len(describe(name)["fullDescription"]["text"]) <= 1024


def test_what_a_hook_is_handed_is_no_error_but_a_broken_record_is(local):
    assert local.run("check").code == 0
    ran = local.run("check", local.write("README.md", "# Teh data"), local.write("build.py", ""))
    assert (ran.code, ran.out) == (0, "") and "README.md" in ran.err and "build.py" in ran.err
    assert local.run("check", "absent.json").code == 2
    ran = local.run("check", local.write("a.json", '{\n"id": "A",\n"title" 3}'))
    assert ran.code == 3 and "a.json:3:1: error:" in ran.out


def test_the_catalogue_is_context_and_is_not_reported(local):
    for number in range(60):
        local.write(f"data/{number}.json", SNOW | {"id": f"S{number}", "periodicity": "Quarterly"})
    local.write("data/new.json", WIND | {"periodicity": "Quartely"})
    whole = local.run("check", "data", "--format", "jsonl").lines[-1]
    ran = local.run("check", "data/new.json", "--catalogue", "data", "--format", "jsonl")
    assert ran.lines == [whole] and "60 more as context" in ran.err
    assert "60" in str(whole["findings"][0]["evidence"])


def test_only_changed_records_are_reported(local):
    local.write("data/a.jsonl", [RAIN, SNOW, WIND])
    local.write("data/same.json", RAIN | {"id": "SAME"})
    for command in (["init"], ["add", "data"], ["commit", "-m", "First"]):
        git(local, *command)
    local.write("data/a.jsonl", [WIND | {"title": "Wind"}, RAIN])
    local.write("data/untracked.jsonl", [SNOW, SNOW | {"id": "HAIL"}])
    ran = local.run("check", "data", "--changed-since", "HEAD", "--format", "jsonl")
    assert (ran.code, [each["record"] for each in ran.lines]) == (1, ["WIND", "HAIL"])
    ran = local.run("check", "data", "--changed-since", "nowhere")
    assert ran.code == 2 and "no commit 'nowhere'" in ran.err


def test_known_and_rejected_edits_pass_and_hide_no_other(local):
    local.write("a.jsonl", [RAIN])
    local.write("b.jsonl", [SNOW])
    update = ("--baseline", "known", "--update-baseline")
    assert local.run("check", "a.jsonl", *update).code == 0
    assert local.run("check", "b.jsonl", "--catalogue", "a.jsonl", *update).code == 0
    decisions = [
        Entry(decision="reject", wrong="measurments", right="measurements", who="Ana"),
        Entry(decision="reject", wrong="freqeunt", right="frequent", who="Ana"),
        Entry(decision="accept", wrong="freqeunt", right="frequent", who="Ben"),
    ]
    local.write(NAME, Ledger(decisions).to_text())
    more = SNOW | {"notes": "The anual mean of freqeunt readings."}
    local.write("a.jsonl", [WIND | {"notes": "Daily measurments."}, more, RAIN])
    ran = local.run("check", "a.jsonl", "--baseline", "known")
    (line,) = ran.out.splitlines()
    assert ran.code == 1 and "'freqeunt'" in line
    for said in ("1 finding rejected before", "1 known finding", "disagree on 1 edit"):
        assert said in ran.err


def test_a_tables_cell_is_a_number_where_the_schema_wants_one(local):
    fields = {
        "rows": {"type": "integer", "minimum": 20},
        "open": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
    }
    local.configure(schema={"properties": fields | {"code": {"type": "string"}}})
    local.write("in.csv", "id,rows,open,code\nA,21,TRUE,7\nB,12,false,8\nC,many,no,9\n")
    found = [
        [each["current_metadata"] for each in job["findings"]]
        for job in local.run("check", "in.csv", "--format", "jsonl").lines
    ]
    assert found == [[], [{"rows": "12"}], [{"rows": "many"}, {"open": "no"}]]
    assert local.run("check", local.write("in.json", {"id": "A", "rows": "21"})).code == 1
