"""A visit asks one host for all of a run's links there, and gives up on a host that is down."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Protocol
from urllib.parse import quote

from reviewfleet.links.addresses import (
    host_of,
    is_persistent,
    is_temporary,
    made_up_beside,
    move_between,
    normal,
)
from reviewfleet.links.answer import Answer, Reply, Trouble
from reviewfleet.links.guest import Guest, pause_of
from reviewfleet.links.inquiry import inquire
from reviewfleet.links.network import Network
from reviewfleet.links.verdicts import State, judge

HISTORY = 90 * 86_400  # Seconds for which an answer is kept, to tell how long a link has been failing.
MAX_VISITS = 256  # At once, in one process.
PROBES, MAX_REFUSALS = 2, 4
LEAST_IN_FLIGHT, MOST_IN_FLIGHT = 8, 64
PATTERN, MAX_PATTERNS = 2, 3  # So many moved links show a pattern, and so many patterns are tried.
_OF_THE_MOMENT = (Trouble.PAUSED, Trouble.HELD, Trouble.OUR_NETWORK)  # The next run asks again.


class Worklist(Protocol):
    """A run's links on one host."""

    def pages(self) -> AsyncIterator[Sequence[tuple[str, Answer | None]]]:
        """All of them, each with its answer if the run has one."""

    async def settle(self, answer: Answer, *, is_witness: bool) -> None: ...

    async def witnesses(self) -> list[str]:
        """A few of the run's hosts that have answered."""


