"""Packs. Each is a job of its own, which its batch doesn't count, and which ends the jobs of its records."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from reviewfleet.store.connection import Connection
from reviewfleet.store.jobs import to_json
from reviewfleet.store.leases import Lease, Outcome, ascii_json

_ANSWERS = "pack:answers/1"  # The step of a record's journal. It ends in its format.


class PackedRecord(NamedTuple):
    job_id: str
    label: str
    record: str


@dataclass(frozen=True)
class RecordOutcome:
    job_id: str
    review_key: str
    outcome: Outcome
    answers: dict[str, Any]
    was_asked: bool
    reused_from: str | None


@dataclass(frozen=True)
class PackOutcome:
    trail: Sequence[dict[str, Any]]
    records: Sequence[RecordOutcome]


class Packs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def members(self, lease: Lease) -> list[PackedRecord]:
        return [
            PackedRecord(*row) for row in self._connection.script("pack_members", lease.job_id, lease.token)
        ]

    def recall(self, lease: Lease, review_keys: dict[str, str]) -> list[tuple[str, dict[str, Any]]]:
        """For each job, the job of its record's last review, and what the agents said in it."""
        pairs = (part for pair in review_keys.items() for part in pair)
        rows = self._connection.script("pack_recall", _ANSWERS, int(lease.fresh), *pairs)
        return [(job_id, json.loads(answers or "{}")) for job_id, answers in rows]

    def finish(self, lease: Lease, outcome: PackOutcome) -> bool:
        values: list[str | int] = []
        for each in outcome.records:
            fields = each.outcome.fields() | (
                {"reused": "1", "reused_from": each.reused_from, "earlier": each.reused_from}
                if each.reused_from
                else {}
            )
            values += (
                each.job_id,
                each.review_key,
                ascii_json(each.answers),
                to_json(fields),
                int(each.was_asked),
            )
        trail = ascii_json(outcome.trail)
        return bool(
            self._connection.script("pack_finish", lease.job_id, lease.token, trail, _ANSWERS, *values)
        )
