"""Write new values into YAML text, in the style of those they replace."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import yaml
from rapidfuzz.distance import Levenshtein

from reviewfleet.errors import InputError
from reviewfleet.records.formats.splicing import Original, Splice, assignments
from reviewfleet.records.formats.yaml.nodes import Node, documents
from reviewfleet.records.paths import Steps

_RESOLVER: Any = yaml.resolver.Resolver()
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_WORD = re.compile(r"\S+")
_BLOCK = re.compile(r"([|>])[-+0-9]*([^\r\n]*)(?:\s*[\r\n]( *))?")


class YamlEditor:
    """Also makes each change in the nodes' values, against which the new text can be checked."""

    def __init__(self, original: Original) -> None:
        self._original = original
        self._text = original.text
        self._splices: list[Splice] = []
        self._additions: list[tuple[int, Splice]] = []
        self._filled: set[Node] = set()

    def put(self, top: Node, steps: Steps, value: Any) -> None:
        parent, node = top, top
        for count, step in enumerate(steps, 1):
            _refuse_shared(node)
            child = node.children.get(step)
            if child is None:
                if count < len(steps):
                    raise InputError("the record has no such field")
                self._add(node, step, value)
                return
            parent, node = node, child
        for below, new in list(assignments((), node.value, value)):
            if below:
                self.put(node, below, new)
            elif not steps:
                raise InputError("a whole document can't be replaced")
            else:
                _refuse_shared(node)
                self._splices.append(self._replacement(parent, node, new))
                parent.value[steps[-1]] = new

    def result(self, others: Iterable[Splice] = ()) -> bytes:
        # Where nested collections end at one place, the innermost is added to first.
        additions = [splice for _, splice in sorted(self._additions, key=lambda addition: -addition[0])]
        return self._original.spliced([*self._splices, *additions, *others])

    def _add(self, node: Node, step: str | int, value: Any) -> None:
        flow = node.style == "flow"
        if isinstance(node.value, dict) and isinstance(step, str) and step not in node.value:
            entry = f"{self._inline(step, True)}: {self._inline(value, flow)}"
            node.value[step] = value
        elif isinstance(node.value, list) and step == len(node.value):
            entry = ("" if flow else "- ") + self._inline(value, flow)
            node.value.append(value)
        else:
            raise InputError("the record has no such field")
        if flow:
            ends = [child.end for child in node.children.values() if child.start > node.start]
            at = max(ends, default=node.start + 1)
            entry = (", " if ends or node in self._filled else "") + entry
            self._filled.add(node)
        elif self._text[node.end - 1] in "\r\n":  # After a block scalar.
            at, entry = node.end, " " * node.column + entry + self._original.newline
        else:
            at, entry = self._line_end(node.end), self._original.newline + " " * node.column + entry
        self._additions.append((node.start * 2 + node.column, (at, at, entry)))

    def _replacement(self, parent: Node, node: Node, value: Any) -> Splice:
        old, flow = self._text[node.start : node.end], parent.style == "flow"
        body = old.rstrip()
        tail = old[len(body) :]
        if node.style == "block":
            return node.start, node.start + len(body), self._block_collection(parent, node, value)
        if isinstance(value, str) and isinstance(node.value, str):
            for text in self._in_style(node, old, value):
                if self._reads_as(text, value, flow) and (node.style or _same_kind(value, node.value)):
                    return node.start, node.end, text
        text = self._inline(value, flow)
        if block := _BLOCK.match(old):
            text += block[2]  # The comment after the sign.
        if not old and self._text[node.start - 1] != " ":
            text = " " + text
        return node.start, node.end, text + tail

    def _block_collection(self, parent: Node, node: Node, value: Any) -> str:
        if value and isinstance(value, list) and isinstance(node.value, list):
            entries = [f"- {self._inline(item, False)}" for item in value]
        elif value and isinstance(value, dict) and isinstance(node.value, dict):
            entries = [
                f"{self._inline(key, True)}: {self._inline(item, False)}" for key, item in value.items()
            ]
        else:
            return ("  " if node.column == parent.column else "") + self._inline(value, False)
        return (self._original.newline + " " * node.column).join(entries)

    def _in_style(self, node: Node, old: str, value: str) -> Iterator[str]:
        """Ways to write `value` like `old`, closest first. Not all of them read back right."""
        if block := _BLOCK.match(old):
            yield old[: block.end()] + _reworded(old[block.end() :], node.value, value)
            newline, tail = self._original.newline, old[len(old.rstrip()) :]
            lines = value.removesuffix("\n")
            lines = re.sub(r"\n+", r"\g<0>\n", lines) if block[1] == ">" else lines
            if block[3]:
                body = newline.join(line and block[3] + line for line in lines.split("\n"))
                yield block[1] + ("" if value.endswith("\n") else "-") + block[2] + newline + body + tail
        elif node.style == "'":
            yield "'" + _reworded(old[1:-1], node.value, value.replace("'", "''")) + "'"
            yield "'" + value.replace("'", "''") + "'" if "\n" not in value else self._quoted(value)
        elif node.style == '"':
            if "\\" not in old:
                yield '"' + _reworded(old[1:-1], node.value, value) + '"'
            yield self._quoted(value, escape=old.isascii() and not node.value.isascii())
        else:
            yield _reworded(old, node.value, value)
            yield value if "\n" not in value else self._quoted(value)

    def _inline(self, value: Any, flow: bool) -> str:
        if isinstance(value, list):
            return "[" + ", ".join(self._inline(item, True) for item in value) + "]"
        if isinstance(value, dict):
            pairs = (f"{self._inline(key, True)}: {self._inline(item, True)}" for key, item in value.items())
            return "{" + ", ".join(pairs) + "}"
        if not isinstance(value, str):
            return json.dumps(value)
        plain = value.isprintable() and _same_kind(value, "text") and self._reads_as(value, value, flow)
        return value if plain else self._quoted(value)

    def _quoted(self, value: str, escape: bool = False) -> str:
        escape = escape or not self._original.holds(value)
        return "".join(
            char if char.isprintable() and (char.isascii() or not escape) else _escaped(char)
            for char in json.dumps(value, ensure_ascii=False)
        )

    def _reads_as(self, text: str, value: str, flow: bool) -> bool:
        if not self._original.holds(text):
            return False
        found = list(documents(f"k: [{text}]" if flow else f"k: {text}"))
        return [getattr(node, "value", None) for node in found] == [{"k": [value] if flow else value}]

    def _line_end(self, at: int) -> int:
        rest = _REST_OF_LINE.match(self._text, at)
        return rest.end() if rest else at


