"""All that is asked for one link: its address, and whatever else it takes to understand the answer."""

import re
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from reviewfleet.links.addresses import made_up_beside
from reviewfleet.links.answer import Answer, Chain, Reply
from reviewfleet.links.guest import Guest
from reviewfleet.links.verdicts import needs_made_up

_SERVICES = ("WMS", "WFS", "WMTS", "WCS", "CSW")
_SERVICE_PATH = re.compile(
    r"(?:^|[/_.-])(wms|wfs|wmts|wcs|csw|ows|mapserv|qgis_mapserv)(?:server|\.\w+)?/?$", re.I
)
_LACKS_SOMETHING = re.compile(r"missing|required|not specified|must (?:be|include|specify)", re.I)


async def inquire(guest: Guest, address: str) -> Answer:
    chain = await guest.follow(address)
    return Answer(
        address=address,
        at=time.time(),
        chain=chain,
        was_asked=chain[0].address == address[: len(chain[0].address)],
        service=await _ask_service(guest, chain[-1]),
        made_up=await guest.follow(made_up_beside(address)) if needs_made_up(address, chain) else (),
    )


async def _ask_service(guest: Guest, reply: Reply) -> Chain:
    chain: Chain = ()
    for address in _questions(reply):
        chain = await guest.follow(address)
        if chain[-1].content.says != "ogc":  # It would say that it is another kind of service.
            break
    return chain


def _questions(reply: Reply) -> list[str]:
    """How a service is asked whether it is there, if the reply may be a service's complaint about the question."""
    parts, content = urlsplit(reply.address), reply.content
    query = {name.lower(): value for name, value in parse_qsl(parts.query)}
    others = [
        pair
        for pair in parse_qsl(parts.query)
        if pair[0].lower() not in ("service", "request", "version", "f")
    ]

    def address(**own: str) -> str:
        return parts._replace(query=urlencode([*others, *own.items()], safe="/:")).geturl()

    if content.says == "arcgis" and content.kind == "html":
        return [address(f="json")]
    by_path = _SERVICE_PATH.search(parts.path)
    named = query.get("service") or (by_path[1] if by_path else "")
    is_bare = "request" not in query or (
        content.says == "ogc" and _LACKS_SOMETHING.search(content.code + content.words)
    )
    complains = content.says == "ogc" or (named and reply.status in (400, 404, 405, 500))
    if not (is_bare and complains):
        return []
    kinds = [named.upper()] if named.upper() in _SERVICES else _SERVICES
    return [address(service=kind, request="GetCapabilities") for kind in kinds]
