"""The standards whose mappings are declared, and which of them a record follows."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from reviewfleet.records.concepts.described import Mapping
from reviewfleet.records.concepts.routes import follow, holds, keys_of, plain, shapes_of


@dataclass(frozen=True)
class Dialect:
    id: str = ""
    name: str = ""  # Of the standard, which may have several dialects.
    title: str = "no known standard"
    concepts: Mapping = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    styles: dict[str, str] = field(default_factory=dict)
    types: tuple[str, ...] = ()
    signs: tuple[tuple[str, ...], ...] = ()

    def fits(self, record: dict[str, Any]) -> bool:
        if self.types and not holds(record, "type", self.types):
            return False
        return any(all(_has(record, route) for route in sign) for sign in self.signs)


_KEY, _LOCAL = re.compile(r"[^.|?]+"), re.compile(r".*[:#/](?=.)")
UNKNOWN = Dialect()
PART = "part"  # It describes no dataset, and so has no concepts.


def _has(record: dict[str, Any], route: str) -> bool:
    """Spelt as the standard spells it, since `access_level` or `type` is any program's key."""
    keys = _KEY.findall(route)
    return any(
        all(_LOCAL.sub("", step) in keys for step in steps if isinstance(step, str))
        for steps, _ in follow(record, route)
    )


@cache
def dialects() -> dict[str, Dialect]:
    declared = tomllib.loads((files(__package__) / "dialects.toml").read_text("utf-8"))
    return {key: _dialect(key, declared) for key in declared}


def _dialect(key: str, declared: dict[str, Any]) -> Dialect:
    given = declared[key]
    concepts = given["concepts"]
    concepts = declared[concepts]["concepts"] if isinstance(concepts, str) else concepts
    return Dialect(
        key,
        given.get("name", key),
        given["title"],
        {concept: routes.split() for concept, routes in concepts.items()},
        tuple(given.get("needs", "").split()),
        tuple(given.get("extras", "").split()),
        given.get("styles", {}),
        tuple(map(plain, given.get("types", "").split())),
        tuple(tuple(sign.split()) for sign in given["signs"]),
    )


def dialect_of(record: dict[str, Any]) -> Dialect:
    keys = frozenset(keys_of(record).keys() & _first_keys())
    return next((each for each in _possible(keys) if each.fits(record)), UNKNOWN)


@cache
def _first_keys() -> set[str]:
    routes = (route for each in dialects().values() for sign in each.signs for route in sign)
    return {shape[0] for route in routes for shape in shapes_of(route)}


@lru_cache(maxsize=1024)
def _possible(keys: frozenset[str]) -> list[Dialect]:
    """Going by a record's own keys alone, which rules out nearly all."""
    return [
        each
        for each in dialects().values()
        if any(
            all(any(shape[0] in keys for shape in shapes_of(route)) for route in sign) for sign in each.signs
        )
    ]
