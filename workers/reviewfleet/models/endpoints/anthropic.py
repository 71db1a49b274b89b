"""Anthropic's messages. autogen-ext's client can't call the current SDK, and has no structured output."""

from collections.abc import Iterator

import anthropic
from autogen_core.tools import ToolSchema

from reviewfleet.config import ModelConfig
from reviewfleet.models.batches.anthropic import AnthropicBatches
from reviewfleet.models.calls import Completion, Prompt, signed_reasoning
from reviewfleet.models.credentials import Keyring, ModelUrl
from reviewfleet.models.endpoints import Endpoint, wire
from reviewfleet.models.endpoints.transport import NO_KEY, Transport, sdk_settings
from reviewfleet.models.faults import CallFailed, Cause
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.pricing import tokens_in

_MAX_TOKENS = 8192  # The protocol has no default.
_FINISHES = {"max_tokens": "length", "model_context_window_exceeded": "length"}


class ProviderEndpoint(Endpoint):
    def __init__(self, config: ModelConfig, address: ModelUrl, keyring: Keyring) -> None:
        self._model = config.model
        self._caches = address.host == "api.anthropic.com"  # A compatible server may refuse the mark.
        self.reply_limit = ReplyLimit("max_tokens", most=config.options.get("max_tokens") or _MAX_TOKENS)
        credentials, settings = keyring.credentials, sdk_settings(anthropic, address)
        sdk = anthropic.AsyncAnthropic(
            base_url=address.url,
            api_key=None if credentials.token else credentials.api_key or NO_KEY,
            auth_token=credentials.token,
            **settings,
        )
        self._transport = Transport.beside(sdk, settings["http_client"], "/v1/messages")
        self.batches = AnthropicBatches(sdk, self._body, _completion)

    async def send(self, prompt: Prompt, options: wire.Json) -> Completion:
        return await self._transport.post(self._body(prompt, options), _completion)

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, prompt: Prompt, options: wire.Json) -> wire.Json:
        body = {"max_tokens": _MAX_TOKENS, **options, "model": self._model, "messages": _turns(prompt)}
        if prompt.tools:
            body["tools"] = list(map(_tool, prompt.tools))
        if system := "\n\n".join(m.content for m in prompt.messages if m.type == "SystemMessage"):
            marked = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
            body["system"] = marked if self._caches and wire.is_worth_caching(system, body) else system
        if prompt.schema is not None:
            form = {"type": "json_schema", "schema": dict(prompt.schema)}
            body["output_config"] = {**(body.get("output_config") or {}), "format": form}
        return body


def _tool(tool: ToolSchema) -> wire.Json:
    schema = tool.get("parameters", {"type": "object"})
    return {"name": tool["name"], "description": tool.get("description", ""), "input_schema": schema}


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
        if signed := signed_reasoning(message):
            yield from (("assistant", block) for block in signed["content"])
        elif message.type == "UserMessage":
            yield "user", {"type": "text", "text": message.content}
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


def _completion(body: wire.Json) -> Completion:
    blocks, stop = body["content"], body.get("stop_reason") or ""
    if stop == "refusal":
        raise CallFailed(Cause.FILTERED, "the model declined to answer")
    if stop == "schema_enforcement_failed":
        raise CallFailed(Cause.OFF_SCHEMA, stop)
    return wire.completion(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        finish=_FINISHES.get(stop),
        tokens=tokens_in(body),
        reasoning="".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
        calls=[wire.tool_call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"],
        # All the blocks, because the place of each thinking block among the others must not change.
        signed={"content": blocks} if any(b["type"].endswith("thinking") for b in blocks) else None,
    )
