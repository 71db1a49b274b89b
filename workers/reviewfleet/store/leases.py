"""Jobs as a worker sees them. Every write is fenced by the token of its lease."""

import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from reviewfleet.findings.finding import Result
from reviewfleet.store.connection import Connection, to_json
from reviewfleet.store.constants import ON_ISOLATION, lanes_of
from reviewfleet.store.results import result_fields
from reviewfleet.store.views import JobStatus

LeaseState = Literal["held", "paused", "lost"]


@dataclass(frozen=True)
class Lease:
    job_id: str
    token: str
    record: str
    started: float
    spec: str
    model: str  # The label of the one that its batch was submitted for.
    is_indexed: bool
    urgent: bool
    fresh: bool
    part_size: int  # What it was split by, or 0.
    parts_are_done: bool
    trail: list[dict[str, Any]]  # As its last attempt left it.
    priority: int
    journal: dict[str, str]
    has_budget: bool = False


@dataclass(frozen=True)
class JournalEntry:
    lease: Lease
    step: str
    value: str
    is_call: bool


@dataclass(frozen=True)
class Outcome:
    status: JobStatus
    trail: Sequence[dict[str, Any]] = ()
    error: str = ""
    result: Result = field(default_factory=list)
    dropped: int = 0
    partial: bool = False
    notes: Sequence[str] = ()
    answered_by: Sequence[str] = ()
    is_setup_fault: bool = False  # This worker would fail every job of the batch alike.
    discard: Sequence[str] = ()  # Journal steps that a retry must take again.
    halve: bool = False  # If the job is a pack, one of its records may be the cause.

    @property
    def findings(self) -> int:
        return sum(each.sure for each in self.result) if isinstance(self.result, list) else 0

    def fields(self) -> dict[str, str]:
        fields = {"trail": ascii_json(self.trail), "dropped": str(self.dropped)}
        if self.status != JobStatus.DONE:
            return fields | ({"halve": "1"} if self.halve else {})
        return fields | {
            **result_fields(self.result),
            "partial": str(int(self.partial)),
            "notes": to_json(self.notes),
            "answered_by": to_json(self.answered_by),
        }


@dataclass(frozen=True)
class Postponement:
    """The job is parked until one of `reasons` is lifted. With none, it goes back to its queue."""

    reasons: Sequence[str] = ()
    waiting_for: str = ""
    max_wait: float = 0  # 0 for no limit.
    fault: str = ""  # What interrupted it, if nobody asked it to stop. A few in a row fail the job.
    trail: Sequence[dict[str, Any]] = ()


@dataclass(frozen=True)
class Reaped:
    resent: int
    is_amnesty: bool  # Redis has just restarted or stalled, so silence shows nothing.


