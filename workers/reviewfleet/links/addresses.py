"""What can be told from an address alone."""

import re
from contextlib import suppress
from os.path import commonprefix
from urllib.parse import quote, urljoin, urlsplit, urlunsplit

import idna

LONGEST = 8_000  # Characters. Servers commonly refuse more.
_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*\.?|[0-9a-f:.]+")
_IS_NORMAL = re.compile(
    r"https?://[a-z0-9-]{1,63}+(?:\.[a-z0-9-]{1,63}+)*+/[\w%/:@!$&'()*+,;=~.-]*+(?:\?[\w%/:@!$&'()*+,;=~.-]++)?",
    re.ASCII,
)
_KEPT = "%/:?@!$&'()*+,;=~[]|"  # As a browser sends them. Quoting them again would spoil a signature.

_RESOLVERS = re.compile(
    r"(?:^|\.)(?:doi\.org|handle\.net|purl\.[a-z.]+|purl\.[a-z]+\.[a-z]+|w3id\.org|n2t\.net|identifiers\.org|orcid\.org|ror\.org"
    r"|isni\.org|viaf\.org|perma\.cc|igsn\.org|nbn-resolving\.(?:org|de)|bioregistry\.io|urn\.[a-z.]+|lccn\.loc\.gov)$"
    r"|^(?:hdl|handle|doi|pid|purl|ark|id|resolver|permalink)\."
)
_PERSISTENT_PATH = re.compile(
    r"^/(?:doi:)?10\.\d{4,9}(?:/|%2f)|/ark:|/urn:|^/(?:20\.\d{3,5}\.\d+|hdl|handle|purl|permalink|88u|eli|resolve)/|^/id/",
    re.I,
)
_TEMPORARY = re.compile(
    r"[?&;][\w.-]*(?:signature|token|expir\w*|session(?:_?id)?|sessid|nonce|hmac|credential|secret|ticket|api_?key)="
    r"|[?&;](?:sig|sid|se|exp|key|auth|jwt|policy|state|hdnts|cfid|x-amz-[\w-]+|x-goog-[\w-]+)="
    r"|/\(\w\(\w+\)\)/|/(?:tmp|temp)/",
    re.I,
)
_HOME = re.compile(
    r"(?:/(?:ar|bg|cs|cy|da|de|el|en|es|fi|fr|ga|hu|it|ja|ko|nl|no|pl|pt|ro|ru|sv|tr|zh)(?:[-_][a-z]{2})?)?"
    r"(?:/(?:index|default|home|homepage|start)(?:\.\w+)?)?/?",
    re.I,
)
_LOGIN = re.compile(
    r"(?:^|[/._-])(?:log[_-]?(?:in|on)|sign[_-]?in|sso|saml2?|oauth2?|openid|auth|authorize|authwall|consent|captcha)(?:[/._-]|$)",
    re.I,
)


def normal(written: str) -> str | None:
    """The address as it is asked: one spelling of its host, and no fragment. None if it is no address."""
    if _IS_NORMAL.fullmatch(written):  # As most are.
        return written
    with suppress(ValueError):  # Which idna's errors and UnicodeError are.
        parts = urlsplit(written.strip())
        name = parts.hostname or ""
        name = name if name.isascii() else idna.encode(name, uts46=True).decode()
        if parts.scheme and _HOST.fullmatch(name):
            login = (
                "login@" if "@" in parts.netloc else ""
            )  # It is never asked, and its password is not kept.
            port = "" if parts.port in (None, _PORTS.get(parts.scheme)) else f":{parts.port}"
            place = login + (f"[{name}]" if ":" in name else name) + port
            path, query = (quote(each, _KEPT) for each in (parts.path or "/", parts.query))
            return urlunsplit((parts.scheme, place, path, query, ""))
    return None


def joined(address: str, reference: str) -> str | None:
    with suppress(ValueError):
        return normal(urljoin(address, reference.strip()))
    return None


def host_of(address: str) -> str:
    """With its scheme and port, since those have a robots.txt and outages of their own."""
    return "/".join(address.split("/", 3)[:3])


def name_of(address: str) -> str:
    return (urlsplit(address).hostname or "").rstrip(".")


def is_same_site(one: str, other: str) -> bool:
    return name_of(one).removeprefix("www.") == name_of(other).removeprefix("www.")


def is_persistent(address: str) -> bool:
    """It is meant to outlive the place that it leads to."""
    return bool(_RESOLVERS.search(name_of(address)) or _PERSISTENT_PATH.search(urlsplit(address).path))


def is_temporary(address: str) -> bool:
    return bool(_TEMPORARY.search(address))


def is_home(address: str) -> bool:
    parts = urlsplit(address)
    return bool(_HOME.fullmatch(parts.path)) and not re.search(
        r"(?:^|&)(?!lang|locale|hl=|utm_|ref=|from=)\w", parts.query
    )


def is_login(address: str) -> bool:
    parts = urlsplit(address)
    return bool(_LOGIN.search(parts.path) or _LOGIN.fullmatch(name_of(address).partition(".")[0]))


def keeps_its_name(old: str, new: str) -> bool:
    """Whether the new address still ends as the old one did, and so is no page that many addresses are sent to."""
    before, after = urlsplit(old), urlsplit(new)
    last = before.path.rstrip("/").rpartition("/")[2].lower()
    return before.query in after.query and (last in after.path.lower().split("/") if last else is_home(new))


def made_up_beside(address: str) -> str:
    """An address that can't exist, to see what the host does with those."""
    folder = urlsplit(address).path.rstrip("/").rpartition("/")[0]
    return f"{host_of(address)}{folder}/reviewfleet-no-such-page"


def move_between(old: str, new: str) -> tuple[str, str]:
    """The starts in which the two differ. They hold the whole hosts, and end where a folder does."""
    rests = [each[len(host_of(each)) :] for each in (old, new)]
    shared = commonprefix([each[::-1] for each in rests])[::-1]  # noqa: RUF071
    path = shared.partition("?")[0]
    kept = len(shared) - path.index("/") if "/" in path else 0
    return old[: len(old) - kept], new[: len(new) - kept]


def masked(address: str) -> str:
    return re.sub(r"(?<==)[^&;]++|(?<=\(\w\()\w++", "x", address) if is_temporary(address) else address


def shown(address: str) -> str:
    address = masked(address)
    return address if len(address) <= 300 else f"{address[:300]}…"
