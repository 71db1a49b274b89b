"""Any AutoGen ChatCompletionClient as an endpoint, whether the caller brings it or a factory makes it."""

import logging

from autogen_core import CancellationToken
from autogen_core.models import ChatCompletionClient

from reviewfleet.config import ModelConfig
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.endpoints import Endpoint, wire
from reviewfleet.models.faults import CallFailed, Cause
from reviewfleet.models.pricing import Tokens

logger = logging.getLogger(__name__)


class ClientEndpoint(Endpoint):
    negotiates = False  # Its owner chose its settings, and an unknown client may reject any others.

    def __init__(self, client: ChatCompletionClient, config: ModelConfig) -> None:
        self._client = client
        self._label = config.label
        self._calls_tools = (getattr(client, "model_info", None) or {}).get("function_calling", True)
        self._warned = False

    async def send(self, prompt: Prompt, options: wire.Json) -> Completion:
        arguments: wire.Json = {}
        # Not `json_output`, which takes only a pydantic class and reads a reply that was cut off as an error.
        if extra := wire.without_nulls(options | wire.response_format(prompt)):
            arguments["extra_create_args"] = extra
        if prompt.tools and self._calls_tools:
            arguments["tools"] = list(prompt.tools)
        elif prompt.tools and not self._warned:
            self._warned = True
            logger.warning("%s has no function calling: its agents work without tools", self._label)
        token = CancellationToken()
        try:
            result = await self._client.create(list(prompt.messages), cancellation_token=token, **arguments)
        except BaseException as error:
            token.cancel()  # Stops whatever the client runs outside this task.
            if isinstance(error, TypeError) and "Anthropic" in type(self._client).__name__:
                advice = "AutoGen's client needs anthropic<1. Use from_anthropic, or the provider anthropic."
                raise CallFailed(Cause.UNABLE, str(error), advice=advice) from None
            raise
        reply: wire.Json = {"finish": result.finish_reason, "text": result.thought, "tokens": None}
        if isinstance(result.content, str):
            reply |= {"text": result.content, "reasoning": result.thought}
        else:
            reply["calls"] = [wire.tool_call(call.id, call.name, call.arguments) for call in result.content]
        if result.usage.prompt_tokens or result.usage.completion_tokens:
            reply["tokens"] = Tokens(result.usage.prompt_tokens, result.usage.completion_tokens)
        return wire.completion(**reply)

    async def close(self) -> None:
        """The client is its owner's to close."""


def secrets_of(client: object) -> list[str]:
    """The keys in the places where AutoGen's own clients keep them, so that errors can be scrubbed.

    Their errors repeat a key that the server echoes, and nothing public tells one that came from the environment.
    """
    holders = (client, getattr(client, "_client", None))
    found = (getattr(h, name, None) for h in holders for name in ("api_key", "auth_token", "_azure_ad_token"))
    return [secret for secret in found if isinstance(secret, str)]
