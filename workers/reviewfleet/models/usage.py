"""The tokens that a reply's body says were billed, in any provider's protocol. Pure."""

from typing import Any

from reviewfleet.models.pricing import Tokens


def tokens_in(body: Any) -> Tokens | None:
    """None if it counts none. A reply that is refused or can't be read has its count too."""
    if not isinstance(body, dict):
        return None
    usage = body.get("usage")
    if _count(usage, "prompt_tokens") or _count(usage, "completion_tokens"):
        tokens = _openai(usage)
    elif usage:
        tokens = _anthropic(usage)
    else:
        tokens = Tokens(_count(body, "prompt_eval_count"), _count(body, "eval_count"))  # Ollama's.
    return tokens if tokens != Tokens() else None


def _openai(usage: Any) -> Tokens:
    read, details = _count(usage, "prompt_tokens"), usage.get("prompt_tokens_details")
    # Gemini bills its thinking as output, and counts it only in the total.
    written = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - read)
    return Tokens(read, written, _count(details, "cached_tokens"), _count(details, "cache_write_tokens"))


def _anthropic(usage: Any) -> Tokens:
    cached, stored = _count(usage, "cache_read_input_tokens"), _count(usage, "cache_creation_input_tokens")
    read = _count(usage, "input_tokens") + cached + stored
    return Tokens(read, _count(usage, "output_tokens"), cached, stored)


def _count(fields: Any, name: str) -> int:
    value = fields.get(name) if isinstance(fields, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < 2**32 else 0
