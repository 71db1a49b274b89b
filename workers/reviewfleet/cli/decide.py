"""The `decide` command, and the decisions that a review leaves out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument

from reviewfleet.cli.console import say
from reviewfleet.curation.decisions import read_all, rejected_marks
from reviewfleet.curation.importing import is_format_1, read_entries
from reviewfleet.curation.ledger import NAME, Ledger, project_folder
from reviewfleet.report.terminal import counted

MAX_DISPUTES = 10


def decide(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Spreadsheet reports, or decisions files.")
    ],
) -> None:
    entries = [entry for path in files for entry in read_entries(path)]
    with Ledger.changing(files) as ledger:
        ledger.add(entries)
    say(f"Read {counted(len(entries), 'decision')} into {project_folder() / NAME}.")
    say_disputes(ledger)


def rejections(files: Sequence[Path]) -> list[str]:
    """The marks of what the project's decisions, and those of `files`, reject."""
    ledger, older = Ledger.load(), [path for path in files if is_format_1(path)]
    ledger.add(entry for path in files if path not in older for entry in read_entries(path))
    say_disputes(ledger)
    return sorted({*ledger.rejections(), *rejected_marks(read_all(older))})


def say_disputes(ledger: Ledger) -> None:
    disputes = ledger.disputes()
    for standing in disputes[:MAX_DISPUTES]:
        first = standing.entries[0]
        edit = repr(first.wrong) + (f" → {first.right!r}" if first.right is not None else "")
        views = "; ".join(
            f"{each.who} {each.decision}s it"
            + (f" as {each.value!r}" if each.value else "")
            + (f" ({each.reason})" if each.reason else "")
            for each in standing.entries
        )
        place = f"in {first.record}, {first.path}" if first.record else "everywhere"
        say(f"Colleagues disagree about {edit} {place}, so it stays open: {views}.", "yellow")
    if len(disputes) > MAX_DISPUTES:
        say(
            f"They disagree about {len(disputes) - MAX_DISPUTES:,} more edits. The board shows them.",
            "yellow",
        )
