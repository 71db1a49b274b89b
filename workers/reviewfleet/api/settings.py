"""Where the server listens, whom it serves, and its limits."""

from dataclasses import dataclass, field
from ipaddress import ip_address

from reviewfleet.errors import ConfigError

TOKEN_VARIABLE = "REVIEWFLEET_API_TOKEN"


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    token: str = field(repr=False)
    trust_network: bool
    max_body: int
    max_backlog: int

    def __post_init__(self) -> None:
        if not (self.token or self.trust_network or is_loopback(self.host)):
            raise ConfigError(
                f"--host {self.host} lets other machines spend your model's tokens. Set {TOKEN_VARIABLE}, "
                "or add --trust-network if everyone who can reach the port may submit jobs"
            )


def is_loopback(host: str) -> bool:
    """By its spelling alone: what a name resolves to is up to whoever owns the name."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
