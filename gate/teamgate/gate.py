"""The intervention handler that judges tool calls."""

from collections.abc import Callable
from typing import Any

from autogen_core import AgentId, DefaultInterventionHandler, DropMessage, FunctionCall, MessageContext

from teamgate.policy import Policy, Verdict


class ToolGate(DefaultInterventionHandler):
    def __init__(self, policy: Policy, *, on_verdict: Callable[[Verdict], None] | None = None) -> None:
        self._policy = policy
        self._on_verdict = on_verdict

    async def on_send(self, message: Any, *, message_context: MessageContext, recipient: AgentId) -> Any:
        return await self.on_publish(message, message_context=message_context)

    async def on_publish(self, message: Any, *, message_context: MessageContext) -> Any:
        if not isinstance(message, FunctionCall):
            return message
        agent = message_context.sender.type if message_context.sender else ""
        verdict = Verdict(agent, message.name, message.arguments, self._policy.default == "allow")
        if self._on_verdict:
            self._on_verdict(verdict)
        return message if verdict.allowed else DropMessage
