"""One model call: wait for a turn, pass the breaker, ask the provider, and fall back if it can't answer."""

import asyncio
import logging
import random
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Protocol

from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.calls import CHARACTERS_PER_TOKEN, Completion, Prompt
from reviewfleet.errors import Fault, ModelError, Unavailable
from reviewfleet.models.limiter import Limiter, SharedRates
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.providers import Model
from reviewfleet.sharing import Rank
from teamgate.breakers import BreakerOpen, SharedBreakers

log = logging.getLogger(__name__)

ROUNDS = 8  # Failing this often while the breaker stays closed is the record's own doing.
LONGEST_BACKOFF = 8
DOUBTED_AFTER = (
    3  # Failures of one call with no answer to any other, before the model is tried without the record.
)
SHUN = 30.0  # Seconds that a model with a rejected key is passed over, if there is another.
REPLY_TOKENS = 200  # A guess, corrected when the call returns.


class Waiter(Protocol):
    """The job that a call is made for."""

    @property
    def rank(self) -> Rank: ...

    @property
    def source(self) -> str:
        """Failures that share one count once towards opening a breaker."""

    def held(self) -> AbstractContextManager[None]: ...

    def in_flight(self) -> AbstractContextManager[None]: ...

    def excuse(self, seconds: float) -> None:
        """Don't count this time, lost to an outage, against the job's deadline."""


class Caller:
    def __init__(
        self, pool: ModelPool, breakers: SharedBreakers, rates: SharedRates, *, max_wait: float
    ) -> None:
        self.last_answer = 0.0  # When any provider last answered, even with a refusal.
        self._pool = pool
        self._breakers = breakers
        self._rates = rates
        self._max_wait = max_wait
        self._limiters: dict[Model, Limiter] = {}
        self._last_success: dict[str, float] = {}
        self._shunned_until: dict[str, float] = {}

    async def complete(self, name: str, prompt: Prompt, job: Waiter) -> Completion:
        """Raises Unavailable if only open breakers stand in the way, and otherwise ModelError."""
        failed_at = time.monotonic()
        for number in range(ROUNDS):
            errors: list[ModelError] = []
            blocked: list[BreakerOpen] = []
            for model in self._candidates(name):
                try:
                    completion = await self._call_patiently(model, prompt, job)
                    if model is not (wanted := self._pool.get(name)):
                        completion.fallback_for = wanted.label
                    return completion
                except BreakerOpen as refused:
                    blocked.append(refused)
                except ModelError as error:
                    if error.fault == Fault.RECORD:
                        raise
                    is_only_witness = self._last_success.get(model.account, 0) < failed_at
                    if _is_outage(error) and is_only_witness and number + 1 >= DOUBTED_AFTER:
                        await self._try_without_record(model, prompt, job)
                    if _is_outage(error) and (refusal := self._breakers.known_refusal(model.breaker)):
                        blocked.append(refusal)
                    else:
                        errors.append(error)
            outages = [error for error in errors if error.fault == Fault.OUTAGE]
            if blocked and not outages:
                why = " Also, ".join(map(str, (blocked[0], *errors)))
                raise Unavailable(why, [refusal.name for refusal in blocked])
            if not outages or number == ROUNDS - 1:
                break
            failed_at = time.monotonic()
            await asyncio.sleep(random.uniform(0.1, 0.2) * min(2**number, LONGEST_BACKOFF))
        raise (outages or errors)[0]

    def chain(self, name: str) -> list[Model]:
        return self._pool.chain(name)

    def limited_models(self) -> list[str]:
        return [model.label for model, limiter in list(self._limiters.items()) if limiter.is_limiting]

    def _candidates(self, name: str) -> list[Model]:
        chain, now = self._pool.chain(name), time.monotonic()
        return [model for model in chain if self._shunned_until.get(model.account, 0) < now] or chain

    async def _try_without_record(self, model: Model, prompt: Prompt, job: Waiter) -> None:
        """One job can't tell an outage from a record that breaks the provider. If these fail too, the breaker opens."""
        instructions = [message for message in prompt.messages if isinstance(message, SystemMessage)]
        empty = replace(prompt, messages=[*instructions, UserMessage(content="{}", source="user")])
        with suppress(BreakerOpen):
            for _ in range(ROUNDS):
                try:
                    await self._call(model, empty, job, source=None)
                    return
                except ModelError as error:
                    if not _is_outage(error):
                        return
                await asyncio.sleep(random.uniform(0.2, 0.4))

    async def _call_patiently(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        """A 429 is waited out, unless the model has given nobody anything else for `max_wait`."""
        began = time.monotonic()
        while True:
            try:
                return await self._call(model, prompt, job, job.source)
            except ModelError as error:
                if error.fault == Fault.SETUP:
                    self._shun(model, error)
                starved = time.monotonic() - max(began, self._last_success.get(model.account, 0))
                if error.fault != Fault.RATE_LIMIT or starved > self._max_wait:
                    raise

    async def _call(self, model: Model, prompt: Prompt, job: Waiter, source: str | None) -> Completion:
        if self._breakers.known_refusal(model.breaker):  # Don't wait for a turn just to be refused.
            now, (circuit,) = await asyncio.to_thread(self._breakers.read, [model.breaker])
            if not circuit.would_admit(now):
                raise BreakerOpen(model.breaker, circuit)
        if model not in self._limiters:
            self._limiters[model] = Limiter(model, self._rates)
        limiter = self._limiters[model]
        tokens = (
            REPLY_TOKENS
            + sum(len(str(message.content)) for message in prompt.messages) // CHARACTERS_PER_TOKEN
        )
        async with limiter.turn(job.rank, tokens, job.held()) as turn:
            used = 0
            try:
                async with self._breakers.calling(model.breaker, is_failure=_is_outage, source=source):
                    with job.in_flight():
                        limiter.leaving(turn)
                        completion = await self._ask(model, prompt, job)
                used = completion.prompt_tokens + completion.completion_tokens or tokens
                return completion
            except ModelError as error:
                if error.fault == Fault.RATE_LIMIT:
                    await limiter.refused(turn.epoch, error.retry_after)
                raise
            finally:
                limiter.correct(used - tokens)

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
        self.last_answer, self._last_success[model.account] = time.time(), time.monotonic()
        return completion

    def _shun(self, model: Model, error: ModelError) -> None:
        if self._shunned_until.get(model.account, 0) < time.monotonic():
            log.warning("%s", error)
            self._shunned_until[model.account] = time.monotonic() + SHUN


def _is_outage(error: Exception) -> bool:
    return isinstance(error, ModelError) and error.fault == Fault.OUTAGE
