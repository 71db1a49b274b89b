"""The state machine of jobs and units, on a real Redis."""

import random
from collections import Counter

import pytest

from reviewfleet import StoreError
from reviewfleet.records.parts import Part
from reviewfleet.store import Store
from reviewfleet.store.constants import PAGE
from reviewfleet.store.leases import Halved, JournalEntry, Postponed, Split
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import batch_of
from rig import until
from units import Broker, claim, finish, submit


@pytest.fixture
def store(redis_server):
    return Store(redis_server.url)


def reap(store, is_idle=True):
    return store.queues.reap("q", 0.01, is_idle=is_idle).resent


def test_a_duplicate_message_finds_nothing_to_claim(store):
    _, (job_id,) = submit(store)
    first = claim(store, job_id)
    assert claim(store, job_id) is None
    assert finish(store, first)
    assert claim(store, job_id) is None


def test_sending_a_batch_twice_adds_nothing(store):
    batch, job_ids = submit(store, 3, units=[[0, 2]])
    assert submit(store, 3, units=[[0, 2]], batch_id=batch.batch_id)[1] == job_ids
    assert store.jobs.batch(batch.batch_id).counts["pending"] == 3 and store.queues.depths("q").routine == 2


def test_a_worker_that_lost_its_lease_can_write_nothing(store):
    _, (job_id,) = submit(store)
    stale = claim(store, job_id, lease=0.01)
    until(lambda: reap(store))
    fresh = claim(store, job_id)
    assert store.leases.journal([JournalEntry(stale, "step", "{}", is_call=True)]) == ["lost"]
    assert store.leases.renew([stale, fresh], 60) == {stale.token: "lost"}
    assert not finish(store, stale) and not store.leases.end(stale, Postponed())
    assert finish(store, fresh)


def test_a_new_batchs_first_units_pass_a_full_window(store):
    store.connection.redis.zadd("rf:workers:q", {"w": store.connection.now() + 60})
    submit(store, 40)
    assert len(store.queues.dispatch("q", 256)) == 16
    _, small = submit(store, 6)
    assert [(due.unit_id, due.is_urgent) for due in store.queues.dispatch("q", 256)] == [
        (each, True) for each in small[:4]
    ]
    assert not store.queues.dispatch("q", 256)


def test_a_message_counts_as_lost_only_if_a_worker_is_idle_or_it_was_overtaken(store):
    _, job_ids = submit(store, 3)
    assert [due.unit_id for due in store.queues.dispatch("q", 0)] == job_ids[:2]
    assert not store.queues.dispatch("q", 0), "the window is full"
    assert not any(reap(store, is_idle=False) for _ in range(50))
    assert until(lambda: reap(store)) == 2
    assert [due.unit_id for due in store.queues.dispatch("q", 0)] == job_ids[:2]

    assert claim(store, job_ids[1])
    sent_at = store.connection.now()
    until(lambda: store.connection.now() > sent_at + 0.01)
    assert store.queues.dispatch("q", 0) and claim(store, job_ids[2])
    assert reap(store, is_idle=False) == 1, "a later message has overtaken it"


def test_urgent_units_go_first_and_started_ones_before_the_backlog(store):
    (_, job_ids), broker = submit(store, 20), Broker(store)
    store.leases.end(broker.take(), Postponed())
    _, (urgent,) = submit(store, urgent=True)
    order = [lease.unit_id for lease in iter(broker.take, None)]
    assert order[0] == urgent and order.index(job_ids[0]) <= 3
    assert [each for each in order[1:] if each != job_ids[0]] == job_ids[1:]


def test_free_slots_go_to_the_batch_that_has_fewest_for_its_priority(store):
    (large, _), broker = submit(store, 300), Broker(store)
    running = [broker.take() for _ in range(60)]
    _, small = submit(store, 5)
    assert [broker.take().unit_id for _ in range(7)][2:] == small, "two messages were waiting"

    eager, _ = submit(store, 300, priority=2)
    for _ in range(150):
        finish(store, running.pop(0))
        running.append(broker.take())
    slots = Counter(batch_of(lease.unit_id) for lease in running)
    assert 1.5 < slots[eager.batch_id] / slots[large.batch_id] < 3


def test_the_jobs_of_an_evicted_batch_fail_and_expire(store, redis_server):
    batch, job_ids = submit(store, 40)
    lease, broker = claim(store, job_ids[0], lease=0.01), Broker(store)
    redis_server.client.delete(f"rf:batch:{batch.batch_id}")
    assert not finish(store, lease) and not broker.take()
    until(lambda: not reap(store) and all(redis_server.client.ttl(f"rf:job:{each}") > 0 for each in job_ids))
    assert store.jobs.statuses(job_ids) == ["failed"] * 40


