"""Units as the worker that holds them sees them. Every write is fenced by the token of its lease."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal, NamedTuple

from reviewfleet.findings.finding import Result
from reviewfleet.records.parts import Part
from reviewfleet.store.connection import Connection, to_json
from reviewfleet.store.results import expand, result_fields, squeeze
from reviewfleet.store.views import JobStatus, batch_of

LeaseState = Literal["held", "paused", "lost"]
Events = Sequence[dict[str, Any]]
PARTS_AT_ONCE = 50


class StoredSlice(NamedTuple):
    text: str  # The JSON of a record, or of a range of one.
    label: str
    part_size: int  # What it has been cut by, or 0.
    jobs: list[str]  # Records that are equal share a slice.
    surroundings: str = ""  # The JSON of what a profile needs of its file.


@dataclass(frozen=True)
class Lease:
    unit_id: str
    token: str
    slices: list[StoredSlice]
    journal: dict[str, str]
    whole: str  # The unit that it is a part of, if any.
    cut: str  # The job whose parts have been reviewed, if all that is left is to join them.
    strikes: int  # The workers that died while they ran nothing else.
    trail: Events  # As its last attempt left it.
    created: float
    started: float
    urgent: bool
    trace: str
    # Of its batch.
    spec: str
    model: str  # The label of the one that it was submitted for.
    is_indexed: bool
    fresh: bool
    priority: int
    has_budget: bool
    batch_trace: str

    @property
    def batch_id(self) -> str:
        return batch_of(self.unit_id)

    def name_of(self, held: StoredSlice) -> str:
        """What a slice's result and journal are stored under."""
        return self.unit_id if self.whole else held.jobs[0]


@dataclass(frozen=True)
class JournalEntry:
    lease: Lease
    step: str
    value: str
    is_call: bool


@dataclass(frozen=True)
class Outcome:
    """Of one slice."""

    result: Result = field(default_factory=list)
    error: str = ""
    trail: Events = ()
    dropped: int = 0
    partial: bool = False
    notes: Sequence[str] = ()
    answered_by: Sequence[str] = ()
    journal: Mapping[str, str] = field(default_factory=dict)  # What its next review may start from,
    review_key: str = ""  # and what that finds it by.
    earlier: str = ""  # The review that this one started from.
    was_asked: bool = False  # It pays for its share of the unit's calls.

    @property
    def status(self) -> JobStatus:
        return JobStatus.FAILED if self.error else JobStatus.DONE

    @property
    def findings(self) -> int:
        return sum(each.sure for each in self.result) if isinstance(self.result, list) else 0

    def fields(self) -> dict[str, str]:
        fields = {
            "trail": squeeze(self.trail),
            "dropped": str(self.dropped or ""),
            "error": _storable(self.error),
        }
        if not self.error:
            fields |= result_fields(self.result) | {
                "partial": "1" if self.partial else "",
                "notes": to_json(self.notes) if self.notes else "",
                "answered_by": to_json(self.answered_by) if self.answered_by else "",
                "earlier": self.earlier,
            }
            fields |= _reused(self.earlier) if self.earlier and not self.was_asked else {}
        return {name: value for name, value in fields.items() if value}


@dataclass(frozen=True)
class Finished:
    outcomes: Sequence[Outcome]  # One for each slice.
    trail: Events = ()  # The unit's own, if it has several slices.
    error: str = ""  # If the unit failed as a whole.
    spoilt: Sequence[str] = ()  # Journal steps that a retry must take again.
    is_setup_fault: bool = False  # This worker would fail every unit of the batch alike.


@dataclass(frozen=True)
class Postponed:
    """The unit is parked until one of `reasons` is lifted. With none, it goes back to its queue."""

    reasons: Sequence[str] = ()
    waiting_for: str = ""
    max_wait: float = 0  # 0 for no limit.
    fault: str = ""  # What interrupted it, if nobody asked it to stop. A few in a row fail it.
    trail: Events = ()


@dataclass(frozen=True)
class Halved:
    """One of its slices may be why the unit can't be reviewed."""

    why: str
    trail: Events = ()


@dataclass(frozen=True)
class Split:
    size: int
    parts: Sequence[Part]


Ending = Finished | Postponed | Halved | Split


class Remembered(NamedTuple):
    name: str  # Of the slice whose review it was.
    steps: dict[str, str]


