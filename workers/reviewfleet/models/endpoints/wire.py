"""What the protocols share: connection settings, and the writing and reading of JSON bodies."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from reviewfleet.calls import Completion, ToolCall
from reviewfleet.models.faults import CallFailed, Cause

if TYPE_CHECKING:
    from autogen_core.tools import ToolSchema

Json = dict[str, Any]

# A number, because the SDKs' aiohttp transport reads "no limit" as aiohttp's default of 100.
MAX_CONNECTIONS = 100_000
KEEPALIVE_SECONDS = 4  # Under the 5 s after which many servers hang up, so that no call races with that.
CONNECT_SECONDS = 20
NO_KEY = "none"  # Given no key, an SDK refuses to start, or looks for one that was meant for another server.


def encode(body: Json) -> bytes:
    # Escaping to ASCII also carries the lone surrogates that a record may hold.
    return json.dumps(body, separators=(",", ":")).encode()


def merged(*layers: Mapping[str, Any]) -> Json:
    """Later layers win, and null removes a key."""
    everything = {key: value for layer in layers for key, value in layer.items()}
    return {key: value for key, value in everything.items() if value is not None}


def plain(content: str | Sequence[object]) -> str:
    return content if isinstance(content, str) else "\n".join(p for p in content if isinstance(p, str))


def function(tool: ToolSchema) -> Json:
    return {
        "name": tool["name"],
        "description": tool.get("description", ""),
        "parameters": tool.get("parameters", {"type": "object", "properties": {}}),
    }


def response_format(schema: Mapping[str, Any]) -> Json:
    return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": dict(schema)}}


def arguments_object(arguments: str) -> Json:
    """For protocols that take only an object. If the model wrote none, the tool's result tells it so."""
    try:
        parsed = json.loads(arguments)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def tool_call(call_id: str | None, name: str, arguments: object) -> ToolCall:
    text = arguments if isinstance(arguments, str) else json.dumps({} if arguments is None else arguments)
    return ToolCall(
        id=call_id or f"call_{uuid.uuid4().hex[:24]}", name=_storable(name), arguments=_storable(text)
    )


def completion(
    text: str | None,
    reasoning: str | None,
    calls: Iterable[ToolCall],
    *,
    cut_off: bool,
    tokens: tuple[int | None, int | None],
) -> Completion:
    text, calls = text or "", list(calls)
    # Some servers file the whole answer under reasoning. Reasoning that was cut off is only a draft.
    if not (text.strip() or calls or cut_off):
        text = reasoning or text
    return Completion(
        text=_storable(text),
        tool_calls=calls,
        cut_off=cut_off,
        prompt_tokens=tokens[0] or 0,
        completion_tokens=tokens[1] or 0,
    )


def read(content: bytes, reader: Callable[[Any], Completion]) -> Completion:
    try:
        return reader(json.loads(content))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise CallFailed(Cause.GARBLED, content.decode(errors="replace") or "an empty body") from None


def _storable(text: str) -> str:
    """A reply can end in half a surrogate pair, which the journal could not write."""
    return text.encode(errors="replace").decode()
