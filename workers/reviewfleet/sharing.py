"""Taking turns at something scarce in one process, so that each batch gets its share."""

import asyncio
import heapq
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

REMEMBERED = 1000  # Batches that have nothing waiting.


class Rank(NamedTuple):
    """Urgent jobs go first. Within a batch the longest started does, so that jobs finish steadily."""

    is_routine: bool
    started: float
    batch: str
    priority: int


@dataclass(order=True)
class Ticket(Generic[Item]):
    rank: Rank
    cost: float = field(compare=False)
    item: Item = field(compare=False)


class FairQueue(Generic[Item]):
    """The batch that has had least for its priority goes next. One that was idle has saved nothing up."""

    def __init__(self) -> None:
        self._waiting: dict[str, list[Ticket[Item]]] = {}
        self._had: dict[str, float] = {}
        self._level = 0.0  # What the waiting batches had at least, at the last turn.

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def push(self, ticket: Ticket[Item]) -> None:
        batch = ticket.rank.batch
        self._had[batch] = max(self._had.get(batch, 0), self._level)
        heapq.heappush(self._waiting.setdefault(batch, []), ticket)
        if len(self._had) > len(self._waiting) + REMEMBERED:
            self._had = {name: self._had[name] for name in self._waiting}

    def pop(self) -> Ticket[Item]:
        batch = min(self._waiting, key=lambda name: (self._waiting[name][0].rank.is_routine, self._had[name]))
        ticket = heapq.heappop(self._waiting[batch])
        self._level = min(self._had[name] for name in self._waiting)
        self._had[batch] += ticket.cost / ticket.rank.priority
        if not self._waiting[batch]:
            del self._waiting[batch]
        return ticket

    def put_back(self, tickets: list[Ticket[Item]]) -> None:
        """Undo the last pops."""
        for ticket in reversed(tickets):
            batch = ticket.rank.batch
            self._had[batch] = self._had.get(batch, self._level) - ticket.cost / ticket.rank.priority
            self._level = min(self._level, self._had[batch])
            heapq.heappush(self._waiting.setdefault(batch, []), ticket)


class FairLock:
    def __init__(self) -> None:
        self._waiting = FairQueue[asyncio.Future[None]]()
        self._is_held = False

    @asynccontextmanager
    async def turn(self, rank: Rank) -> AsyncIterator[None]:
        mine = asyncio.get_running_loop().create_future()
        self._waiting.push(Ticket(rank, 1, mine))
        if not self._is_held:
            self._pass_on()
        try:
            await mine
            yield
        finally:
            if mine.done() and not mine.cancelled():
                self._pass_on()

    def _pass_on(self) -> None:
        self._is_held = False
        while self._waiting and not self._is_held:
            if not (turn := self._waiting.pop().item).done():
                self._is_held = True
                turn.set_result(None)
