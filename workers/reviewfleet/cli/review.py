"""The `review` command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, Format, say, say_pages
from reviewfleet.cli.dry_run import print_estimate, print_forecast
from reviewfleet.cli.links import links_of, say_links_left, say_links_planned
from reviewfleet.cli.notices import known_marks, say_profile, say_unchecked, say_unconfirmed
from reviewfleet.cli.outcome import conclude, leave_running
from reviewfleet.cli.progress import PATIENCE, follow
from reviewfleet.cli.reviewing import Catalogue, index_of
from reviewfleet.cli.workers import Workers
from reviewfleet.curation.baseline import read_baseline
from reviewfleet.curation.file_run import forget_file_run
from reviewfleet.errors import InputError
from reviewfleet.records.formats import MODULES, type_of
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.files import check_output, results_of
from reviewfleet.report.terminal import counted
from reviewfleet.submission.budget import check_prices
from reviewfleet.submission.sample import draw
from reviewfleet.submission.submitter import MAX_PRIORITY


def review(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, or - for standard input.")],
    model: options.ModelOption = None,
    manifest: options.ManifestOption = None,
    preset: options.PresetOption = None,
    instructions: options.InstructionsOption = None,
    words: options.WordsOption = None,
    pack: options.PackOption = None,
    form: options.FormatOption = Format.TABLE,
    output: Annotated[
        Path | None, Option(help="Also write a .html, .xlsx, .csv, .json or .jsonl report.")
    ] = None,
    detach: options.DetachOption = False,
    fail_on: Annotated[int | None, Option(min=1, max=5, help="Exit 1 on a finding this severe.")] = None,
    decisions: Annotated[
        list[Path] | None, Option(help="Leave out the findings that this file rejects, too.")
    ] = None,
    baseline: options.BaselineOption = None,
    update_baseline: options.UpdateBaselineOption = False,
    possible: options.PossibleOption = False,
    links: options.LinksOption = False,
    profile: options.ProfileOption = None,
    no_advice: options.NoAdviceOption = False,
    fill: Annotated[
        bool, Option("--fill", help="Draft missing descriptions, keywords, themes, places and periods.")
    ] = False,
    fresh: options.FreshOption = False,
    batch_api: Annotated[
        bool, Option("--batch-api", help="Use the provider's batch interface: half price, within a day.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only estimate calls, tokens, price and time.")
    ] = False,
    max_tokens: options.MaxTokensOption = None,
    max_cost: options.MaxCostOption = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Review N random records, and forecast the whole.")
    ] = None,
    limit: options.LimitOption = None,
    priority: Annotated[
        int | None, Option(min=1, max=MAX_PRIORITY, help="Take this many shares of a busy fleet. Default: 1.")
    ] = None,
    patience: options.PatienceOption = PATIENCE,
    concurrency: options.ConcurrencyOption = None,
    encoding: options.EncodingOption = None,
    two_columns: options.TwoColumnsOption = None,
) -> None:
    if detach and (output or fail_on or sample):
        raise InputError(
            "--detach doesn't wait for results, so it can't go with --output, --fail-on or --sample"
        )
    if output:
        _check_output(output, paths)
    if update_baseline and not baseline:
        raise InputError("--update-baseline needs --baseline FILE")
    if baseline and (detach or (update_baseline and (limit or sample))):
        raise InputError("--baseline can't go with --detach, nor --update-baseline with --limit or --sample")
    known = read_baseline(baseline) if baseline and not update_baseline else []
    given = Catalogue.read(paths, decisions or (), limit, encoding, two_columns, dry_run=dry_run)
    read, catalogue, rejected = given.entries, given.records, given.rejected
    drawn = draw(catalogue, sample) if sample else []
    records: Sequence[Record | BadRecord] = drawn or read
    left_out = [record for record in read if isinstance(record, BadRecord)] if drawn else []
    say_pages([each for each in left_out if isinstance(each, SavedPage)], "The sample and its forecast cover")
    if unreadable := [each for each in left_out if not isinstance(each, SavedPage)]:
        count = counted(len(unreadable), "unreadable record")
        say(f"The sample and its forecast leave out {count}. The first is {unreadable[0].error}", "yellow")
    with Workers(model, concurrency) as workers:
        spec = given.plan(
            workers,
            manifest,
            preset=preset,
            instructions=instructions,
            words=words,
            pack=pack,
            fill=fill,
            profile=profile,
            no_advice=no_advice,
            links=links,
            batch_api=batch_api,
        )
        if output:
            check_output(output, has_findings=spec.manifest.output == "findings")
        if max_cost:
            check_prices(spec, workers.submitter.profile)
        if links and spec.manifest.output != "findings":
            raise InputError("--links needs a team that gives findings, and this one gives its own JSON")
        if dry_run:
            say_links_planned(records, spec)
            return print_estimate(
                workers, spec, records, fresh=fresh, rejected=frozenset(rejected), form=form
            )
        asked = replace(
            given.options(),
            fresh=fresh,
            max_tokens=max_tokens,
            max_cost=max_cost,
            priority=priority,
            catalogue=catalogue if drawn else None,
        )
        batch_id = workers.start_batch(spec, records, asked)
        forget_file_run()
        say_unchecked(spec, records, index := index_of(workers, batch_id))
        if detach:
            leave_running(batch_id, spec)
            raise Exit(INCOMPLETE if workers.was_cut_short else 0)
        batch = follow(workers, batch_id, patience)
        results = results_of(workers.store, batch)
        jobs = results if spec.manifest.output == "findings" else []
        pairs = zip(records, jobs, strict=False)
        done = {record.key: job.findings for record, job in pairs if job.findings is not None}
        is_whole = len(done) == len(jobs) and not any(job.partial for job in jobs)
        marks = known_marks(
            baseline if update_baseline and done else None, known, given.roster, done, is_whole=is_whole
        )
        status = conclude(
            workers.store,
            batch,
            results,
            form=form,
            output=output,
            fail_on=fail_on,
            possible=possible,
            known=marks,
            put_off=given.ledger.plans.put_off(),
        )
        say_profile(spec, records, done.values())
        say_links_left(links_of(records, spec), spec)
        say_unconfirmed(given.ledger, done)
        if not (limit or sample):
            given.add_to_history(workers, batch, jobs, spec, index)
        if drawn and batch.state != "incomplete":  # What Redis took or kept is no random sample.
            print_forecast(workers, spec, batch, results, drawn, catalogue)
        raise Exit(status)


def _check_output(output: Path, paths: list[str]) -> None:
    check_output(output)
    for path in paths:
        if type_of(output) in MODULES and output.resolve().is_relative_to(Path(path).resolve()):
            raise InputError(
                f"--output {output} is, or would become, part of the input {path}; write it elsewhere"
            )
