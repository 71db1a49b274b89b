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
QUICK_CENSUS = 0.1  # One that takes more seconds than this is kept for a while,
CENSUS_REST = 10  # namely this many times as long, so that watching a large fleet doesn't slow it.
MAX_CENSUS_AGE = 30.0


class Reader:
    """One read at a time, shared by all who ask, so a Redis that hangs ties up few threads."""

    def __init__(self, store: Store, queue: str) -> None:
        self._store = store
        self._queue = queue
        self._checking: Future[None] | None = None
        self._reading: Future[Snapshot] | None = None
        self._census: Census | None = None
        self._census_until = 0.0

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
        began = time.monotonic()
        if self._census is None or began >= self._census_until:
            self._census = take_census(self._store.connection)
            took = time.monotonic() - began
            rest = min(CENSUS_REST * took, MAX_CENSUS_AGE) if took > QUICK_CENSUS else 0
            self._census_until = time.monotonic() + rest
        return self._census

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
