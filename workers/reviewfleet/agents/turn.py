"""One agent's turn: ask, run the tools that it calls, and if its reply can't be read, ask once more."""

from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import cached_property

from autogen_core import FunctionCall
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResultMessage,
    LLMMessage,
    SystemMessage,
    UserMessage,
)

from reviewfleet.agents import prompts
from reviewfleet.agents.replies.reading import Unreadable, read_json, says_terminate, without_thinking
from reviewfleet.agents.roles.role import Role
from reviewfleet.agents.services import UnusableReply
from reviewfleet.agents.state import Instructions, Utterance
from reviewfleet.agents.tools.builtin import CATALOGUE_TOOLS
from reviewfleet.agents.tools.fetch import FETCH
from reviewfleet.agents.tools.registry import TRANSFER_PREFIX
from reviewfleet.agents.tools.toolbox import Toolbox, Transfer
from reviewfleet.agents.trail import Step, quote
from reviewfleet.errors import Unavailable
from reviewfleet.models.calls import Completion, Prompt

MAX_TOOL_ROUNDS = 6


@dataclass(frozen=True)
class TurnEnd:
    spoke: bool = True
    terminate: bool = False
    transfer: Transfer | None = None
    denied: frozenset[str] = frozenset()  # Agents that the gate kept it from handing off to.


