"""The keys that a catalogue's objects have, in all and in each sort of them, and the types of their values."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.fields import Deriving
from reviewfleet.records.formats import type_of
from reviewfleet.records.paths import Steps, objects
from reviewfleet.records.record import Record

Type = Literal["text", "a number", "true or false", "a list", "an object"]

_TYPES: dict[type, Type] = {
    str: "text",
    int: "a number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
LEAST_OBJECTS = 20
_MOST_SORTS, _MOST_SORTING_KEYS, _LONGEST_SORT = 8, 8, 60
_MOSTLY = 0.8
_LISTLESS = (".xml", ".rdf", ".ttl", ".nt", ".jsonld")  # In these, a list of one thing is that thing.


class Group(Deriving, BaseModel):
    objects: int = 0
    filled: dict[str, int] = {}  # By key, less any number at its end.


class Shape(Group):
    spelt: dict[str, str] = {}  # The first such key, if it has a number.
    types: dict[str, dict[Type, int]] = {}
    item_types: dict[str, dict[Type, int]] = {}  # Of each list's first item.
    blank: int = 0  # Objects with nothing filled, which `objects` leaves out.
    sorts: dict[str, dict[str, Group]] = {}  # By a key that has few values, and then by its value.


class ShapeIndex(BaseModel):
    by_name: dict[str, Shape] = {}  # As fields are named. The records' own is "".
    has_lists: bool = True


def type_name(value: Any) -> Type:
    return _TYPES[type(value)]


def filled_keys(node: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each key that has a value, less its number and as it is, with that value."""
    for key, value in node.items():
        if value.strip() if isinstance(value, str) else value or value == 0:
            yield field_name((key,)), key, value


def sort_named(value: Any) -> str:
    return str(value) if isinstance(value, str | bool) and len(str(value)) <= _LONGEST_SORT else ""


def index_shapes(records: Sequence[Record]) -> ShapeIndex:
    alike: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for record in records:
        for steps, node in objects(record.data):
            alike[name_of(steps)].append(node)
    return ShapeIndex(
        by_name={name: _shape(nodes) for name, nodes in alike.items() if len(nodes) >= LEAST_OBJECTS},
        has_lists=not any("@context" in each.data or "@id" in each.data for each in records)
        and not any(type_of(file) in _LISTLESS for file in {each.file for each in records}),
    )


def name_of(steps: Steps) -> str:
    return field_name(tuple(step for step in steps if isinstance(step, str)))


def _shape(nodes: list[dict[str, Any]]) -> Shape:
    spelt: dict[str, str] = {}
    types: defaultdict[str, Counter[Type]] = defaultdict(Counter)
    item_types: defaultdict[str, Counter[Type]] = defaultdict(Counter)
    keys = []
    for node in nodes:
        own = {}
        for name, key, value in filled_keys(node):
            own[name] = spelt.setdefault(name, key)
            types[name][_TYPES[type(value)]] += 1
            if isinstance(value, list) and value[0] is not None:
                item_types[name][_TYPES[type(value[0])]] += 1
        keys.append(tuple(own))
    whole = _group(Counter(keys))
    sorts: dict[str, dict[str, Group]] = {}
    for name, count in whole.filled.items():
        if len(sorts) < _MOST_SORTING_KEYS and count >= _MOSTLY * whole.objects:
            values = [sort_named(node.get(spelt[name])) for node in nodes]
            if 1 < len(set(values) - {""}) <= _MOST_SORTS:
                sorts[spelt[name]] = _sorts(values, keys)
    return Shape(
        objects=whole.objects,
        filled=whole.filled,
        spelt={name: spelt[name] for name in whole.filled if spelt[name] != name},
        types={name: dict(types[name].most_common()) for name in whole.filled},
        item_types={name: dict(own.most_common()) for name, own in item_types.items() if len(own) > 1},
        blank=len(nodes) - whole.objects,
        sorts=sorts,
    )


def _sorts(values: list[str], keys: list[tuple[str, ...]]) -> dict[str, Group]:
    by_value: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for value, own in zip(values, keys, strict=True):
        by_value[value][own] += 1
    return {value: _group(own) for value, own in by_value.items() if value}


def _group(objects_by_keys: Counter[tuple[str, ...]]) -> Group:
    """A key that only one object has is left out, and so is an object with nothing in it."""
    filled = Counter[str]()
    for keys, count in objects_by_keys.items():
        for key in keys:
            filled[key] += count
    total = objects_by_keys.total() - objects_by_keys[()]
    return Group(objects=total, filled={key: count for key, count in filled.items() if count > 1})
