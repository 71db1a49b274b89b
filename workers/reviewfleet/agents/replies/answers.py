"""Reading a filter's or an annotator's answer: by finding id, or as a full findings array."""

import re
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.agents.replies.reading import Unreadable, read_items, read_json
from reviewfleet.findings.finding import Fix
from reviewfleet.findings.grades import Untrusted, read_severity

_ANNOTATION_KEYS = {"issue_category", "category", "issue_severity", "severity"}
_QUESTION = re.compile("q[0-9a-f]{6}")
_YES = {"true", "yes", "keep", "kept", "accept", "accepted", "valid", "confirm", "confirmed"}
_NO = {"false", "no", "drop", "dropped", "reject", "rejected", "remove", "removed", "discard", "invalid"}


@dataclass(frozen=True)
class Doubt:
    """The error is real, but its fix is not sure."""

    fix: Fix
    conflicts_with: object


@dataclass
class Ruling:
    """A filter's answer. With `keep` None it named only what to drop, so the rest stays."""

    keep: set[int] | None = None
    drop: dict[int, str] = field(default_factory=dict)
    doubts: dict[int, Doubt] = field(default_factory=dict)
    retyped: list[dict[str, Any]] = field(default_factory=list)


def read_ruling(text: str, ids: set[int]) -> Ruling:
    try:
        reading = read_json(text, accept=_is_ruling)
    except Unreadable:
        reading = read_items(text)
    if reading.cut_off:
        raise Unreadable("it was cut off")  # What it never got to must not count as dropped.
    value = reading.value
    ruling = _from_lists(value) if isinstance(value, dict) else _from_items(value)
    named = (ruling.keep or set()) | ruling.drop.keys() | ruling.doubts.keys()
    if named - ids and ids - named:  # A stray id is harmless only if every real one was ruled on.
        raise Unreadable(f"there is no candidate with id {min(named - ids)}")
    if (
        isinstance(value, dict)
        and ruling.keep == set()
        and "drop" in value
        and not ruling.drop
        and not ruling.retyped
    ):
        raise Unreadable("it neither keeps nor drops any candidate")
    return ruling


def read_annotations(text: str) -> list[dict[str, Any]]:
    try:
        value = read_json(text, accept=_is_annotations).value
    except Unreadable:
        items: list[dict[str, Any]] = read_items(text).value
        return items
    if isinstance(value, list):
        return value
    if "id" in value:
        return [value]
    if lists := [item for item in value.values() if isinstance(item, list)]:
        return lists[0]
    return [{"id": key, **(item if isinstance(item, dict) else _bare(item))} for key, item in value.items()]


def read_id(value: object) -> int | None:
    text = str(value).strip().removeprefix("#")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 9 else None


def _bare(value: object) -> dict[str, object]:
    try:
        return {"issue_severity": read_severity(value)}
    except Untrusted:
        return {"issue_category": value}


def _is_annotations(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, dict) and "id" in item for item in value)
    if not isinstance(value, dict) or not value:
        return False
    if "id" in value:
        return bool(_ANNOTATION_KEYS & value.keys())
    lists = [item for item in value.values() if isinstance(item, list)]
    return _is_annotations(lists[0]) if lists else all(read_id(key) is not None for key in value)


def _is_ruling(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(value.get(key), list) for key in ("keep", "drop", "doubt"))
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(item, dict) and "id" in item for item in value)
    )


def _from_lists(value: dict[str, Any]) -> Ruling:
    value = {key: [*filter(_is_candidate, each)] for key, each in value.items() if isinstance(each, list)}
    kept, dropped = value.get("keep"), value.get("drop")
    ruling = _from_items(kept) if isinstance(kept, list) else Ruling()
    for item in dropped if isinstance(dropped, list) else ():
        ruling.drop[_id_of(item)] = _reason(item)
    for item in value["doubt"] if isinstance(value.get("doubt"), list) else ():
        given = item if isinstance(item, dict) else {}
        fix: Fix = "unknown" if str(given.get("fix")).strip().lower() == "unknown" else "guess"
        ruling.doubts[_id_of(item)] = Doubt(fix, given.get("conflicts_with"))
    if ruling.keep is not None:
        ruling.keep |= ruling.doubts.keys()
    return ruling


def _is_candidate(item: object) -> bool:
    """A question about a possible finding may be listed among them by mistake. That is no verdict on it."""
    return not _QUESTION.fullmatch(
        str(item.get("id", item.get("question")) if isinstance(item, dict) else item)
    )


def _from_items(items: list[Any]) -> Ruling:
    keep: set[int] = set()
    ruling = Ruling(keep)
    for item in items:
        if isinstance(item, dict) and ("id" not in item or "suggested_metadata" in item):
            ruling.retyped.append(item)
        elif isinstance(item, dict) and not _keeps(item):
            ruling.drop[_id_of(item)] = _reason(item)
        else:
            keep.add(_id_of(item))
    return ruling


def _keeps(item: dict[str, Any]) -> bool:
    """An id listed with no verdict is kept; a verdict that is neither yes nor no is not guessed at."""
    key = next((key for key in ("keep", "drop", "verdict", "decision", "action") if key in item), None)
    word = str(item[key]).strip().lower() if key else "keep"
    if word not in _YES | _NO:
        raise Unreadable(f"{word[:40]!r} says neither keep nor drop")
    return (word in _YES) != (key == "drop")


def _id_of(item: object) -> int:
    found = read_id(item.get("id") if isinstance(item, dict) else item)
    if found is None:
        raise Unreadable(f"{str(item)[:60]!r} is not a candidate's id")
    return found


def _reason(item: object) -> str:
    return str(item.get("reason") or "no reason given")[:300] if isinstance(item, dict) else "no reason given"
