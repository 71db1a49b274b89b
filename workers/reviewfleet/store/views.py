"""Stored jobs and batches, as read at one moment."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, astuple, dataclass, replace
from enum import StrEnum
from typing import Any, Literal

from reviewfleet.errors import StoreError
from reviewfleet.findings.finding import Finding, OwnJson
from reviewfleet.findings.subjects import SEEN, with_state, without
from reviewfleet.models.pricing import DOLLAR
from reviewfleet.records.labels import record_name
from reviewfleet.records.record import NO_FILE
from reviewfleet.store.constants import FORMAT
from reviewfleet.store.migrations.files_marks import is_rejected
from reviewfleet.store.results import RESULT_FIELDS, read_result

BATCH_ID = r"[0-9a-f]{12}"


class JobStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    def __repr__(self) -> str:
        return repr(self.value)


PauseCause = Literal["user", "setup", "silence", "budget"]
UNFINISHED = frozenset({JobStatus.PENDING, JobStatus.RUNNING})


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0  # They are among the prompt's.
    priced_calls: int = 0
    nanodollars: int = 0  # What the priced calls cost.
    # Only of a batch: what may have been billed besides, as when a call timed out.
    unconfirmed_tokens: int = 0
    unconfirmed_nanodollars: int = 0

    @classmethod
    def read(cls, fields: Mapping[str, str]) -> "Usage":
        return cls(*(int(fields.get(name, 0)) for name in cls.__dataclass_fields__))

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    @property
    def unpriced_calls(self) -> int:
        return self.calls - self.priced_calls

    def without(self, others: Iterable["Usage"]) -> "Usage":
        columns = zip(astuple(self), *map(astuple, others), strict=True)
        return Usage(*(whole - sum(parts) for whole, *parts in columns))

    def to_json(self) -> dict[str, Any]:
        return {
            "calls": self.calls,
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.completion_tokens,
            "cached_tokens": self.cached_tokens,
            "cost": self.nanodollars / DOLLAR if self.priced_calls or not self.calls else None,
            "unpriced_calls": self.unpriced_calls,
        }


@dataclass(frozen=True)
class Budget:
    """The most that a batch may spend, or 0 for no limit, and what one job is expected to. Costs are nanodollars."""

    max_tokens: int = 0
    job_tokens: int = 0
    max_cost: int = 0
    job_cost: int = 0

    @classmethod
    def read(cls, fields: Mapping[str, str]) -> "Budget":
        return cls(*(int(fields.get(name, 0)) for name in cls.__dataclass_fields__))

    def to_fields(self) -> dict[str, str]:
        fields = asdict(self).items()
        return {name: str(amount) for name, amount in fields if amount or not name.startswith("max_")}


@dataclass(frozen=True)
class JobView:
    """A job without its record and trail, which can be large."""

    job_id: str
    label: str
    key: str  # With `features`, empty unless `review` gave its record one.
    features: str
    status: JobStatus
    source: dict[str, Any] | None
    findings: list[Finding] | None  # The sure ones. None until it is done, or if its team gives its own JSON.
    possible: list[Finding]
    own_json: OwnJson | None
    error: str | None
    waiting_for: str | None
    partial: bool
    notes: list[str]
    answered_by: list[str]  # The models whose answers made the result.
    dropped: int
    usage: Usage
    attempts: int
    reused_from: str | None
    had_answers: bool  # It began with those of an earlier review, whether or not they were enough.
    rejected: int  # Findings left out because a curator has rejected them before.
    seconds: float | None

    FIELDS = (
        *("format", "label", "status", "source", "error", "unit", "partial", "notes"),
        *("reused_from", "has_rejections", "answered_by", *RESULT_FIELDS),
        *("dropped", "attempts", "started", "finished", "earlier"),
        *Usage.__dataclass_fields__,
    )

    @classmethod
    def read(
        cls, job_id: str, fields: Mapping[str, str], rejections: frozenset[str] = frozenset()
    ) -> "JobView":
        _check_format(f"job {job_id}", fields)
        result = read_result(fields)
        source = json.loads(fields["source"])
        key, features = (source.pop(name, "") if source else "" for name in ("key", "features"))
        found = result if isinstance(result, list) else []
        kept = _marked(key, fields["label"], found, rejections) if rejections else found
        timed = "started" in fields and "finished" in fields
        return cls(
            job_id=job_id,
            label=fields["label"],
            key=key,
            features=features,
            status=JobStatus(fields["status"]),
            source=source,
            findings=[each for each in kept if each.sure] if isinstance(result, list) else None,
            possible=[each for each in kept if not each.sure],
            own_json=result if isinstance(result, OwnJson) else None,
            rejected=sum(each.sure for each in found) - sum(each.sure for each in kept),
            error=fields.get("error"),
            waiting_for=fields.get("waiting_for"),
            partial=fields.get("partial") == "1",
            notes=json.loads(fields.get("notes", "[]")),
            answered_by=json.loads(fields.get("answered_by", "[]")),
            dropped=int(fields.get("dropped", 0)),
            usage=Usage.read(fields),
            reused_from=fields.get("reused_from"),
            had_answers="earlier" in fields,
            attempts=int(fields.get("attempts", 0)),
            seconds=round(float(fields["finished"]) - float(fields["started"]), 3) if timed else None,
        )

    @classmethod
    def missing(cls, job_id: str, why: str, status: JobStatus = JobStatus.FAILED) -> "JobView":
        return cls.read(
            job_id, {"format": str(FORMAT), "label": job_id, "source": "null", "status": status, "error": why}
        )

    @property
    def batch_id(self) -> str:
        return batch_of(self.job_id)

    @property
    def file(self) -> str:
        return self.source["file"] if self.source else NO_FILE

    @property
    def traits(self) -> str:
        return str((self.source or {}).get("traits", ""))

    @property
    def can_retry(self) -> bool:
        unreadable = self.status == JobStatus.FAILED and not self.attempts
        return not unreadable and (self.status != JobStatus.DONE or self.partial)

    def with_possible(self) -> "JobView":
        return replace(self, findings=[*(self.findings or ()), *self.possible]) if self.possible else self

    def result_json(self) -> Any:
        """The result as users get it. None if there is none."""
        if self.own_json:
            return self.own_json.value
        return None if self.findings is None else [each.to_json() for each in self.findings]

    def to_json(self) -> dict[str, Any]:
        return {
            "job_id": self.job_id,
            "batch_id": self.batch_id,
            "record": self.label,
            "key": self.key or None,
            "source": self.source,
            "status": self.status.value,
            "partial": self.partial,
            "reused_from": self.reused_from,
            "findings": self.result_json(),
            "possible": len(self.possible),
            "dropped": self.dropped,
            "rejected": self.rejected,
            "notes": self.notes,
            "answered_by": self.answered_by,
            "error": self.error,
            "waiting_for": self.waiting_for,
            "usage": self.usage.to_json(),
        }


@dataclass(frozen=True)
class BatchView:
    batch_id: str
    format: int
    label: str
    origin: str
    spec: str
    queue: str
    model: str
    total: int
    expected: int  # More than `total` if its submission was cut short.
    forgotten: int
    counts: dict[JobStatus, int]
    findings: int
    has_marks: bool  # Then `findings` may count some that were rejected, which its jobs leave out.
    partial: int
    usage: Usage
    paused: str | None
    pause_cause: str | None
    budget: Budget
    urgent: bool
    priority: int
    growing: bool  # It holds the records that one client submitted singly.
    running: int  # Parts of large records too.
    parts_left: int
    parked: int
    waiting_for: str | None  # What the latest job to park waits for.
    created: float
    finished: float | None
    lost: bool  # Redis lost it, and this was pieced together from its jobs.

    @classmethod
    def read(cls, batch_id: str, fields: Mapping[str, str]) -> "BatchView":
        _check_format(f"batch {batch_id}", fields)
        return cls(
            batch_id=batch_id,
            format=int(fields["format"]),
            label=fields["label"],
            origin=fields.get("origin", ""),
            spec=fields["spec"],
            queue=fields["queue"],
            model=fields["model"],
            total=int(fields["total"]),
            expected=int(fields["expected"]),
            forgotten=int(fields.get("forgotten", 0)),
            counts={status: int(fields.get(status, 0)) for status in JobStatus},
            findings=int(fields.get("findings", 0)),
            has_marks=any(not mark.startswith(SEEN) for mark in fields.get("rejected", "")[:1000].split()),
            partial=int(fields.get("partial", 0)),
            usage=Usage.read(fields),
            paused=fields.get("paused"),
            pause_cause=fields.get("pause_cause"),
            budget=Budget.read(fields),
            urgent=fields["urgent"] == "1",
            priority=int(fields.get("priority", 1)),
            growing="growing" in fields,
            running=int(fields.get("running", 0)) + int(fields.get("parts_running", 0)),
            parts_left=int(fields.get("parts_left", 0)),
            parked=int(fields.get("parked", 0)),
            waiting_for=fields.get("waiting_for") if int(fields.get("parked", 0)) else None,
            created=float(fields["created"]),
            finished=float(fields["finished"]) if "finished" in fields else None,
            lost="lost" in fields,
        )

    @property
    def unfinished(self) -> int:
        return sum(self.counts[status] for status in UNFINISHED)

    @property
    def state(self) -> str:
        if not self.unfinished:
            return "finished" if self.total >= self.expected and not self.lost else "incomplete"
        return "paused" if self.paused else "running" if self.running else "waiting"

    def job_ids(self) -> list[str]:
        return [job_id_of(self.batch_id, number) for number in range(1, self.total + 1)]

    def to_json(self) -> dict[str, Any]:
        return {
            "batch_id": self.batch_id,
            "label": self.label,
            "state": self.state,
            "paused": self.paused,
            "waiting_for": self.waiting_for,
            "model": self.model or None,
            "priority": self.priority,
            "records": self.expected,
            "jobs": {status.value: count for status, count in self.counts.items()},
            "findings": self.findings,
            "usage": self.usage.to_json(),
            "unconfirmed_tokens": self.usage.unconfirmed_tokens,
            "created": self.created,
            "finished": self.finished,
        }


def job_id_of(batch_id: str, number: int) -> str:
    return f"{batch_id}-{number}"


def batch_of(job_id: str) -> str:
    return job_id.partition("-")[0]


def _marked(key: str, label: str, findings: list[Finding], marks: frozenset[str]) -> list[Finding]:
    """Less their rejected edits, and each with its state since the last run."""
    name = key or record_name(label)  # A batch that was stored with no keys has marks by label.
    kept = without(name, (each for each in findings if not is_rejected(key or label, each, marks)), marks)
    return [with_state(name, each, marks) for each in kept]


def _check_format(what: str, fields: Mapping[str, str]) -> None:
    if int(fields["format"]) > FORMAT:
        raise StoreError(
            f"{what} was stored by a newer reviewfleet (format {fields['format']}); upgrade this one"
        )
