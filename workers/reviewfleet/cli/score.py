"""The `score` and `overview` commands, which write the same page."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Exit, Option

from reviewfleet.cli import console, options
from reviewfleet.cli.console import first_error, say, warn
from reviewfleet.cli.history import add_score
from reviewfleet.cli.links import say_links
from reviewfleet.cli.meter import check_all, meter
from reviewfleet.cli.notices import say_agents_left
from reviewfleet.curation.history import History
from reviewfleet.curation.ledger import Ledger
from reviewfleet.errors import InputError
from reviewfleet.findings.fragments import listed
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.checking import read_catalogue, spec_of_checks
from reviewfleet.report.score import files, summary
from reviewfleet.report.score.groups import Group
from reviewfleet.report.score.method import FULL, Status
from reviewfleet.report.score.scored import score_record
from reviewfleet.report.terminal import counted, json_text

FIRST_PUBLISHERS = 15
TitleOption = Annotated[str | None, Option(help="The catalogue's name. Default: that of its file or folder.")]


class By(StrEnum):
    PUBLISHER = "publisher"
    RECORD = "record"


class ScoreFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


class Run(NamedTuple):
    whole: Group
    unread: list[BadRecord]
    is_sound: bool  # The web could be reached, and no rule failed.

    @property
    def caveat(self) -> str:
        """It names no file, since publishers read it too."""
        count = sum(not isinstance(each, SavedPage) for each in self.unread)
        reasons = [f"{counted(count, 'record')} could not be read"] * bool(count)
        reasons += ["only some pages of its list were saved"] * (count < len(self.unread))
        return f"This covers only part of the catalogue: {', and '.join(reasons)}." if reasons else ""


def score(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files or folders.")],
    by: Annotated[By | None, Option(help="List every publisher's score, or every record's.")] = None,
    links: Annotated[bool, Option("--links", help="Try the links, which 80 of the points need.")] = False,
    form: Annotated[ScoreFormat, Option("--format", help="How to print the results.")] = ScoreFormat.TABLE,
    output: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Write this .html page, and a page and a spreadsheet for each publisher."
        ),
    ] = None,
    title: TitleOption = None,
    fail_under: Annotated[
        float | None, Option(min=0, max=FULL, metavar="POINTS", help="Exit 1 if the score is lower.")
    ] = None,
    catalogue: options.CatalogueOption = None,
    fresh: options.FreshOption = False,
    manifest: options.ManifestOption = None,
    words: options.WordsOption = None,
    encoding: options.EncodingOption = None,
    two_columns: options.TwoColumnsOption = None,
) -> None:
    if output:
        files.check_output(output)
    run = _run(
        paths, title, encoding, two_columns, catalogue or [], manifest, words, links=links, fresh=fresh
    )
    whole, history = run.whole, _history(paths)
    if history and not run.unread:
        add_score(history, whole)
    if output:  # Before the printing, which ends the command if its reader has gone.
        names = files.write_publishers(whole, history, output, run.caveat)
        files.write_page(whole, history, output, run.caveat, names)
        _say_written(output, set(names.values()))
    groups = whole.each_record() if by == By.RECORD else whole.publishers
    if form == ScoreFormat.JSON:
        fields = summary.to_json(whole, groups, by_record=by == By.RECORD, unreadable=len(run.unread))
        print(json_text(fields, indent=2), flush=True)
    else:
        console.print_results(
            summary.tables(whole, groups, by or By.PUBLISHER, None if by else FIRST_PUBLISHERS)
        )
    _advise(run, links=links)
    if run.unread or not run.is_sound:
        raise Exit(console.INCOMPLETE)
    if fail_under is not None and round(whole.score, 1) < fail_under:
        say(f"The score is under {fail_under:g}.", "red")
        raise Exit(console.FINDINGS_FOUND)


def overview(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="The catalogue, as `review` was given it.")],
    output: Annotated[Path, Option(help="The .html file to write.")] = Path("overview.html"),
    title: TitleOption = None,
    encoding: options.EncodingOption = None,
    two_columns: options.TwoColumnsOption = None,
) -> None:
    files.check_output(output)
    run = _run(paths, title, encoding, two_columns, [])
    files.write_page(run.whole, _history(paths), output, run.caveat)
    say(f"Wrote {output}.")


def _run(
    paths: list[str],
    title: str | None,
    encoding: str | None,
    two_columns: str | None,
    context: list[str],
    manifest: str | None = None,
    words: Path | None = None,
    *,
    links: bool = False,
    fresh: bool = False,
) -> Run:
    spec = spec_of_checks(manifest, words, links=links)
    say_agents_left(spec, manifest)
    with meter() as progress:
        entries, reported, pages = read_catalogue(paths, context, encoding, two_columns, progress=progress)
    console.say_pages(pages, "The context has")
    records = [each for each in reported if isinstance(each, Record)]
    unread = [each for each in reported if isinstance(each, BadRecord)]
    if not records:
        raise InputError(first_error(unread) if unread else f"no records in {', '.join(paths)}")
    checker, answers, results = check_all(entries, records, spec, Ledger.load(), fresh=fresh)
    is_online = say_links(answers.values())
    scored = [
        score_record(record, checker.index.concepts, answers if links and is_online else None, result.shown)
        for record, result in zip(records, results, strict=True)
    ]
    names = (Path(path).resolve().name for path in paths)
    run = Run(
        Group(title or listed(list(dict.fromkeys(names))), scored),
        unread,
        is_online and not any(each.was_read for each in results),
    )
    if not run.whole.datasets:
        raise InputError(f"no record in {', '.join(paths)} describes a dataset, so there is nothing to score")
    if unread:
        warn(f"{run.caveat} It is left out of the trend. {first_error(unread)}")
    if failed := [each.record for each in results if isinstance(each.record, BadRecord)]:
        warn(f"A rule failed, so some fixes may be lacking. {first_error(failed)}")
    return run


def _advise(run: Run, *, links: bool) -> None:
    if not links:
        say("--links measures the points for links.")
    if run.whole.points(Status.NOT_KNOWN):
        say(
            "If the records do have a field for what is not known, name it under `concepts` in reviewfleet.yml."
        )


def _history(paths: list[str]) -> History | None:
    try:
        return History.of(paths)
    except InputError as error:
        warn(f"There is no trend: {error}")
        return None


def _say_written(output: Path, names: set[str]) -> None:
    folder = files.folder_of(output)
    say(f"Wrote {output}, and in {folder} a page and a spreadsheet for {counted(len(names), 'publisher')}.")
    if others := sorted(each.name for each in folder.iterdir() if each.stem not in names):
        warn(f"That folder also has files that this run did not write: {listed(others)}.")
