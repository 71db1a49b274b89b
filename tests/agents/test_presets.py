"""Every preset, with models that behave and models that don't."""

import asyncio
import json
import random

import pytest
import yaml

from reviewfleet.agents.assets import Assets
from reviewfleet.agents.spec import CHOOSING_PRESETS, PRESETS
from rig import ROOT, until
from scripted import HANG, Failure, Reply
from team import (
    ORDER,
    RESULT,
    bare,
    chooser,
    events,
    finding,
    ledger,
    play,
    playing,
    record,
    routing,
    speaker,
    turns,
)

every_preset = pytest.mark.parametrize("preset", PRESETS)
choosing_presets = pytest.mark.parametrize("preset", CHOOSING_PRESETS)
HINT = "The unit and the name disagree; check the unit."


def notes(job):
    return " | ".join(event["text"] for event in events(job, "note"))


@every_preset
def test_the_bundled_team_runs(review, model, preset):
    model.script = routing(ORDER)
    job = review(record(), team_preset=preset)
    assert job.result == RESULT and not job.partial
    assert sorted(turns(model)) == sorted(ORDER)
    assert "falling back" not in notes(job)


@every_preset
@pytest.mark.parametrize("names", [["a"], ["a", "b", "c"]])
def test_a_bare_manifest_runs(review, model, preset, names):
    model.script = routing(names, lambda request: RESULT)
    assert review(record(), bare(*names), team_preset=preset).result == RESULT
    assert turns(model) == names


@choosing_presets
def test_models_choose_the_route_and_the_bound_holds(review, model, preset):
    route = ["a", "c", "a", "c", "a", "c"]
    for settings, bound in (({}, 3), ({"max_turns": 5}, 5)):
        model.requests.clear()
        model.script = routing(route, lambda request: RESULT)
        review(record(), bare("a", "b", "c", **settings), team_preset=preset)
        assert turns(model) == route[:bound]


@choosing_presets
@pytest.mark.parametrize(
    "junk", ["banana", "Hm, primary could, but critic or secondary might be better.", {"is_in_loop": 1}, ""]
)
def test_junk_falls_back_to_manifest_order_and_is_noted(review, model, preset, junk):
    model.script = lambda request: junk if chooser(request) else play(request)
    job = review(record(), team_preset=preset)
    assert job.result == RESULT and turns(model) == ORDER
    assert "falling back to manifest order" in notes(job)


def test_a_selector_that_thinks_first_is_still_understood(review, model):
    model.script = lambda request: "<think>a or b? Not a.</think>**b**" if chooser(request) else RESULT
    review(record(), bare("a", "b"), team_preset="SelectorGroupChat")
    assert turns(model) == ["b", "b"]


@choosing_presets
def test_filter_and_annotators_that_a_route_missed_run_after_it(review, model, preset):
    model.script = routing(["primary", "secondary"] * 3)
    job = review(record(), team_preset=preset)
    assert job.result == RESULT
    assert turns(model)[5:] == ORDER[2:] and "runs after the route" in notes(job)


@pytest.mark.parametrize("preset", ["SelectorGroupChat", "MagenticOneGroupChat"])
def test_a_route_with_no_detector_does_not_make_a_record_clean(review, model, preset):
    model.script = routing(["critic"])
    assert review(record(), team_preset=preset).result == RESULT


def test_an_orchestrator_that_only_plans_again_is_bounded(review, model):
    model.script = lambda request: ledger("a", "```x```", progress=False) if chooser(request) else RESULT
    assert review(record(), bare("a", "b", max_turns=6), team_preset="MagenticOneGroupChat").result == RESULT
    assert len(model.requests) < 40


@choosing_presets
@pytest.mark.parametrize("seed", range(4))
def test_any_route_ends_with_findings_filtered_and_graded(review, model, preset, seed):
    route = random.Random(seed).choices([*ORDER, "nobody"], k=6)
    model.script = routing(route, playing(secondary=[finding()]))
    assert review(record(), team_preset=preset).result == RESULT


def test_graphflow_takes_three_round_trips(review, model):
    pairs = {"primary": 0, "secondary": 0, "categorizer": 1, "severity_scorer": 1}
    barriers = [asyncio.Barrier(2), asyncio.Barrier(2)]

    async def side_by_side(request):
        if speaker(request) in pairs:
            await barriers[pairs[speaker(request)]].wait()  # Passes only with both calls in flight.
        return play(request)

    model.script = side_by_side
    assert review(record(), team_preset="GraphFlow").result == RESULT
    assert turns(model)[2] == "critic"


@every_preset
def test_a_failure_inside_a_team_fails_the_job_with_its_reason(review, model, preset):
    model.script = routing(ORDER[:1], playing(primary=Failure(400, "prompt is too long")))
    job = review(record(), team_preset=preset)
    assert job.status == "failed" and "too long" in job.error and "Traceback" not in job.error


