"""A worker's visits to hosts. Celery brings each one, and it then runs on the loop, in no slot, since it mostly waits."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from reviewfleet.config import Config
from reviewfleet.errors import StoreError
from reviewfleet.fleet.runner.loop import run_on_loop
from reviewfleet.links.addresses import host_of
from reviewfleet.links.answer import Answer
from reviewfleet.links.guest import Guest
from reviewfleet.links.network import Network
from reviewfleet.links.pages import read_page
from reviewfleet.links.visit import MAX_VISITS, Visit
from reviewfleet.links.web import Web
from reviewfleet.store import Store
from reviewfleet.store.links import Settled
from reviewfleet.store.views import batch_of
from teamgate.batching import Batcher

log = logging.getLogger(__name__)

BATCHES_KEPT = 8


class Visits:
    def __init__(
        self, store: Store, config: Config, queue: str, token: str, send: Callable[[str], bool]
    ) -> None:
        """`send` has `start` called for a visit, on any worker of the queue. It returns False if it could not."""
        self._store, self._config, self._queue, self._token, self._send = store, config, queue, token, send
        self._web = Web(config.links)
        self._settling = Batcher(store.links.settle)
        self._running: dict[str, Future[None]] = {}
        self._guest = lru_cache(BATCHES_KEPT)(self._new_guest)
        self._is_stopped = False

    def dispatch(self) -> None:
        room = 0 if self._is_stopped else MAX_VISITS - len(self._running)
        for visit in self._store.links.due(self._queue, self._config.lease, room) if room > 0 else ():
            if not self._send(visit):
                self.start(visit)

    def start(self, visit: str) -> str:
        if visit in self._running:
            return "under way"
        has_room = not self._is_stopped and len(self._running) < MAX_VISITS
        if self._store.links.hold(self._queue, self._token, self._config.lease * has_room, [visit]):
            return "not taken"
        running = self._running[visit] = run_on_loop(self._visit(visit))
        running.add_done_callback(lambda _: self._running.pop(visit, None))
        return "started"

    def renew(self) -> None:
        if running := dict(self._running):
            for visit in self._store.links.hold(self._queue, self._token, self._config.lease, list(running)):
                running[visit].cancel()

    def stop(self) -> None:
        """Others go on where these were, since every answer is stored as it comes."""
        self._is_stopped, running = True, dict(self._running)
        for each in running.values():
            each.cancel()
        with suppress(StoreError):
            if running:
                self._store.links.hold(self._queue, self._token, 0, list(running))

    def close(self) -> None:
        self.stop()
        run_on_loop(self._web.close()).result(timeout=10)

    async def read_page(self, batch_id: str, address: str) -> dict[str, Any]:
        return await read_page(self._guest(batch_id, False)[0], address)

    def _new_guest(self, batch_id: str, fresh: bool) -> tuple[Guest, Network]:
        guest = Guest(self._web, _Commons(self._store, self._config.links.scope), fresh=fresh)
        return guest, Network(guest)

    async def _visit(self, visit: str) -> None:
        links, batch_id = self._store.links, batch_of(visit)
        try:
            size = await asyncio.to_thread(links.size, visit)
            guest = self._guest(batch_id, await asyncio.to_thread(self._store.jobs.is_fresh, batch_id))
            await Visit(*guest, visit.partition("-")[2], _Worklist(self._store, visit, self._settling)).run()
            await asyncio.to_thread(links.end, self._queue, visit, size)
        except StoreError as error:
            log.warning("the visit %s will run again: %s", visit, error)
        except Exception as error:
            log.exception("the visit %s hit a fault in reviewfleet", visit)
            why = f"internal error in the visit {visit}: {error!r}"
            await asyncio.to_thread(self._store.jobs.pause, batch_id, "setup", why)


class _Commons:
    def __init__(self, store: Store, scope: str) -> None:
        self.breakers = store.breakers.of_hosts()
        self._store, self._scope = store, scope
        self._keeping = Batcher(partial(store.links.keep, scope))

    async def take_turn(self, name: str, per_second: float) -> float:
        granted, wait, _ = await asyncio.to_thread(
            self._store.rates.take, f"host:{name}", (per_second, 0), 0, [0]
        )
        return 0 if granted else max(wait, 0.001)

    async def pause(self, name: str, seconds: float) -> None:
        await asyncio.to_thread(
            self._store.rates.refused, f"host:{name}", -1, seconds
        )  # No epoch: the guest learns.

    async def recall(self, keys: Sequence[str]) -> list[str | None]:
        return await asyncio.to_thread(self._store.links.recall, self._scope, keys)

    async def keep(self, key: str, text: str, seconds: float) -> None:
        await self._keeping.submit((key, text, seconds))


class _Worklist:
    def __init__(self, store: Store, visit: str, settling: Batcher[Settled, None]) -> None:
        self._links, self._visit, self._settling = store.links, visit, settling

    async def pages(self) -> AsyncIterator[Sequence[tuple[str, Answer | None]]]:
        cursor = None
        while cursor != 0:
            cursor, page = await asyncio.to_thread(self._links.page, self._visit, cursor or 0)
            yield page

    async def settle(self, answer: Answer, *, is_witness: bool) -> None:
        witness = host_of(answer.address) * is_witness
        await self._settling.submit(Settled(batch_of(self._visit), answer.address, answer.to_json(), witness))

    async def witnesses(self) -> list[str]:
        return await asyncio.to_thread(self._links.witnesses, batch_of(self._visit))
