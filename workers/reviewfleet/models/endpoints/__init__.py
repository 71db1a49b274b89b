"""How a prompt reaches a server: through an AutoGen client (`adapter`), or through Anthropic's SDK."""

from collections.abc import Mapping
from typing import Any, Protocol

from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.metering import ReplyLimit


class Endpoint(Protocol):
    negotiates: bool  # Whether a schema and options may be tried without being asked for.
    takes_schema_with_tools: bool  # Local servers force the schema on the reply, which rules out tool calls.
    reply_limit: ReplyLimit
    optional: Mapping[str, Any]  # Options that direct calls send until the server refuses them.

    async def send(self, prompt: Prompt, options: dict[str, Any]) -> Completion:
        """Make one request, never two."""

    async def close(self) -> None: ...
