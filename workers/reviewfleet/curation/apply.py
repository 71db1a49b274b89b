"""Turning accepted decisions into changes to the records as they are now, or into refusals."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.curation.filling import Filling, UsualShapes, is_new_item
from reviewfleet.curation.finder import Finder, Refused
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.edits import edits, merge
from reviewfleet.findings.proposal import same
from reviewfleet.records import formats
from reviewfleet.records.additions import is_blank, is_empty, positions
from reviewfleet.records.digests import digest
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change
from reviewfleet.records.formats.adding import gathered
from reviewfleet.records.formats.splicing import Disagreement
from reviewfleet.records.paths import Steps, json_pointer, nearest, parse_path, value_at, value_or_none
from reviewfleet.records.record import Record, Source

_NEEDS_VALUE = "no fix is known, so it needs a value; type one on the board, or set `value` in the decision"


@dataclass(frozen=True)
class File:
    content: bytes
    name: str
    encoding: Encoding
    stored: bytes = b""  # As it is on disk, where `content` may be compressed.

    def records(self) -> list[Record]:
        entries = formats.read(io.BytesIO(self.content), self.name, self.encoding)
        return [entry for entry in entries if isinstance(entry, Record)]


@dataclass(frozen=True)
class FieldFix:
    """One field's new value, from one decision or from several merged."""

    decisions: Sequence[Decision]
    change: Change
    record: dict[str, Any] | None = None  # As it is now. None if it came from no file.

    @property
    def old(self) -> Any:
        return value_or_none(self.record, self.change.steps) if self.record else self.decisions[0].current


@dataclass
class Plan:
    fixes: list[FieldFix] = field(default_factory=list)
    refusals: list[tuple[Decision, str]] = field(default_factory=list)
    already_made: int = 0


def plan_file(file: File, decisions: Sequence[Decision]) -> Plan:
    plan, decisions = _with_values(decisions)
    records, repeats = file.records(), formats.repeats_fields(file.name)
    finder, shapes = (
        Finder(records, decisions),
        UsualShapes(() if repeats else records),
    )  # XML has its own rules.
    fields: dict[tuple[int, Steps], tuple[Record, list[Decision]]] = {}
    items: dict[int, list[Any]] = defaultdict(list)  # The new items for each record's lists.
    for decision in decisions:
        try:
            record = finder.find(decision)
            items[id(record)] += [decision.new_value] * is_new_item(record.data, decision)
            fields.setdefault((id(record), parse_path(decision.path)), (record, []))[1].append(decision)
        except Refused as why:
            plan.refusals.append((decision, str(why)))
    outer = {(record, steps[:depth]) for record, steps in fields for depth in range(1, len(steps))}
    fillings: dict[int, Filling] = {}
    for (key, steps), (record, alike) in sorted(fields.items(), key=lambda each: _order(*each[1])):
        is_item = all(is_new_item(record.data, each) for each in alike)
        for together in [[each] for each in alike] if is_item else [alike]:
            try:
                if (key, steps) in outer or any(
                    (key, steps[:depth]) in fields for depth in range(1, len(steps))
                ):
                    raise Refused(
                        "another accepted fix replaces a value that holds this one, or is inside it"
                    )
                value = agreed_value([shapes.fitted(each) for each in together])
                if is_empty(together[0].current) and not is_empty(value):
                    filling = fillings[key] = fillings.get(key) or Filling(record, repeats)
                    change = (
                        filling.item(steps, value, items[key])
                        if is_item
                        else filling.fill(steps, value, together[0])
                    )
                else:
                    change = _replacement(record, steps, together[0].current, value)
                plan.fixes += [FieldFix(together, change, record.data)] if change else []
                plan.already_made += 0 if change else len(together)
            except Refused as why:
                plan.refusals += ((decision, str(why)) for decision in together)
    return plan


def plan_unseen(decisions: Sequence[Decision]) -> Plan:
    """For records that came from no file. Only a patch can be made, and its `test` does the checking."""
    plan, decisions = _with_values(decisions)
    fields = defaultdict(list)
    for decision in decisions:
        item = digest(decision.new_value) if is_new_item({}, decision) else None
        fields[decision.job_id, decision.path, item].append(decision)
    for (job_id, path, _), alike in fields.items():
        try:
            change = Change(Source("-", None, (job_id,)), parse_path(path), agreed_value(alike))
            plan.fixes.append(FieldFix(alike, change))
        except Refused as why:
            plan.refusals += ((decision, str(why)) for decision in alike)
    return plan


