"""Prompt answers while Redis is down or stalled. The Metadata Editor abandons a review at the first refused poll."""

import asyncio
import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor

from reviewfleet.api.contract import JobAnswer
from reviewfleet.api.jobs import JobService
from reviewfleet.errors import StoreError, StoreUnreachable

log = logging.getLogger(__name__)

SHORT_OUTAGE = 600  # Seconds: as long as the Editor polls.
_PROMPT = 1.0


class Polls:
    def __init__(self, service: JobService, short_outage: float = SHORT_OUTAGE) -> None:
        self._service = service
        self._short_outage = short_outage
        # Apart, so that reads which wait for Redis hold up neither a ping nor the other routes.
        self._readers, self._pingers = ThreadPoolExecutor(16), ThreadPoolExecutor(2)
        self._first_failure = self._last_failure = -math.inf

    async def read(self, job_id: str) -> JobAnswer:
        try:
            return await self._read(job_id)
        except StoreUnreachable as error:
            now = time.monotonic()
            if now - self._last_failure > SHORT_OUTAGE:
                self._first_failure = now
                log.warning("%s", error)
            self._last_failure = now
            if now - self._first_failure > self._short_outage:
                raise
            waiting_for = "Redis, which can't be reached; the job's true status is unknown"
            return JobAnswer(
                job_id=job_id, status="queued", data=None, partial=False, model=None, waiting_for=waiting_for
            )

    async def redis_is_up(self) -> bool:
        try:
            await self._ping()
        except StoreError:
            return False
        return True

    async def _ping(self) -> None:
        try:
            await asyncio.wait_for(asyncio.wrap_future(self._pingers.submit(self._service.ping)), _PROMPT)
        except TimeoutError:
            raise StoreUnreachable("Redis does not answer") from None
        self._last_failure = -math.inf

    async def _read(self, job_id: str) -> JobAnswer:
        await self._ping()
        reading = asyncio.wrap_future(self._readers.submit(self._service.read, job_id))
        try:
            # A large result may take any time, for as long as Redis answers.
            while not (await asyncio.wait([reading], timeout=_PROMPT))[0]:
                await self._ping()
            return reading.result()
        finally:
            reading.cancel()
