"""What the spelling check makes of a record's structure, and of its catalogue."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewfleet.catalogue.index import build_index
from reviewfleet.checks import run_checks
from reviewfleet.checks.rule import Context
from reviewfleet.findings.edits import Edit, applied
from reviewfleet.records.record import as_record

FIXTURES = Path(__file__).parent / "fixtures"
PLACES = [
    f"{side} {place}" for side in ("north", "south", "east", "west") for place in ("pier", "bay", "quay")
]


def check(record, others=()):
    return run_checks(["spelling"], record, Context(build_index(map(as_record, [record, *others]))))


def fixes(record, others=()):
    return [
        (edit.wrong, edit.right, found.confidence) for found in check(record, others) for edit in found.edits
    ]


def fixture(name):
    return json.loads((FIXTURES / name).read_bytes())


def test_keywords_in_declared_languages_are_left_alone():
    assert check(fixture("ckan-fluent-short-keywords.json")) == []


def test_the_names_of_columns_are_left_alone():
    assert fixes(fixture("croissant-column-names.jsonld")) == [("populaton", "population", "sure")]


def test_prose_in_json_in_a_string_is_fixed_and_stays_json():
    findings = check(fixture("ckan-json-in-string-extras.json"))
    assert {finding.confidence for finding in findings} == {"sure"}
    assert [json.loads(finding.suggested) for finding in findings] == [
        {"en": "Resident population by ward", "fr": "Population résidente par quartier"},
        ["First line of the note.\nThe government collects it.\nother sources are listed.\tread the guide."],
        [{"text": "Counted by the local government each year"}],
        ["Environment and health", "Transport"],
    ]


@given(st.text('"\\\n/é😀 1', max_size=8), st.booleans())
def test_an_edit_in_held_json_lands_on_its_word_after_any_escapes(lead, escaped):
    def held(word):
        return json.dumps({lead: [lead, f"{lead} Paid by the local {word} each year"]}, ensure_ascii=escaped)

    [finding] = check({"extra": held("goverment")})
    assert finding.suggested == applied(finding.current, finding.edits) == held("government")


@pytest.mark.parametrize(
    "declare",
    [
        lambda code, text: {"title": {"@xml:lang": code, "#text": text}},
        lambda code, text: {"title": [{"@language": code, "@value": text}]},
        lambda code, text: {"@context": {"@language": code}, "title": text},
        lambda code, text: {"title": {code: text}},
        lambda code, text: {f"title_{code}": text},
        lambda code, text: {"titles": [{"language": code, "value": text}]},
        lambda code, text: {"extras": [{"key": f"title_{code}", "value": text}]},
    ],
)
def test_only_text_declared_as_another_language_is_left_alone(declare):
    assert fixes(declare("sv", "Local goverment")) == []
    assert fixes(declare("en", "Local goverment")) == [("goverment", "government", "sure")]


def test_english_prose_about_data_in_another_language_is_read():
    record = {"language": "fr", "notes": "The debts of the local goverment and its agencies"}
    assert fixes(record) == [("goverment", "government", "sure")]


@pytest.mark.parametrize(
    "record",
    [
        {"columns": ["goverment"]},
        {"schema": {"fields": [{"name": "Goverment debt"}]}},
        {"sector": {"enum": ["local goverment", "private"]}},
        {"extras": [{"key": "goverment", "value": "yes"}]},
        {"state": "notchecked"},
    ],
)
def test_names_in_the_data_and_codes_are_left_alone(record):
    assert check(record) == []


def test_a_value_that_many_records_have_is_a_code():
    record = {"state": "aproved"}
    assert fixes(record) == [("aproved", "approved", "sure")]
    assert fixes(record, [record] * 3) == []


@pytest.mark.parametrize("tags", [["ferries", "enviroment"], [{"name": "enviroment"}]])
def test_a_misspelt_tag_is_found_however_many_records_have_it(tags):
    assert fixes({"tags": tags}, [{"tags": tags}] * 5) == [("enviroment", "environment", "sure")]


def test_a_pasted_typo_has_one_vote_but_a_term_in_many_sentences_is_vocabulary():
    record = {"notes": "Boats wait at the harbur for the tide."}
    assert [fix[2] for fix in fixes(record, [record] * 40)] == ["sure"]
    sentences = [{"notes": f"The harbur {verb} the {place}."} for place in PLACES for verb in ("is", "has")]
    assert "sure" not in [fix[2] for fix in fixes(record, sentences)]


def test_a_catalogues_own_term_corrects_a_slip_and_is_counted_as_evidence():
    record = {"notes": "Readings of the tidalgarph at the pier."}
    assert check(record) == []
    [finding] = check(record, [{"notes": f"The tidalgraph is at the {place}."} for place in PLACES])
    assert (finding.rule, finding.confidence) == ("misspelt_word", "sure")
    assert finding.edits == (Edit(16, 26, "tidalgarph", "tidalgraph"),)
    assert [fact.text for fact in finding.evidence] == [
        "The catalogue has 'tidalgraph' in 12 different sentences, and 'tidalgarph' in 1."
    ]


def test_sure_and_possible_edits_of_one_field_are_separate_findings():
    findings = check({"notes": 'The goverment calls it the "intervew" stage of the anual survey.'})
    assert {finding.confidence: finding.suggested for finding in findings} == {
        "sure": 'The government calls it the "intervew" stage of the annual survey.',
        "possible": 'The goverment calls it the "interview" stage of the anual survey.',
    }


@pytest.mark.parametrize("word", ["onsite", "onfarm", "healthcare", "co-ordinated", "digitised", "programme"])
def test_a_matter_of_style_is_never_sure(word):
    assert "sure" not in [fix[2] for fix in fixes({"notes": f"The {word} sensors of the ferry"})]


def test_a_word_that_a_link_uses_as_a_name_is_not_sure_but_a_slug_proves_nothing():
    notes = "Made with the plannr package for ferries"
    assert fixes({"notes": notes})[0][2] == "sure"
    assert fixes({"notes": notes, "url": "https://example.org/plannr"})[0][2] == "possible"
    assert fixes({"notes": notes, "url": "https://example.org/the-plannr-package"})[0][2] == "sure"


def test_a_phrase_of_the_record_explains_a_capital():
    record = {"unit": "degrees Farenheit", "notes": "The water is measured in degrees Fahrenheit."}
    assert fixes(record) == [("Farenheit", "Fahrenheit", "sure")]


def test_each_rule_has_its_own_finding():
    findings = check({"notes": "See the the goverment list at htps://example.org"})
    assert [(finding.rule, finding.edits) for finding in findings] == [
        ("misspelt_word", (Edit(12, 21, "goverment", "government"),)),
        ("repeated_words", (Edit(4, 11, "the the", "the"),)),
        ("mistyped_scheme", (Edit(30, 37, "htps://", "https://"),)),
    ]
