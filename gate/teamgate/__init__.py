"""For any AutoGen program: a gate on tool calls, shared breakers, and a guard for descriptions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamgate.assistant import GatedAssistantAgent as GatedAssistantAgent
    from teamgate.breakers import BreakerOpen as BreakerOpen
    from teamgate.breakers import SharedBreakers as SharedBreakers
    from teamgate.circuit import BreakerSettings as BreakerSettings
    from teamgate.gate import ToolGate as ToolGate
    from teamgate.guard import AgentDescriptionGuard as AgentDescriptionGuard
    from teamgate.policy import Policy as Policy
    from teamgate.policy import PolicyError as PolicyError
    from teamgate.policy import Verdict as Verdict
    from teamgate.runtime import GatedRuntime as GatedRuntime
    from teamgate.workbench import GatedWorkbench as GatedWorkbench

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
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # On demand, so that reading a policy doesn't import AutoGen.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
