"""Settings: the environment and the configuration file."""

from __future__ import annotations

import os
import pkgutil
import re
import sys
from ipaddress import ip_address, ip_network
from operator import not_
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from reviewfleet.errors import ConfigError
from reviewfleet.records.digests import digest
from teamgate.breaker_settings import BreakerSettings
from teamgate.documents import Document, DocumentError, unknown
from teamgate.policy import Policy

Provider = Literal["openai", "azure", "anthropic", "ollama"]
DEFAULT_MODEL = "default"
HOUSE_RULE_KEYS = (
    "words",
    "rules",
    "concepts",
    "schema",
    "profile",
)  # The submitter reads these, and a worker passes over them.
WATCH_KEY = "watch"  # Only the watcher reads it, so it is no part of a worker's fingerprint.
PART_SIZE = 20_000  # Characters: about 6,000 tokens, which an 8k context holds along with the prompt.

_URL_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "azure": ("AZURE_OPENAI_ENDPOINT", ""),
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "ollama": ("OLLAMA_HOST", "http://localhost:11434"),
}
_KEY_VARIABLES = {
    "openai": "OPENAI_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "ollama": "OLLAMA_API_KEY",
}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


Rate = Annotated[float, Field(ge=0, le=100_000, allow_inf_nan=False)]


class Price(Settings):
    """US dollars for a million tokens. The cache's two rates are `input` unless they are given."""

    input: Rate
    output: Rate
    cached_input: Rate | None = None
    cache_write: Rate | None = None


class ModelConfig(Settings):
    """One model. It names the variables that hold credentials, and never holds one itself."""

    provider: Provider | None = None
    model: str | None = None
    factory: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api_version: str | None = None
    deployment: str | None = None
    token_env: str = "AZURE_OPENAI_AD_TOKEN"
    token_provider: str | None = None
    structured_output: bool | None = None
    options: dict[str, Any] = {}
    timeout: PositiveFloat = 120
    max_concurrent: PositiveInt | None = None
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    fallback: tuple[str, ...] = ()
    context_tokens: PositiveInt | None = Field(default=None, exclude_if=not_)
    # Left out unless set, because stored queues are named by the configuration's fingerprint.
    price: Price | None = Field(default=None, exclude_if=not_)

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        if bool(self.factory) == bool(self.provider and self.model):
            raise ValueError("give either provider and model, or factory")
        return self

    @property
    def label(self) -> str:
        return self.factory or f"{self.provider}:{self.model}"

    @property
    def url_variable(self) -> str:
        return _URL_VARIABLES[str(self.provider)][0]

    @property
    def url(self) -> str:
        if self.provider is None:
            return ""
        return self.base_url or os.environ.get(self.url_variable) or _URL_VARIABLES[self.provider][1]

    @property
    def public_url(self) -> str:
        """The URL without any user, password or query, which may be secret."""
        parts = urlsplit(self.url if "//" in self.url else f"//{self.url}")
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl().removeprefix("//")

    @property
    def concurrency(self) -> int | None:
        # Ollama works through its queue one by one, so later calls would only time out.
        return self.max_concurrent or (4 if self.provider == "ollama" else None)

    @property
    def context(self) -> int | None:
        return self.context_tokens or self.options.get("num_ctx")

    @property
    def key_variable(self) -> str:
        return self.api_key_env or _KEY_VARIABLES.get(self.provider or "", "")

    @property
    def may_send_key(self) -> bool:
        """The provider's own variable is for the provider, or for the server that the environment names beside it."""
        if self.api_key_env or not self.base_url or self.provider in (None, "azure"):
            return True
        own = "https://ollama.com" if self.provider == "ollama" else _URL_VARIABLES[self.provider][1]
        server = _server(self.base_url)
        return server in (_server(own), _server(os.environ.get(self.url_variable, own))) or is_loopback(
            server[1]
        )

    @property
    def fingerprint(self) -> str:
        """Equal for two configurations that would give the same answers."""
        return digest(self.label, self.public_url.rstrip("/"), self.deployment, self.options, length=16)

    @property
    def credential_hash(self) -> str:
        token = os.environ.get(self.token_env) if self.provider == "azure" else None
        return digest(os.environ.get(self.key_variable), token, self.token_provider, length=12)


