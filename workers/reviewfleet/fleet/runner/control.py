"""Stopping a running unit, when asked or at its deadline, without losing the calls that it has paid for."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager

from reviewfleet.errors import CannotStart, ReviewError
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


class Deadline:
    """It stands still while the review is held back."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._left = seconds
        self._holds = 0
        self._timeout: asyncio.Timeout | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        timeout = self._timeout = asyncio.timeout(self._seconds)
        try:
            async with timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            raise ReviewError(
                f"the review passed its deadline of {self._seconds:g} s; raise `deadline` in the configuration"
            ) from None
        finally:
            self._timeout = None

    def extend(self, seconds: float) -> None:
        self._left += seconds
        if self._timeout and not self._timeout.expired() and (when := self._timeout.when()) is not None:
            self._timeout.reschedule(when + seconds)

    @contextmanager
    def held(self) -> Iterator[None]:
        clock = asyncio.get_running_loop().time
        self._holds += 1
        if self._timeout and not self._timeout.expired() and (when := self._timeout.when()) is not None:
            self._left = when - clock()
            self._timeout.reschedule(None)
        try:
            yield
        finally:
            self._holds -= 1
            if not self._holds and self._timeout and not self._timeout.expired():
                self._timeout.reschedule(clock() + self._left)
