"""A safe parse of XML into elements that know where they are in the text."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from xml.parsers import expat

from reviewfleet.errors import InputError
from reviewfleet.records.formats.faults import Fault, LineError
from reviewfleet.records.values import MAX_DEPTH, TOO_DEEP

TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
SPACE = " \t\r\n"
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
STRAY = "a stray character (write & as &amp; and < as &lt;)"
UNDEFINED = "an undefined entity (write the character itself)"

_ENTITY = re.compile(rb"&(?!#|(?:amp|lt|gt|quot|apos);)([^;]*);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ADDRESS = re.compile(r"(?:https?|urn):[^\s&<]+")
# A tree takes twenty times the size of its text, so the records in these lists are built one at a time.
_LISTS = (["OAI-PMH", "ListRecords"], ["GetRecordsResponse", "SearchResults"])
_ADVICE = {
    "no element found": "it ends before its elements are closed",
    "junk after document element": "something follows the root element; keep one document in each file",
    "not well-formed (invalid token)": STRAY,
    "undefined entity": UNDEFINED,
}


class NotWellFormed(LineError):
    """With the elements that were open there."""

    open: Sequence["Element"] = ()


@dataclass(slots=True, eq=False)
class Element:
    name: str  # As written, with any prefix.
    attributes: dict[str, str]
    line: int
    start: int  # Offset of the start tag.
    end: int  # Offset of the end tag, if it has one.
    children: list["Element"]
    texts: list[str]  # Before each child, and after the last.
    unbuilt: bytes | None = None  # The document, if the children are left for `built`.
    faults: Sequence[Fault] = ()  # Those masked in its own tags and text. If it is unbuilt, all inside it.

    @property
    def local(self) -> str:
        return local_name(self.name)

    @property
    def is_masked(self) -> bool:
        """It was broken, and has been emptied."""
        return bool(self.faults) and not self.children and not self.texts[0].strip(SPACE)

    def built(self) -> "Element":
        """A member of a server's list, with all that is inside it."""
        if self.unbuilt is None:
            return self
        body = self.unbuilt[self.start : self.unbuilt.index(b">", self.end) + 1]
        return _Builder(self.unbuilt, self.start, self.line - 1, self.faults).build(body)

    def find(self, *path: str) -> list["Element"]:
        """The descendants along a path of local names, in which * is any name."""
        found = [self]
        for name in path:
            found = [child for parent in found for child in parent.children if name in ("*", child.local)]
        return found

    def text(self) -> str:
        inner = [child.text() + tail for child, tail in zip(self.children, self.texts[1:], strict=True)]
        return self.texts[0] + "".join(inner)


def local_name(name: str) -> str:
    return name.rpartition(":")[2] or name


def forbidden(char: str) -> str:
    kind = "control character" if char < " " else "character"
    return f"XML can't hold the {kind} U+{ord(char):04X}; remove it"


def unescaped(markup: str) -> str:
    """What a reference stands for. A comment or the like stands for nothing."""
    name = markup[1:-1]
    if markup.startswith("&#"):
        return chr(int(name[2:], 16) if name[1] == "x" else int(name[1:]))
    return _ENTITIES.get(name, "")


def parse(utf8: bytes, faults: Sequence[Fault] = (), lines_above: int = 0) -> Element:
    """The root element. No entity is expanded and nothing is fetched. Raises InputError."""
    body = utf8.lstrip()  # Pasted XML often has a blank line above its declaration.
    if not body:
        raise InputError("the file is empty")
    skipped = len(utf8) - len(body)
    return _Builder(utf8, skipped, lines_above + utf8.count(b"\n", 0, skipped), faults).build(body)


class _Builder:
    def __init__(self, utf8: bytes, skipped: int, skipped_lines: int, faults: Sequence[Fault]) -> None:
        self.faults = faults  # In order, and at offsets of `utf8`.
        self.placed = 0  # So many of them have their element.
        self.utf8 = utf8
        self.skipped = skipped
        self.skipped_lines = skipped_lines
        self.hidden: list[tuple[str, int]] = []  # Names and lines of what is open inside an unbuilt element.
        self.open = [Element("", {}, 0, 0, 0, [], [])]
        self.pending: list[str] = []
        self.has_doctype = False
        # Without namespace processing, so that a fragment cut from a larger file is read too.
        self.parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.specified_attributes = True
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.pending.append
        parser.StartDoctypeDeclHandler = self.doctype
        parser.EntityDeclHandler = self.declared
        parser.SkippedEntityHandler = self.entity

    def build(self, body: bytes) -> Element:
        try:
            self.parser.Parse(body, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            char = body[self.parser.ErrorByteIndex :][:1].decode(errors="ignore")
            advice = forbidden(char) if char.strip(SPACE) and char < " " else _ADVICE.get(cause, cause)
            problem = f"not valid XML at column {error.offset + 1}: {advice}"
            if cause == "mismatched tag":
                name, line = self.hidden[-1] if self.hidden else (self.open[-1].name, self.open[-1].line)
                problem += f"; <{name}> from line {line} is still open"
            failure = NotWellFormed(error.lineno + self.skipped_lines, problem)
            failure.open = self.open[1:]
            raise failure from None
        finally:
            del self.parser  # Its handlers refer back here, which would keep the tree alive.
        return self.open[0].children[0]

    def start(self, name: str, attributes: dict[str, str]) -> None:
        at = self.parser.CurrentByteIndex + self.skipped
        if len(self.open) + len(self.hidden) > MAX_DEPTH:
            raise LineError(self.line(), TOO_DEEP)
        # Under a DOCTYPE, expat drops an unknown entity from an attribute without a word.
        if self.has_doctype and (tag := TAG.match(self.utf8, at)) and (used := _ENTITY.search(tag[0])):
            self.entity(used[1].decode())
        if self.hidden or (len(self.open) == 4 and [each.local for each in self.open[1:3]] in _LISTS):
            self.open[-1].unbuilt = self.utf8
            self.hidden.append((name, self.line()))
            return
        element = Element(name, attributes, self.line(), at, at, [], [])
        self.flush().children.append(element)
        self.open.append(element)

    def end(self, _name: str) -> None:
        if self.hidden:
            self.hidden.pop()
            self.pending.clear()
            return
        self.flush().end = self.parser.CurrentByteIndex + self.skipped
        self.open.pop()

    def flush(self) -> Element:
        element = self.open[-1]
        element.texts.append("".join(self.pending))
        self.pending.clear()
        if self.faults:
            passed = bisect_left(self.faults, (self.parser.CurrentByteIndex + self.skipped,))
            if passed > self.placed:
                element.faults, self.placed = [*element.faults, *self.faults[self.placed : passed]], passed
        return element

    def line(self) -> int:
        return self.parser.CurrentLineNumber + self.skipped_lines

    def doctype(self, *_: object) -> None:
        self.has_doctype = True

    def declared(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        if not is_parameter and value and _ADDRESS.fullmatch(value):
            raise LineError(
                self.line(),
                f"the entity {name[:40]!r} is short for an address, and entities are not expanded, for safety; "
                f"export the file without entities or as Turtle, or write {value[:200]} for each &{name[:40]}; "
                "(and likewise for the others) and remove the DOCTYPE",
            )
        self.entity(name)

    def entity(self, name: str, *_: object) -> None:
        raise LineError(
            self.line(), f"the entity {name[:40]!r} is not expanded, for safety; write its text out"
        )
