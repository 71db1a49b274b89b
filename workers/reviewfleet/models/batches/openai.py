"""OpenAI's and Azure's batches: a file of requests goes up, and files of answers come back."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import openai
from openai.types import BatchError

from reviewfleet.models.batches import Answers
from reviewfleet.models.calls import Prompt
from reviewfleet.models.endpoints.wire import Json, Reader, outcome_of
from reviewfleet.models.faults import CallFailed, Cause, from_response

_ENDED = ("completed", "failed", "expired", "cancelled")
_QUEUE_FULL = "token_limit_exceeded"


class OpenAIBatches:
    most_lines = 50_000
    most_bytes = 200_000_000
    schema_field = "response_format"

    def __init__(
        self,
        sdk: openai.AsyncOpenAI,
        body: Callable[[Prompt, Json], Json],
        reader: Reader,
        *,
        is_azure: bool,
    ) -> None:
        self.body: Any = body
        self._sdk = sdk
        self._reader = reader
        self._path: Any = "/chat/completions" if is_azure else "/v1/chat/completions"

    async def submit(self, name: str, bodies: Mapping[str, bytes]) -> str:
        line = b'{"custom_id":"%b","method":"POST","url":"%b","body":%b}\n'
        content = b"".join(line % (key.encode(), self._path.encode(), body) for key, body in bodies.items())
        file = await self._sdk.files.create(file=(_file_name(name), content), purpose="batch")
        while str(file.status) in ("pending", "running"):  # Azure reads a file before it can be used.
            await asyncio.sleep(1)
            file = await self._sdk.files.retrieve(file.id)
        try:
            batch = await self._sdk.batches.create(
                input_file_id=file.id,
                endpoint=self._path,
                completion_window="24h",
                metadata={"reviewfleet": name},
            )
        except openai.BadRequestError as error:
            if _QUEUE_FULL in error.response.text:  # Some of Azure's regions say so at once.
                raise CallFailed(Cause.QUEUE_FULL, _QUEUE_FULL, error.status_code) from None
            raise
        return batch.id

    async def find(self, name: str, lines: int, since: float, until: float) -> str | None:
        if uploads := await self._uploads(name):  # By its file, since not every server keeps metadata.
            async for batch in self._sdk.batches.list(limit=100):
                if batch.input_file_id in uploads:
                    return batch.id
        return None

    async def answers(self, batch_id: str, custom_ids: Sequence[str]) -> Answers | None:
        batch = await self._sdk.batches.retrieve(batch_id)
        if batch.status not in _ENDED:
            return None
        answers: Answers = {}
        if batch.status == "failed":
            answers = _refusals((batch.errors and batch.errors.data) or [], custom_ids)
        for file_id in filter(None, (batch.error_file_id, batch.output_file_id)):
            answers |= await asyncio.to_thread(self._read, (await self._sdk.files.content(file_id)).content)
        return answers

    async def cancel(self, batch_id: str) -> None:
        if (await self._sdk.batches.retrieve(batch_id)).status in ("validating", "in_progress"):
            await self._sdk.batches.cancel(batch_id)

    async def delete(self, name: str, batch_id: str) -> None:
        if batch_id:
            batch = await self._sdk.batches.retrieve(batch_id)
            files = list(filter(None, (batch.input_file_id, batch.output_file_id, batch.error_file_id)))
        else:
            files = await self._uploads(name)
        for file_id in files:
            with suppress(openai.NotFoundError):
                await self._sdk.files.delete(file_id)

    async def _uploads(self, name: str) -> list[str]:
        files = self._sdk.files.list(purpose="batch")
        return [file.id async for file in files if file.filename == _file_name(name)]

    def _read(self, content: bytes) -> Answers:
        answers: Answers = {}
        for line in map(json.loads, filter(bytes.strip, content.splitlines())):
            response = line.get("response") or {}
            status, body = response.get("status_code") or 200, response.get("body") or {}
            if status == 200 and body and not body.get("error"):
                answers[line["custom_id"]] = outcome_of(body, self._reader)
            else:  # With no status, as when it expired, this is an outage unless its words say otherwise.
                answers[line["custom_id"]] = from_response(status, body or line.get("error"), {})
        return answers


def _file_name(name: str) -> str:
    return f"reviewfleet-{name}.jsonl"


def _refusals(errors: Sequence[BatchError], custom_ids: Sequence[str]) -> Answers:
    """Why a whole batch was not run: for the lines that the errors name, or else for all."""
    answers: Answers = {}
    for error in errors:
        failure = from_response(400, {"code": error.code, "message": error.message}, {})
        if error.code == _QUEUE_FULL:
            failure.cause = Cause.QUEUE_FULL
        elif error.line and 0 < error.line <= len(custom_ids):
            answers[custom_ids[error.line - 1]] = failure
            continue
        elif failure.cause is Cause.REQUEST:
            failure.cause = Cause.BATCH
        return dict.fromkeys(custom_ids, failure)
    return answers
