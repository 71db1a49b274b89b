"""Runs a client's jobs in its own process, because its model can't travel to a worker."""

import atexit
import os
import threading
from contextlib import suppress

from reviewfleet.config import DEFAULT_MODEL, Config
from reviewfleet.errors import StoreError
from reviewfleet.fleet.queues import CONCURRENCY, OWN_QUEUES, client_queue
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.fleet.runner.periodic import Periodic
from reviewfleet.fleet.runner.reaper import cancel_abandoned
from reviewfleet.fleet.runner.runner import Runner
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.providers import Model
from reviewfleet.store import Store
from reviewfleet.store.profile import Profile

POLL = 0.5


class InProcessWorker:
    def __init__(self, store: Store, config: Config, model: Model) -> None:
        config = config.model_copy(update={"models": {**config.models, DEFAULT_MODEL: model.config}})
        self.queue = client_queue()
        self.profile = Profile.of(config, model.fingerprint)
        self._store = store
        pool = ModelPool(config, {DEFAULT_MODEL: model})
        identity = Identity(self.queue, self.queue, self.profile, CONCURRENCY, owned=True)
        self._runner = Runner(store, config, pool, identity, send=lambda due: due)  # It has no broker.
        self._closing = threading.Lock()
        self._closed = False
        self._retiring = False
        self._pid = os.getpid()
        self._runner.start()
        self._watch = Periodic("retirement", POLL, self._close_if_retired)
        self._watch.start()
        atexit.register(self.close)

    def retire(self) -> None:
        """Close once the jobs already submitted have finished."""
        self._retiring = True

    def close(self) -> None:
        with self._closing:
            if self._closed or os.getpid() != self._pid:
                return
            self._closed = True
            atexit.unregister(self.close)
            self._runner.close()
            self._watch.stop()
            OWN_QUEUES.discard(self.queue)
            with suppress(StoreError):  # Then the next reaper does it.
                self._store.connection.check()
                cancel_abandoned(self._store)

    def _close_if_retired(self) -> None:
        if self._retiring and not self._store.jobs.open_batches(self.queue):
            self.close()