class Leases:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def claim(
        self,
        unit_id: str,
        *,
        worker: str,
        queue: str,
        lease: float,
        trial: int = 0,
        setup: str = "",
        instance: str = "",
    ) -> Lease | None:
        """`trial` is the number of suspects that are run together, if this unit is one."""
        # Random rather than counted: a Redis that lost its last writes would count a number twice.
        token = f"{instance}.{secrets.token_hex(8)}"
        if not (
            claimed := self._connection.script("claim", unit_id, token, worker, queue, lease, trial, setup)
        ):
            return None
        own, batch, slices, steps = claimed
        started, urgent, whole, cut, strikes, trail, trace, created = own
        has_budget, spec, model, indexed, fresh, priority, batch_trace = batch
        return Lease(
            unit_id,
            token,
            [StoredSlice(text, label, int(size), *rest) for text, label, size, *rest in slices],
            _pairs(steps),
            whole=whole or "",
            cut=cut or "",
            strikes=int(strikes or 0),
            trail=expand(trail or "[]"),
            created=float(created),
            started=float(started),
            urgent=bool(urgent),
            trace=trace or "",
            spec=spec,
            model=model,
            is_indexed=bool(indexed),
            fresh=fresh == "1",
            priority=int(priority or 1),
            has_budget=bool(has_budget),
            batch_trace=batch_trace or "",
        )

    def recall(self, lease: Lease, scope: str, keys: Mapping[str, str]) -> tuple[bool, list[Remembered]]:
        """The last review of the slices that `keys` has by name, and whether this unit has stayed in one `scope`."""
        given: tuple[Any, ...] = (
            lease.unit_id,
            lease.token,
            to_json(scope),
            int(lease.fresh),
            *chain.from_iterable(keys.items()),
        )
        is_pure, found = self._connection.script("recall", *given)
        return bool(is_pure), [Remembered(name, _pairs(steps)) for name, steps in found]

    def renew(self, leases: Iterable[Lease], seconds: float) -> dict[str, LeaseState]:
        """Extend the leases. Returns, by token, those that are lost or whose batch is paused."""
        pairs = [part for lease in leases for part in (lease.unit_id, lease.token)]
        news = self._connection.script("renew", seconds, *pairs, patience=0) if pairs else []
        return {token: standing for _, token, standing in news}

    def journal(self, entries: Sequence[JournalEntry]) -> list[LeaseState]:
        rows: Iterable[tuple[Any, ...]] = (
            (each.lease.unit_id, each.lease.token, each.step, each.value, int(each.is_call))
            for each in entries
        )
        return list(self._connection.script("journal", *chain.from_iterable(rows)))

    def keep_trace(self, lease: Lease, context: str) -> str:
        """Give the unit this trace context, unless it has one by now. Returns the one that holds."""
        return str(self._connection.script("trace", lease.unit_id, context, patience=0))

    def end(self, lease: Lease, ending: Ending) -> bool:
        """False if the unit was cancelled, or taken over by another worker."""
        return all(
            self._connection.script(name, lease.unit_id, lease.token, *values)
            for name, *values in _requests(lease, ending)
        )


def _requests(lease: Lease, ending: Ending) -> Iterator[Sequence[Any]]:
    """Each script that stores the ending, with its own arguments."""
    match ending:
        case Postponed(reasons, waiting_for, max_wait, fault, trail):
            yield (
                "release",
                " ".join(reasons),
                waiting_for,
                f"{max_wait:g}",
                _storable(fault),
                squeeze(trail),
            )
        case Halved(_, trail):
            middle = len(lease.slices) // 2
            halves = (lease.slices[:middle], lease.slices[middle:])
            yield (
                "halve",
                squeeze(trail),
                *(" ".join(job for each in half for job in each.jobs) for half in halves),
            )
        case Split(size, parts):
            for start in range(0, len(parts), PARTS_AT_ONCE):
                page = (
                    to_json(each)
                    for part in parts[start : start + PARTS_AT_ONCE]
                    for each in (part.data, part.origins)
                )
                yield "split", lease.slices[0].jobs[0], size, len(parts), start + 1, *page
        case Finished(outcomes, trail, error, spoilt):
            pairs = list(zip(lease.slices, outcomes, strict=True))
            payers = " ".join(held.jobs[0] for held, outcome in pairs if outcome.was_asked)
            how = (_storable(error), squeeze(trail) if trail else "", payers, " ".join(spoilt))
            yield "finish", *how, *chain.from_iterable(_entries(lease, *pair) for pair in pairs)


def _entries(lease: Lease, held: StoredSlice, outcome: Outcome) -> Iterator[str | int]:
    name, fields = lease.name_of(held), outcome.fields()
    own = (name, outcome.review_key, fields, outcome.journal)
    copied = fields if outcome.error else fields | _reused(name)
    twins: list[Any] = [] if lease.whole else [(twin, "", copied, {}) for twin in held.jobs[1:]]
    for job, key, values, steps in (own, *twins):
        yield from (job, outcome.status.value, key, 2 * len(values), 2 * len(steps))
        yield from chain(*values.items(), *steps.items())


def _reused(earlier: str) -> dict[str, str]:
    return {"reused": "1", "reused_from": earlier}


def _pairs(flat: Sequence[str]) -> dict[str, str]:
    return dict(zip(flat[::2], flat[1::2], strict=True))


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
