"""What lets AutoGen's team classes run a route: its agents, and its model."""

from collections.abc import Sequence
from typing import Any

from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import Response, Team
from autogen_agentchat.conditions import FunctionalTermination
from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage
from autogen_core import CancellationToken
from autogen_core.models import ModelInfo
from autogen_ext.models.replay import ReplayChatCompletionClient

from reviewfleet.agents.guards import describe
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.presets.route import Route


class ChatReviewer(BaseChatAgent):
    """Reads the review's shared state rather than the team's broadcasts, so it sees only what its role needs."""

    def __init__(self, route: Route, agent: Agent) -> None:
        super().__init__(agent.name, describe(agent))
        self.route = route
        self.agent = agent

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return (TextMessage, HandoffMessage)

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        if not self.route.is_over:
            with self.route.keeping_errors():
                return Response(chat_message=await self.speak())
        return Response(chat_message=TextMessage(source=self.name, content=""))

    async def speak(self) -> BaseChatMessage:
        spoke = (await self.route.take(self.agent)).spoke
        said = [text for name, text in self.route.review.said() if name == self.name]
        return TextMessage(source=self.name, content=(spoke and said[-1]) or "(nothing to say)")

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        """A team's reset doesn't undo findings."""


class TeamModel(ReplayChatCompletionClient):
    """Stands where a team class wants a model client. Real calls go through the route, and so the journal."""

    def __init__(self) -> None:
        info = ModelInfo(
            vision=False, function_calling=False, json_output=True, structured_output=True, family="unknown"
        )
        super().__init__([], info)  # The base class only fills in the rest of the interface.


def team_options(route: Route) -> dict[str, Any]:
    return {
        "runtime": route.review.runtime,
        "termination_condition": FunctionalTermination(lambda _: route.is_over),
    }


async def run_until_over(team: Team, route: Route, task: str = "Review the record.") -> None:
    await team.run(task=task)
    if route.error:
        raise route.error
