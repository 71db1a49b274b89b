"""The job record's state machine, on a real Redis."""

import json
import random
from collections import Counter

import pytest

from reviewfleet import StoreError
from reviewfleet.records.record import as_record
from reviewfleet.store import Store
from reviewfleet.store.constants import PAGE, WINDOW
from reviewfleet.store.leases import JournalEntry, Outcome, Postponement
from reviewfleet.store.new_batch import NewBatch
from reviewfleet.store.views import JobStatus, batch_of
from rig import until
from team import record

DONE = Outcome(JobStatus.DONE, result=[])


@pytest.fixture
def store(redis_server):
    return Store(redis_server.url)


def submit(store, count=1, **options):
    batch = NewBatch(spec="{}", queue="q", label="test", retention=3600, **options)
    return batch, store.jobs.submit(batch, [as_record(record(number)) for number in range(count)])


def claim(store, job_id, lease=60):
    return store.leases.claim(job_id, worker="w", queue="q", lease=lease)


def test_a_duplicate_message_finds_nothing_to_claim(store):
    _, (job_id,) = submit(store)
    first = claim(store, job_id)
    assert claim(store, job_id) is None
    assert store.leases.finish(first, DONE)
    assert claim(store, job_id) is None


def test_sending_a_batch_twice_adds_nothing(store):
    batch, job_ids = submit(store, 3)
    assert submit(store, 3, batch_id=batch.batch_id)[1] == job_ids
    assert store.jobs.batch(batch.batch_id).counts["pending"] == 3


def test_a_worker_that_lost_its_lease_can_write_nothing(store):
    _, (job_id,) = submit(store)
    stale = claim(store, job_id, lease=0.01)
    until(lambda: store.leases.reap(0.01).resent)
    fresh = claim(store, job_id)
    assert store.leases.journal([JournalEntry(stale, "step", "{}", is_call=True)]) == ["lost"]
    assert store.leases.renew([stale, fresh], 60) == {stale.token: "lost"}
    assert not store.leases.finish(stale, DONE) and not store.leases.release(stale, Postponement())
    assert store.leases.finish(fresh, DONE)


def test_a_lost_message_is_sent_again_and_an_old_one_is_not(store):
    _, job_ids = submit(store, 3)
    assert store.leases.next_job("q", 1) == job_ids[0]  # Popped, and never claimed.
    assert until(lambda: store.leases.reap(0.01).resent) == 1
    assert [store.leases.next_job("q", 0.01) for _ in range(4)] == [*job_ids[1:], job_ids[0], None]
    assert until(lambda: store.leases.reap(0.01).resent) == 3  # Left behind an empty queue.


def take(store):
    """As a worker does."""
    while job_id := store.leases.next_job("q", 0.01):
        if lease := claim(store, job_id):
            return lease


def test_urgent_jobs_go_first_and_started_ones_before_the_backlog(store):
    _, job_ids = submit(store, 3 * WINDOW)
    store.leases.release(take(store), Postponement())
    _, (urgent,) = submit(store, urgent=True)
    order = [take(store).job_id for _ in range(len(job_ids) + 1)]
    assert order[0] == urgent and order.index(job_ids[0]) <= WINDOW + 1
    assert [each for each in order[1:] if each != job_ids[0]] == job_ids[1:]


def test_a_message_that_kombu_has_put_back_is_recalled_too(store, redis_server):
    _, (first,) = submit(store)
    message = json.loads(redis_server.client.rpop("q:6")) | {"body": {"__type__": "bytes", "__value__": "[]"}}
    redis_server.client.rpush("q:6", json.dumps(message))
    _, others = submit(store, 2 * WINDOW)
    _, (last,) = submit(store)
    assert {lease.job_id for lease in iter(lambda: take(store), None)} == {first, *others, last}


def test_free_slots_go_to_the_batch_that_has_fewest_for_its_priority(store):
    large, _ = submit(store, 300)
    running = [take(store) for _ in range(60)]
    _, small = submit(store, 5)
    assert [take(store).job_id for _ in range(5)] == small
    eager, _ = submit(store, 300, priority=2)
    for _ in range(150):
        store.leases.finish(running.pop(0), DONE)
        running.append(take(store))
    slots = Counter(batch_of(lease.job_id) for lease in running)
    assert 1.5 < slots[eager.batch_id] / slots[large.batch_id] < 3


