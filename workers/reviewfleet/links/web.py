"""One GET, within bounds. It follows no redirect, and sends no key and no cookie."""

import asyncio
import errno
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from reviewfleet.config import LinkConfig
from reviewfleet.links.addresses import LONGEST, joined, name_of
from reviewfleet.links.answer import Content, Reply, Trouble
from reviewfleet.links.content import SAMPLE, read_content
from reviewfleet.links.guard import is_local_name, may_reach

AGENT = "reviewfleet"
MAX_REQUESTS = 512  # In flight in one process.
FILES = 4 * MAX_REQUESTS  # With the connections that are kept open.
BODY_SECONDS = 5.0  # After that, what has come of a body is all that is read.
_REDIRECTS = (301, 302, 303, 307, 308)
_PRIVATE = "it leads to a private network"
_OURS = (
    errno.ENETUNREACH,
    errno.ENETDOWN,
    errno.EADDRNOTAVAIL,
    errno.EMFILE,
    errno.ENFILE,
    errno.EPERM,
    errno.EACCES,
)
_UNKNOWN_ISSUER = (2, 20, 21)  # OpenSSL's codes. A browser would fetch the missing certificate.
_lookups = ThreadPoolExecutor(
    64, "reviewfleet-dns"
)  # The loop's few threads would all wait for one slow name.


