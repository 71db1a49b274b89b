"""The fleet at one moment, read from Redis without holding up Flower's event loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from reviewfleet.errors import StoreError, StoreUnreachable
from reviewfleet.store import Store
from reviewfleet.store.breakers import BreakerView
from reviewfleet.store.census import Census, take_census
from reviewfleet.store.constants import FLEET_QUEUE
from reviewfleet.store.fitness import Fitness, fitness_of
from reviewfleet.store.views import BatchView

LANES = ("urgent", "new")
RECENT_BATCHES = 10  # Shown besides those that are unfinished.
Result = TypeVar("Result")

PATIENCE = 2.0  # Seconds that a page or a scrape waits for Redis to show that it is there.
READ_PATIENCE = 8.0  # And then for what it asks. Prometheus gives a scrape ten in all.
SMALL_CENSUS = (
    5_000  # A larger one is kept for a second for each so many, so that watching doesn't slow a fleet.
)
MAX_CENSUS_REST = 60.0


@dataclass(frozen=True)
class Snapshot:
    census: Census
    breakers: list[BreakerView]
    batches: list[BatchView]  # Unfinished ones first.
    counts: dict[str, int]  # The store's running totals.
    depths: dict[tuple[str, str], int]  # By queue and lane.
    workers: dict[str, list[str]]  # By queue.
    limited: dict[str, str | None]  # By queue, the models whose rate limit calls wait for.
    fitness: Fitness

    def count(self, name: str) -> int:
        return self.counts.get(name, 0)

    @property
    def alive(self) -> list[str]:
        return [name for names in self.workers.values() for name in names]

    def standing(self, batch: BatchView, name: str) -> int:
        return self.census.by_batch[batch.batch_id][name] if batch.batch_id in self.census.by_batch else 0

    def state(self, batch: BatchView) -> str:
        if batch.state not in ("running", "waiting"):
            return batch.state
        return "running" if self.standing(batch, "running") else "waiting"

    def waits_for(self, batch: BatchView) -> str:
        if not batch.unfinished:
            return ""
        if batch.paused:
            return batch.paused
        if not self.workers.get(batch.queue):
            return "a worker: none is alive on its queue"
        if batch.waiting_for:
            return batch.waiting_for
        if self.limited.get(batch.queue):
            return f"the rate limit of {self.limited[batch.queue]}"
        return "a free slot on a worker" if self.standing(batch, "queued") else ""


def take_snapshot(store: Store, census: Census, own_queue: str) -> Snapshot:
    recent = [
        each for each in islice(store.jobs.batches(), RECENT_BATCHES) if each.batch_id not in census.by_batch
    ]
    queues = sorted({FLEET_QUEUE, own_queue} | {batch.queue for batch in census.open_batches})
    return Snapshot(
        census=census,
        breakers=store.breakers.views(census),
        batches=[*census.open_batches, *recent],
        counts=store.registry.totals(),
        depths={
            (queue, lane): depth
            for queue in queues
            for lane, depth in zip(LANES, store.queues.depths(queue), strict=True)
        },
        workers={queue: sorted(store.registry.workers(queue)) for queue in queues},
        limited={queue: store.registry.limited_models(queue) for queue in queues},
        fitness=fitness_of(store.connection),
    )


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
