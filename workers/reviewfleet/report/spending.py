"""Tokens and money, in words."""

from reviewfleet.models.pricing import dollars
from reviewfleet.report.terminal import counted
from reviewfleet.store.views import Usage


def tokens_and_price(usage: Usage) -> str:
    if not usage.unconfirmed_tokens:
        return _confirmed(usage)
    price = f" ({dollars(usage.unconfirmed_nanodollars)})" if usage.unconfirmed_nanodollars else ""
    more = f"{usage.unconfirmed_tokens:,} more tokens{price}"
    return f"{_confirmed(usage)}, and perhaps {more} for requests that the provider gave no count of"


def _confirmed(usage: Usage) -> str:
    tokens = (
        f"{usage.prompt_tokens:,} tokens in ({usage.cached_tokens:,} cached), {usage.completion_tokens:,} out"
    )
    if not usage.unpriced_calls:
        return f"{tokens}, {dollars(usage.nanodollars)}"
    if not usage.priced_calls:
        return f"{tokens}, price unknown"
    return f"{tokens}, {dollars(usage.nanodollars)} plus {counted(usage.unpriced_calls, 'call')} of unknown price"
