"""autogen-ext's Ollama client."""

import json
import os
from dataclasses import replace
from typing import Any

import httpx
import ollama
from autogen_ext.models.ollama._ollama_client import BaseOllamaChatCompletionClient

from reviewfleet.config import ModelConfig
from reviewfleet.models.calls import Prompt
from reviewfleet.models.credentials import Keyring
from reviewfleet.models.endpoints import wire
from reviewfleet.models.endpoints.adapter import ANY_MODEL, ClientEndpoint, left_out
from reviewfleet.models.endpoints.url import ModelUrl
from reviewfleet.models.endpoints.wire import NO_KEY
from reviewfleet.models.faults import CallFailed, Cause, from_response
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.usage import tokens_in

_BESIDE_OPTIONS = ("think", "keep_alive")
_SMALLEST_WINDOW = 16_384
_REPLY_TOKENS = 4096
_WINDOW_ADVICE = "Shorten the record, or raise `num_ctx` in the model's `options`."


class ProviderEndpoint(ClientEndpoint):
    negotiates = True
    takes_schema_with_tools = False
    reply_limit = ReplyLimit("num_predict")

    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        key = keyring.credentials.api_key or keyring.credentials.token
        key = key or (NO_KEY if "OLLAMA_API_KEY" in os.environ else None)
        self._sdk: Any = _Sdk(  # Left to itself, autogen-ext passes on only the host.
            address.url,
            headers=address.headers or ({"Authorization": f"Bearer {key}"} if key else {}),
            params=address.query,
            follow_redirects=False,
            event_hooks={"response": [wire.limit_body]},
            timeout=httpx.Timeout(None, connect=wire.CONNECT_SECONDS),
            # httpx's pool takes quadratic time in its idle connections, so it keeps none.
            limits=httpx.Limits(max_connections=wire.MAX_CONNECTIONS, max_keepalive_connections=0),
        )
        # Not each call's own `num_predict`: a budget changes that, and a new window reloads the model.
        configured = config.options | config.options.get("options", {})
        self._sdk.reply_tokens = max(int(configured.get("num_predict") or 0), _REPLY_TOKENS)
        super().__init__(
            _Client(self._sdk, create_args={"model": config.model}, model_info=ANY_MODEL), config
        )

    async def close(self) -> None:
        await self._sdk.close()  # autogen-ext's `close` does nothing.

    def _create_args(self, prompt: Prompt, options: wire.Json) -> wire.Json:
        options = dict(options)
        nested = options.pop("options", {})  # As the SDK takes them, they work too.
        options |= nested | {key: options[key] for key in ("num_predict",) if key in options}
        beside = {key: options.pop(key) for key in _BESIDE_OPTIONS if key in options}
        return {**beside, "options": wire.without_nulls(options), "format": prompt.schema}


class _Client(BaseOllamaChatCompletionClient):
    def _process_create_args(self, messages: Any, tools: Any, *others: Any, **named: Any) -> Any:
        request: Any = super()._process_create_args(list(map(_parsable, messages)), [], *others, **named)
        # It would cut each parameter down to a type and a description.
        request.tools = [{"type": "function", "function": tool} for tool in tools]
        # It leaves out what was said beside a call, and which tool a result is from.
        parts = (
            p for m in messages for p in (m.content if m.type == "FunctionExecutionResultMessage" else [m])
        )
        for part, sent in zip(parts, request.messages, strict=True):
            sent.content = part.thought if sent.tool_calls else sent.content
            sent.tool_name = part.name if sent.role == "tool" else None
        return request


class _Sdk(ollama.AsyncClient):
    reply_tokens: int

    async def chat(self, *, messages: Any, **body: Any) -> Any:  # type: ignore[override]
        body["messages"] = [message.model_dump(exclude_none=True) for message in messages]
        window = _window([body["messages"], body["tools"]], body.setdefault("options", {}), self.reply_tokens)
        body["options"]["num_ctx"] = window
        # By default Ollama drops what doesn't fit and answers 200. The SDK's `chat` can't turn that off.
        content = wire.encode({**body, "truncate": False, "shift": False})
        response = await self._client.post("/api/chat", content=content)
        if not response.is_success:  # The SDK's own error leaves out Retry-After.
            raise from_response(response.status_code, response.text, response.headers)
        reply = wire.read(response, lambda fields: ollama.ChatResponse(**fields | {"model": body["model"]}))
        if (reply.prompt_eval_count or 0) >= window:  # Servers before 0.12.6 ignore `truncate`.
            filled, billed = f"it filled all {window} tokens", tokens_in(dict(reply))
            raise CallFailed(Cause.TOO_LONG, filled, advice=_WINDOW_ADVICE, billed=billed)
        # autogen-ext misses a reply that was cut off, drops reasoning, and gives all calls one id.
        left_out.get().update(
            finish="length" if reply.done is False else reply.done_reason,
            reasoning=reply.message.thinking,
            calls=[
                wire.tool_call(None, **call.function.model_dump()) for call in reply.message.tool_calls or ()
            ],
        )
        reply.message.tool_calls = None
        return reply


def _parsable(message: Any) -> Any:
    """autogen-ext raises on arguments that are no JSON object, as another model's may be."""
    if message.type != "AssistantMessage" or isinstance(message.content, str):
        return message
    calls = [replace(c, arguments=json.dumps(wire.arguments_object(c.arguments))) for c in message.content]
    return message.model_copy(update={"content": calls})


def _window(prompt: object, options: wire.Json, reply_tokens: int) -> int:
    size = len(str(prompt).encode(errors="replace"))
    if "num_ctx" in options:
        window = int(options["num_ctx"])
        if size // 6 > window:  # Too long at the most hopeful count.
            raise CallFailed(Cause.TOO_LONG, f"num_ctx is {window}", advice=_WINDOW_ADVICE)
        return window
    # Two bytes a token is cautious. Each new size reloads the model, so sizes are few and far apart.
    needed = size // 2 + reply_tokens
    return max(_SMALLEST_WINDOW, 1 << (needed - 1).bit_length())
