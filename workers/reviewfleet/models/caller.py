"""One model call: wait for a turn, pass the breaker, ask the provider, and fall back if it can't answer."""

import asyncio
import logging
import random
import time
from contextlib import AbstractContextManager
from typing import Protocol

from reviewfleet.calls import Completion, Prompt
from reviewfleet.errors import Fault, ModelError, Unavailable
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.providers import Model
from teamgate.breakers import BreakerOpen, SharedBreakers

log = logging.getLogger(__name__)

ROUNDS = 8  # Failing this often while the breaker stays closed is the record's own doing.
SHUN = 30.0  # Seconds that a model with a rejected key is passed over, if there is another.
OLLAMA_CONCURRENCY = 4  # It works through its queue one by one, so later calls would only time out.


class Waiter(Protocol):
    """The job that a call is made for."""

    def held(self) -> AbstractContextManager[None]: ...

    def in_flight(self) -> AbstractContextManager[None]: ...

    def excuse(self, seconds: float) -> None:
        """Don't count this time, lost to an outage, against the job's deadline."""


class Caller:
    def __init__(self, pool: ModelPool, breakers: SharedBreakers) -> None:
        self.last_answer = 0.0  # When any provider last answered, even with a refusal.
        self._pool = pool
        self._breakers = breakers
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._shunned_until: dict[str, float] = {}

    async def complete(self, name: str, prompt: Prompt, job: Waiter) -> Completion:
        """Raises Unavailable if only open breakers stand in the way, and otherwise ModelError."""
        for number in range(ROUNDS):
            errors: list[ModelError] = []
            blocked: list[BreakerOpen] = []
            for model in self._candidates(name):
                try:
                    return await self._call_patiently(model, prompt, job)
                except BreakerOpen as refused:
                    blocked.append(refused)
                except ModelError as error:
                    if error.fault == Fault.RECORD:
                        raise
                    if _is_outage(error) and (refusal := self._breakers.known_refusal(model.breaker)):
                        blocked.append(refusal)
                    else:
                        errors.append(error)
            outages = [error for error in errors if error.fault == Fault.OUTAGE]
            if blocked and not outages:
                why = " Also, ".join(map(str, (blocked[0], *errors)))
                raise Unavailable(why, (refusal.name for refusal in blocked))
            if not outages or number == ROUNDS - 1:
                break
            await asyncio.sleep(random.uniform(0.1, 0.2) * 2**number)
        raise (outages or errors)[0]

    def _candidates(self, name: str) -> list[Model]:
        chain, now = self._pool.chain(name), time.monotonic()
        return [model for model in chain if self._shunned_until.get(model.account, 0) < now] or chain

    async def _call_patiently(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        while True:
            try:
                return await self._call(model, prompt, job)
            except ModelError as error:
                if error.fault == Fault.SETUP:
                    self._shun(model, error)
                if error.fault != Fault.RATE_LIMIT:
                    raise
                with job.held():
                    await asyncio.sleep(min(error.retry_after or 1, 60))

    async def _call(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        most = model.config.max_concurrent or (
            OLLAMA_CONCURRENCY if model.config.provider == "ollama" else 10_000
        )
        slots = self._slots.setdefault(model.account, asyncio.Semaphore(most))
        with job.held():
            await slots.acquire()
        try:
            async with self._breakers.calling(model.breaker, is_failure=_is_outage):
                with job.in_flight():
                    return await self._ask(model, prompt, job)
        finally:
            slots.release()

    async def _ask(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        began = time.monotonic()
        try:
            completion = await model.complete(prompt)
        except ModelError as error:
            if _is_outage(error):
                job.excuse(time.monotonic() - began)
            else:
                self.last_answer = time.time()
            raise
        self.last_answer = time.time()
        return completion

    def _shun(self, model: Model, error: ModelError) -> None:
        if self._shunned_until.get(model.account, 0) < time.monotonic():
            log.warning("%s", error)
            self._shunned_until[model.account] = time.monotonic() + SHUN


def _is_outage(error: Exception) -> bool:
    return isinstance(error, ModelError) and error.fault == Fault.OUTAGE
