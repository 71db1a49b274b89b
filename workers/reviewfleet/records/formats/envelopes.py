"""Find the datasets in what a catalogue's API or export wraps around them."""

from dataclasses import dataclass, field
from typing import Any

from reviewfleet.records.formats.graphs import hydra_paging, is_a, is_catalogue, is_stub, is_view
from reviewfleet.records.formats.pages import Paging, count_in, page_at
from reviewfleet.records.formats.server_errors import error_in
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import BadRecord, Source, bad_record

EMPTY = "it is empty: there are no records to review"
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


@dataclass(frozen=True)
class Contents:
    """What a top value holds: each record with the steps to it, or else a server's error."""

    records: list[tuple[Steps, Any]]
    paging: Paging = field(default_factory=Paging)
    error: str | None = None
    is_graph: bool = False

    def fault(self, source: Source) -> BadRecord | None:
        """Why these records are not all that was asked for."""
        counted = [item for _, item in self.records if not self.is_graph or is_a(item, "Dataset")]
        total = self.paging.total
        if len(counted) < total if total is not None else self.paging.next or self.paging.asked:
            return page_at(source, self.paging, map(_mark, counted))
        return None if self.records else bad_record(source, self.error or NO_DATASETS)


def datasets(top: Any) -> list[tuple[Steps, Any]]:
    return contents(top).records


def contents(top: Any) -> Contents:
    """Anything but a known envelope is one record."""
    if not isinstance(top, dict):
        return Contents([((), top)])
    if error := error_in(top):
        return Contents([], error=error)
    return _list(top) or _answer(top) or _graph(top) or Contents([((), top)])


def _list(top: dict[str, Any]) -> Contents | None:
    if known := _servers_list(top, ()):
        return known
    for key in ("hydra:member", *_LISTS):
        if isinstance(top.get(key), list) and (key == "hydra:member" or _lists_datasets(top, key)):
            total = count_in(top.get("total", top.get("count")))
            paging = Paging(total=total) if total is not None else hydra_paging(top, top.get("hydra:view"))
            return Contents(_items(top, (), key), paging)
    return None


def _servers_list(page: dict[str, Any], at: Steps) -> Contents | None:
    for key, total, sign, kind in _SERVERS:
        if sign in page and isinstance(page.get(key), list) and not page.keys() & _OWN:
            return Contents(_items(page, at, key), Paging(kind, count_in(page.get(total))))
    return None


def _answer(top: dict[str, Any]) -> Contents | None:
    """An API's answer, with what was asked for under one key."""
    keys = top.keys() - _PAGING - {"params", "data_access_types"}
    if len(keys) != 1 or (key := keys.pop()) not in ("result", "dataset", "project", "data"):
        return None
    inner = top[key]
    if isinstance(inner, list) and top.get("success") is True:
        return Contents(_items(top, (), key))
    if not isinstance(inner, dict) or not (top.keys() & {"success", "status"} or key == "result"):
        return None
    if known := _servers_list(inner, (key,)):
        return known
    for name in ("results", "rows"):
        if isinstance(inner.get(name), list) and (len(inner) == 1 or inner.keys() & {"count", "found"}):
            paging = Paging("ckan" if "success" in top else None, count_in(inner.get("count")))
            return Contents(_items(inner, (key,), name), paging)
    return Contents([((key,), inner)])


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
    about = [node for node in graph if is_a(node, "Collection")] + list(filter(is_view, graph))
    return Contents(records, hydra_paging(*about), is_graph=True)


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
    bare = all(name == key or name in _PAGING or name.startswith("@") for name in top)
    return bare and "@type" not in top and (not items or any(isinstance(item, dict) for item in items))


def _mark(item: Any) -> int:
    try:
        return hash(repr(item))
    except RecursionError:  # That record fails by itself.
        return id(item)
