"""A model's URL, taken apart so that the secrets in it reach no SDK's log."""

from __future__ import annotations

from base64 import b64encode
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from reviewfleet.config import ModelConfig
from reviewfleet.errors import ConfigError


@dataclass(frozen=True, repr=False)
class ModelUrl:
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
