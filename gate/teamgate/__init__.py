"""For any AutoGen program: a gate on tool calls, shared breakers, and a guard for descriptions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamgate.assistant import GatedAssistantAgent
    from teamgate.breakers import BreakerOpen, SharedBreakers
    from teamgate.circuit import BreakerSettings
    from teamgate.gate import ToolGate
    from teamgate.guard import AgentDescriptionGuard
    from teamgate.policy import Policy, PolicyError, Verdict
    from teamgate.runtime import GatedRuntime
    from teamgate.workbench import GatedWorkbench

__all__ = [
    "AgentDescriptionGuard",
    "BreakerOpen",
    "BreakerSettings",
    "GatedAssistantAgent",
    "GatedRuntime",
    "GatedWorkbench",
    "Policy",
    "PolicyError",
    "SharedBreakers",
    "ToolGate",
    "Verdict",
]

_HOMES = {
    "AgentDescriptionGuard": "guard",
    "BreakerOpen": "breakers",
    "BreakerSettings": "circuit",
    "SharedBreakers": "breakers",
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
