"""One typed value: what it gives, and its way through JSON and Redis's fields."""

import json
import random
from dataclasses import replace

import pytest

import reviewfleet
from results import change
from reviewfleet.findings.causes import causes_of
from reviewfleet.findings.edits import LONG, Edit
from reviewfleet.findings.finding import NULL, Evidence, Finding, OwnJson
from reviewfleet.store.results import read_result, result_fields

TEXT = "teh end " * (LONG // 7)
BARE = {
    "detected_issue": "A slip.",
    "issue_category": None,
    "issue_severity": None,
    "current_metadata": {"note": "teh end"},
    "suggested_metadata": {"note": "the end"},
}


def any_finding(chance):
    current = chance.choice(["teh end", "", TEXT, None, 1, [1], {"a": None}])
    edits = [(Edit(0, 3, "teh", "the"),), ()] if isinstance(current, str) and current else []
    return Finding(
        chance.choice([("a", 0, "b.c"), "note"]),
        "Wrong.",
        current=current,
        suggestion=chance.choice([None, NULL, "the end", "", 1.0, [], *edits]),
        sure=chance.random() < 0.5,
        guess=chance.random() < 0.5,
        evidence=chance.choice([(), (Evidence("9 say so.", "title", ("R7",)),)]),
        state=chance.choice([None, "new"]),
    )


def test_a_users_finding_is_the_one_class():
    finding = replace(
        reviewfleet.Finding("title", "In capitals.", suggestion="A b"), current="A B", rule="mine"
    )
    assert type(finding) is Finding
    assert list(finding.to_json().items()) == [
        ("detected_issue", "In capitals."),
        ("issue_category", "Incorrect / Invalid Content"),
        ("issue_severity", 2),
        ("current_metadata", {"title": "A B"}),
        ("suggested_metadata", {"title": "A b"}),
        ("rule", "mine"),
        ("confidence", "sure"),
        ("fix", "exact"),
        ("edits", [{"start": 2, "end": 3, "wrong": "B", "right": "b"}]),
        ("evidence", []),
    ]


def test_no_suggestion_keeps_the_value_and_a_null_erases_it():
    unknown, null = Finding("a", "Wrong.", current="x", guess=True), change("a", "x", None)
    assert (unknown.fix, unknown.suggested, unknown.changes) == ("unknown", "x", [])
    assert (null.fix, null.suggested, null.changes) == ("exact", None, [("x", None)])


def test_what_the_first_release_stored_gains_no_keys_but_has_edits():
    finding = Finding.from_json(BARE)
    assert finding.to_json() == BARE and finding.changes == [("teh", "the")]


def test_any_result_reads_back_as_it_was_stored():
    chance = random.Random(3)
    for _ in range(60):
        findings = sorted((any_finding(chance) for _ in range(4)), key=lambda each: not each.sure)
        fields = result_fields(findings)
        assert json.dumps([each.to_json() for each in read_result(fields)]) == json.dumps(
            [each.to_json() for each in findings]
        )
        assert int(fields["findings"]) == len(json.loads(fields["result"]))


def test_findings_in_a_long_text_share_it():
    findings = [
        Finding("note", "A slip.", current=TEXT, suggestion=(Edit(at, at + 3, "teh", "the"),))
        for at in range(0, 80, 8)
    ]
    fields = result_fields(findings)
    assert sum(map(len, fields.values())) < 1.5 * len(TEXT)
    read = read_result(fields)
    assert read == findings and len({id(each.current) for each in read}) == 1
    assert read[1].suggested == f"teh end the end {TEXT[16:]}"


@pytest.mark.parametrize("value", [{"grade": "B"}, [1], [BARE | {"more": 1}], 0])
def test_a_teams_own_json_is_never_taken_for_findings(value):
    assert read_result(result_fields(OwnJson(value))) == OwnJson(value)


def test_a_cause_ranks_by_its_cost_and_by_how_often_its_rule_is_right():
    def found(rule, severity, records=1, **more):
        return [
            (object(), Finding("title", rule, rule=rule, severity=severity, **more)) for _ in range(records)
        ]

    every = [
        *found("odd_shape", 5, sure=False),
        *found("rare_variant", 3),
        *found("wrong_date", 3),
        *found("gap", 2, 50),
    ]
    assert [each.title for each in causes_of(every)] == ["gap", "wrong_date", "rare_variant", "odd_shape"]
