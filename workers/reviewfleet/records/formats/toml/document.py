"""TOML's values, and where each is written.

tomllib gives no places. So it also parses a copy in which each value is replaced by its offset.
"""

import datetime
import math
import re
import tomllib
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.faults import LineError
from reviewfleet.records.formats.splicing import quotes_of, unescaped
from reviewfleet.records.formats.written import LINE_END, Escapes, Written
from reviewfleet.records.marks import distinct_keys
from reviewfleet.records.paths import Steps, nearest
from reviewfleet.records.text import Splice, one_line_end, replaced
from reviewfleet.records.values import MAX_DEPTH, TOO_DEEP

TOKEN = re.compile(
    r'''#[^\r\n]*|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}|"(?:[^"\\]++|\\.)*+"'''
    r"""|'''[\s\S]*?'{3,5}|'[^']*'|\d{4}-\d\d-\d\d \d[\w:.+-]*|[\w:.+-]+|[^ \t]"""
)
_BASIC = Escapes(
    re.compile(r"\\[ \t]*[\r\n][ \t\r\n]*|\\u.{4}|\\U.{8}|\\x..|\\.|\r\n?"),
    lambda escape: "" if escape[0] == "\\" and escape[1].isspace() else _character(escape),
)
_LITERAL = Escapes(re.compile(r"\r\n?"), unescaped)
_PLACE = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)
_MANY_DOTS = re.compile(rf"^(?:[^.\n]*+\.){{{MAX_DEPTH}}}", re.MULTILINE)
_HEADER = "\0header"  # In the copy, the key of the offset of a table's header.


