"""Asking as a good guest does: within each host's robots.txt, and no address twice."""

import asyncio
import json
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from protego import Protego

from reviewfleet.links.addresses import host_of, name_of
from reviewfleet.links.answer import Chain, Reply, Trouble
from reviewfleet.links.commons import Commons
from reviewfleet.links.host import Host
from reviewfleet.links.pace import Pace
from reviewfleet.links.web import AGENT, Web, refusal

Value = TypeVar("Value")
Fetched = tuple[Reply, bytes]

MAX_REDIRECTS = 10
ROBOTS_SIZE, ROBOTS_KEPT = 512_000, 86_400  # As RFC 9309 has them.
FORGOTTEN_AFTER = 600  # Seconds without a request, after which a host that was given up gets a new chance.


class _Recent(Generic[Value]):
    """What was used last, up to a total size."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._entries = OrderedDict[str, tuple[Value, int]]()

    def get(self, key: str) -> Value | None:
        if key in self._entries:
            self._entries.move_to_end(key)
            return self._entries[key][0]
        return None

    def put(self, key: str, value: Value, size: int = 1) -> Value:
        self._room += self._entries.pop(key, (value, 0))[1] - size
        self._entries[key] = value, size
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]
        return value


class Guest:
    """One for each run, since it remembers replies: many links may redirect to one page."""

    def __init__(self, web: Web, commons: Commons, *, fresh: bool = False) -> None:
        self.web, self.commons, self.fresh = web, commons, fresh
        self.on_reply: Callable[[Reply], None] = lambda reply: None
        self._replies, self._hosts = _Recent[Reply](5_000), _Recent[Host](2_000)
        self._robots = _Recent[Protego](2_000_000)  # Characters. Parsed, each takes 25 bytes.
        self._paces = WeakValueDictionary[str, Pace]()
        self._locks = WeakValueDictionary[str, asyncio.Lock]()

    async def follow(self, address: str) -> Chain:
        """If the last reply still has a location, the redirects never end."""
        return tuple([reply async for reply, _ in _hops(address, self._once)])

    async def read(self, address: str) -> Fetched:
        """Where the redirects end, and the start of its body."""
        return [each async for each in _hops(address, self._get)][-1]

    async def greet(self, host: str) -> None:
        """Ask for what every host may be asked for, only to see whether it answers."""
        await self._request(f"{host}/robots.txt")

    async def _once(self, address: str) -> Fetched:
        async with self._lock(address):
            if reply := self._replies.get(address):
                return reply, b""
            reply, _ = await self._get(address)
            if reply.may_pass:
                reply, _ = await self._get(address)
            is_lasting = reply.status and not (reply.is_outage or reply.is_refusal)
            return self._replies.put(address, reply) if is_lasting else reply, b""

    async def _get(self, address: str) -> Fetched:
        """If robots.txt could not be had, the reply is to that."""
        obstacle = refusal(address) or await self._barred(address)
        return (obstacle, b"") if obstacle else await self._request(address)

    async def _request(self, address: str, *limit: int) -> Fetched:
        if obstacle := refusal(address):
            return obstacle, b""
        reply, body = await self._host(address).request(address, *limit)
        self.on_reply(reply)
        return reply, body

    async def _barred(self, address: str) -> Reply | None:
        host, name = self._host(address), host_of(address)
        if name_of(address) in self.web.config.own_hosts:
            host.may_ask_home = True
            return None
        async with self._lock(f"robots {name}"):
            robots = self._robots.get(name) or await self._read_robots(name)
        if isinstance(robots, Reply):
            return robots
        host.crawl_delay, host.may_ask_home = (
            robots.crawl_delay(AGENT) or 0,
            robots.can_fetch(f"{name}/", AGENT),
        )
        if robots.can_fetch(address, AGENT):
            return None
        return Reply(address=address, trouble=Trouble.ROBOTS, detail="robots.txt does not allow it")

    async def _read_robots(self, host: str) -> Protego | Reply:
        key, address = f"robots {host}", f"{host}/robots.txt"
        (kept,) = [None] if self.fresh else await self.commons.recall([key])
        if kept is None:
            reply, body = [each async for each in _hops(address, lambda at: self._request(at, ROBOTS_SIZE))][
                -1
            ]
            # If it has moved to a host that fails, this host has still answered, and says nothing against us.
            if (reply.trouble or reply.is_outage or reply.is_refusal) and host_of(reply.address) == host:
                return reply.model_copy(update={"address": address})
            text = body.decode("utf-8-sig", "replace") if 200 <= reply.status < 300 else ""
            await self.commons.keep(key, kept := json.dumps({"format": 1, "text": text}), ROBOTS_KEPT)
        text = json.loads(kept)["text"]
        return self._robots.put(host, Protego.parse(text), len(text) + 500)

    def _host(self, address: str) -> Host:
        host, name = self._hosts.get(host_of(address)), name_of(address)
        if host is None or time.monotonic() - host.used_at > FORGOTTEN_AFTER + self.web.config.max_wait:
            pace = self._paces[name] = (not host and self._paces.get(name)) or Pace(
                name, self.commons, self.web.config
            )
            host = self._hosts.put(host_of(address), Host(host_of(address), pace, self.web, self.commons))
        host.used_at = time.monotonic()
        return host

    def _lock(self, name: str) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())


async def _hops(address: str, get: Callable[[str], Awaitable[Fetched]]) -> AsyncIterator[Fetched]:
    seen = set[str]()
    while address and address not in seen and len(seen) <= MAX_REDIRECTS:
        seen.add(address)
        yield (fetched := await get(address))
        address = fetched[0].location
