"""What the routes do with the store, and how they answer promptly while Redis is down or stalled."""

import asyncio
import logging
import math
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from reviewfleet.agents.assets import Assets
from reviewfleet.api.contract import EDITOR_PREFIX, JobAnswer, Submission
from reviewfleet.errors import InputError, ReviewfleetError, StoreError, StoreUnreachable
from reviewfleet.records.record import as_record
from reviewfleet.store.jobs import GONE
from reviewfleet.store.views import BATCH_ID, JobStatus, JobView, batch_of
from reviewfleet.submission.submitter import Options, Submitter

JOB_ID = re.compile(rf"{BATCH_ID}-[0-9]+")
UNKNOWN = "no job has this id; it may have expired, or Redis may have lost it"
log = logging.getLogger(__name__)

SHORT_OUTAGE = 600  # Seconds: as long as the Editor polls.
_PROMPT = 1.0


class BacklogFull(ReviewfleetError):
    """Too many single records are waiting."""


class NoSuchJob(ReviewfleetError):
    """The job doesn't exist, or is not for these routes to reach."""


class JobService:
    """Call each method from a thread. It pings first, since other requests would wait a minute for a dead Redis."""

    def __init__(self, submitter: Submitter, model: str | None, max_backlog: int) -> None:
        self._store = submitter.store
        self._queue = submitter.queue
        self._submitter = submitter
        self._model = model
        self._max_backlog = max_backlog
        self._admitting = threading.Lock()  # Or a burst would all see the same last free place.

    def submit(self, body: bytes, *, for_editor: bool) -> JobAnswer:
        asked = Submission.parse(body)
        self._store.connection.check()
        record = as_record(asked.metadata)
        spec = self._submitter.plan(asked.manifest_file, preset=asked.team_preset, model=self._model)
        if for_editor and spec.manifest.output != "findings":
            raise InputError("manifest_file: the Metadata Editor needs a manifest whose output is findings")
        with self._admitting:
            if self._is_full():
                raise BacklogFull(f"the backlog is at its limit of {self._max_backlog:,}; try again later")
            receipt = self._submitter.submit(spec, [record], Options(record.label, urgent=True))
        return self._answer(receipt.job_ids[0], for_editor)

    def read(self, asked_id: str) -> JobAnswer:
        job_id = asked_id.removeprefix(EDITOR_PREFIX)
        self._check_reach(job_id)
        return self._answer(job_id, job_id != asked_id)

    def cancel(self, asked_id: str) -> JobAnswer:
        job_id = asked_id.removeprefix(EDITOR_PREFIX)
        self._check_reach(job_id)
        self._store.jobs.cancel([job_id])
        return self._answer(job_id, job_id != asked_id)

    def manifests(self) -> list[str]:
        return sorted({*self._submitter.assets.names(), *Assets().names()})

    def ping(self) -> None:
        self._store.connection.check()

    def workers(self) -> int:
        self._store.connection.check()
        return len(self._store.registry.workers(self._queue))

    def _is_full(self) -> bool:
        if self._store.registry.totals()["pending"] < self._max_backlog:
            return False
        # Not the urgent lane's length, which leaves out the jobs that an outage has parked.
        singles = (batch for batch in self._store.jobs.open_batches(self._queue) if batch.total == 1)
        waiting = sum(batch.counts[JobStatus.PENDING] for batch in singles if not batch.paused)
        return waiting >= self._max_backlog

    def _check_reach(self, job_id: str) -> None:
        """Only records submitted singly. Ids within a batch are consecutive, so one gives away the others."""
        self._store.connection.check()
        batch = self._store.jobs.batch(batch_of(job_id)) if JOB_ID.fullmatch(job_id) else None
        if not (batch and (batch.urgent or batch.growing)):
            raise NoSuchJob(UNKNOWN)

    def _answer(self, job_id: str, for_editor: bool) -> JobAnswer:
        job, batch = self._store.jobs.job(job_id), self._store.jobs.batch(batch_of(job_id))
        if not batch or not (job or (job_id in batch.job_ids() and not batch.forgotten)):
            raise NoSuchJob(UNKNOWN)
        return JobAnswer.of(job or JobView.missing(job_id, GONE), batch.model, for_editor=for_editor)


class Polls:
    """The Metadata Editor abandons a review at the first refused poll."""

    def __init__(self, service: JobService, short_outage: float = SHORT_OUTAGE) -> None:
        self._service = service
        self._short_outage = short_outage
        # Apart, so that reads which wait for Redis hold up neither a ping nor the other routes.
        self._readers, self._pingers = ThreadPoolExecutor(16), ThreadPoolExecutor(2)
        self._first_failure = self._last_failure = -math.inf

    async def read(self, job_id: str) -> JobAnswer:
        try:
            return await self._read(job_id)
        except StoreUnreachable as error:
            now = time.monotonic()
            if now - self._last_failure > SHORT_OUTAGE:
                self._first_failure = now
                log.warning("%s", error)
            self._last_failure = now
            if now - self._first_failure > self._short_outage:
                raise
            waiting_for = "Redis, which can't be reached; the job's true status is unknown"
            return JobAnswer(
                job_id=job_id, status="queued", data=None, partial=False, model=None, waiting_for=waiting_for
            )

    async def redis_is_up(self) -> bool:
        try:
            await self._ping()
        except StoreError:
            return False
        return True

    async def _ping(self) -> None:
        try:
            await asyncio.wait_for(asyncio.wrap_future(self._pingers.submit(self._service.ping)), _PROMPT)
        except TimeoutError:
            raise StoreUnreachable("Redis does not answer") from None
        self._last_failure = -math.inf

    async def _read(self, job_id: str) -> JobAnswer:
        await self._ping()
        reading = asyncio.wrap_future(self._readers.submit(self._service.read, job_id))
        try:
            # A large result may take any time, for as long as Redis answers.
            while not (await asyncio.wait([reading], timeout=_PROMPT))[0]:
                await self._ping()
            return reading.result()
        finally:
            reading.cancel()
