"""Reading a catalogue and running the rules on it, in this process. It prints nothing, so any caller can use it."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from reviewfleet.agents.assets import CHECKS_MANIFEST, Assets, load_manifest, read_words
from reviewfleet.agents.manifest import Manifest
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.checks import LINKS, warm_up
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.unchecked import Unread, unread_in
from reviewfleet.config import Config
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError, ReviewError
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import without
from reviewfleet.links.answer import Answer
from reviewfleet.pipeline.parts import check_here
from reviewfleet.pipeline.rules import wanted_links
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.keys import with_keys
from reviewfleet.records.locations import Location, Locator
from reviewfleet.records.reading import read_records, record_files
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.causes import chosen
from reviewfleet.report.cores import on_all_cores
from reviewfleet.report.diagnostics import Checked, causes_in
from reviewfleet.submission.house_rules import load_house_rules, with_profile

Entry = Record | BadRecord
Progress = Callable[
    [str, int, int], None
]  # Told the stage, the records done, and their number if it is known.
_A_FILE = 1_000  # What reading one again costs, in characters of a record that is checked.


class Reading(NamedTuple):
    entries: list[Entry]  # Those of the context too.
    reported: list[Entry]
    context_pages: list[SavedPage]  # Files of the context that hold only one page of a longer list.


class _Outcome(NamedTuple):
    findings: list[Finding]
    links: set[str]
    unread: list[Unread]
    error: str = ""


def _unseen(stage: str, done: int, total: int) -> None:
    """For a caller that shows no progress."""


def spec_of_checks(
    manifest: str | None = None,
    words: Path | None = None,
    *,
    links: bool = False,
    profile: str | None = None,
    no_advice: bool = False,
) -> Spec:
    """The manifest's agents stay in it, but never run."""
    name = manifest or CHECKS_MANIFEST
    is_path = manifest and (Path(name).is_file() or Path(name).name != name)
    team, house = load_manifest(Path(name), name) if is_path else Assets().load(name), load_house_rules()
    if not profile and not (house or HouseRules()).choose([*team.checks, *[LINKS] * links]):
        raise InputError(f"no rule would run: {name} lists no checks, or the house rules turn them all off")
    if words:
        team = Manifest.model_validate(dict(team) | {"words": (*team.words, *read_words(words))})
    return with_profile(Spec(manifest=team, house_rules=house, links=links), profile, no_advice=no_advice)


def read_catalogue(
    paths: list[str],
    context: Sequence[str] = (),
    encoding: str | None = None,
    two_columns: str | None = None,
    skip: Path | None = None,
    progress: Progress = _unseen,
) -> Reading:
    """A file is read once, and in the catalogue's order, as `review` has it."""
    named, around = (
        {os.path.realpath(file): file for file in each} for each in record_files(paths, [*context])
    )
    files = around | named
    if skip:
        files.pop(os.path.realpath(skip), None)
    entries: list[Entry] = []
    for entry in read_records(list(files.values()), encoding, two_columns) if named else ():
        entries.append(entry)
        progress("Reading", len(entries), 0)
    entries = with_keys(entries, project_folder())
    others = {file for path, file in files.items() if path not in named}
    pages = [entry for entry in entries if isinstance(entry, SavedPage) and entry.file in others]
    entries = [entry for entry in entries if not (isinstance(entry, SavedPage) and entry.file in others)]
    return Reading(entries, [entry for entry in entries if entry.file not in others], pages)


