"""The batch that a command means, and what has been decided about its findings."""

from pathlib import Path
from typing import NamedTuple

from typer import Exit

from reviewfleet.cli.console import INCOMPLETE, say, warn
from reviewfleet.cli.jobs import find_target, report_missing
from reviewfleet.curation.accepted import accepted, disputed, files_of, rejected, unreviewed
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
from reviewfleet.store.views import BatchView


class Decided(NamedTuple):
    decisions: list[Decision]
    files: list[str]  # All that were reviewed.
    batch_id: str | None = None  # If these are all its decisions.
    is_whole: bool = True  # Every record that could be read has its result.
    status: int = 0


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


def read_decided(paths: list[Path], batch: str | None = None, root: Path = Path()) -> Decided:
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
    for dispute in left.values():
        warn(f"Left undecided: {dispute}.")
    decided = [each for at, each in enumerate(decided) if at not in left]
    if paths and not ledgers:
        if batch:
            raise InputError("--batch is of no use with files of format 1, which hold their own findings")
        return Decided(decided, files)
    if not paths and not own:
        raise InputError(f"there is no {project / NAME}; decide with `reviewfleet board`, or name a file")
    ledger.add(
        Entry(**line)
        for name, each in listed
        if each.decision == "reject"
        for line in ledger_lines(each, name)
    )
    store = open_store()
    found = find_batch(store, batch, root)
    jobs = [job.with_possible() for job in findings_of(store, found)]
    if report_missing(found, jobs):
        raise Exit(INCOMPLETE)
    say(
        f"Using the findings of batch {found.batch_id} ({found.label}), of {counted(found.expected, 'record')}."
    )
    roster = Roster(jobs, project)
    ledger, named = ledger.place(roster), named and named.place(roster)
    for dispute in disputed(ledger, jobs):
        warn(f"Left undecided: {dispute}.")
    decided += accepted(ledger, jobs, named) + rejected(ledger, jobs, named)
    if left_out := unreviewed(jobs):
        warn(f"That batch has no result for {counted(left_out, 'record')}, so no fix is made in those.")
    status = INCOMPLETE if found.unfinished else 0
    return Decided(decided, files + files_of(jobs), None if paths else found.batch_id, not left_out, status)
