"""What a review asks of a model and what it gets back: the words that `agents` and `models` share."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

if TYPE_CHECKING:
    from autogen_core.models import AssistantMessage, LLMMessage
    from autogen_core.tools import ToolSchema


CHARACTERS_PER_TOKEN = 4  # Near enough for estimates.
MAX_REPLY = 500_000  # Characters of text and tool calls, which is about 125,000 tokens.
MAX_TOOL_CALLS = 100  # In one reply.
SHORT_REPLY = 200  # Tokens. A call that has less room than this for its reply is not worth making.

# A few letters of a word, or any other character. Letters in codes and base64 make shorter tokens.
_TOKEN = re.compile(r" ?[A-Z]?[a-z]{1,5}(?![A-Z0-9])| ?[A-Z]{2}(?![a-z0-9])|.", re.DOTALL)
_MESSAGE_TOKENS = 10  # What a server puts around each message.
_TOOL_TOKENS = 350  # Its own instructions on calling tools.


def most_tokens(text: str) -> int:
    """On the high side for any model's tokenizer, since a budget sets this much aside."""
    return _TOKEN.subn("", text)[1] + (len(text.encode(errors="replace")) - len(text)) // 2


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[LLMMessage]
    tools: Sequence[ToolSchema] = ()
    schema: Mapping[str, Any] | None = None  # A strict JSON Schema, for servers that take one.
    tools_are_optional: bool = False  # A model that takes none may be asked without them.
    aside: str = ""  # Text in the messages, such as counts, whose change doesn't call for a new answer.
    timeout: float = math.inf  # Seconds for one request, if that is less than the model's own.

    def most_tokens(self) -> int:
        texts = [
            f"{message.content}{getattr(message, 'thought', None) or ''}{getattr(message, 'signed', '')}"
            for message in self.messages
        ]
        texts += [json.dumps(part, separators=(",", ":")) for part in (*self.tools, self.schema) if part]
        around = _MESSAGE_TOKENS * len(self.messages) + (_TOOL_TOKENS if self.tools else 0)
        return around + sum(map(most_tokens, texts))

    def for_model(self, fingerprint: str) -> Prompt:
        """Without the reasoning that other models signed, which this one would reject."""
        messages = [
            message
            if vars(message).get("signed_by", fingerprint) == fingerprint
            else message.model_copy(update={"signed": ""})
            for message in self.messages
        ]
        return replace(self, messages=messages)


class ToolCall(BaseModel):
    id: str
    name: str
    arguments: str


class Completion(BaseModel):
    """A finished model call. The journal stores it as JSON, so new fields need defaults."""

    text: str = ""
    tool_calls: list[ToolCall] = []
    cut_off: bool = False
    model: str = ""
    fallback_for: str = ""  # The model that was asked for, if another answered.
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0  # Of the prompt's, those read from the provider's cache,
    cache_write_tokens: int = 0  # and those written to it.
    batched: bool = False  # It came through a provider's batch interface, at half price.
    seconds: float = 0.0
    signed: str = ""  # JSON: the fields of a tool-calling reply that must go back as they came.
    signed_by: str = ""  # The fingerprint of the model that they go back to.

    def sign(self, message: AssistantMessage) -> AssistantMessage:
        # Extra attributes rather than a subclass, because AutoGen's clients convert messages by exact type.
        return message.model_copy(update={"signed": self.signed, "signed_by": self.signed_by})


def signed_reasoning(message: LLMMessage) -> dict[str, Any]:
    return dict(json.loads(vars(message).get("signed") or "{}"))


def breaker_name(kind: str, label: str, identity: str) -> str:
    """`kind` is model or agent. The label is for people; the identity tells apart two that share one."""
    return "_".join(f"{kind}:{label}@{identity}".split())
