"""What a server's JSON answer says about the list that it is a page of. Each fact goes by many names."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from reviewfleet.records.formats.pages import Paging, count_in, paging_of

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
