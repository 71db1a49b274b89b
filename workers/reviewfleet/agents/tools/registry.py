"""The tools and the policy that an operator gives every review. No manifest can add to them."""

import asyncio
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from autogen_core.tools import BaseTool

from reviewfleet.agents.assets import bundled_folder
from reviewfleet.agents.tools.builtin import BUILTIN_TOOLS, BuiltinTools
from reviewfleet.config import Config, import_named
from reviewfleet.errors import ConfigError
from teamgate.documents import unknown
from teamgate.policy import Policy
from teamgate.workbench import as_tool

if TYPE_CHECKING:
    from reviewfleet.agents.tools.mcp import McpServer

TRANSFER_PREFIX = "transfer_to_"


class ToolRegistry:
    def __init__(self, config: Config) -> None:
        _check_names(config)
        self.policy = config.policy or Policy.from_file(bundled_folder() / "policy" / "default.yml")
        self.has_own_policy = config.policy is not None
        self.tool_timeout = config.tool_timeout
        self.tools = {name: _load_tool(name, reference) for name, reference in config.tools.items()}
        self.servers: dict[str, McpServer] = {}  # By the name of each tool taken from them.
        for name, server in config.mcp_servers.items():
            self.servers |= dict.fromkeys(server.tools, _load_server(name, config))

    async def start(self) -> None:
        try:
            for server in dict.fromkeys(self.servers.values()):
                await server.start()
            self._check_argument_names()
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        await asyncio.gather(*(server.stop() for server in set(self.servers.values())))

    def _check_argument_names(self) -> None:
        """A deny rule about a misspelt argument would never apply."""
        tools = {name: as_tool(getattr(BuiltinTools({}), name)) for name in BUILTIN_TOOLS} | self.tools
        schemas = [tool.schema for tool in tools.values()]
        schemas += [server.schemas[name] for name, server in self.servers.items()]
        for number, rule in enumerate(self.policy.rules, 1):
            meant = [tool for tool in schemas if any(fnmatchcase(tool["name"], each) for each in rule.tool)]
            known = [name for tool in meant for name in tool["parameters"].get("properties", ())]
            for argument in rule.when.keys() - {"instructions", *known} if meant else ():
                raise ConfigError(
                    f"policy, {rule.name or f'rule {number}'}: {unknown('argument', argument, known)}"
                )


def _check_names(config: Config) -> None:
    owners = dict.fromkeys(BUILTIN_TOOLS, "a built-in tool")
    servers = {f"mcp_servers.{name}.tools": server.tools for name, server in config.mcp_servers.items()}
    for setting, names in {"tools": tuple(config.tools), **servers}.items():
        for name in names:
            if owner := "a handoff" if name.startswith(TRANSFER_PREFIX) else owners.get(name):
                raise ConfigError(f"{setting}.{name}: that name is taken by {owner}")
            owners[name] = f"{setting}.{name}"


def _load_server(name: str, config: Config) -> "McpServer":
    try:
        from reviewfleet.agents.tools.mcp import McpServer
    except ImportError:
        raise ConfigError("mcp_servers needs an extra: pip install 'reviewfleet[mcp]'") from None
    return McpServer(name, config)


def _load_tool(name: str, reference: str) -> BaseTool[Any, Any]:
    function = import_named(reference, f"tools.{name}")
    try:
        tool = as_tool(function, name)
        if tool.schema["name"] != name:
            raise ValueError(f"it calls itself {tool.name!r}")
    except Exception as error:
        raise ConfigError(
            f"tools.{name}: {reference} is not a function with typed arguments: {error}"
        ) from None
    return tool
