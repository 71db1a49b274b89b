"""One model call: wait for a turn, pass the breaker, ask the provider, and fall back if it can't answer."""

import asyncio
import logging
import math
import random
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Protocol

from reviewfleet.errors import Fault, ModelError, Unavailable
from reviewfleet.models.calls import CHARACTERS_PER_TOKEN, SHORT_REPLY, Completion, Prompt
from reviewfleet.models.limiter import Limiter, SharedRates
from reviewfleet.models.liveness import Liveness
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.providers import Model
from reviewfleet.models.sharing import Rank
from teamgate.breakers import BreakerOpen, SharedBreakers

log = logging.getLogger(__name__)

ROUNDS = 8  # Failing this often while the breaker stays closed is the record's own doing.
LONGEST_BACKOFF = 8
ROUNDS_BEFORE_HALVING = 3  # For a pack, when the model is answering others.
SHUN = 30.0  # Seconds that a model with a rejected key is passed over, if there is another.


class Waiter(Protocol):
    """The job that a call is made for."""

    @property
    def rank(self) -> Rank: ...

    @property
    def source(self) -> str:
        """The same for all calls about the same records."""

    @property
    def can_halve(self) -> bool:
        """Then it is cheaper to give up on a call that keeps failing."""

    def held(self) -> AbstractContextManager[None]: ...

    def in_flight(self) -> AbstractContextManager[None]: ...

    def excuse(self, seconds: float) -> None:
        """Don't count this time, lost to an outage, against the job's deadline."""


class SharedRefusals(Protocol):
    def note(self, breaker: str, why: str) -> None: ...

    def clear(self, breaker: str) -> None: ...


class Caller:
    def __init__(
        self,
        pool: ModelPool,
        breakers: SharedBreakers,
        rates: SharedRates,
        refusals: SharedRefusals,
        *,
        max_wait: float,
    ) -> None:
        self.last_answer = 0.0  # When any provider last answered, even with a refusal.
        self._pool = pool
        self._breakers = breakers
        self._rates = rates
        self._max_wait = max_wait
        self._limiters: dict[Model, Limiter] = {}
        self._liveness: dict[str, Liveness] = defaultdict(Liveness)
        self._refusals = refusals
        self._telling = ThreadPoolExecutor(1, "refusals")  # One thread keeps them in order.
        self._cleared_at: dict[Model, float] = {}
        self._shunned_until: dict[str, float] = {}

    async def complete(self, name: str, prompt: Prompt, job: Waiter) -> Completion:
        """Raises Unavailable if only open breakers stand in the way, and otherwise ModelError."""
        failed_at = math.inf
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
                    if _is_outage(error) and (refusal := self._breakers.known_refusal(model.breaker)):
                        blocked.append(refusal)
                    else:
                        errors.append(error)
            outages = [error for error in errors if error.fault == Fault.OUTAGE]
            if blocked and not outages:
                why = " Also, ".join(map(str, (blocked[0], *errors)))
                raise Unavailable(why, [refusal.name for refusal in blocked])
            is_alive = any(self._liveness[model.account].last_alive > failed_at for model in self.chain(name))
            if not outages or number + 1 >= (ROUNDS_BEFORE_HALVING if job.can_halve and is_alive else ROUNDS):
                break
            failed_at = time.monotonic()
            await asyncio.sleep(random.uniform(0.1, 0.2) * min(2**number, LONGEST_BACKOFF))
        raise (outages or errors)[0]

    def chain(self, name: str) -> list[Model]:
        return self._pool.chain(name)

    def model_breakers(self) -> list[str]:
        return [model.breaker for model in self._pool.built()]

    def limited_models(self) -> list[str]:
        return [model.label for model, limiter in list(self._limiters.items()) if limiter.is_limiting]

    def _candidates(self, name: str) -> list[Model]:
        chain, now = self._pool.chain(name), time.monotonic()
        return [model for model in chain if self._shunned_until.get(model.account, 0) < now] or chain

    async def _call_patiently(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        """A 429 is waited out, unless the model has given nobody anything else for `max_wait`."""
        began = time.monotonic()
        while True:
            try:
                completion = await self._call(model, prompt, job)
                self._clear_refusal(model)
                return completion
            except ModelError as error:
                if error.fault == Fault.SETUP:
                    self._shun(model, error)
                starved = time.monotonic() - max(began, self._liveness[model.account].last_success)
                if error.fault != Fault.RATE_LIMIT or starved > self._max_wait:
                    raise

    async def _call(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        if self._breakers.known_refusal(model.breaker):  # Don't wait for a turn just to be refused.
            now, (circuit,) = await asyncio.to_thread(self._breakers.read, [model.breaker])
            if not circuit.would_admit(now):
                raise BreakerOpen(model.breaker, circuit)
        if model not in self._limiters:
            self._limiters[model] = Limiter(model, self._rates)
        limiter = self._limiters[model]
        tokens = (
            SHORT_REPLY  # A guess, corrected when the call returns.
            + sum(len(str(message.content)) for message in prompt.messages) // CHARACTERS_PER_TOKEN
        )
        async with limiter.turn(job.rank, tokens, job.held()) as turn:
            used = 0
            try:
                completion = await self._ask_through_breaker(
                    model, prompt, job, lambda: limiter.leaving(turn)
                )
                used = completion.prompt_tokens + completion.completion_tokens or tokens
                return completion
            except ModelError as error:
                if error.fault == Fault.RATE_LIMIT:
                    await limiter.refused(turn.epoch, error.retry_after)
                raise
            finally:
                limiter.correct(used - tokens)

    async def _ask_through_breaker(
        self, model: Model, prompt: Prompt, job: Waiter, leaving: Callable[[], None]
    ) -> Completion:
        """A failure counts if a check fails too. The others count as one, so records alone can't open it."""
        liveness = self._liveness[model.account]
        source: str | None = "unchecked"
        async with self._breakers.calling(model.breaker, is_failure=_is_outage, source=lambda: source):
            is_probe = bool(self._breakers.known_refusal(model.breaker))
            began = time.monotonic()
            try:
                with job.in_flight():
                    leaving()
                    completion = await model.complete(prompt)
            except ModelError as error:
                if not _is_outage(error):
                    self.last_answer = time.time()
                    raise
                job.excuse(seconds := time.monotonic() - began)
                if not liveness.failed(job.source, seconds, as_probe=is_probe):
                    raise
                with job.held():
                    if not await liveness.check(model, prompt):
                        source = None
                        raise
                records_fault = error  # The breaker counts a success.
            else:
                self.last_answer = time.time()
                liveness.succeeded()
                return completion
        raise records_fault

    def _clear_refusal(self, model: Model) -> None:
        """At most once a second, and without waiting, since the answer is not in the journal yet."""
        if time.monotonic() - self._cleared_at.get(model, -math.inf) >= 1:
            self._cleared_at[model] = time.monotonic()
            self._telling.submit(self._refusals.clear, model.breaker)

    def _shun(self, model: Model, error: ModelError) -> None:
        self._cleared_at.pop(model, None)
        self._telling.submit(self._refusals.note, model.breaker, str(error))
        if self._shunned_until.get(model.account, 0) < time.monotonic():
            log.warning("%s", error)
            self._shunned_until[model.account] = time.monotonic() + SHUN


def _is_outage(error: Exception) -> bool:
    return isinstance(error, ModelError) and error.fault == Fault.OUTAGE
