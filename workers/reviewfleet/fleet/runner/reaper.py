"""Finds jobs that nobody is working on, and gets them going again. Every worker runs one."""

import logging
import time

from reviewfleet.config import Config
from reviewfleet.fleet.queues import OWN_QUEUES
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.store import Store
from reviewfleet.store.constants import (
    FORMAT,
    ON_BREAKER,
    ON_BUDGET,
    ON_HOST,
    ON_PAUSE,
    ON_RAISE,
    ON_VERDICT,
    ON_WORKER,
    PAGE,
)
from reviewfleet.store.migrations.fleet import migrate
from reviewfleet.store.views import BatchView, batch_of

log = logging.getLogger(__name__)

AUDIT = 5.0  # Seconds without progress, after which a batch's jobs are looked for.
AUDITED = 5_000  # Jobs in that time. A larger batch is looked through less often.
MOST_TOO_DEAR = 20  # Jobs that a budget can't pay for, after which no cheaper one is looked for.
EXPIRY_PAGES = 40  # In one sweep.


class Reaper:
    def __init__(self, store: Store, config: Config, identity: Identity) -> None:
        self._identity = identity
        self._store = store
        self._config = config
        self._audit_at = 0.0
        self._last_seen: list[BatchView] = []

    def start(self) -> None:
        # This worker may have another URL, key or fallback than the one that jobs wait for. If not, they park again.
        for reason in self._store.queues.waits():
            if reason.startswith(f"{ON_BREAKER}model:") and not self._identity.owned:
                self._wake_all(reason)

    def match_expiries(self) -> None:
        for _ in range(EXPIRY_PAGES):
            if not self._store.jobs.match_expiries():
                return

    def sweep(self, *, is_idle: bool) -> None:
        reaped = self._store.queues.reap(self._identity.queue, self._config.lease, is_idle=is_idle)
        if reaped.resent:
            log.info("re-sent %d units whose worker or message was lost", reaped.resent)
        waits = self._store.queues.waits()
        self._wake_for_hosts([each.removeprefix(ON_HOST) for each in waits if each.startswith(ON_HOST)])
        for reason, waiting_for in (each for each in waits.items() if not each[0].startswith(ON_HOST)):
            self._wake_if_lifted(reason)
            if reason.startswith(ON_RAISE):
                self._pause_if_spent(reason, waiting_for)
        self.match_expiries()
        if not reaped.is_grace:
            cancel_abandoned(self._store)
        if time.monotonic() >= self._audit_at:
            self._audit_stalled_batches()

    def _audit_stalled_batches(self) -> None:
        """A job that Redis has evicted would keep its batch waiting for ever."""
        queues, interval = self._store.queues, min(AUDIT, self._config.lease)
        earlier, self._last_seen = self._last_seen, self._store.jobs.open_batches(self._identity.queue)
        self._audit_at = time.monotonic() + interval
        migrate(self._store.connection, is_due=any(batch.format < FORMAT for batch in self._last_seen))
        for batch in self._last_seen:
            # One that grows may never stand still, and a paused one is waited for while it has running jobs.
            is_due = (batch in earlier or batch.growing) and (batch.running or not batch.paused)
            is_mine = is_due and queues.claim_audit(batch.batch_id, interval * max(1, batch.total / AUDITED))
            if is_mine and (gone := self._store.jobs.audit(batch.batch_id)):
                log.error(
                    "%d jobs of batch %s are gone from Redis; does it evict keys?", gone, batch.batch_id
                )

    def _wake_if_lifted(self, reason: str) -> None:
        queues, name = self._store.queues, reason.partition(":")[2]
        if reason.startswith(ON_BREAKER):
            return self._wake_for_breaker(reason, name)
        if reason.startswith(ON_VERDICT):
            return None if self._store.questions.is_asking(name) else self._wake_all(reason)
        batch = self._store.jobs.batch(name)
        if batch and reason.startswith(ON_PAUSE) and not batch.paused:
            queues.wake(reason, PAGE)  # Whoever resumed it stopped half-way.
        elif batch and reason.startswith(ON_BUDGET) and not batch.running:
            queues.wake(reason, 1)
        elif batch and reason.startswith(ON_WORKER) and batch.queue == self._identity.queue:
            queues.wake(reason, 0 if queues.is_unable(name, self._identity.profile.setup) else PAGE)

    def _wake_for_hosts(self, visits: list[str]) -> None:
        """A visit may have ended just before a unit parked, or have been lost."""
        queue = self._identity.queue
        for visit in self._store.links.ended(queue, visits):
            if (batch := self._store.jobs.batch(batch_of(visit))) is None or batch.queue == queue:
                self._wake_all(ON_HOST + visit)

    def _pause_if_spent(self, reason: str, why: str) -> None:
        """Jobs that are too dear for what is left wait, while the budget buys the others."""
        store, batch = self._store, self._store.jobs.batch(reason.partition(":")[2])
        if not batch or batch.paused:
            return
        is_over = store.queues.count_parked(reason) >= MOST_TOO_DEAR or not store.deferred.is_busy(batch)
        if is_over and store.queues.count_parked(reason):  # Unless the budget has just been raised.
            store.jobs.pause(batch.batch_id, "budget", why)

    def _wake_all(self, reason: str) -> None:
        for _ in range(0, self._store.queues.count_parked(reason), PAGE):
            self._store.queues.wake(reason, PAGE)

    def _wake_for_breaker(self, reason: str, name: str) -> None:
        """Closing wakes every job. A due probe wakes one, since parked jobs make no calls."""
        now, (circuit,) = self._store.breakers.shared.read([name])
        if circuit.state == "closed":
            self._wake_all(reason)
        elif circuit.probe_is_due(now) and self._store.breakers.claim_wake_up(name, self._config.lease / 5):
            self._store.queues.wake(reason, 1)


def cancel_abandoned(store: Store) -> None:
    """Cancel the jobs of clients that held their own model, and whose process is gone."""
    # A process that has just woken from sleep is late with its heartbeat, but not gone.
    for queue in set(store.registry.abandoned_queues()) - OWN_QUEUES:
        for batch in store.jobs.open_batches(queue):
            store.jobs.cancel(batch.job_ids(), "the process that held its model is gone")
        store.registry.forget_owner(queue)
