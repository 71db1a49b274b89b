"""Asking as a good guest does: within robots.txt, a host's rate limit, its wish for a pause, and its breaker."""

import asyncio
import json
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar
from weakref import WeakValueDictionary

from protego import Protego

from reviewfleet.links.addresses import host_of, name_of
from reviewfleet.links.answer import Chain, Reply, Trouble
from reviewfleet.links.content import SAMPLE
from reviewfleet.links.web import AGENT, Web, refusal
from teamgate.breakers import BreakerOpen, SharedBreakers

Value = TypeVar("Value")

MAX_REDIRECTS = 10
ROBOTS_REDIRECTS, ROBOTS_SIZE, ROBOTS_KEPT = 5, 512_000, 86_400  # As RFC 9309 has them.
MARGIN = 0.95  # Of the rate limit. Requests don't all take equally long to arrive.
USUAL_DELAY = 0.01  # Seconds between being given a turn and taking it.
FIRST_PAUSE = 2.0  # Seconds, after a 429 that names none.


class Commons(Protocol):
    """What all who fetch have in common. A fleet keeps it in Redis."""

    breakers: SharedBreakers

    async def take_turn(self, name: str, per_second: float, late: float) -> float:
        """0 if a request may go now, or else the seconds to wait. The last one left `late`."""

    async def pause(self, name: str, seconds: float) -> None: ...

    async def recall(self, keys: Sequence[str]) -> list[str | None]: ...

    async def keep(self, key: str, text: str, seconds: float) -> None: ...


class _Outage(Exception):
    """Tells the breaker."""


class _Recent(OrderedDict[str, Value], Generic[Value]):
    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def put(self, key: str, value: Value) -> Value:
        self[key] = value
        self.move_to_end(key)
        if len(self) > self._most:
            self.popitem(last=False)
        return value


