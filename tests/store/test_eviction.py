"""Whichever keys Redis evicts, and whenever, a batch ends and every result that is left is read."""

import random
from collections import Counter

import pytest

from reviewfleet.config import Config
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.fleet.runner.reaper import Reaper
from reviewfleet.records.parts import Part
from reviewfleet.records.record import as_record
from reviewfleet.store import Store
from reviewfleet.store.leases import JournalEntry, Postponed, Split
from reviewfleet.store.new_batch import NewBatch
from reviewfleet.store.profile import Profile
from reviewfleet.store.views import UNFINISHED
from rig import until
from team import record
from units import Broker, claim, finish

RECORDS = [as_record(record({22: 8, 23: 1}.get(number, number))) for number in range(36)]


class Run:
    """One batch with packs, twins and a large record, and a worker that is moved a step at a time."""

    def __init__(self, server, seed=0):
        self.redis, self.store, self.chance = server.client, Store(server.url), random.Random(seed)
        self.reaper = Reaper(self.store, Config(lease=0.01), Identity("w", "q", Profile(), 4))
        units, self.broker = [[10, 11, 12, 13], [14, 15], [8, 22], [1, 23]], Broker(self.store)
        batch = NewBatch("{}", "q", "test", 3600, signature="s", index="{}", units=units)
        self.id, self.job_ids = batch.batch_id, self.store.jobs.submit(batch, RECORDS)
        self.held, self.to_park, self.evicted = [], {self.job_ids[0], self.job_ids[5]}, set()

    def step(self):
        while len(self.held) < 4 and (lease := self.broker.take()):
            self.held.append(lease)
        if self.chance.random() < 0.05:
            self.broker.messages.clear()
        if self.held:
            self._end(self.held.pop(self.chance.randrange(len(self.held))))

    def evict(self, keys):
        self.evicted.update(keys)
        self.redis.delete(*keys)

    def run_out(self):
        def has_ended():
            is_served = self.store.jobs.standings([self.id])[self.id] is not None
            for _ in range(40):
                self.step()
            self.reaper.sweep(is_idle=True)
            batch = self.store.jobs.batch(self.id) if is_served else self.store.jobs.salvage(self.id)
            return batch.finished and batch

        return until(has_ended, timeout=20)

    def _end(self, lease):
        store = self.store
        store.leases.journal([JournalEntry(lease, "step", "{}", is_call=True)])
        if lease.unit_id in self.to_park:
            self.to_park.remove(lease.unit_id)
            store.leases.end(lease, Postponed(["breaker:b"], "b is open", 600))
        elif lease.unit_id == self.job_ids[2] and not lease.cut:
            store.leases.end(lease, Split(10, [Part({"n": number}, []) for number in range(3)]))
        else:
            finish(store, lease)


def kind_of(key):
    return "pack" if "-p" in key else "part" if "." in key else key.removeprefix("rf:").partition(":")[0]


def check_the_end(run):
    batch = run.run_out()
    results = run.store.jobs.results(batch)
    assert [job.label for job in results] == [each.label for each in RECORDS] and not batch.unfinished
    assert all("gone from Redis" in job.error for job in results if job.status != "done")
    stored = {job_id for job_id in run.job_ids if run.redis.hget(f"rf:job:{job_id}", "status") == "done"}
    assert {job.job_id for job in results if job.status == "done"} == stored
    if not batch.lost:  # Then only the records whose own key went are lost.
        assert stored == {job_id for job_id in run.job_ids if f"rf:job:{job_id}" not in run.evicted}
        assert batch.counts["done"] + batch.counts["failed"] == len(RECORDS) and not batch.running
    run.redis.flushall()


def test_a_batch_ends_whichever_kind_of_key_is_evicted(redis_server):
    kinds = Counter()
    for seed in range(32):
        run = Run(redis_server, seed)
        for _ in range(run.chance.randrange(2, 16)):
            run.step()
        keys = sorted(run.redis.keys(), key=lambda key: key.replace(run.id, ""))
        kind = min(map(kind_of, keys), key=kinds.__getitem__)
        kinds[kind] += 1
        run.evict([key for key in keys if kind_of(key) == kind])
        check_the_end(run)
    wanted = "batch spec index job unit pack part journal queued backlog turns slots leases open parked waits"
    assert set(wanted.split()) <= set(kinds)


def test_a_batch_ends_when_keys_are_evicted_at_random_all_along(redis_server):
    for seed in range(12):
        run = Run(redis_server, seed)
        for _ in range(12):
            run.step()
            keys = sorted(run.redis.keys(), key=lambda key: key.replace(run.id, ""))
            run.evict(run.chance.sample(keys, 2))
        check_the_end(run)


def test_a_paused_batch_does_not_wait_for_a_running_job_that_is_gone(redis_server):
    run = Run(redis_server)
    run.step()
    run.store.jobs.pause(run.id, "user", "it was interrupted")
    gone = [job for lease in run.held for each in lease.slices for job in each.jobs]
    run.evict([f"rf:job:{job}" for job in gone])
    until(lambda: run.reaper.sweep(is_idle=True) or not run.store.jobs.batch(run.id).running, timeout=20)
    assert run.store.jobs.batch(run.id).counts["failed"] == len(gone) >= 3


@pytest.mark.parametrize("kind", ["calls", "bodies", "deferred"])
def test_a_job_asks_again_if_its_call_for_a_batch_interface_is_gone(redis_server, kind):
    run = Run(redis_server)
    job_id, store = run.job_ids[0], run.store
    lease = claim(store, job_id)
    store.connection.script("deferred", "ask", run.id, job_id, lease.token, "call", "{}", "{}")
    store.leases.end(lease, Postponed([f"provider:{run.id}"], "a round"))

    def is_parked_after_a_look():
        store.jobs.audit(run.id)
        store.deferred.wake(run.id)
        store.jobs.audit(run.id)
        return bool(store.jobs.job(job_id).waiting_for)

    assert is_parked_after_a_look()
    run.evict(run.redis.keys(f"rf:{kind}*"))
    assert not is_parked_after_a_look() and store.jobs.job(job_id).status in UNFINISHED
