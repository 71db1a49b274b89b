"""Turn what a caller or a file gave into plain JSON values, or say which value is wrong."""

import datetime
import json
import math
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from reviewfleet.errors import InputError
from reviewfleet.records.encoding import ADVICE, UNDECODED
from reviewfleet.records.marks import distinct_keys
from reviewfleet.records.paths import format_path

# The limits are far above real records: a large survey codebook is a few megabytes and ten levels.
MAX_RECORD_BYTES = 64 * 2**20
MAX_DEPTH = 100
# A JSON file is read whole. JSON Lines is read by the line, and has no such limit.
MAX_DOCUMENT_BYTES = 2**30
MAX_NAMESPACE = 2_000  # Characters of an RDF prefix's or base's address, which each use repeats.

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES // 2**20} MB"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
LONG_NAMESPACE = f"a namespace or base address is longer than the limit of {MAX_NAMESPACE:,} characters"
_KINDS = {list: "a list", str: "text", bool: "a boolean", type(None): "null"}
_KINDS |= dict.fromkeys((int, float), "a number")
_PLAIN_TYPES: dict[Any, Any] = {Mapping: dict, list | tuple: list, str: str, int: int, float: float}
_MAX_INTEGER_BITS = 14_000  # Python refuses to print much longer integers.


class _BadValue(Exception):
    def __init__(self, problem: str, *steps: str | int) -> None:
        self.problem = problem
        self.steps = list(steps)  # Innermost first, filled in on the way out: a good record pays nothing.


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) == len(pairs):
        return fields
    keys, values = zip(*pairs, strict=True)
    return dict(zip(distinct_keys(keys), values, strict=True))


DECODER = json.JSONDecoder(object_pairs_hook=_object)


def json_problem(error: ValueError | RecursionError) -> str:
    """Why `DECODER` failed."""
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return "a number has too many digits"
    if error.pos >= len(error.doc.rstrip()):
        return "not valid JSON: it ends in the middle of a value"
    if error.doc.startswith("```", error.pos):
        return "not valid JSON: remove the Markdown code fence (```)"
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "not valid JSON: remove the comment"
    char = error.doc[error.pos]
    if char in "]}" and error.doc[max(error.pos - 200, 0) : error.pos].rstrip().endswith(","):
        return f"not valid JSON: remove the comma before the {char!r} at column {error.colno}"
    if char < " " and char not in "\t\r\n":
        return f"not valid JSON: remove the control character U+{ord(char):04X} at column {error.colno}"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"not valid JSON: {cause[0].lower()}{cause[1:]} at column {error.colno}"


def plain_record(value: object) -> dict[str, Any]:
    """A copy of `value` that holds only JSON values. Raises InputError."""
    if not isinstance(value, dict | Mapping):
        kind = _KINDS.get(type(value), f"a value of type {type(value).__name__}")
        raise InputError(f"a record must be a JSON object, not {kind}")
    try:
        record: dict[str, Any] = _Copier().copy(value, 1)
    except _BadValue as bad:
        path = format_path(tuple(reversed(bad.steps)))
        raise InputError(f"{path or 'the record'} {bad.problem}") from None
    if not record:
        raise InputError("the record is empty")
    return record


class _Copier:
    def __init__(self) -> None:
        self.room = MAX_RECORD_BYTES

    def copy(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind is dict or kind is list:
            if depth > MAX_DEPTH:
                raise InputError(TOO_DEEP)
            return self._container(value, depth + 1)
        if kind is str:
            self.room -= _size(value)
        elif kind is float:
            if math.isinf(value):
                raise _BadValue("is infinite, which JSON can't hold")
            return None if math.isnan(value) else value  # NaN is how pandas says "no value".
        elif kind is int:
            if value.bit_length() > _MAX_INTEGER_BITS:
                raise _BadValue("has too many digits")
        elif kind is not bool and value is not None:
            return self.copy(_convert(value), depth)
        return value

    def _container(self, source: Any, depth: int) -> Any:
        keyed = type(source) is dict
        copy = source.copy()
        size = 2 + 4 * len(source)
        if size > self.room:
            raise InputError(TOO_LARGE)
        for step, item in source.items() if keyed else enumerate(source):
            if keyed:
                if not isinstance(step, str):
                    raise _BadValue(f"has the key {step!r}, but keys must be strings")
                size += len(step) if step.isascii() else _size(step)
            if type(item) is str and item.isascii():  # Most values; a call for each would double the time.
                size += len(item)
                continue
            try:
                copy[step] = self.copy(item, depth)
            except _BadValue as bad:
                bad.steps.append(step)
                raise
        self.room -= size
        if self.room < 0:
            raise InputError(TOO_LARGE)
        return copy


def _size(text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        if UNDECODED.match(text, error.start):
            raise _BadValue(f"holds bytes that could not be decoded; {ADVICE}") from None
        raise _BadValue(f"holds half of a Unicode character ({text[error.start]!a})") from None


def _convert(value: Any) -> Any:
    """The JSON value that an object from Python, NumPy or pandas plainly stands for."""
    name = type(value).__name__
    if name in ("NAType", "NaTType"):
        return None
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID):
        return str(value)
    if name == "datetime64":  # Its tolist() may give a count of nanoseconds.
        return None if str(value) == "NaT" else str(value)
    for source, target in _PLAIN_TYPES.items():
        if isinstance(value, source):
            return target(value)
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        converted = value.tolist()
        if type(converted) is not type(value):
            return converted
    raise _BadValue(f"is of type {name}, which JSON can't hold; convert it to text, a number or a list")
