"""Find the datasets in what a catalogue's API or export wraps around them."""

from typing import Any

from reviewfleet.records.paths import Steps

EMPTY = "it is empty: there are no records to review"
NO_DATASETS = "this catalogue holds no datasets to review"

_LISTS = ("dataset", "dcat:dataset", "datasets", "results", "rows", "records", "items", "data")
# All that may stand beside a list for it to be a page of results, rather than one record's field.
_PAGING = {
    *("count", "total", "found", "limit", "offset", "page", "start", "next", "previous", "sort", "facets"),
    *("search_facets", "search_counts_by_type", "status", "success", "help", "message", "links", "meta"),
}


def datasets(top: Any) -> list[tuple[Steps, Any]]:
    """Each record in a top value, and the steps to it. Anything but a known envelope is one record."""
    if not isinstance(top, dict):
        return [((), top)]
    for key in _LISTS:
        inner = top.get(key)
        if isinstance(inner, list) and _lists_datasets(top, key):
            return [((key, index), item) for index, item in enumerate(inner)]
    for key in ("result", "dataset", "data"):
        inner = top.get(key)
        if top.keys() - _PAGING - {"params", "data_access_types"} != {key}:
            continue
        if isinstance(inner, dict) and (top.keys() & {"success", "status"} or key == "result"):
            return [((key, *steps), item) for steps, item in _page(inner)]
        if isinstance(inner, list) and top.get("success") is True:
            return [((key, index), item) for index, item in enumerate(inner)]
    graph = top.get("@graph")
    # Other graphs are one description, whose nodes refer to each other.
    if isinstance(graph, list) and graph and all(_is_a(node, "Dataset") for node in graph):
        return [(("@graph", index), node) for index, node in enumerate(graph)]
    return [((), top)]


def _page(result: dict[str, Any]) -> list[tuple[Steps, Any]]:
    for key in ("results", "rows"):
        if isinstance(result.get(key), list) and (len(result) == 1 or result.keys() & {"count", "found"}):
            return [((key, index), item) for index, item in enumerate(result[key])]
    return [((), result)]


def _lists_datasets(top: dict[str, Any], key: str) -> bool:
    items = top[key]
    if key.endswith("dataset"):
        schema = top.get("conformsTo")
        if _is_a(top, "Catalog") or (isinstance(schema, str) and "project-open-data" in schema):
            return True
        if items and all(_is_a(item, "Dataset") for item in items):
            return True
    bare = all(name == key or name in _PAGING or name.startswith("@") for name in top)
    return bare and "@type" not in top and (not items or any(isinstance(item, dict) for item in items))


def _is_a(node: Any, kind: str) -> bool:
    types = node.get("@type") if isinstance(node, dict) else None
    return any(
        isinstance(t, str) and t.endswith(kind) for t in (types if isinstance(types, list) else [types])
    )
