import json
from pathlib import Path
from random import Random
from runpy import run_path

import pytest

from reviewfleet.checks.json_schema.compiled import compiled
from reviewfleet.checks.json_schema.files import problem_in
from reviewfleet.checks.json_schema.validator import by_library
from reviewfleet.checks.profiles.registry import PROFILES, load_profile
from reviewfleet.errors import ConfigError

BENCH = Path(__file__).parents[2] / "bench" / "standards"
EXAMPLES, mutated = run_path(BENCH / "examples.py"), run_path(BENCH / "mutations.py")["mutated"]
LEAST, FULL = EXAMPLES["DATACITE"]
DATASET = {
    "title": "Tides",
    "description": "By the hour.",
    "keyword": ["sea"],
    "modified": "2024-03-31",
    "publisher": {"name": "Harbour office"},
    "contactPoint": {"fn": "Desk", "hasEmail": "mailto:desk@example.org"},
    "identifier": "tides",
    "accessLevel": "public",
    "bureauCode": ["015:11"],
    "programCode": ["015:001"],
}
COLLECTION = {
    "type": "Collection",
    "stac_version": "1.0.0",
    "id": "tides",
    "description": "By the hour.",
    "license": "various",
    "links": [],
    "extent": {
        "spatial": {"bbox": [[0, 0, 1, 1]]},
        "temporal": {"interval": [["2020-01-01T00:00:00Z", None]]},
    },
}


def fixes(found):
    return {path: (each.fix, each.suggestion and each.suggested) for path, each in found.items()}


@pytest.mark.parametrize(
    ("key", "value", "fix"),
    [
        ("accessLevel", "Public", ("exact", "public")),
        ("accessLevel", "private", ("unknown", None)),
        ("accrualPeriodicity", "Annual", ("guess", "R/P1Y")),
        ("modified", "31/03/2024", ("guess", "2024-03-31")),
        ("modified", "04/03/2024", ("unknown", None)),
        ("keyword", "sea, tide", ("guess", ["sea", "tide"])),
        ("bureauCode", "15", ("unknown", None)),
        ("publisher", "Harbour office", ("guess", {"name": "Harbour office"})),
        ("dataQuality", "true", ("exact", True)),
    ],
)
def test_a_fix_is_exact_only_if_it_says_the_same(hold, key, value, fix):
    assert fixes(hold("dcat-us", DATASET | {key: value})) == {key: fix}


def test_a_date_s_fix_can_t_be_accepted_in_part(hold):
    [edit] = hold("dcat-us", DATASET | {"modified": "31.01.2020"})["modified"].edits
    assert (edit.wrong, edit.right) == ("31.01.2020", "2020-01-31")


def test_a_catalogue_is_held_to_the_standard_once_and_each_dataset_by_itself(hold):
    broken = DATASET | {"distribution": [{}, {"downloadURL": "https://example.org/a.csv"}]}
    found = hold(
        "dcat-us", {"conformsTo": "https://project-open-data.cio.gov/v1.0", "dataset": [DATASET, broken]}
    )
    assert list(found) == ["@catalog.conformsTo", "distribution[1].mediaType"]
    assert found["@catalog.conformsTo"].line == 2
    assert found["distribution[1].mediaType"].issue == (
        "DCAT-US requires 'distribution.mediaType' wherever there is 'downloadURL'."
    )


def test_stac_goes_by_version_and_by_type(hold):
    newer = COLLECTION | {"stac_version": "1.1.0"}
    assert hold("stac", COLLECTION) == hold("stac", newer | {"license": "MIT OR Apache-2.0"}) == {}
    assert list(hold("stac", COLLECTION | {"license": "MIT OR Apache-2.0"})) == ["license"]
    assert list(hold("stac", COLLECTION, advice=True)) == ["summaries"]
    assert set(hold("stac", newer, advice=True)) == {"summaries", "license"}
    assert list(hold("stac", {"type": "Catalog", "stac_version": "1.0.0", "id": "a", "links": []})) == [
        "description"
    ]
    item = {
        "type": "Feature",
        "stac_version": "1.1.0",
        "id": "a",
        "links": [],
        "geometry": None,
        "properties": {},
    }
    found = hold("stac", item | {"assets": {"one": {}, "other": {}}})
    assert set(found) == {"properties.datetime", "assets.one.href", "assets.other.href"}
    assert found["assets.one.href"].issue == found["assets.other.href"].issue


