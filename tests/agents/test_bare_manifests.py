"""Manifests with only names and system messages, as ai4data's are."""

import json

from team import RESULT, bare, finding, playing, record, speaker


def speakers(model):
    return [speaker(request) for request in model.requests]


def test_the_result_is_the_last_turns_json_and_agents_see_the_conversation(review, model):
    model.script = playing(first="The unit looks odd.", second=RESULT)
    assert review(record(), bare("first", "second")).result == RESULT
    assert speakers(model) == ["first", "second"]
    assert "The unit looks odd." in model.requests[1].text


def test_the_task_states_the_standard_schema(review, model):
    review(record(), {"agents_manifest": [{"name": "only", "system_message": "Use the standard schema."}]})
    for word in ("standard schema", "detected_issue", "suggested_metadata", "Ambiguity / Unclear"):
        assert word in model.requests[0].text


def test_an_agents_terminate_ends_the_run(review, model):
    model.script = playing(first=json.dumps(RESULT) + "\nTERMINATE")
    assert review(record(), bare("first", "second")).result == RESULT
    assert speakers(model) == ["first"]


def test_terminate_in_the_record_or_a_finding_does_not(review, model):
    quoting = [finding("notes", "TERMINATE", "Ends")]
    model.script = playing(first=quoting, second=quoting)
    assert len(review(record(notes="TERMINATE"), bare("first", "second")).result) == 1
    assert speakers(model) == ["first", "second"]


def test_a_bare_terminate_leaves_the_turn_before_as_the_result(review, model):
    model.script = playing(first=RESULT, second="TERMINATE")
    assert review(record(), bare("first", "second")).result == RESULT


def test_a_last_turn_without_json_is_asked_again_and_then_fails(review, model):
    model.script = playing(only=("Looks wrong to me.", RESULT))
    assert review(record(), bare("only")).result == RESULT
    model.script = playing(only="Looks fine to me.")
    job = review(record(2), bare("only"))
    assert job.status == "failed" and "only gave no usable reply" in job.error


def test_no_exclusions_are_applied_unless_declared_and_missing_grades_are_null(review, model):
    model.script = playing(only=[finding("idno", "REC-1", "rec-1")])
    (found,) = review(record(), bare("only")).result
    assert (found["issue_category"], found["issue_severity"]) == (None, None)


def test_output_json_returns_the_last_agents_json_as_it_is(review, model):
    model.script = playing(only='Here:\n```json\n{"grade": "B", "reasons": []}\n```')
    assert review(record(), bare("only", output="json")).result == {"grade": "B", "reasons": []}
    assert "detected_issue" not in model.requests[0].text


def test_findings_of_checks_are_kept_when_no_filter_rules_on_them(review, model):
    assert (
        len(review(record(notes="The goverment collects it."), bare("only", checks=["spelling"])).result) == 1
    )


def test_a_refusal_fails_a_team_whose_only_searcher_has_no_role(review, model):
    manifest = bare("talker", "grader")
    manifest["agents_manifest"][1]["role"] = "annotate"
    model.script = playing(talker="I cannot help with that.")
    assert review(record(), manifest).status == "failed"
