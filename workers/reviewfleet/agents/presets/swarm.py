"""Swarm: each agent picks its successor by calling a handoff tool."""

from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage
from autogen_agentchat.teams import Swarm

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.presets.chat import ChatReviewer, run_until_over, team_options
from reviewfleet.agents.presets.route import Route


async def run(route: Route) -> None:
    await run_until_over(
        Swarm([SwarmReviewer(route, agent) for agent in route.agents], **team_options(route)), route
    )


class SwarmReviewer(ChatReviewer):
    async def speak(self) -> BaseChatMessage:
        """Always names a successor or ends the route: left alone, a Swarm repeats the same agent."""
        if successor := await self._take_turn():
            return HandoffMessage(source=self.name, target=successor.name, content="")
        self.route.end()
        return TextMessage(source=self.name, content="")

    async def _take_turn(self) -> Agent | None:
        route, targets = self.route, self._targets()
        await route.read_guards()
        end = await route.take(self.agent, targets)
        if route.is_over or not targets:
            return None
        await route.read_guards()  # A breaker may have moved during the turn.
        if end.transfer and end.transfer.target.name not in route.unavailable:
            return route.pass_control(self.name, end.transfer.target, end.transfer.instructions)
        problem = "it made no handoff" if end.spoke else None
        if end.transfer:  # The mark in its tool's description is only a hint, and this is the rule.
            route.passed_over.add(end.transfer.target.name)
            problem = f"{end.transfer.target.name} is unavailable"
        allowed = [agent for agent in targets if agent.name not in end.denied]
        candidates = allowed if len(self.agent.handoffs) == 1 else route.waiting(allowed)
        return route.fall_back(self.name, problem, candidates)

    def _targets(self) -> list[Agent]:
        """Those that the manifest declares. If it declares none for anyone, all the others."""
        agents = self.route.agents
        if any(agent.handoffs for agent in agents):
            return [agent for agent in agents if agent.name in self.agent.handoffs]
        return [agent for agent in agents if agent is not self.agent]
