"""The batch that a command means, and what has been decided about its findings."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from typer import Exit

from reviewfleet.cli.console import INCOMPLETE, say, warn
from reviewfleet.cli.jobs import find_target, report_missing
from reviewfleet.curation.accepted import accepted, disputed, files_of, rejected, unreviewed
from reviewfleet.curation.file_run import FileRun
from reviewfleet.curation.ledger import NAME, Entry, Ledger
from reviewfleet.curation.merging import contested, decides_whole_findings, merge, read_all, read_decisions
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.fleet.queues import open_store
from reviewfleet.report.files import findings_of
from reviewfleet.report.terminal import counted
from reviewfleet.store import Store
from reviewfleet.store.migrations.files_decisions import ledger_lines
from reviewfleet.store.origins import latest_batch
from reviewfleet.store.views import BatchView, JobView


class Decided(NamedTuple):
    decisions: list[Decision]
    files: list[str]  # All that were reviewed.
    batch_id: str | None = None  # If these are all its decisions.
    is_whole: bool = True  # Every record that could be read has its result.
    status: int = 0
    undecided: Sequence[str] = ()  # A sentence for each fix that a dispute or a doubt holds up.


class _Findings(NamedTuple):
    batch_id: str
    jobs: list[JobView]
    is_finished: bool = True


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


def read_decided(
    paths: list[Path], batch: str | None = None, root: Path = Path(), *, needs_batch: bool = False
) -> Decided:
    """With no `paths`, they are the project's. Only files of format 1 need no batch."""
    ledgers = [path for path in paths if not decides_whole_findings(path)]
    older = [path for path in paths if path not in ledgers]
    # The decisions of the folder that was reviewed come before those of any other.
    project = project_folder(root)
    own = next((each / NAME for each in (project, project_folder()) if (each / NAME).exists()), None)
    ledger = Ledger.load(own)  # It disputes what named files accept, but adds no fix to theirs.
    named = Ledger(merge(ledger, ledgers)) if paths else None
    listed = [(str(path), each) for path in older for each in read_decisions(path)]
    files = [each.source.file for _, each in listed if each.source]
    decided = read_all(older)
    left = contested(decided, ledger, older)
    decided = [each for at, each in enumerate(decided) if at not in left]
    if paths and not ledgers:
        if batch:
            raise InputError("--batch is of no use with files of format 1, which hold their own findings")
        return Decided(decided, files, undecided=[*left.values()])
    if not paths and not own:
        raise InputError(f"there is no {project / NAME}; decide with `reviewfleet board`, or name a file")
    ledger.add(
        Entry(**line)
        for name, each in listed
        if each.decision == "reject"
        for line in ledger_lines(each, name)
    )
    batch_id, jobs, is_finished = (None if batch or needs_batch else _of_files(root)) or _of_batch(
        batch, root
    )
    roster = Roster(jobs, project)
    ledger, named = ledger.place(roster), named and named.place(roster)
    decided += accepted(ledger, jobs, named) + rejected(ledger, jobs, named)
    if left_out := unreviewed(jobs):
        warn(f"That batch has no result for {counted(left_out, 'record')}, so no fix is made in those.")
    status, undecided = 0 if is_finished else INCOMPLETE, [*left.values(), *disputed(ledger, jobs)]
    return Decided(
        decided, files + files_of(jobs), None if paths else batch_id, not left_out, status, undecided
    )


def say_not_made(undecided: Sequence[str], refusals: Sequence[tuple[str, str, str]] = ()) -> None:
    """A command ends with this, where it is seen. A refusal is a record, a path and a reason."""
    if undecided or refusals:
        say("")
    for dispute in undecided:
        warn(f"Left undecided: {dispute}.")
    for record, path, why in sorted(refusals, key=lambda each: each[2]):
        warn(f"Refused: {record}, {path}: {why}")


def _of_files(root: Path) -> _Findings | None:
    if not (run := FileRun.latest(root) or (FileRun.latest(project_folder()) if root == Path() else None)):
        return None
    say(f"Using the findings of the last board ({run.label}), of {counted(len(run.results), 'record')}.")
    return _Findings(run.batch_id, [job.with_possible() for job in run.jobs()])


def _of_batch(name: str | None, root: Path) -> _Findings:
    store = open_store()
    found = find_batch(store, name, root)
    jobs = [job.with_possible() for job in findings_of(store, found)]
    if report_missing(found, jobs):
        raise Exit(INCOMPLETE)
    say(
        f"Using the findings of batch {found.batch_id} ({found.label}), of {counted(found.expected, 'record')}."
    )
    return _Findings(found.batch_id, jobs, not found.unfinished)
