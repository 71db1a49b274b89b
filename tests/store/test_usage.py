"""Usage and budgets in money, on a real Redis."""

import pytest

from reviewfleet.records.record import as_record
from reviewfleet.report.table import tokens_and_price
from reviewfleet.store import Store
from reviewfleet.store.accounts import Charge, Reserve
from reviewfleet.store.leases import Postponed
from reviewfleet.store.new_batch import NewBatch
from reviewfleet.store.views import Budget, Usage
from team import record


@pytest.fixture
def store(redis_server):
    return Store(redis_server.url)


def start(store, count, budget=None):
    """The leases of as many of `count` new jobs as may start."""
    batch = NewBatch(spec="{}", queue="q", label="test", retention=3600, budget=budget)
    job_ids = store.jobs.submit(batch, [as_record(record(number)) for number in range(count)])
    return [*filter(None, (store.leases.claim(each, worker="w", queue="q", lease=60) for each in job_ids))]


def charge(lease, number, usage, request=""):
    return Charge(lease.unit_id, "model", usage, request, source="worker", number=number)


def reserve(store, lease, request, tokens, cost=0):
    return store.accounts.post([Reserve(lease.unit_id, lease.token, request, tokens, cost)])[0]


def test_cached_tokens_and_cost_are_counted_once_for_the_job_the_batch_and_the_fleet(store):
    (lease,) = start(store, 1)
    priced = charge(lease, 1, Usage(1, 1000, 10, 600, 1, 5 * 10**9))
    store.accounts.post([priced, charge(lease, 2, Usage(1, 500, 5)), priced])
    job, totals = store.jobs.job(lease.unit_id), Usage.read(store.registry.totals())
    assert (
        job.usage == store.jobs.batch(job.batch_id).usage == totals == Usage(2, 1500, 15, 600, 1, 5 * 10**9)
    )
    assert (
        tokens_and_price(totals) == "1,500 tokens in (600 cached), 15 out, $5.00 plus 1 call of unknown price"
    )


@pytest.mark.parametrize(("max_tokens", "admitted"), [(0, 3), (16_000, 2), (80_000, 3)])
def test_only_as_many_jobs_start_as_both_limits_can_finish(store, max_tokens, admitted):
    assert len(start(store, 6, Budget(max_tokens, 1000, max_cost=240, job_cost=10))) == admitted


@pytest.mark.parametrize(
    ("usage", "why"), [(Usage(1, 1, 1, 0, 1, 2_500_000_000), "budget of $2.50;"), (Usage(1), "is unknown")]
)
def test_a_batch_pauses_when_its_money_is_spent_or_cannot_be_counted(store, usage, why):
    (lease,) = start(store, 1, Budget(max_cost=2_500_000_000))
    store.accounts.post([charge(lease, 1, usage)])
    assert why in next(store.jobs.batches()).paused


@pytest.mark.parametrize("budget", [Budget(max_tokens=100_000), Budget(max_cost=100_000)])
def test_one_request_may_reserve_all_that_is_left_and_several_half(store, budget):
    first, second = start(store, 2, budget)
    assert [reserve(store, first, "a", n, n) for n in (100_001, 100_000, 100_000)] == [
        "full",
        *["reserved"] * 2,
    ]
    assert reserve(store, second, "b", 1, 1) == "full"
    store.accounts.post([charge(first, 1, Usage(1, 20_000, 0, 0, 1, 20_000), "a")])
    asked = [("b", 30_000), ("c", 10_001), ("c", 10_000)]
    assert [reserve(store, second, name, n, n) for name, n in asked] == ["reserved", "full", "reserved"]


@pytest.mark.parametrize("fate", ["cancelled", "released", "evicted"])
def test_what_a_job_reserved_counts_as_spent_once_its_lease_is_gone(store, redis_server, fate):
    gone, other = start(store, 2, Budget(100_000))
    assert reserve(store, gone, "a", 60_000) == "reserved"
    {
        "cancelled": lambda: store.jobs.cancel([gone.unit_id]),
        "released": lambda: store.leases.end(gone, Postponed()),
        "evicted": lambda: redis_server.client.delete(f"rf:unit:{gone.unit_id}"),
    }[fate]()
    assert reserve(store, gone, "late", 1) == "stopped"
    assert [reserve(store, other, "b", n) for n in (40_000, 40_001, 40_000)] == ["full", "full", "reserved"]
    store.accounts.post([charge(gone, 1, Usage(unconfirmed_tokens=60_000), "a")])
    usage = next(store.jobs.batches()).usage
    assert usage == Usage(unconfirmed_tokens=60_000) and "perhaps 60,000 more" in tokens_and_price(usage)


@pytest.mark.parametrize("packs", [[], [[0]]], ids=["alone", "in a pack"])
def test_an_answer_that_comes_after_its_lease_was_lost_is_counted(store, packs):
    batch = NewBatch(spec="{}", queue="q", label="test", retention=3600, units=packs)
    (job_id,) = store.jobs.submit(batch, [as_record(record())])
    lease = store.leases.claim(f"{batch.batch_id}-p1" if packs else job_id, worker="w", queue="q", lease=60)
    store.jobs.cancel([job_id])
    store.accounts.post([charge(lease, 1, Usage(1, 700, 30))])
    assert next(store.jobs.batches()).usage.tokens == store.jobs.job(job_id).usage.tokens == 730


def test_an_entry_that_an_evicted_job_left_behind_keeps_no_parked_job_from_waking(store, redis_server):
    (lease,) = start(store, 2, Budget(max_tokens=2000, job_tokens=1000))
    reason = f"budget:{store.jobs.job(lease.unit_id).batch_id}"
    redis_server.client.zadd(f"rf:parked:{reason}", {lease.unit_id: 0})
    store.queues.wake(reason, 1)
    assert store.queues.count_parked(reason) == 0
    store.jobs.cancel(store.jobs.batch(reason.partition(":")[2]).job_ids())