class _GivenUp(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class Visit:
    def __init__(self, guest: Guest, network: Network, host: str, links: Worklist) -> None:
        self._guest, self._network, self._host, self._links = guest, network, host, links
        self._config = guest.config
        self._moves = Counter[tuple[str, str]]()
        self._working = ""  # A link of this host that has answered.
        self._last_outage: Reply | None = None
        self._waited = 0.0  # Because hosts asked us to.
        self._paused_until = 0.0
        self._refusals = 0  # In a row.
        self._probing = asyncio.Lock()

    async def run(self) -> None:
        obstacle = await self._ask_all()
        moves = [move for move, count in self._moves.most_common(MAX_PATTERNS) if count >= PATTERN]
        if obstacle:
            async for address, earlier in self._unanswered():
                await self._settle(
                    Answer(
                        address=address,
                        at=time.time(),
                        chain=(obstacle,),
                        was_asked=obstacle.address == address,
                    ),
                    earlier,
                )
        elif moves or self._config.archive:
            async for page in self._links.pages():
                for answer in (each for _, each in page if each and judge(each).state == State.DEAD):
                    await self._look_for_successor(answer, moves)

    async def _ask_all(self) -> Reply | None:
        """Returns what made it give up, if anything did."""
        room = asyncio.Semaphore(min(max(LEAST_IN_FLIGHT, int(self._config.per_second)), MOST_IN_FLIGHT))
        try:
            async with asyncio.TaskGroup() as asking:
                async for address, earlier in self._unanswered():
                    await room.acquire()
                    asking.create_task(self._ask(address, earlier)).add_done_callback(
                        lambda _: room.release()
                    )
        except ExceptionGroup as group:
            if not isinstance(first := group.exceptions[0], _GivenUp):
                raise first from None
            return first.reply
        return None

    async def _unanswered(self) -> AsyncIterator[tuple[str, Answer | None]]:
        """Each with its last answer, which is too old. Those that are recent enough are settled on the way."""
        async for page in self._links.pages():
            for answer in (each for _, each in page if each):
                self._learn(answer)
            addresses = [address for address, answer in page if not answer]
            for address, kept in zip(addresses, await self._guest.commons.recall(addresses), strict=True):
                earlier = Answer.model_validate_json(kept) if kept else None
                if (
                    earlier
                    and not self._guest.fresh
                    and 0 <= time.time() - earlier.at < 3600 * self._config.keep_hours
                ):
                    await self._links.settle(earlier, is_witness=self._learn(earlier))
                else:
                    yield address, earlier

    async def _ask(self, address: str, earlier: Answer | None) -> None:
        tries = 0
        while tries < 2:
            answer = await inquire(self._guest, address)
            last, is_own = answer.last, host_of(answer.last.address) == self._host
            self._count_waiting(answer)
            if is_own and last.trouble == Trouble.BREAKER:
                await self._probe(address)
                continue
            if is_own and last.trouble in (
                Trouble.PAUSED,
                Trouble.HELD,
                Trouble.PRIVATE,
                Trouble.UNKNOWN_AUTHORITY,
            ):
                raise _GivenUp(last)
            self._last_outage = last if is_own and last.is_outage else self._last_outage
            may_pass = (
                last.is_refusal
                or last.trouble in (Trouble.NO_CONNECTION, Trouble.NO_DNS)
                or last.status in (502, 503, 504)
            )
            tries += 1 if may_pass else 2
        await self._settle(
            answer.model_copy(update={"chain": (*answer.chain[:-1], await self._blamed(last))}), earlier
        )
        if self._waited > self._config.max_wait or self._refusals >= MAX_REFUSALS:
            why = Reply(
                address=self._host, trouble=Trouble.PAUSED, detail="its host asks for too long a wait"
            )
            raise _GivenUp(last if last.status == 503 else why)

    def _count_waiting(self, answer: Answer) -> None:
        self._waited += sum(self._guest.delay(each.address) for each in answer.chain if each.status)
        last, now = answer.last, time.monotonic()
        if last.is_refusal and host_of(last.address) == self._host:
            until = now + pause_of(last)
            self._waited += max(until - max(now, self._paused_until), 0)
            self._refusals += now >= self._paused_until  # Requests that were already out tell nothing new.
            self._paused_until = max(until, self._paused_until)
            if self._waited > self._config.max_wait or self._refusals >= MAX_REFUSALS:
                raise _GivenUp(last)
        elif last.status:
            self._refusals = 0

    async def _probe(self, address: str) -> None:
        """Returns when the host's breaker has closed. What worked before is tried, since some links always fail."""
        async with self._probing:
            reply = None
            for number in range(PROBES):
                if not self._guest.commons.breakers.known_refusal(self._host):
                    return
                await asyncio.sleep(min(await self._guest.next_probe(self._host), self._config.timeout))
                reply, _ = await self._guest.get(self._working or (f"{self._host}/" if number else address))
                if reply.trouble == Trouble.ROBOTS:
                    reply, _ = await self._guest.get(address)
                if reply.trouble == Trouble.TIMEOUT:
                    break
            if reply and self._guest.commons.breakers.known_refusal(self._host):
                is_vague = reply.trouble == Trouble.BREAKER
                raise _GivenUp(await self._blamed((is_vague and self._last_outage) or reply))

    async def _blamed(self, reply: Reply) -> Reply:
        if await self._network.is_to_blame(reply, self._links.witnesses):
            return Reply(
                address=reply.address,
                trouble=Trouble.OUR_NETWORK,
                detail=reply.detail or f"the proxy answered {reply.status}",
            )
        return reply

    async def _settle(self, answer: Answer, earlier: Answer | None) -> None:
        if judge(answer).state == State.FAILING:
            answer = answer.model_copy(
                update={"failing_since": (earlier and earlier.failing_since) or answer.at}
            )
        await self._store(answer)

    async def _store(self, answer: Answer) -> None:
        if answer.last.trouble not in _OF_THE_MOMENT and (answer.was_asked or answer.last.status != 429):
            await self._guest.commons.keep(answer.address, answer.to_json(), HISTORY)
        await self._links.settle(answer, is_witness=self._learn(answer))

    def _learn(self, answer: Answer) -> bool:
        """Returns whether it is the first to show that the host answers."""
        if (verdict := judge(answer)).state == State.MOVED and not verdict.is_guess:
            old, new = move_between(answer.address, verdict.target)
            self._moves[old, new] += old != answer.address
        had_none = not self._working
        if answer.was_asked and 0 < answer.chain[0].status < 429:
            self._working = answer.address
        return had_none and bool(self._working)

    async def _look_for_successor(self, dead: Answer, moves: list[tuple[str, str]]) -> None:
        address = dead.address
        if dead.successor or is_persistent(address) or is_temporary(address):
            return
        candidates = [new + address[len(old) :] for old, new in moves if address.startswith(f"{old}/")]
        candidates += [f"{self._config.archive_url}?url={quote(address, '')}"] if self._config.archive else []
        news: dict[str, object] = {}
        for candidate in (each for each in candidates if each not in dead.tried):
            news["tried"] = tuple(dict.fromkeys((*dead.tried, *candidates)))
            if self._config.archive and candidate is candidates[-1]:
                news["archived"] = await self._archived(candidate)
            elif judge(found := await inquire(self._guest, candidate)).state in (State.ALIVE, State.MOVED):
                made_up = found.made_up or await self._guest.follow(made_up_beside(candidate))
                # A host that has a page for any address shows nothing by having one for this.
                if made_up[-1].status != 200 or made_up[-1].content != found.last.content:
                    news["successor"] = found.model_copy(update={"made_up": made_up})
                    break
        if news:
            await self._store(dead.model_copy(update=news))

    async def _archived(self, question: str) -> str:
        _, body = await self._guest.read(question)
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            copy = json.loads(body)["archived_snapshots"]["closest"]
            if copy["available"] and str(copy["status"]) == "200" and copy["url"].startswith("http"):
                return normal(copy["url"]) or ""
        return ""
