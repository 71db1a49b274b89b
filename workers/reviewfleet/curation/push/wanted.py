"""The changes that accepted decisions ask of each record on a server."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from reviewfleet.connectors.connector import FieldChange, Json, JsonConnector
from reviewfleet.curation.apply import agreed_value
from reviewfleet.curation.corrections import reviewed_file
from reviewfleet.curation.filling import UsualShapes, for_record, is_new_item
from reviewfleet.curation.finder import Finder, Refused
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.proposal import same
from reviewfleet.records.additions import holds, is_blank, positions, put
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps, format_path, leaves, nearest, parse_path, value_at, value_or_none

CHANGED = "the value has changed since the review"


class Item(BaseModel):
    """Which item of a list a path goes through, since the server may have moved it."""

    key: str | None = None  # What tells this list's items apart, if anything does.
    fields: dict[str, tuple[Any, Any]]  # That key, or else the fields to be fixed: before and after the push.
    rest: str = ""  # With no key, a digest of its other values.

    def matches(self, member: Any) -> bool:
        return (bool(self.key) or rest_of(member, self.fields) == self.rest) and all(
            _is_either(value_or_none(member, parse_path(path)), *values)
            for path, values in self.fields.items()
        )


class Wanted(BaseModel):
    path: str
    old: Any
    new: Any
    items: dict[int, Item] = {}  # By depth in the path.
    # It adds an item to a list, or takes that item out again.
    is_item: bool = Field(default=False, exclude_if=lambda is_item: not is_item)

    def undone(self) -> "Wanted":
        return self.model_copy(update={"old": self.new, "new": self.old})


class RecordFixes(BaseModel):
    id: str
    record: str
    proof: Json = {}
    fields: list[Wanted]


@dataclass(frozen=True)
class Refusal:
    record: str
    path: str
    why: str


@dataclass
class Request:
    records: list[RecordFixes] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)


def request_of(decided: Sequence[Decision], connector: JsonConnector, root: Path) -> Request:
    """The reviewed files say which record on the server each decision is about."""
    request, by_file = Request(), defaultdict(list)
    for decision in (each for each in decided if each.decision == "accept"):
        by_file[decision.source.file if decision.source else "-"].append(decision)
    by_id: dict[str, tuple[Json, list[Decision]]] = {}
    for name, decisions in by_file.items():
        if name == "-":
            raise InputError(
                "these records came from Python or standard input; review the file that `pull` wrote"
            )
        records = reviewed_file(name, root / name, decisions).records()
        finder, shapes = Finder(records, decisions), UsualShapes(records)
        for decision in decisions:
            try:
                data = finder.find(decision).data
                if not (record_id := connector.id_of(data)):
                    raise Refused(
                        f"this is no {connector.kind} record; review what `reviewfleet pull` writes"
                    )
                fitted = shapes.fitted(decision)
                by_id.setdefault(record_id, (data, []))[1].append(fitted)
            except Refused as why:
                request.refusals.append(Refusal(decision.record, decision.path, str(why)))
    for record_id, (data, decisions) in by_id.items():
        if changes := list(_writable(decisions, data, connector, request.refusals)):
            proof = {key: data.get(key) for key in connector.proof}
            fields = [wanted(data, change, changes, connector) for change in changes]
            request.records.append(
                RecordFixes(id=record_id, record=decisions[0].record, proof=proof, fields=fields)
            )
    return request


def wanted(
    data: Json, change: FieldChange, changes: Sequence[FieldChange], connector: JsonConnector
) -> Wanted:
    """The change, with what tells each list item on its path from its neighbours."""
    items = {}
    for depth, step in enumerate(change.steps[:-1]):
        if isinstance(step, int) and nearest(data, change.steps[: depth + 1])[1]:
            place, key = change.steps[: depth + 1], connector.identities.get(str(change.steps[depth - 1]))
            item = value_at(data, place)
            inside = {
                format_path(each.steps[depth + 1 :]): (each.old, each.new)
                for each in changes
                if each.steps[: depth + 1] == place
            }
            if key and isinstance(item, dict) and key in item:
                items[depth] = Item(key=key, fields={key: inside.get(key, (item[key], item[key]))})
            else:
                items[depth] = Item(fields=inside, rest=rest_of(item, inside))
    return Wanted(
        path=format_path(change.steps), old=change.old, new=change.new, items=items, is_item=change.is_item
    )


def rest_of(item: Any, paths: Iterable[str]) -> str:
    apart = [parse_path(path) for path in paths]
    others = (
        (format_path(steps), value)
        for steps, value in leaves(item)
        if not is_blank(value) and not any(steps[: len(each)] == each for each in apart)
    )
    return digest(sorted(others), length=16)


def _is_either(now: Any, old: Any, new: Any) -> bool:
    """A server may give more keys to an object that was added."""
    return alike(now, old) or alike(now, new) or (is_blank(old) and isinstance(new, dict) and holds(now, new))


def alike(one: Any, other: Any) -> bool:
    """Servers differ in whether an empty field is left out, null or empty."""
    return same(one, other) or (is_blank(one) and is_blank(other))


def _changes(data: Json, steps: Steps, decisions: list[Decision]) -> list[FieldChange]:
    if all(is_new_item(data, each) for each in decisions):
        values = (for_record(data, steps, agreed_value([each])) for each in decisions)
        return [FieldChange(steps, None, value, is_item=True) for value in values]
    old, new, now = decisions[0].current, agreed_value(decisions), value_or_none(data, steps)
    if is_blank(old):
        new = for_record(data, steps, new)
    elif not isinstance(value_or_none(data, steps[:-1]), dict | list):
        raise Refused(CHANGED)
    if not (alike(now, old) or alike(now, new)):
        raise Refused(CHANGED)
    return [FieldChange(steps, old, new)]


def _with_whole_items(data: Json, changes: list[FieldChange]) -> list[FieldChange]:
    """What a list or its item lacks is added whole, and each new item has a place of its own."""
    result, new = [], dict[Steps, Json]()
    for change in sorted(changes, key=lambda each: positions(each.steps) if each.old is None else []):
        steps = change.steps
        places = (steps[:depth] for depth in range(1, len(steps)) if positions(steps[:depth]))
        if place := next((each for each in places if not nearest(data, each)[1]), None):
            put(new.setdefault(place, {}), ("item", *steps[len(place) :]), change.new)
        else:
            result.append(change)
    result += (
        FieldChange(at, None, made["item"], is_item=isinstance(at[-1], int)) for at, made in new.items()
    )
    taken: set[Steps] = set()
    for at, change in enumerate(result):
        while change.is_item and change.steps in taken:
            result[at] = change = replace(change, steps=(*change.steps[:-1], int(change.steps[-1]) + 1))
        taken.add(change.steps)
    return result


def _writable(
    decisions: list[Decision], data: Json, connector: JsonConnector, refusals: list[Refusal]
) -> Iterator[FieldChange]:
    by_path = defaultdict(list)
    for decision in decisions:
        by_path[parse_path(decision.path)].append(decision)
    changes, label = [], decisions[0].record
    for steps, together in by_path.items():
        try:
            if any(other != steps and other[: len(steps)] == steps[: len(other)] for other in by_path):
                raise Refused("another accepted fix replaces a value that holds this one, or is inside it")
            changes += _changes(data, steps, together)
        except Refused as why:
            refusals.append(Refusal(label, together[0].path, str(why)))
    changes = _with_whole_items(data, changes)
    writable = [change for change in changes if not connector.why_fixed(change)]
    for change in changes:
        if not (why_fixed := connector.why_fixed(change)):
            yield change
        elif not (
            connector.is_copy(change.steps)
            and any((each.old, each.new) == (change.old, change.new) for each in writable)
        ):
            refusals.append(Refusal(label, format_path(change.steps), why_fixed))
