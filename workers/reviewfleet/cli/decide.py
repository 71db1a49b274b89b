"""The `decide` command, and the decisions that a review leaves out."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument

from reviewfleet.cli.console import say, warn_of_first
from reviewfleet.curation.ledger import NAME, Ledger
from reviewfleet.curation.merging import decides_whole_findings, merge, read_all
from reviewfleet.curation.project import project_folder
from reviewfleet.curation.roster import Roster
from reviewfleet.errors import InputError
from reviewfleet.records.record import Record
from reviewfleet.report.terminal import counted
from reviewfleet.store.migrations.files_decisions import rejected_marks


def decide(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Spreadsheet reports, or decisions files.")
    ],
) -> None:
    with Ledger.changing(files) as ledger:
        entries = merge(ledger, files, is_kept=True)
    say(f"Read {counted(len(entries), 'decision')} into {project_folder() / NAME}.")
    say_disputes(ledger)


def rejections(files: Sequence[Path], records: Sequence[Record], roster: Roster) -> tuple[Ledger, list[str]]:
    """The project's decisions with those of `files`, and the marks of what they reject."""
    ledger, older = Ledger.load(), [path for path in files if decides_whole_findings(path)]
    merge(ledger, [path for path in files if path not in older])
    say_disputes(ledger.place(roster))
    marks, vague = rejected_marks(read_all(older), records)
    why = "a rejection fits several records. Confirm it by deciding again"
    warn_of_first([f"{each.record}, {each.path}: {why}" for each in vague], "So do {} more.")
    return ledger, sorted({*ledger.rejections(), *marks})


def give_keys(roster: Roster) -> None:
    """Saves which record each decision by label is about, before namesakes come or go."""
    by_label = (each for each in Ledger.load() if each.path and not (each.key or each.unconfirmed))
    if any(roster.fitting(each.identity) for each in by_label):
        with suppress(InputError), Ledger.changing() as ledger:  # The project may be read-only.
            ledger.place(roster)


def say_disputes(ledger: Ledger) -> None:
    sentences = []
    for standing in ledger.disputes():
        first = standing.entries[0]
        edit = repr(first.wrong) + (f" → {first.right!r}" if first.right is not None else "")
        place = f"in {first.record}, {first.path}" if first.record else "everywhere"
        sentences.append(f"Colleagues disagree about {edit} {place}, so it stays open: {standing.views}")
    warn_of_first(sentences, "They disagree about {} more edits. The board shows them.")
