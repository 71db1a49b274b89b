"""The `apply` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from reviewfleet.cli import options
from reviewfleet.cli.console import INCOMPLETE, say
from reviewfleet.cli.decided import read_decided, say_not_made
from reviewfleet.curation.apply import json_patches
from reviewfleet.curation.corrections import Correction, corrections
from reviewfleet.curation.ledger import NAME
from reviewfleet.curation.project import COPIES
from reviewfleet.curation.write_back import WriteBack
from reviewfleet.errors import InputError
from reviewfleet.records.encoding import codec_named
from reviewfleet.records.writing import access_of, write_atomically
from reviewfleet.report.terminal import counted, json_text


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
    decided, files, batch_id, is_whole, status, undecided = read_decided(named, batch, root)
    if patch:
        planned = list(corrections(decided, output_dir, root, given, named, patch))
        patches = [one for each in planned for one in json_patches(each.plan)]
        access = access_of((each.original for each in planned if each.original and each.plan.fixes), patch)
        write_atomically(patch, f"{json_text(patches, indent=2)}\n".encode(), access)
        say(f"Wrote {patch}: patches for {counted(len(patches), 'record')}.")
        raise Exit(_summarise(planned, "Made patches of", undecided) or status)
    work = WriteBack(
        decided,
        files,
        batch_id,
        in_place=in_place,
        folder=output_dir,
        root=root,
        encoding=given,
        keep=named,
        is_whole=is_whole,
    )
    for each in work.write():
        say(each.text, "yellow" if each.is_warning else "")
    raise Exit(
        _summarise(work.corrections, "Applied", undecided) or (INCOMPLETE if work.has_failed else status)
    )


def _summarise(planned: list[Correction], verb: str, undecided: Sequence[str]) -> int:
    plans = [each.plan for each in planned]
    refusals = [refusal for plan in plans for refusal in plan.refusals]
    made = sum(len(fix.decisions) for plan in plans for fix in plan.fixes)
    others = {"already made": sum(plan.already_made for plan in plans), "refused": len(refusals)}
    say(
        f"{verb} {made:,} of the accepted fixes, counting one for each field"
        + "".join(f"; {n:,} {name}" for name, n in others.items() if n)
        + "."
    )
    say_not_made(undecided, [(each.record, each.path, why) for each, why in refusals])
    return INCOMPLETE if refusals else 0
