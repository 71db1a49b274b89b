"""What all who fetch have in common. A fleet keeps it in Redis, and `check` in its own process and a file."""

from collections.abc import Sequence
from typing import Protocol

from teamgate.breakers import SharedBreakers


class Commons(Protocol):
    breakers: SharedBreakers

    async def take_turn(self, name: str, per_second: float) -> float:
        """0 if a request may go now, or else the seconds to wait."""

    async def pause(self, name: str, seconds: float) -> None: ...

    async def recall(self, keys: Sequence[str]) -> list[str | None]: ...

    async def keep(self, key: str, text: str, seconds: float) -> None: ...
