"""One record's push: read it, compare it with what is wanted, write what still applies, and read it back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.connectors.connector import FieldChange, Json, JsonConnector, changed, overlap
from reviewfleet.connectors.session import Rejected, Unanswered
from reviewfleet.curation.filling import place_of
from reviewfleet.curation.finder import Refused
from reviewfleet.curation.push.receipt import Receipt
from reviewfleet.curation.push.wanted import CHANGED, Item, RecordFixes, Refusal, Wanted, alike
from reviewfleet.errors import InputError, PortalError
from reviewfleet.findings.proposal import same
from reviewfleet.records.additions import holds, is_blank, rooted
from reviewfleet.records.paths import Steps, format_path, parse_path, value_or_none

ATTEMPTS = 3


@dataclass
class Comparison:
    to_make: list[tuple[Wanted, FieldChange]] = field(default_factory=list)
    already_made: list[Wanted] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

    @property
    def changes(self) -> list[FieldChange]:
        return [change for _, change in self.to_make]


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


def compare(connector: JsonConnector, fixes: RecordFixes, record: Json) -> Comparison:
    """An undo passes through here too, so this is where a harmful write is refused."""
    comparison = Comparison()
    for wanted in fixes.fields:
        try:
            if any(record.get(key) != value for key, value in fixes.proof.items()):
                raise Refused("the server's record of this number is another record")
            steps = _located(wanted, record)
            if wanted.is_item:
                change = _item_change(connector, wanted, steps, record, fixes, comparison.changes)
            else:
                change = _field_change(connector, wanted, steps, record)
            if change is None:
                comparison.already_made.append(wanted)
            elif why_fixed := connector.why_fixed(change):
                raise Refused(why_fixed)
            else:
                comparison.to_make.append((wanted, change))
        except Refused as why:
            comparison.refusals.append(Refusal(fixes.record, wanted.path, str(why)))
    for place, harm in list(connector.hazards(record, comparison.changes)) if comparison.to_make else ():
        for wanted, change in [each for each in comparison.to_make if overlap(each[1].steps, place)]:
            comparison.to_make.remove((wanted, change))
            comparison.refusals.append(Refusal(fixes.record, wanted.path, harm))
    return comparison


def _field_change(connector: JsonConnector, wanted: Wanted, steps: Steps, record: Json) -> FieldChange | None:
    """None if it is made already."""
    now = value_or_none(record, steps)
    if alike(now, wanted.new) or (is_blank(wanted.old) and _is_stored(connector, steps, now, wanted.new)):
        return None
    if alike(now, wanted.old) or (is_blank(wanted.new) and _is_stored(connector, steps, now, wanted.old)):
        return FieldChange(steps, now, wanted.new)
    raise Refused(CHANGED)


def _item_change(
    connector: JsonConnector,
    wanted: Wanted,
    steps: Steps,
    record: Json,
    fixes: RecordFixes,
    earlier: list[FieldChange],
) -> FieldChange | None:
    above, is_undo = steps[:-1], wanted.new is None
    members = value_or_none(record, above) or []
    if not isinstance(members, list):
        raise Refused(CHANGED)
    coming = [each.new for each in earlier if each.is_item and each.steps[:-1] == above and not is_undo]
    item, key = wanted.old if is_undo else wanted.new, connector.identities.get(str(above[-1]))
    ours = [each.old if is_undo else each.new for each in fixes.fields if each.is_item]
    at = place_of(item, members + coming, int(steps[-1]), [key] if key else [], ours)
    if not is_undo:
        return FieldChange((*above, len(members + coming)), None, item, is_item=True) if at is None else None
    if at is not None and not _is_stored(connector, steps, members[at], item):
        raise Refused(CHANGED)
    return None if at is None else FieldChange((*above, at), members[at], None, is_item=True)


def _is_stored(connector: JsonConnector, steps: Steps, now: Any, added: Any) -> bool:
    """A server sorts the lists that it knows, and gives their items more keys. Elsewhere, people do that."""
    is_known = any(step in connector.identities for step in steps)
    return alike(now, added) or (is_known and isinstance(added, list | dict) and holds(now, added))


def side_effects(connector: JsonConnector, before: Json, changes: Sequence[FieldChange], after: Json) -> Json:
    """The values that a write lost or altered without being asked to, by their paths."""
    expected, found = (
        dict(_values(connector, value_or_none(record, connector.content), connector.content))
        | {(key,): record.get(key) for key in connector.settings}
        for record in (changed(before, changes), after)
    )
    asked = [change.new for change in changes]
    olds = [change.old for change in changes]
    return {
        format_path(steps): value
        for steps, value in expected.items()
        if not is_blank(value)
        and not same(value, found.get(steps))
        and value not in asked  # A fix that was not kept is reported as that.
        and not (value in olds and found.get(steps) in asked)  # The server's own copy of a fixed field.
    }


def _located(wanted: Wanted, record: Json) -> Steps:
    steps = list(parse_path(wanted.path))
    for depth, item in sorted(wanted.items.items()):
        steps[depth] = _position(item, value_or_none(record, tuple(steps[:depth])), steps[depth])
    holder, last = value_or_none(record, tuple(steps[:-1])), steps[-1]
    if isinstance(last, int) and not wanted.is_item:
        has_place = isinstance(holder, list) and last < len(holder)
    elif wanted.is_item or is_blank(wanted.old):  # Its parents can be made.
        try:
            has_place = bool(rooted(record, tuple(steps[: -1 if wanted.is_item else None]), None))
        except InputError:
            has_place = False
    else:
        has_place = isinstance(holder, dict) or (is_blank(holder) and is_blank(wanted.new))
    if not has_place:
        raise Refused("the field is gone since the review")
    return tuple(steps)


def _position(item: Item, members: Any, reviewed_at: int | str) -> int:
    found = [
        at for at, member in enumerate(members if isinstance(members, list) else ()) if item.matches(member)
    ]
    if not found:
        raise Refused(
            "the field is gone since the review"
            if item.key
            else f"{CHANGED}, or another in its list item has"
        )
    if len(found) == 1:
        return found[0]
    if item.key:
        raise Refused(f"the record has {item.fields[item.key][1]!r} already; remove the other on the portal")
    if reviewed_at not in found:
        raise Refused("the list has changed since the review, and several of its items could be this one")
    return int(reviewed_at)


def _values(connector: JsonConnector, node: Any, steps: Steps) -> Iterator[tuple[Steps, Any]]:
    """Items that have an identity go by it, since the server sorts some lists."""
    if isinstance(node, dict):
        for key in node.keys() - connector.bookkeeping:
            yield from _values(connector, node[key], (*steps, key))
    elif isinstance(node, list):
        identity = connector.identities.get(str(steps[-1])) if steps else None
        for position, item in enumerate(node):
            name = str(item[identity]) if isinstance(item, dict) and identity in item else position
            yield from _values(connector, item, (*steps, name))
    else:
        yield steps, node
