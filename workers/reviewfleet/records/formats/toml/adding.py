"""New keys and items in TOML, laid out like those beside them."""

import json
import re
import tomllib
from dataclasses import dataclass
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.splicing import Original, escaped, indent_at
from reviewfleet.records.formats.toml.document import TOKEN
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import Splice

_BARE = re.compile(r"[A-Za-z0-9_-]+")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_AFTER_ITEM = re.compile(r"[ \t]*(,?)[ \t]*(?:#[^\r\n]*)?(?=[\r\n])")


@dataclass
class _End:
    """Where a table or an array can go on."""

    at: int
    last: int | None = None  # Where its last member starts.
    keys: Steps = ()  # Of a table that only dotted keys define.
    is_inline: bool = False


class TomlAdder:
    """`text` is valid TOML, or would be but for repeated keys."""

    def __init__(self, file: Original, text: str) -> None:
        self._file, self._text = file, text
        self._tokens = [each for each in TOKEN.finditer(text) if each[0][0] not in "#\r\n"]
        self._next = 0
        self._ends: dict[Steps, _End] = {}
        self._sections: dict[Steps, int] = {}  # Where the last table at or below a path ends.
        self._counts: dict[Steps, int] = {}  # Of each array of tables.
        self._added: dict[Steps, dict[str | int, Any]] = {}
        self._equals = " = "
        self._scan()
        quotes = [each[0][0] for each in self._tokens]
        self._is_literal = quotes.count("'") > quotes.count('"')

    def add(self, steps: Steps, value: Any) -> None:
        if steps[:-1] in self._counts and not isinstance(value, dict):
            raise InputError("this list holds only tables")
        self.written(value)  # What TOML can't hold is refused now, with its change.
        self._added.setdefault(steps[:-1], {})[steps[-1]] = value

    def splices(self) -> list[Splice]:
        """New tables come last, innermost first, since a key after a header belongs to it."""
        order = sorted(self._added, key=lambda steps: (steps not in self._ends, -len(steps)))
        return [each for steps in order for each in self._addition(steps, self._added[steps])]

    def written(self, value: Any, *, is_inline: bool = True) -> str:
        if isinstance(value, list):
            return "[" + ", ".join(map(self.written, value)) + "]"
        if isinstance(value, dict):
            return "{ " + ", ".join(self._pair((key,), item) for key, item in value.items()) + " }"
        if value is None:
            raise InputError("TOML has no null")
        if not isinstance(value, str):
            return json.dumps(value)
        if self._is_literal and "'" not in value and value.isprintable() and self._file.holds(value):
            return f"'{value}'"
        quotes = '"""' if "\n" in value and not is_inline else '"'
        opening = quotes + self._file.newline * (quotes != '"')
        return opening + "".join(escaped(self._file, quotes, char) for char in value) + quotes

    def _addition(self, steps: Steps, added: dict[str | int, Any]) -> list[Splice]:
        newline = self._file.newline
        if (end := self._ends.get(steps)) is None and steps:
            name = self._key(tuple(step for step in steps if isinstance(step, str)))
            header, tables = (
                (f"[[{name}]]", [*added.values()]) if steps in self._counts else (f"[{name}]", [added])
            )
            lines = [line for table in tables for line in ("", header, *self._lines((), table))]
            at = self._line_end(self._sections[steps])
            return [(at, at, "".join(newline + line for line in lines))]
        if end is None:  # No key stands above the first header.
            at = self._tokens[0].start() if self._tokens else len(self._text)
            return [(at, at, "".join(line + newline for line in self._lines((), added)))]
        indent = None if end.last is None else indent_at(self._text, end.last)
        if not end.is_inline:
            at = self._line_end(end.at)
            return [
                (at, at, "".join(newline + (indent or "") + line for line in self._lines(end.keys, added)))
            ]
        items = [
            self.written(value) if isinstance(step, int) else self._pair((*end.keys, step), value)
            for step, value in added.items()
        ]
        if indent is not None and (after := _AFTER_ITEM.match(self._text, end.at)):
            lines_below = ",".join(newline + indent + item for item in items) + after[1]
            return [(end.at, end.at, "" if after[1] else ","), (after.end(), after.end(), lines_below)]
        return [(end.at, end.at, ("" if end.last is None else ", ") + ", ".join(items))]

    def _lines(self, keys: Steps, table: dict[Any, Any]) -> list[str]:
        return [self._pair((*keys, key), value, is_inline=False) for key, value in table.items()]

    def _pair(self, keys: Steps, value: Any, *, is_inline: bool = True) -> str:
        return self._key(keys) + self._equals + self.written(value, is_inline=is_inline)

    def _key(self, keys: Steps) -> str:
        return ".".join(key if _BARE.fullmatch(key) else self.written(key) for key in map(str, keys))

    def _line_end(self, at: int) -> int:
        rest = _REST_OF_LINE.match(self._text, at)
        return rest.end() if rest else at

    def _scan(self) -> None:
        table: Steps = ()
        while self._next < len(self._tokens):
            if self._accept("["):
                table = self._header()
            else:
                self._member(table, is_inline=False)
            for depth in range(1, len(table) + 1):
                self._sections[table[:depth]] = self._passed

    def _header(self) -> Steps:
        start, is_array = self._tokens[self._next - 1].start(), self._accept("[")
        *above, last = self._keys("]")
        self._next += is_array
        table: Steps = ()
        for key in above:
            table = (*table, key)
            table += (self._counts[table] - 1,) if table in self._counts else ()
        table = (*table, last)
        if is_array:
            self._counts[table] = self._counts.get(table, 0) + 1
            table = (*table, self._counts[table] - 1)
        self._ends[table] = _End(self._passed, start)
        return table

    def _member(self, table: Steps, *, is_inline: bool) -> None:
        start, keys = self._tokens[self._next].start(), self._keys("=")
        self._equals = " = " if self._text[self._passed] in " \t" else "="
        self._value((*table, *keys))
        for depth in range(len(keys)):
            self._ends[*table, *keys[:depth]] = _End(self._passed, start, keys[:depth], is_inline)

    def _value(self, steps: Steps) -> None:
        opening = self._tokens[self._next][0]
        self._next += 1
        if opening not in ("[", "{"):
            return
        self._ends[steps], count = _End(self._passed, is_inline=True), 0
        while not self._accept("]" if opening == "[" else "}"):
            if opening == "{":
                self._member(steps, is_inline=True)
            else:
                start = self._tokens[self._next].start()
                self._value((*steps, count))
                self._ends[steps], count = _End(self._passed, start, is_inline=True), count + 1
            self._accept(",")

    def _keys(self, closing: str) -> Steps:
        start = self._tokens[self._next].start()
        while not self._accept(closing):
            self._next += 1
        written = self._text[start : self._passed - 1].strip()
        if _BARE.fullmatch(written):
            return (written,)
        keys, table = [], tomllib.loads(f"{written} = 0")
        while table:
            ((key, table),) = table.items()
            keys.append(key)
        return tuple(keys)

    def _accept(self, mark: str) -> bool:
        is_there = self._tokens[self._next][0] == mark
        self._next += is_there
        return is_there

    @property
    def _passed(self) -> int:
        return self._tokens[self._next - 1].end()
