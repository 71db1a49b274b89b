"""Learns by trying whether a server takes a schema and a temperature, since no server says."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from reviewfleet.calls import Completion, Prompt
from reviewfleet.config import ModelConfig
from reviewfleet.models.endpoints import Endpoint
from reviewfleet.models.faults import CallFailed, Cause, diagnose

_SCHEMA_WORDS = ("schema", "response_format", "output_config", "grammar", "structured")
# A 500 that doesn't name the schema may have been the last moment of an outage.
_DOUBT_SECONDS = 300


class Negotiation:
    """Remembers that something must be left out only after a call without it has worked."""

    def __init__(self, endpoint: Endpoint, config: ModelConfig) -> None:
        self._endpoint = endpoint
        self._forced = config.structured_output
        self._temperature = endpoint.negotiates and "temperature" not in config.options
        self._schema_worked = False
        self._no_schema_until = -math.inf

    async def send(self, prompt: Prompt) -> Completion:
        if prompt.schema is not None and not self._offers_schema(prompt):
            prompt = replace(prompt, schema=None)
        temperature = self._temperature
        refusal = None
        while True:  # At most three rounds: each repeat gives up one of two things.
            try:
                completion = await self._endpoint.send(prompt, {"temperature": 0} if temperature else {})
                break
            except Exception as error:
                failure = diagnose(error)
            if temperature and _may_be_refusal(failure) and failure.mentions("temperature"):
                temperature = False
            elif prompt.schema is not None and self._suspects_schema(failure):
                prompt, refusal = replace(prompt, schema=None), failure
            else:
                raise failure
        self._temperature &= temperature
        self._schema_worked |= prompt.schema is not None
        if refusal is not None:
            certain = refusal.cause is Cause.REQUEST or refusal.mentions(*_SCHEMA_WORDS)
            self._no_schema_until = math.inf if certain else time.monotonic() + _DOUBT_SECONDS
        return completion

    def _offers_schema(self, prompt: Prompt) -> bool:
        if self._forced is not None:
            return self._forced
        if not self._endpoint.negotiates or (prompt.tools and not self._endpoint.takes_schema_with_tools):
            return False
        return self._schema_worked or time.monotonic() >= self._no_schema_until

    def _suspects_schema(self, failure: CallFailed) -> bool:
        if self._forced or not _may_be_refusal(failure):
            return False
        # A server that takes schemas may still refuse this one.
        return not self._schema_worked or (
            failure.cause is Cause.REQUEST and failure.mentions(*_SCHEMA_WORDS)
        )


def _may_be_refusal(failure: CallFailed) -> bool:
    # llama-cpp-python answers 500 to a parameter that it doesn't know.
    return failure.status in (400, 422, 500, 501) and failure.cause in (Cause.REQUEST, Cause.SERVER)
