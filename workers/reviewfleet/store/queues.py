"""Units that no worker holds: whose turn it is, what the parked ones wait for, and which are suspects."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from reviewfleet.store.connection import Connection
from reviewfleet.store.constants import ON_ISOLATION


class Due(NamedTuple):
    """A unit that is to get a message now."""

    unit_id: str
    label: str
    is_urgent: bool


class Reaped(NamedTuple):
    resent: int
    is_grace: bool  # Redis has just restarted or stalled, so silence shows nothing.


class Depths(NamedTuple):
    urgent: int
    routine: int


class Queues:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def dispatch(self, queue: str, slots: int) -> list[Due]:
        """`slots` are the caller's. If it fails to send the messages, a reaper finds them lost."""
        due = self._connection.script("dispatch", queue, slots, patience=0)
        return [Due(unit_id, label, bool(is_urgent)) for unit_id, label, is_urgent in due]

    def resend(self, unit_id: str) -> None:
        self._connection.script("resend", unit_id, patience=0)

    def reap(self, queue: str, lease: float, *, is_idle: bool) -> Reaped:
        resent, is_grace = self._connection.script("reap", lease, queue, int(is_idle), patience=0)
        return Reaped(resent, bool(is_grace))

    def depths(self, queue: str) -> Depths:
        urgent = self._count(f"rf:urgent:{queue}")
        return Depths(urgent, max(self._count(f"rf:queued:{queue}") - urgent, 0))

    def waits(self) -> dict[str, str]:
        """What parked units wait for: each reason, and how it is told to people."""
        return dict(self._connection.request(lambda client: client.hgetall("rf:waits")))

    def count_parked(self, reason: str) -> int:
        return self._count(f"rf:parked:{reason}")

    def wake(self, reason: str, most: int) -> int:
        return int(self._connection.script("wake", reason, most))

    def count_suspects(self, queue: str) -> int:
        return self.count_parked(ON_ISOLATION + queue)

    def take_trial_seat(
        self, queue: str, instance: str, uptime: float, lease: float, most: int = 0
    ) -> list[str] | None:
        """Up to `most` suspects to run together. None if enough other workers are trying suspects."""
        group: list[str] | None = self._connection.script("trial", queue, instance, uptime, lease, most)
        return group

    def leave_trial_seat(self, queue: str, instance: str) -> None:
        self._connection.script("trial", queue, instance, 0, 0, -1)

    def is_on_trial(self, queue: str) -> bool:
        return self._exists(f"rf:trials:{queue}")

    def report_unable(
        self, batch_id: str, problem: str, *, setup: str, others: Iterable[str], seconds: float
    ) -> Literal["others", "fails", "waits"]:
        """Workers with this `setup` leave the batch to the `others` for `seconds`. If none is left, it stops."""
        problem = problem.encode(errors="replace").decode()
        return self._connection.script("unable", batch_id, setup, seconds, problem, *others)  # type: ignore[no-any-return]

    def is_unable(self, batch_id: str, setup: str) -> bool:
        return self._exists(f"rf:unable:{batch_id}:{setup}")

    def claim_audit(self, batch_id: str, seconds: float) -> bool:
        return bool(self._connection.script("once", f"rf:auditing:{batch_id}", seconds, ""))

    def _count(self, key: str) -> int:
        return int(self._connection.request(lambda client: client.zcard(key)))

    def _exists(self, key: str) -> bool:
        return bool(self._connection.request(lambda client: client.exists(key)))
