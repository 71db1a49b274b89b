"""Rate limits that the whole fleet shares, one for each account."""

from collections.abc import Sequence

from reviewfleet.store.connection import Connection


class Rates:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def take(
        self, account: str, per_second: tuple[float, float], owed: int, calls: Sequence[int], late: float = 0
    ) -> tuple[int, float, int]:
        granted, wait, epoch = self._connection.script("rate_take", account, *per_second, owed, late, *calls)
        return int(granted), float(wait), int(epoch)

    def refused(self, account: str, epoch: int, seconds: float) -> None:
        self._connection.script("rate_refused", account, epoch, seconds)
