"""A new stage and a new role take part wherever the bundled ones do."""

import pytest

from reviewfleet import Finding, pipeline
from reviewfleet.agents.manifest import PHASES
from reviewfleet.agents.roles import ROLES, Filter
from team import listed, record

TEAM = {"checks": ["spelling"], "exclusions": {"fields": ["contacts"]}}


def agent(name, role):
    return {"name": name, "role": role, "system_message": name}


def test_every_role_has_a_class_and_a_phase():
    assert ROLES.keys() == {None, *PHASES}


@pytest.mark.parametrize("pack", [None, 5])
def test_a_role_judges_what_a_stage_found_except_in_withheld_fields(
    fleet, new_client, model, monkeypatch, pack
):
    async def shouting(unit):
        for each in unit.records:
            loud = [key for key, value in each.record.items() if key != "idno" and value.isupper()]
            each.add("shouting", (Finding(key, "Loud.", suggestion=each.record[key].title()) for key in loud))

    monkeypatch.setattr(pipeline, "STAGES", [*pipeline.STAGES, shouting])
    monkeypatch.setitem(PHASES, "sceptic", "filter")
    monkeypatch.setitem(ROLES, "sceptic", type("Sceptic", (Filter,), {}))
    model.script = lambda request: {
        "keep": [each["id"] for each in listed(request) if "RAIN" in each["current"]]
    }
    fleet.write("team.yml", TEAM | {"agents_manifest": [agent("doubter", "sceptic")], "pack": pack})
    jobs = new_client().submit_many(
        [record(1, name="RAIN", maintainer="ADA"), record(2, name="SNOW")], "team.yml"
    )
    found = [[(each["rule"], each["current_metadata"]) for each in job.wait_sync(60)] for job in jobs]
    assert found == [[("shouting", {"name": "RAIN"}), ("shouting", {"maintainer": "ADA"})], []]
    assert not any("ADA" in request.text for request in model.requests)


def test_a_stage_that_raises_fails_only_its_record(new_client, monkeypatch):
    async def fussy(unit):
        for each in unit.records:
            each.record["idno"] != "REC-2" or each.record["absent"]

    monkeypatch.setattr(pipeline, "STAGES", [fussy])
    first, second = new_client().submit_many([record(1), record(2)], "checks.yml")
    assert first.wait_sync(60) == []
    with pytest.raises(RuntimeError, match=r"the stage .*test_extending failed: KeyError\('absent'\)"):
        second.wait_sync(60)
