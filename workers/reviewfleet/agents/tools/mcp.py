"""An MCP server's process, shared by all reviews, and started again when it stops answering."""

import asyncio
import atexit
import logging
import os
from typing import Any

from autogen_core.tools import ToolResult, ToolSchema
from autogen_ext.tools.mcp import McpWorkbench, StdioServerParams

from reviewfleet.config import Config, config_path
from reviewfleet.errors import ConfigError
from teamgate.documents import unknown

logging.getLogger("autogen_ext.tools.mcp._actor").disabled = True  # Tracebacks of failures that we report.


class McpServer(McpWorkbench):
    _actor: Any
    _check: asyncio.Task[None] | None = None

    def __init__(self, name: str, config: Config) -> None:
        self._label, self._timeout = f"mcp_servers.{name}", config.tool_timeout
        self._config = server = config.mcp_servers[name]
        self.schemas: dict[str, ToolSchema] = {}
        for variable in set(server.env).difference(os.environ):
            raise ConfigError(f"{self._label}.env: the variable {variable} is not set")
        params = StdioServerParams(command=server.command, args=list(server.args))
        params.env = {variable: os.environ[variable] for variable in server.env}
        params.cwd = path.absolute().parent if (path := config_path()) else None
        params.read_timeout_seconds = server.start_timeout + self._timeout  # Our own limits come first.
        super().__init__(params)

    async def start(self) -> None:
        await super().start()
        atexit.unregister(self._actor._sync_shutdown)  # It would wait for ever, on another loop.
        try:
            async with asyncio.timeout(self._config.start_timeout):
                listed = await (await self._actor.call("list_tools"))  # list_tools() drops a schema's $defs.
        except Exception as error:
            cause = self._format_errors(error).strip() or "no answer within start_timeout"
            raise ConfigError(f"{self._label}: can't start {self._config.command}: {cause}") from None
        for tool in listed.tools:
            name, about = tool.name, tool.description or ""
            self.schemas[name] = ToolSchema(name=name, description=about, parameters=tool.inputSchema)
        for name in set(self._config.tools).difference(self.schemas):
            raise ConfigError(f"{self._label}.tools: {unknown('tool', name, self.schemas)}")

    async def call_tool(self, *args: Any, **kwargs: Any) -> ToolResult:
        if not self._check or self._check.done():
            self._check = asyncio.create_task(self._restart_if_silent())
        await asyncio.shield(self._check)  # Unshielded, one cancelled caller would end the session for all.
        return await asyncio.shield(super().call_tool(*args, **kwargs))

    async def stop(self) -> None:
        if self._check and self._check is not asyncio.current_task():
            self._check.cancel()
        # The workbench's stop() would wait for a server that is starting. A second cancellation kills it.
        while self._actor and (session := self._actor._actor_task) and session.cancel():
            await asyncio.wait([session], timeout=5)
        self._actor = None

    async def _restart_if_silent(self) -> None:
        try:
            await asyncio.wait_for(self.list_tools(), self._timeout)
        except Exception:
            logging.getLogger(__name__).warning("%s doesn't answer; starting it again", self._label)
            await self.stop()
            await self.start()
