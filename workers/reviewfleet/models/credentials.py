"""Which credential a model uses, where it came from, and what must never be shown."""

from __future__ import annotations

import asyncio
import inspect
import os
import uuid
from base64 import b64encode
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from reviewfleet.config import ModelConfig, import_named
from reviewfleet.errors import ConfigError
from reviewfleet.models.faults import CallFailed, Cause, diagnose
from reviewfleet.records.digests import digest

TokenProvider = Callable[[], str | Awaitable[str]]

_HOSTS_THAT_NEED_A_KEY = ("api.openai.com", "api.anthropic.com")


@dataclass(frozen=True)
class Credentials:
    """One is used: the token provider (Azure only), else the token, else the key."""

    api_key: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    token_provider: TokenProvider | None = field(default=None, repr=False)


class Keyring:
    def __init__(
        self, credentials: Credentials, source: str, other_secrets: Iterable[str] = (), identity: str = ""
    ) -> None:
        self.credentials = credentials
        self.source = source  # Completes "Check …" in an error message.
        self._secrets = [s for s in (credentials.api_key, credentials.token, *other_secrets) if s]
        self._tokens: deque[str] = deque(maxlen=1024)  # Enough for every call in flight to have its own.
        self.hash = digest(self._secrets, identity, length=12)

    @classmethod
    def open(cls, config: ModelConfig, given: Credentials | None, other_secrets: Iterable[str]) -> Keyring:
        given = given or Credentials()
        if given.token_provider or (config.token_provider and given == Credentials()):
            provider = given.token_provider or import_named(config.token_provider or "", "token_provider")
            if config.provider != "azure" or not callable(provider):
                raise ConfigError(f"{config.label}: token_provider must be a function, and is for Azure only")
            # Two functions can't be told to be one account, unless the configuration names them.
            identity = uuid.uuid4().hex if given.token_provider else str(config.token_provider)
            return cls(Credentials(token_provider=provider), "the token provider", other_secrets, identity)

        azure_token = config.provider == "azure" and not config.api_key_env
        for kind, value, source in (
            ("token", given.token, "the token that was passed in"),
            ("api_key", given.api_key, "the API key that was passed in"),
            ("token", azure_token and os.environ.get(config.token_env), f"the token in {config.token_env}"),
            (
                "api_key",
                config.may_send_key and os.environ.get(config.key_variable),
                f"the key in {config.key_variable}",
            ),
        ):
            if value:
                secret = _fit_for_a_header(value, f"{config.label}: {source}")
                chosen = Credentials(token=secret) if kind == "token" else Credentials(api_key=secret)
                return cls(chosen, source, other_secrets)

        if not config.may_send_key:
            return cls(
                Credentials(),
                "api_key_env, which must name the variable that holds this server's key",
                other_secrets,
            )
        if config.api_key_env or azure_token or urlsplit(config.url).hostname in _HOSTS_THAT_NEED_A_KEY:
            others = f" or {config.token_env}, or configure a token_provider" if azure_token else ""
            raise ConfigError(f"{config.label} has no credential: set {config.key_variable}{others}")
        return cls(Credentials(), f"{config.key_variable}, which is not set", other_secrets)

    @property
    def secrets(self) -> list[str]:
        return [*self._secrets, *self._tokens]

    async def fetch_token(self) -> str:
        provider = self.credentials.token_provider
        assert provider is not None
        try:
            # azure-identity's providers block on the network, and the loop has other reviews to run.
            token = provider() if inspect.iscoroutinefunction(provider) else await asyncio.to_thread(provider)
            token = _fit_for_a_header(await token if inspect.isawaitable(token) else token, "the token")
        except Exception as error:
            failure = diagnose(error)
            passing = failure.cause in (Cause.CONNECTION, Cause.TIMEOUT, Cause.SERVER, Cause.RATE)
            cause = failure.cause if passing else Cause.TOKEN
            raise CallFailed(
                cause, f"token provider: {failure.detail}", advice=f"Check {self.source}."
            ) from None
        if not self._tokens or token != self._tokens[-1]:
            self._tokens.append(token)
        return token


def _fit_for_a_header(value: object, name: str) -> str:
    secret = value.strip() if isinstance(value, str) else ""  # Files of secrets often end in a newline.
    if not (secret and secret.isascii() and secret.isprintable()):
        raise ConfigError(f"{name} must be one line of ASCII text")
    return secret


@dataclass(frozen=True, repr=False)
class ModelUrl:
    """A model's URL, taken apart so that the secrets in it reach no SDK's log."""

    url: str
    host: str
    query: dict[str, str]
    headers: dict[str, str]
    secrets: list[str]

    @classmethod
    def of(cls, config: ModelConfig) -> ModelUrl:
        setting = f"{config.url_variable} or the model's base_url"
        if not config.url:
            raise ConfigError(f"{config.label} has no URL: set {setting}")
        try:
            parts = urlsplit(config.url.strip())
            if config.provider == "ollama" and "//" not in config.url:
                parts = _ollama_host(config.url.strip())
            valid = parts.port != 0 and parts.scheme in ("http", "https") and parts.hostname
        except ValueError:
            valid = False
        if not valid:
            raise ConfigError(f"{config.label}: {setting} must be a URL such as https://host:port/path")

        query = dict(parse_qsl(parts.query))
        headers, secrets = {}, list(query.values())
        if parts.username or parts.password:
            user, password = unquote(parts.username or ""), unquote(parts.password or "")
            login = b64encode(f"{user}:{password}".encode()).decode()
            headers["Authorization"] = f"Basic {login}"
            secrets += [password or user, login]
        public = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="")
        return cls(public.geturl().rstrip("/"), parts.hostname or "", query, headers, secrets)


def _ollama_host(text: str) -> SplitResult:
    """OLLAMA_HOST may lack its scheme, and then also its host or its port."""
    parts = urlsplit(f"http://127.0.0.1{text}" if text.startswith(":") else f"http://{text}")
    return parts if parts.port is not None else parts._replace(netloc=f"{parts.netloc.rstrip(':')}:11434")
