"""Giving a record a field that it lacks, and knowing that field again in the form that a file or server keeps."""

import copy
import json
import re
from collections.abc import Container
from contextlib import suppress
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.records.paths import Steps, format_path, nearest, value_at
from reviewfleet.records.text import one_line_end

NIL = ("@nilReason", "@nil")  # XML's ways to say that an element has no value.
_NO_VALUE = (*NIL, "@lang", "@language")
_WORD = re.compile(r"\w+")


def is_blank(value: Any) -> bool:
    return value in (None, "", [], {})


def is_empty(value: Any) -> bool:
    """Blank, or with nothing in it but white space, a language or a reason for being empty."""
    if isinstance(value, dict):
        return all(key in _NO_VALUE or is_empty(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(is_empty, value))
    return value is None or (isinstance(value, str) and not value.strip())


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def loosely_at(record: Any, steps: Steps) -> Any:
    """The value or None, where one value is a list of one and a text is its own `#text`, as in XML."""
    for step in steps:
        inner, found = nearest(record, (step,))
        is_itself = (step == "#text" and isinstance(record, str)) or (
            step == 0 and not isinstance(record, list)
        )
        if not (found or is_itself):
            return None
        record = inner
    return record


def rooted(record: Any, steps: Steps, value: Any, *, repeats: bool = False) -> tuple[Steps, Any]:
    """The same change, to a field that exists or directly inside one. Raises InputError if it has no place.

    With `repeats`, a field becomes a list by being given again, and a text takes attributes, as in XML.
    """
    node = record
    for depth, step in enumerate(steps):
        node, found = nearest(node, (step,))
        if found:
            continue
        above, below = steps[:depth], steps[depth + 1 :]
        is_next = isinstance(node, list) and step == len(node)
        if is_next or (isinstance(node, dict) and isinstance(step, str)):
            return (*above, step), _nested(below, value)
        if above and is_blank(node):
            return above, _nested(steps[depth:], value)
        if repeats and above and not isinstance(node, list):
            if step in (0, "#text"):
                return rooted(record, (*above, *below), value, repeats=True)
            if step == 1:
                return above, [node, _nested(below, value)]
            if str(step).startswith("@") and not below:
                return above, {step: value, "#text": node}
        kind = f"a list of {len(node)}" if isinstance(node, list) else "another kind of value"
        raise InputError(f"the record has no such field, and {format_path(above) or 'it'} holds {kind}")
    return steps, value


def put(record: Any, steps: Steps, value: Any, *, repeats: bool = False) -> Steps:
    """Sets a field, with any parents that it lacks. Returns the outermost field that was set."""
    steps, value = rooted(record, steps, copy.deepcopy(value), repeats=repeats)
    holder, last = value_at(record, steps[:-1]), steps[-1]
    if isinstance(holder, list) and last == len(holder):
        holder.append(value)
    else:
        holder[last] = value
    return steps


def positions(steps: Steps) -> list[int]:
    """Sorted by these, a list's new items come in the order in which they can be added."""
    return [step for step in steps if isinstance(step, int)]


def outermost(steps: Steps, among: Container[Steps]) -> Steps:
    """The shortest path `among` some that leads to `steps`."""
    return next(steps[:depth] for depth in range(len(steps) + 1) if steps[:depth] in among)


def holds(found: Any, value: Any) -> bool:
    """Whether `found` is `value` as it may have been stored: as text, wrapped, joined, sorted or with more keys."""
    if isinstance(found, str) and isinstance(value, list | dict):
        with suppress(ValueError, RecursionError):
            if json.loads(found) == value:
                return True
    if isinstance(value, list):
        return _holds_items(found, value)
    if isinstance(value, dict):
        given = {key: item for key, item in value.items() if key != "@type" and not is_empty(item)}
        fields = found if isinstance(found, dict) else {"#text": found, "@id": found}
        fields = {"@id": fields.get("@resource")} | fields
        if all(holds(fields.get(key), item) for key, item in given.items()):
            return True
    if isinstance(found, dict):
        return any(holds(item, value) for item in _wrapped(found))
    return not isinstance(value, dict) and _text(found) == _text(value)


def _holds_items(found: Any, items: list[Any]) -> bool:
    if isinstance(found, list):
        return len(found) == len(items) and (
            all(map(holds, found, items)) or all(any(holds(one, item) for one in found) for item in items)
        )
    if len(items) == 1 and holds(found, items[0]):
        return True
    if isinstance(found, dict):
        return any(_holds_items(each, items) for each in _wrapped(found))
    words = _WORD.findall(" ".join(map(_text, items)))
    return _WORD.findall(found) == words if isinstance(found, str) else not items and found is None


def _wrapped(fields: dict[str, Any]) -> list[Any]:
    return [
        item
        for key, item in fields.items()
        if key in ("@id", "@value", "@resource") or not key.startswith("@")
    ]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    text = one_line_end(value).strip().removeprefix("mailto:")
    return text.lower() if text in ("TRUE", "FALSE") else text


def _nested(steps: Steps, value: Any) -> Any:
    for step in reversed(steps):
        if isinstance(step, int) and step:
            raise InputError(f"the record has no such field, and a new list can't start at item {step}")
        value = [value] if isinstance(step, int) else {step: value}
    return value
