"""What `check` and `review` both tell the curator: of the baseline, of doubtful decisions, and of what was not checked."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from reviewfleet.agents.spec import Spec
from reviewfleet.catalogue.index import Index
from reviewfleet.checks.house_rules import HouseRules
from reviewfleet.checks.profiles.registry import suggested
from reviewfleet.checks.unchecked import Reader, inferred, unchecked
from reviewfleet.cli.console import say, warn, warn_of_first
from reviewfleet.cli.meter import meter
from reviewfleet.curation.baseline import Known, passing, write_baseline
from reviewfleet.curation.ledger import Ledger
from reviewfleet.curation.roster import Roster
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import Found
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.report.checking import Progress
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
        warn(
            f"The baseline has {counted(unconfirmed, 'edit')} under a name that several records go by, and still lets"
            " them pass. Confirm which records are meant by running once with --update-baseline."
        )
    return marks


def say_agents_left(spec: Spec, manifest: str | None) -> None:
    if spec.manifest.agents:
        warn(f"Only the checks of {manifest} run. `reviewfleet review` runs its agents too.")


def say_unconfirmed(ledger: Ledger, found: Found) -> None:
    warn_of_first(ledger.to_confirm(found), "{} more decisions need confirming. The board shows them.")


def say_unchecked(
    spec: Spec, entries: Iterable[Record | BadRecord], index: Index, unread: Reader | None = None
) -> None:
    records = [each for each in entries if isinstance(each, Record)]

    def with_progress(progress: Progress) -> Iterator[Record]:
        for done, record in enumerate(records):
            progress("Looking for text that was not checked", done, len(records))
            yield record

    with meter() as progress:
        said = unchecked(
            with_progress(progress), index, spec.house_rules or HouseRules(), spec.manifest.checks, unread
        )
    for message in said:
        warn(message)
    if "completeness" in spec.manifest.checks and (message := inferred(index)):
        say(message)


def say_profile(
    spec: Spec, entries: Iterable[Record | BadRecord], found: Iterable[Iterable[Finding]]
) -> None:
    """Tells advice from demands. With no profile, it names the one that most records are plainly of."""
    house = spec.house_rules or HouseRules()
    if count := sum(each.is_advice for findings in found for each in findings):
        verb = "is" if count == 1 else "are"
        say(f"Of the findings, {count:,} {verb} only advice, which fails nothing. --no-advice hides it.")
    elif not (house.profile or house.json_schema) and house.rules.get("profile_violation", True):
        records = [each for each in entries if isinstance(each, Record)]
        if found_standard := suggested(records):
            say(
                "These records look like {}. To hold them to a standard, add --profile {}.".format(
                    *found_standard
                )
            )
