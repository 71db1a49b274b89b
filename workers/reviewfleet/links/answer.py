"""What a host answered. This is the stored evidence, and holds no verdict."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, ConfigDict

from reviewfleet.links.addresses import shown


class Trouble(StrEnum):
    """Why there is no status."""

    NOT_HTTP = "not_http"
    PASSWORD = "password"
    TOO_LONG = "too_long"
    PRIVATE = "private"
    ROBOTS = "robots"
    PAUSED = "paused"
    HELD = "held"
    OUR_NETWORK = "our_network"
    PROXY_REFUSED = "proxy_refused"
    UNKNOWN_AUTHORITY = "unknown_authority"
    UNREADABLE = "unreadable"
    NO_ROUTE = "no_route"
    # The rest may be the host's fault.
    NO_DNS = "no_dns"
    NO_SUCH_HOST = "no_such_host"
    NO_CONNECTION = "no_connection"
    CERTIFICATE = "certificate"
    TIMEOUT = "timeout"
    BREAKER = "breaker"


UNREACHED = (Trouble.NO_ROUTE, Trouble.NO_DNS, Trouble.NO_SUCH_HOST, Trouble.NO_CONNECTION, Trouble.TIMEOUT)


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Content(_Stored):
    """What the start of a body is, whatever its headers say."""

    kind: str = ""  # Such as html, json, table or zip. Empty if it can't be told.
    title: str = ""
    says: Literal[
        "",
        "gone",
        "for_sale",
        "maintenance",
        "pending",
        "challenge",
        "login",
        "arcgis",
        "ogc",
        "capabilities",
    ] = ""
    words: str = ""  # Those in which it says so.
    code: str = ""  # A service's code for its error.
    is_brief: bool = False
    refresh: str = ""  # Where a page that has nothing else to say sends the browser.
    columns: tuple[str, ...] = ()


class Reply(_Stored):
    """To one GET."""

    address: str
    status: int = 0
    trouble: Trouble | None = None
    detail: str = ""
    location: str = ""
    fragment: str = ""  # The location's.
    media_type: str = ""
    size: int | None = None
    retry_after: float | None = None
    sets_cookie: bool = False
    content: Content = Content()

    @property
    def is_outage(self) -> bool:
        """It counts against its host's breaker."""
        if self.trouble:
            return (
                self.trouble in (*UNREACHED, Trouble.CERTIFICATE, Trouble.BREAKER)
                and self.trouble != Trouble.NO_ROUTE
            )
        is_error = 500 <= self.status < 600 or self.status == 408
        return is_error and not self.is_refusal and self.content.says not in ("challenge", "ogc")

    @property
    def may_pass(self) -> bool:
        """It is worth a second try."""
        return self.status in (429, 502, 503, 504) or self.trouble in (Trouble.NO_CONNECTION, Trouble.NO_DNS)

    @property
    def is_refusal(self) -> bool:
        """The host wants fewer requests."""
        return self.status == 429 or (self.status == 503 and self.retry_after is not None)

    def __str__(self) -> str:
        if self.trouble:
            return f"GET {shown(self.address)}: {self.detail}"
        facts = [
            self.media_type,
            f"{self.size:,} bytes" if self.size else "",
            self.content.words and repr(self.content.words),
        ]
        more = f" ({', '.join(filter(None, facts))})" if any(facts) and not self.location else ""
        return f"GET {shown(self.address)}: {self.status}{more}"


Chain = tuple[Reply, ...]  # A request and its redirects.


class Answer(_Stored):
    format: int = 1
    address: str
    at: float
    chain: Chain
    was_asked: bool = True  # If not, `chain` is what kept it from being asked.
    service: Chain = ()  # What a service said when it was asked in its own protocol.
    made_up: Chain = ()  # What an address that can't exist gave.
    failing_since: float | None = None
    shares_its_target: bool = False  # Other links of its host have been sent to the same page.
    # For a dead link.
    tried: tuple[str, ...] = ()
    successor: "Answer | None" = None  # It works, and is where the host's other links have gone.
    archived: str = ""

    @property
    def last(self) -> Reply:
        return self.chain[-1]

    def to_json(self) -> str:
        return f'{{"format":{self.format},{self.model_dump_json(exclude_defaults=True)[1:]}'

    def __str__(self) -> str:
        lead = "On" if self.was_asked or len(self.chain) > 1 else "It was not asked, because on"
        return f"{lead} {moment(self.at)}, {told(self.chain)}."


def told(chain: Chain) -> str:
    return ", then ".join(map(str, chain if len(chain) <= 4 else (*chain[:2], chain[-1])))


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d at %H:%M} UTC"
