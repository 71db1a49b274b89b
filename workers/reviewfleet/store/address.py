"""Where Redis is: one URL, read once for both the store and Celery."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from reviewfleet.errors import ConfigError

_FORMS = "redis://host:6379/0, rediss://host:6379/0, unix:///path/redis.sock or sentinel://host:26379/0?master=NAME"
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_OPTIONS = {
    "redis": (),
    "rediss": _TLS_OPTIONS,
    "unix": ("db",),
    "sentinel": ("master", "sentinel_password"),
}


@dataclass(frozen=True)
class RedisAddress:
    scheme: str
    hosts: tuple[tuple[str, int], ...] = ()
    socket: str = ""
    db: int = 0
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def parse(cls, url: str, variable: str = "REVIEWFLEET_REDIS_URL") -> "RedisAddress":
        try:
            address = cls._parse(url.strip())
        except ValueError:
            # The URL may hold a password, so it is not repeated.
            raise ConfigError(f"{variable} is not a Redis URL; write {_FORMS}") from None
        for option in address.options.keys() - _OPTIONS[address.scheme]:
            known = ", ".join(_OPTIONS[address.scheme]) or "none"
            raise ConfigError(f"{variable}: unknown option {option!r}; {address.scheme}:// takes {known}")
        if address.scheme == "sentinel" and "master" not in address.options:
            raise ConfigError(f"{variable}: a sentinel:// URL needs ?master=NAME")
        for option in _TLS_OPTIONS:
            # The driver's own error names no file, and reads as if Redis were down.
            if (file := address.options.get(option)) and not Path(file).is_file():
                raise ConfigError(f"{variable}: {option} names {file}, which is not a file")
        return address

    @classmethod
    def _parse(cls, url: str) -> "RedisAddress":
        parts = urlsplit(url)
        scheme = "unix" if parts.scheme == "redis+socket" else parts.scheme
        options = dict(parse_qsl(parts.query))
        username = unquote(parts.username) if parts.username else None
        password = unquote(parts.password) if parts.password else None
        if scheme == "unix" and parts.path:
            return cls(
                scheme, (), unquote(parts.path), int(options.get("db", 0)), username, password, options
            )
        places = [urlsplit(f"//{place}") for place in parts.netloc.rpartition("@")[2].split(",")]
        default_port = 26379 if scheme == "sentinel" else 6379
        hosts = tuple((place.hostname or "", place.port or default_port) for place in places)
        if scheme not in _OPTIONS or not all(host for host, _ in hosts):
            raise ValueError(scheme)
        if len(hosts) > 1 and scheme != "sentinel":
            raise ValueError(hosts)
        return cls(scheme, hosts, "", int(parts.path.strip("/") or 0), username, password, options)

    @property
    def tls(self) -> dict[str, object]:
        """Options for a verified TLS connection, as redis-py and kombu both take them."""
        return {**self.options, "ssl_cert_reqs": "required", "ssl_check_hostname": True}

    def __str__(self) -> str:
        return self.socket or ",".join(f"{host}:{port}" for host, port in self.hosts)
