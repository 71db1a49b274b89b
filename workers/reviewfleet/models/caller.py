"""One model call, from waiting for a turn to the answer."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from reviewfleet.calls import Completion, Prompt
from reviewfleet.errors import Fault, ModelError
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.providers import Model

TRIES = 4
OLLAMA_CONCURRENCY = 4  # It works through its queue one by one, so later calls would only time out.


class Waiter(Protocol):
    """The job that a call is made for."""

    def held(self) -> AbstractContextManager[None]: ...

    def in_flight(self) -> AbstractContextManager[None]: ...


class Caller:
    def __init__(self, pool: ModelPool) -> None:
        self._pool = pool
        self._slots: dict[str, asyncio.Semaphore] = {}

    async def complete(self, name: str, prompt: Prompt, job: Waiter) -> Completion:
        model = self._pool.get(name)
        for pause in _pauses():
            try:
                return await self._call(model, prompt, job)
            except ModelError as error:
                if error.fault not in (Fault.OUTAGE, Fault.RATE_LIMIT):
                    raise
                await asyncio.sleep(min(error.retry_after or pause, 60))
        return await self._call(model, prompt, job)

    async def _call(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        most = model.config.max_concurrent or (
            OLLAMA_CONCURRENCY if model.config.provider == "ollama" else 10_000
        )
        slots = self._slots.setdefault(model.account, asyncio.Semaphore(most))
        with job.held():
            await slots.acquire()
        try:
            with job.in_flight():
                return await model.complete(prompt)
        finally:
            slots.release()


def _pauses() -> Iterator[float]:
    return (random.uniform(0.25, 0.5) * 2**number for number in range(TRIES - 1))
