"""The model calls and other steps of one unit, each written to its journal."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.spec import Spec
from reviewfleet.errors import Deferred, Fault, ModelError, StoreError
from reviewfleet.fleet.runner.control import Control
from reviewfleet.fleet.runner.rounds.gathering import quote_of
from reviewfleet.fleet.runner.spending import Spending, UnitMeter
from reviewfleet.models.caller import Caller
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.journal import Journal
from reviewfleet.models.metering import meter
from reviewfleet.models.pool import ModelPool
from reviewfleet.records.digests import digest
from reviewfleet.store.accounts import Balance, Charge
from reviewfleet.store.constants import ROUND_ANSWER
from reviewfleet.store.deferred import Call, DeferredCalls, Lessons
from reviewfleet.store.leases import JournalEntry, LeaseState
from teamgate.batching import Batcher


class JournalledServices:
    def __init__(
        self,
        control: Control,
        spec: Spec,
        steps: Mapping[str, str],
        caller: Caller,
        writer: Batcher[JournalEntry, LeaseState],
        spending: Spending,
    ) -> None:
        self.journal = Journal(steps, self._write)
        self._control = control
        self._can_replay = bool(steps)
        self._spec = spec
        self._caller = caller
        self._writer = writer
        self._unwritten: dict[str, Any] = {}
        self._spending = spending
        self._meter = UnitMeter(control, spending)

    def replay(self, step: str, prompt: Prompt) -> Completion | None:
        stored = self.journal.recall(step, _wording(prompt)) if self._can_replay else None
        return None if stored is None else Completion.model_validate(stored)

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion:
        earlier = meter.set(self._meter)
        try:
            completion = await self._caller.complete(self._spec.model_of(agent), prompt, self._control)
        finally:
            meter.reset(earlier)
        while self._unwritten:
            name, value = self._unwritten.popitem()
            await self.journal.keep(name, None, value)
        await self.journal.keep(step, _wording(prompt), completion)
        return completion

    def recall(self, step: str) -> Any:
        return self.journal.recall(step)

    async def remember(self, step: str, make: Callable[[], Awaitable[Any]], about: object = None) -> Any:
        if (value := self.journal.recall(step, about)) is None:
            with self._control.in_flight():
                value = await make()
            await self.journal.keep(step, about, value)
        return value

    async def keep(self, step: str, value: Any) -> None:
        await self.journal.keep(step, value, value)

    def remember_with_next_call(self, step: str, value: Any) -> None:
        self._unwritten[step] = value

    def spoilt(self, turns: Iterable[str]) -> list[str]:
        """The steps that a retry must take again, if these turns failed the unit."""
        return self.journal.steps_of(turns)

    async def _write(self, step: str, value: str, is_call: bool) -> None:
        control = self._control
        try:
            with control.protected():  # A call is safe only once it is written down.
                state = await self._writer.submit(JournalEntry(control.lease, step, value, is_call))
        except StoreError as error:
            control.is_stopping, control.fault = (
                True,
                str(error),
            )  # In a tool call the error itself goes no further.
            raise
        control.is_stopping |= state != "held"


def _wording(prompt: Prompt) -> list[str]:
    return [str(message.content).replace(prompt.aside, "") for message in prompt.messages]


class DeferringServices(JournalledServices):
    """For a unit whose calls go through a provider's batch interface."""

    def __init__(self, *usual: Any, pool: ModelPool, calls: DeferredCalls) -> None:
        super().__init__(*usual)
        self._pool = pool
        self._calls = calls
        self._answered: list[str] = []

    def spoilt(self, turns: Iterable[str]) -> list[str]:
        """The journal has the usable answers by now, and a retry must not meet the same refusal."""
        return [*super().spoilt(turns), *self._answered]

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion:
        """Raises Deferred until the answer has come."""
        self._control.stop_if_asked()
        lease, model_name = self._control.lease, self._spec.model_of(agent)
        model = self._pool.get(model_name)
        body = model.batches.body(prompt.for_model(model.fingerprint))
        while self._unwritten:  # The run that takes the answer must come to this very prompt.
            earlier, value = self._unwritten.popitem()
            await self.journal.keep(earlier, None, value)
        call = Call(
            job_id=lease.unit_id,
            model=model_name,
            fingerprint=model.fingerprint,
            size=len(body),
            tokens=model.batches.most_tokens(prompt),
        )
        name = digest(lease.unit_id, step, model.fingerprint, _wording(prompt), length=24)
        answer = await asyncio.to_thread(self._calls.ask, lease, name, call, body)
        if answer is None:
            raise Deferred(f"its calls go through the batch interface of {model.label}: up to a day a round")
        self._answered.append(ROUND_ANSWER + name)
        if answer.completion is None:
            raise ModelError(answer.error, Fault(answer.fault))
        completion = Completion.model_validate(answer.completion)
        if not answer.is_counted:
            usage = quote_of(call, model, Lessons()).usage(Balance(), 0, completion)
            await self._spending.charge(Charge(lease.unit_id, model.fingerprint, usage))
        await self.journal.keep(step, _wording(prompt), completion)
        return completion
