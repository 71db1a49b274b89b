"""Siblings repeat their texts and are checked one after another, so work on a text is worth keeping for a while."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_KEPT, _LONGEST = 128, 10_000


def cached_by_text(function: Callable[[str], T]) -> Callable[[str], T]:
    cached = lru_cache(_KEPT)(function)
    return lambda text: cached(text) if len(text) <= _LONGEST else function(text)
