"""A Markdown page is one record: the keys of its YAML or TOML front matter, and its text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from rapidfuzz.distance import Levenshtein

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import MARK, Encoding
from reviewfleet.records.formats import Change, LineError, whole
from reviewfleet.records.formats.splicing import Original, Splice, checked
from reviewfleet.records.formats.toml.document import Document
from reviewfleet.records.formats.toml.editor import TomlEditor
from reviewfleet.records.formats.written import Written
from reviewfleet.records.formats.yaml.editor import YamlEditor
from reviewfleet.records.formats.yaml.nodes import Node, documents
from reviewfleet.records.formats.yaml.scalars import written
from reviewfleet.records.limits import MAX_RECORD_BYTES, TOO_LARGE
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at
from reviewfleet.records.text import one_line_end

_OPENING = re.compile(r"\s*(?<![^\r\n])(---|\+\+\+)[ \t]*(?:[\r\n]|\Z)")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?![^\r\n])")
_TOML_CLOSING = re.compile(r"(?<=[\r\n])\+\+\+[ \t]*(?![^\r\n])")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class _Page:
    front: Node | Document
    text: str  # With its own line ends, and without the space around it.
    start: int  # Of the text.

    @property
    def text_key(self) -> str:
        key = "#text"
        while key in (self.front.value or {}):
            key = "#" + key
        return key

    def record(self, text: str) -> dict[str, Any]:
        return (self.front.value or {}) | ({self.text_key: one_line_end(text)} if text else {})


def has_front_matter(head: bytes, encoding: Encoding) -> bool:
    return bool(_OPENING.match(head.decode(encoding.name, "replace").removeprefix(MARK)))


def read(stream: BinaryIO, name: str, encoding: Encoding) -> Entries:
    page = _page(Original(whole(stream), encoding))
    yield record_at(Source(name), page.record(page.text))


def rewrite(original: bytes, name: str, encoding: Encoding, changes: Sequence[Change]) -> bytes:
    file = Original(original, encoding)
    page = _page(file)
    put, finish = _editor(file, page.front)
    text = page.text
    for change in changes:
        try:
            value = checked(change.value)
            if change.steps != (page.text_key,):
                put(change, value)
            elif page.text and isinstance(value, str):
                text = value
            else:
                raise InputError("a page's text can only be replaced by other text")
        except InputError as error:
            raise change.refusal(error) from None
    result = finish(_changed_lines(page, text, file.newline))
    written = _page(Original(result, encoding))
    if written.record(written.text) != page.record(text.strip()):
        raise InputError(
            f"{name}: these changes can't be written without changing other values; edit it by hand"
        )
    return result


def _editor(
    file: Original, front: Node | Document
) -> tuple[Callable[[Change, Any], None], Callable[[Iterable[Splice]], bytes]]:
    """How to give a key of the front matter a value, and how to write the page with other splices too."""
    if isinstance(front, Document):
        toml = TomlEditor(file)
        return lambda change, value: toml.put(front, change.steps, value), toml.result
    yaml = YamlEditor(file)
    return lambda change, value: yaml.put(front, change.steps, value, change), yaml.result


def _page(file: Original) -> _Page:
    text = file.intact()
    if len(text) > MAX_RECORD_BYTES:
        raise InputError(TOO_LARGE)
    if not (opening := _OPENING.match(text)):
        raise InputError(
            "it has no front matter (fields between two lines of --- or +++), so it is no record"
        )
    is_toml = opening[1] == "+++"
    if not (closing := (_TOML_CLOSING if is_toml else _CLOSING).search(text, opening.end())):
        raise InputError(f"its front matter is never closed; end it with a line of {opening[1]}")
    head, rest = text[: closing.start()], text[closing.end() :].lstrip()
    front = Document(head.replace("+++", "   ", 1)) if is_toml else _yaml(head)
    return _Page(front, rest.rstrip(), len(text) - len(rest))


def _yaml(text: str) -> Node:
    front, *others = documents(text)
    for document in (front, *others):
        if isinstance(document, LineError):
            raise document
        for fault in document.faults:
            raise LineError(fault.line, fault.problem)
    if others or not isinstance(front, Node) or not isinstance(front.value, dict | None):
        raise InputError("its front matter must be one set of fields, written as `key: value`")
    return front


def _changed_lines(page: _Page, text: str, newline: str) -> Iterator[Splice]:
    """Line by line, so that a page with mixed line ends keeps them."""
    lines = list(_LINE.finditer(page.text))
    starts = [page.start + line.start() for line in lines] + [page.start + len(page.text)]
    wanted = _LINE.findall(one_line_end(text))
    for block in Levenshtein.opcodes([one_line_end(line[0]) for line in lines], wanted, score_hint=8):
        if block.tag != "equal":
            new = wanted[block.dest_start : block.dest_end]
            ends = [line[0][len(line[0].rstrip("\r\n")) :] for line in lines[block.src_start : block.src_end]]
            ends += [newline] * len(new)
            written = (line.replace("\n", end or newline) for line, end in zip(new, ends, strict=False))
            yield starts[block.src_start], starts[block.src_end], "".join(written)


class Layout:
    def __init__(self, original: bytes, name: str, encoding: Encoding) -> None:
        file = Original(original, encoding)
        self.text, self._page = file.text, _page(file)

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        page = self._page
        if steps == (page.text_key,):
            return Written(page.start, page.start + len(page.text))
        if isinstance(page.front, Document):
            return page.front.written(steps)
        return written(self.text, page.front, steps)
