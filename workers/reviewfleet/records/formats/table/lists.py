"""A list in one cell, written as the other cells of its column are."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from reviewfleet.records.formats.record_file import Change

_SIGNS = ("|", ";", "\n", ",")  # A cell that has several is parted by the first.
_USUAL = ("; ", " | ", "\n")


def flattened(change: Change, others: Sequence[str]) -> Change:
    """The change with text for its value, if that is a list or the column holds JSON."""
    if not isinstance(change.value, list | dict):
        return change
    if others and 2 * sum(map(_is_json, others)) > len(others):
        return replace(change, value=json.dumps(change.value, ensure_ascii=False))
    if isinstance(change.value, dict) or not all(
        isinstance(each, str | int | float) for each in change.value
    ):
        raise change.refusal("a cell can't hold an object, or a list of anything but single values")
    items = [str(each) for each in change.value]
    if others and all(
        text.startswith("['") and text.endswith("']") for text in others
    ):  # As pandas writes it.
        return replace(change, value=repr(items))
    used = Counter(filter(None, map(_separator, others)))
    for separator in [used.most_common(1)[0][0]] if used else _USUAL:
        sign = separator.strip(" ")
        if not any(sign in item for item in items):
            return replace(change, value=separator.join(items))
    raise change.refusal(f"an item holds {sign!r}, which parts the items of this column")


def _separator(text: str) -> str:
    sign = next((each for each in _SIGNS if each in text.strip()), "")
    forms = (f" {sign} ", f"{sign} ", sign) if sign else ()
    return next((form for form in forms if 2 * text.count(form) > text.count(sign)), "")


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), list | dict)
    return False
