"""A batch that is to be submitted, and how it and its records are written for Redis."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from reviewfleet.records.digests import content_mark, digest
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.records.statements import Surroundings
from reviewfleet.store.connection import to_json
from reviewfleet.store.constants import PAGE
from reviewfleet.store.views import Budget

VALUES = 7  # That the script takes for each record.
PAGE_CHARACTERS = 4_000_000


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
    units: Sequence[Sequence[int]] = ()  # The positions of records that share one. Any other has its own.
    origin: str = ""  # The machine and folder of the project that it belongs to.
    growing: bool = False  # Jobs are added later too.
    trace: str = ""  # The context of the submitter's span. A record that is submitted alone carries it too.
    task: str = ""  # The Celery task that its one record came in.
    # What a profile needs of each record's file, which the workers don't have.
    surroundings: Callable[[Record], Surroundings | None] = field(default=lambda record: None, compare=False)
    batch_id: str = field(default_factory=lambda: secrets.token_hex(6))

    def to_fields(self, expected: int) -> dict[str, str]:
        fields = {
            "spec": digest(self.spec),
            "queue": self.queue,
            "label": self.label,
            "model": self.model,
            "retention": str(self.retention),
            "urgent": str(int(self.urgent and not self.growing)),
            "fresh": str(int(self.fresh)),
            "priority": str(self.priority) if self.priority else None,
            "expected": str(expected),
            "signature": self.signature,
            "rejected": " ".join(self.rejected) or None,
            "trace": self.trace or None,
            "origin": self.origin or None,
            "growing": "1" if self.growing else None,
            "task": self.task or None,
        }
        if self.budget:
            fields |= self.budget.to_fields()
        return {name: value for name, value in fields.items() if value is not None}


def record_pages(batch: NewBatch, records: Iterable[Record | BadRecord]) -> Iterator[list[str]]:
    page: list[str] = []
    characters, lasts = 0, set(map(max, batch.units))
    units = {at: f"{batch.batch_id}-p{number}" for number, unit in enumerate(batch.units, 1) for at in unit}
    for at, record in enumerate(records):
        body, error = (to_json(record.data), "") if isinstance(record, Record) else ("", record.error)
        # `content` lets `apply` tell a record from its look-alikes after rows have moved.
        source = record.source and record.source.to_json() | {"content": content_mark(body)}
        if source and record.key:
            source |= {"key": record.key, "features": record.features} | (
                {"traits": record.traits} if record.traits else {}
            )
        around = batch.surroundings(record) if isinstance(record, Record) else None
        page += (
            record.label,
            to_json(source),
            body,
            error,
            units.get(at, ""),
            "1" if at in lasts or at not in units else "",
            around.to_json() if around else "",
        )
        characters += len(body) + len(page[-1])
        if len(page) == VALUES * PAGE or characters > PAGE_CHARACTERS:
            yield page
            page, characters = [], 0
    if page:
        yield page
