"""Who may ask, and how much they may send."""

import os
import re
from hmac import compare_digest

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from reviewfleet.api.settings import TOKEN_VARIABLE, Callers, Settings
from reviewfleet.config import is_loopback


def check_caller(request: Request, settings: Settings) -> None:
    if settings.token:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        matches = compare_digest(given.strip().encode("latin-1"), os.fsencode(settings.token))
        if not matches or scheme.lower() != "bearer":
            problem = "send the server's token, as Authorization: Bearer TOKEN"
            raise HTTPException(401, problem, {"WWW-Authenticate": "Bearer"})
    elif not settings.trust_network:
        # A web page can point its own name at loopback, but the browser still sends that name.
        host = re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]")
        if not is_loopback(host):
            advice = f"to serve other names, set {TOKEN_VARIABLE} or add --trust-network"
            raise HTTPException(403, f"the Host header must be localhost or a loopback address; {advice}")


def is_editor(request: Request, settings: Settings) -> bool:
    """The Metadata Editor says nothing of itself but the name of its HTTP library."""
    if settings.callers != Callers.DETECT:
        return settings.callers == Callers.EDITOR
    return request.headers.get("user-agent", "").startswith("GuzzleHttp")


async def read_json_body(request: Request, limit: int) -> bytes:
    # A browser asks before it sends this type to another site, and nothing here says yes.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "send the body with Content-Type: application/json")
    too_large = HTTPException(413, f"the body is over the limit of {limit:,} bytes, which --max-body sets")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():  # A chunked body declares no length.
            body += chunk
            if len(body) > limit:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "the body was cut short") from None
    return bytes(body)
