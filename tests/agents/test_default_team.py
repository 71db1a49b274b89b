"""The bundled team, on a real runtime and the real OpenAI SDK."""

import json

import pytest
import yaml

from reviewfleet.agents.assets import DEFAULT_MANIFEST, bundled_folder
from scripted import Reply
from team import ORDER, RESULT, finding, listed, playing, record, speaker


def asked(model, name):
    return [request for request in model.requests if speaker(request) == name]


def dropped(job):
    return [(event["agent"], event["reason"]) for event in job.trail if event["event"] == "dropped"]


def test_five_agents_take_one_turn_each_in_order(review, model):
    job = review(record())
    assert job.result == RESULT
    assert [speaker(request) for request in model.requests] == ORDER
    assert all(request.schema for request in model.requests)
    assert job.usage["calls"] == 5
    assert not job.partial


def test_each_agent_is_sent_only_what_it_needs(review, model):
    review(record(notes="Gauges are read at dawn."))
    primary, secondary, critic, categorizer, scorer = model.requests
    assert primary.text == secondary.text
    assert "The unit is wrong" not in secondary.text
    assert "at dawn" in critic.text and "The unit is wrong" in critic.text
    assert "at dawn" not in categorizer.text + scorer.text


def test_a_clean_record_costs_two_calls(review, model):
    assert review(record(unit="millimetres")).result == []
    assert [speaker(request) for request in model.requests] == ["primary", "secondary"]


def test_the_critic_merges_detectors_and_checks(review, model):
    doubtful = finding("name", "Rainfall", "Snowfall")
    model.script = playing(
        secondary=[finding(), doubtful],
        critic=lambda request: {"keep": [1, 2], "drop": [{"id": 3, "reason": "no evidence"}]},
    )
    job = review(record(notes="The goverment collects the data."))
    assert [shown["path"] for shown in listed(asked(model, "critic")[0])] == ["notes", "unit", "name"]
    assert [list(found["current_metadata"]) for found in job.result] == [["notes"], ["unit"]]
    assert dropped(job) == [("secondary", "duplicate of a finding from primary"), ("critic", "no evidence")]


def test_findings_are_ranked_by_severity(review, model):
    model.script = playing(
        secondary=[finding("name", "Rainfall", "Snowfall")],
        severity_scorer={"1": 2, "2": "critical"},
    )
    assert [found["issue_severity"] for found in review(record()).result] == [5, 2]


def test_every_agent_may_answer_with_a_full_array(review, model):
    model.script = playing(
        secondary=[finding("name", "Rainfall", "Snowfall")],
        critic=[finding()],
        categorizer=[finding(issue_category="Inconsistency / Conflict")],
        severity_scorer=json.dumps(RESULT) + "\nTERMINATE",
    )
    assert review(record()).result == RESULT


def test_untrustworthy_findings_are_dropped_and_counted(review, model, fleet):
    invented = [finding("nowhere.at.all"), finding(current="tonnes"), finding(suggested="kilograms")]
    model.script = playing(primary=invented)
    job = review(record())
    assert job.result == []
    assert [agent for agent, _ in dropped(job)] == ["primary"] * 3
    assert job._view().dropped == 3


def test_a_fragment_is_widened_to_the_whole_value(review, model):
    model.script = playing(primary=[finding("name", "millimetres", "inches")])
    assert review(record()).result[0]["suggested_metadata"] == {"name": "Rainfall in inches"}


EXCLUDED = {
    "capitalisation": finding("unit", "kilograms", "Kilograms"),
    "proj_idno": finding("proj_idno", "P-1", "P-one"),
}


@pytest.mark.parametrize("name", EXCLUDED)
def test_an_exclusion_holds_until_it_is_taken_out_of_the_manifest(review, model, name):
    model.script = playing(primary=[EXCLUDED[name]])
    job = review(record(proj_idno="P-1"))
    # A field that was not sent can't have been quoted.
    by = "primary" if name == "proj_idno" else "critic"
    assert job.result == [] and [agent for agent, _ in dropped(job)] == [by]
    assert not asked(model, "critic")

    manifest = yaml.safe_load((bundled_folder() / DEFAULT_MANIFEST).read_text())
    manifest["exclusions"] = {
        key: [n for n in names if n != name] for key, names in manifest["exclusions"].items()
    }
    assert len(review(record(proj_idno="P-1"), manifest).result) == 1
    assert name not in asked(model, "critic")[0].text.split("The record")[0]


