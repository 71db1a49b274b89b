"""Rate limits, reuse and budgets. How much of an allowance is used is measured by bench/limits."""

import json

import pytest

from reviewfleet import MetadataReviewerClient
from reviewfleet.store import Store
from rig import until
from scripted import HANG, Failure, Reply
from team import RESULT, SINGLY, finding, limited, play, playing, record, turns

JSONL = ("--format", "jsonl")


def default_model(**limits):
    return {"default": {"provider": "openai", "model": "scripted", **limits}}


@pytest.mark.parametrize("limits", [{}, {"requests_per_minute": 1200}])
def test_two_workers_finish_every_job_against_a_limit(fleet, model, limits):
    fleet.configure(models=default_model(**limits))
    model.script = limited(20)
    fleet.wait_for(*(fleet.worker("--concurrency", "6", wait=False) for _ in range(2)))
    jobs = MetadataReviewerClient.connect().submit_many(map(record, range(12)))
    assert [job.wait_sync(100) for job in jobs] == [RESULT] * 12
    assert sum(request.status == 200 for request in model.requests) == 5 * 12


def test_requests_and_tokens_are_spaced_across_callers(redis_server):
    one, two = Store(redis_server.url).rates, Store(redis_server.url).rates
    assert one.take("a", (0, 0), 0, [500] * 9)[0] == 9
    assert one.take("b", (0.01, 0), 0, [1, 1])[0] == 1
    granted, wait, _ = two.take("b", (0.01, 0), 0, [1])
    assert granted == 0 and 50 < wait <= 100
    assert one.take("c", (0, 10), 0, [1000, 1])[0] == 1
    assert two.take("c", (0, 10), 0, [1])[0] == 0
    assert one.take("d", (0.001, 1), 0, [1000])[0] == 1
    assert two.take("d", (1000, 1e6), 0, [1])[1] < 2  # A limit that is raised applies at once.
    assert two.take("c", (0, 10), -1000, [1])[0] == 1  # The call had used far less than was guessed.


def test_a_retry_after_seen_by_one_stops_the_others(fleet, new_client, model, redis_server):
    fleet.configure(lease=2)  # A heartbeat says what its calls wait for.
    model.script = playing(primary=(Failure(429, headers={"retry-after": "3000"}),))
    keys, jobs = redis_server.client.keys, []
    for number in (1, 2):
        jobs.append(new_client().submit(record(number)))
        until(lambda: len(keys("rf:limited:*")) == len(jobs))
    assert len(model.requests) == 1
    redis_server.client.delete(*keys("rf:rate:*"))  # As when the wait is over.
    assert [job.wait_sync(60) for job in jobs] == [RESULT] * 2


def test_endless_429s_fail_a_job_in_the_end(fleet, review, model):
    fleet.configure(breakers={"max_wait": 0.3})
    model.script = lambda request: Failure(429, headers={"retry-after-ms": "50"})
    assert "limiting the rate" in review(record()).error


def test_a_stretched_batch_finishes_steadily_and_an_urgent_job_overtakes_it(fleet, model):
    slots = 20
    fleet.configure(models=default_model(requests_per_minute=420), deadline=3)
    fleet.worker("--concurrency", str(slots))
    client = MetadataReviewerClient.connect()
    batch = client.submit_many(map(record, range(3 * slots)))
    until(lambda: any(job.status == "done" for job in batch[:slots]))
    assert turns(model).count("primary") < slots  # Started jobs go first, rather than all taking turns.
    assert client.submit(record(1000)).wait_sync(60) == RESULT
    assert turns(model).count("severity_scorer") < slots  # It overtook even jobs that were in flight.
    assert all(job.status != "failed" for job in batch)


def test_an_unchanged_record_is_answered_from_the_store(new_client, model):
    client = new_client()
    first = client.submit(record())
    first.wait_sync(60)
    again = new_client(key="another-key").submit(record())
    assert (again.wait_sync(60), again.reused_from, again.usage["calls"]) == (RESULT, first.job_id, 0)

    changed = [
        client.submit(record(), fresh=True),
        client.submit(record(notes="New.")),
        client.submit(record(), team_preset="GraphFlow"),
        client.submit(record(), instructions="Look closely."),
        client.submit(record(), "typo_agent_manifest.yml"),
        new_client("other").submit(record()),
    ]
    assert all(job.wait_sync(60) is not None and job.reused_from is None for job in changed)


@pytest.mark.parametrize("reply", ["No.", Reply(f"[{json.dumps(finding())}, {{", finish="length")])
def test_failed_and_partial_reviews_are_never_reused(review, model, reply):
    model.script = playing(primary=reply)
    spoilt = review(record())
    assert spoilt.status == "failed" or spoilt.partial
    model.script = play
    assert review(record(), fresh=False).reused_from is None


def test_a_dry_run_brackets_the_cost_and_a_budget_pauses_the_batch(fleet, model):
    fleet.worker()
    path = fleet.write("in.jsonl", [record(number) for number in range(40)])
    (guess,) = fleet.run("review", *SINGLY, path, "--dry-run", *JSONL).lines
    assert (guess["if_clean"]["calls"], guess["if_findings"]["calls"], model.requests) == (80, 200, [])

    paused = fleet.run("review", *SINGLY, path, "--max-tokens", "10000", *JSONL)
    spent = sum(line["usage"]["prompt_tokens"] + line["usage"]["completion_tokens"] for line in paused.lines)
    assert paused.code == 3 and "budget of 10000 tokens" in paused.err
    assert 8_000 <= spent <= 10_000

    finished = fleet.run("review", *SINGLY, path, "--max-tokens", "1000000", *JSONL)
    assert finished.code == 0 and "200 calls" in finished.err and len(model.requests) == 200
    assert "40 unchanged" in fleet.run("review", *SINGLY, path, "--dry-run").out
    assert "40 unchanged" in fleet.run("review", *SINGLY, path).err and len(model.requests) == 200


def test_a_result_that_two_models_made_is_not_reused_as_eithers(fleet, model):
    fleet.configure(grace=0.1)
    model.script = playing(critic=(HANG,))
    old, client = fleet.worker(), MetadataReviewerClient.connect()
    mixed = client.submit(record())
    until(lambda: len(model.requests) == 3)
    old.terminate()
    fleet.worker("--model", "openai:other")
    assert mixed.wait_sync(60) == RESULT
    again = client.submit(record())
    assert again.wait_sync(60) == RESULT and again.reused_from is None


def test_a_budget_holds_when_replies_cost_far_more_than_was_guessed(fleet, model):
    model.script = lambda request: f"<think>{'hm ' * 2700}</think>{json.dumps(play(request))}"
    fleet.worker()
    path = fleet.write("in.jsonl", [record(number) for number in range(50)])
    lines = fleet.run("review", path, "--max-tokens", "100000", *JSONL).lines
    assert (
        sum(line["usage"]["prompt_tokens"] + line["usage"]["completion_tokens"] for line in lines) < 110_000
    )
    assert sum(line["status"] == "done" for line in lines) >= 6
