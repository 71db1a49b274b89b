"""What a run has to tell each reader, given what they were told before."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import not_
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError

from reviewfleet.catalogue.concepts import ConceptIndex
from reviewfleet.curation.fates import Fate, Reviewed
from reviewfleet.curation.history import History
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import StoreError
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.fragments import shorten
from reviewfleet.findings.subjects import with_state
from reviewfleet.records.record import Record
from reviewfleet.report.score.groups import Group
from reviewfleet.report.score.scored import of_its_own

TEAM = ""  # The reader who hears of all records. Any other is a publisher, as the configuration names it.
Score = tuple[float, int]  # The points, and out of how many.


@dataclass
class Run:
    batch_id: str
    reviewed: Sequence[Reviewed]
    roster: Roster
    rejected: frozenset[str]
    concepts: ConceptIndex
    whole: Group | None  # None unless the whole catalogue was scored.
    problems: list[str]  # Why it is short, if it is.


@dataclass
class Named:
    name: str  # A record's title, since a portal's ids mean nothing to a reader.


@dataclass
class News:
    is_first: bool
    publisher: str = ""  # As the records name it.
    records: int = 0
    open: int = 0
    new: list[tuple[Named, Finding]] = field(default_factory=list)
    fixed: Counter[str] = field(default_factory=Counter)  # By cause.
    unfixed: dict[Fate, int] = field(default_factory=dict)
    score: Score | None = None
    earlier_score: Score | None = None


class Told(BaseModel):
    """It has a history of its own, since a `review` by hand adds to the catalogue's, and tells nobody."""

    format: Literal[1] = 1
    history: History = History(paths=[])
    causes: dict[str, str] = {}  # Of the open findings, by mark.
    # What each reader last heard. One that is absent has had no message.
    scores: dict[str, Score | None] = {}
    unknown: list[str] = Field(default=[], exclude_if=not_)  # The publishers that no record had.

    @classmethod
    def read(cls, stored: str | None) -> Self:
        try:
            return cls.model_validate_json(stored) if stored else cls()
        except ValidationError:
            raise StoreError("what was told of it before is stored in a newer format; upgrade") from None

    def news(self, run: Run, publishers: Collection[str]) -> dict[str, News]:
        """By reader. The run then counts as told."""
        records = [each.record for each in run.reviewed if isinstance(each.record, Record)]
        self.history.follow(run.roster, records)
        # What was put off or rejected is news when it comes back.
        standing = [each for each in self.history.open if each.fate != Fate.REJECTED]
        seen = frozenset(self.history.model_copy(update={"open": standing}).marks())
        news = {reader: News(reader not in self.scores) for reader in (TEAM, *publishers)}
        readers = _readers(run.concepts, records, news)
        causes = {}
        for each in run.reviewed:
            key, own = each.record.key, list(map(of_its_own, each.findings or ()))
            are_new = [with_state(key, finding, seen).state != "known" for finding in own]
            for finding, subjects in zip(own, each.subjects, strict=True):
                causes[subjects[0].mark] = shorten(finding.cause or finding.issue)
            named = Named((own and run.concepts.describe(each.data).text("title")) or each.record.label)
            for to in (news[TEAM], *readers.get(key, ())):
                to.records += 1
                to.open += len(own)
                to.new += [
                    (named, one) for one, is_new in zip(own, are_new, strict=True) if is_new or to.is_first
                ]
        for subject in self.history.advance(run.batch_id, run.reviewed, run.rejected):
            for to in (news[TEAM], *readers.get(subject.key, ())):
                to.fixed[self.causes.get(subject.mark, f"A fault in {subject.path}.")] += 1
        del self.history.runs[:-1]
        news[TEAM].unfixed = self.history.runs[-1].unfixed
        marks, causes = (each.subjects[0].mark for each in self.history.open), self.causes | causes
        self.causes = {mark: causes[mark] for mark in marks if mark in causes}
        self.unknown = [name for name in publishers if not news[name].records]
        self._score(run, news)
        return news

    def _score(self, run: Run, news: dict[str, News]) -> None:
        groups = {each.name: each for each in run.whole.publishers} if run.whole else {}
        for reader, each in news.items():
            group = run.whole if reader == TEAM else groups.get(each.publisher)
            each.score = (round(group.score, 1), group.out_of) if group and not run.problems else None
            each.earlier_score = self.scores.get(reader)
            if (
                each.new
                or each.fixed
                or (each.score and not each.earlier_score)
                or (reader == TEAM and each.is_first)
            ):
                self.scores[reader] = each.score or each.earlier_score


def _readers(
    concepts: ConceptIndex, records: Sequence[Record], news: dict[str, News]
) -> dict[str, list[News]]:
    """The publishers that hear of each record. The configuration may use any spelling that is surely theirs."""
    organisations, by_name = concepts.organisations, defaultdict[str, list[News]](list)
    usual = {name.casefold(): each.name for name, each in organisations.usual.items() if each.is_certain}
    for reader in filter(None, news):
        by_name[usual.get(reader.casefold(), reader).casefold()].append(news[reader])
    readers = {}
    for record in records if by_name else ():
        name = organisations.publisher_of(concepts.describe(record.data))
        readers[record.key] = by_name.get(name.casefold(), [])
        for each in readers[record.key]:
            each.publisher = shorten(name)
    return readers
