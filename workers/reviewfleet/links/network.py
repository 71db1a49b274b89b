"""Telling a host that is down from our own network being down, without asking any host that no record has named."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from ipaddress import ip_address

from reviewfleet.links.addresses import host_of, name_of
from reviewfleet.links.answer import UNREACHED, Reply, Trouble
from reviewfleet.links.guest import Guest

# So many hosts are not all silent by chance. A refusal is an answer of sorts, though a firewall can send it.
MANY, MANY_REFUSING = 3, 10
HOLDS_FOR = 5.0  # Seconds for which an answer speaks for the network.
HEAD_START = 2.0  # Seconds. Failing is quicker than answering, so the other hosts are given time.
Witnesses = Callable[[], Awaitable[list[str]]]  # Gives hosts that have answered before.


class Network:
    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._began = time.monotonic()
        # These two are kept apart for hosts with a name and without, since only the first say that DNS works.
        self._answered: dict[bool, tuple[float, str]] = {}
        self._tested: dict[bool, float] = {}
        self._silent: set[str] = set()  # Since the last answer.
        self._testing = asyncio.Lock()
        guest.on_reply = self._note

    async def is_to_blame(self, reply: Reply, witnesses: Witnesses) -> bool:
        if reply.trouble not in UNREACHED and not (
            reply.status in (502, 503, 504) and self._guest.web.has_proxy
        ):
            return False
        host, needs_dns, since = host_of(reply.address), reply.trouble == Trouble.NO_DNS, time.monotonic()
        async with self._testing:
            while not self._has_answered(host, since, needs_dns):
                others = [
                    each for each in await witnesses() if each != host and (_has_name(each) or not needs_dns)
                ]
                if others and self._tested.get(needs_dns, -math.inf) < since - HOLDS_FOR:
                    for each in others[:MANY]:
                        if not self._has_answered(host, since, needs_dns):
                            await self._guest.greet(each)
                    self._tested[needs_dns] = time.monotonic()
                elif self._is_early():
                    await asyncio.sleep(0.1)
                else:
                    many = MANY_REFUSING if reply.trouble == Trouble.NO_CONNECTION else MANY
                    return reply.trouble in (Trouble.NO_ROUTE, Trouble.NO_DNS) or len(self._silent) >= many
        return False

    def _is_early(self) -> bool:
        web = self._guest.web
        return time.monotonic() < self._began + max(HEAD_START, web.config.timeout if web.in_flight else 0)

    def _has_answered(self, host: str, since: float, needs_dns: bool) -> bool:
        """An answer from just before the failure will do, if it is another host's and no others have failed since."""
        return any(
            at >= since or (at >= since - HOLDS_FOR and other != host and len(self._silent) < MANY)
            for is_named, (at, other) in self._answered.items()
            if is_named or not needs_dns
        )

    def _note(self, reply: Reply) -> None:
        host = host_of(reply.address)
        if reply.status and (
            reply.status < 500 or not self._guest.web.has_proxy
        ):  # A proxy sends those itself.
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
