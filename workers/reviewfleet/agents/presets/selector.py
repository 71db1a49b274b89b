"""SelectorGroupChat: a model picks each next agent, and may give it instructions."""

import re

from autogen_agentchat.teams import SelectorGroupChat
from autogen_core.models import SystemMessage, UserMessage

from reviewfleet.agents import prompts
from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.presets.chat import ChatReviewer, TeamModel, run_until_over, team_options
from reviewfleet.agents.presets.route import Route
from reviewfleet.agents.replies.reading import Unreadable, read_json, without_thinking
from reviewfleet.agents.trail import quote
from reviewfleet.models.calls import Prompt

SELECTOR = "(selector)"
DONE = "(done)"
SYSTEM_MESSAGE = (
    "You choose which agent of a team speaks next. Pick the one whose work is needed now; an agent rarely "
    "needs a second turn. If you know what it should look at first, tell it in the instructions. "
    "Never pick one that is marked as unavailable."
)


async def run(route: Route) -> None:
    members = [ChatReviewer(route, agent) for agent in route.agents]

    # Only a selector_func binds. AutoGen's own selection repeats the last speaker when it gets junk.
    async def select(_thread: object) -> str:
        with route.keeping_errors():
            if agent := await _choose(route):
                return agent.name
        return members[0].name  # The route is over, so it only says nothing.

    team = SelectorGroupChat(list(members), TeamModel(), selector_func=select, **team_options(route))
    await run_until_over(team, route)


async def _choose(route: Route) -> Agent | None:
    if not route.has_work:
        route.end()
        return None
    await route.read_guards()
    reply = await route.ask(SELECTOR, _prompt(route))
    name, instructions = read_choice(reply.text)
    if name in ("done", "terminate") and route.has_begun:
        route.end()
        return None
    return route.pick(SELECTOR, name, instructions)


def read_choice(text: str) -> tuple[str, object]:
    """The name, in lower case, and the instructions. Prose is never searched for either."""
    try:
        value = read_json(text, accept=lambda value: isinstance(value, dict) and "next" in value).value
        name, instructions = str(value["next"]), value.get("instructions")
    except Unreadable:
        name, instructions = without_thinking(text), None
    return re.sub(r"^\W+|\W+$", "", name[:100]).lower(), instructions


def _prompt(route: Route) -> Prompt:
    review = route.review
    said = [(name, quote(text)) for name, text in review.said()]
    paragraphs = [
        f"The team:\n{route.describe_team()}",
        review.shown.text,
        review.spec.instructions and f"The curator's instructions:\n{review.spec.instructions}",
        *(prompts.show_conversation(said) or ["Nobody has spoken yet."]),
        f"Turns left: {route.turns_left}. "
        f'Answer in JSON: {{"next":"an agent\'s name, or {DONE} if the work is finished","instructions":"… or null"}}',
    ]
    schema = prompts.strict_object(
        next={"type": "string", "enum": [*(agent.name for agent in route.agents), DONE]},
        instructions={"type": ["string", "null"]},
    )
    task = UserMessage(content="\n\n".join(filter(None, paragraphs)), source="user")
    return Prompt([SystemMessage(content=SYSTEM_MESSAGE), task], schema=schema)
