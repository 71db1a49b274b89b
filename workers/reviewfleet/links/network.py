"""Telling a host that is down from our own network being down, without asking any host that no record names."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from ipaddress import ip_address

from reviewfleet.links.addresses import host_of, name_of
from reviewfleet.links.answer import UNREACHED, Reply, Trouble
from reviewfleet.links.guest import Guest

MANY = 3  # Hosts. So many are not all silent by chance.
HOLDS_FOR = 5.0  # Seconds for which an answer, or a verdict, speaks for the network.
HEAD_START = 2.0  # Seconds. Failing is quicker than answering, so the other hosts are given time.


class Network:
    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._answered: dict[
            bool, tuple[float, str]
        ] = {}  # The last host that did, by whether it has a name.
        self._silent: set[str] = set()  # Since then.
        self._began = time.monotonic()
        self._tested: dict[bool, float] = {}
        self._testing = asyncio.Lock()
        guest.on_reply = self._note

    async def is_to_blame(self, reply: Reply, witnesses: Callable[[], Awaitable[list[str]]]) -> bool:
        """`witnesses` are hosts that have answered before."""
        if reply.trouble not in UNREACHED and not (reply.status in (502, 503, 504) and self._guest.has_proxy):
            return False
        host, needs_dns, since = host_of(reply.address), reply.trouble == Trouble.NO_DNS, time.monotonic()
        give_up = since + self._guest.config.timeout
        async with self._testing:
            while not self._has_answered(host, since, needs_dns):
                others = [
                    each for each in await witnesses() if each != host and (_has_name(each) or not needs_dns)
                ]
                if others and self._tested.get(needs_dns, -math.inf) < since - HOLDS_FOR:
                    for each in others[:MANY]:
                        if not self._has_answered(host, since, needs_dns):
                            await self._guest.request(f"{each}/robots.txt")
                    self._tested[needs_dns] = time.monotonic()
                    continue
                is_early = time.monotonic() < self._began + HEAD_START or (
                    self._guest.in_flight and time.monotonic() < self._began + self._guest.config.timeout
                )
                if others or not is_early or time.monotonic() > give_up:
                    return reply.trouble in (Trouble.NO_ROUTE, Trouble.NO_DNS) or len(self._silent) >= MANY
                await asyncio.sleep(0.1)
        return False

    def _has_answered(self, host: str, since: float, needs_dns: bool) -> bool:
        """The host's own answers count too, if they came after its failure."""
        return any(
            at >= since - (0 if other == host else HOLDS_FOR)
            and (is_named or not needs_dns)
            and (at >= since or len(self._silent) < MANY)
            for is_named, (at, other) in self._answered.items()
        )

    def _note(self, reply: Reply) -> None:
        host = host_of(reply.address)
        if reply.status and (reply.status < 500 or not self._guest.has_proxy):  # A proxy sends those itself.
            self._answered[_has_name(host)] = time.monotonic(), host
            self._silent.clear()
        elif reply.is_outage:
            self._silent.add(name_of(host))


def _has_name(host: str) -> bool:
    try:
        ip_address(name_of(host))
    except ValueError:
        return True
    return False