class TomlDocument:
    """Raises InputError."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            try:
                value, keys = _parsed(text), {}
            except LineError:
                keys = _overridden_keys(text)
                value = _parsed(replaced(text, sorted(keys.values())))
            self._offsets = _parsed(_with_offsets(text, keys))
            self.value: dict[str, Any] = self._plain(value, self._offsets)
        except RecursionError:
            raise InputError(TOO_DEEP) from None

    def span(self, steps: Steps) -> tuple[int, int] | None:
        """Where a single value stands, with its quotes."""
        node, found = nearest(self._offsets, steps)
        return self._token(node).span() if found and isinstance(node, int) else None

    def written(self, steps: Steps) -> Written:
        """A table or a list is placed at its header, or else at its first value."""
        node = nearest(self._offsets, steps)[0]
        if not isinstance(node, int):
            start = _first(node) if node is not self._offsets else None
            return (
                self.written(steps[:-1]) if start is None and steps else Written(start or 0, (start or 0) + 1)
            )
        start, end = self._token(node).span()
        if self.text[start] not in "\"'":
            return Written(start, end)
        size = len(quotes_of(self.text[start:end]))
        skipped = LINE_END.match(self.text, start + size)
        escapes = _BASIC if self.text[start] == '"' else _LITERAL
        return Written(skipped.end() if skipped else start + size, end - size, escapes)

    def _token(self, start: int) -> re.Match[str]:
        token = TOKEN.match(self.text, start)
        assert token  # The offset came from the same pattern.
        return token

    def _plain(self, value: Any, offsets: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._plain(item, offsets[key]) for key, item in value.items()}
        if isinstance(value, list):
            return [self._plain(item, offset) for item, offset in zip(value, offsets, strict=True)]
        return self._token(offsets)[0] if _stays_as_typed(value) else value


def value_of(raw: str) -> Any:
    """What a document would hold for one written value, or None if it is not one."""
    try:
        (value,) = _parsed(f"value = {raw}").values()
    except (InputError, ValueError, RecursionError):
        return None
    return raw if _stays_as_typed(value) else value


def _stays_as_typed(value: Any) -> bool:
    return isinstance(value, datetime.date | datetime.time) or (type(value) is float and math.isinf(value))


def _character(escape: str) -> str:
    """TOML 1.1, which newer versions of tomllib read, adds two escapes."""
    return "\x1b" if escape == "\\e" else unescaped(escape.replace("\\x", "\\u00"))


def _parsed(text: str) -> dict[str, Any]:
    text = one_line_end(text)
    _refuse_deep_keys(text)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        if not (place := _PLACE.fullmatch(str(error))):
            raise InputError("a number has too many digits") from None
        cause = place[1][0].lower() + place[1][1:200]
        cause = {
            "invalid value": "invalid value (text needs quotes around it)",
            "cannot overwrite a value": "this key is given twice",
            "illegal character '\\n'": "a quote is never closed (text of several lines needs three quotes)",
        }.get(cause, cause)
        where = f"column {place[3]}" if place[3] else "its end"
        line = int(place[2] or text.rstrip().count("\n") + 1)
        fault = text.split("\n", line)[line - 1][int(place[3] or 1) - 1 :]
        if fault.startswith("```"):
            cause = "remove the Markdown code fence (```)"
        elif fault.startswith("\xa0"):
            cause = "replace the no-break space with a plain one"
        elif "" < fault[:1] < " " and fault[0] != "\t":
            cause = f"remove the control character U+{ord(fault[0]):04X}"
        raise LineError(line, f"not valid TOML at {where}: {cause}") from None


def _refuse_deep_keys(text: str) -> None:
    """tomllib's time and memory grow with the square of a dotted key's length."""
    if not _MANY_DOTS.search(text):
        return
    dots = 0
    for token in TOKEN.finditer(text):
        if token[0] in ("=", ",", "[", "]", "\n"):
            dots = 0
        elif token[0][0] not in "#\"'" and (dots := dots + token[0].count(".")) > MAX_DEPTH:
            raise LineError(text.count("\n", 0, token.start()) + 1, TOO_DEEP)
        elif token[0] in ("'", '"', "\\"):  # An unclosed quote or a stray backslash stops tomllib too.
            return


def _overridden_keys(text: str) -> dict[int, Splice]:
    """By offset, a new name for each key that a later line of its table gives again."""
    tables: list[list[re.Match[str]]] = [[]]
    depth, line = 0, list[re.Match[str]]()
    for token in TOKEN.finditer(text):
        if token[0] in "\r\n" and not depth:
            line = []
            continue
        if token[0] == "[" and not line:
            tables.append([])
        elif token[0] == "=" and len(line) == 1:
            tables[-1].append(line[0])
        depth += (token[0] in "[{") - (token[0] in "]}")
        line.append(token)
    renamed = {}
    for keys in tables:
        names = [key[0].strip("\"'") for key in keys]
        for key, name, distinct in zip(keys, names, distinct_keys(names), strict=True):
            if distinct != name:
                quote, is_bare = key[0][0], key[0] == name
                path, dot, last = distinct.rpartition(".")
                written = f'{path}{dot}"{last}"' if is_bare else quote + distinct + quote
                renamed[key.start()] = *key.span(), written
    return renamed


def _with_offsets(text: str, keys: dict[int, Splice]) -> str:
    """`text` is valid TOML, once those `keys` are renamed."""
    brackets: list[str] = []
    pieces, previous, header = [], "", None
    for token in TOKEN.finditer(text + "\n"):
        piece = raw = token[0]
        is_value = previous == "=" or brackets[-1:] == ["["]
        if raw[0] == "#":
            continue
        if token.start() in keys:
            piece = keys[token.start()][2]
        elif raw in "\r\n":
            piece = "\n" if header is None else f'\n"\\u0000header" = {header}\n'
            header = None
        elif raw in "[{" and is_value:
            brackets.append(raw)
        elif raw in "]}" and brackets:
            brackets.pop()
        elif raw == "[" and header is None:
            header = token.start()
        elif is_value and raw != ",":
            piece = str(token.start())
        pieces.append(piece)
        previous = raw
    return "".join(pieces)


def _first(node: Any) -> int | None:
    if isinstance(node, int):
        return node
    if isinstance(node, dict) and _HEADER in node:
        return _first(node[_HEADER])
    starts = map(_first, node.values() if isinstance(node, dict) else node)
    return next((start for start in starts if start is not None), None)
