"""The steps of a review that `review` and `watch` share: reading a catalogue, planning, and adding to its history."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.concepts import ConceptIndex, index_concepts
from reviewfleet.catalogue.index import Index
from reviewfleet.cli.console import first_error
from reviewfleet.cli.decide import give_keys, rejections
from reviewfleet.cli.history import add_run, add_score, reviews_score
from reviewfleet.cli.outcome import less
from reviewfleet.cli.workers import Workers
from reviewfleet.curation.fates import Reviewed
from reviewfleet.curation.history import History
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError, StoreError
from reviewfleet.findings.subjects import Found
from reviewfleet.records.keys import with_keys
from reviewfleet.records.reading import read_records, refuse_own_files
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.score.groups import Group
from reviewfleet.store.origins import origin_here
from reviewfleet.store.views import BatchView, JobView
from reviewfleet.submission.house_rules import with_profile
from reviewfleet.submission.submitter import Options


@dataclass
class Catalogue:
    paths: list[str]
    entries: list[Record | BadRecord]
    records: list[Record]  # The entries that could be read.
    roster: Roster
    ledger: Ledger
    rejected: list[str]
    history: History | None  # Standard input has none.

    @classmethod
    def read(
        cls,
        paths: list[str],
        decisions: Sequence[Path] = (),
        limit: int | None = None,
        encoding: str | None = None,
        two_columns: str | None = None,
        *,
        dry_run: bool = False,
    ) -> Self:
        history = None if "-" in paths else History.of(paths)
        entries = _read(paths, limit, encoding, two_columns)
        records = [each for each in entries if isinstance(each, Record)]
        roster = Roster(records)
        if not (limit or dry_run):
            give_keys(roster)
        ledger, rejected = rejections(decisions, records, roster)
        if history:
            history.follow(roster, records)
        return cls(paths, entries, records, roster, ledger, rejected, history)

    def plan(
        self,
        workers: Workers,
        manifest: str | None,
        *,
        instructions: str | None,
        words: Path | None,
        profile: str | None,
        no_advice: bool,
        links: bool,
        preset: str | None = None,
        pack: int | None = None,
        fill: bool = False,
        batch_api: bool = False,
    ) -> Spec:
        spec = workers.plan(
            manifest,
            preset=preset,
            instructions=instructions,
            words=words,
            pack=pack,
            several=len(self.entries) > 1,
            fill=fill,
        )
        spec = with_profile(spec, profile, no_advice=no_advice)
        spec = spec.model_copy(update={"batch_api": batch_api, "links": links})
        return spec.for_files(each.file for each in self.records)

    def options(self) -> Options:
        seen = self.history.marks() if self.history else ()
        return Options(" ".join(self.paths), origin_here(), rejected=self.rejected, seen=seen)

    def concepts(self, spec: Spec, index: Index) -> ConceptIndex:
        return index.concepts if index.concepts.sorts else index_concepts(self.records, spec.concepts)

    def left_out(self) -> frozenset[str]:
        """The marks of what is rejected or put off."""
        return self.ledger.plans.put_off().union(self.rejected)

    def reviewed(self, jobs: Sequence[JobView]) -> list[Reviewed]:
        put_off = self.ledger.plans.put_off()
        return [
            Reviewed(record, less(job, put_off).findings, job.rejected, job.partial)
            for job, record in zip(jobs, self.entries, strict=True)
        ]

    def add_to_history(
        self,
        workers: Workers,
        batch: BatchView,
        jobs: Sequence[JobView],
        spec: Spec,
        index: Index,
        found: Found | None = None,
    ) -> Group | None:
        """Only a run that has ended is added. Returns the score, if the whole catalogue has one."""
        if not self.history or len(jobs) != len(self.entries) or batch.unfinished:
            return None
        add_run(self.history, batch.batch_id, self.reviewed(jobs), self.left_out())
        if len(self.records) != len(self.entries) or batch.lost:
            return None
        answers = workers.store.links.all_answers(batch.batch_id)
        whole = reviews_score(self.records, spec, self.concepts(spec, index), answers, found or {})
        if not whole.datasets:
            return None
        add_score(self.history, whole)
        return whole


def index_of(workers: Workers, batch_id: str) -> Index:
    try:
        return Index.model_validate_json(workers.store.jobs.index(batch_id))
    except StoreError:  # A lone record has none. If Redis lost it, the batch's jobs say so.
        return Index()


def _read(
    paths: list[str], limit: int | None, encoding: str | None, two_columns: str | None
) -> list[Record | BadRecord]:
    refuse_own_files(paths)
    # One more shows whether the last one is alone in its file.
    entries = list(islice(read_records(paths, encoding, two_columns), limit and limit + 1))
    records = with_keys(entries, project_folder())[:limit]
    bad = [record for record in records if isinstance(record, BadRecord)]
    if len(bad) == len(records):
        raise InputError(first_error(bad) if bad else f"no records in {', '.join(paths)}")
    return records
