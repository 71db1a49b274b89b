"""The model calls and other steps of one job, each written to its journal."""

from collections.abc import Awaitable, Callable
from typing import Any

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.spec import Spec
from reviewfleet.errors import StoreError
from reviewfleet.fleet.runner.control import JobControl
from reviewfleet.fleet.runner.spending import JobMeter, Spending
from reviewfleet.models.caller import Caller
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.journal import Journal
from reviewfleet.models.metering import meter
from reviewfleet.store.leases import JournalEntry, LeaseState
from teamgate.batching import Batcher


class JournalledServices:
    def __init__(
        self,
        job: JobControl,
        spec: Spec,
        caller: Caller,
        writer: Batcher[JournalEntry, LeaseState],
        spending: Spending,
    ) -> None:
        judges = [agent.name for agent in spec.manifest.agents if agent.role in ("filter", "annotate")]
        self.journal = Journal(job.lease.journal, self._write, judges=judges)
        self._job = job
        self._spec = spec
        self._caller = caller
        self._writer = writer
        self._unwritten: dict[str, Any] = {}
        self._spending = spending
        self._meter = JobMeter(job, spending)

    def replay(self, step: str, prompt: Prompt) -> Completion | None:
        stored = self.journal.recall(step, _wording(prompt)) if self._job.lease.journal else None
        return None if stored is None else Completion.model_validate(stored)

    async def complete(self, step: str, agent: Agent, prompt: Prompt) -> Completion:
        earlier = meter.set(self._meter)
        try:
            completion = await self._caller.complete(self._spec.model_of(agent), prompt, self._job)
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
            with self._job.in_flight():
                value = await make()
            await self.journal.keep(step, about, value)
        return value

    async def keep(self, step: str, value: Any) -> None:
        await self.journal.keep(step, value, value)

    def remember_with_next_call(self, step: str, value: Any) -> None:
        self._unwritten[step] = value

    async def _write(self, step: str, value: str, is_call: bool) -> None:
        job = self._job
        try:
            with job.protected():  # A call is safe only once it is written down.
                state = await self._writer.submit(JournalEntry(job.lease, step, value, is_call))
        except StoreError as error:
            job.is_stopping, job.fault = True, str(error)  # In a tool call the error itself goes no further.
            raise
        job.is_stopping |= state != "held"


def _wording(prompt: Prompt) -> list[str]:
    return [str(message.content).replace(prompt.aside, "") for message in prompt.messages]
