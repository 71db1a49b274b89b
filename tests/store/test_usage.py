"""Usage and budgets in money, on a real Redis."""

import pytest

from reviewfleet.records.record import as_record
from reviewfleet.report.spending import tokens_and_price
from reviewfleet.store import Store
from reviewfleet.store.jobs import NewBatch
from reviewfleet.store.leases import JournalEntry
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


def test_cached_tokens_and_cost_are_counted_once_for_the_job_the_batch_and_the_fleet(store):
    (lease,) = start(store, 1)
    priced = JournalEntry(lease, "a", "{}", Usage(1, 1000, 10, 600, 1, 5 * 10**9))
    store.leases.journal([priced, JournalEntry(lease, "b", "{}", Usage(1, 500, 5)), priced])
    job, totals = store.jobs.job(lease.job_id), Usage.read(store.registry.totals().counts)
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
    assert store.leases.journal([JournalEntry(lease, "a", "{}", usage)]) == ["paused"]
    assert why in next(store.jobs.batches()).paused
