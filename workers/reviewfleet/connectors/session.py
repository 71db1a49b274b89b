"""HTTP to one catalogue: waiting, trying again, and keeping its key to its host."""

import logging
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx2
import stamina
from httpx2 import URL, InvalidURL

from reviewfleet.config import is_loopback
from reviewfleet.errors import InputError, PortalError
from reviewfleet.links.retry_after import retry_after

_PORTS = {"http": 80, "https": 443}
log = logging.getLogger(__name__)
stamina.instrumentation.set_on_retry_hooks(())  # They would log each error again, in a form for machines.

ATTEMPTS = 6
FIRST_WAIT = 1.0
LONGEST_WAIT = 900.0
MAX_REDIRECTS = 5
MAX_REPLY_BYTES = 256 * 2**20
_TIMEOUT = httpx2.Timeout(120, connect=20)
_PASSING = (408, 429, 500, 502, 503, 504)


@dataclass(frozen=True)
class Key:
    """It goes only to the host that the user tied it to."""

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


class Rejected(PortalError):
    """The server refused one request. Others may succeed."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Denied(PortalError):
    """The server wants a key, or another one."""


class Unanswered(PortalError):
    """The server kept failing. If the request was a write, it may or may not have been made."""


class _Repeatable(Unanswered):
    """One try failed, and another can do no harm."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    complaint: str

    def raise_for_status(self) -> None:
        """For a reply that is not in the server's own protocol."""
        if self.status >= 400:
            advice = "; check the address and its kind" if self.status in (400, 404) else ""
            raise refusal(self.status, self.complaint + advice)


def refusal(status: int, complaint: str) -> Denied | Rejected:
    return Denied(complaint) if status == 401 else Rejected(complaint, status)


def checked_url(text: str) -> URL:
    with suppress(httpx2.InvalidURL):
        if (url := URL(text)).userinfo:
            raise InputError("leave the password out of the address; a key comes from the environment")
        if url.scheme in ("http", "https") and url.host:
            return url.copy_with(fragment=None)
    raise InputError("after the kind and a +, write an address that starts with https:// or http://")


class Session:
    def __init__(self, home: URL, header: str, key: Key) -> None:
        self.key = key
        self._home, self._header = home, header
        # A key may go to loopback unencrypted only because it stays on this machine, so no proxy is used.
        direct = {f"all://{home.netloc.decode()}": None} if is_loopback(home.host) else {}
        self._client = httpx2.Client(timeout=_TIMEOUT, headers={"User-Agent": "reviewfleet"}, mounts=direct)
        self._closed = threading.Event()
        self._not_before = 0.0  # Shared, so that one Retry-After holds back every thread.
        self.strayed: set[str] = set()  # The hosts that it was sent on to without its key.

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def request(self, method: str, url: URL, params: dict[str, Any] | None = None, body: Any = None) -> Reply:
        url = url.copy_merge_params(
            {name: value for name, value in (params or {}).items() if value is not None}
        )
        # The waiting is `_try`'s, since it holds back every thread and ends when the session closes.
        for attempt in stamina.retry_context(_Repeatable, attempts=ATTEMPTS, timeout=None, wait_max=0):
            with attempt:
                reply = self._try(method, url, body, attempt.num)
        return reply

    def complaint(self, status: int, cause: str) -> str:
        cause = " ".join(self.without_key(cause).split())[:400]
        said = f"{self._home.host} answered {status}" if status >= 400 else f"{self._home.host} refused"
        return (
            said + (f": {cause}" if cause else "") + (f" ({self.key.advice})" if status in (401, 403) else "")
        )

    def stranger(self, problem: str) -> PortalError:
        """A closed portal may answer with its login page."""
        return PortalError(
            f"{problem}; check the address and its kind. If it needs a login: {self.key.advice}"
        )

    def without_key(self, text: str) -> str:
        """A server may echo the key, in an error or in a link. Hiding a very short one would damage words."""
        return text.replace(self.key.value, "[key]") if len(self.key.value) >= 8 else text

    def _try(self, method: str, url: URL, body: Any, number: int) -> Reply:
        if self._closed.wait(max(0.0, self._not_before - time.monotonic())):
            raise PortalError("it was interrupted")
        wait, is_safe = FIRST_WAIT * 2 ** (number - 1), method == "GET"
        try:
            response, content = self._follow(method, url, body)
        except httpx2.HTTPError as error:
            problem = self.without_key(f"{url.host} did not answer: {error or type(error).__name__}")
            if "CERTIFICATE_VERIFY_FAILED" in problem:
                raise PortalError(f"{problem}. SSL_CERT_FILE can name your own authority") from None
        else:
            problem = self.complaint(response.status_code, response.reason_phrase)
            if response.status_code not in _PASSING:
                return Reply(response.status_code, content, problem)
            # After a 429 the server has done nothing, so even a write can be sent again.
            wait = retry_after(response.headers.get("Retry-After", ""), least=0.01) or wait
            is_safe = is_safe or response.status_code == 429
        if wait > LONGEST_WAIT:
            raise PortalError(f"{problem}, and asks for a wait of {wait / 60:.0f} minutes")
        if not is_safe or number == ATTEMPTS:
            self._not_before = 0.0 if is_safe else time.monotonic() + wait
            raise Unanswered(problem)
        log.warning("%s. Trying again in %.0f s.", problem, wait)
        self._not_before = max(self._not_before, time.monotonic() + wait)
        raise _Repeatable(problem)

    def _follow(self, method: str, url: URL, body: Any) -> tuple[httpx2.Response, bytes]:
        """By hand, since the client would carry a key in any header but Authorization to another host."""
        for _ in range(MAX_REDIRECTS + 1):
            headers = {self._header: self.key.value} if self.key.value and self._is_home(url) else {}
            with self._client.stream(method, url, json=body, headers=headers) as response:
                if not response.next_request:
                    return response, _limited(response)
            url = response.next_request.url
            if method != "GET" and not (self._is_home(url) and response.next_request.method == method):
                raise PortalError(
                    f"the server sends writes on to {url.scheme}://{url.netloc.decode()}; name that address"
                )
            if self.key.value and not self._is_home(url) and url.host not in self.strayed:
                self.strayed.add(url.host)
                log.warning(
                    "The server redirects to %s, which is not sent the key, and so gives only what is public."
                    " To use the key there, name that address, and tie the key to it.",
                    f"{url.scheme}://{url.netloc.decode()}",
                )
        raise PortalError(f"{self._home.host} redirects more than {MAX_REDIRECTS} times")

    def _is_home(self, url: URL) -> bool:
        home = self._home
        return (url.host, url.port) == (home.host, home.port) and url.scheme in (home.scheme, "https")


def _limited(response: httpx2.Response) -> bytes:
    content = bytearray()
    for piece in response.iter_bytes():
        content += piece
        if len(content) > MAX_REPLY_BYTES:
            raise PortalError(f"a reply is larger than the limit of {MAX_REPLY_BYTES // 2**20} MB")
    return bytes(content)
