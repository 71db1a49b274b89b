"""OpenAI's chat completions, for OpenAI itself, Azure OpenAI, and every compatible server."""

import os
import re
from collections.abc import Iterator

import openai
from autogen_core.tools import ToolSchema

from reviewfleet.config import ModelConfig
from reviewfleet.models.batches.openai import OpenAIBatches
from reviewfleet.models.calls import Completion, Prompt, ToolCall, signed_reasoning
from reviewfleet.models.credentials import Keyring, ModelUrl
from reviewfleet.models.endpoints import Endpoint, wire
from reviewfleet.models.endpoints.transport import NO_KEY, Transport, sdk_settings
from reviewfleet.models.faults import CallFailed, Cause, from_response
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.pricing import tokens_in

_AZURE_API_VERSION = "2024-10-21"  # The first stable one with structured output.
_SIGNATURES = ("extra_content", "reasoning_details")  # Where Gemini and OpenRouter put them.
_PAID_WRITES_FROM = (5, 6)  # Earlier GPT models cache by themselves, for nothing.
# Left alone, a model with paid writes would write every record to the cache, and never read it.
_ONLY_MARKED = {"prompt_cache_options": {"mode": "explicit"}}


class ProviderEndpoint(Endpoint):
    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        is_azure, is_openai = config.provider == "azure", address.host == "api.openai.com"
        paid_writes = _has_paid_writes(str(config.model))
        settings = sdk_settings(openai, address)
        sdk = _sdk(config, address, keyring, settings)
        self._transport = Transport.beside(sdk, settings["http_client"], "/chat/completions")
        self._keyring = keyring
        self._model = (is_azure and config.deployment) or config.model
        self._caches = is_openai and paid_writes  # A compatible server may refuse the mark.
        self.takes_schema_with_tools = is_azure or is_openai
        self.batches = OpenAIBatches(sdk, self._body, _completion, is_azure=is_azure)
        if is_openai:  # Its reasoning models refuse the old name.
            self.reply_limit = ReplyLimit("max_completion_tokens")
        # With no `deployment`, a model's name is whatever its owner called the deployment, so only trying tells.
        if is_azure and not (config.deployment and paid_writes is False):
            self.optional = _ONLY_MARKED

    async def send(self, prompt: Prompt, options: wire.Json) -> Completion:
        token = await self._keyring.fetch_token() if self._keyring.credentials.token_provider else None
        return await self._transport.post(self._body(prompt, options), _completion, token)

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, prompt: Prompt, options: wire.Json) -> wire.Json:
        messages = list(_messages(prompt))
        body = wire.without_nulls(options) | wire.response_format(prompt)
        body |= {"model": self._model, "messages": messages}
        if prompt.tools:
            body["tools"] = list(map(_tool, prompt.tools))
        if self._caches and "prompt_cache_options" not in body:  # If it is, the operator has decided.
            body |= _ONLY_MARKED
            if messages[0]["role"] == "system" and wire.is_worth_caching(
                text := messages[0]["content"], body
            ):
                mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
                messages[0]["content"] = [{"type": "text", "text": text, **mark}]
        return body


def _messages(prompt: Prompt) -> Iterator[wire.Json]:
    for message in prompt.messages:
        if message.type == "FunctionExecutionResultMessage":
            for result in message.content:
                yield {"role": "tool", "content": result.content, "tool_call_id": result.call_id}
        elif message.type == "AssistantMessage" and not isinstance(message.content, str):
            calls = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in message.content
            ]
            said = message.thought or None
            yield {"role": "assistant", "content": said, "tool_calls": calls, **signed_reasoning(message)}
        else:  # Gemini and Claude refuse a blank text.
            text = message.content if str(message.content).strip() else "(empty)"
            yield {"role": wire.ROLES[message.type], "content": text}


def _tool(tool: ToolSchema) -> wire.Json:
    return {"type": "function", "function": {"description": "", "parameters": {}, "strict": False, **tool}}


def _completion(body: wire.Json) -> Completion:
    choice = body["choices"][0]
    finish = choice.get("finish_reason")
    if finish == "error":
        raise from_response(200, choice.get("error") or "the reply ended in an error", {})
    # A filter, or thinking that took all the room, may leave no message.
    may_lack_one = finish == "length" or wire.is_filtered(finish)
    message = (choice.get("message") or {}) if may_lack_one else choice["message"]
    if message.get("refusal"):
        raise CallFailed(Cause.FILTERED, str(message["refusal"]))
    if not isinstance(text := message.get("content") or "", str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    calls = wire.function_calls(message)
    return wire.completion(text, finish, tokens_in(body), reasoning, calls, _signed(message, calls))


def _signed(message: wire.Json, calls: list[ToolCall]) -> wire.Json | None:
    """The fields that must go back as they came, if the reasoning behind these calls is signed."""
    given = message.get("tool_calls") or ()
    if not any(part.get(key) for part in (message, *given) for key in _SIGNATURES):
        return None
    whole = [
        sent | {"id": call.id, "type": "function", "function": call.model_dump(exclude={"id"})}
        for sent, call in zip(given, calls, strict=True)
    ]
    return {"tool_calls": whole} | {key: message[key] for key in _SIGNATURES if message.get(key)}


def _has_paid_writes(model: str) -> bool | None:
    """Whether writing to the prompt cache costs extra. None if the name doesn't tell."""
    version = re.match(r"gpt-(\d)(?:\.(\d+))?", model)  # Azure writes 3.5 as 35.
    return (int(version[1]), int(version[2] or 0)) >= _PAID_WRITES_FROM if version else None


def _sdk(config: ModelConfig, address: ModelUrl, keyring: Keyring, settings: wire.Json) -> openai.AsyncOpenAI:
    credentials = keyring.credentials
    fetch_token = keyring.fetch_token if credentials.token_provider else None
    if config.provider != "azure" or address.url.endswith("/openai/v1"):  # Azure's v1 is OpenAI's protocol.
        key = fetch_token or credentials.api_key or credentials.token or NO_KEY
        return openai.AsyncOpenAI(base_url=address.url, api_key=key, **settings)
    version = config.api_version or address.query.get("api-version") or os.environ.get("OPENAI_API_VERSION")
    return openai.AsyncAzureOpenAI(
        azure_endpoint=address.url,
        azure_deployment=config.deployment or config.model,
        api_version=version or _AZURE_API_VERSION,
        api_key=credentials.api_key,
        azure_ad_token=credentials.token,
        azure_ad_token_provider=fetch_token,
        **settings,
    )
