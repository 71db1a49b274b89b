"""A number that differs between translations is found, and another way to write the same one is not."""

import random

import pytest

from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.catalogue.packs import plan_packs
from reviewfleet.checks import RULES
from reviewfleet.checks.rule import Context
from reviewfleet.records.languages.numbers import differences
from reviewfleet.records.record import Record, Source

GERMAN, ENGLISH = "Die Zahl der Bäume im Jahr 2021", "The number of trees in 2012"


def found(record, context=None):
    return [
        (each.path, each.sure) for each in RULES["translation_mismatch"].find(record, context or Context())
    ]


def in_file(file, text):
    return Record({"title": text}, text, Source(file))


@pytest.mark.parametrize(
    ("record", "path"),
    [
        ({"title": {"de": GERMAN, "en": ENGLISH}}, "title.en"),
        ({"title_de": GERMAN, "title_en": ENGLISH}, "title_en"),
        ({"title_en": ENGLISH, "title": GERMAN}, "title_en"),
        ({"de": {"title": GERMAN}, "en": {"title": ENGLISH}}, "en.title"),
        ({"title": [{"@lang": "de", "#text": GERMAN}, {"@lang": "en", "#text": ENGLISH}]}, "title[1].#text"),
        (
            {"title": [{"@language": "de", "@value": GERMAN}, {"@language": "en", "@value": ENGLISH}]},
            "title[1].@value",
        ),
    ],
)
def test_translations_in_one_record_are_compared(record, path):
    assert found(record) == [(path, True)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1.000,5 Tonnen je 100 000 Personen", "1,000.5 tonnes per 100,000 people"),
        ("Stand vom 20.10.2022", "As of October 20th, 2022"),
        ("Stand vom 03.04.2022", "As of 2022/04/03"),
        ("Kinder unter fünf Jahren", "Children under 5"),
        ("Plus de 25 ans au XXIe siècle", "Over twenty-five in the 21st century"),
        ("Es sind 1,5 Mrd. Euro", "It is 1,500 million euros"),
        ("Son 2 mil millones de euros", "It is 2 billion euros"),
        ("Von 3 bis 5 Millionen", "From 3 million to 5 million"),
        ("Schuljahr 2019/20 ab 14 Uhr", "School year 2019/2020 from 2 pm"),
        ("CO₂ je m², siehe https://example.org/de/7", "CO2 per m2, see https://example.org/en/8"),
    ],
)
def test_another_way_to_write_a_number_is_no_difference(one, other):
    assert differences(one, other) == ([], [])


@pytest.mark.parametrize(
    ("german", "english", "is_sure"),
    [
        ("Es sind 2 Billionen Euro", "It is 2 billion euros", True),
        ("Anteil von 2,5 Prozent", "Share of 25 per cent", True),
        ("Von 2010 bis 2020, Basis 2010", "From 2010 to 2020, base 2015", True),
        ("Fälle je 100 Personen", "Rate of cases", False),
    ],
)
def test_a_changed_number_is_sure_and_a_lacking_one_is_possible(german, english, is_sure):
    assert found({"de": german, "en": english}) == [("en", is_sure)]


def test_the_items_of_lists_are_not_paired():
    assert found({"tags": {"de": ["Wahl 2021", "Zensus 2011"], "en": ["Census 2011", "Election 2021"]}}) == []


@pytest.mark.parametrize("files", [("a/x.md", "a/en/x.md"), ("de/x.md", "en/x.md"), ("x.de.md", "x.en.md")])
def test_twin_files_are_compared_and_packed_together(files):
    records = [in_file(files[0], GERMAN), in_file("y.md", "Mittel"), in_file(files[1], ENGLISH)]
    context = Context(Index.model_validate_json(build_index(records).model_dump_json()))
    assert [found(each.data, context) for each in records] == [[], [], [("title", True)]]
    assert list(plan_packs(dict(enumerate(records)), range(3), most=2, size=1000)) == [[0, 2], [1]]


def test_folders_of_countries_hold_no_translations():
    records = [in_file("de/x.md", ENGLISH), in_file("fr/x.md", "The number of trees in 2015")]
    assert found(records[1].data, Context(build_index(records))) == []


def test_any_text_agrees_with_itself_and_none_raises():
    dice, pieces = random.Random(1), [*"0123456789..,,  '-/", "000", " Mio", " mil ", "XIV", " two", "²", "٣"]
    for _ in range(500):
        one, other = ("".join(dice.choices(pieces, k=15)) for _ in range(2))
        assert differences(one, one) == ([], [])
        assert differences(one, other) == differences(other, one)[::-1]
