"""The keys by which a record shows what JSON can't hold. They are part of its data, so they reach every worker."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from reviewfleet.records.paths import Steps

JOINED = "#joined"  # Beside an element of `#content` that is inside a word: "before", "after" or "both".

_OVERRIDDEN = re.compile(r"(.*) \(overridden(?: \d+)?\)", re.DOTALL)


def distinct_keys(keys: Sequence[str]) -> list[str]:
    """The last of equal keys keeps its name, since most programs read that one. Others become `key (overridden)`."""
    left, taken, tried = Counter(keys), set(keys), Counter[str]()
    distinct = []
    for key in keys:
        left[key] -= 1
        name = key
        while left[key] and name in taken:
            tried[key] += 1
            name = f"{key} (overridden)" if tried[key] == 1 else f"{key} (overridden {tried[key]})"
        taken.add(name)
        distinct.append(name)
    return distinct


def repeated_keys(fields: dict[str, Any]) -> dict[str, list[str]]:
    """Each key that the file gives more than once in this object, with the names of its earlier values."""
    repeated: dict[str, list[str]] = {}
    for name in fields:
        if name.endswith(")") and (key := _OVERRIDDEN.fullmatch(name)) and key[1] in fields:
            repeated.setdefault(key[1], []).append(name)
    return repeated


def is_overridden(step: str | int) -> bool:
    return isinstance(step, str) and bool(_OVERRIDDEN.fullmatch(step))


def cut_ends(record: dict[str, Any], steps: Steps) -> tuple[bool, bool]:
    """Whether the first word of the text at `steps` is only part of one, which a tag cuts; and likewise its last."""
    if "#content" not in steps:
        return False, False
    first = last = False
    for items, at, below in _contents(record, steps):
        if below:  # Inside an element.
            first |= _joined(items, at) in ("before", "both")
            last |= _joined(items, at) in ("after", "both")
        else:
            first |= _joined(items, at - 1) in ("after", "both")
            last |= _joined(items, at + 1) in ("before", "both")
    return first, last


def _contents(node: Any, steps: Steps) -> Iterator[tuple[list[Any], int, bool]]:
    """Each list of mixed content on the way, the item taken there, and whether the way goes on."""
    for depth, step in enumerate(steps):
        if depth and steps[depth - 1] == "#content" and isinstance(step, int):
            yield node, step, depth + 1 < len(steps)
        node = node[step]


def _joined(items: list[Any], at: int) -> object:
    return items[at].get(JOINED) if 0 <= at < len(items) and isinstance(items[at], dict) else None
