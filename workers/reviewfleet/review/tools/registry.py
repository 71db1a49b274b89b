"""The tools and the policy that an operator gives every review. No manifest can add to them."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from autogen_core.tools import BaseTool

from reviewfleet.config import Config, import_named
from reviewfleet.errors import ConfigError
from reviewfleet.review.assets import bundled_folder
from reviewfleet.review.tools.builtin import BUILTIN_TOOLS, BuiltinTools
from teamgate.documents import unknown
from teamgate.functions import as_tool
from teamgate.policy import Policy

TRANSFER_PREFIX = "transfer_to_"


@dataclass(frozen=True)
class ToolRegistry:
    policy: Policy
    tools: dict[str, BaseTool[Any, Any]] = field(default_factory=dict)
    tool_timeout: float = 30

    @classmethod
    def of(cls, config: Config) -> "ToolRegistry":
        tools = {name: _load_tool(name, reference) for name, reference in config.tools.items()}
        if config.policy:
            _check_argument_names(config.policy, tools)
        return cls(config.policy or _bundled_policy(), tools, config.tool_timeout)


@cache
def _bundled_policy() -> Policy:
    return Policy.from_file(bundled_folder() / "policy" / "default.yml")


def _load_tool(name: str, reference: str) -> BaseTool[Any, Any]:
    if name in BUILTIN_TOOLS or name.startswith(TRANSFER_PREFIX):
        raise ConfigError(f"tools.{name}: that name is taken by a built-in tool or a handoff")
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


def _check_argument_names(policy: Policy, tools: dict[str, BaseTool[Any, Any]]) -> None:
    """A deny rule about a misspelt argument would never apply."""
    everything = {name: as_tool(getattr(BuiltinTools({}), name)) for name in BUILTIN_TOOLS} | tools
    for number, rule in enumerate(policy.rules, 1):
        meant = [
            tool for name, tool in everything.items() if any(fnmatchcase(name, each) for each in rule.tool)
        ]
        known = ["instructions", *(argument for tool in meant for argument in tool.args_type().model_fields)]
        for argument in rule.when.keys() - known if meant else ():
            raise ConfigError(
                f"policy, {rule.name or f'rule {number}'}: {unknown('argument', argument, known[1:])}"
            )
