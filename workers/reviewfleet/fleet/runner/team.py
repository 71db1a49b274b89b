"""A batch's spec as one worker runs it: with that worker's models, and the breakers that go with them."""

from contextlib import suppress

from pydantic import ValidationError

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.spec import Spec
from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS
from reviewfleet.errors import SetupError, StoreError
from reviewfleet.fleet.reuse import review_scope
from reviewfleet.fleet.runner.heartbeat import Identity
from reviewfleet.models.calls import breaker_name
from reviewfleet.models.pool import ModelPool
from reviewfleet.store import Store
from reviewfleet.store.profile import Profile
from teamgate.documents import unknown


class Team:
    def __init__(self, spec_digest: str, store: Store, pool: ModelPool, profile: Profile) -> None:
        """Raises SetupError if this worker lacks something that the team needs."""
        try:
            self.spec = spec = Spec.model_validate_json(store.jobs.spec(spec_digest))
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise SetupError(f"this worker can't read the job's manifest; upgrade it ({problem})") from None
        agents, tools = spec.manifest.agents, [*BUILTIN_TOOLS, *profile.tools]
        for name in {name for agent in agents for name in agent.tools}.difference(tools):
            raise SetupError(f"on the worker: {unknown('tool', name, tools)}")
        if missing := spec.missing_rules(profile.rules):
            raise SetupError(missing)
        self._store = store
        # By content, so that one team's bad prompt can't stop another team's agent of the same name.
        self._digest = spec.manifest.fingerprint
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
