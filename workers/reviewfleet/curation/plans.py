"""Who is to do what, and what can wait. These are lines of the decisions file too.

A team has one plan for each thing, so the latest line holds, whoever wrote it. One that is taken back leaves a line
that says so. Otherwise a colleague's older file would bring it back.
"""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from reviewfleet.curation.roster import Identity, Roster
from reviewfleet.findings.subjects import Subject
from reviewfleet.records.digests import digest


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class Line(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    when: AwareDatetime = Field(default_factory=now)

    def to_line(self) -> str:
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={"when"})
        return json.dumps(fields | {"when": self.when.isoformat()}, ensure_ascii=False)


class Assignment(Line):
    assign: Literal["publisher", "cause"]
    name: str  # The publisher's, or the cause's id.
    to: str  # Empty for nobody.
    title: str = ""  # The cause's, for those who read the file.
    who: str

    @property
    def mark(self) -> str:
        return digest(self.assign, self.name, length=16)


class PutOff(Line):
    until: date | None  # The day on which the edit is back. None once it has been brought back.
    wrong: str
    right: str | None = None
    record: str = ""
    key: str
    path: str
    rule: str = ""
    who: str
    reason: str = ""
    traits: str = ""

    @property
    def mark(self) -> str:
        return Subject(self.key, self.path, self.wrong, self.right, self.rule).mark

    @property
    def identity(self) -> Identity:
        return Identity(self.key, self.record, self.traits)


Plan = Assignment | PutOff


class Plans:
    def __init__(self) -> None:
        self._latest: dict[str, Plan] = {}

    def __iter__(self) -> Iterator[Plan]:
        return (self._latest[mark] for mark in sorted(self._latest))

    def __len__(self) -> int:
        return len(self._latest)

    def add(self, plans: Iterable[Plan]) -> None:
        for plan in plans:
            if (there := self._latest.get(mark := plan.mark)) is None or there.when <= plan.when:
                self._latest[mark] = plan

    def overrule(self, plans: Iterable[Plan]) -> None:
        """For those made just now. They hold even if the last one was dated by a clock that ran ahead."""
        for plan in plans:
            there = self._latest.get(plan.mark)
            self.add([plan.model_copy(update={"when": max(now(), there.when) if there else now()})])

    def place(self, roster: Roster) -> None:
        """Gives each edit that is put off the key that its record has in this run."""
        put_off = [each for each in self if isinstance(each, PutOff)]
        successors = roster.successors(each.identity for each in put_off)
        for each in put_off:
            del self._latest[each.mark]
        for each in put_off:
            fits = roster.fitting(each.identity)
            fit = (
                fits[0]
                if len(fits) == 1
                else successors.get(each.identity) or roster.displaced(each.identity)
            )
            self.add([each.model_copy(update={"key": fit.key, "record": fit.label, "traits": fit.traits})])

    def put_off(self) -> frozenset[str]:
        """The marks of the edits whose day has not come, which `findings.subjects.without` takes."""
        today = date.today()
        return frozenset(
            mark
            for mark, each in self._latest.items()
            if isinstance(each, PutOff) and each.until and each.until > today
        )
