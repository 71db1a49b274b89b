"""Finds jobs that nobody is working on, and gets them going again. Every worker runs one."""

import logging

from reviewfleet.config import Config
from reviewfleet.fleet.queues import OWN_QUEUES
from reviewfleet.store import Store
from reviewfleet.store.jobs import PAGE

log = logging.getLogger(__name__)


class Reaper:
    def __init__(self, store: Store, config: Config) -> None:
        self._store = store
        self._config = config

    def sweep(self) -> None:
        if resent := self._store.leases.reap(self._config.lease):
            log.info("re-sent %d jobs whose worker or message was lost", resent)
        for reason in self._store.leases.waits():
            kind, _, name = reason.partition(":")
            if kind == "batch" and (batch := self._store.jobs.batch(name)) and not batch.paused:
                self._store.leases.wake(reason, PAGE)  # Whoever resumed it stopped half-way.
        cancel_abandoned(self._store)


def cancel_abandoned(store: Store) -> None:
    """Cancel the jobs of clients that held their own model, and whose process is gone."""
    # A process that has just woken from sleep is late with its heartbeat, but not gone.
    for queue in set(store.registry.abandoned_queues()) - OWN_QUEUES:
        for batch in store.jobs.open_batches(queue):
            store.jobs.cancel(batch.job_ids(), "the process that held its model is gone")
        store.registry.forget_owner(queue)
