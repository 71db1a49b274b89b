"""A model call in the words of OpenTelemetry's GenAI conventions."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from autogen_core.models import AssistantMessage, FunctionExecutionResultMessage, LLMMessage, SystemMessage

from reviewfleet.config import ModelConfig
from reviewfleet.fleet.tracing.provider import wants_content
from reviewfleet.fleet.tracing.spans import content
from reviewfleet.models.calls import Completion, Prompt

_PROVIDERS = {"azure": "azure.ai.openai", None: "custom"}  # The others have the same name there.
_PORTS = {"https": 443, "http": 80, "": 11434}  # Only Ollama's URL may lack a scheme.


def describe_call(
    chain: Sequence[ModelConfig], prompt: Prompt, reply: Completion | None
) -> tuple[str, dict[str, Any]]:
    """The span's name and attributes. `chain` is the model that was asked for, then its fallbacks."""
    stand_ins = [each for each in chain[1:] if reply and reply.fallback_for and each.label == reply.model]
    model = (stand_ins or chain)[0]
    name = model.model or model.label
    attributes: dict[str, Any] = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": _PROVIDERS.get(model.provider, model.provider),
        "gen_ai.request.model": name,
        "gen_ai.output.type": "json" if prompt.schema else None,
    }
    if url := model.public_url:
        server = urlsplit(url if "//" in url else f"//{url}")
        attributes |= {"server.address": server.hostname, "server.port": server.port or _PORTS[server.scheme]}
    if reply:
        attributes |= {
            "gen_ai.response.finish_reasons": [_finish_reason(reply)],
            "gen_ai.usage.input_tokens": reply.prompt_tokens,
            "gen_ai.usage.output_tokens": reply.completion_tokens,
            "gen_ai.usage.cache_read.input_tokens": reply.cached_tokens,
            "gen_ai.usage.cache_write.input_tokens": reply.cache_write_tokens,
            "reviewfleet.provider_seconds": reply.seconds,
            "reviewfleet.fallback_for": reply.fallback_for,
            "reviewfleet.batch_api": reply.batched,
        }
    if wants_content():
        attributes |= _conversation(prompt, reply)
    return f"chat {name}", {key: value for key, value in attributes.items() if value}


def _finish_reason(reply: Completion) -> str:
    return "length" if reply.cut_off else "tool_call" if reply.tool_calls else "stop"


def _conversation(prompt: Prompt, reply: Completion | None) -> dict[str, str]:
    sides = {"gen_ai.input.messages": [_message(message) for message in prompt.messages]}
    if reply:
        parts = list(_parts(reply.text, reply.tool_calls))
        sides["gen_ai.output.messages"] = [
            {"role": "assistant", "parts": parts, "finish_reason": _finish_reason(reply)}
        ]
    return content({name: json.dumps(messages, ensure_ascii=False) for name, messages in sides.items()})


def _message(message: LLMMessage) -> dict[str, Any]:
    if isinstance(message, FunctionExecutionResultMessage):
        results = [
            {"type": "tool_call_response", "id": each.call_id, "response": each.content}
            for each in message.content
        ]
        return {"role": "tool", "parts": results}
    if not isinstance(message, AssistantMessage):
        role = "system" if isinstance(message, SystemMessage) else "user"
        return {"role": role, "parts": list(_parts(str(message.content)))}
    if isinstance(message.content, str):
        return {"role": "assistant", "parts": list(_parts(message.content))}
    return {"role": "assistant", "parts": list(_parts(message.thought, message.content))}


def _parts(text: str | None, calls: Sequence[Any] = ()) -> Iterator[dict[str, str]]:
    if text:
        yield {"type": "text", "content": text}
    for call in calls:
        yield {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}
