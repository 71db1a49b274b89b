"""One module per protocol: a prompt becomes one request, and its response a completion.

They use each provider's SDK directly. autogen-ext's clients cost over twice the CPU, read a reply that
was cut off as an error when given a schema, and can't call the current Anthropic SDK.
"""

from collections.abc import Mapping
from typing import Any, Protocol

from reviewfleet.calls import Completion, Prompt


class Endpoint(Protocol):
    negotiates: bool  # Whether a schema and a temperature may be tried without being asked for.
    takes_schema_with_tools: bool  # Local servers force the schema on the reply, which rules out tool calls.

    async def send(self, prompt: Prompt, defaults: Mapping[str, Any]) -> Completion:
        """Make one request, never two. The configured options override `defaults`."""

    async def close(self) -> None: ...
