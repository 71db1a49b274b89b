"""Write new values into JSON text, in the style of their neighbours."""

import json
import re
from functools import cached_property
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.json.positions import ESCAPES, Positions
from reviewfleet.records.formats.splicing import Original, assignments, cuts, indent_at, removals, respelled
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import Splice
from reviewfleet.records.values import DECODER

_WIDE_ESCAPE = re.compile(r"(?<!\\)\\u(?!00[0-7])")


class JsonEditor:
    def __init__(self, original: Original, positions: Positions) -> None:
        self._original = original
        self._text = original.text
        self._positions = positions
        self._splices: list[Splice] = []
        self._added: dict[int, dict[str | int, Any]] = {}

    def put(self, record: int, steps: Steps, value: Any) -> None:
        """Set the value at `steps` from the record that starts at offset `record`."""
        at = self._positions.find(record, steps)
        if at is None:
            self._add(self._positions.find(record, steps[:-1]), steps[-1], value)
            return
        old, end = DECODER.raw_decode(self._text, at)
        for below, new in assignments((), old, value):
            if below:
                self.put(at, below, new)
            elif gone := removals(old, new):
                members = self._positions.members(at).values()
                self._splices += cuts([(each.key_start, each.end) for each in members], gone)
            else:
                self._splices.append((at, end, self._written(new, at, end)))

    def result(self) -> bytes:
        additions = [self._addition(parent, added) for parent, added in self._added.items()]
        return self._original.spliced([*self._splices, *additions])

    def _add(self, parent: int | None, step: str | int, value: Any) -> None:
        if parent is None or self._text[parent] != ("{" if isinstance(step, str) else "["):
            raise InputError("the record has no such field")
        added = self._added.setdefault(parent, {})
        if step in added:
            raise InputError("two changes are to the same value")
        if isinstance(step, int) and step != len(self._positions.members(parent)) + len(added):
            raise InputError("the record has no such field")
        added[step] = value

    def _addition(self, parent: int, added: dict[str | int, Any]) -> Splice:
        text, members = self._text, list(self._positions.members(parent).values())
        at, colon, comma = parent + 1, ": ", ", "
        if members:
            last = members[-1]
            at, colon = last.end, text[last.key_end : last.start]
            if len(members) > 1:
                comma = text[members[-2].end : last.key_start]
            elif indent_at(text, last.key_start) is not None:
                comma = "," + text[parent + 1 : last.key_start]
            elif colon == ":":
                comma = ","
        items = [
            (self._written(step, at, at) + colon if isinstance(step, str) else "")
            + self._written(value, at, at)
            for step, value in added.items()
        ]
        return at, at, (comma if members else "") + comma.join(items)

    def _written(self, value: Any, start: int, end: int) -> str:
        old = self._text[start:end]
        escape = self._escapes_all or (old.isascii() and bool(_WIDE_ESCAPE.search(old)))
        escape = escape or not self._original.holds(json.dumps(value, ensure_ascii=False))
        if isinstance(value, str):
            spelling = {"/": "\\/"} if self._escapes_slashes else {}
            spelling |= {json.loads(f'"{found}"'): found for found in ESCAPES.pattern.findall(old)}
            for char in set(value) - spelling.keys():
                spelling[char] = json.dumps(char, ensure_ascii=escape)[1:-1]
            inside = old[1:-1] if old.startswith('"') else ""
            return '"' + respelled(inside, ESCAPES, value, spelling.__getitem__) + '"'
        members = list(self._positions.members(start).values()) if old else []
        inner = indent_at(self._text, members[0].key_start) if members else None
        outer = indent_at(self._text, end - 1) if members else None
        if inner is None or outer is None:
            return json.dumps(value, ensure_ascii=escape)
        lines = json.dumps(value, ensure_ascii=escape, indent=inner.removeprefix(outer))
        return lines.replace("\n", self._original.newline + outer)

    @cached_property
    def _escapes_all(self) -> bool:
        return self._text.isascii() and bool(_WIDE_ESCAPE.search(self._text))

    @cached_property
    def _escapes_slashes(self) -> bool:
        return 0 < self._text.count("\\/") == self._text.count("/")
