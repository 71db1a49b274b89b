"""What lets AutoGen's team classes run a route: its agents, and its model."""

from collections.abc import Sequence
from typing import Any

from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import Response, Team
from autogen_agentchat.conditions import FunctionalTermination
from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, TextMessage
from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient, CreateResult, LLMMessage, ModelInfo, RequestUsage

from reviewfleet.review.agents.guards import describe
from reviewfleet.review.manifest import Agent
from reviewfleet.review.presets.route import Route

_NO_USAGE = RequestUsage(0, 0)  # The journal counts tokens.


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


class TeamModel(ChatCompletionClient):
    """Stands where a team class wants a model client. Real calls go through the route, and so the journal."""

    async def answer(self, messages: Sequence[LLMMessage], *, wants_json: bool) -> str:
        raise NotImplementedError("this team's choices are all made by its selector_func")

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        text = await self.answer(messages, wants_json=bool(options.get("json_output")))
        return CreateResult(finish_reason="stop", content=text, usage=_NO_USAGE, cached=False)

    def create_stream(self, messages: Sequence[LLMMessage], **options: Any) -> Any:
        raise NotImplementedError("no team here streams")

    async def close(self) -> None:
        """It holds nothing."""

    def actual_usage(self) -> RequestUsage:
        return _NO_USAGE

    def total_usage(self) -> RequestUsage:
        return _NO_USAGE

    def count_tokens(self, messages: Sequence[LLMMessage], **options: Any) -> int:
        raise NotImplementedError("no team here counts tokens")

    remaining_tokens = count_tokens

    @property
    def model_info(self) -> ModelInfo:
        return ModelInfo(
            vision=False, function_calling=False, json_output=True, structured_output=True, family="unknown"
        )

    capabilities = model_info


def team_options(route: Route) -> dict[str, Any]:
    return {
        "runtime": route.review.runtime,
        "termination_condition": FunctionalTermination(lambda _: route.is_over),
    }


async def run_until_over(team: Team, route: Route, task: str = "Review the record.") -> None:
    await team.run(task=task)
    if route.error:
        raise route.error