class Turn:
    def __init__(
        self, role: Role, instructions: Instructions | None = None, targets: Mapping[str, str] | None = None
    ) -> None:
        """`targets` are the descriptions of the agents that this one may hand off to, by name."""
        self._role = role
        self._review = role.review
        self._agent = role.agent
        self._instructions = instructions
        self._targets = targets or {}
        self._name = self._review.next_turn(self._agent.name)
        self._messages: list[LLMMessage] = []
        self._calls = 0
        self._admission = AsyncExitStack()
        self._admitted = False

    async def take(self) -> TurnEnd:
        task = self._role.task()
        if task is None:
            self._review.trail.note(self._agent.name, "nothing to judge, so no model call")
            return TurnEnd(spoke=False)
        self._messages = self._opening(task)
        with self._review.trail.during(Step("turn", self._agent.name)):
            reply = await (self._answer_or_skip() if self._agent.optional else self._answer())
        if reply is None:
            return TurnEnd(spoke=False)
        self._review.conversation.append(Utterance(self._agent, self._name, reply))
        if not self._targets:
            return TurnEnd(terminate=says_terminate(reply.text))
        return TurnEnd(
            True, says_terminate(reply.text), self._toolbox.transfer, frozenset(self._toolbox.denied)
        )

    async def _answer(self) -> Completion:
        async with self._admission:
            reply = await self._ask()
            try:
                self._role.accept(reply, last_try=False)
            except Unreadable as problem:
                return await self._ask_again(reply, problem)
            return reply

    async def _answer_or_skip(self) -> Completion | None:
        review, step, why = self._review, f"{self._name}skipped", ""
        # A skip is journalled: later agents' replayed answers assume that this one said nothing.
        if review.services.recall(step) is None:
            try:
                return await self._answer()
            except (Unavailable, UnusableReply) as trouble:
                if not review.can_do_without(self._agent):
                    raise
                why = str(trouble)
        review.skipped.add(self._agent.name)

        async def reason() -> str:
            return why

        why = await review.services.remember(step, reason)
        review.trail.gap(self._agent.name, f"went on without {self._agent.name}: {why}")
        return None

    @cached_property
    def _toolbox(self) -> Toolbox:
        return Toolbox(self._review, self._agent, self._targets)

    def _opening(self, task: list[str]) -> list[LLMMessage]:
        messages: list[LLMMessage] = [SystemMessage(content=self._agent.system_message)]
        paragraphs = list(task)
        if self._agent.role is None:
            # In one user message, its own turns too: some providers would continue an assistant message.
            paragraphs += prompts.show_conversation(self._review.said())
        if text := self._review.spec.instructions:
            paragraphs.append(prompts.priority_instructions("the curator", text))
        if self._instructions:
            paragraphs.append(
                prompts.priority_instructions(self._instructions.source, self._instructions.text)
            )
        paragraphs += [prompts.HAND_OFF if self._targets else "", self._role.closing]
        return [*messages, UserMessage(content="\n\n".join(filter(None, paragraphs)), source="user")]

    async def _ask(self) -> Completion:
        for rounds_left in reversed(range(MAX_TOOL_ROUNDS)):
            reply = await self._call_model()
            if not reply.tool_calls or await self._use_tools(reply):
                return reply
            if rounds_left == 1:
                self._say(prompts.NO_MORE_TOOLS)
        self._review.trail.note(self._agent.name, f"still calling tools after {MAX_TOOL_ROUNDS} rounds")
        return reply

    async def _call_model(self) -> Completion:
        self._calls += 1
        tools = (
            await self._toolbox.list_tools() if self._review.tools_of(self._agent) or self._targets else []
        )
        prompt = Prompt(
            list(self._messages),
            tools,
            self._role.schema(),
            tools_are_optional=all(
                tool["name"] in (*CATALOGUE_TOOLS, *[FETCH] * bool(self._review.pages)) for tool in tools
            ),
            aside=self._role.aside,
        )
        return await self._review.ask(f"{self._name}{self._calls}", self._agent, prompt, self._admit)

    async def _admit(self) -> None:
        if not self._admitted:
            self._admitted = True
            await self._admission.enter_async_context(self._review.guards.turn(self._agent))

    async def _use_tools(self, reply: Completion) -> bool:
        """Run the reply's calls, one after another. True if that ends the turn."""
        before = self._toolbox.transfer
        exchanges = [
            (call, await self._toolbox.run(f"{self._name}{self._calls}.{index}", call))
            for index, call in enumerate(reply.tool_calls, 1)
        ]
        handed_off = self._toolbox.transfer is not before
        if handed_off and (self._agent.role is None or _holds_json(reply.text)):
            return True
        if handed_off:
            others = [pair for pair in exchanges if not pair[0].name.startswith(TRANSFER_PREFIX)]
            exchanges = exchanges if others and reply.signed else others  # A signed reply goes back whole.
        if exchanges:
            calls = [FunctionCall(call.id, call.arguments, call.name) for call, _ in exchanges]
            thought = without_thinking(reply.text) or None
            self._messages += (
                reply.sign(AssistantMessage(content=calls, thought=thought, source=self._agent.name)),
                FunctionExecutionResultMessage(content=[result for _, result in exchanges]),
            )
        if handed_off:
            self._say(prompts.ANSWER_FIRST)
        elif _holds_json(reply.text):
            self._say(prompts.ANSWER_IN_FULL)
        return False

    async def _ask_again(self, first: Completion, problem: Unreadable) -> Completion:
        self._review.trail.note(self._agent.name, f"asked again: {problem}")
        self._messages.append(
            AssistantMessage(content=quote(first.text.strip()) or "(no reply)", source=self._agent.name)
        )
        self._say(prompts.ask_again(str(problem)))
        second = await self._ask()
        try:
            self._role.accept(second, last_try=True)
            return second
        except Unreadable as again:
            with suppress(Unreadable):
                self._role.accept(first, last_try=True)
                return first
            raise UnusableReply(self._agent, [self._name], str(again)) from None

    def _say(self, text: str) -> None:
        last = self._messages[-1]
        if isinstance(last, UserMessage):  # Some chat templates refuse two user messages in a row.
            text = f"{self._messages.pop().content}\n\n{text}"
        self._messages.append(UserMessage(content=text, source="user"))


def _holds_json(text: str) -> bool:
    try:
        read_json(text)
    except Unreadable:
        return False
    return True
