"""An AutoGen runtime with the gate attached, which stops cleanly."""

import asyncio
from typing import Self

from autogen_core import SingleThreadedAgentRuntime

from teamgate.gate import ToolGate

_CANCEL_ROUNDS = 10


class GatedRuntime(SingleThreadedAgentRuntime):
    """`async with` starts it, and on the way out cancels whatever still runs on it."""

    def __init__(self, gate: ToolGate) -> None:
        super().__init__(intervention_handlers=[gate])
        self.gate = gate

    async def __aenter__(self) -> Self:
        self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        # stop() alone leaves turns running, and they then fail on the queue that it replaced.
        for _round in range(_CANCEL_ROUNDS):
            if not self._background_tasks:
                break
            for task in self._background_tasks:
                task.cancel()
            await asyncio.wait(self._background_tasks, timeout=1)
        if self._run_context is not None:
            await self.stop()
