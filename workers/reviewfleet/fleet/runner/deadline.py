"""A review's deadline, which stands still while the review is held back."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from reviewfleet.errors import ReviewError


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._left = seconds
        self._holds = 0
        self._timeout: asyncio.Timeout | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        timeout = self._timeout = asyncio.timeout(self._seconds)
        try:
            async with timeout:
                yield
        except TimeoutError:
            if not timeout.expired():
                raise
            raise ReviewError(
                f"the review passed its deadline of {self._seconds:g} s; raise `deadline` in the configuration"
            ) from None
        finally:
            self._timeout = None

    def extend(self, seconds: float) -> None:
        self._left += seconds
        if self._timeout and not self._timeout.expired() and (when := self._timeout.when()) is not None:
            self._timeout.reschedule(when + seconds)

    @contextmanager
    def held(self) -> Iterator[None]:
        clock = asyncio.get_running_loop().time
        self._holds += 1
        if self._timeout and not self._timeout.expired() and (when := self._timeout.when()) is not None:
            self._left = when - clock()
            self._timeout.reschedule(None)
        try:
            yield
        finally:
            self._holds -= 1
            if not self._holds and self._timeout and not self._timeout.expired():
                self._timeout.reschedule(clock() + self._left)
