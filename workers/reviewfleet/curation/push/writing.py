"""One record's push: read it, write what still applies, and read it back."""

from dataclasses import dataclass, field

from reviewfleet.connectors.connector import Json, JsonConnector
from reviewfleet.connectors.session import Rejected, Unanswered
from reviewfleet.curation.push.comparing import Comparison, compare, side_effects
from reviewfleet.curation.push.receipt import Receipt
from reviewfleet.curation.push.wanted import RecordFixes, Refusal, Wanted
from reviewfleet.errors import PortalError

ATTEMPTS = 3


@dataclass
class Outcome:
    made: list[Wanted] = field(default_factory=list)
    already_made: int = 0
    refusals: list[Refusal] = field(default_factory=list)
    altered: Json = field(default_factory=dict)  # What the server changed besides, as it was before.


def push_record(connector: JsonConnector, fixes: RecordFixes, receipt: Receipt | None) -> Outcome:
    """With no receipt nothing is written, and the outcome is what a write would give."""
    try:
        record = connector.read(fixes.id)
    except Rejected as refusal:
        return Outcome(refusals=[Refusal(fixes.record, each.path, str(refusal)) for each in fixes.fields])
    first = now = compare(connector, fixes, record)
    if receipt is None or not first.to_make:
        return Outcome([wanted for wanted, _ in first.to_make], len(first.already_made), first.refusals)
    for _ in range(ATTEMPTS):
        before, changes = record, now.changes
        error = _write(connector, fixes, before, now, receipt)
        try:
            record = connector.read(fixes.id)
        except Rejected as refusal:
            raise PortalError(
                f"the fixes to {fixes.record} were sent, but can't be confirmed: {refusal}"
            ) from None
        now = compare(connector, fixes, record)
        # A refusal is worth another try only if someone else's edit caused it.
        if error is None or not now.to_make or (isinstance(error, Rejected) and record == before):
            break
    why = str(error or "the server accepted the change, but did not keep it")
    refusals = now.refusals + [Refusal(fixes.record, wanted.path, why) for wanted, _ in now.to_make]
    made = (
        []
        if isinstance(error, Rejected)
        else [each for each in now.already_made if each not in first.already_made]
    )
    if altered := side_effects(connector, before, changes, record) if error is None or made else {}:
        receipt.altered(fixes.id, altered)
    return Outcome(made, len(now.already_made) - len(made), refusals, altered)


def _write(
    connector: JsonConnector, fixes: RecordFixes, record: Json, comparison: Comparison, receipt: Receipt
) -> Rejected | Unanswered | None:
    receipt.sending(fixes.model_copy(update={"fields": [wanted for wanted, _ in comparison.to_make]}))
    try:
        connector.update(record, comparison.changes)
    except Rejected as error:
        receipt.refused(fixes.id)
        return error
    except Unanswered as error:
        return error
    return None