@pytest.mark.parametrize("units", [[], [[0, 1]]], ids=["alone", "in a pack"])
def test_unfinished_jobs_never_expire_even_after_a_retry(store, redis_server, units):
    _, job_ids = submit(store, 2, units=units)
    for held in iter(Broker(store).take, None):
        store.leases.journal([JournalEntry(held, "step", "{}", is_call=True)])
        finish(store, held, "no")
    store.jobs.retry(job_ids)
    kinds = ("job:*-[12]", "unit:*", "journal:*", "batch:*", "spec:*")
    lifetimes = [
        [redis_server.client.ttl(key) for key in redis_server.client.keys(f"rf:{kind}")] for kind in kinds
    ]
    assert list(map(set, lifetimes)) == [{-1}] * len(kinds)


def test_a_newer_format_is_refused_and_left_alone(store, redis_server):
    batch, (job_id,) = submit(store)
    for key in (f"rf:job:{job_id}", f"rf:batch:{batch.batch_id}"):
        redis_server.client.hset(key, "format", 99)
    assert claim(store, job_id) is None
    with pytest.raises(StoreError, match="newer reviewfleet"):
        store.jobs.job(job_id)


def test_a_job_that_is_retried_after_its_pack_began_without_it_gets_a_unit_of_its_own(store):
    (_, job_ids), broker = submit(store, 3, units=[[0, 1, 2]]), Broker(store)
    store.jobs.cancel(job_ids[:1])
    begun = broker.take()
    store.jobs.retry(job_ids[:1])
    assert [[each.jobs for each in lease.slices] for lease in (begun, broker.take())] == [
        [[job_ids[1]], [job_ids[2]]],
        [[job_ids[0]]],
    ]


@pytest.mark.parametrize("seed", range(8))
def test_counts_stay_true_and_no_job_is_stranded_whatever_happens(store, redis_server, seed):
    chance, broker = random.Random(seed), Broker(store)
    batch, job_ids = submit(store, 9, units=[[0, 3, 4, 7], [5, 6]])
    claims = []

    def end(ending):
        if claims and (held := chance.choice(claims[-4:])):
            ending(held)

    def divide(held):
        if len(held.slices) > 1:
            store.leases.end(held, Halved("no"))
        elif not (held.whole or held.cut):
            store.leases.end(held, Split(10, [Part({"n": number}, []) for number in range(2)]))

    moves = {
        lambda: claims.extend(filter(None, [broker.take()])): 5,
        lambda: end(lambda held: finish(store, held)): 0.7,
        lambda: end(lambda held: finish(store, held, "no")): 1,
        lambda: end(
            lambda held: store.leases.end(held, Postponed(["breaker:b"] * chance.randrange(2), "b"))
        ): 2,
        lambda: end(lambda held: store.leases.renew([held], 0)): 1,
        lambda: end(divide): 1,
        lambda: store.queues.wake("breaker:b", 2): 1,
        lambda: store.jobs.cancel([chance.choice(job_ids)]): 1,
        lambda: store.jobs.retry([chance.choice(job_ids)]): 3,
        lambda: store.jobs.pause(batch.batch_id, "user", "test"): 0.5,
        lambda: store.jobs.resume(store.jobs.batch(batch.batch_id), "q", ""): 2,
        lambda: reap(store, is_idle=False): 1,
    }
    for move in chance.choices(list(moves), list(moves.values()), k=200):
        move()
        counts = store.jobs.batch(batch.batch_id).counts
        assert +Counter(counts) == Counter(store.jobs.statuses(job_ids))

    store.jobs.resume(store.jobs.batch(batch.batch_id), "q", "")
    for held in claims:
        finish(store, held)
    store.queues.wake("breaker:b", PAGE)
    for _ in range(2):  # A suspect's whole comes after it.
        for held in iter(broker.take, None):
            finish(store, held)
        for unit_id in store.queues.take_trial_seat("q", "w", 0, 1, 99):
            finish(store, claim(store, unit_id, trial=1))
    ended, totals = store.jobs.batch(batch.batch_id), store.registry.totals()
    assert ended.finished and not (ended.parked or ended.parts_left or ended.running)
    assert not (
        totals["pending"] or totals["running"] or totals["parked"] or redis_server.client.keys("rf:unit:*")
    )


@pytest.mark.parametrize("count", [3, PAGE + 3])
def test_results_live_as_long_as_their_batch(store, redis_server, count):
    def lifetimes():
        until(lambda: not store.jobs.match_expiries())
        return [redis_server.client.ttl(f"rf:job:{job_id}") for job_id in job_ids]

    batch, job_ids = submit(store, count)
    store.jobs.cancel(job_ids[1:])
    assert set(lifetimes()) == {-1}

    finish(store, claim(store, job_ids[0]))
    assert min(lifetimes()) >= redis_server.client.ttl(f"rf:batch:{batch.batch_id}") > 0

    store.jobs.retry(job_ids[1:2])
    assert set(lifetimes()) == {-1}


def test_a_replaced_key_stays_unused_when_the_last_worker_has_gone(store):
    names = ["model:m@old", "model:m@new"]
    for name in names:
        for lifetime in (0.001, 0):
            later = store.connection.now() + 0.01
            until(lambda later=later: store.connection.now() > later)
            store.registry.announce(
                "q",
                name,
                Profile(),
                lifetime=lifetime,
                breakers=[name],
                owned=False,
                answered=False,
                limited=[],
            )
    assert store.breakers.unused(names) == {"model:m@old"}
