"""Why a model call failed, and how to say so without a credential. Pure, and imports no SDK."""

from __future__ import annotations

import json
import math
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum
from urllib.parse import quote

from reviewfleet.errors import Fault
from reviewfleet.models.pricing import Tokens, tokens_in


class Cause(Enum):
    """Each is a fault, what happened, and what to do about it."""

    TIMEOUT = Fault.OUTAGE, "did not answer in time", "If it is only slow, raise the model's `timeout`."
    CONNECTION = Fault.OUTAGE, "can't be reached", "Check the URL, and that the server is running."
    SERVER = Fault.OUTAGE, "failed", "Check the provider's status or the server's log."
    GARBLED = Fault.OUTAGE, "sent something that is not a completion", "Check the URL and any proxy."
    RATE = Fault.RATE_LIMIT, "is limiting the rate", "Set `requests_per_minute` or `tokens_per_minute`."
    KEY = Fault.SETUP, "rejected the credential", "Check {credential}."
    TOKEN = Fault.SETUP, "got no token", "Check {credential}."
    QUOTA = Fault.SETUP, "says the account is exhausted", "Check the billing behind {credential}."
    MODEL = Fault.SETUP, "does not know this model", "Check the model's name and the URL."
    MOVED = Fault.SETUP, "redirected the request", "Set the URL to the final address."
    CERTIFICATE = Fault.SETUP, "has an untrusted certificate", "Point SSL_CERT_FILE at a private authority."
    UNABLE = Fault.SETUP, "can't do what the team needs", "Use another model."
    BATCH = (
        Fault.SETUP,
        "refused or does not know a batch",
        "Check that it has a batch interface for this model, and that {credential} is of the same account.",
    )
    QUEUE_FULL = Fault.RATE_LIMIT, "has no room for more batched tokens", "Let its other batches finish."
    TOO_LONG = Fault.RECORD, "can't take a prompt this long", "Shorten the record, or use a larger model."
    FILTERED = Fault.RECORD, "refused the content", "Review this record with another model."
    OFF_SCHEMA = Fault.RECORD, "wrote a reply that does not fit the schema", "Review this record again."
    LONG_REPLY = Fault.RECORD, "wrote a reply that is too long", "Set `max_tokens` in the model's `options`."
    CUT_OFF = Fault.RECORD, "had no room to finish its reply", "Raise `max_tokens` in the model's `options`."
    REQUEST = Fault.RECORD, "rejected the request", "Check the record and the model's `options`."
    CLIENT = Fault.RECORD, "raised an error", ""

    def __init__(self, fault: Fault, summary: str, advice: str) -> None:
        self.fault = fault
        self.summary = summary
        self.advice = advice


@dataclass(eq=False)
class CallFailed(Exception):
    """A failure on its way to becoming a ModelError. `detail` is the server's, and not yet scrubbed."""

    cause: Cause
    detail: str = ""
    status: int | None = None
    retry_after: float | None = None
    advice: str = ""
    billed: Tokens | None = None  # If the provider said.
    was_sent: bool = True

    @property
    def may_be_billed(self) -> bool:
        """Whether the model may have written a reply, which never came or came with no count."""
        if self.cause is Cause.GARBLED:
            return self.detail.lstrip().startswith("{")  # A proxy's page is no model's work.
        is_lost = self.cause in _LOST_REPLIES or self.status in _GATEWAY_TIMEOUTS
        return self.was_sent and (is_lost or (self.cause is Cause.FILTERED and self.status in (None, 200)))

    def mentions(self, *words: str) -> bool:
        opening = self.detail[:_TELLING].lower()
        return any(word in opening for word in words)


_LOST_REPLIES = (
    Cause.TIMEOUT,
    Cause.CONNECTION,
    Cause.OFF_SCHEMA,
    Cause.LONG_REPLY,
    Cause.CUT_OFF,
    Cause.CLIENT,
)
_GATEWAY_TIMEOUTS = (504, 524)
# Servers disagree on statuses, so their words decide first. Some go on to echo the prompt, and a record
# may say anything: hence whole phrases, looked for only in the opening.
_TELLING = 400
_PHRASES = {
    Cause.QUOTA: r"insufficient_quota|billing_(hard_limit|not_active|error)|credit balance is too low"
    r"|specified (workspace )?api usage limits|enforced_spend_limit_reached|_spend_limit_exceeded"
    r"|organization_usage_limit_exceeded|credit_balance_exhausted",
    Cause.CUT_OFF: r"max_tokens or model output limit was reached",
    Cause.TOO_LONG: r"context_length_exceeded|maximum context length|prompt is too long|request.too.large"
    r"|exceeds? (the )?(available )?context (length|size|window)|longer than the context length",
    Cause.FILTERED: r"content_filter|content_policy_violation|content management policy"
    r"|requires moderation|input was flagged|flagged_input",
    Cause.OFF_SCHEMA: r"json_validate_failed|schema_enforcement_failed",
    Cause.KEY: r"invalid_api_key|api key not valid",
    Cause.MODEL: r"model_not_found|model_decommissioned|deploymentnotfound|invalid model (id|name)",
    Cause.UNABLE: r"does not support (tools|chat)|no endpoints found that support tool"
    r"|tools with reasoning_effort are not supported",
    Cause.RATE: r"rate_limit_(exceeded|error)",
}
_STATUSES = {
    200: Cause.SERVER,
    401: Cause.KEY,
    402: Cause.QUOTA,
    403: Cause.KEY,
    404: Cause.MODEL,
    405: Cause.MODEL,
    408: Cause.TIMEOUT,
    410: Cause.MODEL,
    413: Cause.TOO_LONG,
    429: Cause.RATE,
    498: Cause.SERVER,  # Groq has no capacity.
    500: Cause.SERVER,
}
_NETWORK_ERROR = re.compile(
    r"Connect|Timeout|Transport|Network|Payload|ServiceRe(quest|sponse)|DecodingError"
)
_NEVER_CONNECTED = re.compile(r"ClientConnector|ConnectionTimeoutError|Proxy")  # aiohttp's names.
_LOOKS_SECRET = re.compile(
    r"\bsk-[\w*.-]{6,}|\beyJ[\w.-]{20,}|(?<=Bearer )[\w.~+/=-]{12,}|(?<=://)[^/\s@]+(?=@)"
)


