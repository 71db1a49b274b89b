"""A record reviewed among its catalogue: the index, the critic's doubts and tools, and house rules."""

import json

import pytest

from reviewfleet import ConfigError
from scripted import Failure, Reply
from team import RESULT, events, finding, listed, play, playing, record, reported, speaker, turns

CHECKS = "checks.yml"


def catalogue(count=60):
    return [record(number, unit="millimetres", schedule="Fortnightly") for number in range(count)]


def odd_one():
    return record(99, unit="millimetres", schedule="Fortnighly")


def summary(job):
    return [(each["rule"], *each["suggested_metadata"].items(), each["fix"]) for each in job.wait_sync(60)]


def test_the_critic_sees_the_catalogues_evidence_and_looks_further_through_the_gate(new_client, model):
    calls = [
        ("catalogue_values", {"path": "schedule"}),
        ("catalogue_siblings", {}),
        ("catalogue_word", {"word": "Rainfall"}),
    ]
    model.script = playing(critic=(Reply(tool_calls=calls),))
    job = new_client().submit_many([odd_one(), *catalogue()])[0]
    assert [found["suggested_metadata"] for found in job.wait_sync(60)] == [{"schedule": "Fortnightly"}]
    first, second = (request for request in model.requests if speaker(request) == "critic")
    assert "60" in first.text.partition("Evidence")[2]
    values, siblings, word = second.tool_results
    assert (
        "Fortnightly" in values
        and len(json.loads(siblings)["records"]) == 4
        and json.loads(word)["texts"] == 1
    )
    assert [event["rule"] for event in events(job, "verdict") if event["allowed"]] == [
        "catalogue look-ups"
    ] * 3


def test_a_lone_record_is_offered_no_catalogue(review, model):
    assert review(record()).result == RESULT and not any(request.tools for request in model.requests)


@pytest.mark.parametrize(
    "message", ["registry/small does not support tools", '"auto" tool choice requires a parser']
)
def test_a_model_without_tools_still_reviews_a_catalogue(new_client, model, message):
    model.script = lambda request: Failure(400, message) if request.tools else play(request)
    client = new_client()
    for number in (1, 2):
        assert client.submit_many([record(number), record(9, unit="millimetres")])[0].wait_sync(60) == RESULT
    assert sum(bool(request.tools) for request in model.requests) == 1


def test_a_changed_catalogue_pays_only_for_what_changed(new_client, model):
    def review_all(records):
        model.requests.clear()
        jobs = client.submit_many(records)
        return [job for job in jobs if job.wait_sync(60)], sorted(turns(model))

    client = new_client()
    review_all([odd_one(), *catalogue()])
    (job,), paid = review_all([odd_one(), *catalogue(61)])
    assert paid == ["primary", "secondary"] and job.reused_from and "61" in str(job.result[0]["evidence"])


@pytest.mark.parametrize(("fix", "suggested"), [("guess", "millimetres"), ("unknown", "kilograms")])
def test_a_real_error_with_a_doubtful_fix_stays_and_shows_the_other_field(review, model, fix, suggested):
    model.script = playing(
        critic={"drop": [], "keep": [], "doubt": [{"id": 1, "fix": fix, "conflicts_with": "name"}]}
    )
    (found,) = review(record()).result
    assert (found["fix"], found["suggested_metadata"], found["issue_severity"]) == (
        fix,
        {"unit": suggested},
        4,
    )
    assert found["evidence"] == [
        {"text": "name says: Rainfall in millimetres", "path": "name", "records": []}
    ]


@pytest.mark.parametrize(
    "proposal",
    [finding(suggested=None), finding(suggested=""), finding(suggested="kilograms", fix="unknown")],
)
def test_an_error_with_no_known_fix_never_erases_its_field(review, model, proposal):
    model.script = playing(primary=[proposal])
    assert review(record()).result == [
        reported(fix="unknown", edits=[], suggested_metadata={"unit": "kilograms"})
    ]
    assert "suggested" not in listed(model.requests[2])[0]


def test_house_rules_add_words_and_turn_rules_on_and_off_by_field(fleet, new_client):
    data = {
        "title": "The goverment and the enviroment",
        "notes": "The goverment collects it.",
        "owner": "TODO",
    }
    fleet.write("words.txt", "enviroment  # the name of a product\n")
    fleet.write(
        "reviewfleet.yml", "words: words.txt\nrules:\n  placeholder: on\n  misspelt_word: {except: [notes]}\n"
    )
    assert summary(new_client().submit(data, CHECKS)) == [
        ("misspelt_word", ("title", "The government and the enviroment"), "exact"),
        ("placeholder", ("owner", "TODO"), "unknown"),
    ]
    fleet.configure(rules={"spelling": False, "validity": {"only": ["title"]}})
    assert summary(new_client().submit(data, CHECKS)) == []


def test_a_schemas_violations_become_findings(fleet, new_client):
    properties = {
        "cycle": {"enum": ["Weekly", "Monthly"]},
        "sizes": {"items": {"type": "integer"}},
        "owner": {},
    }
    fleet.write(
        "schema.json", {"properties": properties, "required": ["owner"], "additionalProperties": False}
    )
    fleet.configure(schema="schema.json")
    job = new_client().submit({"cycle": "Month", "sizes": [1, "two"], "extra": "x"}, CHECKS)
    assert sorted(summary(job), key=str) == [
        ("schema_violation", ("cycle", "Monthly"), "guess"),
        ("schema_violation", ("extra", "x"), "unknown"),
        ("schema_violation", ("owner", None), "unknown"),
        ("schema_violation", ("sizes[1]", "two"), "unknown"),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            "lease: 5\nrules: {placeholdr: off}",
            "line 2: rules: unknown rule 'placeholdr' .did you mean 'placeholder'",
        ),
        ("rules: {placeholder: maybe}", "write on, off"),
        ("schema: {type: thing}", "not a JSON Schema"),
        ("schema: nothing.json", "nothing.json"),
    ],
)
def test_a_bad_house_rule_is_refused_before_anything_runs(fleet, new_client, settings, message):
    fleet.write("reviewfleet.yml", settings)
    with pytest.raises(ConfigError, match=message):
        new_client()


def test_a_large_records_edits_are_placed_in_the_whole_value(fleet, new_client):
    fleet.configure(part_size=1000)
    text = " ".join(f"Gauge {number} is read at dawn." for number in range(150)) + " The goverment pays."
    (found,) = new_client().submit({"notes": text}, CHECKS).wait_sync(60)
    (edit,) = found["edits"]
    assert text[edit["start"] : edit["end"]] == edit["wrong"] == "goverment"
