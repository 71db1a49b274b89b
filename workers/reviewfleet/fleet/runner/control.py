"""Stopping a running unit without losing the calls that it has paid for."""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from reviewfleet.errors import CannotStart
from reviewfleet.fleet.runner.deadline import Deadline
from reviewfleet.fleet.runner.loop import review_loop
from reviewfleet.models.sharing import Rank
from reviewfleet.store.leases import Lease


class Control:
    def __init__(self, lease: Lease, deadline: float) -> None:
        self.lease = lease
        self.rank = Rank(not lease.urgent, lease.started, lease.batch_id, lease.priority)
        self.source = lease.whole or lease.unit_id.rstrip("ab+")  # Parts and halves count as one.
        self.can_halve = len(lease.slices) > 1
        self.deadline = Deadline(deadline)
        self.task: asyncio.Task[object] | None = None
        self.is_stopping = False
        self.fault = ""  # Why it is stopping, if nobody asked it to.
        self._calls_in_flight = 0

    def stop(self, *, at_once: bool) -> None:
        """From any thread: give the unit up, now or when the calls already paid for have come back."""
        review_loop().call_soon_threadsafe(self._stop, at_once)

    def stop_if_asked(self) -> None:
        if self.is_stopping:
            raise CannotStart

    def excuse(self, seconds: float) -> None:
        self.deadline.extend(seconds)

    def held(self) -> AbstractContextManager[None]:
        self.stop_if_asked()
        return self.deadline.held()

    def in_flight(self) -> AbstractContextManager[None]:
        self.stop_if_asked()
        return self.protected()

    @contextmanager
    def protected(self) -> Iterator[None]:
        self._calls_in_flight += 1
        try:
            yield
        finally:
            self._calls_in_flight -= 1

    def _stop(self, at_once: bool) -> None:
        self.is_stopping = True
        if self.task and not self.task.cancelling() and (at_once or not self._calls_in_flight):
            self.task.cancel()
