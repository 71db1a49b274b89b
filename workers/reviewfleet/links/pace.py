"""When a host may be asked next, and how long a run puts up with a host that wants it to wait."""

import asyncio
import time

from reviewfleet.config import LinkConfig
from reviewfleet.links.answer import Reply
from reviewfleet.links.commons import Commons

MARGIN = 0.95  # Of the rate limit. Requests don't all take equally long to arrive.
FIRST_PAUSE = 2.0  # Seconds, after a 429 that names none.
MAX_REFUSALS, MAX_SLOWDOWN = 4, 8


class Pace:
    """Of one host's name, whatever the scheme and port."""

    def __init__(self, name: str, commons: Commons, config: LinkConfig) -> None:
        self.lock = asyncio.Lock()  # Held by whoever is next.
        self._name, self._commons, self._config = name, commons, config
        self._turn_at = self._leaves_at = self._paused_until = 0.0
        self._waited = 0.0  # Because the host asked us to.
        self._refusals = self._in_a_row = 0

    async def take_turn(self, crawl_delay: float) -> bool:
        """False if the host has used up the run's patience."""
        own, most = 1 / self._config.per_second, self._config.max_wait
        # One 429 may be about one link. More of them say that the host's limit is lower than ours.
        interval = max(own * min(max(self._refusals, 1), MAX_SLOWDOWN), min(crawl_delay, 2 * most)) / MARGIN
        wait = self._turn_at - time.monotonic()
        while self._waited <= most and self._in_a_row < MAX_REFUSALS and wait <= most + 2 * own:
            await asyncio.sleep(max(wait, 0))
            asked_at = time.monotonic()
            if not (wait := await self._commons.take_turn(self._name, 1 / interval)):
                self._turn_at, self._waited = asked_at + interval, self._waited + max(crawl_delay - own, 0)
                return True
        return False

    async def leave(self) -> None:
        """Once connected. A request that took long to connect would otherwise crowd the next."""
        now, interval = time.monotonic(), 2 / (1 + MARGIN) / self._config.per_second
        at = self._leaves_at = max(now, self._leaves_at + interval)
        await asyncio.sleep(at - now)
        self._leaves_at = max(self._leaves_at, time.monotonic() - 0.002)  # The loop may have been busy.

    async def note(self, reply: Reply) -> None:
        if not reply.is_refusal:
            self._in_a_row *= not reply.status
            return
        now, seconds = time.monotonic(), FIRST_PAUSE if reply.retry_after is None else reply.retry_after
        if now >= self._paused_until:  # Requests that were already out tell nothing new.
            self._refusals, self._in_a_row = self._refusals + 1, self._in_a_row + 1
        self._waited += max(now + seconds - max(now, self._paused_until), 0)
        self._paused_until = max(now + seconds, self._paused_until)
        await self._commons.pause(self._name, seconds)
