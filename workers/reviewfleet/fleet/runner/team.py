"""A batch's spec as one worker runs it: with that worker's models, and the breakers that go with them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

from pybreaker import STATE_OPEN, CircuitBreaker, CircuitBreakerListener, CircuitBreakerState
from pydantic import ValidationError

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.services import Mark, UnusableReply
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS
from reviewfleet.errors import SetupError, StoreError, Unavailable
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.models.caller import JUST_READ
from reviewfleet.models.calls import breaker_name
from reviewfleet.models.pool import ModelPool
from reviewfleet.records.digests import digest
from reviewfleet.store import Store
from reviewfleet.store.leases import Lease
from reviewfleet.store.profile import Profile
from reviewfleet.store.reviews import review_scope
from teamgate.breakers import BreakerOpen, SharedBreakers
from teamgate.documents import unknown


class Team:
    def __init__(self, spec_digest: str, store: Store, pool: ModelPool, profile: Profile) -> None:
        """Raises SetupError if this worker lacks something that the team needs."""
        try:
            self.spec = spec = Spec.model_validate_json(store.jobs.spec(spec_digest))
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise SetupError(f"this worker can't read the job's manifest; upgrade it ({problem})") from None
        agents, tools = spec.agents, [*BUILTIN_TOOLS, *profile.tools]
        for name in {name for agent in agents for name in agent.tools}.difference(tools):
            raise SetupError(f"on the worker: {unknown('tool', name, tools)}")
        if missing := spec.missing_rules(profile.rules):
            raise SetupError(missing)
        self._store = store
        # By content, so that one team's bad prompt can't stop another team's agent of the same name.
        self._digest = spec.manifest.fingerprint
        self.profile = profile
        self.scope = review_scope(profile, spec)
        self.model = pool.get(spec.main_model).label if agents else ""
        self.introduced: set[str] = set()
        self.model_breakers = {
            agent.name: [model.breaker for model in pool.chain(spec.model_of(agent))] for agent in agents
        }
        self.breakers = sorted({name for agent in agents for name in self._breakers_of(agent)})

    def own_breaker(self, agent: Agent) -> str:
        return breaker_name("agent", agent.name, self._digest)

    def introduce(self, agent: Agent) -> None:
        """Let operators see which breakers the agent depends on."""
        self.introduced.add(agent.name)
        with suppress(StoreError):  # Only for display, and a full Redis refuses it.
            self._store.breakers.note_agent(
                agent.name, self.own_breaker(agent), self.model_breakers[agent.name]
            )

    def _breakers_of(self, agent: Agent) -> list[str]:
        return [self.own_breaker(agent), *self.model_breakers[agent.name]]


def leave_to_others(store: Store, me: Identity, batch_id: str, problem: str, seconds: float) -> str:
    """In a rolling change, another worker may have the model, tool or key that this one lacks."""
    mine = me.profile.setup
    others = {profile.setup for profile in store.registry.profiles(me.queue)} - {mine}
    return store.queues.report_unable(batch_id, problem, setup=mine, others=others, seconds=seconds)


class AgentAvailability(CircuitBreakerListener):
    """Follows the breakers of a unit's agents and of their models, and has the agents' guards marked."""

    def __init__(self, team: Team, breakers: SharedBreakers, lease: Lease) -> None:
        self._team = team
        self._shared = breakers
        self._source = digest(
            *(held.text for held in lease.slices), length=12
        )  # Tells units' failures apart.
        self._states: dict[str, str] = {}
        self._marks: list[Mark] = []
        self._listening = ExitStack()

    async def refresh(self, mark: Mark) -> None:
        await self._shared.refresh(self._team.breakers)
        if not self._states:
            for name in self._team.breakers:
                self._states[name] = self._listening.enter_context(
                    self._shared.listening(name, self)
                ).current_state
        if mark not in self._marks:
            self._marks.append(mark)
            self._mark_agents([mark])

    def state_change(self, cb: CircuitBreaker, old_state: object, new_state: CircuitBreakerState) -> None:
        self._states[str(cb.name)] = new_state.name
        self._mark_agents(self._marks)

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

    def _mark_agents(self, marks: list[Mark]) -> None:
        for agent in self._team.spec.agents:
            own, models = [self._team.own_breaker(agent)], self._team.model_breakers[agent.name]
            for mark in marks:
                mark(agent.name, self._refusal(own) or self._refusal(models))

    def _refusal(self, names: list[str]) -> Unavailable | None:
        """None if any of them takes calls. One whose probe is due does: somebody has to try it."""
        if all(self._states[name] == STATE_OPEN for name in names):
            return Unavailable(str(self._shared.known_refusal(names[0]) or f"{names[0]} is open"), names)
        return None


def _is_own_fault(error: Exception) -> bool:
    return isinstance(error, UnusableReply)
