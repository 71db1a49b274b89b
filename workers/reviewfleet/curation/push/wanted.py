"""The changes that accepted decisions ask of each record on a server."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reviewfleet.connectors.connector import FieldChange, Json, JsonConnector
from reviewfleet.curation.apply import agreed_value
from reviewfleet.curation.corrections import reviewed_file
from reviewfleet.curation.finder import Finder, Refused
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.findings.proposal import same
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import format_path, leaves, parse_path, value_at, value_or_none

CHANGED = "the value has changed since the review"


class Item(BaseModel):
    """Which item of a list a path goes through, since the server may have moved it."""

    key: str | None = None  # What tells this list's items apart, if anything does.
    fields: dict[str, tuple[Any, Any]]  # That key, or else the fields to be fixed: before and after the push.
    rest: str = ""  # With no key, a digest of its other values.

    def matches(self, member: Any) -> bool:
        return (bool(self.key) or rest_of(member, self.fields) == self.rest) and all(
            any(alike(value_or_none(member, parse_path(path)), value) for value in values)
            for path, values in self.fields.items()
        )


class Wanted(BaseModel):
    path: str
    old: Any
    new: Any
    items: dict[int, Item] = {}  # By depth in the path.

    def undone(self) -> "Wanted":
        return Wanted(path=self.path, old=self.new, new=self.old, items=self.items)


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
        finder = Finder(reviewed_file(name, root / name, decisions).records(), decisions)
        for decision in decisions:
            try:
                data = finder.find(decision).data
                if not (record_id := connector.id_of(data)):
                    raise Refused(
                        f"this is no {connector.kind} record; review what `reviewfleet pull` writes"
                    )
                by_id.setdefault(record_id, (data, []))[1].append(decision)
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
        if isinstance(step, int):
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
    return Wanted(path=format_path(change.steps), old=change.old, new=change.new, items=items)


def rest_of(item: Any, paths: Iterable[str]) -> str:
    apart = [parse_path(path) for path in paths]
    others = (
        (format_path(steps), value)
        for steps, value in leaves(item)
        if not is_blank(value) and not any(steps[: len(each)] == each for each in apart)
    )
    return digest(sorted(others), length=16)


def is_blank(value: Any) -> bool:
    return value in (None, "", [], {})


def alike(one: Any, other: Any) -> bool:
    """Servers differ in whether an empty field is left out, null or empty."""
    return same(one, other) or (is_blank(one) and is_blank(other))


def _writable(
    decisions: list[Decision], data: Json, connector: JsonConnector, refusals: list[Refusal]
) -> Iterator[FieldChange]:
    by_path = defaultdict(list)
    for decision in decisions:
        by_path[parse_path(decision.path)].append(decision)
    changes, label = [], decisions[0].record
    for steps, together in by_path.items():
        try:
            change = FieldChange(steps, together[0].current, agreed_value(together))
            if any(other != steps and other[: len(steps)] == steps[: len(other)] for other in by_path):
                raise Refused("another accepted fix replaces a value that holds this one, or is inside it")
            now, holder = value_or_none(data, steps), value_or_none(data, steps[:-1])
            if not isinstance(holder, dict | list) or not (alike(now, change.old) or alike(now, change.new)):
                raise Refused(CHANGED)
            changes.append(change)
        except Refused as why:
            refusals.append(Refusal(label, together[0].path, str(why)))
    writable = [change for change in changes if not connector.why_fixed(change)]
    for change in changes:
        if not (why_fixed := connector.why_fixed(change)):
            yield change
        elif not (
            connector.is_copy(change.steps)
            and any((each.old, each.new) == (change.old, change.new) for each in writable)
        ):
            refusals.append(Refusal(label, format_path(change.steps), why_fixed))
