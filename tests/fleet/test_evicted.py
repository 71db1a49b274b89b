"""What users see when Redis evicts keys under a review."""

import asyncio
import json

import pytest

from reviewfleet import JobError, MetadataReviewerClient
from reviewfleet.store import Store
from rig import until
from team import RESULT, SINGLY, number_of, play, record


@pytest.fixture
def evict(fleet, model, redis_server):
    """Records from REC-2 on wait at the model until keys that match the patterns have been deleted."""
    gone = []

    async def script(request):
        while (number_of(request) or 0) >= 2 and not gone:
            await asyncio.sleep(0.01)
        return play(request)

    def evict(*patterns):
        until(lambda: any(batch.counts["done"] == 2 for batch in Store(redis_server.url).jobs.batches()))
        keys = [key for pattern in patterns for key in redis_server.client.keys(pattern)]
        gone.append(redis_server.client.delete(*keys))

    model.script = script
    fleet.configure(lease=1)
    fleet.worker("--concurrency", "2")
    yield evict
    fleet.close()
    redis_server.client.flushall()  # What is left of an evicted job is no leak of finished work.


def start_review(fleet):
    path = fleet.write("in.jsonl", list(map(record, range(6))))
    return fleet.start("review", *SINGLY, path, "--format", "jsonl", "--output", "out.json")


def test_review_shows_what_is_left_of_a_lost_batch_and_so_do_later_commands(fleet, evict):
    review = start_review(fleet)
    evict("rf:batch:*", "rf:spec:*", "rf:index:*")
    ran = fleet.finish(review)
    assert ran.code == 3 and "Redis lost batch" in ran.err and "Reviewed 2 of 6 records" in ran.err
    assert [line["findings"] for line in ran.lines] == [RESULT] * 2 + [None] * 4
    assert [line["record"] for line in ran.lines] == [f"REC-{number}" for number in range(6)]
    assert json.loads((fleet.folder / "out.json").read_text()) == ran.lines

    report = fleet.run("report", "--output", "later.csv")
    assert report.code == 3 and "REC-1" in (fleet.folder / "later.csv").read_text()
    again = fleet.finish(start_review(fleet))
    assert again.code == 0 and [len(line["findings"]) for line in again.lines] == [1] * 6


def test_review_names_the_lost_record_and_finishes_the_others_with_every_list_gone(fleet, evict):
    review = start_review(fleet)
    lists = (
        "rf:open:*",
        "rf:batches",
        "rf:queued:*",
        "rf:backlog*",
        "rf:turns:*",
        "rf:leases",
        "reviewfleet*",
    )
    evict("rf:job:*-3", "rf:spec:*", "rf:index:*", "rf:profile:*", "rf:workers:*", "rf:journal:*", *lists)
    ran = fleet.finish(review)
    assert [line["status"] for line in ran.lines] == ["done", "done", "failed", "done", "done", "done"]
    assert ran.code == 3 and "REC-2" in ran.err and "gone from Redis" in ran.err


def test_a_batch_that_nobody_followed_is_not_passed_over_when_it_is_lost(fleet, evict):
    client = MetadataReviewerClient.connect()
    earlier = client.submit_many([record(0)])
    assert earlier[0].wait_sync(60) == RESULT
    jobs = client.submit_many(map(record, range(6)))
    evict(f"rf:batch:{jobs[0].batch_id}", "rf:spec:*", "rf:turns:*", "rf:queued:*")
    assert jobs[1].wait_sync(60) == RESULT
    with pytest.raises(JobError, match="gone from Redis"):
        jobs[5].wait_sync(60)

    listed = fleet.run("jobs", "--format", "jsonl")
    assert "Redis lost batch" in listed.err
    assert [line["status"] for line in listed.lines[:6]] == ["done"] * 2 + ["failed"] * 4
    report = fleet.run("report", jobs[0].batch_id, "--output", "out.html")
    assert report.code == 3 and "Redis lost batch" in report.err


def test_review_shows_the_results_of_the_part_that_a_full_redis_took(fleet, redis_server):
    fleet.worker()
    used = redis_server.client.info("memory")["used_memory"]
    redis_server.client.config_set("maxmemory", int((used + 2_000_000) / 0.8))
    first_page = [{"id": "A"}, {"id": "B"}, *["no record, so no work"] * 498]
    path = fleet.write("in.jsonl", first_page + [{"id": f"R{n}", "note": "0" * 7000} for n in range(500)])
    ran = fleet.run("review", path, "--manifest", "checks.yml", "--format", "jsonl")
    assert ran.code == 3 and "500 of 1,000 records were accepted" in ran.err
    assert [line["status"] for line in ran.lines] == ["done"] * 2 + ["failed"] * 998
    assert ran.lines[-1]["record"] == "R499" and "Redis was full" in ran.lines[-1]["error"]
