"""The `check` command: the checks alone, in this process, for hooks and CI."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated

from typer import Argument, Exit, Option

from reviewfleet.cli import console, options
from reviewfleet.cli.console import say, warn
from reviewfleet.cli.links import say_links, say_links_left
from reviewfleet.cli.meter import check_all, meter
from reviewfleet.cli.notices import known_marks, say_agents_left, say_profile, say_unchecked, say_unconfirmed
from reviewfleet.curation.baseline import read_baseline
from reviewfleet.curation.ledger import NAME, Ledger
from reviewfleet.errors import InputError
from reviewfleet.findings.finding import Finding
from reviewfleet.records import changes
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.checking import (
    Checker,
    Entry,
    locate,
    of_causes,
    read_catalogue,
    sift,
    spec_of_checks,
)
from reviewfleet.report.diagnostics import (
    Checked,
    diagnostics,
    level_of,
    lines_by_cause,
    text_line,
)
from reviewfleet.report.github import annotation
from reviewfleet.report.sarif import sarif_log
from reviewfleet.report.terminal import counted, json_text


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
    catalogue: options.CatalogueOption = None,
    history: Annotated[bool, Option("--history", help="Add this run to the catalogue's history.")] = False,
    possible: options.PossibleOption = False,
    cause: options.CauseOption = None,
    every: options.AllOption = False,
    links: options.LinksOption = False,
    profile: options.ProfileOption = None,
    no_advice: options.NoAdviceOption = False,
    fresh: options.FreshOption = False,
    manifest: options.ManifestOption = None,
    words: options.WordsOption = None,
    encoding: options.EncodingOption = None,
    two_columns: options.TwoColumnsOption = None,
) -> None:
    if update_baseline and not baseline:
        raise InputError("--update-baseline needs --baseline FILE, to know which file to write")
    if history and (changed_since is not None or not paths):
        raise InputError(
            "--history needs the whole catalogue, so name its paths and leave out --changed-since"
        )
    paths = paths or []
    spec = spec_of_checks(manifest, words, links=links, profile=profile, no_advice=no_advice)
    ledger = Ledger.load()
    say_agents_left(spec, manifest)
    known = read_baseline(baseline) if baseline and not update_baseline else []
    with meter() as progress:
        entries, reported, pages = read_catalogue(
            paths, catalogue or [], encoding, two_columns, baseline, progress
        )
    console.say_pages(pages, "The context has")
    if changed_since is not None and paths:
        reported = changes.changed_since(changed_since, paths, reported, encoding, two_columns)
    checker, answers, results = check_all(entries, reported, spec, ledger, fresh=fresh)
    spec, index, roster = checker.spec, checker.index, checker.roster
    found = {result.record.key: result.sure for result in results if isinstance(result.record, Record)}
    reviewed = [(each, each.sure) for each in results]  # Before a baseline lets some pass.
    is_whole = bool(found) and len(found) == len(entries)
    passed = known_marks(baseline if update_baseline else None, known, roster, found, is_whole=is_whole)
    sift(results, passed, possible=possible)

    printed = _only(results, cause) if cause else results
    locate(printed, encoding, two_columns)
    _print(printed, form, fail_on, every_place=every or bool(cause))
    say_unchecked(spec, reported, index, checker.unread)
    say(_summary(results, entries, possible=possible))
    if history and results:
        _add_to_history(paths, checker, reviewed)
    say_profile(spec, reported, (each.sure for each in results))
    say_links_left(checker.links_found, spec)
    is_online = say_links(answers.values())
    say_unconfirmed(ledger, found)
    if disputes := len(ledger.disputes()):
        warn(f"Colleagues disagree on {counted(disputes, 'edit')} in {NAME}; those count as undecided.")
    if not is_online or any(isinstance(result.record, BadRecord) for result in results):
        raise Exit(console.INCOMPLETE)
    if any(level_of(each, fail_on) == "error" for result in results for each in result.sure):
        raise Exit(console.FINDINGS_FOUND)


def _add_to_history(paths: list[str], checker: Checker, found: list[tuple[Checked, list[Finding]]]) -> None:
    # These are slow to load, and most runs keep no history.
    from reviewfleet.cli.history import add_run
    from reviewfleet.curation.fates import Reviewed
    from reviewfleet.curation.history import History

    history, ledger = History.of(paths), checker.ledger
    history.follow(checker.roster, [each for each in checker.reported if isinstance(each, Record)])
    reviewed = [
        Reviewed(record, sure if isinstance(result.record, Record) else None, result.rejected)
        for record, (result, sure) in zip(checker.reported, found, strict=True)
    ]
    add_run(history, "", reviewed, ledger.rejections() | ledger.plans.put_off())


def _only(results: list[Checked], names: list[str]) -> list[Checked]:
    return [each for each in of_causes(results, names) if each.shown or isinstance(each.record, BadRecord)]


def _print(results: list[Checked], form: CheckFormat, fail_on: int, *, every_place: bool) -> None:
    if form in (CheckFormat.JSON, CheckFormat.JSONL):
        console.print_json((result.to_json() for result in results), console.Format(form))
    elif form == CheckFormat.SARIF:
        print(json_text(sarif_log(list(diagnostics(results, fail_on))), indent=2))
    elif form == CheckFormat.TABLE and not every_place:
        for line in lines_by_cause(results, fail_on):
            print(line)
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
    if put_off := sum(result.put_off for result in results):
        text += f" Left out {counted(put_off, 'finding')} put off until a later day."
    if known := sum(result.known for result in results):
        text += f" The baseline lets {counted(known, 'known finding')} pass."
    if count := sum(result.possible for result in results):
        text += f" Also {counted(count, 'possible finding')}"
        text += ", shown above." if possible else "; --possible shows them."
    return text
