"""Splitting a record that is too large for a model, along its structure, and finding the way back."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from reviewfleet.records.paths import Steps, format_path, leaves, value_at

CONTEXT_KEY = "(context from the rest of the record; not under review)"
CONTEXT_SHARE = 8  # The record's and the ancestors' context each take at most this fraction of a part.
_SHORT = 300
DESCRIBES = re.compile(r"titl|^@?name$|abstract|description|^nation|geogcover|universe|idno|identifier", re.I)
_LEAVES_SEARCHED = 400
_BREAKS = ("\n", ". ", " ")

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Piece:
    """A value of the record, or with `span` a passage of a long text."""

    steps: Steps
    value: Any
    size: int
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class Part:
    data: dict[str, Any]
    origins: list[list[Any]]  # For each piece: its steps in the part, its steps in the record, and its span.


def split(record: dict[str, Any], limit: int, shown: dict[str, Any] | None = None) -> Iterator[Part]:
    """Parts of about `limit` characters at most. Between them they hold every value exactly once.

    `shown` is what a model may see of the record. What marks a field as withheld may be in another part, so
    the context comes from `shown` alone, and has the paths of a part's withheld fields, with no text.
    """
    shown = record if shown is None else shown
    context = _describe(shown, limit // CONTEXT_SHARE)
    room = limit - 2 * (limit // CONTEXT_SHARE)
    group: list[Piece] = []
    used = 0
    for piece in _pieces(record, (), room):
        if group and (used + piece.size > room or piece.steps == group[-1].steps):
            yield _assemble(shown, group, context, limit)
            group, used = [], 0
        group.append(piece)
        used += piece.size
    yield _assemble(shown, group, context, limit)


def trace_back(origins: list[list[Any]], steps: Steps) -> tuple[Steps, list[int] | None] | None:
    """Where a part's field stands in the record, and its span if it is a passage. None if it isn't the record's."""
    for inside, outside, span in origins:
        if steps[: len(inside)] == tuple(inside):
            return (*outside, *steps[len(inside) :]), span
    return None


def _pieces(value: Any, steps: Steps, room: int) -> Iterator[Piece]:
    overhead = len(str(steps[-1])) + 4 if steps else 0
    size = len(_compact(value)) + overhead
    if steps and (size <= room or not value or not isinstance(value, dict | list | str)):
        yield Piece(steps, value, size)
    elif isinstance(value, str):
        yield from _passages(value, steps, room)
    else:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _pieces(item, (*steps, step), room)


def _passages(text: str, steps: Steps, room: int) -> Iterator[Piece]:
    start = 0
    while start < len(text):
        end = min(start + room, len(text))
        if end < len(text):
            cuts = (
                at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, start + room // 2, end)) > 0
            )
            end = next(cuts, end)
        yield Piece(steps, text[start:end], end - start, (start, end))
        start = end


def _assemble(shown: dict[str, Any], pieces: list[Piece], context: dict[str, str], limit: int) -> Part:
    """The record with only these pieces in it. Lists close up, so their positions change."""
    data: dict[str, Any] = {}
    containers: dict[Steps, tuple[Any, Steps]] = {(): (data, ())}
    origins: list[list[Any]] = []
    for piece in pieces:
        for depth in range(1, len(piece.steps) + 1):
            steps = piece.steps[:depth]
            if steps not in containers:
                parent, inside = containers[steps[:-1]]
                is_last = depth == len(piece.steps)
                child = piece.value if is_last else [] if isinstance(piece.steps[depth], int) else {}
                containers[steps] = child, (*inside, _attach(parent, steps[-1], child))
        origins.append([containers[piece.steps][1], piece.steps, piece.span])
    around = _surroundings(shown, pieces[0].steps, limit // CONTEXT_SHARE)
    present = {format_path(piece.steps) for piece in pieces}
    told: dict[str, Any] = {path: text for path, text in (context | around).items() if path not in present}
    for inside, outside, _ in origins:
        if (depth := _depth_in(shown, outside)) < len(outside):
            told[format_path(inside[: depth + 1])] = None
    return Part({CONTEXT_KEY: told, **data} if told else data, origins)


def _depth_in(value: Any, steps: Steps) -> int:
    """How many of the steps lead somewhere. Withholding takes away only keys."""
    for depth, step in enumerate(steps):
        if isinstance(step, str) and step not in value:
            return depth
        value = value[step]
    return len(steps)


def _attach(parent: Any, step: str | int, child: Any) -> str | int:
    if isinstance(parent, dict):
        parent[step] = child
        return step
    parent.append(child)
    return len(parent) - 1


def _describe(record: dict[str, Any], room: int) -> dict[str, str]:
    """The study's title and what it covers: the first fields that are named like that, titles first."""
    found = [
        (steps, value)
        for steps, value in islice(leaves(record), _LEAVES_SEARCHED)
        if isinstance(value, str)
        and value
        and DESCRIBES.search(_own_name(steps))
        and not any(isinstance(step, int) and step for step in steps)
    ]
    found.sort(key=lambda entry: "titl" not in _own_name(entry[0]).lower())
    return _fit(found, room)


def _surroundings(record: dict[str, Any], steps: Steps, room: int) -> dict[str, str]:
    """The short fields of the objects that a part starts inside, such as the name of a variable with many categories."""
    found: list[tuple[Steps, str]] = []
    for depth in range(min(len(steps) - 1, _depth_in(record, steps)), 0, -1):
        if isinstance(above := value_at(record, steps[:depth]), dict):
            found += [
                ((*steps[:depth], key), item)
                for key, item in islice(above.items(), 10)
                if isinstance(item, str) and key != steps[depth]
            ]
    return _fit(found, room)


def _fit(fields: list[tuple[Steps, str]], room: int) -> dict[str, str]:
    fitted = {}
    for steps, text in fields:
        path, short = format_path(steps), text if len(text) <= _SHORT else f"{text[:_SHORT]}…"
        if len(path) + len(short) + 6 <= room:
            room -= len(path) + len(short) + 6
            fitted[path] = short
    return fitted


def _own_name(steps: Steps) -> str:
    return next((step for step in reversed(steps) if isinstance(step, str) and not step.startswith("#")), "")
