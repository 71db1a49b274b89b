"""Finds jobs that nobody is working on, and gets them going again. Every worker runs one."""

import logging
import time

from reviewfleet.config import Config
from reviewfleet.errors import BREAKER_REASON
from reviewfleet.fleet.queues import OWN_QUEUES
from reviewfleet.store import Store
from reviewfleet.store.jobs import PAGE

log = logging.getLogger(__name__)


class Reaper:
    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self._config = config
        self._last_sweep = time.time()
        self._quiet_until = 0.0

    def sweep(self) -> None:
        now, lease = time.time(), self._config.lease
        if now - self._last_sweep > lease:  # This process was asleep: let it renew its own leases first.
            self._quiet_until = now + lease / 3
        self._last_sweep = now
        if now < self._quiet_until:
            return
        if resent := self._store.leases.reap(self._config.lease):
            log.info("re-sent %d jobs whose worker or message was lost", resent)
        for reason in self._store.leases.waits():
            kind, _, name = reason.partition(":")
            if kind == "batch" and (batch := self._store.jobs.batch(name)) and not batch.paused:
                self._store.leases.wake(reason, PAGE)  # Whoever resumed it stopped half-way.
            elif kind == "budget" and (batch := self._store.jobs.batch(name)) and not batch.running:
                self._store.leases.wake(reason, 1)
            elif reason.startswith(BREAKER_REASON):
                self._wake_for_breaker(reason, name)
        cancel_abandoned(self._store)

    def _wake_for_breaker(self, reason: str, name: str) -> None:
        """Closing wakes every job. A due probe wakes one, since parked jobs make no calls."""
        now, (circuit,) = self._store.breakers.shared.read([name])
        if circuit.state == "closed":
            _wake_all(self._store, reason)
        elif circuit.probe_is_due(now) and self._store.breakers.claim_wake_up(name, self._config.lease / 5):
            self._store.leases.wake(reason, 1)


def cancel_abandoned(store: Store) -> None:
    """Cancel the jobs of clients that held their own model, and whose process is gone."""
    # A process that has just woken from sleep is late with its heartbeat, but not gone.
    for queue in set(store.registry.abandoned_queues()) - OWN_QUEUES:
        for batch in store.jobs.open_batches(queue):
            store.jobs.cancel(batch.job_ids(), "the process that held its model is gone")
        store.registry.forget_owner(queue)


def wake_for_new_worker(store: Store) -> None:
    """It may have another URL, key or fallback than the one that jobs wait for. If not, they park again."""
    for reason in store.leases.waits():
        if reason.startswith(f"{BREAKER_REASON}model:"):
            _wake_all(store, reason)


def _wake_all(store: Store, reason: str) -> None:
    for _ in range(0, store.leases.count_parked(reason), PAGE):
        store.leases.wake(reason, PAGE)
