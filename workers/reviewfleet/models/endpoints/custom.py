"""An AutoGen ChatCompletionClient that the caller or a configured factory made."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from typing import Any

from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient, CreateResult

from reviewfleet.calls import Completion, Prompt
from reviewfleet.config import ModelConfig
from reviewfleet.models.endpoints import wire
from reviewfleet.models.faults import CallFailed, Cause

logger = logging.getLogger(__name__)


class CustomEndpoint:
    negotiates = False  # Its owner chose its settings, and an unknown client may reject any others.
    takes_schema_with_tools = True

    def __init__(self, client: ChatCompletionClient, config: ModelConfig) -> None:
        self._client = client
        self._config = config
        self._calls_tools = (getattr(client, "model_info", None) or {}).get("function_calling", True)
        self._warned = False

    async def send(self, prompt: Prompt, defaults: Mapping[str, Any]) -> Completion:
        token = CancellationToken()
        try:
            result = await self._client.create(
                list(prompt.messages), cancellation_token=token, **self._arguments(prompt)
            )
        except BaseException as error:
            token.cancel()  # Stops whatever the client runs outside this task.
            if isinstance(error, TypeError) and "Anthropic" in type(self._client).__name__:
                advice = "AutoGen's client needs anthropic<1. Use from_anthropic, or the provider anthropic."
                raise CallFailed(Cause.UNABLE, str(error), advice=advice) from None
            raise
        return _completion(result)

    async def close(self) -> None:
        """The client is its owner's to close."""

    def _arguments(self, prompt: Prompt) -> wire.Json:
        arguments: wire.Json = {}
        if prompt.tools and self._calls_tools:
            arguments["tools"] = list(prompt.tools)
        elif prompt.tools and not self._warned:
            self._warned = True
            logger.warning("%s has no function calling: its agents work without tools", self._config.label)
        extra = dict(self._config.options)
        if prompt.schema is not None:
            extra["response_format"] = wire.response_format(prompt.schema)
        if extra:
            arguments["extra_create_args"] = extra
        return arguments


def secrets_of(client: object) -> list[str]:
    """The keys in the places where AutoGen's own clients keep them, so that errors can be scrubbed."""
    holders = (client, getattr(client, "_client", None))
    found = (getattr(h, name, None) for h in holders for name in ("api_key", "auth_token", "_azure_ad_token"))
    return [secret for secret in found if isinstance(secret, str)]


def _completion(result: CreateResult) -> Completion:
    if result.finish_reason == "content_filter":
        raise CallFailed(Cause.FILTERED, "its content filter stopped the reply")
    cut_off = result.finish_reason == "length"
    tokens = (result.usage.prompt_tokens, result.usage.completion_tokens)
    if isinstance(result.content, str):
        return wire.completion(result.content, result.thought, (), cut_off=cut_off, tokens=tokens)
    calls = (wire.tool_call(call.id, call.name, call.arguments) for call in result.content)
    return wire.completion(result.thought, None, calls, cut_off=cut_off, tokens=tokens)
