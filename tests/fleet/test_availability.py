"""What a review does when an agent or a model is unavailable."""

import json
from pathlib import Path

import pytest

from reviewfleet import MetadataReviewerClient
from reviewfleet.agents.assets import DEFAULT_MANIFEST, Assets
from reviewfleet.agents.spec import CHOOSING_PRESETS, PRESETS
from reviewfleet.store import Store
from rig import until
from scripted import HANG, Failure
from team import (
    ORDER,
    RESULT,
    bare,
    chooser,
    events,
    number_of,
    play,
    playing,
    record,
    routing,
    speaker,
    turns,
)

SPARE = {"spare": {"provider": "openai", "model": "spare"}}


@pytest.fixture
def board(fleet, redis_server):
    fleet.configure(lease=2)
    return Store(redis_server.url).breakers


def view(board, part):
    return next(view for view in board.views() if part in view.name)


def hold(board, name, review, model, manifest=None):
    """Hold an agent's breaker open. It exists once the agent has had a turn."""
    review(record(99), manifest)
    board.shared.hold(view(board, f"agent:{name}@").name)
    model.requests.clear()


def marks(job):
    return [(event["agent"], event["available"]) for event in events(job, "mark")]


def with_optional(*names):
    manifest = Assets().load(DEFAULT_MANIFEST).model_dump(mode="json")
    for agent in manifest["agents_manifest"]:
        agent["optional"] = agent["name"] in names
    return manifest


@pytest.mark.parametrize(
    "failure",
    [
        Failure(400, "too long", "context_length_exceeded"),
        Failure(400, "no", "content_filter"),
        Failure(401, "bad key"),
    ],
)
def test_faults_of_the_record_or_the_key_do_not_count(new_client, model, board, failure):
    model.script = lambda request: failure
    jobs = [new_client().submit(record(number)) for number in range(6)]
    until(lambda: all(job.status == "failed" for job in jobs))
    assert {(view.state, view.failures) for view in board.views()} == {("closed", 0)}


def test_a_429_does_not_count_and_fails_nothing(fleet, review, model, board):
    fleet.configure(breakers={"fail_max": 1})
    model.script = playing(primary=(Failure(429, "slow down", headers={"retry-after-ms": "20"}),) * 3)
    assert review(record()).result == RESULT
    assert not view(board, "model:").transitions


def test_each_key_has_its_own_breaker(fleet, new_client, model, board):
    fleet.configure(breakers={"fail_max": 1})
    model.script = lambda request: Failure(503) if request.key == "unlucky" else play(request)
    parked = new_client(key="unlucky").submit(record())
    assert "is open" in until(lambda: parked.waiting_for) and parked.status == "pending"
    assert new_client(key="lucky").submit(record()).wait_sync(60) == RESULT


@pytest.mark.parametrize(
    "failure",
    [Failure(401), Failure(429, "no credit", "insufficient_quota"), Failure(404, "no", "model_not_found")],
)
def test_a_rejected_model_goes_to_its_fallback_and_is_then_left_alone(fleet, model, failure):
    fleet.configure(
        models={"default": {"provider": "openai", "model": "scripted", "fallback": ["spare"]}, **SPARE}
    )
    model.script = lambda request: play(request) if request.model == "spare" else failure
    fleet.worker()
    ran = fleet.run("review", fleet.write("one.json", record()), "--format", "jsonl")
    assert ran.lines[0]["findings"] == RESULT
    assert [request.model for request in model.requests] == ["scripted"] + ["spare"] * 5


def test_unusable_replies_open_an_agents_breaker_only_from_several_records(fleet, review, model, board):
    fleet.configure(breakers={"fail_max": 2, "reset_timeout": 60})
    model.script = playing(critic="Hm.")
    for _ in range(3):
        review(record(1))
    assert view(board, "agent:critic").state == "closed"
    review(record(2))
    assert (view(board, "agent:critic").state, view(board, "model:").state) == ("open", "closed")

    model.script = play  # Another team's critic is not held up.
    assert review(record(3), with_optional("primary")).result == RESULT


@pytest.mark.parametrize("preset", PRESETS)
def test_an_unavailable_agent_gets_no_turn_and_its_job_parks_then_resumes(
    review, new_client, model, board, preset
):
    hold(board, "secondary", review, model)
    model.script = routing(ORDER)
    job = new_client().submit(record(), team_preset=preset)
    assert "agent:secondary" in until(lambda: job.waiting_for)
    assert "secondary" not in turns(model) and view(board, "agent:secondary").parked == 1
    assert marks(job) == [("secondary", False)]
    handoffs = [tool["function"] for request in model.requests for tool in request.body.get("tools", ())]
    assert {tool["name"] for tool in handoffs if "[UNAVAILABLE]" in tool["description"]} == (
        {"transfer_to_secondary"} if preset == "Swarm" else set()
    )

    board.shared.reset(view(board, "agent:secondary").name)
    assert job.wait_sync(60) == RESULT and not job.partial
    assert sorted(turns(model)) == sorted(ORDER)
    assert marks(job) == [("secondary", False), ("secondary", True)]


@pytest.mark.parametrize("preset", CHOOSING_PRESETS)
def test_a_job_that_waited_out_an_outage_does_not_replay_its_marks(review, new_client, model, board, preset):
    review(record(99))
    board.shared.hold(view(board, "model:").name)
    model.requests.clear()
    model.script = routing(ORDER)
    job = new_client().submit(record(), team_preset=preset)
    until(lambda: job.waiting_for)
    board.shared.reset(view(board, "model:").name)
    assert job.wait_sync(60) == RESULT and turns(model) == ORDER
    assert not any("[UNAVAILABLE]" in json.dumps(request.body) for request in model.requests)


