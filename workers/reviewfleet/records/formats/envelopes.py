"""Find the datasets in what a catalogue's API or export wraps around them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from reviewfleet.records.formats.graphs import is_a, is_catalogue, is_stub, is_view
from reviewfleet.records.formats.pages import FACTS, Paging, count_in, page_at, paging_in, plain
from reviewfleet.records.formats.server_errors import error_in
from reviewfleet.records.labels import own_label
from reviewfleet.records.marks import repeated_keys
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import BadRecord, Source, bad_record

NO_DATASETS = "this catalogue holds no datasets to review"

_DCAT = ("dataset", "dcat:dataset")
_LISTS = (*_DCAT, "datasets", "projects", "results", "rows", "records", "items", "data")
# All that may stand beside a list for it to be a page of results, rather than one record's field.
_PAGING = {
    *("count", "total", "found", "limit", "offset", "page", "start", "next", "previous", "sort", "facets"),
    *("search_facets", "search_counts_by_type", "status", "success", "help", "message", "links", "meta"),
}
# A server's list, the key that counts all its pages, a key that tells it from a record, and its name in `pull`.
_SERVERS = (
    ("results", "count", "search_facets", "ckan"),
    ("results", "resultSetSize", "resultSetSize", None),  # Socrata.
    ("rows", "found", "found", "nada"),  # Here `total` counts the catalogue, whatever was searched for.
    ("datasets", "total", "found", "nada"),
    ("projects", "total", "found", "editor"),
    ("items", "total_count", "total_count", "dataverse"),
)
_OWN = {"id", "idno", "identifier", "title", "name", "description"}  # No page of results has these.
# Where other servers put their list, as `plain` spells it, and what they wrap that in.
_SEARCHED = {
    *_LISTS,
    *("hits", "docs", "collections", "features", "value", "member", "entries", "content", "nodes", "edges"),
    *("values", "entry", "result"),
}
_WRAPPERS = {
    *("hits", "response", "message", "d", "embedded"),
    *("result", "results", "data", "searchresults", "resultlist"),
}
_ABOUT_PAGES = {*FACTS, *_PAGING, "aggregations", "uniqueidfield"}
# A last or only page may have no total and no next one, so these tell it from a record.
_SIGNS = {"links", "numberreturned", "context", "responseheader", "pageinfo", "exceededtransferlimit"}


@dataclass(frozen=True)
class Contents:
    """What a top value holds: each record with the steps to it, or else a server's error."""

    records: list[tuple[Steps, Any]]
    paging: Paging = field(default_factory=Paging)
    error: str | None = None
    is_graph: bool = False
    top: Any = None  # What holds the records, if it is more than one of them.

    def fault(self, source: Source) -> BadRecord | None:
        """Why these records are not all that was asked for."""
        if self.error:
            return bad_record(source, self.error)
        counted = [item for _, item in self.records if not self.is_graph or is_a(item, "Dataset")]
        if self.paging.has_more_than(len(counted)):
            return page_at(source, self.paging, map(_mark, counted))
        return None if self.records else bad_record(source, NO_DATASETS)


def contents(top: Any) -> Contents:
    """Anything but a known envelope is one record."""
    if not isinstance(top, dict):
        return Contents([((), top)])
    if error := error_in(top):
        return Contents([], error=error)
    found = _list(top) or _answer(top) or _graph(top) or _search(top)
    if found is None:
        return Contents([((), top)])
    node: Any = top
    for step in found.records[0][0] if found.records else [None]:  # No record would show these keys.
        for key in repeated_keys(node) if isinstance(node, dict) else ():
            return replace(
                found, error=f"the key {key[:40]!r} is given twice, and only the last was read; remove one"
            )
        node = node if step is None else node[step]
    return replace(found, top=top)


def listed(answer: list[Any]) -> Contents:
    """The World Bank's API answers with a list of two: the page's counts, and its records."""
    header, records, *others = answer
    found: list[tuple[Steps, Any]] = [((1, at), each) for at, each in enumerate(records)]
    found += (((at,), each) for at, each in enumerate(others, 2))
    return Contents(found, paging_in([header], len(records)))


def _list(top: dict[str, Any]) -> Contents | None:
    if known := _servers_list([top], ()):
        return known
    for key in ("hydra:member", *_LISTS):
        if isinstance(top.get(key), list) and (key == "hydra:member" or _lists_datasets(top, key)):
            return _page([top], (), key)
    return None


def _page(nodes: list[dict[str, Any]], at: Steps, key: str, kind: str | None = None) -> Contents:
    """`nodes` are the object that holds the list, and then those around it."""
    return Contents(_items(nodes[0], at, key), replace(paging_in(nodes, len(nodes[0][key])), kind=kind))


