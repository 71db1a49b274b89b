"""Saved pages of a server's list: what each says about the list, and whether they add up to all of it."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any
from urllib.parse import parse_qsl, unquote

from reviewfleet.records.record import BadRecord, Source, bad_record

logger = logging.getLogger(__name__)

# Parameters of an address that say where a page starts, and how long it is.
_PLACE = re.compile(
    r"page(?!.*size|.*limit)|offset|start|token|cursor|skip|^from$|after|marker|^next|^prev", re.I
)
_SIZE = re.compile(r"size|limit|rows|top$|^num$|per.?page|^max|count$", re.I)
_names = str.split
# As `plain` spells them, and the best first.
_TOTALS = _names(
    """total totalcount totalresults totalitems totalelements totalrecords totalhits totalentries totalsize
    totalrows recordstotal numfound numbermatched matched nhits nbhits hitcount resultsetsize itemtotal"""
)
_NEXT = _names(
    """next nextlink nextpage nexturl nextpageurl nextpagetoken nexttoken nextcursor nextcursormark nextrecordsurl
    continuationtoken hasnext hasnextpage hasmore exceededtransferlimit nextstart nextoffset"""
)
_PREVIOUS = _names(
    "prev previous previouspage prevpage prevpageurl prevpagetoken haspreviouspage hasprevious"
)
_PLACES = _names("start offset startat startindex from skip page pagenumber currentpage number")
_PAGES = _names("totalpages pages pagecount lastpage nbpages")
_QUERIES = _names("q query fq searchterms filter filters facets searchfacets sort sortby help")
# The objects and lists in which an answer may keep those facts.
_HOLDERS = _names(
    """meta metadata page pagination paging pageinfo info context links view params parameters responseheader stats
    query header pager"""
)
FACTS = {*_TOTALS, *_NEXT, *_PREVIOUS, *_PLACES, *_PAGES, *_QUERIES, *_HOLDERS} - {"metadata", "info"}


@dataclass(frozen=True)
class Paging:
    """What a page says about its list."""

    kind: str | None = None  # As `pull` names the server, if it can fetch from it.
    total: int | None = None
    asked: str | None = None  # The token or address that fetched it, unless it is the first.
    next: str | None = None
    place: Hashable = None  # Its offset or number, in any form. One list has one page there.
    query: str = ""  # What it says was searched for.
    address: str = ""  # Of its list, as its links show it.

    def has_more_than(self, held: int) -> bool:
        return held < self.total if self.total is not None else bool(self.next or self.asked)


@dataclass(frozen=True)
class SavedPage(BadRecord):
    """A fault, unless the list's other pages are read too."""

    paging: Paging
    members: frozenset[Hashable]  # So that a page saved twice counts once.


def paging_of(
    total: int | None,
    own: str | None = None,
    before: str | None = None,
    after: str | None = None,
    place: Hashable = None,
    query: str = "",
) -> Paging:
    """From the links to a page itself and to those before and after it. A link may be just a token."""
    server = next((_address(link, of_list=True) for link in (after, before, own) if link and "/" in link), "")
    start = [
        value for name, value in _parameters(own or "") if _PLACE.search(name) and not _SIZE.search(name)
    ]
    is_later = before or set(start) - {"0", "1", "*"}
    if place is None and "?" in (after or ""):
        place = _address(after or "")
    asked = _address(own or "?") if is_later else None
    return Paging(None, total, asked, after and _address(after), place, query, server)


def page_at(source: Source, paging: Paging, members: Iterable[Hashable]) -> SavedPage:
    held = frozenset(members)
    fault = bad_record(source, _shortfall(paging, len(held), 1))
    return SavedPage(fault.label, source, fault.error, paging, held)


def count_in(value: object) -> int | None:
    """Servers give counts as numbers or as text."""
    text = str(value).strip().removesuffix(".0") if type(value) in (int, float, str) else ""
    return int(text) if text.isdecimal() and len(text) < 20 else None


