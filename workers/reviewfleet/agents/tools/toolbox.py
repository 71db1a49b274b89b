"""One turn's tools and handoffs. They run only behind the gate."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from autogen_core import CancellationToken, FunctionCall
from autogen_core.models import FunctionExecutionResult
from autogen_core.tools import StaticWorkbench, TextResultContent, ToolResult, ToolSchema

from reviewfleet.agents.manifest import Agent
from reviewfleet.agents.state import Review
from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS, BuiltinTools
from reviewfleet.agents.tools.fetch import FETCH
from reviewfleet.agents.tools.registry import TRANSFER_PREFIX
from reviewfleet.agents.trail import Step
from reviewfleet.errors import ConfigError
from reviewfleet.models.calls import ToolCall
from teamgate import GatedWorkbench
from teamgate.workbench import as_tool

MAX_RESULT = 20_000
_INSTRUCTIONS = {
    "type": "string",
    "description": "What they should check first, and why. Leave out if nothing.",
}


@dataclass(frozen=True)
class Transfer:
    target: Agent
    instructions: str | None


class Toolbox(StaticWorkbench):
    def __init__(self, review: Review, agent: Agent, targets: Mapping[str, str]) -> None:
        servers = review.registry.servers
        names = review.tools_of(agent)
        # Building a tool costs as much as a model call does, so a built-in one is built only when it is called.
        self._builtin = [name for name in names if name in BUILTIN_TOOLS]
        tools = dict(review.registry.tools)
        if review.pages and FETCH in names:
            tools[FETCH] = as_tool(review.pages.fetch, FETCH)
        super().__init__([tools[name] for name in names if name not in (*servers, *self._builtin)])
        self._served = {name: servers[name].schemas[name] for name in agent.tools if name in servers}
        self.transfer: Transfer | None = None
        self.denied: set[str] = set()
        self._review = review
        self._agent = agent
        self._targets = {f"{TRANSFER_PREFIX}{name}": review.manifest.agent(name) for name in targets}
        self._descriptions = targets
        self._gated = GatedWorkbench(review.runtime, agent.name, self, timeout=None)

    async def run(self, step: str, call: ToolCall) -> FunctionExecutionResult:
        """Send a model's call through the gate. A replay is judged again, but its tool doesn't run again."""
        arguments = call.arguments.strip() or "{}"  # Some servers send nothing for a call with no arguments.
        result = await self._gated.send(FunctionCall(step, arguments, call.name))
        if result.is_error and call.name in self._targets:
            self.denied.add(self._targets[call.name].name)
        return FunctionExecutionResult(
            content=result.to_text(), name=call.name, call_id=call.id, is_error=result.is_error
        )

    async def list_tools(self) -> list[ToolSchema]:
        handoffs: list[ToolSchema] = [
            {
                "name": name,
                "description": f"Pass control to {target.name}. {self._descriptions[target.name]}",
                "parameters": {
                    "type": "object",
                    "properties": {"instructions": _INSTRUCTIONS},
                    "required": [],
                },
            }
            for name, target in self._targets.items()
        ]
        own = [*map(builtin_schema, self._builtin), *await super().list_tools(), *self._served.values()]
        return own if self.transfer else own + handoffs

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> ToolResult:
        if name in self._targets:
            text, failed = self._hand_off(self._targets[name], (arguments or {}).get("instructions"))
        else:
            text, failed = await self._review.services.remember(
                str(call_id), lambda: self._run_watched(name, arguments), about=(name, arguments)
            )
            self._review.trail.tool_result(self._agent.name, name, text, failed=failed)
        return ToolResult(name=name, result=[TextResultContent(content=text)], is_error=failed)

    async def _run_watched(self, name: str, arguments: Mapping[str, Any] | None) -> tuple[str, bool]:
        run = Step("tool", self._agent.name, name, arguments)
        with self._review.trail.during(run):
            result = run.result = await self._run_body(name, arguments)
        return result

    async def _run_body(self, name: str, arguments: Mapping[str, Any] | None) -> tuple[str, bool]:
        # Timed here rather than by the gate's workbench, so that a timeout is journalled like any result.
        seconds = self._review.registry.tool_timeout
        call = self._review.registry.servers[name].call_tool if name in self._served else super().call_tool
        if name in self._builtin:
            call = StaticWorkbench([as_tool(getattr(self._review.builtin_tools(), name), name)]).call_tool
        try:
            result = await asyncio.wait_for(call(name, arguments), seconds)
        except TimeoutError:
            return f"The call took longer than its limit of {seconds:g} s.", True
        except ConfigError as error:  # An MCP server has died, and can't be started again.
            return str(error), True
        text = result.to_text().encode(errors="replace").decode()
        cut = f"… (cut from {len(text):,} characters)" if len(text) > MAX_RESULT else ""
        return text[:MAX_RESULT] + cut, result.is_error

    def _hand_off(self, target: Agent, instructions: object) -> tuple[str, bool]:
        if not isinstance(instructions, str | None):
            return "instructions must be text, or left out.", True
        self.transfer = Transfer(target, instructions)
        return f"{target.name} goes next.", False


@cache
def builtin_schema(name: str) -> ToolSchema:
    return as_tool(getattr(BuiltinTools({}), name), name).schema
