"""A program that knows only Celery has records reviewed by workers that Celery's own command started."""

import json
import sys
import threading

import pytest
from celery import Celery, chord, group
from celery.exceptions import TaskRevokedError

from reviewfleet.fleet.queues import routine_queue
from reviewfleet.store import Store
from reviewfleet.store.census import Search, find_jobs
from reviewfleet.store.constants import FLEET_QUEUE
from rig import until
from scripted import HANG, Failure
from team import RESULT, number_of, play, playing, record

CELERY = (sys.executable, "-m", "celery", "-A", "reviewfleet.tasks")


@pytest.fixture
def app(redis_server):
    with Celery(broker=redis_server.url, backend=redis_server.url, set_as_current=False) as app:
        yield app
        until(lambda: not redis_server.client.exists("rf:awaited"))
        # A result unsubscribes when it is collected, and would wait for a Redis that is gone by then.
        app.backend.result_consumer.cancel_for = lambda task_id: None


def review(app, metadata, **options):
    return app.signature("reviewfleet.review", [metadata], options, queue="reviewfleet")


def test_celerys_own_command_starts_a_full_worker(fleet, app, model):
    options = (
        "--concurrency",
        "2",
        "--hostname",
        "own@here",
        "--queues",
        "reviewfleet",
        "--loglevel",
        "info",
    )
    worker = fleet.start("worker", *options, command=CELERY)
    assert app.send_task("reviewfleet.review", [record()], queue="reviewfleet").get(60) == RESULT
    assert "reviewfleet.review" in app.control.inspect(["own@here"], timeout=30).registered()["own@here"]
    (job,) = fleet.run("review", fleet.write("one.json", record(2)), "--format", "jsonl").lines
    assert job["findings"] == RESULT
    worker.terminate()
    ended = fleet.finish(worker)
    assert ended.code == 0 and "Publishing message" not in ended.err + ended.out


@pytest.mark.parametrize("option", ["--autoscale=4,2", "--pool=solo"])
def test_a_pool_that_cannot_work_is_refused(fleet, option):
    ended = fleet.finish(fleet.start("worker", option, command=CELERY))
    assert ended.code == 2 and "threads pool" in ended.err


def test_copies_of_a_task_make_one_job_and_run_what_is_chained_once(fleet, app, model, redis_server):
    own = app.signature("theirs.collect", queue="theirs")
    results = [review(app, record()).apply_async(task_id="twice", link=own) for _ in range(8)]
    fleet.wait_for(fleet.worker(wait=False), fleet.worker(wait=False))
    assert results[0].get(60) == RESULT
    until(lambda: not redis_server.client.exists("rf:awaited", FLEET_QUEUE))
    reply = json.loads(redis_server.client.hget("rf:task:twice", "reply"))
    app.signature(reply).apply_async()
    assert review(app, record(2)).delay().get(60) == RESULT
    assert redis_server.client.llen("theirs") == 1
    assert len(fleet.run("jobs", "--format", "jsonl").lines) == 2


def test_an_id_that_is_used_again_gets_the_findings_of_its_new_record(fleet, app, model, redis_server):
    fleet.worker()
    clean = record(unit="millimetres")
    for metadata, found in [(record(), RESULT), (clean, []), (clean, [])]:
        review(app, metadata).apply_async(task_id="mine")
        until(
            lambda: (
                app.backend.get_state("mine") == "SUCCESS" and not redis_server.client.exists("rf:awaited")
            )
        )
        assert app.backend.get_result("mine") == found
        app.backend.forget("mine")


def test_a_group_larger_than_the_slots_ends_through_an_outage(fleet, app, model, redis_server):
    fleet.configure(breakers={"fail_max": 2, "reset_timeout": 0.2, "max_reset_timeout": 0.2})
    model.script, store = lambda request: Failure(503, "down"), Store(redis_server.url)
    fleet.worker("--concurrency", "2")
    records = [record(number, unit="kilograms" if number % 2 else "millimetres") for number in range(12)]
    results = group(review(app, each) for each in records).apply_async()
    until(lambda: store.registry.totals()["parked"] == 12)  # So no task holds a slot.
    model.script = play
    assert results.get(60) == [[], RESULT] * 6
    until(lambda: not redis_server.client.exists("rf:awaited"))


