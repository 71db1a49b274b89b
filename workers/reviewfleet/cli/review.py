"""The commands that start work: `review` and `retry`."""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from reviewfleet.cli.console import INTERRUPTED, Format, FormatOption, say
from reviewfleet.cli.jobs import find_target
from reviewfleet.cli.outcome import conclude
from reviewfleet.cli.progress import follow
from reviewfleet.cli.venue import Venue
from reviewfleet.errors import InputError, StoreError
from reviewfleet.fleet.plan import HOW_TO_ADD_A_MODEL, default_manifest, model_label, plan
from reviewfleet.fleet.queues import open_store
from reviewfleet.records.reading import read_records
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.files import check_output
from reviewfleet.report.terminal import counted
from reviewfleet.review.assets import Assets, load_manifest
from reviewfleet.review.manifest import Manifest
from reviewfleet.review.spec import DEFAULT_PRESET, PRESETS, Spec
from reviewfleet.store.jobs import NewBatch
from reviewfleet.store.registry import Profile
from reviewfleet.store.views import BatchView

ModelOption = Annotated[
    str | None, typer.Option(help="provider:name, such as openai:gpt-4o, or a configured name.")
]
DetachOption = Annotated[bool, typer.Option("--detach", help="Print the batch's id and leave it running.")]


def review(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")
    ],
    model: ModelOption = None,
    manifest: Annotated[
        str | None, typer.Option(metavar="FILE", help="A manifest's path, or a bundled name.")
    ] = None,
    preset: Annotated[str, typer.Option(help=f"How turns are taken: {', '.join(PRESETS)}.")] = DEFAULT_PRESET,
    instructions: Annotated[str | None, typer.Option(help="What the whole team should put first.")] = None,
    form: FormatOption = Format.TABLE,
    output: Annotated[Path | None, typer.Option(help="Also write the results to this file.")] = None,
    detach: DetachOption = False,
    fail_on: Annotated[
        int | None, typer.Option(min=1, max=5, help="Exit 1 on a finding this severe.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Review only the first N records.")] = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Reviews at once, when there is no fleet.")
    ] = None,
) -> None:
    """Review records, and print the findings."""
    if detach and (output or fail_on):
        raise InputError("--detach doesn't wait for results, so it can't go with --output or --fail-on")
    if output:
        _check_output(output, paths)
    records = _read(paths, limit)
    with Venue(model, concurrency) as venue:
        team = _manifest(manifest or default_manifest(venue.profile, venue.model))
        spec = plan(venue.profile, team, preset=preset, instructions=instructions, model=venue.model)
        venue.start_worker()
        batch_id = _submit(venue, spec, records, label=" ".join(paths))
        if detach:
            return _detach(batch_id, spec)
        batch = _follow_or_pause(venue, batch_id)
        raise typer.Exit(conclude(venue.store, batch, form=form, output=output, fail_on=fail_on))


def retry(
    target: Annotated[str, typer.Argument(metavar="JOB|BATCH")],
    model: ModelOption = None,
    form: FormatOption = Format.TABLE,
    detach: DetachOption = False,
) -> None:
    """Run failed, cancelled and partial jobs again, and resume a paused batch. Finished calls are kept."""
    store = open_store()
    batch, job_ids = find_target(store, target)
    spec = Spec.model_validate_json(store.jobs.spec(batch.spec))
    if not any(job.can_retry for job in store.jobs.jobs(job_ids)):
        return say(f"Nothing to retry in {target}.")
    with Venue(model or batch.model or None) as venue:
        if venue.is_fleet and model:
            raise InputError(
                "on a fleet a batch keeps its model; to use another, run `reviewfleet review --model`"
            )
        plan(
            venue.profile,
            spec.manifest,
            preset=spec.preset,
            instructions=None,
            model=spec.model if spec.models else None,
        )
        venue.start_worker()
        store.jobs.resume(batch, venue.queue, model_label(venue.profile, spec))
        say(f"Batch {batch.batch_id}: queued {counted(store.jobs.retry(job_ids), 'job')} again.")
        if detach:
            return _detach(batch.batch_id, spec)
        raise typer.Exit(conclude(store, _follow_or_pause(venue, batch.batch_id), form=form))


def _read(paths: list[str], limit: int | None) -> list[Record | BadRecord]:
    records = list(islice(read_records(paths), limit))
    errors = [record.error for record in records if isinstance(record, BadRecord)]
    if len(errors) == len(records):
        more = f" (and {len(errors) - 1:,} more)" if len(errors) > 1 else ""
        raise InputError(f"{errors[0]}{more}" if errors else f"no records in {', '.join(paths)}")
    return records


def _check_output(output: Path, paths: list[str]) -> None:
    check_output(output)
    if any(Path(path).resolve() == output.resolve() for path in paths):
        raise InputError(f"--output {output} is also an input, and would be overwritten")


def _manifest(name: str) -> Manifest:
    path = Path(name)
    return load_manifest(path, name) if path.is_file() or path.name != name else Assets().load(name)


def _submit(venue: Venue, spec: Spec, records: list[Record | BadRecord], label: str) -> str:
    model = model_label(venue.profile, spec)
    batch = NewBatch(
        spec=spec.model_dump_json(),
        queue=venue.queue,
        label=label.encode(errors="replace").decode(),
        retention=(venue.profile or Profile()).retention,
        model=model,
        urgent=len(records) == 1,
    )
    venue.store.jobs.submit(batch, records)
    say(
        f"Batch {batch.batch_id}: {counted(len(records), 'record')}, {f'with {model}' if model else 'checks only'}."
    )
    return batch.batch_id


def _detach(batch_id: str, spec: Spec) -> None:
    print(batch_id)
    if not spec.models:
        say(
            f"No model takes part: only the model-free checks run. For a full review, {HOW_TO_ADD_A_MODEL}.",
            "yellow",
        )
    say(f"Follow it with `reviewfleet jobs {batch_id}`.")


def _follow_or_pause(venue: Venue, batch_id: str) -> BatchView:
    try:
        return follow(venue, batch_id)
    except KeyboardInterrupt:
        with suppress(StoreError):
            venue.store.jobs.pause(batch_id, "user", "it was interrupted", patience=2)
            say(f"Paused batch {batch_id}. The same command picks it up where it was.", "yellow")
        raise typer.Exit(INTERRUPTED) from None
