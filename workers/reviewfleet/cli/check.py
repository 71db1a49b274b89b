"""The `check` command: the checks alone, in this process, for hooks and CI."""

import asyncio
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reviewfleet.agents.assets import CHECKS_MANIFEST, Assets, load_manifest, read_words
from reviewfleet.agents.manifest import Manifest
from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index, build_index
from reviewfleet.checks import LINKS
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.cli import console, options
from reviewfleet.cli.console import say, warn
from reviewfleet.cli.links import ask_links, links_of, say_links, say_links_left
from reviewfleet.cli.notices import known_marks, say_unchecked, say_unconfirmed
from reviewfleet.config import load_config
from reviewfleet.curation.baseline import read_baseline
from reviewfleet.curation.ledger import NAME, Ledger
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError, ReviewError
from reviewfleet.findings.subjects import without
from reviewfleet.links.answer import Answer
from reviewfleet.pipeline.parts import check_here
from reviewfleet.records import changes
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.keys import with_keys
from reviewfleet.records.locations import Locator
from reviewfleet.records.reading import read_records, record_files
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.diagnostics import Checked, diagnostics, level_of, text_line
from reviewfleet.report.github import annotation
from reviewfleet.report.sarif import sarif_log
from reviewfleet.report.terminal import counted, json_text
from reviewfleet.submission.house_rules import load_house_rules

Entry = Record | BadRecord


class CheckFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    SARIF = "sarif"
    GITHUB = "github"


def check(
    paths: Annotated[list[str] | None, Argument(metavar="PATH...", help="Files or folders.")] = None,
    form: Annotated[CheckFormat, Option("--format", help="How to print the results.")] = CheckFormat.TABLE,
    fail_on: Annotated[int, Option(min=1, max=5, help="Exit 1 only on a finding this severe.")] = 1,
    baseline: options.BaselineOption = None,
    update_baseline: options.UpdateBaselineOption = False,
    changed_since: Annotated[
        str | None, Option(metavar="REV", help="Report only records changed since this revision in git.")
    ] = None,
    catalogue: Annotated[
        list[str] | None, Option(metavar="PATH", help="Read these records too, as context only.")
    ] = None,
    possible: options.PossibleOption = False,
    links: options.LinksOption = False,
    fresh: options.FreshOption = False,
    manifest: options.ManifestOption = None,
    words: options.WordsOption = None,
    encoding: options.EncodingOption = None,
    two_columns: options.TwoColumnsOption = None,
) -> None:
    if update_baseline and not baseline:
        raise InputError("--update-baseline needs --baseline FILE, to know which file to write")
    paths = paths or []
    spec, config, ledger = _spec(manifest, words, links=links), load_config(), Ledger.load()
    known = read_baseline(baseline) if baseline and not update_baseline else []
    entries, reported = _read(paths, catalogue or [], encoding, two_columns, baseline)
    if changed_since is not None and paths:
        reported = changes.changed_since(changed_since, paths, reported, encoding, two_columns)
    index = build_index((each for each in entries if isinstance(each, Record) and reported), spec.concepts)

    spec, roster = spec.for_files(each.file for each in entries), Roster(entries)
    ledger.place(roster)
    results, rejections = [Checked(entry) for entry in reported], ledger.rejections()
    wanted = links_of(reported, spec) if links else ()
    answers = asyncio.run(ask_links(wanted, config.links, fresh=fresh)) if wanted else {}
    with redirect_stdout(sys.stderr):  # A user's rule may print.
        asyncio.run(_check(results, spec, index, config.part_size, answers))
    for result in results:
        result.rejected = _leave_out(result, rejections)
    found = {result.record.key: result.sure for result in results if isinstance(result.record, Record)}
    is_whole = bool(found) and len(found) == len(entries)
    passed = known_marks(baseline if update_baseline else None, known, roster, found, is_whole=is_whole)
    for result in results:
        result.known = _leave_out(result, passed)
        doubtful = [each for each in result.shown if not each.sure]
        result.possible = len(doubtful)
        result.shown = result.sure + (doubtful if possible else [])

    _locate(results, encoding, two_columns)
    _print(results, form, fail_on)
    say_unchecked(spec, reported, index)
    say(_summary(results, entries, possible=possible))
    say_links_left(reported, spec)
    is_online = say_links(answers.values())
    say_unconfirmed(ledger, found)
    if disputes := len(ledger.disputes()):
        warn(f"Colleagues disagree on {counted(disputes, 'edit')} in {NAME}; those count as undecided.")
    if not is_online or any(isinstance(result.record, BadRecord) for result in results):
        raise Exit(console.INCOMPLETE)
    if any(level_of(each, fail_on) == "error" for result in results for each in result.sure):
        raise Exit(console.FINDINGS_FOUND)


