"""No request to a model holds what a manifest excludes."""

import json

import pytest

from reviewfleet.agents.assets import Assets
from reviewfleet.agents.manifest import parse_manifest
from reviewfleet.records.parts import split
from scripted import Reply
from scripted_batches import ScriptedBatches
from team import ORDER, RESULT, bare, finding, play, playing, record, routing, speaker

PRIVATE = "Quillfeather"
WITHHELD = Assets().load("catalogue.yml").withheld
EXCLUDING = {"exclusions": {"fields": ["contacts", "changed_by"]}}


def personal(number=1, **fields):
    """Its private fields come first, where outlines and contexts look. One has a typo for the checks."""
    people = {
        "contacts": [{"name": f"Ada {PRIVATE}", "role": f"Head of the goverment office of {PRIVATE} county"}],
        "changed_by": f"{PRIVATE} {number}",
        "harvested": str({"email": PRIVATE}),
        "maintainer": f"The goverment office of {PRIVATE}",
        "extras": [{"key": "contact-email", "value": f"{PRIVATE}@example.org"}],
    }
    return people | record(number, **fields)


def assert_nothing_private(model):
    assert model.requests
    for request in model.requests:
        assert PRIVATE.lower() not in json.dumps(request.body).lower()


def of_agents(result):
    return [each for each in result if each["rule"] in ORDER]


@pytest.mark.parametrize(
    "private",
    [
        {"study_desc": {"distribution_statement": {"contact": [{"name": PRIVATE}]}}, "created_by": PRIVATE},
        {
            "maintainer": PRIVATE,
            "author_email": PRIVATE,
            "extras": [{"value": PRIVATE, "key": "contact-name"}],
        },
        {"extras": [{"key": "harvested", "value": json.dumps({"contactPoint": {"fn": PRIVATE}})}]},
        {"contactPoint": {"fn": PRIVATE}, "http://www.w3.org/ns/dcat#contactPoint": PRIVATE},
        {"dct:publisher": {"foaf:mbox": PRIVATE, "foaf:phone": PRIVATE, "vcard:hasTelephone": PRIVATE}},
        {"gmd:pointOfContact": PRIVATE, "party": {"individualName": PRIVATE, "contactInfo": PRIVATE}},
        {"fields": [{"typeName": name, "value": PRIVATE} for name in ("datasetContact", "depositor")]},
        {"creator": dict.fromkeys(("email", "telephone", "faxNumber", "address"), PRIVATE)},
        {"creator": {"electronicMailAddress": PRIVATE}, "ptcontac": {"cntinfo": PRIVATE}},
        dict.fromkeys(("Contact Name", "E-mail", "Phone number", "Changed By", "contacts[0].name"), PRIVATE),
        dict.fromkeys(("Name of the contact person", "dataset_point_of_contact_email", "Mobile"), PRIVATE),
        {
            "steward": f"{PRIVATE}@example.org",
            "ask": [f"{PRIVATE} <desk@example.org>"],
            "call": f"tel:{PRIVATE}",
        },
        {"@type": "schema:ContactPoint", "name": PRIVATE},
        {"contributors": [{"contributorType": "ContactPerson", "name": PRIVATE}], "depositr": PRIVATE},
        {"details": [{"label": "Contact", "text": PRIVATE}], "POC": PRIVATE},
    ],
    ids=[
        "nada",
        "ckan",
        "json in a string",
        "dcat",
        "rdf",
        "iso",
        "dataverse",
        "schema.org",
        "eml and fgdc",
        "table",
        "long headings",
        "known by the value",
        "a node of a graph",
        "known by the role",
        "labelled",
    ],
)
def test_contact_details_are_known_in_the_usual_dialects(private):
    assert PRIVATE not in json.dumps(WITHHELD.shown(private))


def test_other_fields_are_sent():
    keys = ("author", "publisher", "web_address", "contact_tracing", "hotel", "share_of_homes_with_a_phone")
    public = dict.fromkeys(keys, "x") | {"extras": [{"key": "theme", "value": "x"}], "tags": [["a"], None]}
    assert WITHHELD.shown(public) == public
    assert parse_manifest(json.dumps(bare("only")), "bare").withheld.shown(personal()) == personal()


def test_every_bundled_team_withholds_contacts():
    teams = [team for team in map(Assets().load, Assets().names()) if team.agents]
    assert teams and not any(PRIVATE in json.dumps(team.withheld.shown(personal())) for team in teams)


def test_no_part_of_a_large_record_has_them_as_context():
    parts = [part.data for part in split(personal(notes="It rains. " * 500), 2_000)]
    assert PRIVATE in json.dumps(parts[-1])
    assert not any(PRIVATE in json.dumps(WITHHELD.shown(part)) for part in parts)


@pytest.mark.parametrize("preset", ["SelectorGroupChat", "MagenticOneGroupChat", "Swarm"])
def test_no_agent_or_chooser_is_sent_them_and_the_checks_still_read_them(review, model, preset):
    model.script = routing(ORDER)
    result = review(personal(), team_preset=preset).result
    assert_nothing_private(model)
    assert of_agents(result) == RESULT
    assert [list(each["current_metadata"]) for each in result] == [["unit"], ["maintainer"]]


