"""A visit asks one host for all of a run's links there, and then looks at what they have in common."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from typing import Protocol

from reviewfleet.links.addresses import keeps_its_name, move_between
from reviewfleet.links.answer import Answer, Reply, Trouble
from reviewfleet.links.guest import Guest
from reviewfleet.links.inquiry import inquire, look_for_successor
from reviewfleet.links.network import Network
from reviewfleet.links.verdicts import State, judge

HISTORY = 90 * 86_400  # Seconds for which an answer is kept, to tell how long a link has been failing.
MAX_VISITS = 256  # At once, in one process.
LEAST_IN_FLIGHT, MOST_IN_FLIGHT = 8, 64
PATTERN, MAX_PATTERNS = 2, 3  # So many moved links show a pattern, and so many patterns are tried.
_OF_THE_MOMENT = (Trouble.PAUSED, Trouble.HELD, Trouble.OUR_NETWORK, Trouble.NO_ROUTE, Trouble.BREAKER)
_WITNESS = "witness"  # The key of a host that has lately answered.


class Worklist(Protocol):
    """A run's links on one host."""

    def pages(self) -> AsyncIterator[Sequence[tuple[str, Answer | None]]]:
        """All of them, each with its answer if the run has one."""

    async def settle(self, answer: Answer, *, is_witness: bool) -> None: ...

    async def witnesses(self) -> list[str]:
        """A few of the run's hosts that have answered."""


class Visit:
    def __init__(self, guest: Guest, network: Network, host: str, links: Worklist) -> None:
        self._guest, self._network, self._host, self._links = guest, network, host, links
        self._config = guest.web.config
        self._moves = Counter[tuple[str, str]]()
        self._renamed_to = Counter[str]()
        self._has_answered = False
        self._blamed: tuple[Reply, Reply] | None = (
            None  # All the links of a host that is down have one reply.
        )

    async def run(self) -> None:
        room = asyncio.Semaphore(min(max(LEAST_IN_FLIGHT, int(self._config.per_second)), MOST_IN_FLIGHT))
        try:
            async with asyncio.TaskGroup() as asking:
                async for address, earlier in self._unanswered():
                    await room.acquire()
                    asking.create_task(self._ask(address, earlier)).add_done_callback(
                        lambda _: room.release()
                    )
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        await self._compare()

    async def _unanswered(self) -> AsyncIterator[tuple[str, Answer | None]]:
        """Each with its last answer, which is too old. Those that are recent enough are settled on the way."""
        kept_for = 0 if self._guest.fresh else 3600 * self._config.keep_hours
        async for page in self._links.pages():
            for answer in (each for _, each in page if each):
                self._learn(answer)
            addresses = [address for address, answer in page if not answer]
            for address, kept in zip(addresses, await self._guest.commons.recall(addresses), strict=True):
                earlier = Answer.model_validate_json(kept) if kept else None
                if earlier and 0 <= time.time() - earlier.at < kept_for:
                    await self._links.settle(earlier, is_witness=self._learn(earlier))
                else:
                    yield address, earlier

    async def _ask(self, address: str, earlier: Answer | None) -> None:
        answer = await inquire(self._guest, address)
        answer = answer.model_copy(update={"chain": (*answer.chain[:-1], await self._blame(answer.last))})
        if judge(answer).state == State.FAILING:
            answer = answer.model_copy(
                update={"failing_since": (earlier and earlier.failing_since) or answer.at}
            )
        if is_witness := self._learn(answer):
            await self._guest.commons.keep(_WITNESS, self._host, HISTORY)
        await self._store(answer, is_witness=is_witness)

    async def _blame(self, reply: Reply) -> Reply:
        if not reply.is_outage and reply.trouble != Trouble.NO_ROUTE:
            return reply
        if not self._blamed or self._blamed[0] != reply:
            detail = reply.detail or f"the proxy answered {reply.status}"
            ours = Reply(address=reply.address, trouble=Trouble.OUR_NETWORK, detail=detail)
            self._blamed = reply, ours if await self._network.is_to_blame(reply, self._witnesses) else reply
        return self._blamed[1]

    async def _witnesses(self) -> list[str]:
        return await self._links.witnesses() or list(
            filter(None, await self._guest.commons.recall([_WITNESS]))
        )

    async def _store(self, answer: Answer, *, is_witness: bool = False) -> None:
        if answer.last.trouble not in _OF_THE_MOMENT and (answer.was_asked or not answer.last.is_refusal):
            await self._guest.commons.keep(answer.address, answer.to_json(), HISTORY)
        await self._links.settle(answer, is_witness=is_witness)

    def _learn(self, answer: Answer) -> bool:
        """Returns whether it is the first to show that the host answers."""
        if (verdict := judge(answer)).state == State.MOVED:
            if not keeps_its_name(answer.address, verdict.target):
                self._renamed_to[verdict.target] += 1
            elif (
                not verdict.is_guess
                and (move := move_between(answer.address, verdict.target))[0] != answer.address
            ):
                self._moves[move] += 1
        is_first = not self._has_answered and 0 < answer.chain[0].status < 429
        self._has_answered |= is_first
        return is_first

    async def _compare(self) -> None:
        moves = [move for move, count in self._moves.most_common(MAX_PATTERNS) if count >= PATTERN]
        shared = {target for target, count in self._renamed_to.items() if count > 1}
        if not (moves or shared or self._config.archive):
            return
        async for page in self._links.pages():
            for answer, verdict in ((each, judge(each)) for _, each in page if each):
                news = (
                    await look_for_successor(self._guest, answer, moves)
                    if verdict.state == State.DEAD
                    else {}
                )
                if verdict.target in shared and not keeps_its_name(answer.address, verdict.target):
                    news = {"shares_its_target": True}
                if news:
                    await self._store(answer.model_copy(update=news))