async def _check(
    results: list[Checked], spec: Spec, index: Index, part_size: int, answers: dict[str, Answer]
) -> None:
    for result in results:
        if isinstance(record := result.record, Record):
            try:
                result.shown = await check_here(record.data, spec, index, part_size, answers)
            except ReviewError as error:
                result.record = BadRecord(record.label, record.source, f"{record.source}: {error}")
                result.was_read = True


def _spec(manifest: str | None, words: Path | None, *, links: bool) -> Spec:
    name = manifest or CHECKS_MANIFEST
    is_path = manifest and (Path(name).is_file() or Path(name).name != name)
    team, house = load_manifest(Path(name), name) if is_path else Assets().load(name), load_house_rules()
    if not (house or HouseRules()).choose([*team.checks, *[LINKS] * links]):
        raise InputError(f"no rule would run: {name} lists no checks, or the house rules turn them all off")
    if team.agents:
        warn(f"Only the checks of {name} run. `reviewfleet review` runs its agents too.")
    if words:
        team = Manifest.model_validate(dict(team) | {"words": (*team.words, *read_words(words))})
    return Spec(manifest=team, house_rules=house, links=links)


def _read(
    paths: list[str],
    catalogue: list[str],
    encoding: str | None,
    two_columns: str | None,
    baseline: Path | None,
) -> tuple[list[Entry], list[Entry]]:
    """Every record, and those to report. A file is read once, and in the catalogue's order, as `review` has it."""
    named, around = ({Path(file).resolve(): file for file in each} for each in record_files(paths, catalogue))
    files = around | named
    if baseline:
        files.pop(baseline.resolve(), None)
    entries = list(read_records(list(files.values()), encoding, two_columns)) if named else []
    entries = with_keys(entries, project_folder())
    context = {file for path, file in files.items() if path not in named}
    pages = [entry for entry in entries if isinstance(entry, SavedPage) and entry.file in context]
    console.say_pages(pages, "The context has")
    entries = [entry for entry in entries if not (isinstance(entry, SavedPage) and entry.file in context)]
    return entries, [entry for entry in entries if entry.file not in context]


def _leave_out(result: Checked, marks: frozenset[str]) -> int:
    """Removes the marked edits. Returns how many sure findings had no others."""
    if not marks:
        return 0
    before = len(result.sure)
    result.shown = without(result.record.key, result.shown, marks)
    return before - len(result.sure)


def _locate(results: Iterable[Checked], encoding: str | None, two_columns: str | None) -> None:
    for file, alike in groupby((each for each in results if each.shown), lambda each: each.record.file):
        locator = Locator(file, encoding, two_columns)
        for result in alike:
            result.locate(locator)


def _print(results: list[Checked], form: CheckFormat, fail_on: int) -> None:
    if form in (CheckFormat.JSON, CheckFormat.JSONL):
        console.print_json((result.to_json() for result in results), console.Format(form))
    elif form == CheckFormat.SARIF:
        print(json_text(sarif_log(list(diagnostics(results, fail_on))), indent=2))
    else:
        for diagnostic in diagnostics(results, fail_on):
            print(annotation(diagnostic) if form == CheckFormat.GITHUB else text_line(diagnostic))
    print(end="", flush=True)  # A hook shows both streams as one, and the summary comes last.


def _summary(results: list[Checked], entries: Sequence[Entry], *, possible: bool) -> str:
    if not entries:
        return "There are no records to check."
    failed = sum(isinstance(result.record, BadRecord) for result in results)
    counts = [count for result in results if (count := len(result.sure))]
    text = f"Checked {len(results) - failed:,} of {counted(len(results), 'record')}"
    if others := len(entries) - len(results):
        text += f", with {others:,} more as context"
    text += f": {counted(sum(counts), 'finding')} in {counted(len(counts), 'record')}"
    text += f"; {failed:,} failed." if failed else "."
    reported = {id(result.record) for result in results}
    if unread := sum(isinstance(entry, BadRecord) and id(entry) not in reported for entry in entries):
        text += f" The context has {counted(unread, 'unreadable record')}."
    if rejected := sum(result.rejected for result in results):
        text += f" Left out {counted(rejected, 'finding')} rejected before."
    if known := sum(result.known for result in results):
        text += f" The baseline lets {counted(known, 'known finding')} pass."
    if count := sum(result.possible for result in results):
        text += f" Also {counted(count, 'possible finding')}"
        text += ", shown above." if possible else "; --possible shows them."
    return text
