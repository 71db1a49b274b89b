"""Learns by trying whether a server takes a schema, and which options it wants, since no server says."""

import asyncio
import math
import time
from dataclasses import replace
from typing import Any

from reviewfleet.config import ModelConfig
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.endpoints import Endpoint
from reviewfleet.models.faults import CallFailed, Cause, diagnose
from reviewfleet.models.metering import ReplyLimit, Request, meter

_TOOL_WORDS = ("tool", "function")
_SCHEMA_WORDS = ("schema", "response_format", "output_config", "grammar", "structured")
_OPTIONAL_WORDS = ("cach", "unrecognized request argument", "unknown parameter")
# A 500 that doesn't name the schema may have been the last moment of an outage.
_DOUBT_SECONDS = 300


class Negotiation:
    """Remembers a change only after a call with it has worked."""

    def __init__(self, endpoint: Endpoint, config: ModelConfig) -> None:
        self._endpoint = endpoint
        self._config = config
        self._forced = config.structured_output
        self._configured = config.options
        options = ({"temperature": 0} if endpoint.negotiates else {}) | config.options
        self._options = {False: options, True: options}  # For calls without tools, and with.
        self._optional = {key: value for key, value in endpoint.optional.items() if key not in options}
        self._limit = endpoint.reply_limit.within(options)
        self._schema_worked = False
        self._takes_tools = True
        self._no_schema_until = -math.inf

    async def send(self, prompt: Prompt) -> Completion:
        if not (prompt.tools and prompt.tools_are_optional):
            return await self._send(prompt)
        if self._takes_tools:
            try:
                return await self._send(prompt)
            except CallFailed as failure:
                if not (failure.cause is Cause.UNABLE or _may_be_refusal(failure)) or not failure.mentions(
                    *_TOOL_WORDS
                ):
                    raise
        completion = await self._send(replace(prompt, tools=()))
        self._takes_tools = False
        return completion

    def first_try(self, prompt: Prompt) -> tuple[Prompt, dict[str, Any]]:
        """The prompt and the options to send, by what is known so far."""
        if prompt.schema is not None and not self._offers_schema(prompt):
            prompt = replace(prompt, schema=None)
        return prompt, self._options[bool(prompt.tools)]

    def blames_schema(self, failure: CallFailed) -> bool:
        """Whether a refusal says outright that the schema is its cause."""
        named = failure.cause is Cause.REQUEST and failure.mentions(*_SCHEMA_WORDS)
        return not self._forced and (named or failure.cause is Cause.OFF_SCHEMA)

    async def _send(self, prompt: Prompt) -> Completion:
        prompt, options = self.first_try(prompt)
        optional, limit, refusal = self._optional, self._limit, None
        lasting: ReplyLimit | None = None
        while True:  # A repeat makes a change that is never undone, or has more room for its reply.
            request = await self._request(prompt, optional | options, limit)
            outcome, room = request.outcome, request.room
            assert outcome is not None
            if room and limit.cut_short(outcome, room):
                continue  # The meter gives the next request more room, or stops the job.
            if isinstance(outcome, Completion):
                break
            failure = outcome
            if room and (lower := limit.after(failure, room)):
                limit, lasting = lower, lasting if failure.cause is Cause.TOO_LONG else lower
            elif (changed := options | self.changes(failure, bool(prompt.tools), options)) != options:
                options = changed
            elif optional and _may_be_refusal(failure) and failure.mentions(*_OPTIONAL_WORDS):
                optional = {}
            elif prompt.schema is not None and failure.cause is Cause.OFF_SCHEMA and not self._forced:
                prompt = replace(prompt, schema=None)  # It is about one reply, so nothing is remembered.
            elif prompt.schema is not None and self._suspects_schema(failure):
                prompt, refusal = replace(prompt, schema=None), failure
            else:
                raise failure
        self._limit, self._optional = lasting or self._limit, optional and self._optional
        self._options[bool(prompt.tools)] = options
        self._schema_worked |= prompt.schema is not None
        if refusal is not None:
            certain = refusal.cause is Cause.REQUEST or refusal.mentions(*_SCHEMA_WORDS)
            self._no_schema_until = math.inf if certain else time.monotonic() + _DOUBT_SECONDS
        return outcome

    async def _request(self, prompt: Prompt, options: dict[str, Any], limit: ReplyLimit) -> Request:
        """The one place where a direct call leaves. A wait for the budget is no part of its `timeout`."""
        async with meter.get().request(self._config, prompt, limit) as request:
            bounded = options | limit.options(request.room) if request.room else options
            timeout = asyncio.timeout(seconds := min(self._config.timeout, prompt.timeout))
            try:
                async with timeout:
                    request.outcome = await self._endpoint.send(prompt, bounded)
            except Exception as error:
                failure = diagnose(error)
                late = CallFailed(Cause.TIMEOUT, f"waited {seconds:g} s")
                request.outcome = late if timeout.expired() else failure
        return request

    def changes(self, failure: CallFailed, has_tools: bool, options: dict[str, Any]) -> dict[str, Any]:
        """The options that a refusal asks for. A configured value is never overruled."""
        if not self._endpoint.negotiates or not (_may_be_refusal(failure) or failure.cause is Cause.UNABLE):
            return {}
        if failure.mentions("temperature") and "temperature" not in self._configured:
            return {"temperature": None}
        if has_tools and failure.mentions("reasoning_effort") and "reasoning_effort" not in options:
            return {"reasoning_effort": "none"}
        # The old name goes first, because a server that doesn't know the new one may ignore it.
        if failure.mentions("max_completion_tokens") and (limit := options.get("max_tokens")):
            return {
                "max_tokens": None,
                "max_completion_tokens": options.get("max_completion_tokens") or limit,
            }
        return {}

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
