"""The calls that wait for a provider's batch interface, and the rounds in which they were sent."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from typing import Any, NamedTuple

from pydantic import BaseModel, field_validator

from reviewfleet.errors import StoreError
from reviewfleet.store.connection import Connection, pages_of
from reviewfleet.store.constants import ON_BUDGET, PAGE
from reviewfleet.store.leases import Lease
from reviewfleet.store.views import BatchView

VERSION = 1


class Versioned(BaseModel):
    format: int = VERSION

    @field_validator("format")
    @classmethod
    def _is_known(cls, value: int) -> int:
        if value > VERSION:
            raise StoreError(
                f"a provider's batch was stored by a newer reviewfleet (format {value}); upgrade"
            )
        return value


class Call(Versioned):
    job_id: str  # Its unit's.
    model: str  # Its name in the workers' configuration.
    fingerprint: str
    size: int  # Of its body.
    tokens: int  # Of its prompt, at most.
    room: int = 0  # The tokens that a budget lets its reply have in this round, or 0 for no limit.
    most_room: int = 0  # With more, the model's context can't hold this prompt.
    tries: int = 0
    changes: dict[str, Any] = {}  # To its body, for this call alone.


class Round(Versioned):
    """One batch at a provider. It is stored before it is sent, so that nobody sends it twice."""

    name: str
    model: str
    label: str
    fingerprint: str
    calls: dict[str, Call]  # As they were when it was sent.
    changes: dict[str, dict[str, Any]]  # See Lessons.
    began: float
    number: int = 0  # Among its batch's rounds.
    since: float = 0  # A copy that Redis has forgotten was sent after this.
    reply_option: str = ""  # The field that carries each call's room.
    provider_id: str = ""
    missed_at: float = 0  # When it was first looked for in vain.
    is_settled: bool = False  # All that is left is to delete its files.


class Lessons(Versioned):
    """What a model's refusals have taught, for the batch's later rounds."""

    changes: dict[str, dict[str, Any]] = {}  # To bodies with tools, and to those without.
    most_calls: int | None = None
    reply_limit: dict[str, Any] = {}  # How it differs from the model's usual one.


class Answer(Versioned):
    completion: dict[str, Any] | None = None
    error: str = ""
    fault: str = ""
    is_counted: bool = False  # When its round was collected. An earlier release left that to its job.


class NextRound(NamedTuple):
    number: int
    since: float  # When the one before it began.
    has_restarted: bool  # Redis has, since then. So it may have lost a round.


class TurnLost(StoreError):
    """Another worker has taken over a batch's rounds."""