def test_the_jobs_of_an_evicted_batch_go_with_it(store, redis_server):
    batch, job_ids = submit(store, 40)
    lease = claim(store, job_ids[0], lease=0.01)
    redis_server.client.delete(f"rf:batch:{batch.batch_id}")
    assert not store.leases.finish(lease, DONE) and not take(store)
    until(lambda: store.leases.reap(0.01) and not any(store.jobs.statuses(job_ids)))


def test_unfinished_jobs_never_expire_even_after_a_retry(store, redis_server):
    _, (job_id,) = submit(store)
    held = claim(store, job_id)
    store.leases.journal([JournalEntry(held, "step", "{}", is_call=True)])
    store.leases.finish(held, Outcome(JobStatus.FAILED, error="no"))
    store.jobs.retry([job_id])
    keys = [
        key
        for kind in ("job", "journal", "batch", "spec")
        for key in redis_server.client.keys(f"rf:{kind}:*")
    ]
    assert [redis_server.client.ttl(key) for key in keys] == [-1] * 4


def test_a_newer_format_is_refused_and_left_alone(store, redis_server):
    _, (job_id,) = submit(store)
    redis_server.client.hset(f"rf:job:{job_id}", "format", 99)
    assert claim(store, job_id) is None
    with pytest.raises(StoreError, match="newer reviewfleet"):
        store.jobs.job(job_id)


@pytest.mark.parametrize("seed", range(5))
def test_counts_stay_true_and_no_job_is_stranded_whatever_happens(store, seed):
    chance = random.Random(seed)
    batch, job_ids = submit(store, 6)
    claims = []
    moves = [
        lambda: claims.extend(filter(None, [claim(store, chance.choice(job_ids), chance.choice([0, 60]))])),
        lambda: claims and store.leases.finish(chance.choice(claims[-4:]), DONE),
        lambda: (
            claims and store.leases.finish(chance.choice(claims[-4:]), Outcome(JobStatus.FAILED, error="no"))
        ),
        lambda: claims and store.leases.release(chance.choice(claims[-4:]), Postponement()),
        lambda: store.jobs.cancel([chance.choice(job_ids)]),
        lambda: store.jobs.retry([chance.choice(job_ids)]),
        lambda: store.jobs.pause(batch.batch_id, "user", "test"),
        lambda: store.jobs.resume(store.jobs.batch(batch.batch_id), "q", ""),
        lambda: store.leases.reap(0.01),
    ]
    for move in chance.choices(moves, [4, 0.3, 1, 2, 1, 3, 1, 2, 1], k=200):
        move()
        counts = store.jobs.batch(batch.batch_id).counts
        assert +Counter(counts) == Counter(store.jobs.statuses(job_ids))

    store.jobs.resume(store.jobs.batch(batch.batch_id), "q", "")
    for held in claims:
        store.leases.finish(held, DONE)
    while held := take(store):
        store.leases.finish(held, DONE)
    for job_id in store.leases.take_trial_seat("q", "w", 0, 1, 99):
        store.leases.finish(store.leases.claim(job_id, worker="w", queue="q", lease=60, trial=1), DONE)
    assert store.jobs.batch(batch.batch_id).finished


@pytest.mark.parametrize("count", [3, PAGE + 3])
def test_results_live_as_long_as_their_batch(store, redis_server, count):
    def lifetimes():
        until(lambda: not store.jobs.match_expiries())
        return [redis_server.client.ttl(f"rf:job:{job_id}") for job_id in job_ids]

    batch, job_ids = submit(store, count)
    store.jobs.cancel(job_ids[1:])
    assert set(lifetimes()) == {-1}
    store.leases.finish(claim(store, job_ids[0]), DONE)
    assert min(lifetimes()) >= redis_server.client.ttl(f"rf:batch:{batch.batch_id}") > 0
    store.jobs.retry(job_ids[1:2])
    assert set(lifetimes()) == {-1}