def test_datacite_s_api_may_write_what_flat_json_may_not(hold):
    loose = FULL | {"publisher": "Harbour office", "publicationYear": 2024, "version": None, "xml": "PD94"}
    assert set(hold("datacite", loose)) == {"publisher", "publicationYear", "version", "xml"}
    assert hold("datacite", {"data": {"id": "10.1234/tides", "attributes": loose}}) == {}
    assert list(hold("datacite", {"id": "a", "attributes": loose | {"titles": None}})) == [
        "attributes.titles"
    ]


def test_datacite_xml_is_held_at_its_own_elements(hold):
    xml = """<resource><identifier identifierType="DOI">doi:10.1234/a</identifier>
    <creators><creator><creatorName>A</creatorName></creator><creator><givenName>B</givenName></creator></creators>
    <titles><title>Tides</title></titles><publisher/><publicationYear>24</publicationYear>
    <resourceType resourceTypeGeneral="dataset"/><dates><date>2024</date></dates></resource>"""
    assert fixes(hold("datacite", xml, "xml")) == {
        "identifier.#text": ("exact", "10.1234/a"),
        "creators.creator[1].creatorName": ("unknown", None),
        "publisher": ("unknown", None),
        "publicationYear": ("unknown", None),
        "resourceType.@resourceTypeGeneral": ("exact", "Dataset"),
        "dates.date.@dateType": ("unknown", None),
    }


def test_the_world_bank_s_records_may_have_nulls_but_not_where_a_value_is_required(hold):
    study = {"title_statement": {"idno": "a", "title": None, "sub_title": None}, "study_info": {}}
    assert set(hold("worldbank", {"metadata": {"study_desc": study, "published": "1"}})) == {
        "metadata.study_desc.title_statement.title",
        "metadata.study_desc.study_info.nation",
    }


@pytest.mark.parametrize("name", PROFILES)
def test_a_record_of_another_kind_gets_one_finding(hold, name):
    [finding] = hold(
        name, {"name": "tides", "title": "Tides", "notes": "By the hour.", "resources": []}
    ).values()
    assert "can't be applied to this record" in finding.issue


def test_a_user_s_schema_is_followed_into_the_alternative_that_fits(hold, tmp_path):
    files = {"anyOf": [{"type": "array", "items": {"required": ["url"]}}, {"type": "null"}]}
    size = {"oneOf": [{"type": "integer"}, {"type": "boolean"}]}
    (tmp_path / "own.json").write_text(json.dumps({"properties": {"files": files, "size": size}}))
    found = hold(str(tmp_path / "own.json"), {"files": [{"url": "a"}, {}], "size": "big"})
    assert {path: each.issue for path, each in found.items()} == {
        "files[1].url": "own.json requires 'files.url'.",
        "size": "own.json wants 'size' to be a whole number, or be true or false.",
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("dcat", None, "did you mean 'dcat-"),
        ("gone.json", None, "gone.json is not a file"),
        ("a.json", '{"title": "Tides"}', "not a JSON Schema that demands anything"),
        ("a.json", '{"type": "thing"}', r"not a JSON Schema, at \$.type"),
        ("a.yml", "{standard: A, forms: [{demands: {required: a}}]}", "not a JSON Schema"),
        ("a.xsd", "<a/>", "a profile is a JSON Schema"),
        ("a.ttl", "<a:a> <a:b> <a:c> .", "no SHACL shape with a target"),
        ("a.ttl", "<a:a> <a:b>", "not valid Turtle"),
    ],
)
def test_a_file_that_is_no_profile_is_refused(tmp_path, name, text, message):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_profile(name, tmp_path)


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("dcat-us", DATASET),
        ("stac", COLLECTION),
        ("datacite", FULL),
        ("worldbank", EXAMPLES["WORLD_BANK_DOCUMENT"]),
    ],
)
def test_a_compiled_schema_finds_what_the_library_does(name, record):
    profile, random = load_profile(name), Random(1)
    schema = profile.forms[-1 - (name == "dcat-us")].demands
    assert (problem_in(schema), profile.ignored()) == (None, [])
    ours, theirs = compiled(schema), by_library(schema)
    cases = [mutated(record, random) for _ in range(80)]
    assert sum(map(bool, map(ours, cases))) > 40
    for case in cases:
        assert {each[:2] for each in ours(case)} == {each[:2] for each in theirs(case)}, case


def test_dcat_us_agrees_with_its_official_schema(corpus):
    folder, random = corpus.parent / "standards" / "dcat-us-1.1", Random(1)
    official = load_profile(str(folder / "schema" / "dataset.json"))
    ours = load_profile("dcat-us")
    datasets = json.loads((folder / "examples" / "catalog-sample-extended.json").read_text())["dataset"]
    for case in (mutated(random.choice(datasets), random) for _ in range(100)):
        assert {each.path for each in ours.judge(case).violations} == {
            each.path for each in official.judge(case).violations
        }, case
