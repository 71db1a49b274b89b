"""A route says where a concept stands in any record, as a key path says it for one.

It passes through lists. A key matches whatever its case, signs and namespace, and `*` matches every key.
`a|b` is either key, `a?` may be skipped, and `dates[type=Updated]` takes only the items that say so.
"""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from reviewfleet.records.paths import Steps, leaves

_STEP = re.compile(
    r'(?:\.?(?P<keys>[^.\[\]?"]+)|\[(?P<quoted>"(?:[^"\\]|\\.)*+")\])(?P<optional>\?)?'
    r"(?:\[(?P<key>[^=\[\]]+)=(?P<wanted>[^\[\]]+)\])?(?:\[\d*\])*"
)
_PREFIX = re.compile(r".*[:#/](?=.)", re.S)
_SIGNS = re.compile(r"[\W_]")
_LONGEST_KEY = 200

Place = tuple[Steps, Any]


class Step(NamedTuple):
    written: str  # The first of its keys.
    keys: tuple[str, ...]  # None for every key.
    is_optional: bool
    key: str  # An item is taken if this key of it holds one of the `wanted`.
    wanted: tuple[str, ...]


@lru_cache(maxsize=8192)
def plain(key: str) -> str:
    """`dct:accrual_Periodicity` is `accrualperiodicity`."""
    return _SIGNS.sub("", _PREFIX.sub("", key[-_LONGEST_KEY:])).lower() or key


@lru_cache(maxsize=2048)
def parse_route(route: str) -> tuple[Step, ...]:
    steps: list[Step] = []
    at = 0
    while at < len(route) or not steps:
        if not (found := _STEP.match(route, at)):
            raise ValueError(f"{route!r} is not a key path: see character {at + 1}")
        keys = [json.loads(found["quoted"])] if found["quoted"] else found["keys"].split("|")
        wanted = tuple(map(plain, found["wanted"].split("|"))) if found["key"] else ()
        steps.append(
            Step(
                keys[0],
                tuple(map(plain, keys)) * (found["keys"] != "*"),
                bool(found["optional"]),
                plain(found["key"] or ""),
                wanted,
            )
        )
        at = found.end()
    return tuple(steps)


@lru_cache(maxsize=2048)
def shapes_of(route: str) -> frozenset[tuple[str, ...]]:
    """Each run of plain keys that the route may take."""
    choices = (
        [*((key,) for key in step.keys or "*"), *[()] * step.is_optional] for step in parse_route(route)
    )
    return frozenset(sum(keys, ()) for keys in product(*choices))


def route_to(key: str, above: str = "") -> str:
    if re.search(r'[.\[\]?"|*]|^$', key):
        return f"{above}[{json.dumps(key, ensure_ascii=False)}]"
    return f"{above}.{key}" if above else key


def keys_of(node: dict[str, Any]) -> dict[str, list[str]]:
    """An object's keys, by their plain form."""
    return _by_plain(tuple(node)) if len(node) < _LONGEST_KEY else _by_plain.__wrapped__(node)


@lru_cache(maxsize=4096)
def _by_plain(keys: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key in keys:
        found.setdefault(plain(key), []).append(key)
    return found


def follow(record: dict[str, Any], route: str) -> list[Place]:
    """The places that the record has on the route, empty ones too."""
    places: list[Place] = [((), record)]
    for step in parse_route(route):
        if not (places := _next(places, step) or (places if step.is_optional else [])):
            break
    return places


def dead_end(record: dict[str, Any], route: str, spellings: Mapping[str, str]) -> Steps:
    """Where the record leaves the route: at an empty value, or at a key or an item that could be added."""
    places: list[Place] = [((), record)]
    for step in parse_route(route):
        if (further := _next(places, step)) or step.is_optional:
            places = further or places
            continue
        for steps, node in _next(places, step._replace(wanted=())):
            return (*steps, len(node)) if isinstance(node, list) and node else steps
        for steps, node in items(places):
            if isinstance(node, dict) and step.keys:
                return (*steps, next((spellings[key] for key in step.keys if key in spellings), step.written))
        break
    return places[0][0]


def items(places: Iterable[Place]) -> list[Place]:
    """With each list's items in place of the list."""
    found = []
    for steps, node in places:
        if isinstance(node, list):
            found += [((*steps, at), item) for at, item in enumerate(node)]
        else:
            found.append((steps, node))
    return found


def _next(places: list[Place], step: Step) -> list[Place]:
    found = []
    for steps, node in items(places):
        if not isinstance(node, dict):
            continue
        if not step.keys:
            found += [((*steps, key), value) for key, value in node.items() if not key.startswith("@")]
            continue
        own = keys_of(node)
        for name in step.keys:
            if name in own:
                found += [((*steps, key), node[key]) for key in own[name]]
    return [each for each in items(found) if holds(each[1], step.key, step.wanted)] if step.wanted else found


def holds(node: Any, key: str, wanted: tuple[str, ...]) -> bool:
    """Whether one of the `wanted` stands under the object's key. All are in their plain form."""
    for name in keys_of(node).get(key, ()) if isinstance(node, dict) else ():
        value = node[name]
        texts = [value] if isinstance(value, str) else (leaf for _, leaf in leaves(value))
        if any(isinstance(text, str) and plain(text) in wanted for text in texts):
            return True
    return False
