"""Jobs and batches, as their submitters and readers see them."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from typing import Any

from reviewfleet.errors import StoreError, StoreUnreachable
from reviewfleet.records.digests import digest
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.store.connection import PATIENCE, Connection, pages_of, to_json
from reviewfleet.store.constants import CALLS, FORMAT, PAGE
from reviewfleet.store.new_batch import VALUES, NewBatch, record_pages
from reviewfleet.store.profile import Profile
from reviewfleet.store.results import expand
from reviewfleet.store.views import (
    BATCH_ID,
    UNFINISHED,
    BatchView,
    Budget,
    JobStatus,
    JobView,
    PauseCause,
    batch_of,
    job_id_of,
)

GONE = "the result is gone from Redis: it expired, or was evicted or removed. Run the review again"
ORPHANED = "its batch is gone from Redis, so it was not reviewed. Run the review again"
UNSENT = "no job was stored: Redis was full, or the submitter stopped. Run the review again"
_COUNTS = ("total", *JobStatus, "parts_left", "parts_running", "parts_done")


class BatchClosed(StoreError):
    """The batch can take no more jobs."""


class CutShort(StoreError):
    """Redis took only the first of a batch's records."""

    def __init__(self, message: str, batch_id: str = "") -> None:
        super().__init__(message)
        self.batch_id = batch_id


class SpecGone(StoreError):
    """Redis has lost a batch's manifest."""


