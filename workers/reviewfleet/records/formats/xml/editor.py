"""The smallest edit of XML text that gives an attribute or a run of text a new value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import declared_in
from reviewfleet.records.formats.splicing import Original, differences
from reviewfleet.records.formats.triples import SHARED
from reviewfleet.records.formats.xml.salvage import salvaged
from reviewfleet.records.formats.xml.tree import FORBIDDEN, SPACE, TAG, Element
from reviewfleet.records.formats.xml.values import Attribute, Pinned, TextRun
from reviewfleet.records.text import Splice

_ATTRIBUTE = re.compile(rb"""\s([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_TOKEN = re.compile(r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(.*?)\]\]>|&[^;]+;|\r\n|.", re.DOTALL)
_CHARACTER = re.compile(r"\r\n|.", re.DOTALL)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_IN_ATTRIBUTE = {**_ESCAPES, "\n": "&#10;", "\t": "&#9;"}
_QUOTES = {'"': "&quot;", "'": "&apos;"}
_BLOCK = 1024
_CONTINUATIONS = bytes(range(0x80, 0xC0))  # In UTF-8, every other byte starts a character.
_OPEN, _CLOSE = "<![CDATA[", "]]>"


@dataclass(slots=True)
class _Token:
    """One character of the value as it is written, or markup that stands between two."""

    raw: str
    cdata: bool = False
    markup: bool = False


class XmlText:
    """An XML file's text as UTF-8, in which the parser counts its offsets, and its tree."""

    def __init__(self, file: Original, raw: bytes) -> None:
        self.file = file
        self.utf8, self.root, self.faults = salvaged(file)
        # New characters that another parser would misread are written as references.
        self.repertoire = "ascii" if file.encoding.is_guess else declared_in(raw) or file.encoding.name
        self._attributes: dict[Element, dict[str, re.Match[bytes]]] = {}

    def attribute(self, place: Attribute) -> re.Match[bytes]:
        """Where it is written. A tag is read once, however many of its attributes are asked for."""
        element = place.element
        if element not in self._attributes:
            matches = _ATTRIBUTE.finditer(self.utf8, element.start, tag_end(self, element.start))
            self._attributes[element] = {match[1].decode(): match for match in matches}
        return self._attributes[element][place.name]

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        return self.file.spliced((self.offset(start), self.offset(end), new) for start, end, new in splices)

    def offset(self, byte: int) -> int:
        """The place in the file's text of a place in `utf8`."""
        return self._before_block[byte // _BLOCK] + self._characters(byte - byte % _BLOCK, byte)

    @cached_property
    def _before_block(self) -> list[int]:
        return [0, *accumulate(self._characters(at, at + _BLOCK) for at in range(0, len(self.utf8), _BLOCK))]

    def _characters(self, start: int, end: int) -> int:
        return len(self.utf8[start:end].translate(None, _CONTINUATIONS))


def splice(text: XmlText, place: Attribute | TextRun, value: str) -> Splice:
    if isinstance(place, TextRun) and value.count("\n") > value.strip(SPACE).count("\n"):
        raise InputError("a line break at either end of XML text would be read as layout; remove it")
    if isinstance(place, Pinned):
        raise InputError(SHARED)
    _refuse_forbidden(value)
    return _attribute(text, place, value) if isinstance(place, Attribute) else _run(text, place, value)


def new_text(text: XmlText, value: str, quote: str = "") -> str:
    """As it is written between tags, or between an attribute's quotes."""
    _refuse_forbidden(value)
    escapes = {**_IN_ATTRIBUTE, quote: _QUOTES[quote]} if quote else {**_ESCAPES, "\n": text.file.newline}
    return "".join(_escaped(text, char, escapes) for char in value)


def _refuse_forbidden(value: str) -> None:
    if bad := FORBIDDEN.search(value):
        raise InputError(f"XML can't hold the character U+{ord(bad[0]):04X}")


def bounds(text: XmlText, place: Attribute | TextRun) -> tuple[int, int]:
    """Where a value is written, in bytes of UTF-8."""
    if isinstance(place, TextRun):
        return _run_bounds(text, place)
    match = text.attribute(place)
    return match.start(2) + 1, match.end(2) - 1


def _run_bounds(text: XmlText, run: TextRun) -> tuple[int, int]:
    element, number = run
    start = after(text, element.children[number - 1]) if number else tag_end(text, element.start)
    if not number and text.utf8[start - 2 : start] == b"/>":
        return start, start
    return start, element.children[number].start if number < len(element.children) else element.end


def _attribute(text: XmlText, place: Attribute, value: str) -> Splice:
    element, match = place.element, text.attribute(place)
    quote = match[2][:1].decode()
    escapes = {**_IN_ATTRIBUTE, quote: _QUOTES[quote]}
    tokens, old = _tokens(match[2][1:-1].decode()), element.attributes[place.name]
    raw = [*(token.raw for token in tokens), ""]
    # A DOCTYPE can have spaces collapsed, and then characters and tokens don't line up.
    for start, end, new in differences(old, value) if len(tokens) == len(old) else [(0, len(tokens), value)]:
        raw[start:end] = [""] * (end - start)
        raw[start] = "".join(_escaped(text, char, escapes) for char in new) + raw[start]
    return match.start(2) + 1, match.end(2) - 1, "".join(raw)


def _run(text: XmlText, run: TextRun, value: str) -> Splice:
    element, number = run
    old, (to_before, to_after) = element.texts[number], run.joins(value)
    if (to_before and old[:1].isspace()) or (to_after and old[-1:].isspace()):
        raise InputError("it would join two words that a tag stands between; keep the space beside the tag")
    start, end = _run_bounds(text, run)
    if not number and text.utf8[start - 2 : start] == b"/>":
        return start - 2, start, f">{_edited(text, '', run, value)}</{element.name}>"
    return start, end, _edited(text, text.utf8[start:end].decode(), run, value)


def _edited(text: XmlText, raw: str, run: TextRun, value: str) -> str:
    tokens = _tokens(raw)
    characters = [index for index, token in enumerate(tokens) if not token.markup]
    start, end = run.bounds()
    # Layout would swallow new spaces beside it. Elsewhere it stays: next to a tag, it parts two words.
    whole = run.element.texts[run.number]
    if start == end:
        start, end = 0, len(whole)
    start = 0 if value.startswith((" ", "\t")) else start
    end = len(whole) if value.endswith((" ", "\t")) else end
    old = whole[start:end]
    added: dict[int, list[_Token]] = {}  # Before the token of this number.
    for first, last, new in differences(old, value):
        removed = characters[start + first : start + last]
        if removed:
            at = beside = removed[0]
        elif first and (first == len(old) or not old[first - 1].isspace()):
            beside = characters[start + first - 1]
            at = beside + 1
        else:
            at = beside = characters[start + first] if characters else 0
        cdata = bool(characters) and tokens[beside].cdata
        for index in removed:
            tokens[index].raw = ""
        added[at] = [_new(text, char, cdata) for char in new]
    edited = [each for at, token in enumerate(tokens) for each in (*added.get(at, ()), token)]
    return _written([*edited, *added.get(len(tokens), ())])


def _new(text: XmlText, char: str, cdata: bool) -> _Token:
    if char == "\n":
        return _Token(text.file.newline, cdata)
    if not cdata:
        return _Token(_escaped(text, char, _ESCAPES))
    raw = _escaped(text, char, {"\r": _ESCAPES["\r"]})
    # A reference means nothing inside CDATA, so the section is interrupted for it.
    return _Token(char, cdata=True) if raw == char else _Token(_CLOSE + raw + _OPEN, markup=True)


def _written(tokens: list[_Token]) -> str:
    """An edit can bring `]]` and `>` together, which neither text nor CDATA may hold."""
    pieces = []
    for (markup, cdata), group in groupby(tokens, lambda token: (token.markup, token.cdata)):
        raw = "".join(token.raw for token in group)
        pieces.append(raw if markup else raw.replace(_CLOSE, f"]]{_CLOSE}{_OPEN}>" if cdata else "]]&gt;"))
    return "".join(pieces)


def _tokens(raw: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(raw):
        if match[1] is None:
            tokens.append(_Token(match[0], markup=match[0].startswith("<")))
        else:
            inside = [_Token(char, cdata=True) for char in _CHARACTER.findall(match[1])]
            tokens += [_Token(_OPEN, markup=True), *inside, _Token(_CLOSE, markup=True)]
    return tokens


def _escaped(text: XmlText, char: str, escapes: dict[str, str]) -> str:
    if char in escapes:
        return escapes[char]
    fits = char.encode(text.repertoire, "ignore").decode(text.repertoire) == char
    return char if fits and not "\x80" <= char <= "\x9f" else f"&#{ord(char)};"


def tag_end(text: XmlText, start: int) -> int:
    match = TAG.match(text.utf8, start)
    if not match:
        raise InputError("its tag can't be found in the file")
    return match.end()


def after(text: XmlText, element: Element) -> int:
    end = tag_end(text, element.start)
    return end if text.utf8[end - 2 : end] == b"/>" else tag_end(text, element.end)
