"""The `review` command."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reviewfleet.catalogue.index import Index
from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, Format, first_error, say, say_pages
from reviewfleet.cli.decide import give_keys, rejections
from reviewfleet.cli.dry_run import print_estimate, print_forecast
from reviewfleet.cli.history import add_reviews_score, add_run
from reviewfleet.cli.links import links_of, say_links_left, say_links_planned
from reviewfleet.cli.notices import known_marks, say_profile, say_unchecked, say_unconfirmed
from reviewfleet.cli.outcome import conclude, leave_running, less
from reviewfleet.cli.progress import PATIENCE, follow
from reviewfleet.cli.workers import Workers
from reviewfleet.curation.baseline import read_baseline
from reviewfleet.curation.fates import Reviewed
from reviewfleet.curation.file_run import forget_file_run
from reviewfleet.curation.history import History
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError, StoreError
from reviewfleet.records.formats import MODULES, type_of
from reviewfleet.records.formats.pages import SavedPage
from reviewfleet.records.keys import with_keys
from reviewfleet.records.reading import read_records, refuse_own_files
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.files import check_output, results_of
from reviewfleet.report.terminal import counted
from reviewfleet.store.origins import origin_here
from reviewfleet.submission.budget import check_prices
from reviewfleet.submission.house_rules import with_profile
from reviewfleet.submission.sample import draw
from reviewfleet.submission.submitter import MAX_PRIORITY, Options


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
    history = None if "-" in paths else History.of(paths)
    read = _read(paths, limit, encoding, two_columns)
    catalogue = [record for record in read if isinstance(record, Record)]
    roster = Roster(catalogue)
    if not (limit or dry_run):
        give_keys(roster)
    ledger, rejected = rejections(decisions or (), catalogue, roster)
    if history:
        history.follow(roster, catalogue)
    drawn = draw(catalogue, sample) if sample else []
    records: Sequence[Record | BadRecord] = drawn or read
    left_out = [record for record in read if isinstance(record, BadRecord)] if drawn else []
    say_pages([each for each in left_out if isinstance(each, SavedPage)], "The sample and its forecast cover")
    if unreadable := [each for each in left_out if not isinstance(each, SavedPage)]:
        count = counted(len(unreadable), "unreadable record")
        say(f"The sample and its forecast leave out {count}. The first is {unreadable[0].error}", "yellow")
    with Workers(model, concurrency) as workers:
        spec = workers.plan(
            manifest,
            preset=preset,
            instructions=instructions,
            words=words,
            pack=pack,
            several=len(read) > 1,
            fill=fill,
        )
        spec = with_profile(spec, profile, no_advice=no_advice)
        spec = spec.model_copy(update={"batch_api": batch_api, "links": links}).for_files(
            each.file for each in catalogue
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
        asked = Options(
            " ".join(paths),
            origin_here(),
            fresh=fresh,
            max_tokens=max_tokens,
            max_cost=max_cost,
            priority=priority,
            rejected=rejected,
            seen=history.marks() if history else (),
            catalogue=catalogue if drawn else None,
        )
        batch_id = workers.start_batch(spec, records, asked)
        forget_file_run()
        say_unchecked(spec, records, index := _index_of(workers, batch_id))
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
            baseline if update_baseline and done else None, known, roster, done, is_whole=is_whole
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
            put_off=(put_off := ledger.plans.put_off()),
        )
        say_profile(spec, records, done.values())
        say_links_left(links_of(records, spec), spec)
        say_unconfirmed(ledger, done)
        if history and len(jobs) == len(records) and not (limit or sample or batch.unfinished):
            reviewed = [
                Reviewed(record, less(job, put_off).findings, job.rejected, job.partial)
                for job, record in zip(jobs, records, strict=True)
            ]
            add_run(history, batch_id, reviewed, put_off.union(rejected))
            if len(catalogue) == len(read) and not batch.lost:
                answers = workers.store.links.all_answers(batch_id)
                add_reviews_score(history, catalogue, spec, index.concepts, answers)
        if drawn and batch.state != "incomplete":  # What Redis took or kept is no random sample.
            print_forecast(workers, spec, batch, results, drawn, catalogue)
        raise Exit(status)


def _index_of(workers: Workers, batch_id: str) -> Index:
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


def _check_output(output: Path, paths: list[str]) -> None:
    check_output(output)
    for path in paths:
        if type_of(output) in MODULES and output.resolve().is_relative_to(Path(path).resolve()):
            raise InputError(
                f"--output {output} is, or would become, part of the input {path}; write it elsewhere"
            )
