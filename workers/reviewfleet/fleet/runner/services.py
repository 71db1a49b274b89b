"""The model calls and other steps of one job, each written to its journal."""

from collections.abc import Awaitable, Callable
from typing import Any

from reviewfleet.calls import Completion, Prompt
from reviewfleet.errors import StoreError
from reviewfleet.fleet.runner.control import JobControl
from reviewfleet.models.caller import Caller
from reviewfleet.models.journal import Journal
from reviewfleet.pricing import cost_of_call
from reviewfleet.review.manifest import Agent
from reviewfleet.review.spec import Spec
from reviewfleet.store.leases import JournalEntry, LeaseState
from reviewfleet.store.views import Usage
from teamgate.batching import Batcher


class JournalledServices:
    def __init__(
        self, job: JobControl, spec: Spec, caller: Caller, writer: Batcher[JournalEntry, LeaseState]
    ) -> None:
        judges = [agent.name for agent in spec.manifest.agents if agent.role in ("filter", "annotate")]
        self.journal = Journal(job.lease.journal, self._write, judges=judges)
        self._job = job
        self._spec = spec
        self._caller = caller
        self._writer = writer
        self._unwritten: dict[str, Any] = {}
        self._asked: dict[str, str] = {}  # The model that each step's call was for.

    def replay(self, step: str, prompt: Prompt) -> Completion | None:
        stored = self.journal.recall(step, _wording(prompt)) if self._job.lease.journal else None
        return None if stored is None else Completion.model_validate(stored)

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion:
        self._asked[step] = self._spec.model_of(agent)
        completion = await self._caller.complete(self._spec.model_of(agent), prompt, self._job)
        while self._unwritten:
            name, value = self._unwritten.popitem()
            await self.journal.keep(name, None, value)
        await self.journal.keep(step, _wording(prompt), completion)
        return completion

    def recall(self, step: str) -> Any:
        return self.journal.recall(step)

    async def remember(self, step: str, make: Callable[[], Awaitable[Any]], about: object = None) -> Any:
        if (value := self.journal.recall(step, about)) is None:
            with self._job.in_flight():
                value = await make()
            await self.journal.keep(step, about, value)
        return value

    async def keep(self, step: str, value: Any) -> None:
        await self.journal.keep(step, value, value)

    def remember_with_next_call(self, step: str, value: Any) -> None:
        self._unwritten[step] = value

    async def _write(self, step: str, value: str, cost: Completion | None) -> None:
        job, usage = self._job, self._usage(step, cost) if cost else Usage()
        try:
            with job.protected():  # A call is safe only once it is written down.
                state = await self._writer.submit(JournalEntry(job.lease, step, value, usage))
        except StoreError as error:
            job.is_stopping, job.fault = True, str(error)  # In a tool call the error itself goes no further.
            raise
        job.is_stopping |= state != "held"

    def _usage(self, key: str, call: Completion) -> Usage:
        chain = self._caller.chain(self._asked[key.partition(":")[2]])
        cost = cost_of_call(call, [model.config for model in chain])
        tokens = (call.prompt_tokens, call.completion_tokens, call.cached_tokens)
        return Usage(1, *tokens, priced_calls=int(cost is not None), nanodollars=cost or 0)


def _wording(prompt: Prompt) -> list[str]:
    return [str(message.content).replace(prompt.aside, "") for message in prompt.messages]
