"""New values as lines of block YAML, indented as the file's own are."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

# A key with nothing after it, and how much further in the next line is.
_OPENING = r"(?<![^\r\n])( *)[^\s#-][^\r\n:]*:[ \t]*[\r\n]+\1"
_UNDER_KEY = re.compile(_OPENING + r"( +)[^\s#-]")
_DASH_UNDER_KEY = re.compile(_OPENING + r"( *)- ")
_FLOW_LIST = re.compile(r": +\[[^\]]")


class Layout(NamedTuple):
    unit: str
    dash: str | None  # Before the dashes of a list under a key. None if the file's lists are all in brackets.


def layout_of(text: str) -> Layout:
    nested, listed = _UNDER_KEY.search(text), _DASH_UNDER_KEY.search(text)
    unit = nested[2] if nested else "  "
    return Layout(unit, listed[2] if listed else None if _FLOW_LIST.search(text) else unit)


class Blocks(NamedTuple):
    layout: Layout
    inline: Callable[[Any], str]  # As it would be written between brackets.
    scalar: Callable[[Any], str]
    holds: Callable[[str], bool]
    takes_literals: bool

    def lines(self, value: dict[Any, Any] | list[Any]) -> Iterator[str]:
        if isinstance(value, list):
            for item in value:
                first, *rest = self.lines(item) if item and isinstance(item, dict) else [self.scalar(item)]
                yield f"- {first}"
                yield from (line and f"  {line}" for line in rest)
            return
        for key, item in value.items():
            indent = self.layout.dash if isinstance(item, list) else self.layout.unit
            if item and isinstance(item, dict | list) and indent is not None:
                yield f"{self.inline(key)}:"
                yield from (line and indent + line for line in self.lines(item))
            elif self._is_literal(item):
                yield f"{self.inline(key)}: |-"
                yield from (line and self.layout.unit + line for line in item.split("\n"))
            else:
                yield f"{self.inline(key)}: {self.scalar(item)}"

    def _is_literal(self, value: Any) -> bool:
        if not (self.takes_literals and isinstance(value, str) and "\n" in value and value == value.strip()):
            return False
        return value.replace("\n", "").isprintable() and self.holds(value)
