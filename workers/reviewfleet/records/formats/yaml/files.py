"""Records from YAML: a document is a record, a list of them, or a catalogue."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import yaml

from reviewfleet.errors import InputError
from reviewfleet.records.formats.envelopes import contents
from reviewfleet.records.formats.faults import Fault, LineError, blanked, masked, outside_records, within
from reviewfleet.records.formats.record_file import EMPTY, SIDE_EFFECTS, Change, RecordFile
from reviewfleet.records.formats.splicing import Original
from reviewfleet.records.formats.written import Lines, Written
from reviewfleet.records.formats.yaml.editor import YamlEditor
from reviewfleet.records.formats.yaml.nodes import PARSER, Node, documents, forbidden, syntax_error
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at
from reviewfleet.records.text import Splice, one_line_end, replaced

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_DOCUMENT = re.compile(r"(?<=[\r\n])---(?!\S)")
_DASH = re.compile(r"(?<![^\r\n])( *)-(?!\S)")


class YamlFile(RecordFile):
    def parse(self) -> None:
        self.refuse_large("YAML")
        self._tops, self._faults = salvaged(self.original)

    def entries(self) -> Entries:
        unseen = set(self._faults)
        tops = [top for top in self._tops if top.value is not None]
        if not unseen and all(top.value == [] for top in tops):
            raise InputError(EMPTY)
        for top in tops:
            if page := contents(top.value).fault(Source(self.name, top.line)):
                yield page
            for steps, node in _records(top):
                source = Source(self.name, node.line, steps)
                own = within(self._faults, node.start, node.end + (node.value is None))
                unseen.difference_update(own)
                yield own[0].of(source) if own else record_at(source, node.value)
        yield from outside_records(unseen, self.name)

    def find(self, source: Source, record: dict[str, Any], steps: Steps) -> Written:
        top = self._top_of[source.line, source.steps]
        return top.nearest((*source.steps, *steps)).stretch(self.text)

    def corrected(self, changes: Sequence[Change]) -> bytes:
        editor = YamlEditor(self.original, {node for top in self._tops for _, node in _records(top)})
        for change in changes:
            if not (top := self._top_of.get((change.source.line, change.source.steps))):
                raise change.refusal("the record is no longer there")
            with change.attempt():
                editor.put(top, (*change.source.steps, *change.steps), change.plain_value(), change)
        result = editor.result()
        # YAML's layout has many traps, so trust only what reads back as intended.
        if [top.value for top in self.read_back(result)._tops] != [top.value for top in self._tops]:
            raise InputError(f"{self.name}: {SIDE_EFFECTS}")
        return result

    @cached_property
    def _top_of(self) -> dict[tuple[int | None, Steps], Node]:
        """Each record's document, by its line and steps."""
        return {(node.line, steps): top for top in self._tops for steps, node in _records(top)}


def _records(top: Node) -> list[tuple[Steps, Node]]:
    if isinstance(top.value, list):
        return [((step,), node) for step, node in top.children.items()]
    return [(steps, top.nearest(steps)) for steps, _ in contents(top.value).records]


def salvaged(file: Original) -> tuple[list[Node], list[Fault]]:
    """The documents, and the faults in order. Broken items are masked in `file.text`, so the others can be read."""
    bad = _FORBIDDEN.finditer(file.text.removesuffix("\x1a"))  # Old Windows tools end a file with Ctrl-Z.
    file.text, faults = masked(file.text, bad, lambda found: forbidden(found[0]), file.encoding)
    found = list(documents(file.text))
    if found and isinstance(found[-1], LineError):
        lines = Lines(file.text)
        starts = [0, *(each.start() for each in _DOCUMENT.finditer(file.text)), len(file.text)]
        broken = [each for span in pairwise(starts) for each in _broken(file.text, lines, *span)]
        file.text = replaced(file.text, (mask for mask, _ in broken))
        faults += (fault for _, fault in broken)
        found = list(documents(file.text))
    for each in found:
        faults += each.faults if isinstance(each, Node) else [Fault(len(file.text), each.line, str(each))]
    return [each for each in found if isinstance(each, Node)], sorted(faults)


def _broken(text: str, lines: Lines, start: int, end: int) -> list[tuple[Splice, Fault]]:
    """The broken items of a document's outermost lists, or else all of it. Each is parsed alone."""
    if text.startswith("%", start) or not (first := _fault(text, lines, start, end)):
        return []
    broken = []
    for begin, dash, stop in _items(text, start, end):
        if fault := _fault(text, lines, begin, stop):
            broken.append(((dash + 1, stop, blanked(text[dash + 1 : stop])), fault._replace(start=dash + 1)))
    rest = replaced(text, (mask for mask, _ in broken), start, end)
    if broken and not _fault(rest, lines, 0, len(rest)):
        return broken
    start += 3 * text.startswith("---", start)
    return [((start, end, blanked(text[start:end])), first)]


def _items(text: str, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """For each least indented item, where its line starts, where its dash is, and where it ends."""
    dashes = list(_DASH.finditer(text, start, end))
    indent = min((len(each[1]) for each in dashes), default=0)
    following = re.compile(rf"(?<=[\r\n]) {{0,{indent}}}(?:-(?!\S)|[^\s#][^:\r\n]*:(?!\S))")
    for dash in (each for each in dashes if len(each[1]) == indent):
        after = following.search(text, dash.end(), end)
        yield dash.start(), dash.end(1), after.start() if after else end


def _fault(text: str, lines: Lines, start: int, end: int) -> Fault | None:
    piece = one_line_end(text[start:end].removesuffix("\x1a"))
    try:
        deque(yaml.parse(piece, Loader=PARSER), maxlen=0)
    except yaml.MarkedYAMLError as error:
        found = syntax_error(piece, error, lines.at(start) - 1)
        return Fault(start, found.line, str(found))
    return None
