"""Ollama's chat. Its SDK can't stop the server from cutting a prompt short, so the request is made here."""

from collections.abc import Iterator
from functools import partial

import httpx2

from reviewfleet.config import ModelConfig
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.credentials import Keyring, ModelUrl
from reviewfleet.models.endpoints import Endpoint, wire
from reviewfleet.models.endpoints.transport import MAX_CONNECTIONS, Transport
from reviewfleet.models.faults import CallFailed, Cause
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.pricing import tokens_in

_BESIDE_OPTIONS = ("think", "keep_alive")
_SMALLEST_WINDOW = 16_384
_REPLY_TOKENS = 4096
_WINDOW_ADVICE = "Shorten the record, or raise `num_ctx` in the model's `options`."


class ProviderEndpoint(Endpoint):
    takes_schema_with_tools = False
    reply_limit = ReplyLimit("num_predict")

    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        key = keyring.credentials.api_key or keyring.credentials.token
        login = address.headers or ({"Authorization": f"Bearer {key}"} if key else {})
        # httpx's pool takes quadratic time in its idle connections, so it keeps none.
        limits = httpx2.Limits(max_connections=MAX_CONNECTIONS, max_keepalive_connections=0)
        client = httpx2.AsyncClient(limits=limits)
        self._transport = Transport(client, f"{address.url}/api/chat", address.query, login)
        self._model = config.model
        # Not each call's own `num_predict`: a budget changes that, and a new window reloads the model.
        configured = config.options | config.options.get("options", {})
        self._reply_tokens = max(int(configured.get("num_predict") or 0), _REPLY_TOKENS)

    async def send(self, prompt: Prompt, options: wire.Json) -> Completion:
        body = self._body(prompt, options)
        return await self._transport.post(body, partial(_completion, window=body["options"]["num_ctx"]))

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, prompt: Prompt, options: wire.Json) -> wire.Json:
        options = dict(options)
        nested = options.pop("options", {})  # As Ollama's own documentation writes them, they work too.
        options |= nested | {key: options[key] for key in ("num_predict",) if key in options}
        beside = {key: options.pop(key) for key in _BESIDE_OPTIONS if key in options}
        options = wire.without_nulls(options)
        messages = list(_messages(prompt))
        tools = [{"type": "function", "function": tool} for tool in prompt.tools]
        return beside | {
            "model": self._model,
            "messages": messages,
            "tools": tools or None,
            "format": prompt.schema,
            "options": options | {"num_ctx": _window([messages, tools], options, self._reply_tokens)},
            "stream": False,
            # By default Ollama drops what doesn't fit, and answers 200.
            "truncate": False,
            "shift": False,
        }


def _messages(prompt: Prompt) -> Iterator[wire.Json]:
    for message in prompt.messages:
        if message.type == "FunctionExecutionResultMessage":
            for result in message.content:
                yield {"role": "tool", "content": result.content, "tool_name": result.name}
        elif message.type == "AssistantMessage" and not isinstance(message.content, str):
            calls = [
                {"function": {"name": call.name, "arguments": wire.arguments_object(call.arguments)}}
                for call in message.content
            ]
            yield {"role": "assistant", "content": message.thought or "", "tool_calls": calls}
        else:
            yield {"role": wire.ROLES[message.type], "content": message.content}


def _completion(body: wire.Json, window: int) -> Completion:
    message, tokens = body["message"], tokens_in(body)
    if tokens and tokens.prompt_tokens >= window:  # Servers before 0.12.6 ignore `truncate`.
        raise CallFailed(Cause.TOO_LONG, f"it filled all {window} tokens", advice=_WINDOW_ADVICE)
    return wire.completion(
        text=message.get("content"),
        finish="length" if body.get("done") is False else body.get("done_reason"),
        tokens=tokens,
        reasoning=message.get("thinking"),
        calls=wire.function_calls(message),
    )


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
