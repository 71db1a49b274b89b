"""Siblings repeat their texts and are checked one after another, so work on a text is worth keeping for a while."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_SHORT, _LONGEST = 400, 10_000


def cached_by_text(function: Callable[[str], T]) -> Callable[[str], T]:
    """Enough is kept for a pack of records. Short texts have their own room, so they push out no long ones."""
    short, long = lru_cache(2048)(function), lru_cache(256)(function)
    return lambda text: (short if len(text) <= _SHORT else long if len(text) <= _LONGEST else function)(text)
