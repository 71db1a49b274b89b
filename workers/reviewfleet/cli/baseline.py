"""What `check` and `review` do with `--baseline`."""

from pathlib import Path

from reviewfleet.cli.console import say
from reviewfleet.curation.baseline import Known, passing, write_baseline
from reviewfleet.curation.roster import Roster
from reviewfleet.findings.subjects import Found
from reviewfleet.report.terminal import counted


def known_marks(
    update: Path | None, known: list[Known], roster: Roster, found: Found, *, is_whole: bool
) -> frozenset[str]:
    """The marks of the findings that may pass. With `update`, that file is first made to hold them all."""
    if update:
        known = write_baseline(update, roster, found, keep_others=not is_whole)
        say(f"Wrote {update}, with {counted(sum(each.times for each in known), 'known edit')}.")
    marks, unconfirmed = passing(known, roster, found)
    if unconfirmed:
        say(
            f"The baseline has {counted(unconfirmed, 'edit')} under a name that several records go by, and still lets"
            " them pass. Confirm which records are meant by running once with --update-baseline.",
            "yellow",
        )
    return marks
