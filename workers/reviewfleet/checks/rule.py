"""A rule is a pure function of a record and its context."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, TypeVar, cast

from reviewfleet.catalogue.cells import Cell, Row, cells, rows
from reviewfleet.catalogue.concepts import Sort, index_concepts
from reviewfleet.catalogue.index import Index
from reviewfleet.checks.common.protected import sparing_links_and_code
from reviewfleet.checks.profiles.profile import Profile, Verdict
from reviewfleet.findings.finding import Finding
from reviewfleet.links.answer import Answer
from reviewfleet.records.concepts import Described
from reviewfleet.records.paths import Steps, leaves, objects
from reviewfleet.records.record import Record
from reviewfleet.records.statements import Surroundings

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    index: Index = field(default_factory=Index)
    words: frozenset[str] = frozenset()  # The curator's own, in lower case.
    schema: dict[str, Any] | None = None  # The curator's JSON Schema.
    may_be_untyped: bool = False  # The record may be from a file, such as CSV, that has only text.
    answers: Mapping[str, Answer] = field(default_factory=dict)  # By address, if links were asked.
    concepts: dict[str, list[str]] = field(default_factory=dict)  # The curator's routes.
    today: date = field(default_factory=date.today)
    profile: Profile | None = None
    surroundings: Surroundings | None = None
    _last: dict[object, tuple[object, Any]] = field(default_factory=dict, compare=False)

    def once(self, work: Callable[[S], T], subject: S, name: str = "") -> T:
        """What `work` makes of a record or of its cells, worked out once for all rules."""
        last = self._last.get(name or work)
        if last is None or last[0] is not subject:
            last = self._last[name or work] = subject, work(subject)
        return cast(T, last[1])

    def leaves(self, record: dict[str, Any]) -> list[tuple[Steps, Any]]:
        return self.once(lambda own: list(leaves(own)), record, name="leaves")

    def cells(self, record: dict[str, Any]) -> list[Cell]:
        return self.once(cells, record)

    def verdict(self, record: dict[str, Any]) -> Verdict:
        profile = self.profile
        assert profile
        return self.once(
            lambda each: profile.judge(each, self.surroundings, self.may_be_untyped), record, "verdict"
        )

    def rows(self, record: dict[str, Any]) -> list[Row]:
        return self.once(rows, self.cells(record))

    def objects(self, record: dict[str, Any]) -> list[tuple[Steps, dict[str, Any]]]:
        return self.once(lambda own: list(objects(own)), record, name="objects")

    def sort(self, record: dict[str, Any]) -> Sort:
        return self.once(self._sort, record, name="sort")

    def described(self, record: dict[str, Any]) -> Described:
        return self.once(lambda own: Described(own, self.sort(own).mapping), record, name="described")

    def _sort(self, record: dict[str, Any]) -> Sort:
        """A lone record is its own catalogue."""
        concepts = self.index.concepts
        return (concepts if concepts.sorts else index_concepts([Record(record, "")], self.concepts)).sort_of(
            record
        )


@dataclass(frozen=True)
class Rule:
    name: str  # Stable: users write it in their configuration.
    check: str  # The group by which a manifest asks for it.
    search: Callable[[dict[str, Any], Context], Iterable[Finding]]
    about: str
    module: str
    reads_text: bool = False  # It can run on each range of a large record. The others need all of it.
    may_change_links: bool = False
    gives_way: bool = (
        False  # It knows only that a value is unusual or absent, so another rule says it better.
    )

    def find(self, record: dict[str, Any], context: Context) -> list[Finding]:
        found = [replace(each, rule=self.name) for each in self.search(record, context)]
        return found if self.may_change_links or not found else [*map(sparing_links_and_code, found)]
