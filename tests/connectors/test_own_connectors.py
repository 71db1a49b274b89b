"""A user's connector: how its bugs are told, and where it is listed."""

import pytest

from portals import KEY, Ckan

SOURCE = """
from reviewfleet import register_connector
from reviewfleet.connectors import JsonConnector, Listed, Page

@register_connector
class Shelf(JsonConnector):
    kind = "shelf"
    def page(self, cursor, *, brief):
        return Page([Listed("A")], 1, None)
    def read(self, record_id):
        return {"id": record_id}
    def id_of(self, record):
        return record["id"]
"""
ADDRESS = "shelf+http://127.0.0.1:9"  # Nothing is sent: these connectors make no request.


def plug_in(rig, source):
    rig.write("house.py", source)
    rig.configure(plugins=["house"])


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('[Listed("A")]', '{}["ids"]', "failed (house.py, line 9): KeyError: 'ids'"),
        ('{"id": record_id}', 'open("nowhere")', "failed (house.py, line 11): FileNotFoundError"),
        ('{"id": record_id}', "int(self.session.key.value)", "with base 10: '[key]'"),
        ('{"id": record_id}', "None", "failed: TypeError"),
        ("return Page", "Page", "failed: AttributeError"),
        ('"shelf"', '"shelf"; root_of = lambda self, url: 1 / 0', "failed (house.py, line 7): ZeroDivision"),
    ],
    ids=["listing", "no fault of the output", "key", "no record", "no page", "start"],
)
def test_a_bug_in_a_pull_names_the_connector(local, right, wrong, said):
    plug_in(local, SOURCE.replace(right, wrong))
    key = {"SHELF_API_KEY": KEY, "SHELF_API_HOST": "127.0.0.1"}
    ran = local.run("pull", ADDRESS, "--output", "out.jsonl", env=key)
    assert ran.code == 2 and "the connector shelf failed" in ran.err and said in ran.err
    assert not list(local.folder.glob("*out.jsonl*"))


def test_a_bug_in_a_push_names_the_connector(local):
    plug_in(local, SOURCE.replace('{"id": record_id}', "{}[record_id]"))
    local.write("in.jsonl", [{"id": "A", "title": "Local goverment"}])
    decision = {
        "record": "A",
        "source": {"file": "in.jsonl", "line": 1},
        "path": "title",
        "decision": "accept",
    }
    decision |= {"current": "Local goverment", "suggested": "Local government"}
    local.write("d.json", {"format": "reviewfleet-decisions", "version": 1, "decisions": [decision]})
    ran = local.run("push", "d.json", "--to", ADDRESS)
    assert ran.code == 2 and "the connector shelf failed (house.py, line 11): KeyError: 'A'" in ran.err


@pytest.mark.plain_processes
def test_the_help_lists_the_kinds_that_a_command_takes(local):
    writing = SOURCE.replace("helf", "tack") + "    def update(self, record, changes): ...\n"
    plug_in(local, SOURCE + writing)
    pull, push = (" ".join(local.run(command, "--help").out.split()) for command in ("pull", "push"))
    assert "oai, csw, shelf, stack." in pull
    assert "The kinds are ckan, nada, editor, dataverse, stack." in push


def test_a_configuration_in_a_folder_above_is_pointed_out_and_not_run(local):
    plug_in(local, "raise SystemExit('it ran')")
    local.write("below/in.jsonl", [Ckan.record(0)])
    above, local.folder = local.folder, local.folder / "below"
    ran = local.run("check", "in.jsonl")
    assert ran.err.count(f"{above / 'reviewfleet.yml'} is not used") == 1 and "it ran" not in ran.err
    assert "it ran" in local.run("check", "in.jsonl", env={"REVIEWFLEET_CONFIG": "../reviewfleet.yml"}).err
