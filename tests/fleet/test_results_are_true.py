"""A stored result is what it claims to be."""

import asyncio
import json
import logging

import pytest

from reviewfleet import MetadataReviewerClient, StoreError
from reviewfleet.agents.spec import PRESETS
from reviewfleet.pipeline.rules import check
from reviewfleet.store import Store
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.leases import Leases
from rig import until
from scripted import HANG, Failure
from team import RESULT, SINGLY, events, listed, play, playing, record, turns

MAIN = {"provider": "openai", "model": "scripted"}
SPARE = {"provider": "openai", "model": "spare"}


@pytest.fixture
def store(redis_server):
    return Store(redis_server.url)


@pytest.mark.parametrize(
    "spare", [SPARE, MAIN | {"options": {"seed": 1}}], ids=["another", "of the same name"]
)
def test_a_fallbacks_answer_says_so_and_is_not_reused(fleet, model, spare):
    fleet.configure(part_size=1000, models={"default": MAIN | {"fallback": ["spare"]}, "spare": spare})
    model.script = lambda request: (
        play(request) if request.model == "spare" or "seed" in request.body else Failure(503)
    )
    fleet.worker()
    large = record(2, **{f"note{number}": str(list(range(120))) for number in range(4)})
    path, label = fleet.write("in.jsonl", [record(), large]), f"openai:{spare['model']}"
    ran = fleet.run("review", path, "--format", "jsonl")
    note = f"{label} answered in place of openai:scripted"
    assert ran.code == 0 and note in ran.err and f"calls to {label}:" in ran.err
    for job in ran.lines:
        assert (job["answered_by"], job["notes"], job["partial"]) == ([label], [note], False)

    model.script = play
    assert fleet.run("breakers", "--reset", _open_breaker(fleet)).code == 0
    client = MetadataReviewerClient.connect()
    for is_reused in (False, True):
        for job in client.submit_many([record(), large]):
            assert job.wait_sync(60) == RESULT
            assert (bool(job.reused_from), job.answered_by, job.notes) == (is_reused, ["openai:scripted"], [])


def _open_breaker(fleet):
    return Store(fleet.env["REVIEWFLEET_REDIS_URL"]).breakers.views()[0].name


def test_a_verdict_is_replayed_only_to_the_candidates_that_it_judged(new_client, model, store, monkeypatch):
    def critic(request):
        return {"keep": [each["id"] for each in listed(request) if each["path"] == "unit"]}

    model.script = playing(critic=critic, categorizer=(Failure(400, "no"),) * 4)
    client = new_client()
    job = client.submit(record(name="Rainfall in millimetres, an anual total"))
    until(lambda: job.status == "failed")
    assert [each["path"] for each in listed(model.requests[2])] == ["name", "unit"]

    # An upgrade drops the check that made candidate 1, so "keep 2" would now keep nothing.
    monkeypatch.setattr("reviewfleet.pipeline.rules.check", lambda *given: check(*given)[1:])
    model.script = playing(critic=critic)
    model.requests.clear()
    store.jobs.retry([job.job_id])
    assert job.wait_sync(60) == RESULT
    assert turns(model) == ["critic", "categorizer", "severity_scorer"]
    assert [event["replayed"] for event in events(job, "call")] == [True, True, False, False, False]


def test_answers_are_reused_only_for_the_prompts_that_they_answered(review, model, monkeypatch):
    first = review(record(), fresh=False)
    assert review(record(), fresh=False).reused_from == first.job_id and len(model.requests) == 5
    monkeypatch.setattr("reviewfleet.agents.prompts.FILTER_FORM", "Reworded by an upgrade.")
    again = review(record(), fresh=False)
    assert (again.result, again.reused_from, turns(model)[5:]) == (RESULT, None, ["critic"])


def test_a_missing_result_is_an_error_and_a_removed_one_is_not(fleet, new_client, redis_server):
    client = new_client()
    jobs = client.submit_many(map(record, range(3)))
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 3
    client._store.jobs.forget([jobs[0].job_id])
    assert fleet.run("report", "--output", "out.jsonl").code == 0

    redis_server.client.delete(f"rf:job:{jobs[1].job_id}")
    ran = fleet.run("report", "--output", "out.jsonl")
    assert ran.code == 3 and "result is gone" in ran.err
    rows = [json.loads(line) for line in (fleet.folder / "out.jsonl").read_text().splitlines()]
    assert [row["status"] for row in rows] == ["failed", "failed", "done"]


def test_fail_on_does_not_pass_a_batch_that_has_lost_a_result(fleet, model, redis_server, store):
    model.script = lambda request: HANG if "REC-2" in request.text else {"findings": []}
    fleet.worker()
    running = fleet.start(
        "review", *SINGLY, fleet.write("in.jsonl", [record(1), record(2)]), "--fail-on", "1"
    )
    batch = until(lambda: next((each for each in store.jobs.batches() if each.counts["done"]), None))
    redis_server.client.delete(f"rf:job:{batch.batch_id}-1")
    model.script = lambda request: {"findings": []}
    model.stop()
    model.start()
    ran = fleet.finish(running)
    assert ran.code == 3 and "result is gone" in ran.err and "Reviewed 1 of 2 records" in ran.err


