"""The corrected files that decisions give. `apply` and the board both write these."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reviewfleet.curation.apply import File, Plan, plan_file, plan_unseen, rewrite
from reviewfleet.curation.decisions import Decision
from reviewfleet.errors import InputError
from reviewfleet.records.compression import packed_like, unpacked
from reviewfleet.records.encoding import encoding_of
from reviewfleet.records.formats import MODULES, type_of

FOLDER = Path("corrected")


@dataclass(frozen=True)
class Correction:
    plan: Plan
    file: File | None = None
    target: Path | None = None
    content: bytes | None = None  # None if there is nothing to write.


def corrections(
    decided: Sequence[Decision],
    folder: Path | None,
    root: Path = Path(),
    encoding: str | None = None,
    keep: Iterable[Path] = (),
    patch: Path | None = None,
) -> Iterator[Correction]:
    """One for each file. With no `folder` the targets are the originals, and with `patch` only plans are made."""
    by_file: dict[str, list[Decision]] = defaultdict(list)
    for decision in (each for each in decided if each.decision == "accept"):
        by_file[decision.source.file if decision.source else "-"].append(decision)
    originals = {name: Path(os.path.abspath(root / name)) for name in by_file if name != "-"}  # noqa: PTH100
    targets = _copies(originals, folder) if folder else originals
    inputs = {
        path.resolve() for path in {*keep, *(root / each.source.file for each in decided if each.source)}
    }
    if folder and inputs & {path.resolve() for path in ([patch] if patch else targets.values())}:
        raise InputError("that would overwrite an input; choose another place, or ask for --in-place")
    for name, accepted in by_file.items():
        file, plan = _plan(name, originals.get(name), accepted, encoding, needs_file=not patch)
        if not patch and file and plan.fixes and (content := rewrite(file, plan)) != file.content:
            yield Correction(plan, file, targets[name], packed_like(file.stored, content))
        else:
            yield Correction(plan)


def reviewed_file(name: str, path: Path, decisions: Sequence[Decision], given: str | None = None) -> File:
    """The file as the review read it, unless `given` names another encoding. Raises InputError."""
    sources = [each.source for each in decisions if each.source]
    try:
        stored = path.read_bytes()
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
    if chosen or not MODULES.get(type_of(name), "").startswith("table."):
        return file
    # Earlier versions read every table by rows, and their decisions don't say so.
    by_rows = replace(file, encoding=replace(encoding, two_columns="rows"))
    return by_rows if not _fits(file, decisions) and _fits(by_rows, decisions) else file


def _fits(file: File, decisions: Sequence[Decision]) -> bool:
    return len(plan_file(file, decisions).refusals) < len(decisions)


def _plan(
    name: str, path: Path | None, accepted: list[Decision], given: str | None, *, needs_file: bool
) -> tuple[File | None, Plan]:
    if path is None and not needs_file:
        return None, plan_unseen(accepted)
    why = "it came from Python or standard input, not a file; use --patch"
    try:
        if path:
            file = reviewed_file(name, path, accepted, given)
            return file, plan_file(file, accepted)
    except InputError as error:
        why = str(error)
    return None, Plan(refusals=[(decision, why) for decision in accepted])


def _copies(originals: dict[str, Path], folder: Path) -> dict[str, Path]:
    """Below `folder`, the files keep their places relative to each other."""
    common = os.path.commonpath([path.parent for path in originals.values()]) if originals else ""
    return {name: folder / path.relative_to(common) for name, path in originals.items()}