class Jobs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.marks = lru_cache(maxsize=8)(self._read_marks)
        self._specs = lru_cache(maxsize=8)(self._read_spec)
        # What a command has submitted, so that it can report on it whatever Redis loses.
        self._own: NewBatch | None = None
        self._own_labels: list[str] = []

    def submit(self, batch: NewBatch, records: Sequence[Record | BadRecord], after: int = 0) -> list[str]:
        """Store and queue the records, numbered from `after` + 1. Those that the batch already has are left as they are."""
        header = (batch.batch_id, to_json(batch.to_fields(expected=after + len(records))))
        if batch.signature:
            self._own, self._own_labels = batch, [record.label for record in records]
        stored = after
        for page in record_pages(batch, records):
            try:
                if not self._connection.script(
                    "submit",
                    *header,
                    batch.spec,
                    stored + 1,
                    int(batch.urgent),
                    "" if stored else batch.index,
                    *page,
                ):
                    raise BatchClosed(lost_batch(batch.batch_id))
            except StoreError as error:
                if stored == after:
                    raise
                accepted = f"{stored:,} of {len(records):,} records were accepted, as batch {batch.batch_id}"
                if isinstance(error, StoreUnreachable):
                    raise StoreUnreachable(f"{error}. {accepted}") from None
                self.audit(batch.batch_id)  # It starts the units that lack their last records.
                raise CutShort(f"{error}. {accepted}", batch.batch_id) from None
            stored += len(page) // VALUES
        return [job_id_of(batch.batch_id, number + 1) for number in range(after, stored)]

    def job(self, job_id: str) -> JobView | None:
        return next(self.jobs([job_id]), None)

    def jobs(self, job_ids: Sequence[str]) -> Iterator[JobView]:
        """The jobs that still exist, in the order given."""
        for page in pages_of(job_ids):
            for job_id, fields in zip(page, self._read_jobs(page, JobView.FIELDS), strict=True):
                if "status" in fields:
                    rejections = self.marks(batch_of(job_id)) if "has_rejections" in fields else frozenset()
                    yield JobView.read(job_id, fields, rejections)

    def results(self, batch: BatchView) -> list[JobView]:
        """A job for every record of the batch. One that is missing has failed, unless a client removed it."""
        found = {job.job_id: job for job in self.jobs(batch.job_ids())}
        if len(found) + batch.forgotten >= batch.total:
            jobs = list(found.values())
        else:
            numbered = enumerate(batch.job_ids(), 1)
            jobs = [found.get(job_id) or self._missing(batch, number, GONE) for number, job_id in numbered]
        unsent = range(batch.total + 1, batch.expected + 1) if batch.finished else ()
        return jobs + [self._missing(batch, number, UNSENT) for number in unsent]

    def statuses(self, job_ids: Sequence[str], *, patience: float = PATIENCE) -> list[JobStatus | None]:
        return [
            JobStatus(fields["status"]) if "status" in fields else None
            for page in pages_of(job_ids)
            for fields in self._read_jobs(page, ["status"], patience)
        ]

    def standings(self, batch_ids: Sequence[str], *, patience: float = PATIENCE) -> dict[str, str | None]:
        """Why each batch is paused, or "", or None if Redis has lost it. Asking keeps it in the reapers' view."""
        found = self._connection.script("standing", *batch_ids, patience=patience) if batch_ids else []
        return dict(zip(batch_ids, found, strict=True))

    def trail(self, job_id: str) -> list[dict[str, Any]]:
        stored = self._field(f"rf:job:{job_id}", "trail") or self._field(f"rf:unit:{job_id}", "trail")
        trail: list[dict[str, Any]] = expand(stored or "[]")
        return trail

    def parts(self, job_id: str) -> Iterator[tuple[JobView, list[list[Any]]]]:
        """The report of each part of a large record, and where its pieces came from."""
        for number in range(1, int(self._field(f"rf:job:{job_id}", "parts") or 0) + 1):
            part = f"{job_id}.{number}"
            origins = json.loads(self._field(f"rf:job:{part}", "origins") or "[]")
            yield self.job(part) or JobView.missing(part, GONE), origins

    def record(self, job_id: str) -> dict[str, Any] | None:
        record: dict[str, Any] | None = json.loads(self._field(f"rf:job:{job_id}", "record") or "null")
        return record

    def journal(self, job_id: str) -> dict[str, Any]:
        steps = self._connection.request(lambda client: client.hgetall(f"rf:journal:{job_id}"))
        finished = expand(steps.pop(CALLS, "{}"))
        return {step: json.loads(value) for step, value in (finished | steps).items()}

    def spec(self, spec_digest: str) -> str:
        own = self._own
        return own.spec if own and digest(own.spec) == spec_digest else self._specs(spec_digest)

    def index(self, batch_id: str) -> str:
        stored: str | None = self._connection.request(lambda client: client.get(f"rf:index:{batch_id}"))
        if stored is None:
            raise StoreError("the batch's index is gone from Redis; is maxmemory-policy set to noeviction?")
        return stored

    def is_fresh(self, batch_id: str) -> bool:
        return self._field(f"rf:batch:{batch_id}", "fresh") == "1"

    def batch(self, batch_id: str) -> BatchView | None:
        fields = self._connection.request(lambda client: client.hgetall(f"rf:batch:{batch_id}"))
        return BatchView.read(batch_id, fields) if "format" in fields else None

    def batches(self) -> Iterator[BatchView]:
        """Every batch, newest first."""
        before = "+inf"
        while page := self._connection.request(partial(_batches_before, before)):
            yield from filter(None, (self.batch(batch_id) or self.salvage(batch_id) for batch_id, _ in page))
            before = f"({page[-1][1]!r}"

    def salvage(self, batch_id: str, last_seen: BatchView | None = None) -> BatchView | None:
        """Piece together a batch that Redis has lost. None if it has expired, or there is no sign of it."""
        if not re.fullmatch(BATCH_ID, batch_id):
            return None
        own, now = self._own_batch(batch_id), self._connection.now()
        created, expiry = self._connection.request(partial(_listing, batch_id))
        if expiry and expiry < now + 1:
            return None
        known = own or last_seen
        if own:
            total = len(self._own_labels)
        elif last_seen:
            total = last_seen.expected
        else:
            total = self._connection.request(partial(_highest_number, batch_id))
        if not (known or created or total):
            return None
        survivors = list(self.jobs([job_id_of(batch_id, number + 1) for number in range(total)]))
        counts = Counter(job.status.value for job in survivors)
        counts[JobStatus.FAILED.value] += total - len(survivors)
        values = {
            **counts,
            **(asdict(last_seen.usage) if last_seen else {}),
            "format": FORMAT,
            "lost": 1,
            "queue": known.queue if known else "",
            "urgent": 0,
            "label": known.label if known else "a batch that Redis has lost",
            "origin": known.origin if known else "",
            "model": known.model if known else "",
            "spec": digest(own.spec) if own else last_seen.spec if last_seen else "",
            "rejected": " ".join(self.marks(batch_id)),
            "total": total,
            "expected": total,
            "findings": sum(len(job.findings or ()) for job in survivors),
            "created": last_seen.created if last_seen else created or now,
            "finished": now,
            "retention": own.retention if own else Profile().retention,
        }
        fields = {name: str(value) for name, value in values.items()}
        self._connection.script("salvage", batch_id, to_json(fields))
        return BatchView.read(batch_id, fields)

    def audit(self, batch_id: str) -> int:
        """Queue again what Redis has lost track of. Returns how many jobs are gone, and now count as failed."""
        counts = self._connection.request(lambda client: client.hmget(f"rf:batch:{batch_id}", _COUNTS))
        before = {name: count or "" for name, count in zip(_COUNTS, counts, strict=True)}
        firsts = range(1, int(before["total"] or 0) + 1, PAGE)
        pages = [self._connection.script("audit", batch_id, first) for first in firsts]
        sums = map(sum, zip(*pages, strict=True))
        return int(self._connection.script("recount", batch_id, to_json(before), *sums)) if pages else 0

    def open_batches(self, queue: str) -> list[BatchView]:
        batch_ids = self._connection.request(lambda client: client.smembers(f"rf:open:{queue}"))
        return [batch for batch in map(self.batch, batch_ids) if batch and not batch.lost]

    def unfinished_batch(self, signature: str) -> BatchView | None:
        batch_id = self._connection.request(lambda client: client.get(f"rf:unfinished:{signature}"))
        batch = self.batch(batch_id) if batch_id else None
        return None if batch and batch.lost else batch

    def set_budget(self, batch_id: str, budget: Budget | None) -> None:
        self._connection.script("budget", batch_id, to_json(budget.to_fields() if budget else {}))

    def set_priority(self, batch_id: str, priority: int) -> None:
        self._connection.script("priority", batch_id, priority)

    def cancel(self, job_ids: Sequence[str], reason: str = "") -> int:
        # Last first, so that workers don't start the next jobs while the first are being cancelled.
        return self._for_pages("cancel", job_ids[::-1], reason)

    def retry(self, job_ids: Sequence[str]) -> int:
        return self._for_pages("requeue", job_ids, "retry")

    def forget(self, job_ids: Sequence[str]) -> int:
        return self._for_pages("forget", job_ids)

    def pause(self, batch_id: str, cause: PauseCause, reason: str, *, patience: float = PATIENCE) -> bool:
        """Pause the batch. False if it is finished or paused already."""
        return bool(self._connection.script("pause", batch_id, cause, reason, patience=patience))

    def resume(self, batch: BatchView, queue: str, model: str) -> None:
        """Let the batch go on, served by `queue` and labelled with that queue's `model`."""
        self._connection.script("resume", batch.batch_id, queue, model)
        if batch.paused or batch.queue != queue:
            self._for_pages("requeue", batch.job_ids(), "waiting")

    def match_expiries(self, batch_id: str | None = None) -> bool:
        """Give a page of jobs their batch's expiry. True if more are waiting for that."""
        return bool(self._connection.script("expire", *filter(None, [batch_id]), patience=0))

    def _read_jobs(
        self, job_ids: Sequence[str], names: Sequence[str], patience: float = PATIENCE
    ) -> list[dict[str, str]]:
        """The fields of each, with what its batch means for it: nothing would ever end a job that has none."""
        rows = self._connection.request(
            partial(_read_fields, [f"rf:job:{each}" for each in job_ids], names), patience=patience
        )
        jobs = [
            {name: value for name, value in zip(names, row, strict=True) if value is not None} for row in rows
        ]
        unfinished = {
            job_id: fields
            for job_id, fields in zip(job_ids, jobs, strict=True)
            if fields.get("status") in UNFINISHED
        }
        if "unit" in names and unfinished:
            units = [f"rf:unit:{fields.get('unit', job_id)}" for job_id, fields in unfinished.items()]
            waits = self._connection.request(partial(_read_fields, units, ["waiting_for"]))
            for fields, (waiting_for,) in zip(unfinished.values(), waits, strict=True):
                fields |= {"waiting_for": waiting_for} if waiting_for else {}
        standings = self.standings(list(set(map(batch_of, unfinished))), patience=patience)
        for job_id, fields in unfinished.items():
            if (paused := standings[batch_of(job_id)]) is None:
                fields.pop("waiting_for", None)
                fields.update(status=JobStatus.FAILED, error=ORPHANED)
            elif paused and fields["status"] == JobStatus.PENDING:
                fields["waiting_for"] = f"its batch is paused: {paused}"
        return jobs

    def _own_batch(self, batch_id: str) -> NewBatch | None:
        return self._own if self._own and self._own.batch_id == batch_id else None

    def _missing(self, batch: BatchView, number: int, why: str) -> JobView:
        job = JobView.missing(job_id_of(batch.batch_id, number), why)
        return replace(job, label=self._own_labels[number - 1]) if self._own_batch(batch.batch_id) else job

    def _read_spec(self, spec_digest: str) -> str:
        body = self._field(f"rf:spec:{spec_digest}", "body")
        if body is None:
            raise SpecGone("the job's manifest is gone from Redis; is maxmemory-policy set to noeviction?")
        return body

    def _read_marks(self, batch_id: str) -> frozenset[str]:
        if own := self._own_batch(batch_id):
            return frozenset(own.rejected)
        return frozenset((self._field(f"rf:batch:{batch_id}", "rejected") or "").split())

    def _field(self, key: str, name: str) -> str | None:
        value: str | None = self._connection.request(lambda client: client.hget(key, name))
        return value

    def _for_pages(self, script: str, job_ids: Sequence[str], *arguments: str) -> int:
        return sum(self._connection.script(script, *arguments, *page) for page in pages_of(job_ids))


def lost_batch(batch_id: str) -> str:
    return f"Redis lost batch {batch_id}: it was evicted or removed, or Redis restarted without persistence"


def _read_fields(keys: Sequence[str], names: Sequence[str], client: Any) -> Any:
    pipeline = client.pipeline(transaction=False)
    for key in keys:
        pipeline.hmget(key, names)
    return pipeline.execute()


def _batches_before(before: str, client: Any) -> Any:
    return client.zrevrangebyscore("rf:batches", before, "-inf", start=0, num=PAGE, withscores=True)


def _listing(batch_id: str, client: Any) -> Any:
    return client.zscore("rf:batches", batch_id), client.zscore("rf:expiries", batch_id)


def _highest_number(batch_id: str, client: Any) -> int:
    numbers = (key.partition("-")[2] for key in client.scan_iter(f"rf:job:{batch_id}-*", count=10 * PAGE))
    return max((int(number) for number in numbers if number.isdigit()), default=0)
