"""Turns a configuration, or a client that the caller brings, into a Model."""

from __future__ import annotations

import uuid
from importlib import import_module
from typing import TYPE_CHECKING

from reviewfleet.config import ModelConfig, import_named
from reviewfleet.errors import ConfigError
from reviewfleet.models.credentials import Credentials, Keyring, ModelUrl
from reviewfleet.models.faults import one_line, scrub
from reviewfleet.models.model import Model
from reviewfleet.records.digests import digest

if TYPE_CHECKING:
    from autogen_core.models import ChatCompletionClient

__all__ = ["Credentials", "Model", "build_model", "wrap_client"]


def build_model(config: ModelConfig, credentials: Credentials | None = None) -> Model:
    """Without `credentials`, they come from the variables that `config` names. Makes no request."""
    if config.factory:
        return _custom(_call_factory(config.factory), config, config.fingerprint)
    address = ModelUrl.of(config)
    keyring = Keyring.open(config, credentials, address.secrets)
    try:
        # An SDK costs up to a second and 60 MB to import, so only the one in use is.
        protocol = "openai" if config.provider == "azure" else config.provider
        module = import_module(f"reviewfleet.models.endpoints.{protocol}")
        endpoint = module.ProviderEndpoint(config, address, keyring)
    except ImportError as error:
        extra = "[anthropic]" if config.provider == "anthropic" else ""
        raise ConfigError(f'{config.label}: {error}. Run: pip install "reviewfleet{extra}"') from None
    except Exception as error:  # The SDKs read proxy and certificate settings here.
        reason = one_line(scrub(f"{type(error).__name__}: {error}", keyring.secrets))
        raise ConfigError(f"{config.label}: can't make a client for {config.public_url}: {reason}") from None
    return Model(config, endpoint, keyring, config.fingerprint)


def wrap_client(client: ChatCompletionClient, timeout: float = 120) -> Model:
    """Use the caller's client as it is. It stays theirs to close."""
    config = ModelConfig(factory=type(client).__name__, timeout=timeout)
    # Nothing says which model or key is behind it, so it shares no breaker and no journal with another.
    return _custom(client, config, digest(uuid.uuid4().hex, length=16))


def _call_factory(reference: str) -> ChatCompletionClient:
    factory = import_named(reference, "factory")
    try:
        client: ChatCompletionClient = factory()
    except Exception as error:
        reason = one_line(scrub(f"{type(error).__name__}: {error}", ()))
        raise ConfigError(f"factory {reference!r} raised {reason}") from None
    return client


def _custom(client: ChatCompletionClient, config: ModelConfig, fingerprint: str) -> Model:
    from reviewfleet.models.endpoints.adapter import ClientEndpoint, secrets_of

    if not callable(getattr(client, "create", None)):
        raise ConfigError(
            f"{config.label}: expected an AutoGen ChatCompletionClient, got {type(client).__name__}"
        )
    keyring = Keyring(Credentials(), "the client's credentials", secrets_of(client))
    return Model(config, ClientEndpoint(client, config), keyring, fingerprint)
