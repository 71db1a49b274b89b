"""One model, whoever provides it: a prompt in, and a completion or a ModelError out, in bounded time."""

from __future__ import annotations

import time
from functools import cached_property

from reviewfleet.config import ModelConfig
from reviewfleet.errors import Fault, ModelError
from reviewfleet.models.batches import QueueFull
from reviewfleet.models.batches.interface import BatchInterface
from reviewfleet.models.calls import Completion, Prompt, breaker_name
from reviewfleet.models.credentials import Keyring
from reviewfleet.models.endpoints import Endpoint
from reviewfleet.models.faults import CallFailed, Cause, one_line, scrub
from reviewfleet.models.negotiation import Negotiation
from reviewfleet.records.digests import digest

_SCRUBBED = 100_000  # Characters of an error. Only its opening is shown, and a body can be megabytes long.


class Model:
    def __init__(self, config: ModelConfig, endpoint: Endpoint, keyring: Keyring, fingerprint: str) -> None:
        self.config = config
        self.label = config.label
        self.fingerprint = fingerprint
        self.account = f"{fingerprint}-{keyring.hash}"  # Names the breaker and the rate limit.
        self.breaker = breaker_name("model", self.label, digest(self.account, length=8))
        self._place = f"{self.label} at {config.public_url}" if config.url else self.label
        self._endpoint = endpoint
        self._keyring = keyring
        self._negotiation = Negotiation(endpoint, config)

    async def complete(self, prompt: Prompt) -> Completion:
        """Raises only ModelError, and whatever the meter does. Cancelling the task aborts the request."""
        started = time.monotonic()
        try:
            completion = await self._negotiation.send(prompt.for_model(self.fingerprint))
        except CallFailed as failure:
            explained = self._explain(failure)
        else:
            completion.model = self.label
            completion.signed_by = self.fingerprint if completion.signed else ""
            completion.seconds = time.monotonic() - started
            return completion
        # Outside the handler, so that the SDK's error, which holds the request's headers, is not chained.
        raise explained

    @cached_property
    def batches(self) -> BatchInterface:
        if (provider := self._endpoint.batches) is None:
            raise ModelError(f"{self.label} has no batch interface: leave out --batch-api", Fault.SETUP)
        return BatchInterface(
            provider,
            self.config,
            self._negotiation,
            self._explain,
            self._endpoint.reply_limit.within(self.config.options),
        )

    async def close(self) -> None:
        await self._endpoint.close()

    def _explain(self, failure: CallFailed) -> ModelError:
        said = one_line(scrub(failure.detail[:_SCRUBBED], self._keyring.secrets))
        evidence = ": ".join(filter(None, [f"HTTP {failure.status}" if failure.status else "", said]))
        advice = failure.advice or failure.cause.advice.format(credential=self._keyring.source)
        message = f"{self._place} {failure.cause.summary}" + (f" ({evidence})" if evidence else "")
        kind = QueueFull if failure.cause is Cause.QUEUE_FULL else ModelError
        return kind(f"{message}. {advice}".rstrip(), failure.cause.fault, failure.retry_after)