class Web:
    def __init__(self, config: LinkConfig) -> None:
        self.config = config
        self.sockets = asyncio.Semaphore(MAX_REQUESTS)
        self._proxies = getproxies()
        self.has_proxy = bool(self._proxies.keys() & {"http", "https", "all"})
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def get(self, address: str, limit: int = SAMPLE) -> tuple[Reply, bytes]:
        """The reply, and the first `limit` bytes of its body."""
        try:
            async with asyncio.timeout(self.config.timeout):
                proxy = await self._proxy_for(address)
                session = self._session(is_direct=not proxy)
                response = await session.get(URL(address, encoded=True), proxy=proxy, allow_redirects=False)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            trouble, detail = self._trouble(error)
            return Reply(address=address, trouble=trouble, detail=detail), b""
        try:
            body, is_whole = await _start_of(response, limit, min(BODY_SECONDS, self.config.timeout))
        finally:
            response.release()  # It closes a connection that has more to give.
        return _reply(address, response, body, is_whole=is_whole), body

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _session(self, *, is_direct: bool) -> aiohttp.ClientSession:
        if is_direct not in self._sessions:
            connector = aiohttp.TCPConnector(
                limit=0,
                keepalive_timeout=3,
                resolver=_Resolver(),
                ttl_dns_cache=300,
                socket_factory=self._guarded_socket if is_direct else None,  # A proxy may well be private.
            )
            self._sessions[is_direct] = aiohttp.ClientSession(
                connector=connector,
                headers={"User-Agent": self._user_agent, "Accept-Encoding": "identity"},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                max_field_size=SAMPLE,
            )  # No `trust_env`, which would send the passwords in .netrc.
        return self._sessions[is_direct]

    @cached_property
    def _user_agent(self) -> str:
        contact = f"; {self.config.contact}" if self.config.contact else ""
        return f"{AGENT}/{version('reviewfleet')} (checks the links of a data catalogue{contact})"

    def _guarded_socket(self, info: Any) -> socket.socket:
        """It is given the very address that is connected to, so no answer from DNS can get round it."""
        if not may_reach(info[4][0], self.config.allow):
            raise OSError(_PRIVATE)
        return socket.socket(*info[:3])

    async def _proxy_for(self, address: str) -> str | None:
        """The proxy makes the connection, so the name is checked first, as far as it can be looked up here."""
        proxy = self._proxies.get(address.partition(":")[0]) or self._proxies.get("all")
        if not proxy or proxy_bypass(address.split("/")[2]):
            return None
        try:
            found = await _Resolver().resolve(name_of(address))
        except socket.gaierror:
            found = []
        if not all(may_reach(each["host"], self.config.allow) for each in found) or (
            not found and is_local_name(name_of(address))
        ):
            raise OSError(_PRIVATE)
        if not (proxy := proxy if "://" in proxy else f"http://{proxy}").startswith("http"):
            raise OSError(errno.ENETUNREACH, "the proxy is not an HTTP proxy")
        return proxy

    def _trouble(self, error: Exception) -> tuple[Trouble, str]:
        """In our own words, since a library's may hold the proxy's password."""
        cause = getattr(error, "certificate_error", None) or getattr(error, "os_error", error)
        if _PRIVATE in str(cause):
            return Trouble.PRIVATE, _PRIVATE
        if isinstance(error, aiohttp.ClientHttpProxyError):
            trouble = (
                Trouble.NO_CONNECTION
                if error.status >= 500
                else Trouble.NO_ROUTE
                if error.status == 407
                else Trouble.PROXY_REFUSED
            )
            return trouble, f"the proxy answered {error.status}"
        if isinstance(error, aiohttp.ClientProxyConnectionError):
            return Trouble.NO_ROUTE, "the proxy can't be reached"
        if isinstance(cause, socket.gaierror):
            is_answered = cause.errno in (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", None))
            return (
                (Trouble.NO_SUCH_HOST, "DNS has no such host")
                if is_answered
                else (Trouble.NO_DNS, "DNS gave no answer")
            )
        if isinstance(cause, ssl.SSLCertVerificationError):
            trouble = (
                Trouble.UNKNOWN_AUTHORITY
                if cause.verify_code in (*_UNKNOWN_ISSUER, 19)
                else Trouble.CERTIFICATE
            )
            return trouble, f"its certificate is not valid ({cause.verify_message})"
        if isinstance(cause, ssl.SSLError):
            return Trouble.NO_CONNECTION, "no TLS connection could be made"
        if isinstance(cause, TimeoutError):
            return Trouble.TIMEOUT, f"no answer in {self.config.timeout:g} s"
        if isinstance(cause, OSError) and cause.errno in _OURS:
            return Trouble.NO_ROUTE, (cause.strerror or "").lower()[:60] if not isinstance(
                error, aiohttp.ClientError
            ) else errno.errorcode[cause.errno]
        if isinstance(error, aiohttp.ClientConnectorError):
            return Trouble.NO_CONNECTION, "the connection was refused" if isinstance(
                cause, ConnectionRefusedError
            ) else "no connection could be made"
        if isinstance(error, aiohttp.ClientConnectionError | OSError):
            return Trouble.NO_CONNECTION, "the connection was closed with no answer"
        return Trouble.UNREADABLE, "the answer can't be read"


def refusal(address: str) -> Reply | None:
    """For an address that is never asked."""
    if not address.startswith(("http://", "https://")):
        return Reply(address=address, trouble=Trouble.NOT_HTTP, detail="it is not http or https")
    if "@" in address.split("/")[2]:
        return Reply(address=address, trouble=Trouble.PASSWORD, detail="it holds a login")
    if len(address) > LONGEST:
        return Reply(address=address[:LONGEST], trouble=Trouble.TOO_LONG, detail="it is too long")
    return None


class _Resolver(AbstractResolver):
    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        look_up = partial(socket.getaddrinfo, host, port, family, socket.SOCK_STREAM)
        found = await asyncio.get_running_loop().run_in_executor(_lookups, look_up)
        return [
            ResolveResult(
                hostname=host,
                host=str(at[0]),
                port=port,
                family=kind,
                proto=proto,
                flags=socket.AI_NUMERICHOST,
            )
            for kind, _, proto, _, at in found
        ]

    async def close(self) -> None:
        """It holds nothing."""


async def _start_of(response: aiohttp.ClientResponse, limit: int, seconds: float) -> tuple[bytes, bool]:
    """aiohttp unpacks only as much as is read."""
    body = bytearray()
    with suppress(aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
        async with asyncio.timeout(seconds):
            while len(body) < limit:
                if not (piece := await response.content.read(limit - len(body))):
                    return bytes(body), True
                body += piece
    return bytes(body), False


def _reply(address: str, response: aiohttp.ClientResponse, body: bytes, *, is_whole: bool) -> Reply:
    headers, status = response.headers, response.status
    location = (
        headers.get("Location", "").encode(errors="surrogateescape").decode(errors="replace")
        if status in _REDIRECTS
        else ""
    )
    target = joined(address, location) if location else ""
    if target is None:
        return Reply(
            address=address, trouble=Trouble.NOT_HTTP, detail=f"{status}, to something that is no web address"
        )
    if status == 407:
        return Reply(address=address, trouble=Trouble.NO_ROUTE, detail="the proxy answered 407")
    content = read_content(body[:SAMPLE]) if (body or is_whole) and not target else Content()
    if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
        content = Content(kind="html", says="challenge")
    is_packed = headers.get("Content-Encoding", "identity") != "identity"
    return Reply(
        address=address,
        status=status,
        location=target[: LONGEST + 1],
        fragment=quote(location.partition("#")[2][:200], "%/:?=&!"),
        media_type=quote(
            headers.get("Content-Type", "").partition(";")[0].strip().lower()[:100], "/+", errors="replace"
        ),
        size=len(body) if is_whole else None if is_packed else response.content_length,
        retry_after=retry_after(headers.get("Retry-After", "")) if status in (429, 503) else None,
        sets_cookie="Set-Cookie" in headers,
        content=content,
    )


def retry_after(value: str) -> float | None:
    with suppress(ValueError, OverflowError):
        value = value.strip()
        return min(
            max(
                0.0,
                float(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time(),
            ),
            86_400,
        )
    return None


def allow_open_files(wanted: int) -> None:
    """Each request in flight is a socket, and the usual limit is 1,024 or, on macOS, 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard))
