"""autogen-ext's OpenAI client, for OpenAI itself, Azure OpenAI, and every compatible server."""

import os
from dataclasses import asdict
from typing import Any

import httpx2
import openai
from autogen_ext.models.openai import BaseOpenAIChatCompletionClient
from openai.resources.chat import AsyncCompletions
from openai.types.chat import ChatCompletion

from reviewfleet.config import ModelConfig
from reviewfleet.models.batches.openai import OpenAIBatches
from reviewfleet.models.calls import Completion, Prompt, signed_reasoning
from reviewfleet.models.credentials import Keyring
from reviewfleet.models.endpoints import caching, wire
from reviewfleet.models.endpoints.adapter import ANY_MODEL, ClientEndpoint, left_out
from reviewfleet.models.endpoints.url import ModelUrl
from reviewfleet.models.faults import CallFailed, Cause, from_response
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.pricing import Tokens
from reviewfleet.models.usage import tokens_in

_AZURE_API_VERSION = "2024-10-21"  # The first stable one with structured output.
_ENVELOPE = {"id": "", "created": 0, "model": "", "object": "chat.completion"}
_SIGNATURES = {"extra_content", "reasoning_details"}  # Where Gemini and OpenRouter put them.


class ProviderEndpoint(ClientEndpoint):
    negotiates = True

    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        sdk = _sdk(config, address, keyring)
        sdk.chat.completions = _Completions(sdk)  # type: ignore[misc]
        model = (config.provider == "azure" and config.deployment) or config.model
        client = _Client(
            sdk, create_args={"model": model}, model_info=ANY_MODEL, include_name_in_message=False
        )
        client._resolved_model = None  # Or it warns whenever a server answers under another name.
        super().__init__(client, config)
        self.takes_schema_with_tools = config.provider == "azure" or address.host == "api.openai.com"
        if address.host == "api.openai.com":  # Its reasoning models refuse the old name.
            self.reply_limit = ReplyLimit("max_completion_tokens")
        self.optional = caching.for_azure(config) if config.provider == "azure" else {}
        self.batches = OpenAIBatches(sdk, self._body, _completion, is_azure=config.provider == "azure")
        self._model, self._host, self._convert = model, address.host, client._process_create_args

    async def close(self) -> None:
        await self._client.close()

    def _create_args(self, prompt: Prompt, options: wire.Json) -> wire.Json:
        return {"extra_body": super()._create_args(prompt, options)}  # It refuses options that OpenAI lacks.

    def _body(self, prompt: Prompt, options: wire.Json) -> wire.Json:
        """What `send` would post."""
        request = self._convert(prompt.messages, prompt.tools, "auto", None, {})
        extra = self._create_args(prompt, options)["extra_body"]
        return _request_body(self._model, request.messages, request.tools, extra, self._host)


class _Client(BaseOpenAIChatCompletionClient):
    def _process_create_args(self, messages: Any, *others: Any, **named: Any) -> Any:
        # AutoGen's messages have no place for signed reasoning.
        request: Any = super()._process_create_args(messages, *others, **named)
        rounds = (m for m in messages if m.type == "AssistantMessage" and isinstance(m.content, list))
        for message, sent in zip(rounds, (m for m in request.messages if "tool_calls" in m), strict=True):
            sent |= signed_reasoning(message)
        return request


class _Completions(AsyncCompletions):
    async def create(self, *, model: str, messages: Any, **request: Any) -> Any:
        # The SDK's own spends a third of a call's CPU on walking typed objects, and fails on lone surrogates.
        host = self._client.base_url.host
        body = _request_body(model, messages, request["tools"], request["extra_body"], host)
        url = f"{str(self._client.base_url).rstrip('/')}/chat/completions"  # Cheaper than the SDK's join.
        response = await self._client.post(url, cast_to=httpx2.Response, content=wire.encode(body))
        return wire.read(response, _regular)


def _request_body(model: Any, messages: Any, tools: Any, extra: wire.Json, host: str) -> wire.Json:
    body = extra | {"model": model, "messages": messages} | ({"tools": tools} if tools else {})
    return caching.for_openai(body, host)


def _completion(body: wire.Json) -> Completion:
    """A reply that did not come through autogen-ext's client."""
    left_out.set({})
    message = _regular(body).model_dump()["choices"][0]["message"]
    calls = [wire.tool_call(call["id"], **call["function"]) for call in message["tool_calls"]]
    return wire.completion(message["content"], calls=calls, **left_out.get())


def _sdk(config: ModelConfig, address: ModelUrl, keyring: Keyring) -> openai.AsyncOpenAI:
    credentials, shared = keyring.credentials, wire.connection(openai, address)
    fetch_token = keyring.fetch_token if credentials.token_provider else None
    if config.provider != "azure" or address.url.endswith("/openai/v1"):  # Azure's v1 is OpenAI's protocol.
        key = fetch_token or credentials.api_key or credentials.token or wire.NO_KEY
        return openai.AsyncOpenAI(base_url=address.url, api_key=key, **shared)
    version = config.api_version or address.query.get("api-version") or os.environ.get("OPENAI_API_VERSION")
    return openai.AsyncAzureOpenAI(
        azure_endpoint=address.url,
        azure_deployment=config.deployment or config.model,
        api_version=version or _AZURE_API_VERSION,
        api_key=credentials.api_key,
        azure_ad_token=credentials.token,
        azure_ad_token_provider=fetch_token,
        **shared,
    )


def _regular(body: wire.Json) -> ChatCompletion:
    """autogen-ext reads only replies as regular as OpenAI's, and takes a refusal for an empty answer."""
    choice, lost = body["choices"][0], left_out.get()
    lost["tokens"] = tokens_in(body)
    used = lost["tokens"] or Tokens()
    finish = lost["finish"] = choice.get("finish_reason")
    if finish == "error":
        raise from_response(200, choice.get("error") or "the reply ended in an error", {})
    if finish == "length":  # Thinking may have taken all the room.
        choice = choice | {"message": choice.get("message") or {}}
    message = {} if wire.is_filtered(finish) else choice["message"]
    if message.get("refusal"):
        raise CallFailed(Cause.FILTERED, str(message["refusal"]))
    text, calls = message.get("content") or "", message.get("tool_calls") or []
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    for call in calls:
        whole = wire.tool_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
        call |= {"id": whole.id, "type": "function", "function": whole.model_dump(exclude={"id"})}
    lost["reasoning"] = message.get("reasoning_content") or message.get("reasoning")
    if any(part.get(key) for part in (message, *calls) for key in _SIGNATURES):
        lost["signed"] = {key: message[key] for key in ("tool_calls", *_SIGNATURES) if message.get(key)}
    message = {"role": "assistant", "content": text, "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = asdict(used) | {"total_tokens": used.prompt_tokens + used.completion_tokens}
    return ChatCompletion.model_validate(_ENVELOPE | {"choices": [choice], "usage": usage})
