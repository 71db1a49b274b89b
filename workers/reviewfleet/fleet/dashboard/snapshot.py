"""The fleet at one moment, read without holding up Flower's event loop."""

import asyncio
import threading
from concurrent.futures import Future
from dataclasses import dataclass

from reviewfleet.errors import StoreError, StoreUnreachable
from reviewfleet.store import Store
from reviewfleet.store.breakers import BreakerView
from reviewfleet.store.constants import FLEET_QUEUE, LANE_SEPARATOR, lanes_of

PATIENCE = 2.0  # Seconds that a page or a scrape waits for Redis.


@dataclass(frozen=True)
class Snapshot:
    breakers: list[BreakerView]
    counts: dict[str, int]
    depths: dict[tuple[str, str], int]  # By queue and lane.
    workers: int

    def count(self, name: str) -> int:
        return self.counts.get(name, 0)


class Reader:
    """One read at a time, shared by all who ask, so a Redis that hangs ties up a single thread."""

    def __init__(self, store: Store, queue: str) -> None:
        self._store = store
        self._queue = queue
        self._reading: Future[Snapshot] | None = None

    async def read(self) -> Snapshot:
        """Raises StoreError rather than give old news."""
        if self._reading is None or self._reading.done():
            self._reading = Future()
            self._reading.set_running_or_notify_cancel()  # One caller's timeout must not cancel it for all.
            # Not an executor's thread, which the interpreter would wait for at exit.
            threading.Thread(target=self._fill, args=(self._reading,), daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._reading), PATIENCE)
        except TimeoutError:
            address = self._store.connection.address
            raise StoreUnreachable(f"Redis at {address} did not answer within {PATIENCE:g} s") from None

    def _fill(self, reading: Future[Snapshot]) -> None:
        try:
            reading.set_result(_take(self._store, self._queue))
        except StoreError as error:
            reading.set_exception(error)
        except Exception as error:
            reading.set_exception(StoreError(f"can't make sense of what Redis holds: {error}"))


def _take(store: Store, own_queue: str) -> Snapshot:
    store.connection.check()  # The requests below would wait a minute for a Redis that is down.
    totals = store.registry.totals()
    queues = {FLEET_QUEUE, own_queue, *(key.partition(LANE_SEPARATOR)[0] for key in totals.queued)}
    depths = {
        (queue, name): totals.queued.get(lane, 0)
        for queue in sorted(queues)
        for name, lane in lanes_of(queue).items()
    }
    workers = sum(len(store.registry.workers(queue)) for queue in queues)
    return Snapshot(store.breakers.views(), totals.counts, depths, workers)
