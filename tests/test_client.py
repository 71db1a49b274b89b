"""The Python surface."""

import asyncio
import gc
import json
import sys
import threading

import pytest
from autogen_ext.models.openai import OpenAIChatCompletionClient

from reviewfleet import InputError, JobStatus, MetadataReviewerClient
from reviewfleet.fleet.runner.reaper import cancel_abandoned
from rig import until
from scripted import HANG, Failure
from team import RESULT, number_of, playing, record

PYTHON = (sys.executable, "-c")
INFO = {
    "vision": False,
    "function_calling": False,
    "json_output": True,
    "family": "unknown",
    "structured_output": True,
}

FACTORIES = {
    "openai": lambda server: MetadataReviewerClient.from_openai("m", "key-1"),
    "anthropic": lambda server: MetadataReviewerClient.from_anthropic("m", "key-1", base_url=server.url),
    "ollama": lambda server: MetadataReviewerClient.from_ollama(
        "m", "http://127.0.0.1", int(server.url.split(":")[2])
    ),
    "azure": lambda server: MetadataReviewerClient.from_azure(
        "m", server.url, "d", "2024-10-21", lambda: "token"
    ),
    "brought": lambda server: MetadataReviewerClient(OpenAIChatCompletionClient(model="m", model_info=INFO)),
}


@pytest.mark.parametrize("kind", FACTORIES)
def test_every_kind_of_client_reviews_a_record(fleet, model, kind):
    with FACTORIES[kind](model) as client:
        job = client.submit(json.dumps(record()))
        assert job.wait_sync(60) == job.result == RESULT
        assert (job.status, job.error, job.record) == (JobStatus.DONE, None, "REC-1")
    assert {request.protocol for request in model.requests} == {kind.replace("brought", "openai")}


async def test_it_works_in_a_running_event_loop(new_client):
    client = new_client()
    jobs = [await client.submit_async(record(number)) for number in range(5)]
    assert await asyncio.gather(*(job.wait(60) for job in jobs)) == [RESULT] * 5
    assert client.submit(record(9)).wait_sync(60) == RESULT  # As in a notebook's cell.


def test_clients_in_one_process_keep_their_own_model_key_and_jobs(new_client, model):
    one, two = new_client("small", "key-one"), new_client("large", "key-two")
    jobs = [one.submit(record(1)), two.submit(record(2))]
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 2
    seen = {
        (number_of(request), request.model, request.key) for request in model.requests if number_of(request)
    }
    assert seen == {(1, "small", "key-one"), (2, "large", "key-two")}
    assert one.list_jobs() == jobs[:1] and len(one.list_jobs(all_clients=True)) == 2

    assert one.cleanup_jobs() == 1
    assert jobs[0].result == RESULT
    assert one.get_job(jobs[1].job_id).result == RESULT
    with pytest.raises(KeyError):
        one.get_job(jobs[0].job_id)


async def test_waits_return_none_on_timeout_and_cancel_stops_the_call(new_client, model):
    model.script = lambda request: HANG
    client = new_client()
    job = client.submit(record())
    until(lambda: model.in_flight)
    assert job.wait_sync(0.01) is None and await job.wait(0.01) is None
    assert job.status == "running" and client.cleanup_jobs() == 0
    job.cancel()
    until(lambda: model.requests[0].abandoned)
    with pytest.raises(RuntimeError, match="cancelled"):
        await job.wait()
    assert len(model.requests) == 1


def test_every_review_has_a_deadline(fleet, review, model):
    fleet.configure(deadline=0.3)
    model.script = playing(critic=HANG)
    job = review(record())
    assert job.status == "failed" and "deadline of 0.3 s" in job.error
    until(lambda: not model.in_flight)


def test_one_bad_record_does_not_stop_the_others(new_client, model):
    too_long = Failure(400, "too long", "context_length_exceeded")
    model.script = playing(secondary=lambda request: too_long if number_of(request) == 2 else [])
    good, refused, broken = new_client().submit_many([record(1), record(2), "{oops"])
    assert good.wait_sync(60) == RESULT
    with pytest.raises(RuntimeError, match="too long"):
        refused.wait_sync(60)
    assert broken.status == "failed" and broken.error.startswith("records[2]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("{oops",), "JSON"),
        (({},), "empty"),
        ((record(), "nothing.yml"), "unknown manifest"),
        ((record(), None, "Circle"), "unknown preset 'Circle'"),
    ],
)
def test_bad_arguments_are_refused_at_once(new_client, arguments, message):
    with pytest.raises(InputError, match=message):
        new_client().submit(*arguments)


def test_a_dropped_client_finishes_its_jobs_and_then_stops_its_threads(fleet):
    before = set(threading.enumerate())
    job = MetadataReviewerClient.from_openai("m", "key").submit(record())
    gc.collect()
    assert job.wait_sync(60) == RESULT
    own = ("reviewfleet-heartbeat", "reviewfleet-reaper", "reviewfleet-consumer")
    until(lambda: not [thread for thread in set(threading.enumerate()) - before if thread.name in own])


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_jobs_are_cancelled_when_their_clients_process_is_gone(fleet, model, ending):
    fleet.configure(lease=0.5)
    model.script = lambda request: HANG
    program = (
        "import os; from reviewfleet import MetadataReviewerClient as C\n"
        f"C.from_openai('m', 'key').submit_many([{record()}] * 3); {ending}"
    )
    assert fleet.run(program, command=PYTHON).err == ""
    until(
        lambda: [job["status"] for job in fleet.run("jobs", "--format", "jsonl").lines] == ["cancelled"] * 3
    )


def test_submitting_to_a_fleet_imports_neither_autogen_nor_celery(fleet):
    program = (
        "import sys; from reviewfleet import MetadataReviewerClient as C\n"
        f"C.connect().submit({record()}); print([m for m in sys.modules if m.startswith(('autogen', 'celery'))])"
    )
    assert fleet.run(program, command=PYTHON).out == "[]\n"


def test_a_misspelt_status_deletes_nothing(new_client):
    client = new_client()
    client.submit(record()).wait_sync(60)
    with pytest.raises(InputError, match="unknown status 'DONE'"):
        client.cleanup_jobs(["DONE"])
    assert len(client.list_jobs()) == 1


def test_a_client_late_with_its_heartbeat_does_not_cancel_its_own_jobs(new_client, model, redis_server):
    model.script = lambda request: HANG
    client = new_client()
    job = client.submit(record())
    redis_server.client.zadd("rf:owners", {client._submitter.queue: 0})
    cancel_abandoned(client._store)
    assert job.status in ("pending", "running")