class Checker:
    """The rules, for the `reported` records of a catalogue. All its `entries` say what is usual."""

    def __init__(
        self,
        entries: Sequence[Entry],
        reported: Sequence[Entry],
        spec: Spec,
        config: Config,
        ledger: Ledger,
        progress: Progress = _unseen,
    ) -> None:
        self.reported, self.config, self.ledger = reported, config, ledger
        self.links_found: set[str] = set()  # By `run`, whether or not they are asked.
        self._unread: dict[int, list[Unread]] = {}
        self.index = build_index(
            (each for each in entries if isinstance(each, Record) and reported),
            spec.concepts,
            partial(progress, "Indexing"),
        )
        self.spec = spec.for_files(each.file for each in entries)
        rules = (spec.house_rules or HouseRules()).choose(spec.manifest.checks)
        self._checks_spelling = any(rule.name == "misspelt_word" for rule in rules)
        self.roster = Roster(entries)
        ledger.place(self.roster)

    def links(self) -> set[str]:
        """The addresses to ask before `run`. There are none unless the spec checks links."""
        records = (each.data for each in self.reported if isinstance(each, Record))
        return wanted_links(records, self.spec) if self.spec.links else set()

    def run(self, answers: Mapping[str, Answer], progress: Progress = _unseen) -> list[Checked]:
        """Each record's findings, the possible ones too, less those that the curator has rejected."""
        results, rejections = [Checked(entry) for entry in self.reported], self.ledger.rejections()
        put_off = self.ledger.plans.put_off()
        readable = [(each, each.record) for each in results if isinstance(each.record, Record)]
        records = [record for _, record in readable]
        # Once, for all the processes.
        warm_up(self.spec.manifest.checks if records else (), self.index.translations.languages)
        sizes = [len(repr(each.data)) for each in records]
        # A user's rule may keep something from one record to the next.
        may_fork = not (self.spec.house_rules and self.spec.house_rules.needed)
        outcomes = on_all_cores(
            lambda some: asyncio.run(self._check(some, answers)), records, sizes, may_fork=may_fork
        )
        for done, ((result, record), outcome) in enumerate(zip(readable, outcomes, strict=True), 1):
            progress("Checking", done, len(records))
            self.links_found |= outcome.links
            self._unread[id(record)] = outcome.unread
            if outcome.error:
                result.record = BadRecord(record.label, record.source, f"{record.source}: {outcome.error}")
                result.was_read = True
            result.shown = outcome.findings
            result.rejected = _leave_out(result, rejections)
            result.put_off = _leave_out(result, put_off)
        return results

    def unread(self, record: Record, index: Index) -> list[Unread]:
        """What `run` found to be in a language with no check."""
        return self._unread[id(record)]

    def _unread_in(self, record: Record) -> list[Unread]:
        """It is quick while the rules' readings of the record's texts are still at hand."""
        return unread_in(record, self.index) if self._checks_spelling else []

    async def _check(self, records: Sequence[Record], answers: Mapping[str, Answer]) -> list[_Outcome]:
        outcomes, spec = [], self.spec
        for record in records:
            links = wanted_links([record.data], spec)
            try:
                found = await check_here(
                    record.data, spec, self.index, self.config.part_size, answers, spec.surroundings(record)
                )
                outcomes.append(_Outcome(found, links, self._unread_in(record)))
            except ReviewError as error:
                outcomes.append(_Outcome([], links, [], str(error)))
        return outcomes


def _leave_out(result: Checked, marks: frozenset[str]) -> int:
    """Removes the marked edits. Returns how many sure findings had no others."""
    if not marks:
        return 0
    before = len(result.sure)
    result.shown = without(result.record.key, result.shown, marks)
    return before - len(result.sure)


def sift(results: Iterable[Checked], known: frozenset[str], *, possible: bool) -> None:
    """Leaves what is to be shown, and counts the rest."""
    for result in results:
        result.known = _leave_out(result, known)
        doubtful = [each for each in result.shown if not each.sure]
        result.possible = len(doubtful)
        result.shown = result.sure + (doubtful if possible else [])


def of_causes(results: Sequence[Checked], names: Sequence[str]) -> list[Checked]:
    kept = chosen(causes_in(results), names)
    return [replace(each, shown=[one for one in each.shown if id(one) in kept]) for each in results]


def locate(results: Iterable[Checked], encoding: str | None, two_columns: str | None) -> None:
    def in_files(some: Sequence[list[Checked]]) -> list[list[list[list[Location]]]]:
        locators = ((Locator(alike[0].record.file, encoding, two_columns), alike) for alike in some)
        return [[each.places_in(locator) for each in alike] for locator, alike in locators]

    files = [
        [*alike]
        for _, alike in groupby((each for each in results if each.shown), lambda each: each.record.file)
    ]
    for alike, places in zip(files, on_all_cores(in_files, files, [_A_FILE] * len(files)), strict=True):
        for result, own in zip(alike, places, strict=True):
            result.locations = own
