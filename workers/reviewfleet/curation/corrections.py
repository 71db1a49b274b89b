"""The corrected files that decisions give, and where each goes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reviewfleet.curation.apply import FieldFix, File, Plan, plan_file, plan_unseen, rewrite
from reviewfleet.curation.originals import AsReviewed, Made, as_reviewed, check_is_whole
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.records.compression import packed_like, unpacked
from reviewfleet.records.digests import digest
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import MODULES, type_of


@dataclass(frozen=True)
class Correction:
    plan: Plan
    original: Path | None = None
    target: Path | None = None
    file: File | None = None
    before: AsReviewed | None = None
    content: bytes | None = None  # None if there is nothing to write.
    made: Sequence[Made] = ()  # All that `content` holds, with what is in the original already.
    undone: Sequence[Made] = ()  # Written into the original before, and no longer accepted.


def corrections(
    decided: Sequence[Decision],
    folder: Path | None,
    root: Path = Path(),
    encoding: str | None = None,
    keep: Iterable[Path] = (),
    patch: Path | None = None,
    files: Iterable[str] = (),
    batch_id: str | None = None,
) -> Iterator[Correction]:
    """One for each file that was reviewed or decided on.

    With no `folder` the targets are the originals, and with `patch` only plans are made. A `batch_id` says that
    `decided` is all that stands for that batch, so whatever else an earlier run wrote in place is taken back.
    """
    by_file: dict[str, list[Decision]] = {name: [] for name in files}
    for decision in decided:
        accepted = by_file.setdefault(decision.source.file if decision.source else "-", [])
        accepted += [decision] if decision.decision == "accept" else []
    originals = {name: Path(os.path.abspath(root / name)) for name in by_file if name != "-"}  # noqa: PTH100
    targets = _copies(originals, folder) if folder else originals
    inputs = {path.resolve() for path in {*keep, *originals.values()}}
    written = [patch] if patch else [target for name, target in targets.items() if by_file[name]]
    if folder and inputs & {path.resolve() for path in written}:
        raise InputError("that would overwrite an input; choose another place, or ask for --in-place")
    for name, accepted in by_file.items():
        if not (original := originals.get(name)):
            why = "it came from Python or standard input, not a file; use --patch"
            yield Correction(plan_unseen(accepted) if patch else _refused(accepted, why))
            continue
        blank = Correction(Plan(), original, targets[name])
        may_write = not folder or targets[name].resolve() not in inputs
        before = as_reviewed(original, batch_id) if batch_id and may_write else None
        try:
            if accepted or before:
                check_is_whole(original)
                file = reviewed_file(name, original, accepted, encoding, before.stored if before else None)
                blank = replace(blank, plan=plan_file(file, accepted), file=file)
        except InputError as error:
            blank = replace(blank, plan=_refused(accepted, str(error)))
        yield _rewritten(blank, blank.file, before) if blank.file and not patch else blank


def reviewed_file(
    name: str,
    path: Path,
    decisions: Sequence[Decision],
    given: str | None = None,
    stored: bytes | None = None,
) -> File:
    """The file as the review read it, unless `given` names another encoding. Raises InputError."""
    sources = [each.source for each in decisions if each.source]
    try:
        stored = path.read_bytes() if stored is None else stored
        content = unpacked(stored)
        encoding = encoding_of(
            content, given or next(filter(None, (each.encoding for each in sources)), None)
        )
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}; run this where the review ran, or give --root") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    chosen = next(filter(None, (each.two_columns for each in sources)), None)
    file = File(content, name, replace(encoding, two_columns=chosen), stored)
    if chosen or not str(MODULES.get(type_of(name))).startswith("table."):
        return file
    # Earlier versions read every table by rows, and their decisions don't say so.
    by_rows = replace(file, encoding=replace(encoding, two_columns="rows"))
    return by_rows if not _fits(file, decisions) and _fits(by_rows, decisions) else file


def _fits(file: File, decisions: Sequence[Decision]) -> bool:
    return len(plan_file(file, decisions).refusals) < len(decisions)


def _refused(accepted: list[Decision], why: str) -> Plan:
    return Plan(refusals=[(decision, why) for decision in accepted])


def _rewritten(blank: Correction, file: File, before: AsReviewed | None) -> Correction:
    plan, before = blank.plan, before or AsReviewed(file.stored, file.stored, [])
    text = rewrite(file, plan) if plan.fixes else file.content
    content = file.stored if text == file.content else packed_like(file.stored, text)
    made, earlier = [_made(fix) for fix in plan.fixes], set(before.made)
    plan.already_made += sum(len(fix.decisions) for fix in plan.fixes if _made(fix) in earlier)
    plan.fixes = [fix for fix in plan.fixes if _made(fix) not in earlier]
    if content == before.now:
        return blank
    fields = {(each.job_id, each.path) for each in made}
    undone = [each for each in before.made if (each.job_id, each.path) not in fields]
    return replace(blank, before=before, content=content, made=made, undone=undone)


def _made(fix: FieldFix) -> Made:
    first = fix.decisions[0]
    return Made(job_id=first.job_id, record=first.record, path=first.path, value=digest(fix.change.value))


def _copies(originals: dict[str, Path], folder: Path) -> dict[str, Path]:
    """Below `folder`, the files keep their places relative to each other, whichever of them have fixes."""
    common = os.path.commonpath([path.parent for path in originals.values()]) if originals else ""
    return {name: folder / path.relative_to(common) for name, path in originals.items()}