def test_a_batch_that_a_full_redis_cut_short_is_incomplete(fleet, redis_server, store):
    used = redis_server.client.info("memory")["used_memory"]
    redis_server.client.config_set("maxmemory", int((used + 5_000_000) / 0.8))
    with pytest.raises(StoreError, match="of 3,000 records were accepted"):
        MetadataReviewerClient.connect().submit_many(record(n, text="x" * 2000) for n in range(3000))
    redis_server.client.config_set("maxmemory", 0)
    batch = next(store.jobs.batches())
    store.jobs.cancel(batch.job_ids())
    assert "incomplete  0/3000" in fleet.run("batches").out
    ran = fleet.run("report", "--output", "out.csv")
    assert ran.code == 3 and f"for {3000 - batch.total:,} records" in ran.err
    until(lambda: not store.jobs.match_expiries())


class Cancelling:
    calls = 0

    async def create(self, *_, **__):
        self.calls += 1
        raise asyncio.CancelledError


@pytest.mark.parametrize("preset", PRESETS)
def test_a_job_that_keeps_raising_cancelled_error_fails_with_the_cause(fleet, preset):
    cancelling = Cancelling()
    cause = r"interrupted 3 times in a row: .* CancelledError"
    with MetadataReviewerClient(cancelling) as client, pytest.raises(RuntimeError, match=cause):
        client.submit(record(), team_preset=preset).wait_sync(60)
    assert cancelling.calls <= 6  # GraphFlow asks two detectors at once.


def test_a_job_whose_journal_is_refused_fails_with_the_cause(new_client, model, monkeypatch):
    def refuse(self, entries):
        raise StoreError("Redis refused a request: WRONGTYPE")

    monkeypatch.setattr(Leases, "journal", refuse)
    with pytest.raises(RuntimeError, match=r"interrupted 3 times in a row: .* WRONGTYPE"):
        new_client().submit(record()).wait_sync(60)
    assert len(model.requests) == 3


def test_a_loop_of_submits_is_one_batch_and_does_not_flood_the_urgent_lane(fleet, store):
    client = MetadataReviewerClient.connect()
    jobs = [client.submit(record(number)) for number in range(30)]
    assert store.queues.depths(FLEET_QUEUE) == (8, 22)
    assert "30 records" in fleet.run("report", "--output", "out.jsonl").err
    assert [job.record for job in jobs] == [f"REC-{number}" for number in range(30)]

    for job in jobs:
        job.cancel()
    assert client.submit(record()).batch_id == jobs[0].batch_id
    assert client.submit(record(), instructions="Look at units.").batch_id != jobs[0].batch_id
    assert store.queues.depths(FLEET_QUEUE) == (2, 0)

    client.cleanup_jobs([])
    assert client.submit(record()).job_id not in [job.job_id for job in jobs]


def test_a_rejected_key_fails_single_records_and_later_ones_try_again(fleet, model):
    model.script = lambda request: Failure(401, "bad key")
    fleet.worker()
    client = MetadataReviewerClient.connect()
    for job in [client.submit(record(number)) for number in range(5)]:
        with pytest.raises(RuntimeError, match="bad key"):
            job.wait_sync(60)
    model.script = play
    assert client.submit(record()).wait_sync(60) == RESULT


def test_in_a_rolling_change_an_old_worker_leaves_to_the_new_what_it_cannot_serve(fleet, model, store):
    model.script = lambda request: Failure(401, "revoked") if request.key == "old-key" else play(request)
    fleet.configure(lease=1)
    fleet.worker(env={"OPENAI_API_KEY": "old-key"})
    fleet.configure(lease=1, models={"large": MAIN | {"model": "large"}})
    new = fleet.worker("--model", "openai:spare", "--concurrency", "2")
    client = MetadataReviewerClient.connect()
    for choice, expected in (
        (None, "openai:spare"),
        ("large", "openai:large"),
        ("openai:spare", "openai:spare"),
    ):
        for job in client.submit_many(map(record, range(10)), model=choice, fresh=True):
            assert job.wait_sync(60) == RESULT and job.answered_by == [expected]
    assert "old-key" in {request.key for request in model.requests}

    new.terminate()  # With nobody to leave it to, the batch is paused.
    new.wait()
    job = client.submit_many(map(record, range(2)), fresh=True)[0]
    assert "revoked" in until(lambda: store.jobs.batch(job.batch_id).paused)


def test_a_record_whose_parts_two_models_reviewed_says_so(fleet, model):
    large = record(**{f"note{number}": str(list(range(120))) for number in range(4)})
    model.script = lambda request: HANG if request.model == "scripted" and "note3" in request.text else []
    fleet.configure(lease=1, part_size=1000)
    first, client = fleet.worker(), MetadataReviewerClient.connect()
    job = client.submit(large)
    until(lambda: job.usage["calls"] >= 4 and model.in_flight)
    first.kill()
    fleet.worker("--model", "openai:spare")
    assert job.wait_sync(60) == [] and job.answered_by == ["openai:scripted", "openai:spare"]
    assert job.notes == ["this worker's model is openai:spare, not openai:scripted"]


def test_the_trail_is_timed_and_a_log_listens_to_it(review, caplog):
    caplog.set_level(logging.DEBUG, "reviewfleet.trail")
    trail = review(record()).trail
    assert [entry.event for entry in caplog.records if entry.name == "reviewfleet.trail"] == trail
    assert [event["at"] for event in trail] == sorted(event["at"] for event in trail)