def unfinished(pages: Sequence[SavedPage]) -> Iterator[SavedPage]:
    """One fault for each list of which pages are missing."""
    lists: dict[tuple[Hashable, int | None], list[SavedPage]] = defaultdict(list)
    left, addresses = _unchained(pages), defaultdict[Hashable, set[str]](set)
    for page in (page for page in left if page.paging.address):
        addresses[_list_of(page)].add(page.paging.address)
    for page in left:
        known = addresses[_list_of(page)]  # A last page may have no links.
        address = page.paging.address or (min(known) if len(known) == 1 else "")
        lists[(_list_of(page), address), page.paging.total].append(page)
    faults = {}
    for (name, total), alike in lists.items():
        # Last pages may give no total.
        ends = [page for page in lists.get((name, None), ()) if not page.paging.next]
        if total is not None and _is_whole(alike, total):
            continue
        if total is not None and ends and _is_whole(alike + ends, total):
            lists[name, None][:] = [page for page in lists[name, None] if page.paging.next]
            continue
        faults[name, total] = alike
    for alike in faults.values():
        if any(page.paging.total is not None or page.paging.asked or page.paging.next for page in alike):
            assert alike[0].source
            yield replace(alike[0], error=bad_record(alike[0].source, _why(alike)).error)


def _list_of(page: SavedPage) -> Hashable:
    """CKAN's pages give neither their search nor their place, so only their folders can tell two lists apart."""
    folder = PurePath(page.file).parent if page.paging.kind == "ckan" else None
    return page.paging.kind, page.paging.query, folder


def _is_whole(pages: list[SavedPage], total: int) -> bool:
    tokens = {page.paging.next for page in pages}
    # OAI-PMH's server may guess the total, so its tokens must lead to the end.
    harvested = [page.paging for page in pages if page.paging.kind == "oai"]
    if any(all(tokens) or (paging.asked and paging.asked not in tokens) for paging in harvested):
        return False
    if _are_mixed(pages) or _held(pages) < total:
        return False
    if len(pages) > 1 and all(page.paging.place is None and not page.paging.next for page in pages):
        logger.warning(
            "%s and %s more are taken for the pages of one list, since they add up to its total of %s. "
            "They don't say which search they are from, so keep each list in a folder of its own.",
            *(pages[0].file, f"{len(pages) - 1:,}", f"{total:,}"),
        )
    return True


def _are_mixed(pages: list[SavedPage]) -> bool:
    """Whether they can't be from one list: two differ at one place, or they hold more than all of it."""
    placed = {(page.paging.place, page.members) for page in pages if page.paging.place is not None}
    total, kind = pages[0].paging.total, pages[0].paging.kind
    is_over = total is not None and kind != "oai" and len(pages) > 1 and _held(pages) > total
    return is_over or len(placed) > len({place for place, _ in placed})


def _unchained(pages: Sequence[SavedPage]) -> list[SavedPage]:
    """Without the pages that lead, each to the next, from a list's start to its end."""

    def token(paging: Paging, link: str | None) -> Hashable:
        return link if link and "/" in link else (paging.query, link)  # Another server may use it too.

    by_token = {token(page.paging, page.paging.asked): page for page in pages if page.paging.asked}
    starts: dict[Hashable, set[SavedPage]] = defaultdict(set)
    for page in pages:
        if page.paging.next and not page.paging.asked:
            starts[token(page.paging, page.paging.next)].add(page)
    chained: set[Paging] = set()
    for firsts in starts.values():
        chain = [link := next(iter(firsts))]
        while (following := by_token.get(token(link.paging, link.paging.next))) and len(chain) <= len(pages):
            chain.append(link := following)
        if not link.paging.next and len({page.members for page in firsts}) == 1:
            chained.update(page.paging for page in (*firsts, *chain))
    return [page for page in pages if page.paging not in chained]


def _parameters(address: str) -> list[tuple[str, str]]:
    return sorted(parse_qsl(address.partition("?")[2]))


def _address(link: str, of_list: bool = False) -> str:
    """One spelling of it. With `of_list`, that of its list, whichever page it names."""
    if "?" not in link and "://" not in link:
        return "" if of_list else link
    path = unquote(link.partition("?")[0].rpartition("://")[2]).rstrip("/")
    kept = _parameters(link)
    if of_list:
        path = re.sub(r"/\d+$", "", path)
        kept = [each for each in kept if not (_PLACE.search(each[0]) or _SIZE.search(each[0]))]
    return path + "/?" + "&".join(map("=".join, kept))