class DeferredCalls:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def ask(self, lease: Lease, name: str, call: Call, body: str) -> Answer | None:
        """The call's answer if it has come. Otherwise the call is stored, once."""
        given = (lease.batch_id, lease.unit_id, lease.token, name, call.model_dump_json(), body)
        stored = self._connection.script("deferred", "ask", *given)
        return Answer.model_validate_json(stored) if stored else None

    def unfinished(self, unit_ids: Collection[str]) -> set[str]:
        def read(client: Any) -> Any:
            pipeline = client.pipeline(transaction=False)
            for unit_id in unit_ids:
                pipeline.exists(f"rf:unit:{unit_id}")
            return pipeline.execute()

        return set(compress(unit_ids, self._connection.request(read)))

    def batches(self) -> dict[str, str]:
        """Those that have calls or rounds, each with the queue that last asked."""
        return dict(self._connection.request(lambda client: client.hgetall("rf:deferred"), patience=0))

    def calls(self, batch_id: str) -> dict[str, Call]:
        stored = self._connection.request(lambda c: dict(c.hscan_iter(f"rf:calls:{batch_id}", count=PAGE)))
        return {name: Call.model_validate_json(fields) for name, fields in stored.items()}

    def bodies(self, batch_id: str, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        for page in pages_of(names):
            read = partial(_read_fields, f"rf:bodies:{batch_id}", page)
            yield from map(json.loads, self._connection.request(read))

    def rounds(self, batch_id: str) -> list[Round]:
        stored = self._connection.request(lambda client: client.hvals(f"rf:rounds:{batch_id}"))
        return list(map(Round.model_validate_json, stored))

    def next_round(self, batch_id: str) -> NextRound:
        number, since, has_restarted = self._connection.script("deferred", "next_round", batch_id)
        return NextRound(int(number), float(since), bool(has_restarted))

    def lessons(self, batch_id: str, fingerprint: str) -> Lessons:
        (stored,) = self._fields(f"rf:batch:{batch_id}", f"lessons:{fingerprint}")
        return Lessons.model_validate_json(stored or "{}")

    def is_gathering(self, batch: BatchView, longest: float) -> bool:
        """Whether more calls are on their way, and the last came less than `longest` seconds ago."""
        (latest,) = self._fields(f"rf:batch:{batch.batch_id}", "deferred_at")
        is_coming = batch.total < batch.expected or self.is_busy(batch)
        return is_coming and self._connection.now() - float(latest or 0) < longest

    def is_busy(self, batch: BatchView) -> bool:
        """Whether any of its units is about to run, or is running."""
        name = batch.batch_id
        keys = (f"rf:parked:{ON_BUDGET}{name}", f"rf:backlog:{batch.queue}:{name}", f"rf:slots:{name}")
        return bool(self._connection.request(lambda client: client.exists(*keys)))

    def tokens_to_finish(self, unit_id: str, per_record: int) -> int:
        counts = ("prompt_tokens", "completion_tokens")
        listed, *spent = self._fields(f"rf:unit:{unit_id}", "jobs", *counts)
        jobs = (listed or "").split()
        spent = self._fields(f"rf:job:{jobs[0]}", *counts) if len(jobs) == 1 else spent
        return per_record * len(jobs) - sum(int(each or 0) for each in spent)

    def wake(self, batch_id: str) -> None:
        """Queue the jobs whose answers have come, and remove what the batch no longer needs."""
        while self._connection.script("deferred", "wake", batch_id):
            pass

    def take_turn(self, batch_id: str, holder: str, seconds: float) -> "SendersTurn | None":
        taken = self._connection.script("once", f"rf:sender:{batch_id}", seconds, holder)
        return SendersTurn(self._connection, batch_id, holder, seconds) if taken else None

    def _fields(self, key: str, *names: str) -> Any:
        return self._connection.request(partial(_read_fields, key, names))


class SendersTurn:
    """One worker's right to send and collect a batch's rounds. Every method can raise TurnLost."""

    def __init__(self, connection: Connection, batch_id: str, holder: str, seconds: float) -> None:
        self.batch_id = batch_id
        self._connection = connection
        self._holder = holder
        self._seconds = seconds

    def renew(self) -> None:
        self._write("renew")

    def save(self, sent: Round) -> None:
        self._write("round", sent.name, sent.model_dump_json(), str(sent.number + 1), str(sent.began))

    def withdraw(self, sent: Round) -> None:
        """The provider refused it, so the next round takes its number."""
        self._write("withdraw", sent.name, str(sent.number), str(sent.since))

    def remove(self, sent: Round) -> None:
        self._write("remove", sent.name)

    def tell(self, waiting_for: str) -> None:
        self._write("note", "waiting_for", waiting_for)

    def learn(self, fingerprint: str, lessons: Lessons) -> None:
        self._write("note", f"lessons:{fingerprint}", lessons.model_dump_json())

    def keep(self, calls: Mapping[str, Call]) -> None:
        """These go into the next round."""
        self._write_pages("keep", calls)

    def settle(self, answers: Mapping[str, Answer | None]) -> None:
        """Hand the answers to their jobs. A call with none is dropped."""
        self._write_pages("settle", answers)

    def _write_pages(self, action: str, values: Mapping[str, BaseModel | None]) -> None:
        pairs = [(name, value.model_dump_json() if value else "") for name, value in values.items()]
        for page in pages_of(pairs):
            self._write(action, *chain.from_iterable(page))

    def _write(self, action: str, *values: str) -> None:
        if not self._connection.script(
            "deferred", action, self.batch_id, self._holder, self._seconds, *values
        ):
            raise TurnLost(f"this worker lost its turn at the rounds of batch {self.batch_id}")


def _read_fields(key: str, names: Sequence[str], client: Any) -> Any:
    return client.hmget(key, names)
