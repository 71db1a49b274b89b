"""Plain functions as tools that never block the event loop."""

import asyncio
import inspect
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from autogen_core import CancellationToken
from autogen_core.tools import BaseTool, FunctionTool
from pydantic import BaseModel

ToolLike = BaseTool[Any, Any] | Callable[..., Any]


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
