"""One GET, within bounds. It follows no redirect, and sends no key and no cookie."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from reviewfleet.config import LinkConfig
from reviewfleet.links.addresses import LONGEST, joined, name_of, shown
from reviewfleet.links.answer import Content, Reply, Trouble
from reviewfleet.links.content import SAMPLE, read_content
from reviewfleet.links.guard import is_local_name, may_reach
from reviewfleet.links.retry_after import retry_after
from reviewfleet.links.troubles import NOT_HTTP_PROXY, PRIVATE, trouble_of

AGENT = "reviewfleet"
MAX_REQUESTS = 512  # In flight in one process.
FILES = 4 * MAX_REQUESTS  # With the connections that are kept open.
BODY_SECONDS = 5.0  # After that, what has come of a body is all that is read.
_REDIRECTS = (301, 302, 303, 307, 308)
# The loop's few threads would all wait for one slow name.
_lookups = ThreadPoolExecutor(64, "reviewfleet-dns")
log = logging.getLogger(__name__)


class Web:
    def __init__(self, config: LinkConfig) -> None:
        self.config = config
        self.in_flight = 0
        self.sockets = asyncio.Semaphore(MAX_REQUESTS)
        self._proxies = getproxies()
        self.has_proxy = bool(self._proxies.keys() & {"http", "https", "all"})
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def get(
        self, address: str, limit: int, on_connected: Callable[[], Awaitable[None]]
    ) -> tuple[Reply, bytes]:
        """The reply, and the first `limit` bytes of its body."""
        self.in_flight += 1
        try:
            async with asyncio.timeout(self.config.timeout):
                proxy = await self._proxy_for(address)
                response = await self._session(is_direct=not proxy).get(
                    URL(address, encoded=True),
                    proxy=proxy,
                    allow_redirects=False,
                    trace_request_ctx={"then": on_connected},
                )
        except (aiohttp.ClientError, OSError, ValueError) as error:
            trouble, detail = trouble_of(error, self.config.timeout)
            return Reply(address=address, trouble=trouble, detail=detail), b""
        finally:
            self.in_flight -= 1
        try:
            body, is_whole = await _start_of(response, limit, min(BODY_SECONDS, self.config.timeout))
            return _reply(address, response, body, is_whole=is_whole), body
        except Exception:  # A stranger's bytes must not end the run.
            log.exception("the answer of %s can't be read", shown(address))
            return Reply(address=address, trouble=Trouble.UNREADABLE, detail="the answer can't be read"), b""
        finally:
            response.release()  # It closes a connection that has more to give.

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
            hooks = aiohttp.TraceConfig()
            for signal in (hooks.on_connection_create_end, hooks.on_connection_reuseconn):
                signal.append(_on_connected)
            self._sessions[is_direct] = aiohttp.ClientSession(
                connector=connector,
                headers={"User-Agent": self._user_agent, "Accept-Encoding": "identity"},
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                max_field_size=SAMPLE,
                trace_configs=[hooks],
            )  # No `trust_env`, which would send the passwords in .netrc.
        return self._sessions[is_direct]

    @cached_property
    def _user_agent(self) -> str:
        contact = f"; {self.config.contact}" if self.config.contact else ""
        return f"{AGENT}/{version('reviewfleet')} (checks the links of a data catalogue{contact})"

    def _guarded_socket(self, info: Any) -> socket.socket:
        """It is given the very address that is connected to, so no answer from DNS can get round it."""
        if not may_reach(info[4][0], self.config.allow):
            raise OSError(PRIVATE)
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
            raise OSError(PRIVATE)
        if not (proxy := proxy if "://" in proxy else f"http://{proxy}").startswith("http"):
            raise OSError(NOT_HTTP_PROXY)
        return proxy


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


async def _on_connected(session: object, context: Any, details: object) -> None:
    await context.trace_request_ctx["then"]()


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
        return Reply(address=address, trouble=Trouble.OUR_NETWORK, detail="the proxy answered 407")
    content = read_content(body[:SAMPLE]) if (body or is_whole) and not target else Content()
    if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
        content = Content(kind="html", says="challenge")
    if status == 200 and content.refresh and (refreshed := joined(address, content.refresh)) != address:
        target, location = refreshed or "", content.refresh
    content = content.model_copy(update={"refresh": ""}) if content.refresh else content  # It may be signed.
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
        retry_after=retry_after(headers.get("Retry-After", ""), most=86_400)
        if status in (429, 503)
        else None,
        sets_cookie="Set-Cookie" in headers,
        content=content,
    )


def allow_open_files(wanted: int) -> None:
    """Each request in flight is a socket, and the usual limit is 1,024 or, on macOS, 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard) if hard >= 0 else wanted, hard))
