"""A job's finished steps. A job that moves to another worker replays them, and is not billed again.

A step is stored under a digest of what it was about, such as a call's prompt. So a critic's answer
by id is replayed only to the very candidates that it judged, whatever an upgrade has changed.
"""

import json
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from typing import Any

from reviewfleet.models.calls import Completion
from reviewfleet.records.digests import digest

Write = Callable[[str, str, bool], Awaitable[None]]

FORMAT_1 = "1"  # It stood where the digest stands now, and says nothing of what a step was about.


class Journal:
    def __init__(self, stored: Mapping[str, str], write: Write, *, judges: Collection[str]) -> None:
        """`judges` are the agents that answer by id. What they said in format 1 can't be trusted."""
        doubtful = tuple(f"{FORMAT_1}:{name}/" for name in judges)
        self._steps = {key: value for key, value in stored.items() if not key.startswith(doubtful)}
        self._write = write

    def recall(self, step: str, about: object = None) -> Any:
        stored = self._steps.get(_key(step, about)) or self._steps.get(f"{FORMAT_1}:{step}")
        return json.loads(stored) if stored else None

    async def keep(self, step: str, about: object, value: Any) -> None:
        key, is_call = _key(step, about), isinstance(value, Completion)
        await self._write(
            key, value.model_dump_json(exclude_defaults=True) if is_call else json.dumps(value), is_call
        )
        self._steps[key] = ""  # Only its name is needed from here on.

    def steps_of(self, turns: Iterable[str]) -> list[str]:
        prefixes = tuple(turns)
        return [key for key in self._steps if key.partition(":")[2].startswith(prefixes)]


def _key(step: str, about: object) -> str:
    return f"{digest(about, length=12)}:{step}"