class McpServerConfig(Settings):
    command: str
    tools: tuple[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")], ...]
    args: tuple[str, ...] = ()
    env: tuple[Annotated[str, StringConstraints(pattern=r"^\w+$")], ...] = ()  # Names, never values.
    start_timeout: PositiveFloat = 60


class BreakerConfig(BreakerSettings):
    max_wait: PositiveFloat = 3600


HOST_BREAKERS = BreakerSettings(fail_max=3, reset_timeout=1, max_reset_timeout=4)
_LINK_FORMS = {
    "own_hosts": (r"[a-z0-9_.-]+", "write only names, such as data.example.org"),
    "contact": (
        r"[ -'*-~]{0,200}",
        "a header takes only plain ASCII, with no parentheses, in up to 200 characters",
    ),
    "archive": (
        r"True|False|https?://[^\s?#/]+/[^\s?#]*",
        "write true, false, or an address that starts with https://",
    ),
}


class LinkConfig(Settings):
    allow: tuple[IPvAnyNetwork, ...] = ()
    per_second: Annotated[float, Field(gt=0, le=10_000)] = 2
    timeout: Annotated[float, Field(gt=0, le=600)] = 15
    max_wait: Annotated[float, Field(gt=0, le=86_400)] = 300
    keep_hours: Annotated[float, Field(ge=0)] = 24
    own_hosts: tuple[Annotated[str, StringConstraints(to_lower=True)], ...] = ()
    contact: str = ""
    archive: bool | str = False

    @field_validator("allow", mode="before")
    @classmethod
    def _are_networks(cls, networks: object) -> object:
        for each in networks if isinstance(networks, list) else ():
            if (meant := ip_network(str(each), strict=False)).network_address != ip_address(
                str(each).partition("/")[0]
            ):
                raise ValueError(f"{each} is not the start of a network; write {meant}, or the address alone")
        return networks

    @field_validator("own_hosts", "contact", "archive")
    @classmethod
    def _is_well_formed(cls, value: Any, info: ValidationInfo) -> Any:
        pattern, advice = _LINK_FORMS[str(info.field_name)]
        if not all(
            re.fullmatch(pattern, str(each)) for each in (value if isinstance(value, tuple) else [value])
        ):
            raise ValueError(advice)
        return value

    @property
    def archive_url(self) -> str:
        return "https://archive.org/wayback/available" if self.archive is True else str(self.archive)

    @property
    def scope(self) -> str:
        """Answers are shared only by those who may ask the same."""
        return digest(sorted(map(str, self.allow)), sorted(self.own_hosts), length=12)


class Config(Settings):
    models: dict[str, ModelConfig] = {}
    tools: dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w{0,63}$")], str] = {}
    mcp_servers: dict[str, McpServerConfig] = {}
    tool_timeout: PositiveFloat = 30
    plugins: tuple[str, ...] = Field(default=(), exclude_if=not_)
    policy: Policy | None = None
    breakers: BreakerConfig = BreakerConfig()
    links: LinkConfig = Field(default=LinkConfig(), exclude_if=LinkConfig().__eq__)
    part_size: Annotated[int, Field(ge=1000)] = PART_SIZE
    deadline: PositiveFloat = 900
    lease: PositiveFloat = 10
    grace: PositiveFloat = 20
    retention_days: PositiveFloat = 90

    def with_default_model(self, choice: str | None) -> Config:
        """Make `choice`, a configured name or `provider:name`, the default model."""
        if not choice:
            return self
        by_label = {model.label: model for model in reversed(self.models.values())}
        model = self.models.get(choice) or by_label.get(choice) or _parse_model(choice, self)
        return self.model_copy(update={"models": {**self.models, DEFAULT_MODEL: model}})

    @property
    def fingerprint(self) -> str:
        """Differs when a worker would behave differently or spend with another key."""
        accounts = [(model.fingerprint, model.credential_hash) for model in self.models.values()]
        secrets = [os.environ.get(name) for server in self.mcp_servers.values() for name in server.env]
        unused = None if self.mcp_servers else {"mcp_servers"}  # Stored queues are named without this key.
        return digest(self.model_dump(mode="json", exclude=unused), accounts, *secrets, length=16)


def load_config(model: str | None = None) -> Config:
    """The configuration file, with the default model from `model`, else from the environment."""
    path = config_path()
    try:
        config = _read_config(Document.read(path)) if path else Config()
    except DocumentError as error:
        raise ConfigError(str(error)) from None
    return config.with_default_model(model or os.environ.get("REVIEWFLEET_MODEL"))


def config_path() -> Path | None:
    named = os.environ.get("REVIEWFLEET_CONFIG")
    path = Path(named or "reviewfleet.yml")
    return path if named or path.exists() else None


def fleet_url() -> str | None:
    return os.environ.get("REVIEWFLEET_REDIS_URL") or None


def is_loopback(host: str) -> bool:
    """By its spelling alone: what a name resolves to is up to whoever owns the name."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _server(url: str) -> tuple[str, str]:
    parts = urlsplit(url if "//" in url else f"http://{url}")
    return parts.scheme, parts.hostname or ""


def home() -> Path:
    folder = os.environ.get("REVIEWFLEET_HOME") or platformdirs.user_data_dir("reviewfleet")
    return Path(folder).expanduser().absolute()


def import_named(reference: str, setting: str) -> Any:
    """Import `package.module:name`. Only the operator's configuration may name code."""
    if (path := config_path()) and str(path.absolute().parent) not in sys.path:
        sys.path.append(str(path.absolute().parent))  # A module beside the configuration needs no install.
    try:
        return pkgutil.resolve_name(reference)
    except Exception as error:
        raise ConfigError(f"{setting}: can't import {reference!r}: {error}") from None


def _read_config(document: Document) -> Config:
    settings = document.data or {}
    if isinstance(settings, dict) and isinstance(settings.get("policy"), str):
        policy = Document.read(Path(document.name).parent / settings["policy"])
        settings = settings | {"policy": policy.validate(Policy, policy.data)}
    if isinstance(settings, dict):
        settings = {key: value for key, value in settings.items() if key not in (*HOUSE_RULE_KEYS, WATCH_KEY)}
    config = document.validate(Config, settings)
    if "policy" in settings and config.policy is None:
        raise document.error(
            ("policy",), "policy is empty; write its rules, or leave it out for the bundled one"
        )
    for name, model in config.models.items():
        for fallback in model.fallback:
            if fallback not in config.models:
                raise document.error(("models", name, "fallback"), unknown("model", fallback, config.models))
    return config


def _parse_model(choice: str, config: Config) -> ModelConfig:
    provider, _, name = choice.partition(":")
    if not name:
        configured = f", or one of the configured names ({', '.join(config.models)})" if config.models else ""
        raise ConfigError(f"unknown model {choice!r}: write provider:name, such as openai:gpt-4o{configured}")
    if provider not in get_args(Provider):
        raise ConfigError(f"model {choice!r}: {unknown('provider', provider, get_args(Provider))}")
    return ModelConfig.model_validate({"provider": provider, "model": name})
