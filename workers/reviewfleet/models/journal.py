"""A unit's finished steps. A unit that moves to another worker replays them, and is not billed again.

A step is stored under a digest of what it was about, such as a call's prompt. So a critic's answer
by id is replayed only to the very candidates that it judged, whatever an upgrade has changed.
"""

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from reviewfleet.models.calls import Completion
from reviewfleet.records.digests import digest

Write = Callable[[str, str, bool], Awaitable[None]]

ANYTHING = "*"  # In the place of a digest: the step is replayed whatever it is about.


class Journal:
    def __init__(self, stored: Mapping[str, str], write: Write) -> None:
        self.used: dict[str, str] = {}  # The steps of this run, replayed or new.
        self._stored = stored
        self._write = write

    def recall(self, step: str, about: object = None) -> Any:
        if not self._stored:
            return None
        key = _key(step, about)
        if stored := self._stored.get(key) or self._stored.get(f"{ANYTHING}:{step}"):
            self.used[key] = stored
        return json.loads(stored) if stored else None

    async def keep(self, step: str, about: object, value: Any) -> None:
        key, is_call = _key(step, about), isinstance(value, Completion)
        self.used[key] = value.model_dump_json(exclude_defaults=True) if is_call else json.dumps(value)
        await self._write(key, self.used[key], is_call)

    def steps_of(self, turns: Iterable[str]) -> list[str]:
        prefixes = tuple(turns)
        return [key for key in (*self._stored, *self.used) if key.partition(":")[2].startswith(prefixes)]


def _key(step: str, about: object) -> str:
    return f"{digest(about, length=12)}:{step}"