def test_options_chains_and_chords_work(fleet, app, model, redis_server):
    fleet.worker()
    assert review(app, record(), manifest_file="checks.yml").delay().get(60) == []
    assert review(app, record(), instructions="Mind the units.").delay().get(60) == RESULT
    assert all("Mind the units." in request.text for request in model.requests)

    own = app.signature("theirs.collect", queue="theirs")
    (review(app, record(1)) | own).delay()
    until(lambda: redis_server.client.llen("theirs") == 1)
    chord([review(app, record(2)), review(app, record(3))], own.clone(), app=app).delay()
    until(lambda: redis_server.client.llen("theirs") == 2)
    with app.connection() as broker:
        given = [broker.SimpleQueue("theirs").get(timeout=5).payload[0] for _ in range(2)]
    assert given == [[RESULT], [[RESULT, RESULT]]]


@pytest.mark.parametrize(
    ("metadata", "options", "why"),
    [
        ([1, 2], {}, "JSON object"),
        ("{not json", {}, "JSON"),
        (record(), {"team_preset": "Swam"}, "Swarm"),
        (record(), {"manifest_file": "../../pyproject.toml"}, "outside"),
        (record(666), {}, "failed: .*flagged"),
    ],
    ids=["list", "text", "preset", "manifest", "refused"],
)
def test_a_bad_record_is_a_failed_task_with_the_reason(fleet, app, model, metadata, options, why):
    model.script = lambda request: Failure(400, "flagged") if number_of(request) == 666 else play(request)
    fleet.worker()
    result = review(app, metadata, **options).delay()
    with pytest.raises(Exception, match=why):
        result.get(60)
    assert result.state == "FAILURE"


def test_revoking_cancels_the_review_and_its_call(fleet, app, model, redis_server):
    model.script = playing(primary=HANG)
    fleet.worker()
    result = review(app, record()).delay()
    until(lambda: model.requests)
    result.revoke()
    with pytest.raises(TaskRevokedError):
        result.get(60)
    until(lambda: model.requests[0].abandoned and not redis_server.client.exists("rf:awaited"))
    (job,) = fleet.run("jobs", "--format", "jsonl").lines
    assert (job["status"], job["error"], result.state) == ("cancelled", "its task was revoked", "REVOKED")


def test_a_task_outlives_its_worker_and_a_second_delivery_reviews_nothing_twice(fleet, app, model):
    fleet.configure(lease=1)
    model.script = playing(critic=(HANG,))
    first, result = fleet.worker(), review(app, record()).delay()
    until(lambda: len(model.requests) == 3)
    first.kill()
    review(app, record()).apply_async(task_id=result.id)
    fleet.worker()
    assert result.get(60) == RESULT and len(model.requests) == 6
    (job,) = fleet.run("jobs", "--format", "jsonl").lines
    found, _ = find_jobs(Store(fleet.env["REVIEWFLEET_REDIS_URL"]).connection, Search(text=result.id), 10)
    assert found == [job["job_id"]], "Flower finds it by the task's id"


def test_the_broker_holds_only_celerys_own_messages_and_few_of_them(fleet, app, model, redis_server):
    go_on = threading.Event()
    model.script = lambda request: play(request) if go_on.wait(60) else HANG
    fleet.worker("--concurrency", "1")
    path = fleet.write("in.jsonl", [record(number) for number in range(9)])
    assert fleet.run("review", path, "--manifest", "default_agents_manifest.yml", "--detach").code == 0
    with app.connection() as broker:
        units = routine_queue(FLEET_QUEUE)
        until(lambda: model.requests and broker.default_channel.queue_declare(units).message_count == 2)
        message = broker.SimpleQueue(units).get(timeout=5)
        message.ack()  # And so it is lost.
    go_on.set()
    assert message.headers["task"] == "reviewfleet.unit" and "Rainfall" not in json.dumps(message.payload)
    until(lambda: Store(redis_server.url).registry.totals()["done"] == 9)


@pytest.mark.parametrize("url", ["sqs://key:secret@", "redis://:secret@"])
def test_a_broker_that_is_not_supported_is_named_without_its_password(fleet, url):
    ran = fleet.run("worker", env={"REVIEWFLEET_BROKER_URL": url})
    assert ran.code == 2 and "REVIEWFLEET_BROKER_URL" in ran.err and "secret" not in ran.err
