"""Filling a gap: the value that a curator means, and whether the field is still free. `apply` and `push` share it."""

import copy
import json
import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from reviewfleet.curation.finder import Refused
from reviewfleet.errors import InputError
from reviewfleet.findings.decision import Decision
from reviewfleet.records.additions import NIL, as_list, holds, is_blank, is_empty, loosely_at, put
from reviewfleet.records.digests import record_mark
from reviewfleet.records.formats import Change
from reviewfleet.records.paths import Steps, nearest, parse_path, value_or_none
from reviewfleet.records.record import Record

FILLED = "the value has changed since the review: the field has been filled"

_TEXT_KEYS = ("#text", "@value", "value")


class UsualShapes:
    """Where all of a file's other records have a list or an object, text that is typed for a gap becomes one."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records, self._usual = records, cache(self._usual_at)

    def fitted(self, decision: Decision) -> Decision:
        """Raises Refused if the shape has no one place for text."""
        text, steps = decision.new_value, parse_path(decision.path)
        if not (isinstance(text, str) and text.strip() and is_blank(decision.current)):
            return decision
        if steps == ("tags",) and any(_is_ckan(each.data) for each in self._records[:1]):
            return decision
        if (shape := self._usual(steps)) is None or isinstance(steps[-1], int):
            return decision
        try:
            return decision.model_copy(update={"value": _shaped(text, shape)})
        except ValueError:
            example = json.dumps(shape, ensure_ascii=False)[:200]
            raise Refused(f"other records have more than text here; type JSON such as {example}") from None

    def _usual_at(self, steps: Steps) -> Any:
        values = [each for one in self._records if not is_empty(each := value_or_none(one.data, steps))]
        is_agreed = len(values) > 1 and {type(each) for each in values} in ({list}, {dict})
        return emptied(values[0]) if is_agreed else None


def emptied(value: Any) -> Any:
    """Its shape, with nothing that is about its own record."""
    if isinstance(value, dict):
        return {key: item if key in ("@type", "typeName") else emptied(item) for key, item in value.items()}
    return [emptied(each) for each in value[:1]] if isinstance(value, list) else ""


def _is_ckan(record: dict[str, Any]) -> bool:
    return bool(record.keys() & {"num_tags", "metadata_modified"})


class Filling:
    """A record with the gaps filled so far, so that each finds the parents and items that others have made.

    `fill` and `item` give None if the record has the value already, and raise Refused.
    """

    def __init__(self, record: Record, repeats: bool) -> None:
        self._record, self._repeats, self._filled = record, repeats, copy.deepcopy(record.data)
        self._mark = record_mark(record.data)

    def fill(self, steps: Steps, value: Any, decision: Decision) -> Change | None:
        data = self._record.data
        value, now = for_record(data, steps, value), loosely_at(data, steps)
        if not is_empty(now):
            if holds(now, value):
                return None
            raise Refused(FILLED)
        is_edited = decision.source and decision.source.content not in (None, self._mark)
        places = (steps[:depth] for depth in range(1, len(steps)) if isinstance(steps[depth - 1], int))
        if is_edited and any(loosely_at(data, place) is None for place in places):
            raise Refused("the list item that holds the field may be gone since the review; review it again")
        return self._made(steps, value)

    def item(self, steps: Steps, value: Any, accepted: list[Any]) -> Change | None:
        value, there = for_record(self._filled, steps, value), loosely_at(self._filled, steps[:-1])
        members = [] if is_blank(there) else as_list(there)
        if place_of(value, members, int(steps[-1]), ("key", "typeName"), accepted) is not None:
            return None
        return self._made((*steps[:-1], len(members)), value)

    def _made(self, steps: Steps, value: Any) -> Change:
        try:
            put(self._filled, steps, value, repeats=self._repeats)
        except InputError as error:
            raise Refused(str(error)) from None
        assert self._record.source
        return Change(self._record.source, steps, value)


def is_new_item(record: Any, decision: Decision) -> bool:
    """Whether it adds an item to a list. Several gaps of one record may name the same place for theirs."""
    steps = parse_path(decision.path)
    there, found = nearest(record, steps)
    return isinstance(steps[-1], int) and decision.current is None and not (found and is_empty(there))


def place_of(
    item: Any, members: list[Any], reviewed_at: int, keys: Collection[str], ours: Sequence[Any]
) -> int | None:
    """Where a list has an item, or None if it can be added. Raises Refused if another has taken its place.

    One of `keys` may tell the items apart, and `ours` are all the items that were accepted for this list.
    """
    if (at := next((at for at, each in enumerate(members) if holds(each, item)), None)) is not None:
        return at
    key = next((key for key in keys if isinstance(item, dict) and key in item), None)
    if key is None:
        rivals = [each for each in members[reviewed_at:] if not any(holds(each, own) for own in ours)]
    else:
        rivals = [each for each in members if isinstance(each, dict) and each.get(key) == item[key]]
    if rivals:
        raise Refused(FILLED)
    return None


def for_record(record: dict[str, Any], steps: Steps, value: Any) -> Any:
    """CKAN's tags are objects, though a curator types only their names."""
    if steps[0] != "tags" or len(steps) > 2 or not _is_ckan(record):
        return value
    if len(steps) == 2:
        return {"name": value} if isinstance(value, str) else value
    items = _items(value) if isinstance(value, str) else value
    return [for_record(record, ("tags", 0), each) for each in items] if isinstance(items, list) else value


def typed_value(text: str, current: Any, suggested: Any) -> Any:
    """What a curator means by the text typed for a gap: JSON, or else text in the shape of the suggestion."""
    shape = current if is_blank(suggested) else suggested
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return _shaped(text, shape)
    if isinstance(value, list | dict):
        return value
    if isinstance(value, str):
        return _shaped(text if isinstance(current, str) else value, shape)
    is_exact = json.dumps(value) == text.strip() and text.strip() not in ("NaN", "Infinity", "-Infinity")
    return value if is_exact and not isinstance(shape, str | list | dict) else _shaped(text, shape)


def _shaped(text: str, shape: Any) -> Any:
    """Raises ValueError if the shape has no one place for text."""
    if isinstance(shape, list):
        return [_shaped(each, shape[0] if shape else "") for each in _items(text)]
    if not (shape and isinstance(shape, dict)) or shape.keys() & {*NIL}:
        return text
    plain = [key for key in shape if not key.startswith("@") and key != "typeName"]
    (key,) = (
        [key for key in _TEXT_KEYS if key in shape][:1] or plain or [key for key in shape if key == "@id"]
    )
    if key == "value" and shape.get("key") == "":
        raise ValueError(key)
    return {name: item for name, item in shape.items() if item != ""} | {key: _shaped(text, shape[key])}


def _items(text: str) -> list[str]:
    return [
        each.strip()
        for each in re.split(r"[;\n]" if re.search(r"[;\n]", text) else ",", text)
        if each.strip()
    ]
