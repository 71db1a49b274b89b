"""YAML as JSON values that know their place in the text. No tag is ever run, and no alias expanded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml

from reviewfleet.records.formats.faults import Fault, LineError
from reviewfleet.records.formats.written import Escapes, Written
from reviewfleet.records.marks import distinct_keys
from reviewfleet.records.paths import Steps
from reviewfleet.records.values import MAX_DEPTH, TOO_DEEP

PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
_CORE = "tag:yaml.org,2002:"
_TAGS = {_CORE + name for name in ("str", "int", "float", "bool", "null", "timestamp", "map", "seq")}
_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*(?:\s|(?<=\s)#.*)*)*")
_SLIPS = (
    (re.compile("```"), "remove the Markdown code fence (```)"),
    (re.compile(" *\t"), "indent with spaces, not tabs"),
    (re.compile("[^:]*:\xa0| *\xa0"), "replace the no-break space with an ordinary one"),
)
_FREE_REPEATS = 1_000_000  # Characters that aliases may repeat, beyond ten times the file's size.
_BLOCK_HEADER = re.compile(r"[^\r\n]*\s*")


@lru_cache(maxsize=256)
def _unescaped(escape: str) -> str:
    return str(yaml.safe_load(f'"{escape}"'))


_QUOTES = {
    '"': Escapes(re.compile(r"\\(?:x\w{2}|u\w{4}|U\w{8}|.)", re.DOTALL), _unescaped),
    "'": Escapes(re.compile("''"), lambda _: "'"),
}


@dataclass(eq=False, slots=True)
class Node:
    value: Any
    line: int
    start: int  # After any anchor or tag.
    end: int
    style: str = ""  # A scalar's quote or block sign; "flow" or "block" for a collection.
    children: dict[str | int, "Node"] = field(default_factory=dict)
    shared: bool = False  # An alias, or what one refers to.
    weight: int = 1  # Its size with aliases expanded.
    column: int = 0  # Of a block collection's keys or dashes.
    parent: "Node | None" = None  # The collection in which it is written.
    target: "Node | None" = None  # What an alias refers to.
    merged: tuple["Node", ...] = ()  # The mappings that its merge key brings in, at any remove.
    faults: tuple[Fault, ...] = ()  # Of a whole document: what is wrong in it, though it could be parsed.

    @property
    def written(self) -> "Node":
        return self.target or self

    def nearest(self, steps: Steps) -> "Node":
        """The node at `steps`, or the last on the way to it."""
        child = self.children.get(steps[0]) if steps else None
        return child.nearest(steps[1:]) if child else self

    def stretch(self, text: str) -> Written:
        """Its own text, inside its quotes or under its block sign. A collection is only its opening."""
        if self.style in _QUOTES:
            return Written(self.start + 1, self.end - 1, _QUOTES[self.style])
        if self.style in ("|", ">") and (header := _BLOCK_HEADER.match(text, self.start, self.end)):
            return Written(header.end(), header.end() + len(text[header.end() : self.end].rstrip()))
        return Written(self.start, self.start + 1 if self.style else self.end)


def documents(text: str) -> Iterator[Node | LineError]:
    """Each document, or what is wrong with it. Nothing can follow a syntax error."""
    builder = _Builder(text.removesuffix("\x1a"))  # Old Windows tools end a file with Ctrl-Z.
    try:
        for event in builder.events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield builder.document()
    except LineError as error:
        yield error
    except yaml.MarkedYAMLError as error:
        yield syntax_error(text, error)
    except yaml.reader.ReaderError as error:
        char = chr(error.character) if isinstance(error.character, int) else error.character
        line = text.count("\n", 0, max(text.find(char), 0)) + 1
        yield LineError(line, forbidden(char))


def forbidden(char: str) -> str:
    return f"not valid YAML: remove the control character U+{ord(char):04X}"


def syntax_error(text: str, error: yaml.MarkedYAMLError, above: int = 0) -> LineError:
    """`above` is the number of the file's lines before `text`."""
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    # The parser often notices a slip only on the line after it.
    nearby = list(enumerate(text.split("\n", line)[:line], 1))[-2:]
    for number, content in reversed(nearby):
        for slip, advice in _SLIPS:
            if slip.match(content):
                return LineError(above + number, f"not valid YAML: {advice}")
    context = (
        f" {error.context} from line {above + error.context_mark.line + 1}" if error.context_mark else ""
    )
    hint = "; quote a value that holds ': '" if "mapping values" in str(error.problem) else ""
    return LineError(above + line, f"not valid YAML: {error.problem}{context}{hint}")


