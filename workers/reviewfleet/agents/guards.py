"""Each agent's description guard. Breakers mark it, and every choice of speaker reads it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.services import Availability
from reviewfleet.agents.trail import Trail
from reviewfleet.errors import Unavailable
from teamgate import AgentDescriptionGuard


class Member:
    def __init__(self, agent: Agent) -> None:
        self.description = describe(agent)
        self.guard = AgentDescriptionGuard(self)
        self.refusal = Unavailable("", [])


class Guards:
    def __init__(self, agents: Sequence[Agent], availability: Availability, trail: Trail) -> None:
        self.members = {agent.name: Member(agent) for agent in agents}
        self._availability = availability
        self._trail = trail
        for name in trail.marked & self.members.keys():  # As the job's last attempt left them.
            self.members[name].guard.mark_unavailable()

    async def marked(self) -> dict[str, str]:
        """The descriptions of the agents that are unavailable now, by name."""
        await self._availability.refresh(self._mark)
        return {name: each.description for name, each in self.members.items() if not each.guard.is_available}

    async def admit(self, agent: Agent) -> None:
        """Raises Unavailable if the agent is marked."""
        if agent.name in await self.marked():
            refusal = self.members[agent.name].refusal
            raise Unavailable(str(refusal), refusal.breakers)  # A copy: raising ties an error to its frames.

    @asynccontextmanager
    async def turn(self, agent: Agent) -> AsyncIterator[None]:
        await self.admit(agent)
        async with self._availability.turn(agent):
            yield

    def _mark(self, name: str, refusal: Unavailable | None) -> None:
        if (member := self.members.get(name)) is None:  # The team and the filler each have their own guards.
            return
        was_available = member.guard.is_available
        if refusal:
            member.refusal = refusal
            member.guard.mark_unavailable()
        else:
            member.guard.mark_available()
        if member.guard.is_available != was_available:
            self._trail.add("mark", name, available=not refusal, reason=str(refusal or ""))


def describe(agent: Agent) -> str:
    """A bare manifest has no descriptions, and its system messages are the next best thing."""
    return " ".join((agent.description or agent.system_message[:200]).split())
