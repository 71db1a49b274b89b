"""Records from YAML: a document is a record, a list of them, or a catalogue."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.formats.envelopes import contents
from reviewfleet.records.formats.faults import outside_records, within
from reviewfleet.records.formats.record_file import EMPTY, SIDE_EFFECTS, Change, RecordFile
from reviewfleet.records.formats.written import Written
from reviewfleet.records.formats.yaml.editor import YamlEditor
from reviewfleet.records.formats.yaml.nodes import Node
from reviewfleet.records.formats.yaml.salvage import salvaged
from reviewfleet.records.paths import Steps
from reviewfleet.records.record import Entries, Source, record_at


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
