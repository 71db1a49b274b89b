"""The Metadata Editor has one address for reviews and for its data service, which gets what is not ours."""

import asyncio
import logging
import re
import secrets
from collections.abc import AsyncIterator, Iterable

import httpx2
from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect
from starlette.responses import StreamingResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reviewfleet.api.contract import EDITOR_PREFIX
from reviewfleet.api.guards import check_caller
from reviewfleet.api.jobs import JOB_ID
from reviewfleet.api.settings import Settings

log = logging.getLogger(__name__)

Headers = list[tuple[bytes, bytes]]

_HOP_BY_HOP = {
    *(b"connection", b"keep-alive", b"proxy-authenticate", b"proxy-authorization", b"proxy-connection"),
    *(b"te", b"trailer", b"transfer-encoding", b"upgrade"),
}
_TIMEOUT = httpx2.Timeout(3600, connect=5)  # The service reads a whole data file before some of its answers.
_STATUS_TIMEOUT = 2
_OURS = re.compile(
    r"/(status|health|docs|docs/oauth2-redirect|openapi\.json|review/jobs|review/manifests"
    rf"|jobs/({EDITOR_PREFIX}[^/]*|{JOB_ID.pattern}))/?"
)


class Upstream:
    """Passes requests on to the data service, and to nowhere else."""

    def __init__(self, url: str) -> None:
        self._url = httpx2.URL(url)
        self._base = self._url.raw_path.rstrip(b"/")
        self._via = f"1.1 reviewfleet-{secrets.token_hex(4)}"
        # Not a client: a transport follows no redirect, keeps no cookie, and takes no proxy from the environment.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        self._transport = httpx2.AsyncHTTPTransport(limits=limits)

    def has_forwarded(self, request: Request) -> bool:
        return any(self._via in via for via in request.headers.getlist("via"))

    async def is_up(self) -> bool:
        try:
            async with asyncio.timeout(_STATUS_TIMEOUT):
                answer = await self._ask("GET", b"/status", [], None)
                await answer.aclose()
        except (httpx2.TransportError, TimeoutError):
            return False
        return bool(answer.is_success)

    async def forward(self, request: Request, send: Send) -> None:
        """Streams both ways. It raises HTTPException only before any of the answer is sent."""
        if self.has_forwarded(request):
            raise HTTPException(
                502, "--upstream leads back to this server; give it the data service's address"
            )
        target, uploaded = _target(request), asyncio.Event()

        async def upload() -> AsyncIterator[bytes]:
            async for chunk in request.stream():
                yield chunk
            uploaded.set()

        async def after_upload() -> Message:  # Listening for a disconnection sooner would eat the body.
            await uploaded.wait()
            return await request.receive()

        is_chunked = "transfer-encoding" in request.headers
        own = [b"host", b"authorization", b"expect", *([b"content-length"] if is_chunked else [])]
        headers = _end_to_end(request.headers.raw, own)
        if not (is_chunked or "content-length" in request.headers):
            uploaded.set()
        try:
            answer = await self._ask(request.method, target, headers, None if uploaded.is_set() else upload())
        except ClientDisconnect:
            raise HTTPException(400, "the body was cut short") from None
        except httpx2.TransportError as error:
            log.warning("the upstream at %s failed: %r", self._url, error)
            problem = "the data service that --upstream names did not answer; the server's log has more"
            raise HTTPException(502, problem) from None
        try:
            response = StreamingResponse(answer.aiter_raw(), answer.status_code)
            response.raw_headers = [
                (name, self._relocated(value) if name == b"location" else value)
                for name, value in _end_to_end(answer.headers.raw, [b"date", b"server"])
            ]
            await response(request.scope, after_upload, send)
        except httpx2.TransportError as error:
            # An answer left unfinished closes the connection, so the caller can't take it for whole.
            log.warning("the upstream at %s broke off its answer: %r", self._url, error)
        finally:
            await answer.aclose()

    async def _ask(
        self, method: str, target: bytes, headers: Headers, body: AsyncIterator[bytes] | None
    ) -> httpx2.Response:
        # The caller's target is never parsed as a URL, so it has no say in where the connection goes.
        extensions = {"target": self._base + target, "timeout": _TIMEOUT.as_dict()}
        headers = [*headers, (b"via", self._via.encode())]
        request = httpx2.Request(method, self._url, headers=headers, content=body, extensions=extensions)
        return await self._transport.handle_async_request(request)

    def _relocated(self, location: bytes) -> bytes:
        """A redirect within the upstream comes back through this server."""
        origin = b"%s://%s" % (self._url.raw_scheme, self._url.netloc)
        inside = re.fullmatch(
            rb"(?:%s)?%s(/(?![/\\]).*)" % (re.escape(origin), re.escape(self._base)), location
        )
        return inside[1] if inside else location


def _target(request: Request) -> bytes:
    path, query = request.scope["raw_path"], request.scope["query_string"]
    # Some servers take a backslash for a slash, and ignore what follows a semicolon.
    climbs = re.search(r"[/\\]\.\.?([/\\;#]|\Z)", request.scope["path"])
    if climbs or not path.startswith(b"/") or re.match(r"/[/\\]", request.scope["path"]):
        raise HTTPException(400, "the path must start with one slash, and have no . or .. in it")
    return bytes(path + b"?" + query if query else path)


def _end_to_end(headers: Headers, own: Iterable[bytes]) -> Headers:
    headers = [(name.lower(), value) for name, value in headers]
    named = b",".join(value for name, value in headers if name == b"connection").lower().split(b",")
    dropped = {*_HOP_BY_HOP, *own, *map(bytes.strip, named)}
    return [(name, value) for name, value in headers if name not in dropped]


class OtherRequests:
    """Middleware that forwards, or refuses, every request that is not ours."""

    def __init__(self, app: ASGIApp, settings: Settings, upstream: Upstream | None) -> None:
        self._app, self._settings, self._upstream = app, settings, upstream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        has_looped = self._upstream and self._upstream.has_forwarded(request)
        if _OURS.fullmatch(scope["path"]) and not has_looped:
            return await self._app(scope, receive, send)
        try:
            await self._forward(request, send)
        except HTTPException as error:
            await JSONResponse({"detail": error.detail}, error.status_code, error.headers)(
                scope, receive, send
            )

    async def _forward(self, request: Request, send: Send) -> None:
        check_caller(request, self._settings)
        if not self._upstream:
            advice = "to pass the Metadata Editor's other requests to its data service, add --upstream"
            raise HTTPException(404, f"this server has no such route or job; {advice}")
        # The rule on content types, which keeps web pages from our own routes, can't hold for these.
        if "origin" in request.headers or request.headers.get("sec-fetch-site", "none") != "none":
            raise HTTPException(403, "requests from web pages are not forwarded")
        await self._upstream.forward(request, send)
