"""What a model charges, and what its tokens come to. Amounts are whole nanodollars, so that sums are exact."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from reviewfleet.config import ModelConfig, Price
from reviewfleet.models.calls import Completion

DOLLAR = 10**9
FREE = Price(input=0, output=0)

# Whose list prices hold at a host. Any other server may give a familiar name to any model, at any price.
_HOSTS = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral",
    "generativelanguage.googleapis.com": "google",
}
_AZURE_DOMAINS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


@dataclass(frozen=True)
class Tokens:
    """Counted as a `Completion` counts them: the prompt's include those read from and written to the cache."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0

    @classmethod
    def of(cls, call: Completion) -> "Tokens":
        return cls(call.prompt_tokens, call.completion_tokens, call.cached_tokens, call.cache_write_tokens)


def tokens_in(body: Any) -> Tokens | None:
    """What a reply's body says was billed, in any protocol. One that is refused or unreadable may say so too."""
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


def cost_of(used: Tokens, price: Price, *, batched: bool) -> int:
    plain = max(0, used.prompt_tokens - used.cached_tokens - used.cache_write_tokens)
    microdollars = (
        plain * price.input
        + used.cached_tokens * (price.input if price.cached_input is None else price.cached_input)
        + used.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
        + used.completion_tokens * price.output
    )
    return round(microdollars * (500 if batched else 1000))


def cost_of_call(used: Tokens, price: Price | None, *, batched: bool) -> int | None:
    """None if it is unknown."""
    if price is None or not (used.prompt_tokens or price == FREE):  # Some servers count no tokens.
        return None
    return cost_of(used, price, batched=batched)


def price_of(model: ModelConfig, prompt_tokens: int = 0) -> Price | None:
    """The configured price, or else the provider's own for a prompt of this length. None if it is unknown."""
    if model.price:
        return model.price
    if model.provider == "ollama":
        return FREE
    seller = _seller(model)
    listed = _listed(seller, str(model.model)) if seller else None
    # With no `deployment`, an Azure model's name is whatever its owner called the deployment.
    if not listed or (seller == "azure" and not model.deployment and listed.id != model.model):
        return None
    prices = listed.get_prices(datetime.now(UTC))
    names = {"input": "input", "output": "output", "cached_input": "cache_read", "cache_write": "cache_write"}
    rates = {ours: _rate(getattr(prices, f"{theirs}_mtok"), prompt_tokens) for ours, theirs in names.items()}
    return None if rates["input"] is None or rates["output"] is None else Price.model_validate(rates)


def dollars(nanodollars: int) -> str:
    if 0 < nanodollars < DOLLAR // 10_000:
        return "less than $0.0001"
    return f"${nanodollars / DOLLAR:,.{4 if 0 < nanodollars < DOLLAR else 2}f}"


def _seller(model: ModelConfig) -> str | None:
    if model.options.get("service_tier") not in (None, "auto", "default", "standard_only"):
        return None  # Other tiers have other prices.
    try:
        host = urlsplit(model.url).hostname or ""
    except ValueError:  # Building the model says what is wrong with its URL.
        return None
    return "azure" if host.endswith(_AZURE_DOMAINS) else _HOSTS.get(host)


@cache
def _listed(seller: str, name: str) -> Any:
    # It takes a third of a second to import. Its bundled list is used: it fetches only when asked to.
    from genai_prices import Usage, calc_price

    try:
        return calc_price(Usage(), name, provider_id=seller).model
    except LookupError:
        return None


def _rate(listed: Any, prompt_tokens: int) -> float | None:
    if not hasattr(listed, "tiers"):
        return None if listed is None else float(listed)
    return float([listed.base, *(tier.price for tier in listed.tiers if prompt_tokens > tier.start)][-1])
