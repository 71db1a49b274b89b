"""Asks Redis without holding up Flower's event loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from reviewfleet.errors import StoreError, StoreUnreachable
from reviewfleet.fleet.dashboard.snapshot import Snapshot, take_snapshot
from reviewfleet.store import Store
from reviewfleet.store.census import Census, take_census

Result = TypeVar("Result")

PATIENCE = 2.0  # Seconds that a page or a scrape waits for Redis to show that it is there.
READ_PATIENCE = 8.0  # And then for what it asks. Prometheus gives a scrape ten in all.
SMALL_CENSUS = (
    5_000  # A larger one is kept for a second for each so many, so that watching doesn't slow a fleet.
)
MAX_CENSUS_REST = 60.0


class Reader:
    """One read at a time, shared by all who ask, so a Redis that hangs ties up few threads."""

    def __init__(self, store: Store, queue: str) -> None:
        self._store = store
        self._queue = queue
        self._checking: Future[None] | None = None
        self._reading: Future[Snapshot] | None = None
        self._census: Census | None = None
        self._census_at = 0.0
        self._counting: Future[Census] | None = None

    async def read(self) -> Snapshot:
        """Raises StoreError rather than give old news."""
        await self._check()
        if self._reading is None or self._reading.done():
            self._reading = _in_thread(lambda: take_snapshot(self._store, self._recent_census(), self._queue))
        return await self._wait(self._reading, READ_PATIENCE)

    async def ask(self, action: Callable[[Store], Result]) -> Result:
        await self._check()
        return await self._wait(_in_thread(lambda: action(self._store)), READ_PATIENCE)

    async def _check(self) -> None:
        """Other requests would wait a minute for a Redis that is down."""
        if self._checking is None or self._checking.done():
            self._checking = _in_thread(self._store.connection.check)
        await self._wait(self._checking, PATIENCE)

    def _recent_census(self) -> Census:
        last, age = self._census, time.monotonic() - self._census_at
        rest = min(last.size // SMALL_CENSUS, MAX_CENSUS_REST) if last else 0
        if last and age < rest:
            return last
        if self._counting is None or self._counting.done():
            self._counting = _in_thread(self._count)
        # A very large one takes longer than a scrape may, so the last stands in while it is taken.
        return last if last and age < 3 * rest else self._counting.result()

    def _count(self) -> Census:
        census = take_census(self._store.connection)
        self._census, self._census_at = census, time.monotonic()
        return census

    async def _wait(self, future: Future[Result], seconds: float) -> Result:
        try:
            return await asyncio.wait_for(asyncio.wrap_future(future), seconds)
        except TimeoutError:
            address = self._store.connection.address
            raise StoreUnreachable(f"Redis at {address} did not answer within {seconds:g} s") from None


def _in_thread(action: Callable[[], Result]) -> Future[Result]:
    """Not an executor's thread, which the interpreter would wait for at exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()  # One caller's timeout must not cancel it for all.

    def fill() -> None:
        try:
            future.set_result(action())
        except StoreError as error:
            future.set_exception(error)
        except Exception as error:
            future.set_exception(StoreError(f"can't make sense of what Redis holds: {error}"))

    threading.Thread(target=fill, daemon=True).start()
    return future
