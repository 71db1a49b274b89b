"""Requests to one host, through its pace and its breaker, until it is given up as down."""

import asyncio
import math
import time
from contextlib import AsyncExitStack

from reviewfleet.links.answer import Reply, Trouble
from reviewfleet.links.commons import Commons
from reviewfleet.links.content import SAMPLE
from reviewfleet.links.pace import Pace
from reviewfleet.links.web import Web
from teamgate.breakers import BreakerOpen

PROBES = 2
# These would be the same for every link of the host.
_OF_ALL_LINKS = (
    Trouble.PRIVATE,
    Trouble.UNKNOWN_AUTHORITY,
    Trouble.HELD,
    Trouble.NO_ROUTE,
    Trouble.OUR_NETWORK,
)


class _Outage(Exception):
    """Tells the breaker."""


class Host:
    def __init__(self, name: str, pace: Pace, web: Web, commons: Commons) -> None:
        self.pace, self.used_at = pace, time.monotonic()
        self.crawl_delay = 0.0
        self.may_ask_home = False
        self._name, self._web, self._breakers = name, web, commons.breakers
        self._given_up: Reply | None = None
        self._last_outage: Reply | None = None
        self._working = ""  # An address that has answered.
        self._successes = self._relapses = 0  # A relapse is an opening with no link answered since the last.
        self._probing = asyncio.Lock()

    async def request(self, address: str, limit: int = SAMPLE) -> tuple[Reply, bytes]:
        """Once the host is given up, the reply is the one that decided it, which may be to another address."""
        while not self._given_up:
            reply, body = await self._send(address, limit)
            if reply.trouble == Trouble.BREAKER:
                async with self._probing:
                    reply, body = await self._probe(address, limit) or (reply, body)
            if reply.trouble in _OF_ALL_LINKS:
                self._given_up = reply
            elif reply.trouble != Trouble.BREAKER:
                if reply.status and not reply.is_outage and not address.endswith("/robots.txt"):
                    self._working = address if reply.status < 429 else self._working
                    self._successes, self._relapses = self._successes + 1, 0
                return reply, body
        return self._given_up, b""

    async def _probe(self, address: str, limit: int) -> tuple[Reply, bytes] | None:
        """Closes the breaker or gives the host up. Returns the reply if the probe was of this very address."""
        if self._given_up or not self._breakers.known_refusal(self._name):
            return None
        self._relapses += 1
        # Some links always fail, so what has worked is tried. But a front page can work while all else is down.
        for number in range(PROBES if self._relapses <= PROBES + math.log2(1 + self._successes) else 0):
            target = self._working or (f"{self._name}/" if number and self.may_ask_home else address)
            await asyncio.sleep(min(await self._next_probe(), self._web.config.timeout))
            reply, body = await self._send(target, limit)
            if not reply.is_outage:
                return (reply, body) if target == address or reply.trouble else None
            if reply.trouble == Trouble.TIMEOUT:
                break
        self._given_up = self._last_outage or self._refusal(address)
        return None

    async def _send(self, address: str, limit: int) -> tuple[Reply, bytes]:
        if self._breakers.known_refusal(self._name) and await self._next_probe():
            return self._refusal(address), b""  # It spends no turn.
        async with AsyncExitStack() as held:
            async with self.pace.lock:
                await held.enter_async_context(
                    self._web.sockets
                )  # First, or requests would leave in bunches.
                has_turn = not self._given_up and await self.pace.take_turn(self.crawl_delay)
            if not has_turn:
                paused = Reply(
                    address=self._name, trouble=Trouble.PAUSED, detail="it asks for too long a wait"
                )
                return self._given_up or paused, b""
            try:
                async with self._breakers.calling(self._name, is_failure=_is_outage, max_age=1):
                    reply, body = await self._web.get(address, limit, self.pace.leave)
                    if reply.is_outage:
                        raise _Outage(reply)
            except BreakerOpen:
                return self._refusal(address), b""
            except _Outage:
                self._last_outage = reply
        await self.pace.note(reply)
        return reply, body

    async def _next_probe(self) -> float:
        """The seconds until the breaker lets a request through."""
        now, (circuit,) = await asyncio.to_thread(self._breakers.read, [self._name])
        return math.inf if circuit.held else 0 if circuit.would_admit(now) else circuit.probe_at - now

    def _refusal(self, address: str) -> Reply:
        refused = self._breakers.known_refusal(self._name)
        trouble = Trouble.HELD if refused and refused.circuit.held else Trouble.BREAKER
        return Reply(
            address=address,
            trouble=trouble,
            detail=f"its breaker is open ({refused and refused.circuit.cause})",
        )


def _is_outage(error: Exception) -> bool:
    return isinstance(error, _Outage)