def _search(top: dict[str, Any]) -> Contents | None:
    """Any other API's page: one list of objects, among keys that say how it is paged and name no record."""
    is_ogc = "id" not in top and "links" in top and isinstance(top.get("collections"), list)
    if top.get("type") == "searchset" and isinstance(top.get("entry"), list):  # FHIR's page has an id.
        return _page([top], (), "entry")
    is_named = any(top[key] is not None for key in top.keys() & _OWN)
    if (is_named and not is_ogc) or "@graph" in top:  # OGC's list of collections may have a title.
        return None
    if isinstance(by_id := top.get("results"), dict) and by_id and top.keys() <= _ABOUT_PAGES | {"results"}:
        paging = paging_in([top], len(by_id))
        if paging.total is not None and all(isinstance(each, dict) for each in by_id.values()):
            return Contents([(("results", key), each) for key, each in by_id.items()], paging)
    lists = list(_lists([top], ()))
    usual = [each for each in lists if _is_usual(*each[1:])]
    if len(usual or lists) != 1:
        return None
    ((nodes, at, key),) = usual or lists
    found, items = _page(nodes, at, key), nodes[0][key]
    if is_ogc:
        return found
    around = {name: value for node in nodes for name, value in node.items() if name not in (*at, key)}
    others = {
        name: value for name, value in around.items() if plain(name) not in _ABOUT_PAGES and name[:1] != "@"
    }
    if own_label(others):
        return None
    paging = found.paging
    is_paged = paging.total >= len(items) if paging.total is not None else paging.next or paging.asked
    if not usual:
        return found if is_paged and 2 * len(others) <= len(around) else None
    is_stac = any("stac_version" in item for item in items[:1])
    has_sign = any(plain(name) in _SIGNS for name in around if name != "@context")
    return found if is_paged or is_stac or has_sign else None


def _is_usual(at: Steps, key: str) -> bool:
    return at[-1:] == ("_embedded",) or (
        plain(key) in _SEARCHED and all(plain(str(step)) in _WRAPPERS for step in at)
    )


def _lists(nodes: list[dict[str, Any]], at: Steps) -> Iterator[tuple[list[dict[str, Any]], Steps, str]]:
    for key, value in nodes[0].items():
        if plain(key) in FACTS:
            continue
        if isinstance(value, list) and (isinstance(value[0], dict) if value else plain(key) in _SEARCHED):
            yield nodes, at, key
        elif isinstance(value, dict) and len(at) < 2 + (key == "_embedded") and not value.keys() & _OWN:
            yield from _lists([value, *nodes], (*at, key))


def _servers_list(nodes: list[dict[str, Any]], at: Steps) -> Contents | None:
    page = nodes[0]
    for key, total, sign, kind in _SERVERS:
        if sign in page and isinstance(page.get(key), list) and not page.keys() & _OWN:
            found = _page(nodes, at, key, None if kind == "dataverse" and not at else kind)
            return replace(found, paging=replace(found.paging, total=count_in(page.get(total))))
    return None


def _answer(top: dict[str, Any]) -> Contents | None:
    """An API's answer, with what was asked for under one key."""
    keys = top.keys() - _PAGING - {"params", "data_access_types"}
    if len(keys) != 1 or (key := keys.pop()) not in ("result", "dataset", "project", "data"):
        return None
    inner = top[key]
    if isinstance(inner, list) and top.get("success") is True:
        return _page([top], (), key)
    if not isinstance(inner, dict) or not (top.keys() & {"success", "status"} or key == "result"):
        return None
    if known := _servers_list([inner, top], (key,)):
        return known
    for name in ("results", "rows"):
        if isinstance(inner.get(name), list) and (len(inner) == 1 or inner.keys() & {"count", "found"}):
            return _page([inner, top], (key,), name, "ckan" if "success" in top else None)
    return _search(top) or Contents([((key,), inner)])


def _graph(top: dict[str, Any]) -> Contents | None:
    graph = top.get("@graph")
    if not isinstance(graph, list) or not is_catalogue(graph):
        return None
    records: list[tuple[Steps, Any]] = []
    for steps, node in _items(top, (), "@graph"):
        key = next((key for key in _DCAT if is_a(node, "Catalog") and isinstance(node.get(key), list)), None)
        if key and any(isinstance(item, dict) and not is_stub(item) for item in node[key]):
            records += (each for each in _items(node, steps, key) if isinstance(each[1], dict))
        else:
            records.append((steps, node))
    records = [(steps, node) for steps, node in records if not is_view(node) and not is_stub(node)]
    about = [*filter(is_view, graph), *(node for node in graph if is_a(node, "Collection"))]
    return Contents(records, paging_in(about, len(records)), is_graph=True)


def _items(holder: dict[str, Any], at: Steps, key: str) -> list[tuple[Steps, Any]]:
    return [((*at, key, index), item) for index, item in enumerate(holder[key])]


def _lists_datasets(top: dict[str, Any], key: str) -> bool:
    items = top[key]
    if key in _DCAT:
        schema = top.get("conformsTo")
        if is_a(top, "Catalog", "DataCatalog") or (isinstance(schema, str) and "project-open-data" in schema):
            return True
        if items and all(is_a(item, "Dataset") and "@type" in item for item in items):
            return True
        # Some national profiles of data.json name neither their schema nor a type.
        if items and all(
            isinstance(item, dict) and item.keys() >= {"title", "distribution"} for item in items
        ):
            return True
    bare = all(name == key or name in _PAGING or name.startswith("@") for name in top)
    return bare and "@type" not in top and (not items or any(isinstance(item, dict) for item in items))


def _mark(item: Any) -> int:
    try:
        return hash(repr(item))
    except RecursionError:  # That record fails by itself.
        return id(item)
