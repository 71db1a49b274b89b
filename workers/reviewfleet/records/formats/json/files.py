"""Records from JSON and JSON Lines. The content decides which it is, since extensions often mislead."""

import io
import itertools
import json
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TextIO

from reviewfleet.records.encoding import MARK
from reviewfleet.records.formats.envelopes import Contents, contents, listed
from reviewfleet.records.formats.faults import MAX_FAULTS, Fault, LineError
from reviewfleet.records.formats.graphs import Links, folded
from reviewfleet.records.formats.json.editor import JsonEditor
from reviewfleet.records.formats.json.positions import COMMENT, Positions, broken_end
from reviewfleet.records.formats.json_ld import shared_out
from reviewfleet.records.formats.record_file import EMPTY, Change, RecordFile
from reviewfleet.records.formats.written import Written
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import BadRecord, Entries, Record, Source, bad_record, record_at
from reviewfleet.records.statements import CATALOGUE, FileGraph, Surroundings
from reviewfleet.records.text import one_line_end
from reviewfleet.records.values import DECODER, MAX_DOCUMENT_BYTES, MAX_RECORD_BYTES, TOO_LARGE, json_problem

_PADDING = " \t\r\n\ufeff\x1a"  # Joined files have a BOM in the middle; old Windows tools end with Ctrl-Z.
_SPACE = re.compile(f"[{_PADDING}]*")
_HEADED = re.compile(r'\[\s*\{(?=[^{}]*"per_page")[^{}]*\}\s*,\s*\[')
_COMMENTS = re.compile(rf"(?:(?:{COMMENT})\s*+)++")
_NEXT_VALUE = re.compile(r"\n\}(?=\s*\n\{)")
_NEXT_RECORD = re.compile(r"\s*(?:,?\s*\{|,?\s*\]\s*\Z)")


class _Start(NamedTuple):
    """The offset of a record, and of each node of a graph that is shown inside it."""

    offset: int
    nodes: dict[Steps, int]
    top: int  # Of the catalogue that holds it.

    def follow(self, steps: Steps) -> tuple[int, Steps]:
        """The node that holds a field, and the steps from there."""
        for depth in range(len(steps), 0, -1):
            if steps[:depth] in self.nodes:
                return self.nodes[steps[:depth]], steps[depth:]
        return self.offset, steps


Entry = Record | BadRecord
Starts = dict[tuple[int | None, Steps], list[_Start]]


class JsonFile(RecordFile):
    """It is parsed only as far as it is asked for, so JSON Lines may be of any length."""

    def entries(self) -> Entries:
        with io.TextIOWrapper(self.stream, self.encoding.name, "surrogateescape") as text:
            lines = _pieces(text)
            head: list[str] = []
            by_line = _is_json_lines(lines, head)
            pieces = itertools.chain(head, lines)
            entries = (
                _read_lines(pieces, self.name) if by_line else _Reader(_joined(pieces), self.name).entries()
            )
            yield next(entries, None) or bad_record(Source(self.name), EMPTY)
            yield from entries

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        starts = self._starts[source.line, source.steps]
        if len(starts) > 1:  # Several records share the line.
            same = [each for each in starts if DECODER.raw_decode(self.text, each.offset)[0] == record]
            starts = same or [each for each in starts if each.nodes]
        if steps[:1] == (CATALOGUE,) and CATALOGUE not in record:
            return self._positions.written(starts[0].top, steps[1:])
        return self._positions.written(*starts[0].follow(steps))

    def corrected(self, changes: Sequence[Change]) -> bytes:
        editor = JsonEditor(self.original, self._positions)
        for change in changes:
            found = self._starts.get((change.source.line, change.source.steps), [])
            if len(found) != 1:
                raise change.refusal(
                    "several records share its line" if found else "the record is no longer there"
                )
            if any(place[: len(change.steps)] == change.steps for place in found[0].nodes):
                raise change.refusal("it holds other nodes of the graph; change their fields one by one")
            with change.attempt():
                editor.put(*found[0].follow(change.steps), change.plain_value())
        return editor.result()

    @cached_property
    def raw(self) -> bytes:
        return self.stream.read()

    @cached_property
    def _positions(self) -> Positions:
        return Positions(self.text)

    @cached_property
    def _starts(self) -> Starts:
        """The offset of each record that `entries` finds."""
        text = one_line_end(self.text.replace("\r\n", " \n"))  # The same lines, at the same offsets.
        by_line = _is_json_lines(_pieces(io.StringIO(text)), [])
        starts: Starts = {}
        offset = 0
        for number, part in enumerate(text.split("\n") if by_line else [text], 1):
            reader = _Reader(part, self.name, number)
            for entry in reader.entries():
                if isinstance(entry, Record) and entry.source:
                    nodes = {place: offset + at for place, at in reader.nodes.items()}
                    start = _Start(offset + reader.start, nodes, offset + reader.top)
                    starts.setdefault((entry.source.line, entry.source.steps), []).append(start)
            offset += len(part) + 1
        return starts


