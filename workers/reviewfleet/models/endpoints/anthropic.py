"""Anthropic's messages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import anthropic
import httpx2

from reviewfleet.calls import Completion, Prompt
from reviewfleet.config import ModelConfig
from reviewfleet.models.credentials import Keyring
from reviewfleet.models.endpoints import wire
from reviewfleet.models.endpoints.url import ModelUrl
from reviewfleet.models.faults import CallFailed, Cause

_MAX_TOKENS = 8192  # The protocol has no default.
_PROMPT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicEndpoint:
    negotiates = True
    takes_schema_with_tools = True

    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        self._config = config
        self._url = f"{address.url}/v1/messages"
        credentials = keyring.credentials
        limits = httpx2.Limits(max_connections=wire.MAX_CONNECTIONS, keepalive_expiry=wire.KEEPALIVE_SECONDS)
        self._client = anthropic.AsyncAnthropic(
            base_url=address.url,
            api_key=None if credentials.token else credentials.api_key or wire.NO_KEY,
            auth_token=credentials.token,
            max_retries=0,  # Retries inside the SDK would hide failures from the breaker.
            timeout=httpx2.Timeout(None, connect=wire.CONNECT_SECONDS),
            default_headers=address.headers,
            default_query=address.query,
            http_client=anthropic.DefaultAioHttpClient(limits=limits, follow_redirects=False),
        )

    async def send(self, prompt: Prompt, defaults: Mapping[str, Any]) -> Completion:
        body = wire.merged({"max_tokens": _MAX_TOKENS}, defaults, self._config.options)
        body |= {"model": self._config.model, "messages": _turns(prompt)}
        if system := "\n\n".join(m.content for m in prompt.messages if m.type == "SystemMessage"):
            body["system"] = system
        if prompt.tools:
            body["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in map(wire.function, prompt.tools)
            ]
        if prompt.schema is not None:
            form = {"type": "json_schema", "schema": dict(prompt.schema)}
            body["output_config"] = {**body.get("output_config", {}), "format": form}
        # `messages.create` no longer has a `temperature`, though older models still take one.
        response = await self._client.post(self._url, cast_to=httpx2.Response, content=wire.encode(body))
        return wire.read(response.content, _completion)

    async def close(self) -> None:
        await self._client.close()


def _turns(prompt: Prompt) -> list[wire.Json]:
    """Turns alternate, have no blank text, and end with the user's: the server rejects anything else."""
    turns: list[wire.Json] = []
    for role, block in _blocks(prompt):
        if block["type"] == "text" and not block["text"].strip():
            continue
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"].append(block)
    if not turns or turns[-1]["role"] != "user":
        turns.append({"role": "user", "content": [{"type": "text", "text": "Go on."}]})
    return turns


def _blocks(prompt: Prompt) -> Iterator[tuple[str, wire.Json]]:
    for message in prompt.messages:
        if message.type == "UserMessage":
            yield "user", {"type": "text", "text": wire.plain(message.content)}
        elif message.type == "FunctionExecutionResultMessage":
            for result in message.content:
                block = {"type": "tool_result", "tool_use_id": result.call_id, "content": result.content}
                yield "user", {**block, "is_error": bool(result.is_error)}
        elif message.type == "AssistantMessage":
            if isinstance(message.content, str):
                yield "assistant", {"type": "text", "text": message.content}
                continue
            yield "assistant", {"type": "text", "text": message.thought or ""}
            for call in message.content:
                given = wire.arguments_object(call.arguments)
                yield "assistant", {"type": "tool_use", "id": call.id, "name": call.name, "input": given}


def _completion(body: Any) -> Completion:
    blocks, stop, usage = body["content"], body.get("stop_reason"), body.get("usage") or {}
    if stop == "refusal":
        raise CallFailed(Cause.FILTERED, "the model declined to answer")
    return wire.completion(
        "".join(block["text"] for block in blocks if block["type"] == "text"),
        "".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
        (wire.tool_call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"),
        cut_off=stop in ("max_tokens", "model_context_window_exceeded"),
        tokens=(sum(usage.get(key) or 0 for key in _PROMPT_TOKENS), usage.get("output_tokens")),
    )
