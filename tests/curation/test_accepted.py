import json
import re
from urllib.request import urlopen

import pytest

from results import done
from reviewfleet.curation.accepted import accepted, rejected
from reviewfleet.curation.apply import plan_unseen
from reviewfleet.curation.ledger import Entry, Ledger
from reviewfleet.findings.finding import Finding

TEXT = "Teh anual rate"
HERE = {"record": "A", "key": "id:A", "path": "note"}


def jobs(*suggested, **more):
    findings = [Finding("note", "Wrong.", current=TEXT, suggestion=each, **more) for each in suggested]
    return [done("b-1", "A", findings, key="id:A")]


def entry(wrong, right, decision="accept", who="curator", **more):
    return Entry(decision=decision, wrong=wrong, right=right, who=who, **more)


def test_a_field_gets_only_its_accepted_edits():
    ledger = Ledger([entry("anual", "annual", value="yearly", **HERE), entry("rate", "rates")])
    (decision,) = accepted(ledger, jobs("The annual rate", "Teh anual rates"))
    assert decision.new_value == "Teh yearly rates"
    assert not rejected(ledger, jobs("The annual rate"))


@pytest.mark.parametrize("doubt", [{"guess": True}, {"sure": False}])
def test_what_is_in_doubt_is_accepted_only_in_its_own_place(doubt):
    assert not accepted(Ledger([entry("Teh", "The")]), jobs("The anual rate", **doubt))
    assert accepted(Ledger([entry("Teh", "The", **HERE)]), jobs("The anual rate", **doubt))


def test_a_value_for_an_unknown_fix_holds_only_in_its_own_place():
    unknown = jobs(None)
    assert not accepted(Ledger([entry(TEXT, None, value="New")]), unknown)
    assert accepted(Ledger([entry(TEXT, None, value="New", **HERE)]), unknown)[0].new_value == "New"


def test_fixes_that_collide_are_refused():
    ledger = Ledger([entry("Teh", "The"), entry("Teh", "Ten")])
    plan = plan_unseen(accepted(ledger, jobs("The anual rate", "Ten anual rate")))
    assert not plan.fixes and len(plan.refusals) == 2


def test_apply_cases_and_board_use_the_projects_decisions(local):
    notes = ["Local goverment", "Money recieved", "An anual count"]
    local.run(
        "review",
        local.write("in.jsonl", [{"id": n, "note": note} for n, note in zip("ABC", notes, strict=True)]),
    )
    assert "reviewfleet board" in local.run("apply").err
    entries = [
        entry("goverment", "government"),
        entry("recieved", "received", "reject"),
        *(
            entry("anual", "annual", verdict, who)
            for verdict, who in (("accept", "curator"), ("reject", "colleague"))
        ),
    ]
    (local.folder / "reviewfleet.decisions").write_text(Ledger(entries).to_text())
    ran = local.run("apply")
    assert ran.code == 0 and "colleague and curator disagree about 'anual'" in ran.err
    corrected = (local.folder / "corrected/in.jsonl").read_text().splitlines()
    assert [json.loads(line)["note"] for line in corrected] == ["Local government", *notes[1:]]
    assert "2 cases" in local.run("cases", "reviewfleet.decisions", "--output", "cases.jsonl").err
    with urlopen(re.search(r"http\S+", local.start("board").stderr.readline())[0]) as response:
        assert '"who":"colleague"' in response.read().decode()
