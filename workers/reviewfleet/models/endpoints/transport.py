"""The connections to a provider, and the one request that a direct call makes over them."""

import json
from collections.abc import Mapping
from contextlib import aclosing
from types import ModuleType
from typing import Any

import httpx2

from reviewfleet.models.calls import Completion
from reviewfleet.models.credentials import ModelUrl
from reviewfleet.models.endpoints.wire import Json, Reader, encode, outcome_of
from reviewfleet.models.faults import CallFailed, Cause, from_response

# A number, because the SDKs' aiohttp transport reads "no limit" as aiohttp's default of 100.
MAX_CONNECTIONS = 100_000
KEEPALIVE_SECONDS = 4  # Under the 5 s after which many servers hang up, so that no call races with that.
MAX_BODY = 8 * 2**20  # Room for the longest reply with every character escaped, and for its reasoning.
NO_KEY = "none"  # Given no key, an SDK refuses to start, or looks for one that was meant for another server.
_TIMEOUT = httpx2.Timeout(None, connect=20)  # The whole call has its own limit.


def sdk_settings(sdk: ModuleType, address: ModelUrl) -> Json:
    """Arguments for a client of `openai` or `anthropic`."""
    limits = httpx2.Limits(max_connections=MAX_CONNECTIONS, keepalive_expiry=KEEPALIVE_SECONDS)
    return {
        "max_retries": 0,  # Retries inside the SDK would hide failures from the breaker.
        "timeout": _TIMEOUT,
        "default_headers": address.headers,
        "default_query": address.query,
        "http_client": sdk.DefaultAioHttpClient(limits=limits, follow_redirects=False),
    }


class Transport:
    def __init__(
        self, client: httpx2.AsyncClient, url: str, query: Mapping[str, Any], headers: Mapping[str, str]
    ) -> None:
        self._client = client
        self._url = httpx2.URL(url, params=query)
        self._headers = client.headers.copy()
        self._headers.update({"Content-Type": "application/json", "Accept": "application/json"})
        for name, value in headers.items():
            self._headers[name] = value

    @classmethod
    def beside(cls, sdk: Any, client: httpx2.AsyncClient, path: str) -> "Transport":
        """With an SDK's address and headers. Its own `post` works them out each time, at half of a call's CPU."""
        headers = {
            name: value
            for name, value in (sdk.auth_headers | sdk.default_headers).items()
            if isinstance(value, str) and not name.lower().startswith("x-stainless")  # Those are telemetry.
        }
        return cls(client, str(sdk.base_url).rstrip("/") + path, sdk.default_query, headers)

    async def post(self, body: Json, reader: Reader, token: str | None = None) -> Completion:
        request = httpx2.Request(
            "POST",
            self._url,
            headers=self._headers,
            content=encode(body),
            extensions={"timeout": _TIMEOUT.as_dict()},
        )
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        async with aclosing(await self._client.send(request, stream=True)) as response:
            content = bytearray()
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MAX_BODY:
                    break
        if isinstance(outcome := _outcome(response, content, reader), CallFailed):
            raise outcome
        return outcome

    async def close(self) -> None:
        await self._client.aclose()


def _outcome(response: httpx2.Response, content: bytearray, reader: Reader) -> Completion | CallFailed:
    if response.is_success and len(content) > MAX_BODY:
        return CallFailed(Cause.LONG_REPLY, f"its body is larger than the limit of {MAX_BODY // 2**20} MB")
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = content.decode(errors="replace")
    if not response.is_success:
        return from_response(response.status_code, body, response.headers)
    if not isinstance(body, dict):
        return CallFailed(Cause.GARBLED, content.decode(errors="replace") or "an empty body")
    if body.get("error"):  # A gateway sends its 200 before it knows how the call ends.
        return from_response(200, body, response.headers)
    return outcome_of(body, reader)
