"""OpenAI's chat completions: OpenAI itself, Azure OpenAI, and every compatible server."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

import httpx2
import openai

from reviewfleet.calls import Completion, Prompt
from reviewfleet.config import ModelConfig
from reviewfleet.models.credentials import Keyring
from reviewfleet.models.endpoints import wire
from reviewfleet.models.endpoints.url import ModelUrl
from reviewfleet.models.faults import CallFailed, Cause

_AZURE_API_VERSION = "2024-10-21"  # The first stable one with structured output.


class OpenAIEndpoint:
    negotiates = True

    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        self.takes_schema_with_tools = config.provider == "azure" or address.host == "api.openai.com"
        self._config = config
        self._client = _client(config, address, keyring)
        self._url = str(self._client.base_url.join("chat/completions"))  # Joined once, not at every call.

    async def send(self, prompt: Prompt, defaults: Mapping[str, Any]) -> Completion:
        body = wire.merged(defaults, self._config.options)
        body |= {"model": self._config.model, "messages": list(_messages(prompt))}
        if prompt.tools:
            body["tools"] = [{"type": "function", "function": wire.function(tool)} for tool in prompt.tools]
        if prompt.schema is not None:
            body["response_format"] = wire.response_format(prompt.schema)
        # `chat.completions.create` spends a third of a call's CPU on walking and rebuilding typed objects.
        response = await self._client.post(self._url, cast_to=httpx2.Response, content=wire.encode(body))
        return wire.read(response.content, _completion)

    async def close(self) -> None:
        await self._client.close()


def _client(config: ModelConfig, address: ModelUrl, keyring: Keyring) -> openai.AsyncOpenAI:
    credentials = keyring.credentials
    limits = httpx2.Limits(max_connections=wire.MAX_CONNECTIONS, keepalive_expiry=wire.KEEPALIVE_SECONDS)
    shared: dict[str, Any] = {
        "max_retries": 0,  # Retries inside the SDK would hide failures from the breaker.
        "timeout": httpx2.Timeout(None, connect=wire.CONNECT_SECONDS),
        "default_headers": address.headers,
        "default_query": address.query,
        "http_client": openai.DefaultAioHttpClient(limits=limits, follow_redirects=False),
    }
    if config.provider != "azure":
        key = credentials.api_key or credentials.token or wire.NO_KEY
        return openai.AsyncOpenAI(base_url=address.url, api_key=key, **shared)
    version = config.api_version or address.query.get("api-version") or os.environ.get("OPENAI_API_VERSION")
    return openai.AsyncAzureOpenAI(
        azure_endpoint=address.url,
        azure_deployment=config.deployment or config.model,
        api_version=version or _AZURE_API_VERSION,
        api_key=credentials.api_key,
        azure_ad_token=credentials.token,
        azure_ad_token_provider=keyring.fetch_token if credentials.token_provider else None,
        **shared,
    )


def _messages(prompt: Prompt) -> Iterator[wire.Json]:
    for message in prompt.messages:
        if message.type == "SystemMessage":
            yield {"role": "system", "content": message.content}
        elif message.type == "UserMessage":
            yield {"role": "user", "content": wire.plain(message.content)}
        elif message.type == "FunctionExecutionResultMessage":
            for result in message.content:
                yield {"role": "tool", "tool_call_id": result.call_id, "content": result.content}
        elif isinstance(message.content, str):
            yield {"role": "assistant", "content": message.content}
        else:
            calls = [
                {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
                for c in message.content
            ]
            yield {"role": "assistant", "content": message.thought, "tool_calls": calls}


def _completion(body: Any) -> Completion:
    choice = body["choices"][0]
    finish = choice.get("finish_reason")
    if finish == "content_filter":
        raise CallFailed(Cause.FILTERED, "its content filter stopped the reply")
    if finish == "error":  # Gateways report an upstream failure in a 200.
        raise CallFailed(Cause.SERVER, str(choice.get("error") or "the reply ended in an error"))
    message, usage = choice["message"], body.get("usage") or {}
    if message.get("refusal"):
        raise CallFailed(Cause.FILTERED, str(message["refusal"]))
    text = message.get("content")
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    return wire.completion(
        text,
        message.get("reasoning_content") or message.get("reasoning"),
        (
            wire.tool_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
            for call in message.get("tool_calls") or ()
        ),
        cut_off=finish == "length",
        tokens=(usage.get("prompt_tokens"), usage.get("completion_tokens")),
    )
