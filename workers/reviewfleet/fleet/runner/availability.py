"""Which of a team's agents are available, by their own breakers and those of their models."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from reviewfleet.calls import breaker_name
from reviewfleet.digests import digest
from reviewfleet.errors import StoreError, Unavailable
from reviewfleet.models.pool import ModelPool
from reviewfleet.review.manifest import Agent
from reviewfleet.review.services import UnusableReply
from reviewfleet.review.spec import Spec
from reviewfleet.store import Store
from teamgate.breakers import BreakerOpen, SharedBreakers


class AgentAvailability:
    """One for each spec that a runner serves."""

    def __init__(self, spec: Spec, pool: ModelPool, store: Store, breakers: SharedBreakers) -> None:
        self.spec = spec
        self._pool = pool
        self._store = store
        self._breakers = breakers
        # By content, so that one team's bad prompt can't stop another team's agent of the same name.
        self._team = digest(spec.manifest.model_dump(mode="json"), length=8)
        self._introduced: set[str] = set()

    async def unavailable(self, agents: Sequence[Agent]) -> list[str]:
        """An agent whose probe is due counts as available: somebody has to try it."""
        names = sorted({name for agent in agents for name in (self._own(agent), *self._of_models(agent))})
        now, circuits = await asyncio.to_thread(self._breakers.read, names)
        admits = {name: circuit.would_admit(now) for name, circuit in zip(names, circuits, strict=True)}
        return [
            agent.name
            for agent in agents
            if not (admits[self._own(agent)] and any(admits[name] for name in self._of_models(agent)))
        ]

    @asynccontextmanager
    async def turn(self, agent: Agent, record: str) -> AsyncIterator[None]:
        """Run a turn as one call of the agent's breaker. `record` tells one record's failures from another's."""
        if agent.name not in self._introduced:
            self._introduced.add(agent.name)
            await asyncio.to_thread(self._introduce, agent)
        try:
            async with self._breakers.calling(self._own(agent), is_failure=_is_own_fault, source=record):
                yield
        except BreakerOpen as refusal:
            raise Unavailable(str(refusal), [refusal.name]) from None

    def _own(self, agent: Agent) -> str:
        return breaker_name("agent", agent.name, self._team)

    def _of_models(self, agent: Agent) -> list[str]:
        return [model.breaker for model in self._pool.chain(self.spec.model_of(agent))]

    def _introduce(self, agent: Agent) -> None:
        for name in (self._own(agent), *self._of_models(agent)):
            with suppress(StoreError):  # Only for display, and a full Redis refuses it.
                self._store.breakers.note_agent(name, agent.name)


def _is_own_fault(error: Exception) -> bool:
    return isinstance(error, UnusableReply)
