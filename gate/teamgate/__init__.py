"""Gate the tool calls of any AutoGen program."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamgate.assistant import GatedAssistantAgent
    from teamgate.gate import ToolGate
    from teamgate.policy import Policy, PolicyError, Verdict
    from teamgate.runtime import GatedRuntime
    from teamgate.workbench import GatedWorkbench

__all__ = [
    "GatedAssistantAgent",
    "GatedRuntime",
    "GatedWorkbench",
    "Policy",
    "PolicyError",
    "ToolGate",
    "Verdict",
]

_HOMES = {
    "GatedAssistantAgent": "assistant",
    "GatedRuntime": "runtime",
    "GatedWorkbench": "workbench",
    "Policy": "policy",
    "PolicyError": "policy",
    "ToolGate": "gate",
    "Verdict": "policy",
}


def __getattr__(name: str) -> Any:
    # On demand, so that reading a policy doesn't import AutoGen.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
