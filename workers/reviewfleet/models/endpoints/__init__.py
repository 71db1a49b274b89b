"""How a prompt reaches a server: through an AutoGen client (`adapter`), or through Anthropic's SDK."""

from typing import Any, Protocol

from reviewfleet.calls import Completion, Prompt


class Endpoint(Protocol):
    negotiates: bool  # Whether a schema and options may be tried without being asked for.
    takes_schema_with_tools: bool  # Local servers force the schema on the reply, which rules out tool calls.

    async def send(self, prompt: Prompt, options: dict[str, Any]) -> Completion:
        """Make one request, never two."""

    async def close(self) -> None: ...
