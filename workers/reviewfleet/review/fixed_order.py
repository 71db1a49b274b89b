"""Turns in a given order, each a message to its agent on the review's runtime.

AutoGen's RoundRobinGroupChat would broadcast every reply to every agent, at several times the
CPU, and these agents read only what their role needs.
"""

from dataclasses import dataclass
from typing import Any

from autogen_core import AgentId, AgentRuntime, BaseAgent, MessageContext

from reviewfleet.review.manifest import Agent
from reviewfleet.review.roles import duty_of
from reviewfleet.review.state import Review
from reviewfleet.review.turn import Turn, TurnEnd

_AGENT_TYPE = "reviewer"


@dataclass(frozen=True)
class TakeTurn:
    pass


class Reviewer(BaseAgent):
    def __init__(self, review: Review, agent: Agent) -> None:
        super().__init__(agent.description)
        self._review = review
        self._agent = agent

    async def on_message_impl(self, message: Any, ctx: MessageContext) -> TurnEnd:
        return await Turn(duty_of(self._review, self._agent)).take()


class FixedOrder:
    def __init__(self, review: Review, runtime: AgentRuntime) -> None:
        self._review = review
        self._runtime = runtime
        self._seated: set[str] = set()

    async def give_turn(self, agent: Agent) -> TurnEnd:
        address = AgentId(_AGENT_TYPE, agent.name)
        if agent.name not in self._seated:
            self._seated.add(agent.name)
            await self._runtime.register_agent_instance(Reviewer(self._review, agent), address)
        end: TurnEnd = await self._runtime.send_message(TakeTurn(), address)
        return end

    async def round_robin(self) -> None:
        agents = self._review.manifest.agents
        for number in range(self._review.manifest.max_turns or len(agents)):
            if agents and (await self.give_turn(agents[number % len(agents)])).terminate:
                self._review.trail.note(agents[number % len(agents)].name, "said TERMINATE")
                return

    async def catch_up(self) -> None:
        """Run the agents that a route missed, so that findings come out filtered and annotated."""
        review, manifest = self._review, self._review.manifest
        for agent in (*manifest.with_role("filter"), *manifest.with_role("annotate")):
            if any(agent.name not in entry.seen_by for entry in review.worksheet.entries()):
                review.trail.note(agent.name, "runs after the route, which left it findings to see")
                await self.give_turn(agent)
