"""A Markdown page is one record: the keys of its YAML or TOML front matter, and its text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from rapidfuzz.distance import Levenshtein

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import MARK, encoding_of
from reviewfleet.records.formats.faults import LineError
from reviewfleet.records.formats.record_file import SIDE_EFFECTS, Change, RecordFile
from reviewfleet.records.formats.toml.document import TomlDocument
from reviewfleet.records.formats.toml.files import TomlEditor
from reviewfleet.records.formats.written import Written
from reviewfleet.records.formats.yaml.editor import YamlEditor
from reviewfleet.records.formats.yaml.nodes import Node, documents
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at
from reviewfleet.records.text import Splice, one_line_end
from reviewfleet.records.values import MAX_RECORD_BYTES, TOO_LARGE

_OPENING = re.compile(r"\s*(?<![^\r\n])(---|\+\+\+)[ \t]*(?:[\r\n]|\Z)")
_CLOSING = re.compile(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?![^\r\n])")
_TOML_CLOSING = re.compile(r"(?<=[\r\n])\+\+\+[ \t]*(?![^\r\n])")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def has_front_matter(head: bytes) -> bool:
    return bool(_OPENING.match(head.decode(encoding_of(head).name, "replace").removeprefix(MARK)))


class MarkdownFile(RecordFile):
    def parse(self) -> None:
        text = self.original.intact()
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
        self._front = TomlDocument(head.replace("+++", "   ", 1)) if is_toml else _yaml(head)
        # The text has its own line ends, and not the space around it.
        self._body, self._start, self._body_key = rest.rstrip(), len(text) - len(rest), "#text"
        while self._body_key in (self._front.value or {}):
            self._body_key = "#" + self._body_key

    def entries(self) -> Entries:
        yield record_at(Source(self.name), self._record(self._body))

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        if steps == (self._body_key,):
            return Written(self._start, self._start + len(self._body))
        if isinstance(self._front, TomlDocument):
            return self._front.written(steps)
        return self._front.nearest(steps).stretch(self.text)

    def corrected(self, changes: Sequence[Change]) -> bytes:
        toml, yaml, body = TomlEditor(self.original), YamlEditor(self.original), self._body
        for change in changes:
            with change.attempt():
                value = change.plain_value()
                if change.steps == (self._body_key,):
                    if not isinstance(value, str):
                        raise InputError("a page's text can only be replaced by other text")
                    body = value
                elif isinstance(self._front, TomlDocument):
                    toml.put(self._front, change.steps, value)
                else:
                    yaml.put(self._front, change.steps, value, change)
        result = (toml if isinstance(self._front, TomlDocument) else yaml).result(self._changed_lines(body))
        written = self.read_back(result)
        if written._record(written._body) != self._record(body.strip()):
            raise InputError(f"{self.name}: {SIDE_EFFECTS}")
        return result

    def _record(self, body: str) -> dict[str, Any]:
        return (self._front.value or {}) | ({self._body_key: one_line_end(body)} if body else {})

    def _changed_lines(self, body: str) -> Iterator[Splice]:
        """Line by line, so that a page with mixed line ends keeps them."""
        lines, newline = list(_LINE.finditer(self._body)), self.original.newline
        if body and not lines:
            gap = "" if self.text.endswith(("\n", "\r")) else newline
            yield self._start, self._start, gap + one_line_end(f"{body.strip()}\n").replace("\n", newline)
            return
        starts = [self._start + line.start() for line in lines] + [self._start + len(self._body)]
        wanted = _LINE.findall(one_line_end(body))
        for block in Levenshtein.opcodes([one_line_end(line[0]) for line in lines], wanted, score_hint=8):
            if block.tag != "equal":
                new = wanted[block.dest_start : block.dest_end]
                ends = [
                    line[0][len(line[0].rstrip("\r\n")) :] for line in lines[block.src_start : block.src_end]
                ]
                ends += [newline] * len(new)
                written = (line.replace("\n", end or newline) for line, end in zip(new, ends, strict=False))
                yield starts[block.src_start], starts[block.src_end], "".join(written)


def _yaml(text: str) -> Node:
    front, *others = documents(text)
    for document in (front, *others):
        if isinstance(document, LineError):
            raise document
        for fault in document.faults:
            raise LineError(fault.line, fault.problem)
    if others or not isinstance(front, Node) or not isinstance(front.value, dict | None):
        raise InputError("its front matter must be one set of fields, written as `key: value`")
    if front.value is None and not text.strip("- \t\r\n"):  # So that it can take its first key.
        return Node({}, front.line, len(text), len(text), "block")
    return front
