"""How a prompt reaches a server. Each protocol has one file, and `adapter` takes any AutoGen client."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.metering import ReplyLimit

if TYPE_CHECKING:
    from reviewfleet.models.batches import Batches


class Endpoint(ABC):
    negotiates = True  # Whether a schema and options may be tried without being asked for.
    takes_schema_with_tools = True  # Local servers force the schema on the reply, which rules out tool calls.
    reply_limit = ReplyLimit("max_tokens")
    optional: Mapping[str, Any] = {}  # Options that direct calls send until the server refuses them.
    batches: Batches | None = None

    @abstractmethod
    async def send(self, prompt: Prompt, options: dict[str, Any]) -> Completion:
        """Make one request, never two."""

    @abstractmethod
    async def close(self) -> None: ...
