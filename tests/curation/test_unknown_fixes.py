import json

import pytest

from reviewfleet.curation.apply import File, json_patches, plan_file, plan_unseen, rewrite
from reviewfleet.curation.merging import read_all
from reviewfleet.evaluation.cases import case_from
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.finding import Finding
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.record import Record
from reviewfleet.store.migrations.files_decisions import rejected_marks
from reviewfleet.store.migrations.files_marks import is_rejected

TEXT = "Teh rate in 2010"
FILE = File(json.dumps({"id": "A", "note": TEXT}).encode(), "in.json", Encoding())


def decision(verdict="accept", **more):
    return Decision(
        **{"record": "A", "path": "note", "current": TEXT, "suggested": TEXT} | more, decision=verdict
    )


def marks_of(rejection):
    return frozenset(rejected_marks([rejection], [Record({}, "A", key="A")])[0])


def unknown(rule="years", path="note", current=TEXT):
    return Finding(path, "Wrong.", current=current, rule=rule)


@pytest.mark.parametrize("value", [TEXT, None, [1]])
def test_a_rejection_hides_only_its_own_finding(value):
    rejected = marks_of(decision("reject", rule="years", current=value, suggested=value))
    assert is_rejected("A", unknown(current=value), rejected)
    assert not is_rejected("B", unknown(current=value), rejected)
    others = [unknown("links", current=value), unknown(path="title", current=value), unknown(current="New")]
    assert not any(is_rejected("A", other, rejected) for other in others)


def test_a_rejection_need_not_name_the_rule_but_must_be_of_no_fix():
    assert is_rejected("A", unknown(), marks_of(decision("reject")))
    assert not is_rejected("A", unknown(), marks_of(decision("reject", suggested="The")))


def test_two_rules_findings_about_one_value_are_decided_apart(tmp_path):
    decisions = [decision("reject", rule="years"), decision(rule="links", value="New")]
    entries = [each.model_dump(exclude_unset=True) for each in decisions]
    file = tmp_path / "decisions.json"
    file.write_text(json.dumps({"format": "reviewfleet-decisions", "version": 1, "decisions": entries}))
    assert read_all([file]) == decisions


@pytest.mark.parametrize("given", [{}, *({"value": value} for value in (None, "", " ", [], TEXT))])
def test_accepting_without_a_value_is_refused_and_other_fixes_go_on(given):
    empty, typo = decision(**given), decision(suggested="The rate in 2010")
    for plan in (plan_file(FILE, [empty, typo]), plan_unseen([empty, typo])):
        ((refused, why),) = plan.refusals
        assert refused is empty and "needs a value" in why and not plan.already_made
        assert json_patches(plan)[0]["patch"][-1]["value"] == "The rate in 2010"
    assert case_from({"note": TEXT}, TEXT, [empty]) is None


def test_the_curators_values_merge_with_other_rules_fixes():
    decisions = [
        decision(rule="years", value="Teh rate in 2015"),
        decision(rule="spelling", suggested="The rate in 2010"),
        decision(rule="missing", path="size", current=None, suggested=None, value=0),
    ]
    corrected = rewrite(FILE, plan_file(FILE, decisions))
    assert json.loads(corrected) == {"id": "A", "note": "The rate in 2015", "size": 0}