def diagnose(error: Exception) -> CallFailed:
    """Read any SDK's error by its shape, since a caller's own client may be built on any of them."""
    if isinstance(error, CallFailed):
        return error
    chain = _chain(error)
    for link in chain:
        response = getattr(link, "response", None)
        status = getattr(link, "status_code", None) or getattr(response, "status_code", None)
        if isinstance(status, int) and status >= 300:
            body = getattr(link, "body", None) or getattr(link, "error", None) or str(link)
            return from_response(status, body, getattr(response, "headers", None) or {})
    for link in chain:
        if isinstance(link, ssl.SSLCertVerificationError):
            return CallFailed(Cause.CERTIFICATE, str(link))
    for link in chain:
        if any(_NETWORK_ERROR.search(kind.__name__) for kind in type(link).__mro__):
            # The aiohttp transport calls every broken connection a timeout; the root says what it was.
            cause = Cause.TIMEOUT if isinstance(chain[-1], TimeoutError) else Cause.CONNECTION
            detail = str(chain[-1]) or str(error) or type(error).__name__
            return CallFailed(cause, detail, was_sent=not any(map(_never_connected, chain)))
    if any(type(link).__module__.startswith("aiohttp.") for link in chain):  # The peer doesn't speak HTTP.
        return CallFailed(Cause.GARBLED, str(chain[-1]))
    return CallFailed(Cause.CLIENT, f"{type(error).__name__}: {error}")


def from_response(status: int, body: object, headers: Mapping[str, str]) -> CallFailed:
    message, codes = read_error(body)
    if status == 200 and re.match(r"[45]\d\d ", codes):  # The real status is in the body.
        status = int(codes[:3])
    cause = _cause(status, f"{codes} {message[:_TELLING]}".lower())
    return CallFailed(cause, message, status, retry_after(headers), billed=tokens_in(body))


def read_error(body: object) -> tuple[str, str]:
    """The message and the codes in an error's body, whichever provider's shape it has."""
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except (ValueError, RecursionError):
            return str(body), ""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if not isinstance(body, dict):
        return str(body), ""
    message = body.get("message", body.get("detail", body)) or body.get("code") or ""
    details = list(body["metadata"]) if isinstance(body.get("metadata"), dict) else []  # Names only.
    if isinstance(body.get("details"), dict):  # Anthropic tells a monthly cap from a rate limit only here.
        details.append(body["details"].get("error_code"))
    return str(message), f"{body.get('code')} {body.get('type')} {details}"


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from `retry-after-ms`, or from `Retry-After` as seconds or as a date."""
    readers: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readers:
        try:
            seconds = read()
        except (KeyError, ValueError, OverflowError):
            continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return None


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Blank the known secrets, however they were quoted, and whatever else looks like one."""
    forms = {form for s in secrets if s for form in (s, quote(s, safe=""), json.dumps(s)[1:-1])}
    for form in sorted(forms, key=len, reverse=True):
        # Local servers get keys such as "x", which must not blank a letter in every word.
        pattern = re.escape(form) if len(form) >= 8 else rf"(?<!\w){re.escape(form)}(?!\w)"
        text = re.sub(pattern, "***", text)
    return _LOOKS_SECRET.sub("***", text)


def one_line(text: str, limit: int = 300) -> str:
    """Short, and safe to print. Scrub first: half a key is no longer recognised."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: limit * 10]).split())
    return line if len(line) <= limit else f"{line[:limit]}…"


def _cause(status: int, words: str) -> Cause:
    if 300 <= status < 400:
        return Cause.MOVED
    if status > 500:
        return Cause.SERVER
    for cause, phrases in _PHRASES.items():
        if re.search(phrases, words):
            return cause
    return _STATUSES.get(status, Cause.REQUEST)


def _never_connected(error: BaseException) -> bool:
    return isinstance(error, ConnectionRefusedError | socket.gaierror) or any(
        _NEVER_CONNECTED.match(kind.__name__) for kind in type(error).__mro__
    )


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (link := chain[-1].__cause__ or chain[-1].__context__) and link not in chain:
        if not isinstance(link, Exception):  # The cancellation behind a timeout.
            break
        chain.append(link)
    return chain
