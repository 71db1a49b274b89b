"""Jobs as a worker sees them. Every write is fenced by the token of the claim."""

import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from reviewfleet.store.connection import Connection
from reviewfleet.store.jobs import to_json
from reviewfleet.store.views import JobStatus, Usage

LeaseState = Literal["held", "paused", "lost"]
FLEET_QUEUE = "reviewfleet"
LANE_SEPARATOR = ":"
PRIORITIES = (0, 3, 6)  # Urgent, started and new jobs; see lua/prelude.lua.


@dataclass(frozen=True)
class Lease:
    job_id: str
    token: str
    record: str
    started: float
    spec: str
    urgent: bool
    fresh: bool
    part_size: int  # What it was split by, or 0.
    parts_are_done: bool
    journal: dict[str, str]


@dataclass(frozen=True)
class JournalEntry:
    claim: Lease
    step: str
    value: str
    usage: Usage


@dataclass(frozen=True)
class Outcome:
    status: JobStatus
    trail: Sequence[dict[str, Any]] = ()
    error: str = ""
    result: Any = None
    findings: int = 0
    dropped: int = 0
    partial: bool = False
    notes: Sequence[str] = ()
    discard: Sequence[str] = field(default=())  # Journal steps that a retry must take again.


class Leases:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def claim(
        self, job_id: str, *, worker: str, queue: str, lease: float, alone: bool = False
    ) -> Lease | None:
        # Random rather than counted: a Redis that lost its last writes would count a number twice.
        token = secrets.token_hex(8)
        claimed = self._connection.script("claim", job_id, token, worker, queue, lease, int(alone))
        if not claimed:
            return None
        record, started, spec, urgent, fresh, part_size, parts_left, steps = claimed
        journal = dict(zip(steps[::2], steps[1::2], strict=True))
        return Lease(
            job_id,
            token,
            record,
            float(started),
            spec,
            urgent == "1",
            fresh == "1",
            int(part_size),
            parts_left == "0",
            journal,
        )

    def reuse(self, claim: Lease, key: str) -> str | None:
        """Finish the job with the result stored under `key`, if there is one, and say whose it was."""
        earlier: str | None = self._connection.script(
            "reuse", claim.job_id, claim.token, key, int(claim.fresh)
        )
        return earlier

    def next_suspect(self, queue: str) -> str | None:
        found = self._connection.request(
            lambda client: client.zrange(f"rf:parked:alone:{queue}", 0, 0), patience=0
        )
        return str(found[0]) if found else None

    def claim_solo_turn(self, queue: str, worker: str, seconds: float) -> bool:
        return bool(self._connection.script("once", f"rf:solo:{queue}", seconds, worker))

    def count_urgent(self, queue: str) -> int:
        return int(self._connection.request(lambda client: client.llen(queue), patience=0))

    def renew(self, claims: Iterable[Lease], lease: float) -> dict[str, LeaseState]:
        """Extend the leases. Returns, by token, the claims that are lost or whose batch is paused."""
        pairs = [part for claim in claims for part in (claim.job_id, claim.token)]
        news = self._connection.script("renew", lease, *pairs, patience=0) if pairs else []
        return {token: standing for _, token, standing in news}

    def interrupts(self) -> str | None:
        """A value that changes whenever some running job should stop."""
        count: str | None = self._connection.request(lambda client: client.get("rf:interrupts"), patience=0)
        return count

    def journal(self, entries: Sequence[JournalEntry]) -> list[LeaseState]:
        rows = (
            (
                e.claim.job_id,
                e.claim.token,
                e.step,
                e.value,
                e.usage.calls,
                e.usage.prompt_tokens,
                e.usage.completion_tokens,
            )
            for e in entries
        )
        return list(self._connection.script("journal", *(cast(str, value) for row in rows for value in row)))

    def finish(self, claim: Lease, ending: Outcome) -> bool:
        # ASCII escapes keep whatever a model wrote, lone surrogates included, storable.
        fields = {"trail": json.dumps(ending.trail, separators=(",", ":")), "dropped": str(ending.dropped)}
        if ending.status == JobStatus.DONE:
            fields |= {
                "result": to_json(ending.result),
                "findings": str(ending.findings),
                "partial": str(int(ending.partial)),
                "notes": to_json(ending.notes),
            }
        error = ending.error.encode(errors="replace").decode()
        arguments = (
            claim.job_id,
            claim.token,
            ending.status.value,
            error,
            to_json(fields),
            *ending.discard,
        )
        return bool(self._connection.script("finish", *arguments))

    def release(
        self, claim: Lease, reasons: Sequence[str] = (), waiting_for: str = "", max_wait: float = 0
    ) -> bool:
        """Park the job until one of `reasons` is lifted, for at most `max_wait`; with none, hand it back to the queue."""
        return bool(
            self._connection.script(
                "release", claim.job_id, claim.token, " ".join(reasons), waiting_for, max_wait
            )
        )

    def resend(self, job_id: str) -> None:
        """Put back a job whose message was taken by a worker that won't claim it."""
        self._connection.script("requeue", "waiting", job_id, patience=0)

    def reap(self, lease: float) -> int:
        return int(self._connection.script("reap", lease, patience=0))

    def waits(self) -> dict[str, str]:
        """What parked jobs wait for: each reason, and how it is told to people."""
        return dict(self._connection.request(lambda client: client.hgetall("rf:waits")))

    def count_parked(self, reason: str) -> int:
        return int(self._connection.request(lambda client: client.zcard(f"rf:parked:{reason}")))

    def wake(self, reason: str, most: int) -> int:
        return int(self._connection.script("wake", reason, most))

    def next_job(self, queue: str, wait: float) -> str | None:
        """Take one message, for a runner that has no Celery worker to do it."""
        lanes = [f"{queue}{LANE_SEPARATOR}{priority}" if priority else queue for priority in PRIORITIES]
        popped = self._connection.request(lambda client: client.brpop(lanes, wait), patience=0)
        return str(json.loads(json.loads(popped[1])["body"])[0][0]) if popped else None