def _refuse_shared(node: Node) -> None:
    if node.shared:
        raise InputError(f"line {node.line} is shared through a YAML alias, so other values would change too")


def _escaped(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def _same_kind(new: str, old: str) -> bool:
    """Whether other YAML readers, to which NO is false, would give both the same type without quotes."""
    kinds = [_RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) for text in (new, old, "text")]
    return kinds[0] == kinds[2] or (kinds[0] == kinds[1] and not kinds[0].endswith("bool"))


def _reworded(source: str, old: str, new: str) -> str:
    """`source`, which spells `old` over several lines, with only the differing words changed."""
    words, wanted = list(_WORD.finditer(source)), new.split()
    if not words or len(words) != len(old.split()):
        return source
    gaps = [source[a.end() : b.start()] for a, b in pairwise(words)]
    kept: dict[int, str] = {}  # The space before each new word that has a counterpart.
    for kind, *span in Levenshtein.opcodes([word[0] for word in words], wanted):
        start, end, first, last = map(int, span)
        if kind in ("equal", "replace"):
            kept |= {
                to: gaps[at - 1] for at, to in zip(range(start, end), range(first, last), strict=False) if at
            }
    body = "".join((kept.get(at, " ") if at else "") + word for at, word in enumerate(wanted))
    return source[: words[0].start()] + body + source[words[-1].end() :]
