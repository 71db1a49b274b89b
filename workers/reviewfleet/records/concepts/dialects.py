"""The standards whose mappings are declared, and which of them a record follows."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from reviewfleet.records.concepts.described import Mapping
from reviewfleet.records.concepts.routes import follow, holds, plain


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
    return next((each for each in dialects().values() if each.fits(record)), UNKNOWN)
