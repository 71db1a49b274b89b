"""One model's batch interface, with the errors and the negotiation of a direct call."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from reviewfleet.config import ModelConfig
from reviewfleet.errors import ModelError
from reviewfleet.models.batches import Batches, Undecided
from reviewfleet.models.calls import Prompt
from reviewfleet.models.endpoints import wire
from reviewfleet.models.faults import CallFailed, Cause, diagnose
from reviewfleet.models.metering import ReplyLimit
from reviewfleet.models.negotiation import Negotiation

T = TypeVar("T")

TRANSFER_TIMEOUTS = 10  # A batch of 200 MB may take this many times a call's `timeout` to travel.


class BatchInterface:
    def __init__(
        self,
        provider: Batches,
        config: ModelConfig,
        negotiation: Negotiation,
        explain: Callable[[CallFailed], ModelError],
        reply_limit: ReplyLimit,
    ) -> None:
        self.provider = provider
        self.explain = explain
        self.reply_limit = reply_limit
        self._config = config
        self._negotiation = negotiation

    def body(self, prompt: Prompt) -> str:
        return wire.encode(self.provider.body(*self._negotiation.first_try(_as_batched(prompt)))).decode()

    def most_tokens(self, prompt: Prompt) -> int:
        return _as_batched(prompt).most_tokens()

    def changes(self, failure: CallFailed, body: wire.Json) -> wire.Json:
        """The fields with which a refused body is worth sending again. None stands for leaving one out."""
        changes = self._negotiation.changes(failure, bool(body.get("tools")), body)
        if not changes and self._negotiation.blames_schema(failure):
            field = self.provider.schema_field
            changes = {field: self._config.options.get(field)}
        return {field: value for field, value in changes.items() if body.get(field) != value}

    async def ask(self, request: Awaitable[T]) -> T:
        """Await one of the provider's methods. Raises only ModelError and Undecided."""
        seconds = TRANSFER_TIMEOUTS * self._config.timeout
        try:
            return await asyncio.wait_for(request, seconds)
        except Undecided:
            raise
        except TimeoutError:
            failure = CallFailed(Cause.TIMEOUT, f"waited {seconds:g} s")
        except Exception as error:
            failure = diagnose(error)
        if failure.cause is Cause.CLIENT:  # Its answer could not be read, so it may have done as asked.
            failure.cause = Cause.GARBLED
        elif failure.status in (404, 405) or failure.cause.fault == Cause.REQUEST.fault:
            failure.cause = Cause.BATCH
        raise self.explain(failure)  # Outside the handler: the SDK's error holds the request's headers.


def _as_batched(prompt: Prompt) -> Prompt:
    """Without the tools that it can do without, since each use of one would take another round."""
    return replace(prompt, tools=()) if prompt.tools_are_optional else prompt
