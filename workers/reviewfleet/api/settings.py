"""Where the server listens, whom it serves, and its limits."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from reviewfleet.config import is_loopback
from reviewfleet.errors import ConfigError

TOKEN_VARIABLE = "REVIEWFLEET_API_TOKEN"


class Callers(StrEnum):
    """Who is taken for the Metadata Editor."""

    DETECT = "detect"
    EDITOR = "editor"
    OTHER = "other"


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    token: str = field(repr=False)
    trust_network: bool
    max_body: int
    max_backlog: int
    upstream: str | None = None
    callers: Callers = Callers.DETECT

    def __post_init__(self) -> None:
        if not (self.token or self.trust_network or is_loopback(self.host)):
            raise ConfigError(
                f"--host {self.host} lets other machines spend your model's tokens. Set {TOKEN_VARIABLE}, "
                "or add --trust-network if everyone who can reach the port may submit jobs"
            )
        if self.upstream and not _is_plain_url(self.upstream):
            raise ConfigError(
                "--upstream must be an address such as http://127.0.0.1:8001, with no login, query or fragment"
            )


def _is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and not re.search(r"[^!-~]|[@?#\\]", url)
