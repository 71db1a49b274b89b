"""Waiting for a turn at one model. Redis spaces the fleet's calls; this decides whose call is next here."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from reviewfleet.models.providers import Model
from reviewfleet.models.sharing import FairQueue, Rank, Ticket

MARGIN = 0.95  # Of a configured limit. Jitter would otherwise draw a 429, which costs more.
DEFAULT_BLOCK, SHORTEST_BLOCK, LONGEST_BLOCK = 1.0, 0.05, 3600.0
HEAD_START = 0.004  # Seconds that an urgent call has over other workers' calls.
LONGEST_SLEEP = 1.0
USUAL_DELAY = 0.02
FIRST_CALL_DELAY = 0.15  # It has a connection to open, and the SDK has modules to load.
ASKED_AT_ONCE = 64


class SharedRates(Protocol):
    def take(
        self, account: str, per_second: tuple[float, float], owed: int, calls: Sequence[int], late: float = 0
    ) -> tuple[int, float, int]:
        """How many of `calls` (their tokens) may go now, the seconds until the next, and the limit's epoch.

        `per_second` is the requests and the tokens allowed, 0 if unknown. `owed` corrects earlier estimates.
        `late` is how long after its turn an earlier call really left.
        """

    def refused(self, account: str, epoch: int, seconds: float) -> None: ...


@dataclass(frozen=True)
class Grant:
    epoch: int  # To name if the call is refused.
    asked_at: float


@dataclass(frozen=True)
class _Waiting:
    tokens: int
    turn: asyncio.Future[Grant]


class Limiter:
    def __init__(self, model: Model, rates: SharedRates) -> None:
        config = model.config
        self.is_limiting = False
        self._account = model.account
        self._rates = rates
        self._per_second = (
            MARGIN * (config.requests_per_minute or 0) / 60,
            MARGIN * (config.tokens_per_minute or 0) / 60,
        )
        self._free = config.concurrency or 1_000_000
        self._owed = 0
        self._late = 0.0
        self._warming_up = FIRST_CALL_DELAY
        self._waiting = FairQueue[_Waiting]()
        self._dispatcher: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def turn(
        self, rank: Rank, tokens: int, while_waiting: AbstractContextManager[None]
    ) -> AsyncIterator[Grant]:
        waiting = _Waiting(tokens, asyncio.get_running_loop().create_future())
        ticket = Ticket(rank, tokens if self._per_second[1] else 1, waiting)
        try:
            with while_waiting:
                self._waiting.add(ticket)
                self._wake()
                turn = await waiting.turn
            yield turn
        finally:
            if waiting.turn.done() and not waiting.turn.cancelled() and not waiting.turn.exception():
                self._free += 1
                self._wake()
            else:
                self._waiting.withdraw(ticket)

    def leaving(self, turn: Grant) -> None:
        """The call goes out now. A busy worker may have taken a while to get to it."""
        late = time.monotonic() - turn.asked_at - USUAL_DELAY + self._warming_up
        self._late, self._warming_up = max(self._late, min(late, LONGEST_SLEEP)), 0

    def correct(self, tokens: int) -> None:
        """A call used this many more tokens than was estimated."""
        self._owed += tokens

    async def refused(self, epoch: int, retry_after: float | None) -> None:
        seconds = min(max(retry_after or DEFAULT_BLOCK, SHORTEST_BLOCK), LONGEST_BLOCK)
        await asyncio.to_thread(self._rates.refused, self._account, epoch, seconds)

    def _wake(self) -> None:
        if self._waiting and (self._dispatcher is None or self._dispatcher.done()):
            self._dispatcher = asyncio.create_task(self._dispatch())

    async def _dispatch(self) -> None:
        while tickets := self._waiting.upcoming(min(self._free, ASKED_AT_ONCE)):
            calls = [ticket.item for ticket in tickets]
            owed, late, asked_at = self._owed, self._late, time.monotonic()
            self._owed, self._late = 0, 0.0
            try:
                granted, wait, epoch = await asyncio.to_thread(
                    self._rates.take,
                    self._account,
                    self._per_second,
                    owed,
                    [call.tokens for call in calls],
                    late,
                )
            except Exception as error:
                for ticket in tickets:
                    self._waiting.withdraw(ticket)
                    if not ticket.item.turn.done():
                        ticket.item.turn.set_exception(error)
                continue
            for ticket in tickets[:granted]:
                if not ticket.item.turn.done():
                    self._free -= 1
                    self._waiting.serve(ticket)
                    ticket.item.turn.set_result(Grant(epoch, asked_at))
            self.is_limiting = granted < len(calls)
            if self.is_limiting:
                is_urgent = not tickets[granted].rank.is_routine
                await asyncio.sleep(min(wait, LONGEST_SLEEP) + (0 if is_urgent else HEAD_START))
        self.is_limiting = bool(self._waiting)
