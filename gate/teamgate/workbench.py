"""A workbench whose calls travel through the runtime, where the gate sees them.

An AssistantAgent calls its tools in-process, so an intervention handler alone sees none of them.
"""

import asyncio
import inspect
import json
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from autogen_core import AgentId, BaseAgent, CancellationToken, FunctionCall, MessageContext
from autogen_core.exceptions import MessageDroppedException
from autogen_core.tools import (
    BaseTool,
    FunctionTool,
    StaticWorkbench,
    TextResultContent,
    ToolResult,
    ToolSchema,
    Workbench,
)
from pydantic import BaseModel

from teamgate.runtime import GatedRuntime

ToolLike = BaseTool[Any, Any] | Callable[..., Any]


class GatedWorkbench(Workbench):
    """One agent's tools: functions, AutoGen tools and other workbenches, in any mix.

    A call never raises, since that would hang an AssistantAgent. A denial, a failure or a timeout
    comes back as an error result that tells the model why.
    """

    def __init__(
        self,
        runtime: GatedRuntime,
        agent: str,
        tools: Sequence[ToolLike | Workbench] | Workbench,
        *,
        timeout: float | None = 30,
    ) -> None:
        if not isinstance(runtime, GatedRuntime):
            raise TypeError("GatedWorkbench needs a GatedRuntime; on any other, its calls might go unjudged")
        given = [tools] if isinstance(tools, Workbench) else tools
        plain = [as_tool(tool) for tool in given if not isinstance(tool, Workbench)]
        self._inner = [StaticWorkbench(plain), *(tool for tool in given if isinstance(tool, Workbench))]
        self._runtime = runtime
        self._agent = agent
        self._host = AgentId("teamgate.tools", uuid.uuid4().hex)
        self._timeout = timeout
        self._registered = False

    async def list_tools(self) -> list[ToolSchema]:
        return [tool for workbench in self._inner for tool in await workbench.list_tools()]

    async def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        cancellation_token: CancellationToken | None = None,
        call_id: str | None = None,
    ) -> ToolResult:
        try:
            text = json.dumps({} if arguments is None else arguments, default=dict)
        except (TypeError, ValueError):
            text = repr(arguments)  # Which the gate denies, and records.
        return await self.send(FunctionCall(call_id or "", text, name), cancellation_token)

    async def send(
        self, call: FunctionCall, cancellation_token: CancellationToken | None = None
    ) -> ToolResult:
        """Make a call as the model wrote it, even if its tool or its arguments make no sense."""
        try:
            return await self._send(call, cancellation_token)
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return _error(call, "The call was cancelled.")
        except Exception as error:
            return _error(call, f"The call failed: {error}")

    async def _send(self, call: FunctionCall, token: CancellationToken | None) -> ToolResult:
        offered = {tool["name"] for tool in await self.list_tools()}
        if not self._runtime.is_running:
            raise RuntimeError("the runtime is not running")
        if not self._registered:
            self._registered = True
            await self._runtime.register_agent_instance(_ToolHost(self._inner, self._timeout), self._host)
        message_id = uuid.uuid4().hex
        with self._runtime.gate._pending_call(message_id, self._agent, offered) as pending:
            try:
                result: ToolResult = await self._runtime.send_message(
                    call, self._host, cancellation_token=token, message_id=message_id
                )
            except MessageDroppedException:
                reason = pending.verdict.reason if pending.verdict else "it was dropped"
                return _error(
                    call, f"The call to {call.name} was denied: {reason.rstrip('.')}. Go on without it."
                )
        return result

    async def start(self) -> None:
        for workbench in self._inner:
            await workbench.start()

    async def stop(self) -> None:
        for workbench in self._inner:
            await workbench.stop()

    async def reset(self) -> None:
        for workbench in self._inner:
            await workbench.reset()

    async def save_state(self) -> Mapping[str, Any]:
        return {"workbenches": [await workbench.save_state() for workbench in self._inner]}

    async def load_state(self, state: Mapping[str, Any]) -> None:
        for workbench, saved in zip(self._inner, state["workbenches"], strict=True):
            await workbench.load_state(saved)


class _ToolHost(BaseAgent):
    """The only place where a tool's body runs: behind the gate, as a message's recipient."""

    def __init__(self, workbenches: Sequence[Workbench], timeout: float | None) -> None:
        super().__init__("Runs the tool calls that the gate lets through.")
        self._workbenches = workbenches
        self._timeout = timeout

    async def on_message_impl(self, message: Any, ctx: MessageContext) -> object:
        if not isinstance(message, FunctionCall) or ctx.cancellation_token.is_cancelled():
            return message  # Its sender has stopped waiting.
        limit = asyncio.timeout(self._timeout)
        try:
            async with limit:
                return await self._run(message, ctx.cancellation_token)
        except Exception as error:
            late = f"The call took longer than its limit of {self._timeout} s."
            return _error(message, late if limit.expired() else f"The call failed: {error}")

    async def _run(self, call: FunctionCall, token: CancellationToken) -> ToolResult:
        for workbench in self._workbenches:
            if any(tool["name"] == call.name for tool in await workbench.list_tools()):
                return await workbench.call_tool(call.name, json.loads(call.arguments), token, call.id)
        return _error(call, f"There is no tool named {call.name}.")


def _error(call: FunctionCall, text: str) -> ToolResult:
    return ToolResult(name=call.name, result=[TextResultContent(content=text)], is_error=True)


def as_tool(function: ToolLike, name: str | None = None) -> BaseTool[Any, Any]:
    if isinstance(function, BaseTool):
        return function
    return _Function(function, name)


class _Function(FunctionTool):
    def __init__(self, function: Callable[..., Any], name: str | None) -> None:
        super().__init__(function, description=inspect.getdoc(function) or "", name=name)
        self._function = function
        self._takes_token = "cancellation_token" in inspect.signature(function).parameters

    def return_value_as_string(self, value: Any) -> str:
        if isinstance(value, dict | list):  # AutoGen would give Python's repr.
            return json.dumps(value, ensure_ascii=False, default=str)
        return super().return_value_as_string(value)

    async def run(self, args: BaseModel, cancellation_token: CancellationToken) -> Any:
        if inspect.iscoroutinefunction(self._function):
            try:
                return await super().run(args, cancellation_token)
            except SystemExit as error:  # Let through, it would stop the event loop.
                raise RuntimeError(f"SystemExit: {error}") from None
        # A thread for each call: stuck calls would fill a shared pool, and hold up the process's exit.
        arguments = dict(args) | ({"cancellation_token": cancellation_token} if self._takes_token else {})
        outcome: Future[Any] = Future()

        def call() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(self._function(**arguments))
                except BaseException as error:  # SystemExit and StopIteration can't cross into a loop.
                    outcome.set_exception(RuntimeError(f"{type(error).__name__}: {error}"))

        threading.Thread(target=call, name=f"tool-{self.name}", daemon=True).start()
        return await asyncio.wrap_future(outcome)
