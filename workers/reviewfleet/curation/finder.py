"""Finding the record that a decision is about, in a file that may have changed since the review."""

import copy
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from reviewfleet.curation.roster import Identity
from reviewfleet.findings.decision import Decision
from reviewfleet.records.additions import positions
from reviewfleet.records.digests import record_mark
from reviewfleet.records.keys import ID, TWIN, features_of, id_keys, is_by_content, split_key
from reviewfleet.records.paths import Steps, parse_path, value_at
from reviewfleet.records.record import Record


class Refused(Exception):
    """Why a fix is not made."""


class Finder:
    """By content first, then by what its key says. A place alone proves nothing: rows get sorted."""

    def __init__(self, records: Sequence[Record], decisions: Sequence[Decision]) -> None:
        self._marks: dict[int, str] = {}
        self._corrected = cache(self._count_corrected)
        self._by_id: dict[str, list[Record]] = defaultdict(list)
        self._by_label: dict[str, list[Record]] = defaultdict(list)
        self._by_content: dict[str | None, list[Record]] = defaultdict(list)
        self._by_place: dict[tuple[int | None, Steps] | None, Record] = {}
        self._by_steps: dict[Steps, Record] = {}
        for record in records:
            self._marks[id(record)] = mark = record_mark(record.data)
            self._by_content[mark].append(record)
            if record.source:
                self._by_place[record.source.line, record.source.steps] = record
                if record.source.steps and isinstance(record.source.steps[-1], int):
                    self._by_steps[record.source.steps] = record
            if record.label != str(record.source):
                self._by_label[record.label].append(record)
            for key in id_keys(record):
                self._by_id[key].append(record)
        self._decided: dict[tuple[int | None, Steps] | None, list[Decision]] = defaultdict(list)
        for decision in decisions:
            self._decided[_place(decision)].append(decision)

    def find(self, decision: Decision) -> Record:
        there = self._by_place.get(_place(decision))
        content = decision.source.content if decision.source else None
        unchanged, named = self._by_content.get(content, []), self._named(decision)
        own = split_key(decision.key)[1]
        if own.startswith(ID) and len(named) == 1:
            return named[0]
        # Of identical records, the one that is left may be the one that nobody chose.
        is_twin = is_by_content(decision.key) and TWIN in own
        if is_twin and not own.endswith(f"/{len(unchanged) + self._corrected()[content]}"):
            raise Refused("identical records have come or gone since the review; review the file again")
        if there and self._marks[id(there)] == content:
            return there
        if len(unchanged) == 1 and decision.key and not is_twin:
            return unchanged[0]
        # New lines above it move a record down, but not to another place in its list.
        for each in (there, self._by_steps.get(decision.source.steps) if decision.source else None):
            if each and content in self._marks_before(each, decision):
                return each
        for candidates in () if is_twin else (unchanged, named):
            if len(candidates) == 1:
                return candidates[0]
        if unchanged or named:
            raise Refused("several records could be this one; review the file again")
        raise Refused("the record has changed or is gone since the review; review the file again")

    def _named(self, decision: Decision) -> list[Record]:
        if (own := split_key(decision.key)[1]).startswith(ID):
            found = self._by_id.get(own, [])
            stored = Identity(
                decision.key, decision.record, decision.source.traits if decision.source else ""
            )
            return [each for each in found[:2] if stored.may_be(stored, features_of(each)) or len(found) > 1]
        return [] if decision.has_namesakes else self._by_label.get(decision.record, [])

    def _count_corrected(self) -> Counter[str | None]:
        """By what they were, the records that an earlier `apply` has corrected."""
        pairs = ((self._by_place.get(place), alike[0]) for place, alike in self._decided.items())
        marks = (self._marks_before(one, each) - {self._marks[id(one)]} for one, each in pairs if one)
        return Counter(before for some in marks for before in some)

    def _marks_before(self, record: Record, decision: Decision) -> set[str]:
        """Of the record with its decided fields put back, in case an earlier `apply` has corrected it.

        A decision doesn't say whether its field was null or absent, or its parents with it, so each is tried.
        """
        decided = sorted(self._decided[_place(decision)], key=lambda each: positions(parse_path(each.path)))
        forms = ("null", "absent", "orphan") if any(each.current is None for each in decided) else ("null",)
        marks = set()
        for form in forms:
            data = copy.deepcopy(record.data)
            for each in reversed(decided):
                with suppress(LookupError, TypeError):
                    _put_back(data, parse_path(each.path), each.current, form)
            marks.add(record_mark(data))
        return marks


def _put_back(data: dict[str, Any], steps: Steps, old: Any, form: str) -> None:
    holder = value_at(data, steps[:-1])
    if old is not None or form == "null":
        holder[steps[-1]] = old
        return
    del holder[steps[-1]]
    if form == "orphan" and not holder and steps[1:]:
        _put_back(data, steps[:-1], None, form)


def _place(decision: Decision) -> tuple[int | None, Steps] | None:
    return (decision.source.line, decision.source.steps) if decision.source else None