class Leases:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def claim(
        self,
        job_id: str,
        *,
        worker: str,
        queue: str,
        lease: float,
        trial: int = 0,
        setup: str = "",
        instance: str = "",
    ) -> Lease | None:
        """`trial` is the number of suspects that are run together, if this job is one."""
        # Random rather than counted: a Redis that lost its last writes would count a number twice.
        token = f"{instance}.{secrets.token_hex(8)}"
        claimed = self._connection.script("claim", job_id, token, worker, queue, lease, trial, setup)
        if not claimed:
            return None
        (
            record,
            started,
            spec,
            model,
            indexed,
            urgent,
            fresh,
            part_size,
            parts_left,
            trail,
            priority,
            steps,
            has_budget,
        ) = claimed
        journal = dict(zip(steps[::2], steps[1::2], strict=True))
        return Lease(
            job_id,
            token,
            record,
            float(started),
            spec,
            model,
            indexed == "1",
            urgent == "1",
            fresh == "1",
            int(part_size),
            parts_left == "0",
            json.loads(trail),
            int(priority),
            journal,
            bool(has_budget),
        )

    def reuse(self, lease: Lease, key: str) -> dict[str, str]:
        """Add the journal of the last review with this `key` to the job's own, and return it."""
        steps = self._connection.script("reuse", lease.job_id, lease.token, key, int(lease.fresh))
        return dict(zip(steps[::2], steps[1::2], strict=True))

    def count_suspects(self, queue: str) -> int:
        key = f"rf:parked:{ON_ISOLATION}{queue}"
        return int(self._connection.request(lambda client: client.zcard(key), patience=0))

    def take_trial_seat(
        self, queue: str, instance: str, uptime: float, lease: float, most: int = 0
    ) -> list[str] | None:
        """Up to `most` suspects to run together. None if enough other workers are trying suspects."""
        group: list[str] | None = self._connection.script("trial", queue, instance, uptime, lease, most)
        return group

    def leave_trial_seat(self, queue: str, instance: str) -> None:
        self._connection.script("trial", queue, instance, 0, 0, -1)

    def is_on_trial(self, queue: str) -> bool:
        return bool(self._connection.request(lambda client: client.exists(f"rf:trials:{queue}")))

    def count_urgent(self, queue: str) -> int:
        return int(self._connection.request(lambda client: client.llen(queue), patience=0))

    def renew(self, leases: Iterable[Lease], seconds: float) -> dict[str, LeaseState]:
        """Extend the leases. Returns, by token, those that are lost or whose batch is paused."""
        pairs = [part for lease in leases for part in (lease.job_id, lease.token)]
        news = self._connection.script("renew", seconds, *pairs, patience=0) if pairs else []
        return {token: standing for _, token, standing in news}

    def journal(self, entries: Sequence[JournalEntry]) -> list[LeaseState]:
        rows = (
            (each.lease.job_id, each.lease.token, each.step, each.value, int(bool(each.is_call)))
            for each in entries
        )
        return list(self._connection.script("journal", *(value for row in rows for value in row)))

    def finish(self, lease: Lease, outcome: Outcome) -> bool:
        how = (outcome.status.value, _storable(outcome.error), to_json(outcome.fields()), *outcome.discard)
        return bool(self._connection.script("finish", lease.job_id, lease.token, *how))

    def release(self, lease: Lease, until: Postponement) -> bool:
        how = (" ".join(until.reasons), until.waiting_for, f"{until.max_wait:g}", _storable(until.fault))
        return bool(
            self._connection.script("release", lease.job_id, lease.token, *how, ascii_json(until.trail))
        )

    def report_unable(
        self, batch_id: str, problem: str, *, setup: str, others: Iterable[str], seconds: float
    ) -> Literal["others", "fails", "waits"]:
        """Workers with this `setup` leave the batch to the `others` for `seconds`. If none is left, it stops."""
        return self._connection.script("unable", batch_id, setup, seconds, _storable(problem), *others)  # type: ignore[no-any-return]

    def is_unable(self, batch_id: str, setup: str) -> bool:
        return bool(self._connection.request(lambda client: client.exists(f"rf:unable:{batch_id}:{setup}")))

    def resend(self, job_id: str) -> None:
        """Put back a job whose message was taken by a worker that won't claim it."""
        self._connection.script("requeue", "waiting", job_id, patience=0)

    def reap(self, lease: float) -> Reaped:
        resent, is_amnesty = self._connection.script("reap", lease, patience=0)
        return Reaped(resent, bool(is_amnesty))

    def claim_audit(self, batch_id: str, seconds: float) -> bool:
        return bool(self._connection.script("once", f"rf:auditing:{batch_id}", seconds, ""))

    def waits(self) -> dict[str, str]:
        """What parked jobs wait for: each reason, and how it is told to people."""
        return dict(self._connection.request(lambda client: client.hgetall("rf:waits")))

    def count_parked(self, reason: str) -> int:
        return int(self._connection.request(lambda client: client.zcard(f"rf:parked:{reason}")))

    def wake(self, reason: str, most: int) -> int:
        return int(self._connection.script("wake", reason, most))

    def next_job(self, queue: str, wait: float) -> str | None:
        """Take one message, for a runner that has no Celery worker to do it."""
        lanes = list(lanes_of(queue).values())
        popped = self._connection.request(lambda client: client.brpop(lanes, wait), patience=0)
        return str(json.loads(json.loads(popped[1])["body"])[0][0]) if popped else None


def ascii_json(value: object) -> str:
    """Escapes keep whatever a model wrote, lone surrogates included, storable."""
    return json.dumps(value, separators=(",", ":"))


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
