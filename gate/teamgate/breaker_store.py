"""Breakers in Redis: one JSON value each, changed by compare-and-set, on Redis's clock.

pybreaker's own Redis storage is not atomic, trusts each host's clock, and reads as closed when Redis is down.
"""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from teamgate.circuit import Circuit

Result = TypeVar("Result")

RETENTION = 90 * 86_400  # From the last change. An operator's hold never expires.
MAX_RACES = 1_000

_READ = "return {redis.call('TIME'), redis.call('MGET', unpack(KEYS))}"
_SWAP = """
local old, new, name, held, retention = unpack(ARGV)
if (redis.call('GET', KEYS[1]) or '') ~= old then return 0 end
redis.call('DEL', KEYS[1])  -- once it has written, a script may go on though Redis is full
if held == '1' then redis.call('SET', KEYS[1], new) else redis.call('SET', KEYS[1], new, 'EX', retention) end
redis.call('SADD', KEYS[2], name)
return 1
"""
_LIST = """
local names = {}
for _, name in ipairs(redis.call('SMEMBERS', KEYS[1])) do
  if redis.call('EXISTS', ARGV[1] .. name) == 1 then names[#names + 1] = name else redis.call('SREM', KEYS[1], name) end
end
return names
"""


class BreakerStore:
    def __init__(self, client: Any, prefix: str) -> None:
        self._index = f"{prefix}:breakers"
        self._prefix = f"{prefix}:breaker:"
        self._read, self._swap, self._list = map(client.register_script, (_READ, _SWAP, _LIST))
        self.last_seen: dict[str, Circuit] = {}
        self.last_time = 0.0
        self._parsed: dict[str, Any] = {}

    def names(self) -> list[str]:
        names = self._list([self._index], [self._prefix])
        return sorted(name.decode() if isinstance(name, bytes) else name for name in names)

    def read(self, names: Sequence[str]) -> tuple[float, list[Circuit]]:
        """Redis's time, and each breaker. One that was never stored is closed."""
        now, stored = self._fetch(names)
        return now, [self._parse(name, text) for name, text in zip(names, stored, strict=True)]

    def change(self, name: str, step: Callable[[Circuit, float], tuple[Circuit, Result]]) -> Result:
        """Apply `step` to the breaker as it is now, again if somebody else changed it meanwhile."""
        for _ in range(MAX_RACES):
            now, (stored,) = self._fetch([name])
            before = self._parse(name, stored)
            after, result = step(before, now)
            if after is before and stored:
                return result
            text = after.model_dump_json()
            if self._swap(
                [self._prefix + name, self._index], [stored or "", text, name, int(after.held), RETENTION]
            ):
                self._parse(name, text)
                return result
        raise RuntimeError(f"breaker {name} changed under {MAX_RACES} updates in a row")

    def is_stored(self, name: str) -> bool:
        """Whether it was in Redis when last read."""
        return bool(self._parsed[name][0])

    def _fetch(self, names: Sequence[str]) -> tuple[float, list[Any]]:
        (seconds, microseconds), stored = self._read([self._prefix + name for name in names])
        now = self.last_time = int(seconds) + int(microseconds) / 1e6
        return now, stored

    def _parse(self, name: str, stored: Any) -> Circuit:
        known: tuple[Any, Circuit] | None = self._parsed.get(name)
        if known is None or known[0] != stored:
            known = self._parsed[name] = stored, Circuit.model_validate_json(stored) if stored else Circuit()
        self.last_seen[name] = known[1]
        return known[1]


class LocalStore(BreakerStore):
    """For a program that runs alone, with no Redis."""

    def __init__(self) -> None:
        self.last_seen, self.last_time = {}, 0.0
        self._circuits: dict[str, Circuit] = {}
        self._changing = threading.RLock()

    def names(self) -> list[str]:
        return sorted(self._circuits)

    def read(self, names: Sequence[str]) -> tuple[float, list[Circuit]]:
        with self._changing:
            self.last_time = time.time()
            self.last_seen |= {name: self._circuits.get(name) or Circuit() for name in names}
            return self.last_time, [self.last_seen[name] for name in names]

    def change(self, name: str, step: Callable[[Circuit, float], tuple[Circuit, Result]]) -> Result:
        with self._changing:
            now, (before,) = self.read([name])
            after, result = step(before, now)
            self.last_seen[name] = self._circuits[name] = after
            return result

    def is_stored(self, name: str) -> bool:
        return name in self._circuits