@pytest.mark.parametrize(("team", "name"), [("catalogue.yml", "r1."), ("own.yml", "")])
def test_no_tool_or_evidence_gives_them_away(fleet, new_client, model, team, name):
    paths = (
        "contacts",
        "contacts[0].name",
        "changed_by",
        "maintainer",
        "extras",
        "extras[0].value",
        "harvested",
    )
    calls = [
        *((tool, {"path": name + path}) for tool in ("read_field", "catalogue_values") for path in paths),
        ("catalogue_values", {"path": f"{name}contacts_1.name"}),
        ("find_text", {"text": "feather"}),
        ("catalogue_siblings", {}),
    ]
    own = Assets().load("default_agents_manifest.yml").model_dump(mode="json")
    own["agents_manifest"][2]["tools"] = sorted({tool for tool, _ in calls})
    fleet.write("own.yml", own)
    fleet.configure(policy={"default": "allow"})

    def critic(request):
        doubt = {"doubt": [{"id": 1, "fix": "guess", "conflicts_with": f"{name}changed_by"}]}
        return doubt if request.tool_results else Reply(tool_calls=calls)

    def primary(request):
        return [each | {"conflicts_with": f"{name}contacts[0].name"} for each in play(request) or ()]

    model.script = playing(critic=critic, primary=lambda r: primary(r) if "kilograms" in r.text else [])
    records = [personal(1), personal(2, unit="millimetres"), personal(3, unit="millimetres")]
    results = [job.wait_sync(60) for job in new_client().submit_many(records, team)]
    assert [len(of_agents(each)) for each in results] == [1, 0, 0]
    assert any("contact-email" in each for request in model.requests for each in request.tool_results)
    assert_nothing_private(model)


def test_a_check_that_cites_them_is_reported_but_not_sent(review, model):
    team = bare("only", checks=["consistency"], exclusions={"fields": ["start_date"]})
    (found,) = review({"start_date": "2031-07-09", "end_date": "2020-01-01"}, team).result
    assert found["rule"] == "backwards_range" and "2031" not in model.requests[0].text


def test_a_label_from_an_excluded_field_is_not_sent(new_client, model):
    unlike = finding("r1.unit") | {"detected_issue": "It is unlike r2."}
    model.script = playing(primary=[unlike])
    records = [{"changed_by": {"name": f"{PRIVATE} {n}"}, "unit": "kilograms"} for n in (1, 2)]
    (found,) = new_client().submit_many(records, "catalogue.yml")[0].wait_sync(60)
    assert found["detected_issue"] == "It is unlike another record."
    assert_nothing_private(model)


def test_no_fix_can_overwrite_what_the_model_did_not_see(review, model):
    authors = [{"name": "Ada", "email": PRIVATE}] * 2
    twice = finding("authors", [{"name": "Ada"}] * 2, [{"name": "Ada"}])
    model.script = lambda request: [twice, finding("changed_by", None, "nobody")]
    (found,) = review(
        {"authors": authors, "changed_by": PRIVATE}, bare("first", "second", **EXCLUDING)
    ).result
    assert (found["fix"], found["suggested_metadata"]) == ("unknown", {"authors": authors})
    assert_nothing_private(model)


def test_fields_that_a_system_message_lists_as_excluded_are_not_sent(review, model):
    message = "Look hard at these fields:\n- unit\n\nDo not report these fields:\n- changed_by\n- contacts\n\nBe brief."
    review(personal(), {"agents_manifest": [{"name": "only", "system_message": message}]})
    assert_nothing_private(model)
    assert "kilograms" in model.requests[0].text


def test_eval_sends_none(local, model):
    case = {"record": personal(), "path": "unit", "wrong": "kilograms", "right": "millimetres"}
    assert local.run("eval", local.write("cases.jsonl", [case]), "--model", "openai:x").code == 0
    assert "critic" in map(speaker, model.requests)
    assert_nothing_private(model)


@pytest.mark.parametrize("team", ["catalogue.yml", "default_agents_manifest.yml"])
def test_the_estimate_leaves_them_out(local, model, team):
    people = [{"name": f"{PRIVATE} {n}"} for n in range(300)]
    path = local.write("in.jsonl", [record(n, unit="millimetres", contacts=people) for n in range(3)])
    command = ("review", path, "--model", "openai:x", "--manifest", team, "--format", "jsonl")
    guess, jobs = local.run(*command, "--dry-run").lines[0]["if_clean"], local.run(*command).lines
    billed = sum(job["usage"]["prompt_tokens"] for job in jobs)
    assert guess["prompt_tokens"] == pytest.approx(billed, rel=0.2)


def test_no_line_of_a_batch_interface_has_them_even_for_a_record_in_parts(local):
    local.configure(lease=0.4, part_size=2_000)
    path = local.write("in.jsonl", [personal(1), personal(2, notes="It rains. " * 300)])
    with ScriptedBatches(lambda request: []) as provider:
        ran = local.run(
            *("review", path, "--model", "openai:x", "--batch-api", "--manifest", "typo_agent_manifest.yml"),
            env={"OPENAI_BASE_URL": provider.openai_url},
        )
    assert ran.code == 0 and len(provider.lines) > 2
    assert not any(PRIVATE in json.dumps(line.body) for line in provider.lines)


@pytest.mark.parametrize("limit", [400, 1000, 3000])
def test_a_split_does_not_part_a_field_from_what_withholds_it(limit):
    long = f"Write to {PRIVATE} about anything. " * 200
    whole = {
        "people": [{"@type": "ContactPoint", "name": PRIVATE, "description": long}],
        "extras": [{"key": "contact-note", "value": long}, {"key": "lineage", "value": "Gauges. " * 500}],
        "harvested": json.dumps({"about": long, "email": "none"}),
        "title": "Rainfall",
    }
    parts = list(split(whole, limit, WITHHELD.shown(whole)))
    sent = json.dumps([WITHHELD.shown(part.data) for part in parts])
    assert PRIVATE not in sent and sent.count("Gauges.") >= 500
    assert json.dumps([part.data for part in parts]).count(PRIVATE) == 601  # The rules still read it.
