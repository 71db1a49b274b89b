"""The corrected files that decisions give. `apply` and the board both write these."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reviewfleet.curation.apply import File, Plan, plan_file, plan_unseen, rewrite
from reviewfleet.curation.decisions import Decision
from reviewfleet.errors import InputError
from reviewfleet.records.encoding import encoding_of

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
            yield Correction(plan, file, targets[name], content)
        else:
            yield Correction(plan)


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
            encoding = encoding_of(content, given or next(reviewed_in, None))
            chosen = (each.source.two_columns for each in accepted if each.source)
            file = File(content, name, replace(encoding, two_columns=next(filter(None, chosen), None)))
            plan = plan_file(file, accepted)
            if len(plan.refusals) == len(accepted) and not file.encoding.two_columns:
                # Earlier versions read every table by rows.
                by_rows = File(content, name, replace(encoding, two_columns="rows"))
                if len((other := plan_file(by_rows, accepted)).refusals) < len(accepted):
                    return by_rows, other
            return file, plan
    except OSError as error:
        why = f"{name}: {error.strerror}; run this where the review ran, or give --root"
    except InputError as error:
        why = f"{name}: {error}"
    return None, Plan(refusals=[(decision, why) for decision in accepted])


def _copies(originals: dict[str, Path], folder: Path) -> dict[str, Path]:
    """Below `folder`, the files keep their places relative to each other."""
    common = os.path.commonpath([path.parent for path in originals.values()]) if originals else ""
    return {name: folder / path.relative_to(common) for name, path in originals.items()}
