"""A catalogue as a JSON-LD graph: a flat list of datasets, and of the nodes that they refer to."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from reviewfleet.records.paths import Steps
from reviewfleet.records.values import MAX_DEPTH

Links = dict[Steps, Steps]  # From a place in a record to the node, in the file, that is shown there.

_ID, _TYPE = ("@id", "id"), ("@type", "type")
_LONGEST_CHAIN = 4


def is_a(node: Any, *kinds: str) -> bool:
    types = node.get("@type", node.get("type")) if isinstance(node, dict) else None
    return any(
        isinstance(each, str) and _local(each) in kinds
        for each in (types if isinstance(types, list) else [types])
    )


def is_view(node: Any) -> bool:
    """Hydra's node about the page itself."""
    return is_a(node, "PagedCollection", "PartialCollectionView") and "hydra:member" not in node


def is_stub(node: Any) -> bool:
    """It only names something, so there is nothing to review."""
    return isinstance(node, dict) and node.keys() <= {*_ID, *_TYPE}


def is_catalogue(graph: list[Any]) -> bool:
    """Other graphs are one description. An RO-Crate is one too, though it calls each of its folders a dataset."""
    if any(_id(node).endswith("ro-crate-metadata.json") for node in graph):
        return False
    count = sum(is_a(node, "Dataset") and not is_stub(node) for node in graph)
    return (
        count > 1 or count == len(graph) > 0 or any(is_a(node, "Catalog") or is_view(node) for node in graph)
    )


def folded(nodes: list[tuple[Steps, Any]]) -> list[tuple[Steps, Any, Links]]:
    """A node with one reference to it is shown in that place. Datasets and shared nodes are records of their own."""
    names = Counter(_id(node) for _, node in nodes)
    uses = Counter(name for _, node in nodes for name in _references(node) if name != _id(node))
    waiting = {
        name: (steps, node)
        for steps, node in nodes
        if (name := _id(node)) and names[name] == uses[name] == 1 and not is_a(node, "Dataset", "Catalog")
    }
    owned = set(waiting)

    def fill(value: Any, at: Steps, links: Links, room: int) -> Any:
        if room and (name := _reference(value)) in waiting:
            links[at], value = waiting.pop(name)
            room -= 1
        if len(at) > MAX_DEPTH:
            return value
        if isinstance(value, list):
            return [fill(item, (*at, index), links, room) for index, item in enumerate(value)]
        if isinstance(value, dict):
            return {
                key: item if key in (*_ID, *_TYPE) else fill(item, (*at, key), links, room)
                for key, item in value.items()
            }
        return value

    records = {}
    # Owned nodes come last. Any that still wait by then are in a ring, or too far down a chain.
    for index, (steps, node) in sorted(enumerate(nodes), key=lambda each: _id(each[1][1]) in owned):
        if (name := _id(node)) not in owned or name in waiting:
            waiting.pop(name, None)
            links: Links = {}
            data = fill(node, (), links, _LONGEST_CHAIN) if isinstance(node, dict) else node
            records[index] = (steps, data, links)
    return [records[index] for index in sorted(records)]


def _references(node: Any) -> Iterator[str]:
    values = [node]
    while values:
        value = values.pop()
        if name := _reference(value):
            yield name
        elif isinstance(value, dict):
            values += (item for key, item in value.items() if key not in (*_ID, *_TYPE))
        elif isinstance(value, list):
            values += value


def _reference(value: Any) -> str:
    """A context may let a plain string stand for a node."""
    if isinstance(value, dict) and len(value) == 1:
        return _id(value)
    return value if isinstance(value, str) else ""


def _id(node: Any) -> str:
    name = node.get("@id", node.get("id")) if isinstance(node, dict) else None
    return name if isinstance(name, str) else ""


def _local(name: str) -> str:
    return name.rpartition("#")[2].rpartition("/")[2].rpartition(":")[2]