@every_preset
def test_cancelling_stops_the_call_in_flight(new_client, model, preset):
    model.script = lambda request: HANG
    job = new_client().submit(record(), team_preset=preset)
    until(lambda: model.in_flight)
    job.cancel()
    until(lambda: not model.in_flight)


@choosing_presets
def test_instructions_reach_the_receiver_for_one_hop_and_stay_in_the_trail(review, model, preset):
    model.script = routing(["primary", ("secondary", HINT), "primary", "secondary"], playing(secondary=[]))
    manifest = Assets().load("default_agents_manifest.yml").model_dump(mode="json") | {"max_turns": 4}
    job = review(record(), manifest, team_preset=preset)
    told, usual = (request for request in model.requests if speaker(request) == "secondary")
    assert HINT in told.text and "priority" in told.text and "Rainfall" in told.text
    assert told.system == usual.system == manifest["agents_manifest"][1]["system_message"]
    assert [HINT in request.text for request in model.requests if not chooser(request)].count(True) == 1
    assert "priority" not in usual.text
    assert [
        (event["to"], event["instructions"]) for event in events(job, "handoff") if event["instructions"]
    ] == [("secondary", HINT)]


@every_preset
def test_the_curators_instructions_reach_the_whole_team(review, model, preset):
    model.script = routing(ORDER)
    review(record(), team_preset=preset, instructions=HINT)
    assert all(HINT in request.text for request in model.requests)


def test_instructions_are_never_parsed_out_of_prose(review, model):
    model.script = playing(
        primary=Reply(f"Instructions for secondary: {HINT}\n[]", [("transfer_to_secondary", "")])
    )
    job = review(record(), team_preset="Swarm")
    assert events(job, "handoff")[0]["instructions"] is None and HINT not in model.requests[1].text


def test_an_agent_that_hands_off_before_answering_is_asked_for_its_answer(review, model):
    model.script = playing(primary=(Reply(tool_calls=[("transfer_to_critic", {})]),))
    assert review(record(), team_preset="Swarm").result == RESULT
    assert turns(model)[:3] == ["primary", "primary", "critic"] and not model.requests[1].tools


def test_the_supervisor_sends_in_a_specialist_with_instructions_and_tools(review, model):
    names = {agent.system_message: agent.name for agent in Assets().load("supervised.yml").agents}

    def script(request):
        match names[request.system]:
            case "supervisor" if "units_and_numbers said" in request.text:
                return "TERMINATE"
            case "supervisor":
                return Reply(tool_calls=[("transfer_to_units_and_numbers", {"instructions": HINT})])
            case "units_and_numbers" if not request.tool_results:
                return Reply(tool_calls=[("read_field", {"path": "unit"})])
            case "units_and_numbers":
                assert HINT in request.text and json.loads(request.tool_results[0])["value"] == "kilograms"
                return Reply(json.dumps([finding()]), [("transfer_to_supervisor", {})])
        return play(request)

    model.script = script
    job = review(record(), "supervised.yml")
    assert job.result == RESULT and not job.partial
    assert [event["allowed"] for event in events(job, "verdict")] == [True] * 3


@pytest.mark.parametrize(
    ("ticket", "specialist", "instructions"),
    [
        ("Something is off.", "network", None),
        ("The site is slow.", "network", "Measure latency hop by hop."),
        ("Our certificate expires on Friday.", "certificates", "Check the renewal job."),
        ("Port 443 refuses connections.", "network", "Check the firewall for port 443."),
    ],
)
def test_a_team_about_anything_transfers_with_its_own_instructions(
    review, model, ticket, specialist, instructions
):
    manifest = yaml.safe_load((ROOT / "examples" / "helpdesk.yml").read_text())
    names = {agent["system_message"]: agent["name"] for agent in manifest["agents_manifest"]}
    transfer = Reply(
        tool_calls=[(f"transfer_to_{specialist}", {"instructions": instructions} if instructions else {})]
    )
    model.script = lambda request: transfer if request.tools else {"answered_by": names[request.system]}
    assert review({"request": ticket}, manifest).result == {"answered_by": specialist}
    _, received = model.requests
    assert ticket in received.text
    assert received.text.endswith(instructions) if instructions else "Instructions from" not in received.text


def test_a_swarm_falls_back_only_to_declared_handoffs(review, model):
    manifest = bare("a", "b", "c")
    manifest["agents_manifest"][0]["handoffs"] = ["c"]
    model.script = lambda request: RESULT
    review(record(), manifest, team_preset="Swarm")
    assert turns(model) == ["a", "c"]
