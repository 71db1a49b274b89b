"""Where values stand in JSON text, even if some of them are broken."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from reviewfleet.records.formats.faults import MAX_FAULTS
from reviewfleet.records.formats.splicing import indent_at
from reviewfleet.records.formats.written import Escapes, Written
from reviewfleet.records.marks import distinct_keys
from reviewfleet.records.paths import Steps
from reviewfleet.records.values import DECODER

ESCAPES = Escapes(
    re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\."),
    lambda escape: json.loads(f'"{escape}"'),
)
COMMENT = r"(?://|#|```)[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)"  # Not JSON, but what follows it can be found.
_SCANNER = json.JSONDecoder()
_GAP = re.compile(rf"(?:[ \t\r\n,:]++|{COMMENT})*+")
_STRUCTURE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{},]')
_ENVELOPE_DEPTH = 5


class _Member(NamedTuple):
    key_start: int
    key_end: int
    start: int
    end: int


class Positions:
    """Each container is scanned once, and only if asked for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._members: dict[int, dict[str | int, _Member]] = {}
        self._ends: dict[int, int] = {}  # Of the containers that were scanned.
        self._broken = 0

    def find(self, at: int, steps: Steps) -> int | None:
        for step in steps:
            member = self.members(at).get(step)
            if member is None:
                return None
            at = member.start
        return at

    def written(self, at: int, steps: Steps) -> Written:
        """The value at `steps`, or the last on the way to it. A list or an object is only its opening."""
        end = at + 1
        for step in steps:
            if (member := self.members(at).get(step)) is None:
                break
            at, end = member.start, member.end
        if self.text[at] == '"':
            return Written(at + 1, end - 1, ESCAPES)
        return Written(at, at + 1 if self.text[at] in "[{" else end)

    def members(self, at: int, depth: int = 0) -> dict[str | int, _Member]:
        if at not in self._members:
            found = list(self._scan(at, depth)) if self.text[at] in "[{" else []
            keys: Sequence[str | int] = (
                distinct_keys([key for key, _ in found]) if self.text[at] == "{" else range(len(found))
            )
            self._members[at] = {key: member for key, (_, member) in zip(keys, found, strict=True)}
        return self._members[at]

    def outline(self, at: int, is_item: bool = False) -> Any:
        """The value, with an empty object for each broken item of a list. Raises ValueError if a key is broken."""
        try:
            return DECODER.raw_decode(self.text, at)[0]
        except (ValueError, RecursionError):
            if is_item:
                return {}
        members = self.members(at)
        if self.text[at] == "[":
            return [self.outline(member.start, is_item=True) for member in members.values()]
        return {key: self.outline(member.start) for key, member in members.items()}

    def end(self, at: int) -> int:
        """Of an object or a list that may hold broken values."""
        self.members(at)
        return self._ends[at]

    def _scan(self, opening: int, depth: int) -> Iterator[tuple[str, _Member]]:
        text, keyed, at = self.text, self.text[opening] == "{", self._skip(opening + 1)
        while text[at : at + 1] not in "]}":  # The end of the text closes everything.
            key, key_end = _SCANNER.raw_decode(text, at) if keyed else ("", at)
            start = self._skip(key_end)
            if not isinstance(key, str) or start == len(text):
                raise ValueError(key)
            try:
                end = _SCANNER.raw_decode(text, start)[1]
            except (ValueError, RecursionError):
                if keyed and text[start] in "[{" and depth < _ENVELOPE_DEPTH:
                    self.members(start, depth + 1)
                    end = self._ends[start]
                else:
                    self._broken += 1
                    end = broken_end(text, start) if self._broken <= MAX_FAULTS else len(text)
            yield key, _Member(at, key_end, start, end)
            at = self._skip(end)
        self._ends[opening] = min(at + 1, len(text))

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        return gap.end() if gap else at


def broken_end(text: str, start: int) -> int:
    """Where a broken item ends, as its brackets or its indentation show. If neither does, at the text's end."""
    limit, indent = len(text), indent_at(text, start)
    if indent is not None and text[start] == "{":
        # A stray quote can hide brackets, but the next item still starts a line, as this one does.
        shallower = rf"|[ \t]{{0,{len(indent) - 1}}}\]" if indent else r"|\]"
        unclosed = rf"|(?=,[ \t\r]*\n{indent}\{{)" if indent else ""
        ending = re.compile(rf"\}}(?=,?[ \t\r]*\n(?:{indent}\{{{shallower})){unclosed}")
        following = ending.search(text, start)
        limit = following.end() if following else limit
    expected: list[str] = []
    for token in _STRUCTURE.finditer(text, start):
        if token.start() >= limit and indent:
            break
        if token[0] in ("[", "{"):
            expected.append("]" if token[0] == "[" else "}")
        elif token[0] in (",", "]", "}") and not expected:
            return token.start()
        elif token[0] in ("]", "}"):
            if expected.pop() != token[0]:
                break
            if not expected:
                return token.end()
    return limit
