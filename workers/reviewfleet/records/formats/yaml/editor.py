"""Write new values into YAML text, in the style of those they replace."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, partial
from typing import Any

import yaml

from reviewfleet.errors import InputError
from reviewfleet.records.formats.record_file import Change
from reviewfleet.records.formats.splicing import (
    Disagreement,
    Original,
    assignments,
    cuts,
    differences,
    removals,
)
from reviewfleet.records.formats.written import LINE_END, Alignment
from reviewfleet.records.formats.yaml.aliases import Assignment, assign, disagreements, unshared
from reviewfleet.records.formats.yaml.blocks import Blocks, Layout, layout_of
from reviewfleet.records.formats.yaml.nodes import Node, documents
from reviewfleet.records.paths import Steps
from reviewfleet.records.text import Splice, replaced

_RESOLVER: Any = yaml.resolver.Resolver()
_THROUGH_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
_INDENT = re.compile(r"[\r\n]( +)\S")
_NEXT_INDENT = re.compile(r"[\r\n]*([ \t]*)")
_BLOCK = re.compile(r"([|>])[-+0-9]*([^\r\n]*)(?:\s*[\r\n]( *))?")


class YamlEditor:
    """`result` also gives each document its new value, against which the new text can be checked."""

    def __init__(self, original: Original, records: Collection[Node] = ()) -> None:
        """`records` are needed where a document holds more than its records."""
        self._original = original
        self._text = original.text
        self._records = records
        self._splices: list[Splice] = []
        self._additions: list[tuple[int, Splice]] = []
        self._filled: set[Node] = set()
        self._edits: dict[Node, dict[str | int | None, Assignment]] = {}
        self._wanted: dict[Node, Any] = {}
        self._with_aliases: set[Node] = set()

    def put(self, top: Node, steps: Steps, value: Any, change: Change) -> None:
        node, added = top, None
        for count, step in enumerate(steps, 1):
            if step in node.children:
                node = node.children[step]
            elif count < len(steps):
                raise InputError("the record has no such field")
            else:
                added = step
            if node.shared:
                self._with_aliases.add(top)
        for below, new in assignments((), node.value, value) if added is None else [((), value)]:
            if below:
                self.put(top, (*steps, *below), new, change)
                continue
            self._edit(node.written, added, new).changes.append(change)
            if top not in self._wanted:
                self._wanted[top] = unshared(top.value)
            try:
                assign(self._wanted[top], steps, new)
            except (LookupError, TypeError):
                raise InputError("two changes are to the same value") from None

    def result(self, others: Iterable[Splice] = ()) -> bytes:
        if refusals := {
            id(change): str(change.refusal(problem))
            for top in self._with_aliases & self._wanted.keys()
            for change, problem in disagreements(top, self._wanted[top], self._edits, self._records)
        }:
            raise Disagreement(refusals)
        for top, value in self._wanted.items():
            top.value = value
        # Where nested collections end at one place, the innermost is added to first.
        additions = [splice for _, splice in sorted(self._additions, key=lambda addition: -addition[0])]
        return self._original.spliced([*self._splices, *additions, *others])

    def _edit(self, node: Node, added: str | int | None, value: Any) -> Assignment:
        """Each place is written once, however many of its uses ask."""
        edits = self._edits.setdefault(node, {})
        if added not in edits:
            if added is not None:
                self._add(node, added, value)
            elif node.parent:
                self._splices.append(self._replacement(node.parent, node, value))
            else:
                raise InputError("a whole document can't be replaced")
            edits[added] = Assignment(value)
        return edits[added]

    def _add(self, node: Node, step: str | int, value: Any) -> None:
        flow, newline = node.style == "flow", self._original.newline
        is_key = isinstance(node.value, dict) and isinstance(step, str)
        if not (
            is_key or (isinstance(node.value, list) and step == len(node.value) + len(self._edits[node]))
        ):
            raise InputError("the record has no such field")
        if flow:
            ends = [child.end for child in node.children.values() if child.start > node.start]
            at = max(ends, default=node.start + 1)
            entry = (f"{self._inline(step, True)}: " if is_key else "") + self._inline(value, True)
            entry = (", " if ends or node in self._filled else "") + entry
            self._filled.add(node)
        else:
            is_ended = self._text[node.end - 1] in "\r\n"  # After a block scalar.
            line_end = LINE_END.search(self._text, node.end)
            at = node.end if is_ended else line_end.start() if line_end else len(self._text)
            lines = self._blocks(node, at).lines({step: value} if is_key else [value])
            entry = newline.join(line and " " * node.column + line for line in lines)
            entry = entry + newline if is_ended else newline + entry
        self._additions.append((node.start * 2 + node.column, (at, at, entry)))

    def _blocks(self, parent: Node, at: int) -> Blocks:
        """For new lines at an offset. A literal would swallow any line after it that is indented further."""
        below = _NEXT_INDENT.match(self._text, at)
        is_open = not below or len(below[1]) <= parent.column
        quotes = {each.style for each in parent.children.values() if isinstance(each.value, str)} - {"|", ">"}
        quote = quotes.pop() if len(quotes) == 1 else ""

        def scalar(value: Any) -> str:
            if (
                quote == "'"
                and isinstance(value, str)
                and value.isprintable()
                and self._original.holds(value)
            ):
                return "'" + value.replace("'", "''") + "'"
            return self._quoted(value) if quote and isinstance(value, str) else self._inline(value, False)

        return Blocks(self._layout, partial(self._inline, flow=True), scalar, self._original.holds, is_open)

    @cached_property
    def _layout(self) -> Layout:
        return layout_of(self._text)

    def _replacement(self, parent: Node, node: Node, value: Any) -> Splice:
        old, flow = self._text[node.start : node.end], parent.style == "flow"
        body = old.rstrip()
        tail = old[len(body) :]
        if (gone := removals(node.value, value)) and (splices := self._removals(node, gone)):
            start, end = splices[0][0], splices[-1][1]
            return start, end, replaced(self._text, splices, start, end)
        if node.children and old.count("#") > json.dumps(node.value).count("#"):
            raise InputError("it would be written again without the comments inside it; edit it by hand")
        if not (old or flow) and isinstance(parent.value, dict) and LINE_END.match(self._text, node.end):
            first, *rest = self._blocks(parent, node.end).lines({"k": value})
            lines = (self._original.newline + (line and " " * parent.column + line) for line in rest)
            return node.end, node.end, first.removeprefix("k:") + "".join(lines)
        if node.style == "block":
            return node.start, node.start + len(body), self._block_collection(parent, node, value)
        if isinstance(value, str) and isinstance(node.value, str):
            for text in self._in_style(node, old, value):
                is_text = node.style or text.startswith(("'", '"')) or _same_kind(value, node.value)
                if is_text and self._reads_as(text, value, flow, 0 if flow else parent.column):
                    return node.start, node.end, text
        text = self._inline(value, flow)
        if block := _BLOCK.match(old):
            text += block[2]  # The comment after the sign.
        if not old and self._text[node.start - 1] != " ":
            text = " " + text
        return node.start, node.end, text + tail

    def _removals(self, node: Node, gone: set[int]) -> list[Splice]:
        """What takes items out of a collection. Nothing, if they don't stand apart."""
        text, children = self._text, list(node.children.values())
        if node.merged:
            return []
        if node.style == "flow":
            is_plain = isinstance(node.value, list) and not re.search(r"[#&!]", text[node.start : node.end])
            return cuts([(each.start, each.end) for each in children], gone) if is_plain else []
        entry, splices = re.compile(rf"(?<![^\r\n]) {{{node.column}}}[^\s#]"), []
        for at in sorted(gone):
            after = children[at - 1].end if at else max(node.start - node.column, 0)
            if not (line := entry.search(text, after, children[at].start + 1)):
                return []
            end = children[at].end
            rest = None if text[end - 1] in "\r\n" else _THROUGH_LINE.match(text, end)
            splices.append((line.start(), rest.end() if rest else end, ""))
        return splices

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
        newline, indent = self._original.newline, _INDENT.search(old)
        margin = indent[1] if indent else ""

        def folded(text: str) -> str:
            """Outside a literal block, it takes an empty line to make a line break."""
            extra = node.style != "|"
            return re.sub(r"\n+", lambda ends: newline * (len(ends[0]) + extra) + margin, text)

        if block := _BLOCK.match(old):
            yield self._reworded(node, value, folded)
            tail = old[len(old.rstrip()) :]
            lines = value.removesuffix("\n")
            lines = re.sub(r"\n+", r"\g<0>\n", lines) if block[1] == ">" else lines
            if block[3]:
                body = newline.join(line and block[3] + line for line in lines.split("\n"))
                yield block[1] + ("" if value.endswith("\n") else "-") + block[2] + newline + body + tail
        elif node.style == "'":
            yield self._reworded(node, value, lambda text: folded(text.replace("'", "''")))
            yield "'" + value.replace("'", "''") + "'" if "\n" not in value else self._quoted(value)
        elif node.style == '"':
            escape = old.isascii() and not node.value.isascii()
            yield self._reworded(node, value, lambda text: self._quoted(text, escape)[1:-1])
            yield self._quoted(value, escape)
        else:
            yield (plain := self._reworded(node, value, folded))
            if indent:  # The new text may need quotes, and its lines can stay as they are.
                yield "'" + plain.replace("'", "''") + "'"
            yield value if "\n" not in value else self._quoted(value)

    def _reworded(self, node: Node, value: str, spell: Callable[[str], str]) -> str:
        """The scalar as it is written, with only the differing letters changed."""
        old, splices, last = node.value, [], 0
        alignment = Alignment(self._text, node.stretch(self._text), old)
        for start, end, text in differences(old, value):
            spans = [(start, end)]
            if not text:  # A word can go with the space on either side, and a line break should stay.
                spans += [(start - 1, end - 1)] if start > last and old[start - 1] == old[end - 1] else []
                spans += [(start + 1, end + 1)] if old[end : end + 1] == old[start] else []
            left, right = min((alignment.span(*span) for span in spans), key=self._line_breaks)
            splices.append((left, right, spell(text)))
            last = end
        return replaced(self._text, splices, node.start, node.end)

    def _line_breaks(self, span: tuple[int, int]) -> int:
        return self._text.count(self._original.newline, *span)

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

    def _reads_as(self, text: str, value: str, flow: bool, column: int = 0) -> bool:
        if not self._original.holds(text):
            return False
        found = list(documents(f"k: [{text}]" if flow else f"{' ' * column}k: {text}"))
        values = [node.value if isinstance(node, Node) and not node.faults else None for node in found]
        return values == [{"k": [value] if flow else value}]


def _escaped(char: str) -> str:
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"


def _same_kind(new: str, old: str) -> bool:
    """Whether other YAML readers, to which NO is false, would give both the same type without quotes."""
    kinds = [_RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) for text in (new, old, "text")]
    return kinds[0] == kinds[2] or (kinds[0] == kinds[1] and not kinds[0].endswith("bool"))
