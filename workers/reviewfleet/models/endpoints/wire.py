"""What the protocols share: the writing and reading of JSON bodies."""

import json
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from reviewfleet.models.calls import (
    CHARACTERS_PER_TOKEN,
    MAX_REPLY,
    MAX_TOOL_CALLS,
    Completion,
    Prompt,
    ToolCall,
)
from reviewfleet.models.faults import CallFailed, Cause
from reviewfleet.models.pricing import Tokens, tokens_in

Json = dict[str, Any]
Reader = Callable[[Json], Completion]

ROLES = {"SystemMessage": "system", "UserMessage": "user", "AssistantMessage": "assistant"}
_LEAST_CACHED = 1024  # Tokens. A model that needs more ignores the mark, and charges nothing for it.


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
