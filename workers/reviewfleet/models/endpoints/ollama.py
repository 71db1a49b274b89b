"""Ollama's chat."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import httpx
import ollama

from reviewfleet.calls import Completion, Prompt
from reviewfleet.config import ModelConfig
from reviewfleet.models.credentials import Keyring
from reviewfleet.models.endpoints import wire
from reviewfleet.models.endpoints.url import ModelUrl
from reviewfleet.models.faults import CallFailed, Cause, from_response

_BESIDE_OPTIONS = ("think", "keep_alive")
_SMALLEST_WINDOW = 16_384
_REPLY_TOKENS = 4096
_WINDOW_ADVICE = "Shorten the record, or raise `num_ctx` in the model's `options`."


class OllamaEndpoint:
    negotiates = True
    takes_schema_with_tools = False

    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        self._model = config.model
        self._options = dict(config.options)
        self._options |= self._options.pop("options", {})  # Nested, as the SDK takes them, works too.
        self._beside = {key: self._options.pop(key) for key in _BESIDE_OPTIONS if key in self._options}
        key = keyring.credentials.api_key or keyring.credentials.token
        self._client: Any = ollama.AsyncClient(
            address.url,
            headers=address.headers or ({"Authorization": f"Bearer {key}"} if key else {}),
            params=address.query,
            follow_redirects=False,
            timeout=httpx.Timeout(None, connect=wire.CONNECT_SECONDS),
            # httpx's pool takes quadratic time in its idle connections, so it keeps none.
            limits=httpx.Limits(max_connections=wire.MAX_CONNECTIONS, max_keepalive_connections=0),
            event_hooks={"response": [_raise_with_headers]},
        )

    async def send(self, prompt: Prompt, defaults: Mapping[str, Any]) -> Completion:
        body: wire.Json = {"messages": list(_messages(prompt))}
        if prompt.tools:
            body["tools"] = [{"type": "function", "function": wire.function(tool)} for tool in prompt.tools]
        options = wire.merged(defaults, self._options)
        window = options["num_ctx"] = _window(body, options)
        # By default Ollama drops what doesn't fit and answers 200, so half a record could pass as clean.
        body |= {"model": self._model, "stream": False, "truncate": False, "shift": False}
        body |= {"options": options, **self._beside}
        if prompt.schema is not None:
            body["format"] = dict(prompt.schema)
        # The SDK's `chat` can't send `truncate`.
        response = await self._client._request_raw("POST", "/api/chat", content=wire.encode(body))
        completion = wire.read(response.content, _completion)
        if completion.prompt_tokens >= window:  # Servers before 0.12.6 ignore `truncate`.
            raise CallFailed(Cause.TOO_LONG, f"it filled all {window} tokens", advice=_WINDOW_ADVICE)
        return completion

    async def close(self) -> None:
        await self._client.close()


def _window(body: wire.Json, options: wire.Json) -> int:
    size = len(str(body).encode(errors="replace"))
    if "num_ctx" in options:
        window = int(options["num_ctx"])
        if size // 6 > window:  # Too long at the most hopeful count.
            raise CallFailed(Cause.TOO_LONG, f"num_ctx is {window}", advice=_WINDOW_ADVICE)
        return window
    # Two bytes a token is cautious. Each new size reloads the model, so sizes are few and far apart.
    needed = size // 2 + max(int(options.get("num_predict", 0)), _REPLY_TOKENS)
    return max(_SMALLEST_WINDOW, 1 << (needed - 1).bit_length())


async def _raise_with_headers(response: httpx.Response) -> None:
    """The SDK's own error leaves out Retry-After."""
    if not response.is_success:
        await response.aread()
        raise from_response(response.status_code, response.text, response.headers)


def _messages(prompt: Prompt) -> Iterator[wire.Json]:
    for message in prompt.messages:
        if message.type == "SystemMessage":
            yield {"role": "system", "content": message.content}
        elif message.type == "UserMessage":
            yield {"role": "user", "content": wire.plain(message.content)}
        elif message.type == "FunctionExecutionResultMessage":
            for result in message.content:
                yield {"role": "tool", "tool_name": result.name, "content": result.content}
        elif isinstance(message.content, str):
            yield {"role": "assistant", "content": message.content}
        else:
            calls = [
                {"function": {"name": call.name, "arguments": wire.arguments_object(call.arguments)}}
                for call in message.content
            ]
            yield {"role": "assistant", "content": message.thought or "", "tool_calls": calls}


def _completion(body: Any) -> Completion:
    message, finish = body["message"], body.get("done_reason")
    if finish == "content_filter":
        raise CallFailed(Cause.FILTERED, "its content filter stopped the reply")
    return wire.completion(
        message.get("content"),
        message.get("thinking"),
        (
            wire.tool_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
            for call in message.get("tool_calls") or ()
        ),
        cut_off=finish == "length" or body.get("done") is False,
        tokens=(body.get("prompt_eval_count"), body.get("eval_count")),
    )
