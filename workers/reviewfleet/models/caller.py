"""One model call: wait for a turn, pass the breaker, ask the provider, and fall back if it can't answer."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Protocol

import stamina

from reviewfleet.errors import Fault, ModelError, Unavailable
from reviewfleet.models.calls import CHARACTERS_PER_TOKEN, SHORT_REPLY, Completion, Prompt
from reviewfleet.models.limiter import Limiter, SharedRates
from reviewfleet.models.liveness import Liveness
from reviewfleet.models.pool import ModelPool
from reviewfleet.models.providers import Model
from reviewfleet.models.sharing import Rank
from teamgate.breakers import BreakerOpen, SharedBreakers

log = logging.getLogger(__name__)
stamina.instrumentation.set_on_retry_hooks(())  # They would log each error, which may quote a record.

JUST_READ = 0.25  # Seconds. A turn reads its breakers as it begins, and its call need not read them again.
ROUNDS = 8  # Failing this often while the breaker stays closed is the record's own doing.
LONGEST_BACKOFF = 1.2  # Seconds.
ROUNDS_BEFORE_HALVING = 3  # For a pack, when the model is answering others.
SHUN = 30.0  # Seconds that a model with a rejected key is passed over, if there is another.
_AT_ONCE = stamina.AsyncRetryingCaller(
    attempts=None, timeout=None, wait_max=0
)  # The limiter does the waiting.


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
        failures: list[float] = []  # When each round ended.

        def is_worth_another_round(error: BaseException) -> bool:
            if not _is_outage(error):
                return False
            failures.append(time.monotonic())
            if not job.can_halve or len(failures) < ROUNDS_BEFORE_HALVING:
                return True
            return all(self._liveness[model.account].last_alive <= failures[-2] for model in self.chain(name))

        rounds = stamina.AsyncRetryingCaller(
            attempts=ROUNDS, timeout=None, wait_initial=0.1, wait_max=LONGEST_BACKOFF, wait_jitter=0.1
        )
        return await rounds(is_worth_another_round, self._ask_each, name, prompt, job)

    def chain(self, name: str) -> list[Model]:
        return self._pool.chain(name)

    def model_breakers(self) -> list[str]:
        return [model.breaker for model in self._pool.built()]

    def limited_models(self) -> list[str]:
        return [model.label for model, limiter in list(self._limiters.items()) if limiter.is_limiting]

    async def _ask_each(self, name: str, prompt: Prompt, job: Waiter) -> Completion:
        """One round: the model, then its fallbacks, until one answers."""
        errors: list[ModelError] = []
        blocked: list[BreakerOpen] = []
        chain = self.chain(name)
        for model in self._unshunned(chain):
            try:
                completion = await self._call_patiently(model, prompt, job)
                if model is not chain[0]:
                    completion.fallback_for = chain[0].label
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
        outages = list(filter(_is_outage, errors))
        if blocked and not outages:
            why = " Also, ".join(map(str, (blocked[0], *errors)))
            raise Unavailable(why, [refusal.name for refusal in blocked])
        raise (outages or errors)[0]

    def _unshunned(self, chain: list[Model]) -> list[Model]:
        now = time.monotonic()
        return [model for model in chain if self._shunned_until.get(model.account, 0) < now] or chain

    async def _call_patiently(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        """A 429 sends the call back to the limiter, unless the model has given nobody more for `max_wait`."""
        began = time.monotonic()

        def is_worth_waiting(error: BaseException) -> bool:
            if not (isinstance(error, ModelError) and error.fault == Fault.RATE_LIMIT):
                return False
            return time.monotonic() - max(began, self._liveness[model.account].last_success) <= self._max_wait

        try:
            completion = await _AT_ONCE(is_worth_waiting, self._call, model, prompt, job)
        except ModelError as error:
            if error.fault == Fault.SETUP:
                self._shun(model, error)
            raise
        self._clear_refusal(model)
        return completion

    async def _call(self, model: Model, prompt: Prompt, job: Waiter) -> Completion:
        if self._breakers.known_refusal(model.breaker):  # Don't wait for a turn just to be refused.
            now, (circuit,) = await asyncio.to_thread(self._breakers.read, [model.breaker])
            if not circuit.would_admit(now):
                raise BreakerOpen(model.breaker, circuit)
        if model not in self._limiters:
            self._limiters[model] = Limiter(model, self._rates)
        limiter = self._limiters[model]
        size = sum(len(str(message.content)) for message in prompt.messages)
        tokens = size // CHARACTERS_PER_TOKEN + SHORT_REPLY  # A guess, corrected when the call returns.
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
        async with self._breakers.calling(
            model.breaker, is_failure=_is_outage, source=lambda: source, max_age=JUST_READ
        ):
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


def _is_outage(error: BaseException) -> bool:
    return isinstance(error, ModelError) and error.fault == Fault.OUTAGE
