"""Runs a client's jobs in its own process, because its model can't travel to a worker."""

import atexit
import logging
import os
import threading
import time
from contextlib import suppress

from reviewfleet.config import DEFAULT_MODEL, Config
from reviewfleet.errors import JobError, StoreError
from reviewfleet.fleet.queues import CONCURRENCY, OWN_QUEUES, client_queue
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.fleet.runner.reaper import cancel_abandoned
from reviewfleet.fleet.runner.runner import Runner
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.providers import Model
from reviewfleet.store import Store
from reviewfleet.store.profile import Profile

log = logging.getLogger(__name__)

POLL = 0.5


class InProcessWorker:
    def __init__(self, store: Store, config: Config, model: Model) -> None:
        config = config.model_copy(update={"models": {**config.models, DEFAULT_MODEL: model.config}})
        self.queue = client_queue()
        self.profile = Profile.of(config, model.fingerprint)
        self._store = store
        pool = ModelPool(config, {DEFAULT_MODEL: model})
        self._runner = Runner(
            store, config, pool, Identity(self.queue, self.queue, self.profile, CONCURRENCY, owned=True)
        )
        self._slots = threading.Semaphore(CONCURRENCY)
        self._closing = threading.Lock()
        self._closed = False
        self._retiring = False
        self._pid = os.getpid()
        self._runner.start()
        threading.Thread(target=self._consume, name="reviewfleet-consumer", daemon=True).start()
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
            OWN_QUEUES.discard(self.queue)
            with suppress(StoreError):  # Then the next reaper does it.
                self._store.connection.check()
                cancel_abandoned(self._store)

    def _consume(self) -> None:
        while self._slots.acquire() and not self._closed:
            job_id = None
            try:
                job_id = self._store.leases.next_job(self.queue, POLL)
                if not job_id and self._retiring and not self._store.jobs.open_batches(self.queue):
                    self.close()
            except StoreError:
                time.sleep(POLL)
            if job_id and not self._closed:
                threading.Thread(target=self._run, args=(job_id,), daemon=True).start()
            else:
                self._slots.release()

    def _run(self, job_id: str) -> None:
        try:
            self._runner.run(job_id)
        except JobError:
            pass  # Stored with the job, for whoever waits on it.
        except StoreError as error:
            log.warning("job %s will run again: %s", job_id, error)
        finally:
            self._slots.release()
