"""What calls cost. No request is made here: the URLs are only read."""

import subprocess
import sys

import pytest
from genai_prices import Usage, calc_price

from reviewfleet.config import Config, ModelConfig, Price, load_config
from reviewfleet.errors import ConfigError
from reviewfleet.models.pricing import DOLLAR, FREE, Tokens, cost_of_call, dollars, price_of

pytestmark = pytest.mark.usefixtures("clean_environment")

AZURE = {"provider": "azure", "base_url": "https://example.openai.azure.com"}


def configured(model="gpt-4o", provider="openai", **settings):
    return ModelConfig(provider=provider, model=model, **settings)


def cost(model, prompt_tokens=1000, batched=False, **cache):
    return cost_of_call(Tokens(prompt_tokens, 100, **cache), price_of(model, prompt_tokens), batched=batched)


def test_each_kind_of_token_has_its_rate_and_a_batched_call_costs_half():
    model = configured(price=Price(input=2, cached_input=0.2, cache_write=2.5, output=10))
    cached = {"cached_tokens": 600, "cache_write_tokens": 300}
    assert cost(model, **cached) == 200_000 + 120_000 + 750_000 + 1_000_000
    assert cost(model, **cached, batched=True) == 1_035_000
    plain = configured(price=Price(input=2, output=10))
    assert cost(plain, **cached) == 3_000_000


@pytest.mark.parametrize("prompt_tokens", [1000, 200_000, 200_001])
@pytest.mark.parametrize("name", ["openai:gpt-4o", "openai:o3", "anthropic:claude-sonnet-4-5"])
def test_list_prices_come_to_what_the_library_says(name, prompt_tokens):
    provider, name = name.split(":")
    model = configured(name, provider)
    used = Usage(input_tokens=prompt_tokens, cache_read_tokens=600, cache_write_tokens=300, output_tokens=100)
    ours = cost(model, prompt_tokens, cached_tokens=600, cache_write_tokens=300)
    assert ours == calc_price(used, name, provider_id=provider).total_price * DOLLAR


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": "http://localhost:8080/v1"},
        {"base_url": "https://api.openai.com.example.org/v1"},
        {"base_url": "https://[oops"},
        {"model": "no-such-model"},
        {"options": {"service_tier": "priority"}},
        AZURE | {"model": "review"},
        AZURE | {"model": "claude-sonnet-4-5-or-so"},
        AZURE | {"base_url": "https://gateway.example.org"},
    ],
)
def test_a_price_is_unknown_rather_than_guessed(settings):
    assert price_of(configured(**settings)) is None


def test_an_identified_deployment_has_a_price_and_ollama_has_no_bill():
    assert price_of(configured(**AZURE)) == price_of(configured(**AZURE, deployment="review")) is not None
    assert price_of(configured(provider="ollama")) == FREE


def test_a_call_whose_tokens_were_not_counted_is_not_free():
    assert cost(configured(), 0) is None


@pytest.mark.parametrize("price", ["{input: 1}", "{input: -1, output: 1}", "{input: .nan, output: 1}", "3"])
def test_a_bad_price_is_refused(tmp_path, price):
    (tmp_path / "reviewfleet.yml").write_text(f"models:\n  a: {{provider: openai, model: b, price: {price}}}")
    with pytest.raises(ConfigError, match="price"):
        load_config()


def test_a_price_changes_no_stored_name_unless_it_is_set_and_never_stops_reuse():
    assert "price" not in Config(models={"a": configured()}).model_dump(mode="json")["models"]["a"]
    assert configured(price=FREE).fingerprint == configured().fingerprint


def test_amounts_in_words():
    amounts = [0, 1, 12_340_000, 1234 * DOLLAR]
    assert [*map(dollars, amounts)] == ["$0.00", "less than $0.0001", "$0.0123", "$1,234.00"]


def test_the_price_library_is_imported_only_for_a_listed_provider():
    program = """
import sys
import reviewfleet.cli.review
from reviewfleet.config import Config
from reviewfleet.store.profile import Profile
Profile.of(Config(models={"a": {"provider": "openai", "model": "gpt-4o", "base_url": "http://localhost/v1"}}))
sys.exit("genai_prices" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
