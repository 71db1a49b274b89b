"""The checks go on in wide and varied catalogues, and say what they pass over."""

import json
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase

import pytest

from reviewfleet.catalogue import agreements, fields
from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.checks import run_checks
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.rule import Context
from reviewfleet.checks.unchecked import unchecked
from reviewfleet.records.record import as_record

FIXTURES = Path(__file__).parent / "fixtures"
CHECKS = ["spelling", "consistency", "catalogue"]
NAMES = ["".join(letters) for letters in islice(product(ascii_lowercase, repeat=3), 700)]
ENGLISH = "The table lists all of the cycle paths in the town."


def messages(*records, **house):
    own = [as_record(each) for each in records]
    return unchecked(own, build_index(own), HouseRules(**house), CHECKS)


def found(odd, records):
    index = Index.model_validate_json(build_index(map(as_record, [*records, odd])).model_dump_json())
    return [(each.rule, each.path) for each in run_checks(CHECKS[1:], odd, Context(index))]


@pytest.mark.parametrize(
    "record",
    [
        {"title": "Cykelvägar i staden och på landet"},
        {"notes": "Aquest conjunt de dades conté tots els carrils bici de la ciutat."},
        {"notes": "Mae'r set ddata hon yn cynnwys holl lwybrau beicio'r dref bob blwyddyn."},
        {"notes": "Набор данных содержит все велосипедные дорожки города."},
        {"title": "市内の自転車道の一覧"},
        {"notes": f"{ENGLISH} Tabellen visar alla cykelvägar i staden och på landet."},
        {"notes": ENGLISH, "title_sv": "Cykelvägar"},
        {"notes": ENGLISH, "label": {"@xml:lang": "sv", "#text": "Cykelvägar i staden"}},
        {"language": "sv", "title": "Cykelvägar"},
    ],
)
def test_text_in_another_language_is_named(record):
    [message] = messages(record)
    assert message.startswith("Spelling was not checked in 1 text of 1 record")


@pytest.mark.parametrize(
    "record",
    [
        {
            "title": "Cycle paths",
            "publisher": "Institut national de la statistique et des études économiques",
        },
        {"title": "Rainfall in Santiago de Compostela and São José dos Campos"},
        {"title": "Côte d'Ivoire", "notes": "Tonnes per capita, per annum"},
        {"title": "Betula pendula", "notes": "Quercus robur, Fagus sylvatica, Alnus glutinosa, Salix alba"},
        {"notes": "Made by José García, Jürgen Müller, Ana da Silva and Piet van der Berg."},
        {
            "title": "Teh anual goverment reprot",
            "notes": "Teh anual reprot of teh local goverment on its debt.",
        },
        {"title": "Geospatial orthoimagery basemap", "tags": ["lidar dtm dsm", "ndvi evi"]},
        {"title": "Cycle paths", "language": "en", "source_id": "CP 12", "link_de": "https://example.org/de"},
        {"title": "Cycle paths of the town", "language": "Python"},
        {"title": "Cycle paths", "snippet": {"language": "sql", "text": "select name from paths"}},
    ],
)
def test_english_draws_no_message(record):
    assert messages(record) == []


def test_no_message_is_about_what_the_curator_left_out():
    record = {"title": "Cykelvägar i staden och på landet"}
    assert messages(record, rules={"spelling": False}) == []
    assert messages(record, rules={"misspelt_word": {"except": ["title"]}}) == []


@pytest.mark.parametrize("command", ["check", "review"])
def test_the_commands_say_what_was_not_checked(local, command):
    local.configure(schema={"properties": {"id": {"format": "doi"}}})
    wide = [dict.fromkeys(NAMES[:101], f"Pier {number}") for number in range(5)]
    text = "Tabellen visar alla cykelvägar i staden och på landet."
    swedish = local.write("swedish.json", {"id": "cykel", "title": text, "description": text})
    ran = local.run(command, swedish, local.write("wide.json", wide))
    assert "They are in 'title', 'description'. The first is cykel: title." in ran.err
    assert "not checked: the format 'doi'." in ran.err
    assert f"New groups start at '{NAMES[100]}'." in ran.err


def test_the_last_of_many_fields_is_checked():
    usual = dict.fromkeys(NAMES[:520], 1) | {"cycle": "Twice weekly"}
    assert found(usual | {"cycle": "Twice-weekly"}, [usual] * 20) == [("rare_variant", "cycle")]


def test_the_rarest_of_many_usual_values_is_known():
    records = [{"tags": [f"Pier {name}" for name in NAMES]}] * 6 + [{"tags": ["Old harbour"]}] * 5
    assert found({"tags": ["Old harbuor"]}, records) == [("rare_variant", "tags[0]")]


def test_long_keys_that_open_alike_are_different_fields():
    first, second = ("How often do you " * 10 + verb for verb in ("walk", "swim"))
    assert len(build_index([as_record({first: 1, second: 2})] * 2).fields.by_name) == 2


def pier(number):
    return {"code": f"P{number}", "page": f"https://example.org/p{number}"}


def test_late_fields_of_a_wide_record_are_compared():
    records = [dict.fromkeys(NAMES[:150], "x") | pier(number) for number in range(40)]
    assert found(records[0] | pier(41) | {"code": "P99"}, records) == [("field_disagreement", "page")]


def test_fields_that_were_never_compared_are_not_taken_to_agree():
    record = {"births": "per 1,000"} | dict.fromkeys(NAMES[:150], "x") | {"thefts": "per 100,000"}
    assert found(record, [record] * 6) == []


def test_the_last_of_many_sorts_of_object_is_compared():
    records = [{name: pier(number) for name in NAMES[:25]} for number in range(40)]
    odd = {name: pier(41) for name in NAMES[:24]} | {NAMES[24]: pier(41) | {"code": "P99"}}
    assert found(odd, records) == [("field_disagreement", f"{NAMES[24]}.page")]


def test_fields_that_the_sample_misses_are_compared(monkeypatch):
    monkeypatch.setattr(agreements, "SAMPLE", 20)
    records = [{"a": "x", "b": "y"}] * 300 + [pier(number) for number in range(40)]
    assert found(pier(41) | {"code": "P99"}, records) == [("field_disagreement", "page")]


def test_values_that_the_index_has_no_room_for_are_owned_up_to(monkeypatch):
    monkeypatch.setattr(fields, "MAX_BYTES", 1000)
    records = [{"cycle": "Weekly", "tags": NAMES}] * 3
    [message] = messages(*records)
    assert "all the repeated values of 'tags'." in message
    kept = build_index(map(as_record, records)).fields.by_name
    assert (len(kept["cycle"].usual), len(kept["tags"].usual)) == (1, 75)


def test_an_index_of_the_last_release_still_serves():
    stored = (FIXTURES / "index-format-1.json").read_text()
    assert json.loads(stored)["format"] == 1
    odd = {"id": "P50", "title": "Premises in 2050", "source": "Register of 2051", "cycle": "Twice-weekly"}
    findings = run_checks(CHECKS, odd, Context(Index.model_validate_json(stored)))
    assert {"quantity_mismatch", "rare_variant"} <= {each.rule for each in findings}