def _pieces(text: TextIO) -> Iterator[str]:
    """Lines, of which one too long for a record comes in several pieces."""
    return iter(lambda: text.readline(MAX_RECORD_BYTES + 1), "")


def _is_json_lines(lines: Iterator[str], head: list[str]) -> bool:
    """Look for a whole record on one of the first lines, keeping what was read in `head`."""
    seen: list[str] = []  # How each line ended.
    for line in lines:
        head.append(line)
        content = line.strip(_PADDING)
        if not content:
            continue
        if not seen and (content == "{" or (content[0] == "[" and not content.endswith("]"))):
            return False
        nested = bool(seen) and (line[0].isspace() or seen[-1] in "[,:")
        if content[0] == "{" and not nested and (len(line) > MAX_RECORD_BYTES or _parses(content)):
            return True
        seen.append(content[-1])
        if len(seen) == 10:
            break
    return False


def _parses(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _read_lines(pieces: Iterator[str], file: str) -> Entries:
    for number, line in enumerate(pieces, 1):
        source = Source(file, number)
        if len(line) > MAX_RECORD_BYTES:
            yield bad_record(source, TOO_LARGE)
            while not line.endswith("\n"):
                line = next(pieces, "\n")
        elif line.strip(_PADDING):
            try:
                value = DECODER.decode(line.lstrip(MARK).rstrip(_PADDING))
            except (ValueError, RecursionError) as error:
                yield bad_record(source, json_problem(error))
            else:
                found = contents(value)
                records = _records(found)
                for (steps, item, _), around in zip(records, _surroundings(found, records), strict=True):
                    yield _record(Source(file, number, steps), item, around)
                if fault := found.fault(source):
                    yield fault


def _records(found: Contents) -> list[tuple[Steps, Any, Links]]:
    return folded(found.records) if found.is_graph else [(steps, item, {}) for steps, item in found.records]


def _surroundings(found: Contents, records: list[tuple[Steps, Any, Links]]) -> list[dict[str, Any]]:
    """What each record needs of the document around it, to be held to a standard."""
    every: list[dict[str, Any]] = [{} for _ in records]
    if found.top and (found.is_graph or "@context" in found.top):
        graph = FileGraph(partial(shared_out, found.top, [(steps, links) for steps, _, links in records]))
        every = [{"graph": partial(graph.around, number)} for number in range(len(records))]
    if found.top and records and len(first := records[0][0]) == 2 and first[0] == "dataset":
        readable = (at for at, (_, item, _) in enumerate(records) if item and isinstance(item, dict))
        every[next(readable, 0)]["catalogue"] = found.top | {"dataset": []}
    return every


def _record(source: Source, value: Any, around: dict[str, Any]) -> Entry:
    entry = record_at(source, value)
    return replace(entry, **around) if around and isinstance(entry, Record) else entry


def _flat_statements(nodes: list[Any]) -> list[Surroundings]:
    return shared_out(nodes, [((at,), {}) for at in range(len(nodes))])


def _joined(pieces: Iterable[str]) -> str:
    text = io.StringIO()
    for line, piece in enumerate(pieces, 1):
        if text.tell() + len(piece) > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES // 2**20
            raise LineError(line, f"a JSON file can't be larger than {limit:,} MB; save it as JSON Lines")
        text.write(piece)
    return text.getvalue().removeprefix(MARK)


class _Reader:
    """Decodes a record at a time, so that each knows its line and a broken one spoils no other."""

    def __init__(self, text: str, file: str, line: int = 1) -> None:
        self.text = text
        self.file = file
        self.at = 0
        self.start = 0  # Of the latest entry.
        self.nodes: dict[Steps, int] = {}  # Of the latest entry too.
        self.top = 0  # Of the value that holds the latest entry.
        self._flat: list[Any] = []  # The nodes of flattened JSON-LD, which is a list of them.
        self._graph = FileGraph(partial(_flat_statements, self._flat))
        self._line = line
        self._counted = 0
        self._broken = 0

    def entries(self) -> Entries:
        while self._next():  # Several values in a row are what jq prints.
            if self._next() == "[" and not _HEADED.match(self.text, self.at):
                if not (yield from self._items()):
                    return
                continue
            source = self._source(())
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
            except (ValueError, RecursionError) as error:
                end = yield from self._salvaged(source, error)
            else:
                found = listed(value) if isinstance(value, list) else contents(value)
                yield from self._datasets(found, source)
            self.at = end

    def _salvaged(self, source: Source, error: ValueError | RecursionError) -> Generator[Entry, None, int]:
        """The entries of a broken object, which may be a catalogue with sound datasets. Returns its end."""
        top, positions = self.at, Positions(self.text)
        try:
            found = contents(positions.outline(top)) if self._next() == "{" else Contents([])
        except (ValueError, RecursionError):
            found = Contents([])
        if not found.records or not all(isinstance(steps and steps[-1], int) for steps, _ in found.records):
            yield self._unreadable(source, error)
            return self._next_value()
        failed, is_reported = 0, False
        for entry in self._datasets(found, source, positions):
            if entry.source and entry.source.steps:
                try:
                    DECODER.raw_decode(self.text, self.start)
                except (ValueError, RecursionError) as own:
                    failed, is_reported = failed + 1, is_reported or own.args == error.args
                    is_last = failed > MAX_FAULTS or broken_end(self.text, self.start) == len(self.text)
                    entry = self._unreadable(entry.source, own, is_last)
            yield entry
        if not is_reported:
            yield self._unreadable(source, error)
        return positions.end(top)

    def _next_value(self) -> int:
        """Where a value starts after a comment, or after a broken one if they are printed one after another."""
        self._broken += 1
        following = _COMMENTS.match(self.text, self.at) or _NEXT_VALUE.search(self.text, self.at)
        return following.end() if following and self._broken <= MAX_FAULTS else len(self.text)

    def _datasets(self, found: Contents, source: Source, positions: Positions | None = None) -> Entries:
        top, positions = self.at, positions or Positions(self.text)
        self.top, records = top, _records(found)
        for (steps, item, links), around in zip(records, _surroundings(found, records), strict=True):
            self.at = self.start = positions.find(top, steps) or top
            self.nodes = {place: positions.find(top, node) or top for place, node in links.items()}
            yield _record(self._source((*source.steps, *steps)), item, around)
        self.nodes = {}
        if fault := found.fault(source):
            yield fault

    def _items(self) -> Generator[Entry, None, bool]:
        """The entries of a list. Returns whether its end was reached."""
        self.at += 1
        index = 0
        while self._next() not in ("]", ""):
            if not (yield from self._item((index,))):
                return False
            index += 1
            if self._next() == ",":
                self.at += 1
            elif self._next() == "{":
                yield bad_record(self._source(()), "not valid JSON: add a comma before this record")
            elif self._next() not in ("]", ""):
                problem = "not valid JSON: expecting ',' or ']'; nothing after it could be read"
                yield bad_record(self._source(()), problem)
                return False
        if not self._next():
            yield bad_record(self._source(()), "not valid JSON: the list is not closed; is the file cut off?")
            return False
        self.at += 1
        return True

    def _item(self, steps: Steps) -> Generator[Entry, None, bool]:
        """Returns whether the item's end was found."""
        source, self.start = self._source(steps), self.at
        try:
            value, end = DECODER.raw_decode(self.text, self.at)
        except (ValueError, RecursionError) as error:
            if comments := _COMMENTS.match(self.text, self.at):
                yield self._unreadable(self._source(()), error)
                self.at = comments.end()
                return self._next() == "]" or (yield from self._item(steps))
            ended = self._skip_item()
            yield self._unreadable(source, error, is_last=not ended)
            return ended
        found = contents(value)
        if found.error or found.paging.total is not None:  # A script kept its server's answers in a list.
            yield from self._datasets(found, source)
        elif isinstance(value, dict) and "@id" in value and "@context" not in value:
            self._flat.append(value)
            yield record_at(source, value, partial(self._graph.around, len(self._flat) - 1))
        else:
            yield record_at(source, value)
        self.at = end
        return True

    def _unreadable(
        self, source: Source, error: ValueError | RecursionError, is_last: bool = False
    ) -> BadRecord:
        problem = json_problem(error) + ("; nothing after it could be read" if is_last else "")
        return Fault(self.at, getattr(error, "lineno", self._line), problem).of(source)

    def _skip_item(self) -> bool:
        """Move past a broken item, if it is clear where it ends."""
        self._broken += 1
        self.at = broken_end(self.text, self.at) if self._broken <= MAX_FAULTS else len(self.text)
        return bool(_NEXT_RECORD.match(self.text, self.at))

    def _next(self) -> str:
        """The next character that isn't space, without taking it."""
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        return self.text[self.at : self.at + 1]

    def _source(self, steps: Steps) -> Source:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return Source(self.file, self._line, steps)
