"""Turns in a given order, each a message to its agent on the review's runtime.

AutoGen's RoundRobinGroupChat would broadcast every reply to every agent, at several times the
CPU, and these agents read only what their role needs.
"""

from collections.abc import Awaitable
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from autogen_core import AgentId, BaseAgent, MessageContext

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.presets.route import Route
from reviewfleet.agents.services import together
from reviewfleet.agents.turn import TurnEnd

_AGENT_TYPE = "reviewer"


@dataclass(frozen=True)
class TakeTurn:
    pass


class Reviewer(BaseAgent):
    def __init__(self, route: Route, agent: Agent) -> None:
        super().__init__(agent.description)
        self._route = route
        self._agent = agent

    async def on_message_impl(self, message: Any, ctx: MessageContext) -> TurnEnd:
        return await self._route.take(self._agent)


class FixedOrder:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._registered: set[str] = set()

    async def round_robin(self) -> None:
        for agent in cycle(self._route.agents):
            if self._route.is_over:
                return
            await self.give_turn(agent)

    async def side_by_side(self, stages: Awaitable[None]) -> None:
        """The detectors beside the pipeline's stages, then each filter, then the annotators."""
        review = self._route.review
        await together([*map(self.give_turn, review.manifest.in_phase("detect")), stages])
        for agent in review.manifest.in_phase("filter"):
            await self.give_turn(agent)
        for each in review.slices.values():
            each.candidates.remove_excluded()
        await together(map(self.give_turn, review.manifest.in_phase("annotate")))

    async def after_route(self, agent: Agent, because: str) -> None:
        """A turn outside the bound."""
        self._route.review.trail.note(agent.name, f"runs after the route: {because}")
        await self.give_turn(agent)

    async def give_turn(self, agent: Agent) -> None:
        runtime, address = self._route.review.runtime, AgentId(_AGENT_TYPE, agent.name)
        if agent.name not in self._registered:
            self._registered.add(agent.name)
            await runtime.register_agent_instance(Reviewer(self._route, agent), address)
        await runtime.send_message(TakeTurn(), address, message_id=agent.name)
