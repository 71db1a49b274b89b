"""What the protocols share: connection settings, and the writing and reading of JSON bodies."""

import json
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from types import ModuleType
from typing import Any

import httpx2

from reviewfleet.models.calls import (
    CHARACTERS_PER_TOKEN,
    MAX_REPLY,
    MAX_TOOL_CALLS,
    Completion,
    Prompt,
    ToolCall,
)
from reviewfleet.models.endpoints.url import ModelUrl
from reviewfleet.models.faults import CallFailed, Cause, from_response
from reviewfleet.models.pricing import Tokens, tokens_in

Json = dict[str, Any]
Reader = Callable[[Json], Completion]

# A number, because the SDKs' aiohttp transport reads "no limit" as aiohttp's default of 100.
MAX_CONNECTIONS = 100_000
KEEPALIVE_SECONDS = 4  # Under the 5 s after which many servers hang up, so that no call races with that.
TIMEOUT = httpx2.Timeout(None, connect=20)  # The whole call has its own limit.
MAX_BODY = 8 * 2**20  # Room for the longest reply with every character escaped, and for its reasoning.
_COMPLETION_PATHS = ("/chat/completions", "/v1/messages", "/api/chat")
NO_KEY = "none"  # Given no key, an SDK refuses to start, or looks for one that was meant for another server.
ROLES = {"SystemMessage": "system", "UserMessage": "user", "AssistantMessage": "assistant"}
_LEAST_CACHED = 1024  # Tokens. A model that needs more ignores the mark, and charges nothing for it.


def connection(sdk: ModuleType, address: ModelUrl) -> Json:
    """Arguments for a client of `openai` or `anthropic`."""
    limits = httpx2.Limits(max_connections=MAX_CONNECTIONS, keepalive_expiry=KEEPALIVE_SECONDS)
    return {
        "max_retries": 0,  # Retries inside the SDK would hide failures from the breaker.
        "timeout": TIMEOUT,
        "default_headers": address.headers,
        "default_query": address.query,
        "http_client": sdk.DefaultAioHttpClient(
            limits=limits, follow_redirects=False, event_hooks={"response": [limit_body]}
        ),
    }


async def limit_body(response: Any) -> None:
    """A hook that hangs up once a completion's body, unpacked, is past the limit. `read` then refuses it.

    It raises nothing, since the SDKs would report that as a broken connection, which is an outage.
    """
    whole = response.aiter_bytes

    async def limited(chunk_size: int | None = None) -> AsyncIterator[bytes]:
        room = MAX_BODY + 1
        async with aclosing(whole(chunk_size)) as chunks:
            async for chunk in chunks:
                yield chunk[:room]
                if (room := room - len(chunk)) <= 0:
                    break
        await response.aclose()

    if response.request.url.path.endswith(_COMPLETION_PATHS):  # A batch's answers may be far larger.
        response.aiter_bytes = limited


def encode(body: Json) -> bytes:
    # Escaping to ASCII also carries the lone surrogates that a record may hold.
    return json.dumps(without_nulls(body), separators=(",", ":")).encode()


def without_nulls(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def response_format(prompt: Prompt) -> Json:
    """The option with which OpenAI's protocol asks for a schema."""
    if prompt.schema is None:
        return {}
    form = {"name": "reply", "strict": True, "schema": dict(prompt.schema)}
    return {"response_format": {"type": "json_schema", "json_schema": form}}


def is_worth_caching(system: str, body: Json) -> bool:
    """Whether the part of a prompt that is the same for every record is long enough for a provider's cache."""
    tools = len(json.dumps(body["tools"])) if body.get("tools") else 0  # They come before the system message.
    return len(system) + tools >= _LEAST_CACHED * CHARACTERS_PER_TOKEN


def arguments_object(arguments: str) -> Json:
    """For protocols that take only an object. If the model wrote none, the tool's result tells it so."""
    try:
        parsed = json.loads(arguments)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def tool_call(call_id: str | None, name: str, arguments: object) -> ToolCall:
    text = arguments if isinstance(arguments, str) else json.dumps({} if arguments is None else arguments)
    call_id = call_id or f"call_{uuid.uuid4().hex[:24]}"
    return ToolCall(id=call_id, name=_storable(name), arguments=_storable(text))


def function_calls(message: Json) -> list[ToolCall]:
    """As OpenAI and Ollama write them."""
    return [
        tool_call(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
        for call in message.get("tool_calls") or ()
    ]


def completion(
    text: str | None,
    finish: str | None,
    tokens: Tokens | None,
    reasoning: str | None = None,
    calls: Sequence[ToolCall] = (),
    signed: Json | None = None,
) -> Completion:
    if is_filtered(finish):
        raise CallFailed(Cause.FILTERED, "its content filter stopped the reply", billed=tokens)
    # Some servers file the whole answer under reasoning. JSON among other words, or cut off, is only a draft.
    if not ((text or "").strip() or calls or finish == "length") and _is_json(reasoning or ""):
        text = reasoning
    if (size := len(text or "") + sum(len(call.name) + len(call.arguments) for call in calls)) > MAX_REPLY:
        raise CallFailed(
            Cause.LONG_REPLY, f"{size:,} characters, and the limit is {MAX_REPLY:,}", billed=tokens
        )
    if len(calls) > MAX_TOOL_CALLS:
        raise CallFailed(
            Cause.LONG_REPLY, f"{len(calls):,} tool calls, and the limit is {MAX_TOOL_CALLS}", billed=tokens
        )
    return Completion(
        text=_storable(text or ""),
        tool_calls=list(calls),
        signed=json.dumps(signed) if signed and calls else "",
        cut_off=finish == "length",
        **vars(tokens or Tokens()),
    )


def is_filtered(finish: object) -> bool:
    return str(finish).startswith("content_filter")  # Gemini adds its reason.


def read(response: httpx2.Response, reader: Reader) -> Completion:
    if len(response.content) > MAX_BODY:
        raise CallFailed(Cause.LONG_REPLY, f"its body is larger than the limit of {MAX_BODY // 2**20} MB")
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        raise CallFailed(Cause.GARBLED, response.text or "an empty body") from None
    if isinstance(body, dict) and body.get(
        "error"
    ):  # A gateway sends its 200 before it knows how a call ends.
        raise from_response(200, body, response.headers)
    if isinstance(outcome := outcome_of(body, reader), CallFailed):
        raise outcome
    return outcome


def outcome_of(body: Json, reader: Reader) -> Completion | CallFailed:
    try:
        return reader(body)
    except CallFailed as failure:
        failure.billed = tokens_in(body)
        return failure
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return CallFailed(Cause.GARBLED, json.dumps(body, ensure_ascii=False), billed=tokens_in(body))


def _is_json(text: str) -> bool:
    try:
        json.loads(text.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        return False
    return True


def _storable(text: str) -> str:
    """A reply can end in half a surrogate pair, which the journal could not write."""
    return text.encode(errors="replace").decode()
