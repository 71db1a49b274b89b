"""The commands that close a curator's loop: `report` and `apply`."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, say
from reviewfleet.cli.jobs import find_target, report_missing
from reviewfleet.cli.options import PossibleOption
from reviewfleet.curation.apply import File, Plan, json_patches, plan_file, plan_unseen, rewrite
from reviewfleet.curation.decisions import Decision, read_all
from reviewfleet.errors import InputError
from reviewfleet.fleet.queues import open_store
from reviewfleet.records.encoding import codec_named, encoding_of
from reviewfleet.records.writing import write_atomically
from reviewfleet.report.files import write_report
from reviewfleet.report.terminal import counted, json_text


def report(
    output: Annotated[Path, Option(help="A .html, .xlsx, .csv, .json or .jsonl file.")],
    batch: Annotated[str | None, Argument(help="Default: the latest batch.")] = None,
    possible: PossibleOption = False,
) -> None:
    store = open_store()
    found = find_target(store, batch)[0] if batch else next(store.jobs.batches(), None)
    if found is None:
        raise InputError("there is no batch yet; run `reviewfleet review` first")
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
    decisions: Annotated[list[Path], Argument(metavar="DECISIONS...", help="Files saved from the board.")],
    output_dir: Annotated[Path, Option(help="Where the corrected copies go.")] = Path("corrected"),
    in_place: Annotated[bool, Option("--in-place", help="Replace the originals, atomically.")] = False,
    patch: Annotated[Path | None, Option(help="Write JSON Patches to this file instead.")] = None,
    root: Annotated[Path, Option(help="The folder that the review was run in.")] = Path(),
    encoding: options.EncodingOption = None,
) -> None:
    if in_place and patch:
        raise InputError("--patch writes no corrected files, so it can't go with --in-place")
    if patch and (patch.suffix != ".json" or patch.exists()):
        raise InputError(f"--patch {patch}: give a new file whose name ends in .json")
    given = None if encoding is None else codec_named(encoding)
    by_file: dict[str, list[Decision]] = defaultdict(list)
    decided = read_all(decisions)
    for decision in (each for each in decided if each.decision == "accept"):
        by_file[decision.source.file if decision.source else "-"].append(decision)
    originals = {name: Path(os.path.abspath(root / name)) for name in by_file if name != "-"}  # noqa: PTH100
    targets = originals if in_place else _copies(originals, output_dir)
    inputs = {
        path.resolve() for path in (*decisions, *(root / each.source.file for each in decided if each.source))
    }
    if not in_place and inputs & {path.resolve() for path in ([patch] if patch else targets.values())}:
        raise InputError("that would overwrite an input; choose another place, or ask for --in-place")

    plans, patches = [], list[dict[str, Any]]()
    for name, accepted in by_file.items():
        file, plan = _plan(name, originals.get(name), accepted, given, needs_file=not patch)
        plans.append(plan)
        if patch:
            patches += json_patches(plan)
        elif file and plan.fixes and (corrected := rewrite(file, plan)) != file.content:
            verb = "Replaced" if targets[name].exists() else "Wrote"
            write_atomically(targets[name], corrected)
            kept = "" if file.encoding.is_unicode else f" (in {file.encoding.name})"
            say(f"{verb} {targets[name]}{kept}: {counted(len(plan.fixes), 'field')} corrected.")
    if patch:
        write_atomically(patch, f"{json_text(patches, indent=2)}\n".encode())
        say(f"Wrote {patch}: patches for {counted(len(patches), 'record')}.")
    raise Exit(_summarise(plans, "Made patches of" if patch else "Applied"))


def _plan(
    name: str, path: Path | None, accepted: list[Decision], given: str | None, *, needs_file: bool
) -> tuple[File | None, Plan]:
    if path is None and not needs_file:
        return None, plan_unseen(accepted)
    why = "it came from Python or standard input, not a file; use --patch"
    reviewed_in = (each.source.encoding for each in accepted if each.source and each.source.encoding)
    try:
        if path:
            content = path.read_bytes()
            file = File(content, name, encoding_of(content, given or next(reviewed_in, None)))
            return file, plan_file(file, accepted)
    except OSError as error:
        why = f"{name}: {error.strerror}; run this where the review ran, or give --root"
    except InputError as error:
        why = f"{name}: {error}"
    return None, Plan(refusals=[(decision, why) for decision in accepted])


def _copies(originals: dict[str, Path], folder: Path) -> dict[str, Path]:
    """Below `folder`, the files keep their places relative to each other."""
    common = os.path.commonpath([path.parent for path in originals.values()]) if originals else ""
    return {name: folder / path.relative_to(common) for name, path in originals.items()}


def _summarise(plans: list[Plan], verb: str) -> int:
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
