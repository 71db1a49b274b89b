"""MagenticOneGroupChat: an orchestrator plans, then directs one agent at a time through a ledger."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from autogen_agentchat.teams import MagenticOneGroupChat
from autogen_core.models import CreateResult, LLMMessage, RequestUsage

from reviewfleet.agents import prompts
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.presets.chat import ChatReviewer, TeamModel, run_until_over, team_options
from reviewfleet.agents.presets.route import Route
from reviewfleet.agents.replies.reading import Unreadable, read_json, without_thinking
from reviewfleet.models.calls import Prompt

ORCHESTRATOR = "(orchestrator)"
_NO_FINAL_ANSWER = "The findings are the answer."
_SPARE_ROUNDS = 3  # Rounds that it may spend on planning again.
_LEDGER = {
    "is_request_satisfied": "boolean",
    "is_in_loop": "boolean",
    "is_progress_being_made": "boolean",
    "next_speaker": "string",
    "instruction_or_question": "string",
}
_SCHEMA = prompts.strict_object(
    **{
        key: prompts.strict_object(reason={"type": "string"}, answer={"type": kind})
        for key, kind in _LEDGER.items()
    }
)


async def run(route: Route) -> None:
    review = route.review
    team = MagenticOneGroupChat(
        [ChatReviewer(route, agent) for agent in route.agents],
        Orchestrator(route),
        max_turns=route.turns_left + _SPARE_ROUNDS,
        final_answer_prompt=_NO_FINAL_ANSWER,
        **team_options(route),
    )
    task = [
        f"Have the team review this record, in at most {route.turns_left} turns. Every agent can see it already.",
        review.spec.instructions and f"The curator's instructions:\n{review.spec.instructions}",
        review.shown.text,
    ]
    await run_until_over(team, route, "\n\n".join(filter(None, task)))


class Orchestrator(TeamModel):
    """Passes the orchestrator's prompts to the model, and hands back only ledgers that AutoGen can read."""

    def __init__(self, route: Route) -> None:
        super().__init__()
        self._route = route
        self._team_as_built = route.describe_team()

    async def create(self, messages: Sequence[LLMMessage], **options: Any) -> CreateResult:
        text = await self._answer(messages, wants_json=bool(options.get("json_output")))
        return CreateResult(finish_reason="stop", content=text, usage=RequestUsage(0, 0), cached=False)

    async def _answer(self, messages: Sequence[LLMMessage], *, wants_json: bool) -> str:
        route = self._route
        if not route.is_over and route.has_work and messages[-1].content != _NO_FINAL_ANSWER:
            with route.keeping_errors():
                await route.read_guards()
                messages = [self._with_marks(message) for message in messages]
                reply = await route.ask(
                    ORCHESTRATOR, Prompt(messages, schema=_SCHEMA if wants_json else None)
                )
                return (
                    self._direct(read_ledger(reply.text))
                    if wants_json
                    else without_thinking(reply.text) or "None."
                )
        route.end()
        return self._ledger(None, {})

    def _with_marks(self, message: LLMMessage) -> LLMMessage:
        """The orchestrator copied the descriptions into a string when it was built."""
        return message.model_copy(
            update={"content": str(message.content).replace(self._team_as_built, self._route.describe_team())}
        )

    def _direct(self, answers: dict[str, Any]) -> str:
        route = self._route
        if answers.get("is_request_satisfied") is True and route.has_begun:
            route.end()
            return self._ledger(None, {})
        agent = route.pick(ORCHESTRATOR, answers.get("next_speaker"), answers.get("instruction_or_question"))
        return self._ledger(agent, answers)

    def _ledger(self, speaker: Agent | None, answers: dict[str, Any]) -> str:
        sound = {
            "is_request_satisfied": speaker is None,
            "is_in_loop": answers.get("is_in_loop") is True,
            "is_progress_being_made": answers.get("is_progress_being_made") is not False,
            "next_speaker": (speaker or self._route.agents[0]).name,
            "instruction_or_question": str(answers.get("instruction_or_question") or "Go on."),
        }
        # Escaped, since AutoGen looks for code fences before it parses.
        return json.dumps({key: {"reason": "", "answer": value} for key, value in sound.items()}).replace(
            "`", "\\u0060"
        )


def read_ledger(text: str) -> dict[str, Any]:
    """The answers in a ledger, or nothing if it doesn't parse."""
    with suppress(Unreadable):
        ledger = read_json(
            text, accept=lambda value: isinstance(value, dict) and bool(value.keys() & _LEDGER)
        ).value
        return {
            key: entry.get("answer") if isinstance(entry, dict) else entry for key, entry in ledger.items()
        }
    return {}
