"""Turning accepted decisions into changes to the records as they are now, or into refusals."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reviewfleet.curation.finder import Finder, Refused
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.edits import edits, merge
from reviewfleet.findings.proposal import same
from reviewfleet.records import formats
from reviewfleet.records.encoding import Encoding
from reviewfleet.records.formats import Change
from reviewfleet.records.formats.splicing import Disagreement
from reviewfleet.records.paths import Steps, json_pointer, parse_path, value_at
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
    old: Any = None
    is_new_field: bool = False


@dataclass
class Plan:
    fixes: list[FieldFix] = field(default_factory=list)
    refusals: list[tuple[Decision, str]] = field(default_factory=list)
    already_made: int = 0


def plan_file(file: File, decisions: Sequence[Decision]) -> Plan:
    plan, decisions = _with_values(decisions)
    finder = Finder(file.records(), decisions)
    fields: dict[tuple[int, Steps], tuple[Record, list[Decision]]] = {}
    for decision in decisions:
        try:
            record = finder.find(decision)
            fields.setdefault((id(record), parse_path(decision.path)), (record, []))[1].append(decision)
        except Refused as why:
            plan.refusals.append((decision, str(why)))
    outer = {(record, steps[:depth]) for record, steps in fields for depth in range(1, len(steps))}
    for (key, steps), (record, alike) in fields.items():
        try:
            if (key, steps) in outer or any((key, steps[:depth]) in fields for depth in range(1, len(steps))):
                raise Refused("another accepted fix replaces a value that holds this one, or is inside it")
            if fix := _fix(record, steps, alike):
                plan.fixes.append(fix)
            else:
                plan.already_made += len(alike)
        except Refused as why:
            plan.refusals += ((decision, str(why)) for decision in alike)
    return plan


def plan_unseen(decisions: Sequence[Decision]) -> Plan:
    """For records that came from no file. Only a patch can be made, and its `test` does the checking."""
    plan, decisions = _with_values(decisions)
    fields = defaultdict(list)
    for decision in decisions:
        fields[decision.job_id, decision.path].append(decision)
    for (job_id, path), alike in fields.items():
        try:
            change = Change(Source("-", None, (job_id,)), parse_path(path), agreed_value(alike))
            plan.fixes.append(
                FieldFix(alike, change, alike[0].current, is_new_field=alike[0].current is None)
            )
        except Refused as why:
            plan.refusals += ((decision, str(why)) for decision in alike)
    return plan


def rewrite(file: File, plan: Plan) -> bytes:
    """The corrected file. A fix that its format can't take moves to the plan's refusals."""
    try:
        return _checked_rewrite(file, plan.fixes)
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
    patches: dict[Source, dict[str, Any]] = {}
    for fix in plan.fixes:
        change, first = fix.change, fix.decisions[0]
        pointer = json_pointer(change.steps)
        entry = patches.setdefault(
            change.source, {"record": first.record, "source": change.source.to_json(), "patch": []}
        )
        if not fix.is_new_field:
            entry["patch"].append({"op": "test", "path": pointer, "value": fix.old})
        entry["patch"].append(
            {"op": "add" if fix.is_new_field else "replace", "path": pointer, "value": change.value}
        )
    return list(patches.values())


def agreed_value(decisions: list[Decision]) -> Any:
    if any(decision.needs_value for decision in decisions):
        raise Refused(_NEEDS_VALUE)
    first, values = decisions[0], [decision.new_value for decision in decisions]
    if any(not same(decision.current, first.current) for decision in decisions):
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


def _fix(record: Record, steps: Steps, decisions: list[Decision]) -> FieldFix | None:
    """None if the record has the corrected value already."""
    first, value = decisions[0], agreed_value(decisions)
    now, exists = _current(record, steps)
    if same(now, value) or (not exists and value == ""):
        return None
    if not same(now, first.current) and not _is_partly_made(first.current, now, value):
        raise Refused(
            "the value has changed since the review" if exists else "the field is gone since the review"
        )
    assert record.source
    return FieldFix(decisions, Change(record.source, steps, value), now, not exists)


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


def _checked_rewrite(file: File, fixes: Sequence[FieldFix]) -> bytes:
    corrected = formats.rewrite(file.content, file.name, file.encoding, [fix.change for fix in fixes])
    if len(replace(file, content=corrected).records()) != len(file.records()):
        raise InputError("the corrected file would not hold the same records")
    return corrected


def _possible(file: File, fixes: Sequence[FieldFix], plan: Plan) -> Iterator[FieldFix]:
    """Halving finds the few impossible fixes without rewriting a large file once for each."""
    try:
        _checked_rewrite(file, fixes)
        yield from fixes
    except Disagreement:  # The fixes that these need may be in the other half.
        yield from fixes
    except InputError as error:
        if len(fixes) > 1:
            yield from _possible(file, fixes[: len(fixes) // 2], plan)
            yield from _possible(file, fixes[len(fixes) // 2 :], plan)
        else:
            plan.refusals += ((decision, str(error)) for fix in fixes for decision in fix.decisions)
