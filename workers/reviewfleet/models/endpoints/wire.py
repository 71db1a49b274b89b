"""What the protocols share: connection settings, and the writing and reading of JSON bodies."""

import json
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from dataclasses import asdict
from types import ModuleType
from typing import Any, TypeVar

import httpx2

from reviewfleet.models.calls import MAX_REPLY, MAX_TOOL_CALLS, Completion, ToolCall
from reviewfleet.models.endpoints.url import ModelUrl
from reviewfleet.models.faults import CallFailed, Cause, from_response
from reviewfleet.models.pricing import Tokens
from reviewfleet.models.usage import tokens_in

Json = dict[str, Any]
T = TypeVar("T")

# A number, because the SDKs' aiohttp transport reads "no limit" as aiohttp's default of 100.
MAX_CONNECTIONS = 100_000
KEEPALIVE_SECONDS = 4  # Under the 5 s after which many servers hang up, so that no call races with that.
CONNECT_SECONDS = 20
MAX_BODY = 8 * 2**20  # Room for the longest reply with every character escaped, and for its reasoning.
_COMPLETION_PATHS = ("/chat/completions", "/v1/messages", "/api/chat")
NO_KEY = "none"  # Given no key, an SDK refuses to start, or looks for one that was meant for another server.


def connection(sdk: ModuleType, address: ModelUrl) -> Json:
    """Arguments for a client of `openai` or `anthropic`."""
    limits = httpx2.Limits(max_connections=MAX_CONNECTIONS, keepalive_expiry=KEEPALIVE_SECONDS)
    return {
        "max_retries": 0,  # Retries inside the SDK would hide failures from the breaker.
        "timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS),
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
        **asdict(tokens or Tokens()),
    )


def is_filtered(finish: object) -> bool:
    return str(finish).startswith("content_filter")  # Gemini adds its reason.


def read(response: Any, reader: Callable[[Json], T]) -> T:
    if len(response.content) > MAX_BODY:
        raise CallFailed(Cause.LONG_REPLY, f"its body is larger than the limit of {MAX_BODY // 2**20} MB")
    body = None
    try:
        body = json.loads(response.content)
        if body.get("error"):  # A gateway sends its 200 before it knows how the call ends.
            raise from_response(200, body, response.headers)
        return reader(body)
    except CallFailed as failure:
        failure.billed = tokens_in(body)
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CallFailed(Cause.GARBLED, response.text or "an empty body", billed=tokens_in(body)) from None


def _is_json(text: str) -> bool:
    try:
        json.loads(text.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        return False
    return True


def _storable(text: str) -> str:
    """A reply can end in half a surrogate pair, which the journal could not write."""
    return text.encode(errors="replace").decode()
