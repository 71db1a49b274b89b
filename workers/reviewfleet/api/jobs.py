"""What the routes do with the store. Every method blocks, so call it from a thread."""

import re
import threading

from reviewfleet.agents.assets import Assets
from reviewfleet.api.contract import EDITOR_PREFIX, JobAnswer, Submission
from reviewfleet.errors import InputError, ReviewfleetError
from reviewfleet.records.record import as_record
from reviewfleet.store.jobs import GONE
from reviewfleet.store.views import BATCH_ID, JobStatus, JobView, batch_of
from reviewfleet.submission.submitter import Options, Submitter

JOB_ID = re.compile(rf"{BATCH_ID}-[0-9]+")
UNKNOWN = "no job has this id; it may have expired, or Redis may have lost it"


class BacklogFull(ReviewfleetError):
    """Too many single records are waiting."""


class NoSuchJob(ReviewfleetError):
    """The job doesn't exist, or is not for these routes to reach."""


class JobService:
    """Each method pings first: other requests would wait a minute for a Redis that is down."""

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
