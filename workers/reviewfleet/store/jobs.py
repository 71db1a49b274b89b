"""Jobs and batches, as their submitters and readers see them."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from reviewfleet.digests import content_mark, digest
from reviewfleet.errors import StoreError
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.store.connection import PATIENCE, Connection
from reviewfleet.store.constants import ON_SUBMISSION, PACK_MARK, PAGE
from reviewfleet.store.views import BatchView, Budget, JobStatus, JobView, PauseCause, batch_of, job_id_of

_VALUES = 5  # That the script takes for each record.
PAGE_CHARACTERS = 4_000_000

GONE = "the result is gone from Redis: it expired, or was evicted or removed. Run the review again"
UNSENT = "no job was stored: Redis was full, or the submitter stopped. Run the review again"

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class BatchClosed(StoreError):
    """The batch can take no more jobs."""


@dataclass(frozen=True)
class NewBatch:
    spec: str
    queue: str
    label: str
    retention: int
    model: str = ""
    urgent: bool = False
    priority: int | None = None
    fresh: bool = False
    rejected: Sequence[str] = ()  # Marks of findings to leave out when a result is read.
    budget: Budget | None = None
    signature: str | None = None  # Equal for the same command on the same records.
    index: str = ""
    packs: Sequence[Sequence[int]] = ()  # The records' positions.
    twins: Mapping[int, int] = field(default_factory=dict)  # For a record's position, that of an equal one.
    growing: bool = False  # Jobs are added later too, so `urgent` is said of each job and not of the batch.
    trace: str = ""  # The context of the submitter's span. A record that is submitted alone carries it too.
    batch_id: str = field(default_factory=lambda: secrets.token_hex(6))


class Jobs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rejections = lru_cache(maxsize=8)(self._read_rejections)

    def submit(self, batch: NewBatch, records: Sequence[Record | BadRecord], after: int = 0) -> list[str]:
        """Store and queue the records, numbered from `after` + 1. Those that the batch already has are left as they are."""
        fields = {
            "spec": digest(batch.spec),
            "queue": batch.queue,
            "label": batch.label,
            "model": batch.model,
            "retention": str(batch.retention),
            "urgent": str(int(batch.urgent and not batch.growing)),
            "fresh": str(int(batch.fresh)),
            "priority": str(batch.priority) if batch.priority else None,
            "expected": str(after + len(records)),
            "signature": batch.signature,
            "rejected": " ".join(batch.rejected) or None,
            "trace": batch.trace or None,
            "growing": "1" if batch.growing else None,
        }
        if batch.budget:
            fields |= batch.budget.to_fields()
        header = (
            batch.batch_id,
            to_json({name: value for name, value in fields.items() if value is not None}),
        )
        stored = after
        for page in _record_pages(records, _carriers(batch)):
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
                    raise BatchClosed(f"Redis has lost batch {batch.batch_id}; does it keep its data?")
            except StoreError as error:
                if stored == after:
                    raise
                accepted = f"{stored:,} of {len(records):,} records were accepted, as batch {batch.batch_id}"
                raise type(error)(f"{error}. {accepted}") from None
            stored += len(page) // _VALUES
        for _ in range(0, len(batch.packs), PAGE):
            self._connection.script("wake", ON_SUBMISSION + batch.batch_id, PAGE)
        return [job_id_of(batch.batch_id, number + 1) for number in range(after, stored)]

    def job(self, job_id: str) -> JobView | None:
        return next(self.jobs([job_id]), None)

    def jobs(self, job_ids: Sequence[str]) -> Iterator[JobView]:
        """The jobs that still exist, in the order given."""
        for page in _pages(job_ids):
            rows = self._connection.request(partial(_read_fields, page, JobView.FIELDS))
            pauses: dict[str, str | None] = {}
            for job_id, row in zip(page, rows, strict=True):
                fields = {
                    name: value for name, value in zip(JobView.FIELDS, row, strict=True) if value is not None
                }
                if fields.get("status") == JobStatus.PENDING:
                    batch_id = batch_of(job_id)
                    if batch_id not in pauses:
                        pauses[batch_id] = self._field(f"rf:batch:{batch_id}", "paused")
                    if pauses[batch_id]:
                        fields["waiting_for"] = f"its batch is paused: {pauses[batch_id]}"
                if fields:
                    rejections = (
                        self._rejections(batch_of(job_id)) if "has_rejections" in fields else frozenset()
                    )
                    yield JobView.read(job_id, fields, rejections)

    def results(self, batch: BatchView) -> list[JobView]:
        """A job for every record of the batch. One that is missing has failed, unless a client removed it."""
        found = {job.job_id: job for job in self.jobs(batch.job_ids())}
        if len(found) + batch.forgotten >= batch.total:
            jobs = list(found.values())
        else:
            jobs = [found.get(job_id) or JobView.missing(job_id, GONE) for job_id in batch.job_ids()]
        unsent = range(batch.total + 1, batch.expected + 1) if batch.finished else ()
        return jobs + [JobView.missing(job_id_of(batch.batch_id, number), UNSENT) for number in unsent]

    def statuses(self, job_ids: Sequence[str], *, patience: float = PATIENCE) -> list[JobStatus | None]:
        return [
            JobStatus(status) if status else None
            for page in _pages(job_ids)
            for (status,) in self._connection.request(
                partial(_read_fields, page, ["status"]), patience=patience
            )
        ]

    def trail(self, job_id: str) -> list[dict[str, Any]]:
        trail: list[dict[str, Any]] = json.loads(self._field(f"rf:job:{job_id}", "trail") or "[]")
        return trail

    def record(self, job_id: str) -> dict[str, Any] | None:
        record: dict[str, Any] | None = json.loads(self._field(f"rf:job:{job_id}", "record") or "null")
        return record

    def journal(self, job_id: str) -> dict[str, Any]:
        steps = self._connection.request(lambda client: client.hgetall(f"rf:journal:{job_id}"))
        return {step: json.loads(value) for step, value in steps.items()}

    def spec(self, spec_digest: str) -> str:
        body = self._field(f"rf:spec:{spec_digest}", "body")
        if body is None:
            raise StoreError("the job's manifest is gone from Redis; is maxmemory-policy set to noeviction?")
        return body

    def index(self, batch_id: str) -> str:
        stored: str | None = self._connection.request(lambda client: client.get(f"rf:index:{batch_id}"))
        if stored is None:
            raise StoreError("the batch's index is gone from Redis; is maxmemory-policy set to noeviction?")
        return stored

    def batch(self, batch_id: str) -> BatchView | None:
        fields = self._connection.request(lambda client: client.hgetall(f"rf:batch:{batch_id}"))
        return BatchView.read(batch_id, fields) if "format" in fields else None

    def batches(self) -> Iterator[BatchView]:
        """Every batch, newest first."""
        before = "+inf"
        while page := self._connection.request(partial(_batches_before, before)):
            yield from filter(None, (self.batch(batch_id) for batch_id, _ in page))
            before = f"({page[-1][1]!r}"

    def open_batches(self, queue: str) -> list[BatchView]:
        batch_ids = self._connection.request(lambda client: client.smembers(f"rf:open:{queue}"))
        return [batch for batch in map(self.batch, batch_ids) if batch]

    def unfinished_batch(self, signature: str) -> BatchView | None:
        batch_id = self._connection.request(lambda client: client.get(f"rf:unfinished:{signature}"))
        return self.batch(batch_id) if batch_id else None

    def reusable(self, keys: Sequence[str]) -> list[bool]:
        """Whether a finished review is stored under each key."""
        job_ids = [
            job_id or ""
            for page in _pages(keys)
            for job_id in self._connection.request(partial(_reused, page))
        ]
        return [status == JobStatus.DONE for status in self.statuses(job_ids)]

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

    def _read_rejections(self, batch_id: str) -> frozenset[str]:
        return frozenset((self._field(f"rf:batch:{batch_id}", "rejected") or "").split())

    def _field(self, key: str, name: str) -> str | None:
        value: str | None = self._connection.request(lambda client: client.hget(key, name))
        return value

    def _for_pages(self, script: str, job_ids: Sequence[str], *arguments: str) -> int:
        return sum(self._connection.script(script, *arguments, *page) for page in _pages(job_ids))


def _pages(job_ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (job_ids[start : start + PAGE] for start in range(0, len(job_ids), PAGE))


def _carriers(batch: NewBatch) -> dict[int, str]:
    """The job that reviews a record in place of its own."""
    packs = {
        at: f"{batch.batch_id}{PACK_MARK}{number}"
        for number, pack in enumerate(batch.packs, 1)
        for at in pack
    }
    return packs | {at: job_id_of(batch.batch_id, first + 1) for at, first in batch.twins.items()}


def _record_pages(records: Iterable[Record | BadRecord], carriers: Mapping[int, str]) -> Iterator[list[str]]:
    page: list[str] = []
    characters = 0
    for at, record in enumerate(records):
        body, error = (to_json(record.data), "") if isinstance(record, Record) else ("", record.error)
        # `content` lets `apply` tell a record from its look-alikes after rows have moved.
        source = record.source and record.source.to_json() | {"content": content_mark(body)}
        page += (record.label, to_json(source), body, error, carriers.get(at, ""))
        characters += len(body)
        if len(page) == _VALUES * PAGE or characters > PAGE_CHARACTERS:
            yield page
            page, characters = [], 0
    if page:
        yield page


def _read_fields(job_ids: Sequence[str], names: Sequence[str], client: Any) -> Any:
    pipeline = client.pipeline(transaction=False)
    for job_id in job_ids:
        pipeline.hmget(f"rf:job:{job_id}", names)
    return pipeline.execute()


def _batches_before(before: str, client: Any) -> Any:
    return client.zrevrangebyscore("rf:batches", before, "-inf", start=0, num=PAGE, withscores=True)


def _reused(keys: Sequence[str], client: Any) -> Any:
    return client.mget([f"rf:reuse:{key}" for key in keys])
