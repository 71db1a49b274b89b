"""The commands that close a curator's loop: `report` and `apply`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, say
from reviewfleet.cli.jobs import find_target, report_missing
from reviewfleet.cli.options import PossibleOption
from reviewfleet.curation.accepted import accepted, disputed, files_of, rejected
from reviewfleet.curation.apply import json_patches
from reviewfleet.curation.corrections import Correction, corrections
from reviewfleet.curation.decisions import Decision, read_all, read_decisions
from reviewfleet.curation.importing import is_format_1
from reviewfleet.curation.ledger import NAME, Ledger
from reviewfleet.curation.merging import contested, merge, rejections_in
from reviewfleet.curation.project import COPIES, project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.curation.write_back import WriteBack
from reviewfleet.errors import InputError
from reviewfleet.fleet.queues import open_store
from reviewfleet.records.encoding import codec_named
from reviewfleet.records.writing import access_of, write_atomically
from reviewfleet.report.files import results_of, write_report
from reviewfleet.report.terminal import counted, json_text
from reviewfleet.store import Store
from reviewfleet.store.origins import latest_batch
from reviewfleet.store.views import BatchView


def report(
    output: Annotated[Path, Option(help="A .html, .xlsx, .csv, .json or .jsonl file.")],
    batch: Annotated[str | None, Argument(help="Default: this folder's latest batch.")] = None,
    possible: PossibleOption = False,
) -> None:
    store = open_store()
    found = find_batch(store, batch)
    sources = {job.source["file"] for job in store.jobs.jobs(found.job_ids()) if job.source}
    if any(Path(file).resolve() == output.resolve() for file in sources):
        raise InputError(f"--output {output} is one of the batch's inputs; write it elsewhere")
    write_report(store, found, output, possible=possible)
    unfinished = f"; {found.unfinished:,} are not finished yet" if found.unfinished else ""
    say(
        f"Wrote {output}: batch {found.batch_id} ({found.label}), {counted(found.expected, 'record')}{unfinished}."
    )
    raise Exit(INCOMPLETE if report_missing(store, found) else 0)


def apply(
    decisions: Annotated[
        list[Path] | None, Argument(metavar="[DECISIONS]...", help=f"Default: the project's {NAME}.")
    ] = None,
    batch: Annotated[
        str | None, Option(help="The batch whose findings are fixed. Default: this folder's latest.")
    ] = None,
    output_dir: Annotated[Path, Option(help="Where the corrected copies go.")] = COPIES,
    in_place: Annotated[bool, Option("--in-place", help="Replace the originals.")] = False,
    patch: Annotated[Path | None, Option(help="Write JSON Patches to this file instead.")] = None,
    root: Annotated[Path, Option(help="The folder that the review was run in.")] = Path(),
    encoding: options.EncodingOption = None,
) -> None:
    if in_place and patch:
        raise InputError("--patch writes no corrected files, so it can't go with --in-place")
    if patch and (patch.suffix != ".json" or patch.exists()):
        raise InputError(f"--patch {patch}: give a new file whose name ends in .json")
    given = None if encoding is None else codec_named(encoding)
    named = decisions or []
    decided, files, batch_id = _decided(named, batch, root)
    if patch:
        planned = list(corrections(decided, output_dir, root, given, named, patch))
        patches = [one for each in planned for one in json_patches(each.plan)]
        access = access_of((each.original for each in planned if each.original and each.plan.fixes), patch)
        write_atomically(patch, f"{json_text(patches, indent=2)}\n".encode(), access)
        say(f"Wrote {patch}: patches for {counted(len(patches), 'record')}.")
        raise Exit(_summarise(planned, "Made patches of"))
    work = WriteBack(
        decided,
        files,
        batch_id,
        in_place=in_place,
        folder=output_dir,
        root=root,
        encoding=given,
        keep=named,
    )
    for each in work.write():
        say(each.text, "yellow" if each.is_warning else "")
    raise Exit(_summarise(work.corrections, "Applied") or (INCOMPLETE if work.has_failed else 0))


def find_batch(store: Store, name: str | None, root: Path = Path()) -> BatchView:
    if name:
        return find_target(store, name)[0]
    if found := latest_batch(store.jobs, root) or (
        root == Path() and latest_batch(store.jobs, project_folder())
    ):
        return found
    others = ", or name one that `reviewfleet batches` lists" if next(store.jobs.batches(), None) else ""
    raise InputError(
        f"there is no batch yet for {root.resolve()}; run `reviewfleet review` there first{others}"
    )


def read_decided(paths: list[Path], batch: str | None = None, root: Path = Path()) -> list[Decision]:
    return _decided(paths, batch, root)[0]


def _decided(
    paths: list[Path], batch: str | None, root: Path
) -> tuple[list[Decision], list[str], str | None]:
    """The decisions, the files that were reviewed, and the batch's id if these are all its decisions.

    With no `paths`, they are the project's. Only files of format 1 need no batch.
    """
    ledgers = [path for path in paths if not is_format_1(path)]
    older = [path for path in paths if path not in ledgers]
    ledger = Ledger.load()  # It disputes what named files accept, but adds no fix to theirs.
    named = Ledger(merge(ledger, ledgers)) if paths else None
    files = [each.source.file for path in older for each in read_decisions(path) if each.source]
    decided = read_all(older)
    left = contested(decided, ledger, older)
    for dispute in left.values():
        say(f"Left undecided: {dispute}.", "yellow")
    decided = [each for at, each in enumerate(decided) if at not in left]
    if paths and not ledgers:
        if batch:
            raise InputError("--batch is of no use with files of format 1, which hold their own findings")
        return decided, files, None
    if not paths and not (project_folder() / NAME).exists():
        raise InputError(
            f"there is no {project_folder() / NAME}; decide with `reviewfleet board`, or name a file"
        )
    ledger.add(entry for path in older for entry in rejections_in(path))
    store = open_store()
    found = find_batch(store, batch, root)
    if report_missing(store, found):
        raise Exit(INCOMPLETE)
    say(f"Using the findings of batch {found.batch_id} ({found.label}).")
    results = results_of(store, found, possible=True)
    jobs, roster = [job.to_json() for job in results], Roster(results)
    ledger, named = ledger.place(roster), named and named.place(roster)
    for dispute in disputed(ledger, jobs):
        say(f"Left undecided: {dispute}.", "yellow")
    decided += accepted(ledger, jobs, named) + rejected(ledger, jobs, named)
    return decided, files + files_of(jobs), None if paths else found.batch_id


def _summarise(planned: list[Correction], verb: str) -> int:
    plans = [each.plan for each in planned]
    refusals = [refusal for plan in plans for refusal in plan.refusals]
    for decision, why in refusals:
        say(f"Refused: {decision.record}, {decision.path}: {why}", "yellow")
    made = sum(len(fix.decisions) for plan in plans for fix in plan.fixes)
    others = {"already made": sum(plan.already_made for plan in plans), "refused": len(refusals)}
    say(
        f"{verb} {made:,} of the accepted fixes"
        + "".join(f"; {n:,} {name}" for name, n in others.items() if n)
        + "."
    )
    return INCOMPLETE if refusals else 0
