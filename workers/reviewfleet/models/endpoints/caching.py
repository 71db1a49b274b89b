"""Marks the fixed part of a prompt for the provider's cache. Only the makers' own hosts are sent a mark."""

import json
import re

from reviewfleet.config import ModelConfig
from reviewfleet.models.calls import CHARACTERS_PER_TOKEN
from reviewfleet.models.endpoints.wire import Json

MIN_TOKENS = 1024  # No model caches less. One that needs more ignores the mark, and charges nothing for it.
_PAID_WRITES_FROM = (5, 6)  # Earlier GPT models cache by themselves, for nothing.


def for_anthropic(body: Json, host: str) -> Json:
    system = body.get("system")
    if host != "api.anthropic.com" or not isinstance(system, str) or not _is_long(system, body):
        return body
    return body | {"system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]}


def for_openai(body: Json, host: str) -> Json:
    """Left alone, a model with paid writes would write every record to the cache, and never read it."""
    if host != "api.openai.com" or not _has_paid_writes(body["model"]):
        return body
    if "prompt_cache_options" in body:  # The operator has decided.
        return body
    first, *rest = body["messages"]
    if first["role"] == "system" and _is_long(first["content"], body):
        block = {"type": "text", "text": first["content"], "prompt_cache_breakpoint": {"mode": "explicit"}}
        first = first | {"content": [block]}
    return body | {"messages": [first, *rest], "prompt_cache_options": {"mode": "explicit"}}


def for_azure(config: ModelConfig) -> Json:
    """The option that turns paid writes off. Only trying tells whether a deployment takes it."""
    # With no `deployment`, the model's name is whatever its owner called the deployment.
    if config.deployment and _has_paid_writes(str(config.model)) is False:
        return {}
    return {"prompt_cache_options": {"mode": "explicit"}}


def _has_paid_writes(model: str) -> bool | None:
    """None if the name doesn't tell."""
    version = re.match(r"gpt-(\d)(?:\.(\d+))?", model)  # Azure writes 3.5 as 35.
    return (int(version[1]), int(version[2] or 0)) >= _PAID_WRITES_FROM if version else None


def _is_long(system: str, body: Json) -> bool:
    tools = len(json.dumps(body["tools"])) if body.get("tools") else 0  # They come before the system message.
    return len(system) + tools >= MIN_TOKENS * CHARACTERS_PER_TOKEN
