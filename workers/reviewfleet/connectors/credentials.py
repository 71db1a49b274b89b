"""A portal's key, which goes only to the host that the user tied it to."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from httpx2 import URL, InvalidURL

from reviewfleet.config import is_loopback
from reviewfleet.errors import InputError

_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Key:
    variable: str
    advice: str  # What to do if the server wants a key.
    value: str = field(default="", repr=False)  # Empty unless it may go to this server.
    is_withheld: bool = False


def key_for(kind: str, url: URL) -> Key:
    variable, host_variable = f"{kind.upper()}_API_KEY", f"{kind.upper()}_API_HOST"
    value, host = (os.environ.get(name, "").strip() for name in (variable, host_variable))
    setting = f"{host_variable}={url.scheme}://{url.netloc.decode()}"
    if _is_exposed(url):
        setting += ", which sends the key unencrypted, or else use the portal's https:// address"
    if not value:
        return Key(variable, f"set {variable}, and {setting}")
    try:
        is_tied = bool(host) and _is_tied(url, host.removeprefix(f"{kind}+"))
    except (ValueError, InvalidURL):  # The setting is not repeated, since it may be the key by mistake.
        raise InputError(
            f"{host_variable} must be one host, such as data.example.org, or its https:// address"
        ) from None
    if not is_tied:
        return Key(variable, f"if {variable} is for this portal, set {setting}", is_withheld=True)
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} holds a character that no key has; copy it again")
    return Key(variable, f"check {variable}", value)


def _is_tied(url: URL, host: str) -> bool:
    """A name alone stands for all of its ports. Only an http:// address lets a key travel unencrypted."""
    tie = urlsplit(host if "://" in host else f"//{host}")
    if tie.scheme not in ("", *_PORTS) or not tie.hostname or set(tie.netloc) & set("@,; *\"'"):
        raise ValueError(host)
    if URL(scheme="https", host=tie.hostname).raw_host != url.raw_host:
        return False
    if url.scheme == "http" and (tie.scheme == "https" or (_is_exposed(url) and not tie.scheme)):
        return False
    if tie.port is None:
        return not tie.scheme or url.port is None
    return tie.port == (url.port or _PORTS[url.scheme])


def _is_exposed(url: URL) -> bool:
    return url.scheme == "http" and not is_loopback(url.host)
