"""The services of a unit whose calls go through a provider's batch interface."""

import asyncio
from collections.abc import Iterable
from typing import Any

from reviewfleet.agents.manifest import Agent
from reviewfleet.errors import Deferred, Fault, ModelError
from reviewfleet.fleet.runner.rounds.gathering import quote_of
from reviewfleet.fleet.runner.services import JournalledServices, _wording
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.pool import ModelPool
from reviewfleet.records.digests import digest
from reviewfleet.store.accounts import Balance, Charge
from reviewfleet.store.constants import ROUND_ANSWER
from reviewfleet.store.deferred import Call, DeferredCalls, Lessons


class DeferringServices(JournalledServices):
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
