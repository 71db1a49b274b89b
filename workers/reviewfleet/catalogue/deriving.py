"""Figures of the index from which rules derive their own look-up tables."""

from collections.abc import Callable
from functools import cached_property
from typing import Self, TypeVar, cast

T = TypeVar("T")


class Deriving:
    def derived(self, derive: Callable[[Self], T]) -> T:
        """What a rule derives from these figures, worked out once."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(T, self._derived[derive])

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}