class Guest:
    """One for each run, since it remembers replies: many links may redirect to one page."""

    def __init__(self, web: Web, commons: Commons, *, fresh: bool = False) -> None:
        self.config, self.commons, self.fresh = web.config, commons, fresh
        self.on_reply: Callable[[Reply], None] = lambda reply: None
        self.in_flight, self.has_proxy = 0, web.has_proxy
        self._web = web
        self._replies = _Recent[Reply](5_000)
        self._robots = _Recent[Protego](2_000)
        self._next_turn = _Recent[tuple[float, float]](
            2_000
        )  # When to ask for it, and how late the last was.
        self._refusals = Counter[str]()
        self._locks = WeakValueDictionary[str, asyncio.Lock]()

    async def follow(self, address: str) -> Chain:
        """If the last reply still has a location, the redirects never end."""
        chain = [await self._once(address)]
        while (
            (address := chain[-1].location)
            and len(chain) <= MAX_REDIRECTS
            and all(each.address != address for each in chain)
        ):
            chain.append(await self._once(address))
        return tuple(chain)

    async def read(self, address: str) -> tuple[Reply, bytes]:
        """Where the redirects end, and the start of its body."""
        for _ in range(MAX_REDIRECTS):
            reply, body = await self.get(address)
            if not (address := reply.location):
                break
        return reply, body

    async def get(self, address: str) -> tuple[Reply, bytes]:
        """If robots.txt could not be had, the reply is to that."""
        if obstacle := refusal(address) or await self._barred(address):
            return obstacle, b""
        return await self.request(address)

    async def request(self, address: str, limit: int = SAMPLE) -> tuple[Reply, bytes]:
        host, body = host_of(address), b""
        if self.commons.breakers.known_refusal(host) and await self.next_probe(host):
            return self._open(address), body  # It spends no turn.
        async with self._lock(f"turn {name_of(address)}"):
            await self._web.sockets.acquire()  # Before the turn, or requests would leave in bunches.
            try:
                obstacle = await self._wait_for_turn(address)
            except BaseException:
                self._web.sockets.release()
                raise
        self.in_flight += 1
        try:
            if obstacle:
                return obstacle, body
            async with self.commons.breakers.calling(host, is_failure=_is_outage, max_age=1):
                reply, body = await self._web.get(address, limit)
                if reply.is_outage:
                    raise _Outage(reply)
        except BreakerOpen:
            return self._open(address), body
        except _Outage:
            pass
        finally:
            self.in_flight -= 1
            self._web.sockets.release()
        self.on_reply(reply)
        if reply.is_refusal:
            self._refusals[name_of(address)] += 1
            await self.commons.pause(name_of(address), pause_of(reply))
        return reply, body

    async def next_probe(self, host: str) -> float:
        """The seconds until the host's breaker lets a request through."""
        now, (circuit,) = await asyncio.to_thread(self.commons.breakers.read, [host])
        return float("inf") if circuit.held else 0 if circuit.would_admit(now) else circuit.probe_at - now

    def delay(self, address: str) -> float:
        """The seconds between requests that the host asks for, beyond our own."""
        robots = self._robots.get(host_of(address))
        return max(((robots and robots.crawl_delay(AGENT)) or 0) - 1 / self.config.per_second, 0)

    async def _once(self, address: str) -> Reply:
        async with self._lock(address):
            if reply := self._replies.get(address):
                return self._replies.put(address, reply)
            reply, _ = await self.get(address)
            may_pass = reply.is_outage or reply.is_refusal or reply.trouble in (Trouble.PAUSED, Trouble.HELD)
            return reply if may_pass else self._replies.put(address, reply)

    async def _barred(self, address: str) -> Reply | None:
        if name_of(address) in self.config.own_hosts:
            return None
        async with self._lock(f"robots {host_of(address)}"):
            robots = self._robots.get(host_of(address)) or await self._read_robots(host_of(address))
        if isinstance(robots, Reply):
            return robots
        if robots.can_fetch(address, AGENT):
            return None
        return Reply(address=address, trouble=Trouble.ROBOTS, detail="robots.txt does not allow it")

    async def _read_robots(self, host: str) -> Protego | Reply:
        key = f"robots {host}"
        (kept,) = [None] if self.fresh else await self.commons.recall([key])
        if kept is None:
            address = first = f"{host}/robots.txt"
            for _ in range(ROBOTS_REDIRECTS + 1):
                reply, body = await self.request(address, ROBOTS_SIZE)
                if not (address := reply.location) or refusal(address):
                    break
            # If it has moved to a host that fails, this host has still answered, and says nothing against us.
            if (reply.trouble or reply.is_outage or reply.is_refusal) and host_of(reply.address) == host:
                return reply.model_copy(update={"address": first})
            kept = json.dumps(
                {
                    "format": 1,
                    "text": body.decode("utf-8-sig", "replace") if 200 <= reply.status < 300 else "",
                }
            )
            await self.commons.keep(key, kept, ROBOTS_KEPT)
        return self._robots.put(host, Protego.parse(json.loads(kept)["text"]))

    async def _wait_for_turn(self, address: str) -> Reply | None:
        name, began = name_of(address), time.monotonic()
        # One 429 may be about one link. More of them say that the host's limit is lower than ours.
        interval = (
            1 / self.config.per_second * min(max(self._refusals[name], 1), 8) + self.delay(address)
        ) / MARGIN
        due, late = self._next_turn.get(name, (0, 0))
        wait = due - began
        while time.monotonic() + wait - began <= self.config.max_wait + 2 / self.config.per_second:
            await asyncio.sleep(max(wait, 0))
            asked_at = time.monotonic()
            if not (wait := await self.commons.take_turn(name, 1 / interval, late)):
                late = max(time.monotonic() - asked_at - USUAL_DELAY, 0)
                self._next_turn.put(name, (asked_at + interval + late - USUAL_DELAY / 2, late))
                return None
            late = 0
        return Reply(
            address=address, trouble=Trouble.PAUSED, detail=f"its host asks for a wait of {wait:,.0f} s"
        )

    def _open(self, address: str) -> Reply:
        refused = self.commons.breakers.known_refusal(host_of(address))
        is_held = refused and refused.circuit.held
        detail = f"its host's breaker is open ({refused and refused.circuit.cause})"
        return Reply(address=address, trouble=Trouble.HELD if is_held else Trouble.BREAKER, detail=detail)

    def _lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())


def pause_of(refusal: Reply) -> float:
    return FIRST_PAUSE if refusal.retry_after is None else refusal.retry_after


def _is_outage(error: Exception) -> bool:
    return isinstance(error, _Outage)
