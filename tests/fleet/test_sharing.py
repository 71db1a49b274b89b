"""No record or batch holds up the rest."""

import asyncio
import random
from collections import Counter

import pytest

from reviewfleet import MetadataReviewerClient
from reviewfleet.agents.assets import DEFAULT_MANIFEST
from reviewfleet.models.sharing import FairLock, FairQueue, Rank, Ticket
from reviewfleet.store import Store
from rig import until
from scripted import Failure
from team import RESULT, number_of, play, record


def ticket(batch, priority=1, cost=1, is_routine=True):
    return Ticket(Rank(is_routine, 0, batch, priority), cost, batch)


@pytest.mark.parametrize("seed", range(5))
def test_turns_follow_priority_and_cost_however_few_are_granted_at_once(seed):
    chance, queue, had = random.Random(seed), FairQueue(), Counter()
    for _ in range(400):
        queue.add(ticket("early"))
    for each in queue.upcoming(100):
        queue.serve(each)  # A batch that comes later is owed nothing for these.
    for _ in range(400):
        queue.add(ticket("eager", priority=2))
        queue.add(ticket("costly", cost=2))
    while had.total() < 350:
        for each in queue.upcoming(20)[: chance.randrange(4)]:
            queue.serve(each)
            had[each.item] += 1
    assert [had[name] for name in ("costly", "early", "eager")] == pytest.approx([50, 100, 200], abs=3)
    queue.add(ticket("urgent", is_routine=False))
    assert queue.upcoming(1)[0].item == "urgent"


async def test_a_lock_passes_between_batches_and_over_those_who_gave_up():
    lock, order = FairLock(), []

    async def use(batch):
        async with lock.turn(ticket(batch).rank):
            await asyncio.sleep(0)
            order.append(batch)

    tasks = [asyncio.create_task(use(batch)) for batch in "aaaaaab"]
    await asyncio.sleep(0)
    tasks[0].cancel(), tasks[1].cancel()
    await asyncio.wait(tasks)
    assert sorted(order) == list("aaaab") and "b" in order[:2]


def test_a_small_batch_gets_slots_and_allowance_beside_a_large_one(fleet, model):
    fleet.configure(
        models={"default": {"provider": "openai", "model": "scripted", "requests_per_minute": 3000}}
    )
    fleet.worker("--concurrency", "16", env={"REVIEWFLEET_MODEL": ""})
    client = MetadataReviewerClient.connect()
    large = client.submit_many(map(record, range(200)))
    until(lambda: model.requests)
    small = client.submit_many(map(record, range(500, 504)), priority=2)
    assert [job.wait_sync(60) for job in small] == [RESULT] * 4
    assert sum(job.status == "done" for job in large) < 20


def test_a_record_that_always_draws_a_500_fails_alone(new_client, model, redis_server):
    model.script = lambda request: Failure(500) if number_of(request) == 666 else play(request)
    client = new_client()
    poison = client.submit(record(666))
    until(lambda: sum(request.status == 500 for request in model.requests) >= 6)  # With no other traffic.
    assert [job.wait_sync(60) for job in client.submit_many(map(record, range(20)))] == [RESULT] * 20
    with pytest.raises(RuntimeError, match="500"):
        poison.wait_sync(60)
    assert not any(view.transitions for view in Store(redis_server.url).breakers.views())


@pytest.mark.parametrize("manifest", [DEFAULT_MANIFEST, "catalogue.yml"])
def test_many_records_that_always_draw_a_500_fail_alone(new_client, model, redis_server, manifest):
    bad = range(600, 624, 3)

    def script(request):
        return Failure(500) if any(f"REC-{number}" in str(request.body) for number in bad) else play(request)

    model.script = script
    jobs = new_client().submit_many(map(record, range(600, 624)), manifest)
    until(lambda: all(job.status in ("done", "failed") for job in jobs), 60)
    assert [number for number, job in enumerate(jobs, 600) if job.status == "failed"] == list(bad)
    assert not any(view.transitions for view in Store(redis_server.url).breakers.views())


def test_such_a_record_closes_the_breaker_when_it_is_the_probe(fleet, model, redis_server):
    fleet.configure(breakers={"fail_max": 1, "reset_timeout": 0.2, "max_reset_timeout": 0.2})
    model.script = lambda request: Failure(500) if number_of(request) == 666 else play(request)
    fleet.worker()
    with pytest.raises(RuntimeError, match="500"):
        MetadataReviewerClient.connect().submit(record(666)).wait_sync(60)
    (view,) = [view for view in Store(redis_server.url).breakers.views() if view.kind == "model"]
    assert (view.transitions[0]["state"], view.state) == ("open", "closed")