def _why(pages: list[SavedPage]) -> str:
    if not _are_mixed(pages):
        return _shortfall(pages[0].paging, _held(pages), len(pages))
    return (
        f"this is one of {len(pages):,} pages that are from different lists, or from one that changed, so it is not "
        "known that any is complete; save each list's pages again, in a folder of its own, and give one at a time"
    )


def _held(pages: Iterable[SavedPage]) -> int:
    return len({member for page in pages for member in page.members})


def _shortfall(paging: Paging, held: int, pages: int) -> str:
    what = "one page" if pages == 1 else f"one of {pages:,} pages"
    total = "" if paging.total is None or paging.total <= held else f"{paging.total:,} "
    advice = "save every page in one folder and give that"
    if paging.kind:
        advice = f"fetch them all with `reviewfleet pull {paging.kind}+URL --output FILE`, or {advice}"
    elif paging.total is None and "/" not in (paging.next or "/"):
        advice = "fetch every page, and save all their records in one list"
    return f"this is {what} of a longer list, with only {held:,} of its {total}records; {advice}"


@lru_cache(maxsize=4096)
def plain(key: str) -> str:
    """`@odata.nextLink`, `hydra:next` and `total_count` without their prefixes, case and separators."""
    return re.sub(r"[\W_]", "", re.split("[:.#/]", key[-100:])[-1]).lower()


def paging_in(nodes: Sequence[dict[str, Any]], size: int) -> Paging:
    """`nodes` are the objects around a list of `size` records, the nearest first."""
    said: dict[str, list[Any]] = {}
    for node in nodes:
        for name, value in _facts(node, 3):
            said.setdefault(name, []).append(value)

    def values(*names: str) -> Iterator[Any]:
        return (value for name in names for value in said.get(name, ()))

    def count(*names: str) -> int | None:
        counts = (count_in(_value(value)) for value in values(*names))
        return next((each for each in counts if each is not None), None)

    def link(*names: str) -> str | None:
        given = (_value(value) for value in values(*names))
        return next(
            (str(each) for each in given if isinstance(each, str | int) and each not in ("", 0, -1)), None
        )

    total, after = count(*_TOTALS, "hits"), link(*_NEXT)
    token = next((each for each in values("offset") if isinstance(each, str) and count_in(each) is None), "")
    if not after and (token or any(each is False for each in values("islast"))):
        after = token or "more"
    if total is None and (counted := count("count")) is not None and not (after and counted <= size):
        total = counted  # Elsewhere it counts only the page.
    if total is None and not after and (count(*_PAGES) or 0) > max(1, count(*_PLACES) or 0):
        after = "more"
    asked = {name: _asked(said[name][0]) for name in _QUERIES if name in said}
    own = link("self") or max((each for each in values("id") if isinstance(each, str)), key=len, default=None)
    query = json.dumps(asked, sort_keys=True, default=str)
    return paging_of(total, own, link(*_PREVIOUS), after, count(*_PLACES), query)


def _facts(node: dict[str, Any], depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        yield (name := plain(key)), value
        if depth and name in _HOLDERS and isinstance(value, dict):
            yield from _facts(value, depth - 1)
        elif name == "links" and isinstance(value, list):
            yield from ((plain(str(each.get("rel"))), each) for each in value if isinstance(each, dict))


def _value(value: Any) -> Any:
    """A count or a link may be wrapped, as in `{"value": 9}` and `{"href": "…"}`."""
    value = value[0] if isinstance(value, list) and value else value
    keys = ("href", "url", "value", "@value", "@id")
    return next((value[key] for key in keys if key in value), None) if isinstance(value, dict) else value


def _asked(value: Any) -> Any:
    """Crossref gives the page's place beside the search terms."""
    if not isinstance(value, dict):
        return value
    return {key: each for key, each in value.items() if plain(key) not in _PLACES}
