"""What a raw finding says, in either of its forms, before it is checked against the record."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from reviewfleet.findings.grades import Untrusted
from reviewfleet.findings.whole_value import count_passages
from reviewfleet.records.paths import Steps, resolve

MAX_PATHS = 100  # That one raw finding may change.
# Verifying a finding takes time in proportion to its field. A limit for each field therefore keeps a reply's
# time in proportion to the record, however long a model goes on repeating itself.
MAX_FINDINGS = 1_000
MAX_IN_FIELD = 100

LEFT_OUT = (
    f"reported more than {MAX_FINDINGS:,} findings, or more than {MAX_IN_FIELD} in one field, "
    "and the rest were left out"
)


@dataclass(frozen=True)
class Proposal:
    path: str
    suggested_path: str
    current: Any
    suggested: Any
    flat: bool  # Values may be text that stands for another type.


def read_proposal(raw: dict[str, Any]) -> Proposal:
    if "suggested_metadata" not in raw and "current_metadata" not in raw:
        path = raw.get("path")
        if not isinstance(path, str) or not path:
            raise Untrusted("it names no key path")
        if "suggested" not in raw:
            raise Untrusted("it suggests nothing")
        return Proposal(path, path, raw.get("current"), raw["suggested"], flat=True)
    current, suggested = raw.get("current_metadata") or {}, raw.get("suggested_metadata") or {}
    if not isinstance(current, dict) or not isinstance(suggested, dict):
        raise Untrusted("its current_metadata and suggested_metadata must each map a key path to a value")
    if not suggested:
        raise Untrusted("it suggests nothing")
    if len(current) > 1 or len(suggested) > 1:
        changes = _changes(current, suggested)
        if len(changes) > MAX_PATHS:
            raise Untrusted(f"it changes more than {MAX_PATHS} key paths")
        if len(changes) != 1:
            raise Untrusted(
                "it changes more than one key path" if changes else "its suggestion changes nothing"
            )
        current, suggested = changes[0]
    [(suggested_path, suggestion)] = suggested.items()
    path, value = next(iter(current.items()), (suggested_path, None))
    return Proposal(str(path), str(suggested_path), value, suggestion, flat=False)


def split_paths(raw: object) -> list[Any]:
    """One raw finding for each key path that `raw` changes. Anything else is left for `verify` to judge."""
    if not isinstance(raw, dict):
        return [raw]
    current, suggested = raw.get("current_metadata") or {}, raw.get("suggested_metadata")
    if (
        not isinstance(current, dict)
        or not isinstance(suggested, dict)
        or max(len(current), len(suggested)) < 2
    ):
        return [raw]
    changes = _changes(current, suggested)
    if not 0 < len(changes) <= MAX_PATHS:
        return [raw]
    return [{**raw, "current_metadata": old, "suggested_metadata": new} for old, new in changes]


def _changes(
    current: dict[str, Any], suggested: dict[str, Any]
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    return [
        ({path: current.get(path)}, {path: value})
        for path, value in suggested.items()
        if not same(current.get(path), value)
    ]


def same(one: Any, other: Any) -> bool:
    """Equal as JSON values: unlike in Python, 1 is not true."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def typed_like(own: Any, value: Any) -> Any:
    """`value` in the type of `own`, if it plainly stands for a value of that type."""
    if isinstance(own, str):
        return json.dumps(value) if isinstance(value, int | float) else value
    if not isinstance(value, str):
        return value
    text = value.strip()
    if own is None:
        return None if text.lower() in ("", "null", "none") else value
    if isinstance(own, bool):
        return {"true": True, "false": False}.get(text.lower(), value)
    try:
        parsed = json.loads(text)
        json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return value
    if type(own) in (int, float) and type(parsed) in (int, float):
        exact = abs(parsed) < 2**53 and parsed == math.floor(parsed)
        return type(own)(parsed) if exact else parsed
    return parsed if type(parsed) is type(own) else value


def within_limits(items: list[Any], record: dict[str, Any]) -> list[Any]:
    """The raw findings that are to be verified, in order. An answer by id is no finding, and always stays."""
    kept, total = [], 0
    in_field = Counter[Steps | str]()
    for item in items:
        if isinstance(item, dict) and "id" in item and not item.keys() & {"suggested", "suggested_metadata"}:
            kept.append(item)
        elif total < MAX_FINDINGS:
            parts = split_paths(item)
            total += len(parts)
            wanted = _passages_by_field(parts, record)
            if all(in_field[field] + count <= MAX_IN_FIELD for field, count in wanted.items()):
                in_field.update(wanted)
                kept.append(item)
    return kept


def _passages_by_field(parts: list[Any], record: dict[str, Any]) -> Counter[Steps | str]:
    counts = Counter[Steps | str]()
    for part in parts:
        try:
            proposal = read_proposal(part if isinstance(part, dict) else {})
        except Untrusted:
            continue
        texts = (text for text in (proposal.current, proposal.suggested) if isinstance(text, str))
        counts[resolve(record, proposal.path) or proposal.path] += max(map(count_passages, texts), default=1)
    return counts
