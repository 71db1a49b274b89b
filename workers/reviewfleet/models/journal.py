"""A job's finished steps. A job that moves to another worker replays them, and is not billed again."""

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from reviewfleet.calls import Completion

Write = Callable[[str, str, Completion | None], Awaitable[None]]


class Journal:
    def __init__(self, stored: Mapping[str, str], version: int, write: Write) -> None:
        self._steps = dict(stored)
        self._prefix = f"{version}:"
        self._write = write

    async def call(self, step: str, make: Callable[[], Awaitable[Completion]]) -> Completion:
        key = self._prefix + step
        if stored := self._steps.get(key):
            return Completion.model_validate_json(stored)
        completion = await make()
        await self._write(key, completion.model_dump_json(exclude_defaults=True), completion)
        self._steps[key] = ""  # Only its name is needed from here on.
        return completion

    async def value(self, step: str, make: Callable[[], Awaitable[Any]]) -> Any:
        key = self._prefix + step
        if stored := self._steps.get(key):
            return json.loads(stored)
        value = await make()
        await self._write(key, json.dumps(value), None)
        self._steps[key] = ""
        return value

    def has(self, step: str) -> bool:
        return self._prefix + step in self._steps

    def steps_of(self, turns: Iterable[str]) -> list[str]:
        prefixes = tuple(self._prefix + turn for turn in turns)
        return [key for key in self._steps if key.startswith(prefixes)]
