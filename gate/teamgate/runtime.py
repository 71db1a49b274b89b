"""An AutoGen runtime with the gate attached, on which a dropped message hangs nothing."""

import asyncio
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from autogen_core import (
    AgentId,
    DefaultInterventionHandler,
    DropMessage,
    MessageContext,
    SingleThreadedAgentRuntime,
)
from opentelemetry.trace import TracerProvider

from teamgate.gate import ToolGate

_CANCEL_ROUNDS = 10

# AutoGen's own team managers answer None, and it blames whichever handler passes that on.
warnings.filterwarnings("ignore", "Intervention handler on_response returned None", RuntimeWarning)


class GatedRuntime(SingleThreadedAgentRuntime):
    """`async with` starts it, and on the way out cancels whatever still runs on it.

    Each use of AutoGen's private names mends a hang, which tests/test_patches.py shows on a plain runtime.
    """

    def __init__(self, gate: ToolGate, *, tracer_provider: TracerProvider | None = None) -> None:
        settling = _Settling(gate, lambda: self._message_queue.task_done())
        super().__init__(intervention_handlers=[settling], tracer_provider=tracer_provider)
        self.gate = gate

    @property
    def is_running(self) -> bool:
        # AutoGen takes a message while it is stopped, and leaves the sender waiting.
        return self._run_context is not None

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self.is_running:
            await self.stop()

    async def stop(self) -> None:
        # AutoGen's own stop() leaves turns running, and whoever waits for them waiting.
        for _round in range(_CANCEL_ROUNDS):
            if self._background_tasks:
                for task in self._background_tasks:
                    task.cancel()
                await asyncio.wait(self._background_tasks, timeout=1)
            elif self._message_queue.empty():
                break
            else:
                await asyncio.sleep(0)
        await super().stop()

    async def _process_next(self) -> None:
        # AutoGen tells the sender of a dropped message even if it was cancelled, and that would end the loop.
        with suppress(asyncio.InvalidStateError):
            await super()._process_next()


class _Settling(DefaultInterventionHandler):
    """AutoGen never marks a dropped message as done, so stop_when_idle() would wait for ever."""

    def __init__(self, gate: ToolGate, mark_done: Callable[[], None]) -> None:
        self._gate = gate
        self._mark_done = mark_done

    async def on_send(self, message: Any, *, message_context: MessageContext, recipient: AgentId) -> Any:
        return self._settle(
            await self._gate.on_send(message, message_context=message_context, recipient=recipient)
        )

    async def on_publish(self, message: Any, *, message_context: MessageContext) -> Any:
        return self._settle(await self._gate.on_publish(message, message_context=message_context))

    def _settle(self, outcome: Any) -> Any:
        if outcome is DropMessage:
            self._mark_done()
        return outcome
