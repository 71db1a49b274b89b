import json

from reviewfleet import register_profile
from reviewfleet.checks.profiles.registry import PROFILES, load_profile

HEAD = """@prefix dcat: <http://www.w3.org/ns/dcat#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <https://example.org/> .\n"""
DATASET = (
    HEAD + ':a a dcat:Dataset ; dct:title "Tides" ; dct:description "By the hour." ; dcat:landingPage {} .'
)
SHAPES = (
    HEAD + ":S sh:targetClass dcat:Dataset ; sh:property [ sh:path dcat:landingPage ; sh:nodeKind sh:IRI ] ."
)


def test_a_profile_is_suggested_and_its_advice_fails_nothing(local):
    (local.folder / "a.ttl").write_text(DATASET.format(":page"))
    assert "add --profile dcat-ap." in local.run("check", "a.ttl").err
    advised = local.run("check", "a.ttl", "--profile", "dcat-ap")
    assert "a.ttl:3:1: warning: DCAT-AP recommends dcat:keyword for a Dataset." in advised.out
    assert (advised.code, "--profile" in advised.err) == (0, False)
    assert local.run("check", "a.ttl", "--profile", "dcat-ap", "--no-advice").out == ""


def test_workers_need_neither_the_shapes_nor_the_files(fleet):
    """The two records have the same data, and differ only in what their files say."""
    fleet.worker()
    (fleet.folder / "a.ttl").write_text(DATASET.format(":page"))
    (fleet.folder / "b.ttl").write_text(DATASET.format('"https://example.org/page"'))
    (fleet.folder / "own.ttl").write_text(SHAPES)
    arguments = ("--profile", "own.ttl", "--manifest", "checks.yml", "--format", "json", "--fail-on", "3")
    ran = fleet.run("review", "a.ttl", "b.ttl", *arguments)
    rules = [{each["rule"] for each in job["findings"]} for job in json.loads(ran.out)]
    assert ["profile_violation" in each for each in rules] == [False, True]
    assert ran.code == 1


def test_the_configuration_s_profile_serves_the_client(fleet, new_client):
    (fleet.folder / "own.ttl").write_text(SHAPES)
    fleet.configure(profile="own.ttl")
    client = new_client()
    (fleet.folder / "own.ttl").unlink()
    found = client.submit({"@type": "dcat:Dataset", "dcat:landingPage": "ask us"}, "checks.yml").wait_sync(60)
    [finding] = [each for each in found if each["rule"].startswith("profile")]
    assert (finding["rule"], finding["current_metadata"]) == (
        "profile_violation",
        {"dcat:landingPage": "ask us"},
    )


def test_a_plug_in_names_a_profile(tmp_path, monkeypatch):
    (file := tmp_path / "a.yml").write_text("{standard: Ours, forms: [{advice: {required: [owner]}}]}")
    monkeypatch.setitem(PROFILES, "house", file)  # So that it is taken out again.
    monkeypatch.setattr("reviewfleet.checks.profiles.registry.REGISTERED", registered := [])
    register_profile("house", file)
    [advice] = load_profile("house").judge({"title": "Tides"}).advice
    assert (advice.issue, registered) == ("Ours recommends 'owner'.", ["the profile house"])
