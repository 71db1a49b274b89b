"""The words of a field's keys, and the objects of a record."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from reviewfleet.records.paths import Steps, members

_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
CODE_WORDS = frozenset(["code", "codes", "iso", "alpha", "abbreviation", "id"])


def key_words(key: str) -> tuple[str, ...]:
    return _key_words(key[-100:])


def last_keys(steps: Steps) -> tuple[tuple[str, ...], ...]:
    """The words of a field's parent's key, and of its own."""
    return _last_keys(steps[-4:])


def objects(record: dict[str, Any]) -> Iterator[tuple[Steps, dict[str, Any]]]:
    stack: list[tuple[Steps, Any]] = [((), record)]
    while stack:
        steps, node = stack.pop()
        if isinstance(node, dict):
            yield steps, node
        stack += [((*steps, key), child) for key, child in members(node) if isinstance(child, (dict, list))][
            ::-1
        ]


@lru_cache(maxsize=4096)
def _last_keys(steps: Steps) -> tuple[tuple[str, ...], ...]:
    return ((), (), *(key_words(step) for step in steps if isinstance(step, str)))[-2:]


@lru_cache(maxsize=4096)
def _key_words(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _KEY_WORD.findall(key))
