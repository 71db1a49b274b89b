"""Follows the breakers of a unit's agents and of their models, and has the agents' guards marked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from pybreaker import STATE_OPEN, CircuitBreaker, CircuitBreakerListener, CircuitBreakerState

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.services import Mark, UnusableReply
from reviewfleet.errors import Unavailable
from reviewfleet.fleet.runner.team import Team
from reviewfleet.models.caller import JUST_READ
from reviewfleet.records.digests import digest
from reviewfleet.store.leases import Lease
from teamgate.breakers import BreakerOpen, SharedBreakers


class AgentAvailability(CircuitBreakerListener):
    def __init__(self, team: Team, breakers: SharedBreakers, lease: Lease) -> None:
        self._team = team
        self._shared = breakers
        self._source = digest(
            *(held.text for held in lease.slices), length=12
        )  # Tells units' failures apart.
        self._states: dict[str, str] = {}
        self._listening = ExitStack()

    async def refresh(self, mark: Mark) -> None:
        await self._shared.refresh(self._team.breakers)
        if not self._states:
            self._mark = mark
            for name in self._team.breakers:
                self._states[name] = self._listening.enter_context(
                    self._shared.listening(name, self)
                ).current_state
            self._mark_agents()

    def state_change(self, cb: CircuitBreaker, old_state: object, new_state: CircuitBreakerState) -> None:
        self._states[str(cb.name)] = new_state.name
        self._mark_agents()

    def close(self) -> None:
        self._listening.close()

    @asynccontextmanager
    async def turn(self, agent: Agent) -> AsyncIterator[None]:
        """Run a turn as one call of the agent's breaker."""
        if agent.name not in self._team.introduced:
            await asyncio.to_thread(self._team.introduce, agent)
        name = self._team.own_breaker(agent)
        try:
            async with self._shared.calling(
                name, is_failure=_is_own_fault, source=self._source, max_age=JUST_READ
            ):
                yield
        except BreakerOpen as refusal:
            raise Unavailable(str(refusal), [refusal.name]) from None

    def _mark_agents(self) -> None:
        for agent in self._team.spec.manifest.agents:
            own, models = [self._team.own_breaker(agent)], self._team.model_breakers[agent.name]
            self._mark(agent.name, self._refusal(own) or self._refusal(models))

    def _refusal(self, names: list[str]) -> Unavailable | None:
        """None if any of them takes calls. One whose probe is due does: somebody has to try it."""
        if all(self._states[name] == STATE_OPEN for name in names):
            return Unavailable(str(self._shared.known_refusal(names[0]) or f"{names[0]} is open"), names)
        return None


def _is_own_fault(error: Exception) -> bool:
    return isinstance(error, UnusableReply)