def test_an_excluded_finding_after_the_critic_gets_severity_one(review, model):
    category = {"issue_category": "Typo / Language"}
    model.script = playing(categorizer=[finding(**category), EXCLUDED["capitalisation"] | category])
    assert [found["issue_severity"] for found in review(record(proj_idno="P-1")).result] == [4, 1]


@pytest.mark.parametrize("name", ORDER)
def test_an_unreadable_reply_is_asked_for_once_more(review, model, name):
    model.script = playing(**{name: ("Let me think about that.",)})
    assert review(record()).result == RESULT
    assert len(asked(model, name)) == 2


@pytest.mark.parametrize("name", ORDER)
def test_two_unreadable_replies_fail_the_job(review, model, name):
    model.script = playing(**{name: "I would rather not."})
    job = review(record())
    assert (job.status, job.result) == ("failed", None)
    assert name in job.error
    assert len(asked(model, name)) == 2


def test_a_reply_that_stays_cut_off_gives_a_partial_result(review, model):
    model.script = playing(primary=Reply(f'[{json.dumps(finding())}, {{"detected_iss', finish="length"))
    job = review(record())
    assert job.result == RESULT
    assert job.partial and "cut off" in job.notes[0]


@pytest.mark.parametrize(
    "ruling",
    [
        '{"keep": [9]}',
        [{"detected_issue": "typo"}],
        [{"id": 1, "verdict": "hm"}],
        '{"drop": [], "keep": []}',
        '{"drop": [], "keep": [1, ',
    ],
)
def test_a_ruling_that_rules_on_nothing_never_makes_a_record_clean(review, model, ruling):
    model.script = playing(critic=ruling)
    assert review(record()).status == "failed"


def test_an_invalid_category_is_asked_for_again_and_then_dropped(review, model):
    model.script = playing(categorizer=[{"id": 1, "issue_category": "Bad vibes"}])
    job = review(record())
    assert job.result == [] and "Bad vibes" in dropped(job)[0][1]
    assert len(asked(model, "categorizer")) == 2


def test_an_annotator_that_skips_a_finding_makes_the_result_partial(review, model):
    model.script = playing(
        secondary=[finding("name", "Rainfall", "Snowfall")], severity_scorer=[{"id": 2, "issue_severity": 3}]
    )
    job = review(record())
    assert [found["issue_severity"] for found in job.result] == [3, None]
    assert job.partial


def test_an_early_terminate_still_gives_filtered_and_scored_findings(review, model):
    model.script = playing(primary=json.dumps([finding()]) + "\nTERMINATE")
    job = review(record())
    assert job.result == RESULT and job.partial
    assert not asked(model, "secondary")


@pytest.mark.parametrize("manifest", ["single_pass_agent_manifest.yml", "typo_agent_manifest.yml"])
def test_one_agent_manifests_make_one_call_and_apply_their_exclusions(review, model, manifest):
    model.script = lambda request: [*RESULT, EXCLUDED["proj_idno"]]
    assert review(record(), manifest).result == RESULT
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Start with an empty list:\n[]\nNow the name, which has a typo that", finish="length"),
        {"keywords": []},
        {"findings": [], "message": "rate limit exceeded"},
        "No metadata was provided. Please send the record.\n\n[]",
        "I don't have access to the record.\n[]",
        [{"detected_issue": "A typo.", "field": "name", "fix": "Rain"}],
    ],
)
def test_a_review_that_did_not_happen_is_not_a_clean_record(review, model, reply):
    model.script = playing(primary=reply)
    assert review(record()).status == "failed"


@pytest.mark.parametrize(
    "verdict", [{"decision": "drop"}, {"verdict": "REJECT"}, {"keep": False}, {"drop": True}]
)
def test_a_critics_no_is_understood_however_it_is_put(review, model, verdict):
    model.script = playing(critic=[{"id": 1, **verdict}])
    assert review(record()).result == []
