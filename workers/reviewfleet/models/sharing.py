"""Taking turns at something scarce in one process, so that each batch gets its share."""

import asyncio
import math
from bisect import insort
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from heapq import merge
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

HEAD_START = 32  # A batch's first turns at a lock come in a row, so that a small one is done at once.
REMEMBERED = 1000  # Batches that have nothing waiting.


class Rank(NamedTuple):
    """Urgent jobs go first. Within a batch the longest started does, so that jobs finish steadily."""

    is_routine: bool
    started: float
    batch: str
    priority: int


@dataclass(eq=False)
class Ticket(Generic[Item]):
    rank: Rank
    cost: float
    item: Item


class FairQueue(Generic[Item]):
    """The batch that has had least for its priority goes next. One that was idle has saved up `credit` at most."""

    def __init__(self, credit: float = 0) -> None:
        self._credit = credit
        self._waiting: dict[str, list[Ticket[Item]]] = {}  # Each batch's, in order of rank.
        self._had: dict[str, float] = {}
        self._level = 0.0  # What every waiting batch had had, at the last turn.

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, ticket: Ticket[Item]) -> None:
        batch = ticket.rank.batch
        self._had[batch] = max(self._had.get(batch, -math.inf), self._level - self._credit)
        insort(self._waiting.setdefault(batch, []), ticket, key=lambda each: each.rank)
        if len(self._had) > len(self._waiting) + REMEMBERED:
            self._had = {name: self._had[name] for name in self._waiting}

    def upcoming(self, most: int) -> list[Ticket[Item]]:
        turns = merge(*map(self._turns, self._waiting), key=lambda turn: turn[:2])
        return [ticket for _, _, ticket in islice(turns, most)]

    def serve(self, ticket: Ticket[Item]) -> None:
        self._level = max(self._level, min(self._had[batch] for batch in self._waiting))
        self._had[ticket.rank.batch] += ticket.cost / ticket.rank.priority
        self.withdraw(ticket)

    def withdraw(self, ticket: Ticket[Item]) -> None:
        with suppress(KeyError, ValueError):
            self._waiting[ticket.rank.batch].remove(ticket)
            if not self._waiting[ticket.rank.batch]:
                del self._waiting[ticket.rank.batch]

    def _turns(self, batch: str) -> Iterator[tuple[bool, float, Ticket[Item]]]:
        had = self._had[batch]
        for ticket in self._waiting[batch]:
            yield ticket.rank.is_routine, had, ticket
            had += ticket.cost / ticket.rank.priority


class FairLock:
    def __init__(self) -> None:
        self._waiting = FairQueue[asyncio.Future[None]](credit=HEAD_START)
        self._is_held = False

    @asynccontextmanager
    async def turn(self, rank: Rank) -> AsyncIterator[None]:
        mine = asyncio.get_running_loop().create_future()
        self._waiting.add(Ticket(rank, 1, mine))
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
            (ticket,) = self._waiting.upcoming(1)
            self._waiting.serve(ticket)
            if not ticket.item.done():
                self._is_held = True
                ticket.item.set_result(None)
