"""Which requests are ours. The Metadata Editor has one address for reviews and for its data service."""

import re

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from reviewfleet.api.contract import EDITOR_PREFIX
from reviewfleet.api.guards import check_caller
from reviewfleet.api.jobs import JOB_ID
from reviewfleet.api.settings import Settings
from reviewfleet.api.upstream import Upstream

_OURS = re.compile(
    r"/(status|health|docs|docs/oauth2-redirect|openapi\.json|review/jobs|review/manifests"
    rf"|jobs/({EDITOR_PREFIX}[^/]*|{JOB_ID.pattern}))/?"
)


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
