"""The intervention handler that judges tool calls."""

import inspect
import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from autogen_core import AgentId, DefaultInterventionHandler, DropMessage, FunctionCall, MessageContext

from teamgate.policy import Policy, Verdict

log = logging.getLogger(__name__)


@dataclass
class PendingCall:
    """A call that a workbench has sent, and what the gate made of it."""

    agent: str  # Not the message's sender: the runtime would want that to be one of its own agents.
    offered: Collection[str]
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Withdrawn:
    """Delivered in place of a denied call whose sender has been cancelled."""


class ToolGate(DefaultInterventionHandler):
    """Judges every FunctionCall sent or published on a runtime. Budgets last as long as the gate does."""

    def __init__(self, policy: Policy, *, on_verdict: Callable[[Verdict], object] | None = None) -> None:
        self._policy = policy
        self._on_verdict = on_verdict
        self._spent: Counter[int] = Counter()
        self._pending_calls: dict[str, PendingCall] = {}

    async def on_send(self, message: Any, *, message_context: MessageContext, recipient: AgentId) -> Any:
        if await self._passes(message, message_context):
            return message
        # Dropping it would set an exception on a cancelled future, which kills a plain runtime's loop.
        return Withdrawn() if message_context.cancellation_token.is_cancelled() else DropMessage

    async def on_publish(self, message: Any, *, message_context: MessageContext) -> Any:
        return message if await self._passes(message, message_context) else DropMessage

    @contextmanager
    def _pending_call(self, message_id: str, agent: str, offered: Collection[str]) -> Iterator[PendingCall]:
        """MessageDroppedException carries no reason, so a workbench collects it here."""
        self._pending_calls[message_id] = PendingCall(agent, offered)
        try:
            yield self._pending_calls[message_id]
        finally:
            del self._pending_calls[message_id]

    async def _passes(self, message: Any, context: MessageContext) -> bool:
        if not isinstance(message, FunctionCall):
            return True
        pending = self._pending_calls.get(context.message_id)
        agent = pending.agent if pending else context.sender.type if context.sender else ""
        if pending and message.name not in pending.offered:
            verdict = Verdict(
                agent, message.name, message.arguments, False, "tools", f"{agent} has no such tool"
            )
        else:
            verdict = self._policy.judge(agent, message.name, message.arguments, self._spent)
        verdict = await self._record(verdict)
        if pending:
            pending.verdict = verdict
        return verdict.allowed or verdict.shadow

    async def _record(self, verdict: Verdict) -> Verdict:
        try:
            if self._on_verdict and inspect.isawaitable(recorded := self._on_verdict(verdict)):
                await recorded
        except Exception:  # Raising in a handler hangs the runtime.
            log.exception("on_verdict raised, so the call to %s is denied", verdict.tool)
            return replace(verdict, allowed=False, shadow=False, reason="its verdict could not be recorded")
        return verdict
