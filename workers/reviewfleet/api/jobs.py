"""What the routes do with the store. Every method blocks, so call it from a thread."""

import re
import threading

from reviewfleet.api.contract import JobAnswer, Submission
from reviewfleet.client import MetadataReviewerClient
from reviewfleet.errors import ReviewfleetError
from reviewfleet.review.assets import Assets
from reviewfleet.store import Store
from reviewfleet.store.views import JobStatus, batch_of

_FIRST_JOB = re.compile(r"[0-9a-f]+-1")


class BacklogFull(ReviewfleetError):
    """Too many single records are waiting."""


class NoSuchJob(ReviewfleetError):
    """The job doesn't exist, or is not for these routes to reach."""


class _Client(MetadataReviewerClient):
    """As from `connect`, on a store that is already open."""

    def __init__(self, store: Store, queue: str, assets: Assets) -> None:
        self._attach(assets, store, queue)

    def drop_handles(self) -> None:
        """A client keeps one for each job, and a server runs for months."""
        self._jobs.clear()


class JobService:
    """Each method pings first: other requests would wait a minute for a Redis that is down."""

    def __init__(self, store: Store, queue: str, assets: Assets, model: str | None, max_backlog: int) -> None:
        self._store = store
        self._queue = queue
        self._client = _Client(store, queue, assets)
        self._model = model
        self._max_backlog = max_backlog
        self._admitting = threading.Lock()  # Or a burst would all see the same last free place.

    def submit(self, body: bytes) -> JobAnswer:
        asked = Submission.parse(body)
        self._store.connection.check()
        with self._admitting:
            if self._is_full():
                raise BacklogFull(f"the backlog is at its limit of {self._max_backlog:,}; try again later")
            job = self._client.submit(
                asked.metadata, asked.manifest_file, asked.team_preset, model=self._model
            )
            self._client.drop_handles()
        return self._answer(job.job_id)

    def read(self, job_id: str) -> JobAnswer:
        self._check_reach(job_id)
        return self._answer(job_id)

    def cancel(self, job_id: str) -> JobAnswer:
        self._check_reach(job_id)
        self._store.jobs.cancel([job_id])
        return self._answer(job_id)

    def workers(self) -> int:
        self._store.connection.check()
        return len(self._store.registry.workers(self._queue))

    def _is_full(self) -> bool:
        if self._store.registry.totals().counts.get("pending", 0) < self._max_backlog:
            return False
        # Not the urgent lane's length, which leaves out the jobs that an outage has parked.
        singles = (batch for batch in self._store.jobs.open_batches(self._queue) if batch.total == 1)
        waiting = sum(batch.counts[JobStatus.PENDING] for batch in singles if not batch.paused)
        return waiting >= self._max_backlog

    def _check_reach(self, job_id: str) -> None:
        """Ids within a batch are consecutive, so one of them would give away all the others."""
        self._store.connection.check()
        batch = self._store.jobs.batch(batch_of(job_id)) if _FIRST_JOB.fullmatch(job_id) else None
        if not (batch and batch.urgent):
            raise NoSuchJob("no job has this id; it may have expired")

    def _answer(self, job_id: str) -> JobAnswer:
        job, batch = self._store.jobs.job(job_id), self._store.jobs.batch(batch_of(job_id))
        if not (job and batch):
            raise NoSuchJob("no job has this id; it may have expired")
        return JobAnswer.of(job, batch.model)
