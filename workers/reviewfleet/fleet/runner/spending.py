"""Counts every direct request of a worker's units, and under a budget reserves its cost before it is sent."""

import asyncio
import itertools
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from reviewfleet.config import ModelConfig
from reviewfleet.errors import CannotStart, OverBudget, StoreError
from reviewfleet.fleet.budget import CallCost, billed_for, is_nearly_spent
from reviewfleet.fleet.runner.control import Control
from reviewfleet.models.calls import Prompt
from reviewfleet.models.metering import ReplyLimit, Request
from reviewfleet.models.pricing import price_of
from reviewfleet.models.sharing import FairLock
from reviewfleet.store import Store
from reviewfleet.store.accounts import Balance, Charge, Posting, Read, Reserve
from reviewfleet.store.views import Usage, batch_of
from teamgate.batching import Batcher

POLL = 0.1  # Seconds between looks for room that another worker has made.
LAST_WORD = 1.0  # Seconds for which a unit that is being stopped waits for its charge to be written.


@dataclass
class _Queue:
    """The requests of one batch that wait for room here. Only the first asks Redis."""

    lock: FairLock = field(default_factory=FairLock)
    charged: asyncio.Event = field(default_factory=asyncio.Event)


class Spending:
    """What a worker's meters share."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.queues: WeakValueDictionary[str, _Queue] = WeakValueDictionary()  # Only while a request waits.
        self._source = secrets.token_hex(6)
        self._numbers = itertools.count(1)
        self._writer = Batcher(self._write)
        self._charging: set[asyncio.Task[Any]] = set()

    async def post(self, entry: Posting) -> Any:
        return await self._writer.submit(entry)

    def charge(self, charge: Charge) -> asyncio.Task[Any]:
        """It is written even if the unit that asks is cancelled."""

        def done(task: asyncio.Task[Any]) -> None:
            self._charging.discard(task)
            if not (task.cancelled() or task.exception()) and (
                queue := self.queues.get(batch_of(charge.unit))
            ):
                queue.charged.set()

        self._charging.add(task := asyncio.create_task(self.post(charge)))
        task.add_done_callback(done)
        return task

    def _write(self, entries: list[Posting]) -> list[Any]:
        numbered = [
            replace(each, source=self._source, number=next(self._numbers))
            if isinstance(each, Charge)
            else each
            for each in entries
        ]
        return self.store.accounts.post(numbered)


class UnitMeter:
    def __init__(self, control: Control, spending: Spending) -> None:
        self._control = control
        self._spending = spending
        self._has_budget = control.lease.has_budget

    @asynccontextmanager
    async def request(self, model: ModelConfig, prompt: Prompt, limit: ReplyLimit) -> AsyncIterator[Request]:
        quote = CallCost(prompt.most_tokens() if self._has_budget else 0, limit, partial(price_of, model))
        name = secrets.token_hex(8) if self._has_budget else ""
        charge = Charge(self._control.lease.unit_id, model.fingerprint, Usage(), name)
        try:
            balance, room = await self._reserve(charge, quote) if name else (Balance(), 0)
        except asyncio.CancelledError:
            await self._charge(charge)  # Redis may have reserved it meanwhile.
            raise
        request = Request(room)
        try:
            yield request
        finally:
            reply_tokens, density = quote.lessons(room, request.outcome)
            if not (quote.prompt_tokens or billed_for(request.outcome)):
                quote = replace(quote, prompt_tokens=prompt.most_tokens())
            usage = quote.usage(balance, room, request.outcome)
            if name or usage != Usage():
                await self._charge(replace(charge, usage=usage, reply_tokens=reply_tokens, density=density))

    async def _reserve(self, charge: Charge, quote: CallCost) -> tuple[Balance, int]:
        """The units that started first go first, so that the budget buys finished reviews."""
        queues, batch_id = self._spending.queues, batch_of(charge.unit)
        with self._control.held():
            if batch_id not in queues and (granted := await self._try(charge, quote)):
                return granted
            queue = queues.setdefault(batch_id, _Queue())
            async with queue.lock.turn(self._control.rank):
                while True:
                    queue.charged.clear()
                    if granted := await self._try(charge, quote):
                        return granted
                    with suppress(TimeoutError):
                        async with asyncio.timeout(POLL):
                            await queue.charged.wait()

    async def _try(self, charge: Charge, quote: CallCost) -> tuple[Balance, int] | None:
        control, spending = self._control, self._spending
        control.stop_if_asked()
        balance: Balance = await spending.post(Read(charge.unit, charge.model))
        if not (room := quote.room(balance)):
            why = quote.why_not(balance)
            if is_nearly_spent(balance):
                await asyncio.to_thread(spending.store.jobs.pause, batch_of(charge.unit), "budget", why)
            raise OverBudget(why)
        amounts = quote.at_most(balance, room)
        result = await spending.post(Reserve(charge.unit, control.lease.token, charge.request, *amounts))
        if result == "stopped":
            control.is_stopping = True
            raise CannotStart
        return (balance, room) if result == "reserved" else None

    async def _charge(self, charge: Charge) -> None:
        task, written = asyncio.current_task(), self._spending.charge(charge)
        await asyncio.wait([written], timeout=LAST_WORD if task and task.cancelling() else None)
        if written.done() and not (task and task.cancelling()):
            try:
                self._has_budget = bool(written.result())  # One may be set while the unit runs.
            except StoreError as error:
                self._control.is_stopping, self._control.fault = True, str(error)
                raise