def typed(text: str) -> Any:
    """An unquoted value. It is a number only if that prints as it was typed, so 007 and 1.10 are text."""
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number[1] else int(text)
        return value if repr(value) == text else text
    return _WORDS.get(text, text)


class _Builder:
    def __init__(self, text: str) -> None:
        self.events: Iterator[Any] = yaml.parse(text, Loader=PARSER)
        self._text = text
        self._room = _FREE_REPEATS + 10 * len(text)
        self._anchors: dict[str, Node] = {}
        self._faults: list[Fault] = []

    def document(self) -> Node:
        self._anchors, self._faults = {}, []
        node = self._node(next(self.events), 0)
        node.faults = tuple(self._faults)
        return node

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(None, event.start_mark.line + 1, event.start_mark.index, event.end_mark.index)
        if depth > MAX_DEPTH:
            raise LineError(node.line, TOO_DEEP)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(node, str(event.anchor))
        if event.tag not in (None, "!") and event.tag not in _TAGS:
            self._fault(node, f"the tag {event.tag.replace(_CORE, '!!')!a} is not supported; remove it")
        if (event.tag or event.anchor) and (
            properties := _PROPERTIES.match(self._text, node.start, node.end)
        ):
            node.start = properties.end()
        if isinstance(event, yaml.ScalarEvent):
            node.style, node.weight = event.style or "", len(event.value) + 1
            is_text = node.style or event.tag in ("!", _CORE + "str")
            node.value = event.value if is_text else typed(event.value)
        else:
            self._collection(node, event, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, node: Node, name: str) -> Node:
        target = self._anchors.get(name)
        if target is None:
            self._fault(node, f"the alias *{name} has no complete value before it; quote it if it is text")
            return node
        self._room -= target.weight
        if self._room < 0:
            raise LineError(node.line, "its aliases repeat far more text than the file holds")
        node.value, node.weight, node.children = target.value, target.weight, target.children
        node.shared = target.shared = True
        node.target = target
        return node

    def _collection(self, node: Node, opening: Any, depth: int) -> None:
        keyed = isinstance(opening, yaml.MappingStartEvent)
        node.style = "flow" if opening.flow_style else "block"
        node.column = opening.end_mark.column
        if not keyed and node.start < node.end and self._text[node.end - 1] == "-":
            node.column -= 1  # A list that is not indented under its key opens after its first dash.
        merged: list[Node] = []
        members: list[tuple[str, Node]] = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            child = self._node(event, depth + 1)
            step = ""
            if keyed:
                key, child = child, self._node(next(self.events), depth + 1)
                step = str(getattr(event, "value", key.value if isinstance(key.value, str) else ""))
                node.weight += key.weight
                if isinstance(key.value, dict | list):
                    self._fault(key, "a key must be text; quote a value that starts with {{")
            node.weight += child.weight
            node.end, child.parent = child.end, node
            if step == "<<" and not key.style:
                merged += child.children.values() if isinstance(child.value, list) else [child]
            else:
                members.append((step, child))
        steps: Sequence[str | int] = (
            distinct_keys([step for step, _ in members]) if keyed else range(len(members))
        )
        node.children = {step: child for step, (_, child) in zip(steps, members, strict=True)}
        if opening.flow_style and event.end_mark:
            node.end = event.end_mark.index
        if merged:
            self._merge(node, merged)
        values = {step: child.value for step, child in node.children.items()}
        node.value = values if keyed else list(values.values())

    def _merge(self, node: Node, sources: list[Node]) -> None:
        places = (place for source in sources for place in (source.written, *source.written.merged))
        node.merged = tuple(dict.fromkeys(places))
        for source in sources:
            if not isinstance(source.value, dict):
                self._fault(source, "<< must be followed by a mapping, or an alias of one")
            for step, child in source.children.items():
                if step not in node.children:
                    node.children[step] = child
                    child.shared = True

    def _fault(self, node: Node, problem: str) -> None:
        self._faults.append(Fault(node.start, node.line, problem))
