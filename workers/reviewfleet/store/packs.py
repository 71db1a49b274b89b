"""Packs. Each is a job of its own, which its batch doesn't count, and which ends the jobs of its records."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from reviewfleet.store.connection import Connection, pages_of, to_json
from reviewfleet.store.leases import Lease, Outcome, ascii_json

_ANSWERS = "pack:answers/1"  # The step of a record's journal. It ends in its format.
# Among a record's answers: the records beside which a pack found nothing. The first answers were stored without it.
_PACKMATES = "packmates"
_MARK = 12  # The characters of a review key that stand for it there.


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


def with_packmates(answers: dict[str, Any], review_keys: Iterable[str], *, was_asked: bool) -> dict[str, Any]:
    if _PACKMATES in answers and not was_asked:
        return answers
    marks = {*answers.get(_PACKMATES, "").split(), *(key[:_MARK] for key in review_keys)}
    return answers | {_PACKMATES: " ".join(sorted(marks))}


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

    def doubtful(self, review_keys: Collection[str], key_of: Callable[[str], str]) -> set[str]:
        """Those whose last pack found nothing, and had a record that is not among them. It may have hushed the model.

        `key_of` gives the review key of a record's JSON.
        """
        present, doubtful = {key[:_MARK] for key in review_keys}, set[str]()
        first_packmates = cache(partial(self._first_packmates, key_of))
        for page in pages_of(list(review_keys)):
            for key, pack, answers in self._connection.script("pack_last", _ANSWERS, *page):
                packmates = json.loads(answers).get(_PACKMATES)
                if not present.issuperset(first_packmates(pack) if packmates is None else packmates.split()):
                    doubtful.add(key)
        return doubtful

    def forget(self, review_keys: Collection[str]) -> None:
        """The next review of these records starts from nothing."""
        if review_keys:
            self._connection.request(
                lambda client: client.unlink(*(f"rf:reuse:{key}" for key in review_keys))
            )

    def _first_packmates(self, key_of: Callable[[str], str], pack: str) -> list[str]:
        """For answers that don't name their packmates, it is read from the pack itself."""
        members = self._connection.script("pack_reviewed", _ANSWERS, pack)
        said = (each for _, answers in members for each in json.loads(answers).values())
        if any(
            isinstance(each, dict) and isinstance(each["answer"], list) and each["answer"] for each in said
        ):
            return []
        return [key_of(record)[:_MARK] for record, _ in members]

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
