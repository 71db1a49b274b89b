"""One agent's turn: ask, and if the reply can't be read, ask once more."""

from contextlib import suppress
from dataclasses import dataclass

from autogen_core.models import AssistantMessage, LLMMessage, SystemMessage, UserMessage

from reviewfleet.calls import Completion, Prompt
from reviewfleet.review import tasks
from reviewfleet.review.replies import Unreadable, says_terminate, without_thinking
from reviewfleet.review.roles import Duty
from reviewfleet.review.services import UnusableReply
from reviewfleet.review.state import Remark
from reviewfleet.review.trail import quote


@dataclass(frozen=True)
class TurnEnd:
    terminate: bool = False


class Turn:
    def __init__(self, duty: Duty) -> None:
        self._duty = duty
        self._review = duty.review
        self._agent = duty.agent
        self._name = self._review.next_turn(self._agent.name)
        self._messages: list[LLMMessage] = []
        self._calls = 0

    async def take(self) -> TurnEnd:
        task = self._duty.task()
        if task is None:
            self._review.trail.note(self._agent.name, "nothing to judge, so no model call")
            return TurnEnd()
        self._messages = self._opening(task)
        reply = await self._ask()
        try:
            self._duty.accept(reply, last_try=False)
        except Unreadable as problem:
            reply = await self._ask_again(reply, problem)
        self._review.conversation.append(Remark(self._agent, self._name, reply))
        return TurnEnd(says_terminate(reply.text))

    def _opening(self, task: list[str]) -> list[LLMMessage]:
        if instructions := self._review.spec.instructions:
            task = [*task, tasks.priority_instructions("the curator", instructions)]
        messages: list[LLMMessage] = [
            SystemMessage(content=self._agent.system_message),
            UserMessage(content="\n\n".join(filter(None, task)), source="user"),
        ]
        if self._agent.role is None:
            # All as user messages, its own too: some providers would continue a closing assistant message.
            messages += (
                UserMessage(content=f"{remark.agent.name} said:\n{text}", source=remark.agent.name)
                for remark in self._review.conversation
                if (text := without_thinking(remark.reply.text).strip())
            )
        if self._duty.closing:
            messages.append(UserMessage(content=self._duty.closing, source="user"))
        return messages

    async def _ask(self) -> Completion:
        self._calls += 1
        step = f"{self._name}{self._calls}"
        prompt = Prompt(list(self._messages), schema=self._duty.schema())
        reply = await self._review.services.complete(step, self._agent, prompt)
        self._review.trail.call(self._agent.name, step, reply)
        return reply

    async def _ask_again(self, first: Completion, problem: Unreadable) -> Completion:
        self._review.trail.note(self._agent.name, f"asked again: {problem}")
        self._messages += (
            AssistantMessage(content=quote(first.text.strip()) or "(no reply)", source=self._agent.name),
            UserMessage(content=tasks.ask_again(str(problem)), source="user"),
        )
        second = await self._ask()
        try:
            self._duty.accept(second, last_try=True)
            return second
        except Unreadable as again:
            with suppress(Unreadable):
                self._duty.accept(first, last_try=True)
                return first
            raise UnusableReply(self._agent, [self._name], str(again)) from None
