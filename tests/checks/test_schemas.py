import json
import shutil

import pytest

from reviewfleet.checks import schema_violation
from reviewfleet.checks.json_schema.files import ignored
from reviewfleet.checks.rule import Context
from reviewfleet.errors import ConfigError, ReviewError
from reviewfleet.submission.house_rules import load_house_rules

DRAFT_4, DRAFT_7 = (f"http://json-schema.org/draft-0{number}/schema#" for number in (4, 7))
CYCLES = {"enum": ["annual", "monthly"]}


def paths(record, schema):
    return [each.path for each in schema_violation.find(record, Context(schema=schema))]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))


@pytest.fixture
def load(tmp_path, monkeypatch):
    def load(schema, others=None):
        """The schema as a worker gets it, when its files are gone."""
        write(tmp_path, {"reviewfleet.yml": {"schema": "all/own/main.json"}})
        write(tmp_path / "all" / "own", {"main.json": schema, **(others or {})})
        monkeypatch.setenv("REVIEWFLEET_CONFIG", str(tmp_path / "reviewfleet.yml"))
        stored = load_house_rules().model_dump_json()
        shutil.rmtree(tmp_path / "all")
        return json.loads(stored)["json_schema"]

    return load


@pytest.mark.parametrize("draft", [{}, {"$schema": DRAFT_4}, {"$schema": DRAFT_7}])
@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", "2026-02-01T09:00:00Z", "last spring"),
        ("date", "2026-02-01", "2026-02-30"),
        ("time", "09:00:00Z", "nine"),
        ("duration", "P1Y2M", "yearly"),
        ("email", "a.b+c@example.org", "ask us @ the desk"),
        ("idn-email", "zoë@café.example", "zoë@"),
        ("hostname", "data.example.org", "data portal"),
        ("idn-hostname", "café.example", "café portal"),
        ("ipv4", "192.0.2.1", "192.0.2"),
        ("ipv6", "2001:db8::1", "2001:db8"),
        ("uri", "https://example.org/a", "ask at the desk"),
        ("uri-reference", "../a", "a b"),
        ("iri", "https://example.org/café", "café"),
        ("iri-reference", "../café", "a café"),
        ("uri-template", "https://example.org/{id}", "https://example.org/{id"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123"),
        ("json-pointer", "/a/0", "a"),
        ("relative-json-pointer", "1/a", "/a"),
        ("regex", "a+", "a("),
    ],
)
def test_every_format_of_the_standard_is_checked(draft, name, good, bad):
    schema = draft | {"additionalProperties": {"format": name}}
    assert (paths({"good": good, "bad": bad, "number": 3}, schema), ignored(schema)) == (["bad"], [])


@pytest.mark.parametrize(
    ("schema", "named"),
    [
        ({"properties": {"a": {"format": "doi"}}}, ["the format 'doi'"]),
        (
            {"items": {"maxlength": 3}, "requierd": ["a"]},
            ["the keyword 'requierd'", "the keyword 'maxlength'"],
        ),
        ({"contentMediaType": "text/html"}, ["the keyword 'contentMediaType'"]),
        ({"dependencies": {"a": ["b"]}}, ["the keyword 'dependencies'"]),
        ({"$schema": DRAFT_4, "const": 1}, ["the keyword 'const'"]),
        ({"then": {}}, ["the keyword 'then'"]),
        ({"$schema": "https://example.org/own"}, ["the draft 'https://example.org/own' (2020-12 is used)"]),
        (
            {
                "$schema": DRAFT_7,
                "definitions": {"a": {}},
                "items": {"$ref": "#/definitions/a", "minLength": 1},
            },
            ["'minLength' beside '$ref'"],
        ),
        ({"parts": {"a": {"format": "doi"}}, "items": {"$ref": "#/parts/a"}}, ["the format 'doi'"]),
        (
            {"title": "A", "x-own": 1, "properties": {"format": {"const": {"odd": 1}}}, "if": {}, "then": {}},
            [],
        ),
        ({"$schema": DRAFT_4, "minimum": 1, "exclusiveMinimum": True}, []),
        ({"items": {"$ref": DRAFT_7}}, []),
    ],
)
def test_what_has_no_effect_is_named(load, schema, named):
    assert ignored(load(schema)) == named


@pytest.mark.parametrize(
    ("value", "guess"),
    [
        ("OGC WFS", None),
        ("CC-BY-3.0", None),
        ("biannual", None),
        ("inactive", None),
        ("Austria", None),
        ("ogc wms", "OGC WMS"),
        ("Anual", "annual"),
    ],
)
def test_only_the_same_value_is_guessed(value, guess):
    schema = {"properties": {"a": {"enum": ["OGC WMS", "CC-BY-4.0", "annual", "active", "Australia"]}}}
    [finding] = schema_violation.find({"a": value}, Context(schema=schema))
    assert (finding.fix, finding.suggested) == (("guess", guess) if guess else ("unknown", value))


@pytest.mark.parametrize("top", [{}, {"$id": "https://example.org/main.json"}, {"$schema": DRAFT_7}])
@pytest.mark.parametrize(
    ("ref", "others"),
    [
        ("common.json#/$defs/cycle", {"common.json": {"$defs": {"cycle": CYCLES}}}),
        ("my%20list.yml", {"my list.yml": CYCLES}),
        ("../a.json", {"../a.json": {"$ref": "b.json"}, "../b.json": CYCLES, "b.json": {}}),
        ("a.json", {"a.json": {"$ref": "main.json#/definitions/own"}}),
        ("a.json", {"a.json": {"$id": "https://example.org/x/a", "allOf": [{"$ref": "#/x"}], "x": CYCLES}}),
        ("a.json", {"a.json": {"items": {"$ref": "a.json"}, **CYCLES}}),
        ("https://example.org/v1/a.json", {"a.json": {"$id": "https://example.org/v1/a.json", **CYCLES}}),
    ],
)
def test_a_reference_to_a_file_needs_no_disk_once_loaded(load, top, ref, others):
    schema = load(top | {"definitions": {"own": CYCLES}, "additionalProperties": {"$ref": ref}}, others)
    assert paths({"good": "annual", "bad": "now and then"}, schema) == ["bad"]


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("gone.json", "gone.json"),
        ("a.json#/nothing", "a.json#/nothing, which is not there"),
        ("#/nothing", "#/nothing, which it doesn't have"),
        ("bad.json", "bad.json is not a JSON Schema"),
    ],
)
def test_a_reference_that_leads_nowhere_is_refused_at_the_start(load, ref, message):
    with pytest.raises(ConfigError, match=message):
        load({"properties": {"a": {"$ref": ref}}}, {"a.json": {}, "bad.json": {"type": "thing"}})


def test_nothing_is_fetched(load, model):
    schema = {"$ref": f"{model.url}/schema.json"}
    with pytest.raises(ConfigError, match="nothing is fetched"):
        load(schema)
    with pytest.raises(ReviewError, match="which is not inside it"):  # As a worker may be sent it.
        paths({"a": 1}, schema)


def test_a_worker_checks_against_files_that_it_cannot_read(fleet, new_client):
    cycles = fleet.write("cycles.json", CYCLES)
    fleet.configure(schema={"properties": {"cycle": {"$ref": "cycles.json"}}})
    client = new_client()
    (fleet.folder / cycles).unlink()
    [finding] = client.submit({"cycle": "now and then"}, "checks.yml").wait_sync(60)
    assert finding["rule"] == "schema_violation"