def test_a_models_breaker_marks_all_of_its_agents_in_a_running_review(fleet, review, model, board):
    fleet.configure(lease=1, breakers={"fail_max": 1, "reset_timeout": 0.01})
    model.script = playing(secondary=(Failure(503),))
    found = marks(review(record()))
    assert found[:5] == [(name, False) for name in ORDER] and found[-5:] == [(name, True) for name in ORDER]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_review_goes_on_without_an_optional_agent_and_says_so(review, model, board, preset):
    hold(board, "secondary", review, model, with_optional("secondary"))
    model.script = routing(ORDER)
    job = review(record(), with_optional("secondary"), team_preset=preset)
    assert job.result == RESULT and job.partial and "without secondary" in job.notes[0]
    assert "secondary" not in turns(model)


def test_a_review_never_goes_on_without_all_of_its_detectors(fleet, new_client, model, board):
    fleet.configure(breakers={"fail_max": 1})
    model.script = lambda request: Failure(503)
    job = new_client().submit(record(), Path(fleet.write("team.yml", with_optional(*ORDER))).name)
    until(lambda: job.waiting_for)


@pytest.mark.parametrize("preset", CHOOSING_PRESETS)
def test_a_team_without_roles_keeps_its_last_word_when_an_agent_speaks_late(
    fleet, review, new_client, model, board, preset
):
    model.script = playing(a=[], b=[], c=RESULT)
    hold(board, "b", review, model, bare("a", "b", "c"))
    job = new_client().submit(record(), "team.yml", preset)
    until(lambda: job.waiting_for)
    board.shared.reset(view(board, "agent:b@").name)
    assert job.wait_sync(60) == RESULT and turns(model) == ["a", "c", "b", "c"]


@pytest.mark.parametrize("preset", ["SelectorGroupChat", "MagenticOneGroupChat"])
def test_the_mark_reaches_a_running_reviews_selector_and_goes_on_recovery(review, model, board, preset):
    review(record(99))
    name, steer = view(board, "agent:severity_scorer").name, routing(ORDER)

    def script(request):
        if speaker(request) == "primary":
            board.shared.hold(name)
        elif speaker(request) == "secondary":
            board.shared.reset(name)
        return steer(request)

    model.script = script
    model.requests.clear()
    assert review(record(), team_preset=preset).result == RESULT
    choices = [request.text for request in model.requests if chooser(request) in ("selector", "ledger")]
    assert ["severity_scorer: [UNAVAILABLE] Scores" in text for text in choices] == [
        False,
        True,
        False,
        False,
        False,
    ]


def test_waiting_has_a_limit_and_retry_revives_the_job(fleet, model, board):
    fleet.configure(lease=2, breakers={"max_wait": 0.2})
    fleet.worker()
    assert fleet.run("breakers", "--hold", "scripted", "--reason", "maintenance").code == 0
    (listed,) = json.loads(fleet.run("breakers", "--format", "json").out)
    assert (listed["state"], listed["held"]) == ("open", True)

    (job,) = fleet.run("review", fleet.write("one.json", record()), "--format", "jsonl").lines
    assert (
        job["status"] == "failed"
        and "gave up after waiting" in job["error"]
        and "maintenance" in job["error"]
    )
    assert not model.requests
    assert "closed" in fleet.run("breakers", "--reset", listed["name"]).out
    assert fleet.run("retry", job["job_id"], "--format", "jsonl").lines[0]["findings"] == RESULT


def test_a_record_that_always_gets_a_500_does_not_keep_the_breaker_open(fleet, new_client, model, board):
    fleet.configure(lease=1, breakers={"fail_max": 1, "reset_timeout": 0.2, "max_reset_timeout": 0.2})
    model.script = lambda request: Failure(503) if number_of(request) == 13 else play(request)
    client = new_client()
    cursed = client.submit(record(13))
    until(lambda: cursed.waiting_for)
    assert client.submit(record(1)).wait_sync(60) == RESULT


@pytest.mark.parametrize("outage", ["refused", "hang"])
def test_a_foreground_run_gives_up_on_an_endpoint_that_never_answers(local, model, outage):
    model.script = lambda request: HANG
    if outage == "refused":
        model.stop()
    path = local.write("in.jsonl", [record(number) for number in range(8)])
    ran = local.run("review", path, "--model", "openai:scripted", "--patience", "2")
    assert ran.code == 3 and "no answer in 2 s" in ran.err and model.url in ran.err
    assert ("Waiting: model:openai:scripted" in ran.err) == (outage == "refused")


def test_an_outage_parks_a_lone_job_and_is_not_charged_to_its_deadline(fleet, model, board):
    slow = {"provider": "openai", "model": "scripted", "timeout": 1}
    fleet.configure(
        lease=2, deadline=1.9, models={"default": slow}, breakers={"fail_max": 2, "reset_timeout": 0.01}
    )
    model.script = lambda request: HANG if len(model.requests) <= 3 else play(request)
    fleet.worker()
    assert MetadataReviewerClient.connect().submit(record()).wait_sync(60) == RESULT


def test_jobs_parked_on_a_model_that_is_replaced_all_go_on(fleet, model, board):
    fleet.configure(lease=2, breakers={"fail_max": 1, "reset_timeout": 600})
    model.script = lambda request: play(request) if request.model == "spare" else Failure(503)
    old = fleet.worker()
    jobs = MetadataReviewerClient.connect().submit_many(map(record, range(20)))
    until(lambda: view(board, "model:").parked == 20)
    old.kill()
    fleet.worker("--model", "openai:spare")
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 20