def rewrite(file: File, plan: Plan) -> bytes:
    """The corrected file. A fix that its format can't take moves to the plan's refusals."""
    try:
        return _corrected(file, plan.fixes)
    except Disagreement as error:
        refused = [(fix, error.refusals.get(id(fix.change))) for fix in plan.fixes]
        plan.refusals += ((decision, why) for fix, why in refused if why for decision in fix.decisions)
        plan.fixes = [fix for fix, why in refused if not why]
    except InputError:
        count, plan.fixes = len(plan.fixes), list(_possible(file, plan.fixes, plan))
        if len(plan.fixes) == count:
            raise
    return rewrite(file, plan)


def json_patches(plan: Plan) -> list[dict[str, Any]]:
    """An RFC 6902 patch for each record, with paths from the record's own top."""
    records: dict[Source, list[FieldFix]] = defaultdict(list)
    for fix in plan.fixes:
        records[fix.change.source].append(fix)
    return [
        {
            "record": fixes[0].decisions[0].record,
            "source": source.to_json(),
            "patch": list(_operations(fixes)),
        }
        for source, fixes in records.items()
    ]


def _operations(fixes: list[FieldFix]) -> Iterator[dict[str, Any]]:
    """A patch can't test that a key is absent. It can test a list, so that an item is never added twice."""
    if (record := fixes[0].record) is None:
        changes = [(fix.change, fix.old, fix.old is not None) for fix in fixes]
    else:
        whole = gathered(record, [fix.change for fix in fixes], repeats=True)
        changes = [(change, *nearest(record, change.steps)) for change, _ in whole]
        lists = {
            each.steps[:-1]: old for each, old, exists in changes if not exists and isinstance(old, list)
        }
        yield from ({"op": "test", "path": json_pointer(steps), "value": old} for steps, old in lists.items())
    for change, old, exists in changes:
        pointer = json_pointer(change.steps)
        if exists:
            yield {"op": "test", "path": pointer, "value": old}
        yield {"op": "replace" if exists else "add", "path": pointer, "value": change.value}


def agreed_value(decisions: list[Decision]) -> Any:
    if any(decision.needs_value for decision in decisions):
        raise Refused(_NEEDS_VALUE)
    first, values = decisions[0], [decision.new_value for decision in decisions]
    if not all(is_blank(each.current) for each in decisions) and any(
        not same(decision.current, first.current) for decision in decisions
    ):
        raise Refused("the accepted fixes to this field are from reviews of different values")
    value = first.new_value
    if not all(same(value, other) for other in values):
        all_text = all(isinstance(each, str) for each in (first.current, *values))
        if (value := merge(first.current, values) if all_text else None) is None:
            raise Refused("two accepted fixes change the same words; accept one, or edit one to do both")
    return value


def _with_values(decisions: Sequence[Decision]) -> tuple[Plan, list[Decision]]:
    """Those without one are refused first, so that they don't hold up other fixes to their fields."""
    plan = Plan(refusals=[(decision, _NEEDS_VALUE) for decision in decisions if decision.needs_value])
    return plan, [decision for decision in decisions if not decision.needs_value]


def _replacement(record: Record, steps: Steps, reviewed: Any, value: Any) -> Change | None:
    """None if the record has the corrected value already."""
    now, exists = _current(record, steps)
    if same(now, value) or (not exists and value == ""):
        return None
    if not same(now, reviewed) and not _is_partly_made(reviewed, now, value):
        raise Refused(
            "the value has changed since the review" if exists else "the field is gone since the review"
        )
    assert record.source
    return Change(record.source, steps, value)


def _order(record: Record, decisions: list[Decision]) -> list[int]:
    return positions(parse_path(decisions[0].path)) if decisions[0].current is None else []


def _is_partly_made(reviewed: Any, now: Any, value: Any) -> bool:
    """Whether all that has changed since the review is some of the accepted edits."""
    if not all(isinstance(each, str) for each in (reviewed, now, value)):
        return False
    return set(edits(reviewed, now)) <= set(edits(reviewed, value))


def _current(record: Record, steps: Steps) -> tuple[Any, bool]:
    try:
        return value_at(record.data, steps), True
    except KeyError:
        return None, False


def _corrected(file: File, fixes: Sequence[FieldFix]) -> bytes:
    return formats.rewrite(file.content, file.name, file.encoding, [fix.change for fix in fixes])


def _possible(file: File, fixes: Sequence[FieldFix], plan: Plan) -> Iterator[FieldFix]:
    """Halving finds the few impossible fixes without rewriting a large file once for each."""
    try:
        _corrected(file, fixes)
        yield from fixes
    except Disagreement:  # The fixes that these need may be in the other half.
        yield from fixes
    except InputError as error:
        if len(fixes) > 1:
            yield from _possible(file, fixes[: len(fixes) // 2], plan)
            yield from _possible(file, fixes[len(fixes) // 2 :], plan)
        else:
            plan.refusals += ((decision, str(error)) for fix in fixes for decision in fix.decisions)
