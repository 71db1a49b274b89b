"""A catalogue's runs, kept in the state folder so that they outlive Redis's retention."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import not_
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

from reviewfleet.catalogue.cells import field_name
from reviewfleet.config import home
from reviewfleet.curation.fates import Fate, Open, Reviewed, fate_of, value_digest
from reviewfleet.curation.project import locked
from reviewfleet.curation.roster import Identity, Roster, identity
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import SEEN, Subject
from reviewfleet.records.digests import digest
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.paths import parse_path
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.records.writing import PRIVATE, write_atomically
from reviewfleet.store.migrations.files import current_history

MAX_FIELDS = 200


class RunTotals(BaseModel):
    when: datetime
    batch_id: str
    records: int
    unreviewed: int
    affected: int
    open: int
    new: int
    fixed: int
    rejected: int
    unfixed: dict[Fate, int] = {}  # The earlier findings that it did not report, for other reasons.


class Scoring(BaseModel):
    """The score of the whole catalogue. Only those with the same `out_of` can be compared."""

    when: datetime
    records: int
    score: float
    out_of: int
    publishers: dict[str, float] = {}

    def repeats(self, other: "Scoring") -> bool:
        return self.when.date() == other.when.date() and dict(self, when=None) == dict(other, when=None)


class History(BaseModel):
    format: Literal["reviewfleet-history"] = "reviewfleet-history"
    version: Literal[2] = 2
    paths: list[str]
    runs: list[RunTotals] = []
    scores: list[Scoring] = Field(default=[], exclude_if=not_)
    # The rest is of the last run.
    open: list[Open] = []
    records: dict[str, Identity] = {}  # Those of `open`, by key.
    files: dict[str, str] = {}  # Where each of those was.
    fixed: list[Subject] = []  # With labels in place of keys, to be shown.
    by_rule: dict[str, int] = {}
    by_field: dict[str, int] = {}

    @classmethod
    def of(cls, paths: Sequence[str]) -> Self:
        """A catalogue is known by the files and folders that it is read from."""
        blank = cls(paths=sorted({str(Path(path).resolve()) for path in paths}))
        try:
            return cls.model_validate(current_history(json.loads(blank.file.read_bytes())))
        except FileNotFoundError:
            return blank
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{blank.file} is no history that this version can read; upgrade, or move it away"
            ) from None

    @property
    def file(self) -> Path:
        return home() / "history" / f"{digest(self.paths, length=16)}.json"

    def follow(self, roster: Roster, records: Sequence[Record]) -> None:
        """Gives each open finding the key that its record has now. Call it before the others."""
        by_key = {record.key: Reviewed(record, None) for record in records}
        successors = roster.successors(self.records.values())
        former = {fit.key: key for key, each in self.records.items() for fit in roster.fitting(each)}

        @cache
        def by_value(stored: Identity, path: str) -> dict[str, list[str]]:
            keys = defaultdict(list)
            for fit in roster.fitting(stored):
                keys[by_key[fit.key].value(path)].append(fit.key)
            return keys

        earlier = Counter[tuple[Subject, str]]()
        for finding in self.open:
            first = finding.subjects[0]
            stored = self.records[first.key]
            if (now := successors.get(stored)) and former.setdefault(now.key, first.key) == first.key:
                key = now.key
            elif len(fits := roster.fitting(stored)) == 1:
                key = fits[0].key
            else:  # Of namesakes, it is about the next one that still has its value.
                same, at = by_value(stored, first.path).get(finding.value, []), earlier[first, finding.value]
                earlier[first, finding.value] += 1
                key = same[at] if at < len(same) else self._keep(first.key, roster.displaced(stored))
            finding.subjects = [each._replace(key=key) for each in finding.subjects]
            finding.undrafted = [each._replace(key=key) for each in finding.undrafted]

    def _keep(self, key: str, record: Identity) -> str:
        """Notes a record that this run lacks, under the key that it now has."""
        if record.key and key in self.files:
            self.records[record.key], self.files[record.key] = record, self.files[key]
        return record.key or key

    def marks(self) -> list[str]:
        seen = {SEEN + each.mark for found in self.open for each in (*found.subjects, *found.undrafted)}
        return [SEEN, *sorted(seen)] if self.runs else []

    def add_run(self, batch_id: str, records: Sequence[Reviewed], rejections: Container[str]) -> RunTotals:
        self.advance(batch_id, records, rejections)
        with locked(self.file.parent):
            self.scores = self.of(self.paths).scores  # The catalogue may have been scored during the review.
            self._save()
        return self.runs[-1]

    def advance(
        self, batch_id: str, records: Sequence[Reviewed], rejections: Container[str]
    ) -> list[Subject]:
        """Makes this run the last one, without saving it. Returns what was fixed, with its records' keys."""
        found = [each for record in records for each in record.reported()]
        before = {subject for each in self.open for subject in (*each.subjects, *each.undrafted)}
        now = Counter(subject for each in found for subject in (*each.subjects, *each.undrafted))
        # A gap is the same with a draft, with another, and with none.
        lacking = _no_longer_found([each for each in self.open if not any(map(now.get, each.undrafted))], now)
        fates = list(self._fates(lacking, records, before, rejections))
        news = Counter(fate for each, fate in fates if fate != each.fate or fate == Fate.UNREVIEWED)
        self._note_records(records)
        fixed = [each.subjects[0] for each, fate in fates if fate == Fate.FIXED]
        self.fixed = list(map(self._labelled, fixed))
        # Whatever is still in the catalogue is known when a later run reports it again.
        waiting = [
            each.model_copy(update={"fate": fate})
            for each, fate in fates
            if fate not in (Fate.FIXED, Fate.GONE)
        ]
        self.open = [*found, *waiting]
        keys = {each.subjects[0].key for each in self.open}
        self.records = {key: each for key, each in self.records.items() if key in keys}
        self.files = {key: file for key, file in self.files.items() if key in keys}
        self._count(records, found)
        run = RunTotals(
            when=datetime.now(UTC),
            batch_id=batch_id,
            records=len(records),
            unreviewed=sum(each.findings is None for each in records),
            affected=sum(bool(each.findings) for each in records),
            open=len(found),
            new=sum(
                not before.issuperset(each.undrafted or each.subjects)
                and not before.issuperset(each.subjects)
                for each in found
            ),
            fixed=len(self.fixed),
            rejected=sum(each.rejected for each in records),
            unfixed={fate: count for fate, count in news.items() if fate not in (Fate.FIXED, Fate.REJECTED)},
        )
        self.runs.append(run)
        return fixed

    def add_score(self, scoring: Scoring) -> None:
        """A run that only repeats the day's last one adds nothing."""
        with locked(self.file.parent):
            stored = self.of(self.paths)
            alike = [each for each in stored.scores if each.out_of == scoring.out_of]
            if not (alike and scoring.repeats(alike[-1])):
                stored.scores.append(scoring)
                stored._save()
        self.scores = stored.scores

    def _save(self) -> None:
        write_atomically(self.file, self.model_dump_json().encode(), PRIVATE)

    def _fates(
        self,
        lacking: list[Open],
        records: Sequence[Reviewed],
        before: set[Subject],
        rejections: Container[str],
    ) -> Iterator[tuple[Open, Fate]]:
        by_key = {each.record.key: each for each in records}
        bad = [each.record for each in records if isinstance(each.record, BadRecord)]
        unreadable, lacks_pages = set(map(_file, bad)), any(isinstance(each, SavedPage) for each in bad)
        is_needed = any(each.mended and each.subjects[0].key not in by_key for each in lacking)
        contents = {value_digest(each.data) for each in records if is_needed}
        for finding in lacking:
            key = finding.subjects[0].key
            if key in by_key:
                yield finding, fate_of(finding, by_key[key], before, rejections)
            elif finding.mended in contents:
                yield finding, Fate.FIXED
            elif lacks_pages or (self.files[key] in unreadable if key in self.files else unreadable):
                yield finding, Fate.UNREVIEWED
            else:
                yield finding, Fate.GONE

    def _note_records(self, records: Sequence[Reviewed]) -> None:
        for record in (each.record for each in records if isinstance(each.record, Record)):
            self.records[record.key], self.files[record.key] = identity(record), _file(record)

    def _labelled(self, subject: Subject) -> Subject:
        return (
            subject._replace(key=self.records[subject.key].label) if subject.key in self.records else subject
        )

    def _count(self, records: Sequence[Reviewed], found: list[Open]) -> None:
        rules = Counter(finding.rule or "(none)" for each in records for finding in each.findings or ())
        fields = Counter(field_name(parse_path(each.subjects[0].path)) for each in found)
        self.by_rule = dict(rules.most_common())
        self.by_field = dict(fields.most_common(MAX_FIELDS))


def _no_longer_found(before: list[Open], now: Counter[Subject]) -> list[Open]:
    """Each earlier finding with only the edits that this run lacks."""
    gone = []
    for each in before:
        lacking = []
        for subject in each.subjects:
            now[subject] -= 1
            lacking += [subject] if now[subject] < 0 else []
        gone += [each.model_copy(update={"subjects": lacking})] if lacking else []
    return gone


def _file(record: Record | BadRecord) -> str:
    return os.path.abspath(record.file)  # noqa: PTH100
