"""Waiting for jobs. One thread polls for all waiters, so a Redis restart loses no news."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from reviewfleet.errors import StoreError
from reviewfleet.store.jobs import Jobs
from reviewfleet.store.views import UNFINISHED

PATIENCE = 300.0
SHORTEST_PAUSE, LONGEST_PAUSE = 0.005, 0.1
PAUSE_PER_JOB = 0.0002  # Keeps polling to a fixed share of the time, however many jobs are awaited.


class Watcher:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._waiters: dict[Future[None], str] = {}
        self._lock = threading.Lock()
        self._polling = False
        self._pause = SHORTEST_PAUSE

    @contextmanager
    def watching(self, job_id: str) -> Iterator[Future[None]]:
        """A future that resolves when the job has finished, or is gone."""
        finished: Future[None] = Future()
        with self._lock:
            self._waiters[finished] = job_id
            self._pause = SHORTEST_PAUSE
            if not self._polling:
                self._polling = True
                threading.Thread(target=self._poll, name="reviewfleet-watcher", daemon=True).start()
        try:
            yield finished
        finally:
            with self._lock:
                self._waiters.pop(finished, None)

    def _poll(self) -> None:
        while waiters := self._current_waiters():
            try:
                statuses = self._jobs.statuses(list(waiters.values()), patience=PATIENCE)
                for future, status in zip(waiters, statuses, strict=True):
                    if status not in UNFINISHED and self._take(future):
                        future.set_result(None)
            except StoreError as error:
                for future in filter(self._take, waiters):
                    future.set_exception(error)
            time.sleep(self._pause + PAUSE_PER_JOB * len(waiters))
            self._pause = min(self._pause * 1.5, LONGEST_PAUSE)

    def _current_waiters(self) -> dict[Future[None], str]:
        with self._lock:
            self._polling = bool(self._waiters)
            return dict(self._waiters)

    def _take(self, future: Future[None]) -> bool:
        with self._lock:
            return self._waiters.pop(future, None) is not None and future.set_running_or_notify_cancel()
