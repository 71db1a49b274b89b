"""Anthropic's message batches. They carry no name of ours, so only custom ids tell whose one is."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import anthropic
import httpx2

from reviewfleet.models.batches import Answers, Undecided
from reviewfleet.models.calls import Completion, Prompt
from reviewfleet.models.endpoints.wire import Json, Reader, outcome_of
from reviewfleet.models.faults import CallFailed, Cause, from_response

_PATH = "/v1/messages/batches"
_CLOCK_SKEW = 3600  # Seconds by which the provider's clock may be behind Redis's.
_LATEST = 86_400  # Later batches are others', and a steady stream of them must not keep a search open.
# A line's error has no status. These are the ones that a direct call gets with each type.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class AnthropicBatches:
    most_lines = 100_000
    most_bytes = 256_000_000
    schema_field = "output_config"

    def __init__(
        self,
        sdk: anthropic.AsyncAnthropic,
        body: Callable[[Prompt, Json], Json],
        reader: Reader,
    ) -> None:
        self.body: Any = body
        self._sdk = sdk
        self._reader = reader

    async def submit(self, name: str, bodies: Mapping[str, bytes]) -> str:
        lines = b",".join(b'{"custom_id":"%b","params":%b}' % (k.encode(), v) for k, v in bodies.items())
        response = await self._sdk.post(_PATH, cast_to=httpx2.Response, content=b'{"requests":[%b]}' % lines)
        return str(response.json()["id"])

    async def find(self, name: str, lines: int, since: float, until: float) -> str | None:
        undecided = False
        async for batch in self._sdk.messages.batches.list(limit=100):  # The newest come first.
            if batch.created_at.timestamp() < since - _CLOCK_SKEW:
                break
            if batch.created_at.timestamp() > until + _LATEST:
                continue
            counts = batch.request_counts
            ended = counts.succeeded + counts.errored + counts.canceled + counts.expired
            if counts.processing + ended != lines:
                continue
            if batch.processing_status != "ended":
                undecided = True
                continue
            with suppress(anthropic.NotFoundError):  # Its owner has just deleted it.
                if f'"{name}'.encode() in await self._results(batch.id):
                    return batch.id
        if undecided:
            raise Undecided
        return None

    async def answers(self, batch_id: str, custom_ids: Sequence[str]) -> Answers | None:
        if (await self._sdk.messages.batches.retrieve(batch_id)).processing_status != "ended":
            return None
        return await asyncio.to_thread(self._read, await self._results(batch_id))

    async def cancel(self, batch_id: str) -> None:
        if (await self._sdk.messages.batches.retrieve(batch_id)).processing_status == "in_progress":
            await self._sdk.messages.batches.cancel(batch_id)

    async def delete(self, name: str, batch_id: str) -> None:
        if batch_id:
            with suppress(anthropic.NotFoundError):
                await self._sdk.messages.batches.delete(batch_id)

    async def _results(self, batch_id: str) -> bytes:
        # The SDK's `results` would send the key to whatever host `results_url` names.
        path = f"{_PATH}/{quote(batch_id, safe='')}/results"
        return (await self._sdk.get(path, cast_to=httpx2.Response)).content

    def _read(self, content: bytes) -> Answers:
        lines = map(json.loads, filter(bytes.strip, content.splitlines()))
        return {line["custom_id"]: self._answer(line["result"]) for line in lines}

    def _answer(self, result: Json) -> Completion | CallFailed:
        if result["type"] == "succeeded":
            return outcome_of(result["message"], self._reader)
        if result["type"] == "errored":
            error = result["error"].get("error") or result["error"]
            return from_response(_STATUSES.get(error.get("type"), 500), error, {})
        return CallFailed(Cause.SERVER, f"the request was {result['type']}")
