"""Write new values into JSON text, in the style of their neighbours."""

import json
import re
from functools import cached_property
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.additions import is_blank
from reviewfleet.records.formats.json.positions import ESCAPES, Positions
from reviewfleet.records.formats.splicing import Original, assignments, cuts, indent_at, removals, respelled
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import Splice
from reviewfleet.records.values import DECODER

_WIDE_ESCAPE = re.compile(r"(?<!\\)\\u(?!00[0-7])")
_PREFIXED = re.compile(r"(\w+):\w+")
_PREFIX = re.compile(r'"(\w+)(?:"\s*:|:\w)')  # As it is defined, or used.
_COLON = re.compile(r'"\s*:(\s?)')
_INDENT = re.compile(r"[\r\n]([ \t]+)\S")


class JsonEditor:
    def __init__(self, original: Original, positions: Positions) -> None:
        self._original = original
        self._text = original.text
        self._positions = positions
        self._splices: list[Splice] = []
        self._added: dict[int, dict[str | int, Any]] = {}
        self._indents: dict[
            int, str | None
        ] = {}  # Of the members that are changed, by where their values start.

    def put(self, record: int, steps: Steps, value: Any) -> None:
        """Set the value at `steps` from the record that starts at offset `record`."""
        at = self._positions.find(record, steps)
        if at is None:
            self._add(self._positions.find(record, steps[:-1]), steps[-1], value)
            return
        old, end = DECODER.raw_decode(self._text, at)
        if steps and (parent := self._positions.find(record, steps[:-1])) is not None:
            self._indents[at] = indent_at(self._text, self._positions.members(parent)[steps[-1]].key_start)
        for below, new in assignments((), old, value):
            if below:
                self.put(at, below, new)
            elif gone := removals(old, new):
                members = self._positions.members(at).values()
                self._splices += cuts([(each.key_start, each.end) for each in members], gone)
            elif is_blank(old) and isinstance(new, list | dict):
                self._splices.append((at, end, self._laid_out(new, self._indents.get(at))))
            else:
                self._splices.append((at, end, self._written(new, at, end)))

    def result(self) -> bytes:
        additions = [self._addition(parent, added) for parent, added in self._added.items()]
        return self._original.spliced([*self._splices, *additions])

    def _add(self, parent: int | None, step: str | int, value: Any) -> None:
        if parent is None or self._text[parent] != ("{" if isinstance(step, str) else "["):
            raise InputError("the record has no such field")
        if isinstance(step, str) and not self._is_declared(step):
            raise InputError(f"the file's @context may not define the prefix of {step}; add it by hand")
        added = self._added.setdefault(parent, {})
        if step in added:
            raise InputError("two changes are to the same value")
        if isinstance(step, int) and step != len(self._positions.members(parent)) + len(added):
            raise InputError("the record has no such field")
        added[step] = value

    def _addition(self, parent: int, added: dict[str | int, Any]) -> Splice:
        text, members = self._text, list(self._positions.members(parent).values())
        at, (comma, colon) = parent + 1, self._separators
        indent = indent_at(text, members[-1].key_start) if members else self._indents.get(parent)
        if not members and text[at] in "]}":
            value = added if text[parent] == "{" else list(added.values())
            return at, at, self._laid_out(value, indent)[1:-1]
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
            + (
                self._laid_out(value, indent)
                if isinstance(value, list | dict)
                else self._written(value, at, at)
            )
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

    def _laid_out(self, value: Any, indent: str | None) -> str:
        """A new list or object. It takes several lines if its key starts one, at this `indent`."""
        escape = self._escapes_all or not self._original.holds(json.dumps(value, ensure_ascii=False))
        if indent:
            text = json.dumps(
                value, ensure_ascii=escape, indent=self._unit, separators=(",", self._separators[1])
            )
        else:
            text = json.dumps(value, ensure_ascii=escape, separators=self._separators)
        text = text.replace("/", "\\/") if self._escapes_slashes else text
        return text.replace("\n", self._original.newline + (indent or ""))

    def _is_declared(self, key: str) -> bool:
        """In JSON-LD, a key with a prefix that nothing defines would mean nothing."""
        prefixed = _PREFIXED.fullmatch(key)
        return not prefixed or self._prefixes is None or prefixed[1] in self._prefixes

    @cached_property
    def _prefixes(self) -> set[str] | None:
        return set(_PREFIX.findall(self._text)) if '"@context"' in self._text else None

    @cached_property
    def _separators(self) -> tuple[str, str]:
        first = _COLON.search(self._text)
        return (",", ":") if first and not first[1] else (", ", ": ")

    @cached_property
    def _unit(self) -> str:
        first = _INDENT.search(self._text)
        return first[1] if first else "  "

    @cached_property
    def _escapes_all(self) -> bool:
        return self._text.isascii() and bool(_WIDE_ESCAPE.search(self._text))

    @cached_property
    def _escapes_slashes(self) -> bool:
        return 0 < self._text.count("\\/") == self._text.count("/")
