"""Tokens and money, in words."""

from reviewfleet.pricing import dollars
from reviewfleet.report.terminal import counted
from reviewfleet.store.views import Usage


def tokens_and_price(usage: Usage) -> str:
    tokens = (
        f"{usage.prompt_tokens:,} tokens in ({usage.cached_tokens:,} cached), {usage.completion_tokens:,} out"
    )
    if not usage.unpriced_calls:
        return f"{tokens}, {dollars(usage.nanodollars)}"
    if not usage.priced_calls:
        return f"{tokens}, price unknown"
    return f"{tokens}, {dollars(usage.nanodollars)} plus {counted(usage.unpriced_calls, 'call')} of unknown price"
