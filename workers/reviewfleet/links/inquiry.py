"""All that is asked for one link: its address, and whatever else it takes to understand the answer."""

import json
import re
import time
from contextlib import suppress
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from reviewfleet.links.addresses import LONGEST, is_persistent, is_temporary, made_up_beside, masked, normal
from reviewfleet.links.answer import Answer, Chain, Reply
from reviewfleet.links.guest import Guest
from reviewfleet.links.verdicts import State, judge, needs_made_up

_SERVICES = ("WMS", "WFS", "WMTS", "WCS", "CSW")
_SERVICE_PATH = re.compile(
    r"(?:^|[/_.-])(wms|wfs|wmts|wcs|csw|ows|mapserv|qgis_mapserv)(?:server|\.\w+)?/?$", re.I
)
_LACKS_SOMETHING = re.compile(r"missing|required|not specified|must (?:be|include|specify)", re.I)


async def inquire(guest: Guest, address: str) -> Answer:
    chain = await guest.follow(address)
    wanted = chain[-2].location if len(chain) > 1 else address
    made_up = await guest.follow(made_up_beside(address)) if needs_made_up(address, chain) else ()
    return Answer(
        address=address,
        at=time.time(),
        chain=_unsigned(chain),
        was_asked=chain[-1].address == wanted[:LONGEST],
        service=_unsigned(await _ask_service(guest, chain[-1])),
        made_up=_unsigned(made_up),
    )


async def look_for_successor(guest: Guest, dead: Answer, moves: list[tuple[str, str]]) -> dict[str, object]:
    """What is new for a dead link's answer, after trying the `moves` of its host's other links, and then the archive."""
    address, config = dead.address, guest.web.config
    if dead.successor or is_persistent(address) or is_temporary(address):
        return {}
    tried = list(dead.tried)
    for candidate in (new + address[len(old) :] for old, new in moves if address.startswith(f"{old}/")):
        if candidate not in tried:
            tried.append(candidate)
            if found := await _if_it_works(guest, candidate):
                return {"successor": found}
    question = f"{config.archive_url}?url={quote(address, '')}"
    if config.archive and question not in tried:
        return {"tried": (*tried, question), "archived": await _archived(guest, question)}
    return {"tried": tuple(tried)} if len(tried) > len(dead.tried) else {}


async def _if_it_works(guest: Guest, address: str) -> Answer | None:
    verdict = judge(found := await inquire(guest, address))
    if verdict.state not in (State.ALIVE, State.MOVED) or verdict.is_guess:
        return None
    made_up = found.made_up or _unsigned(await guest.follow(made_up_beside(address)))
    # A host that has a page for any address shows nothing by having one for this.
    is_any_page = made_up[-1].status == 200 and made_up[-1].content == found.last.content
    return None if is_any_page else found.model_copy(update={"made_up": made_up})


async def _archived(guest: Guest, question: str) -> str:
    _, body = await guest.read(question)
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        copy = json.loads(body)["archived_snapshots"]["closest"]
        if copy["available"] and str(copy["status"]) == "200" and copy["url"].startswith("http"):
            return normal(copy["url"]) or ""
    return ""


def _unsigned(chain: Chain) -> Chain:
    """What a server has signed for us, or a session that it has opened, is not kept."""
    if not any(is_temporary(each.location) for each in chain):
        return chain
    masks = (
        {"address": masked(each.address), "location": masked(each.location), "fragment": ""} for each in chain
    )
    first, *others = (each.model_copy(update=mask) for each, mask in zip(chain, masks, strict=True))
    return (first.model_copy(update={"address": chain[0].address}), *others)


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
