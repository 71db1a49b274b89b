"""Finds a bounding box that is not on the Earth, or whose south lies north of its north. Map searches miss it.

Example: [51.3, -120.5, 51.7, -119.8], in which latitudes and longitudes have changed places.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.records.concepts.routes import plain
from reviewfleet.records.concepts.values import texts_at
from reviewfleet.records.paths import Steps, leaves, value_at

_NUMBER = r"[-+]?\d{1,12}(?:\.\d{1,30})?(?:e-?\d{1,2})?"
_FOUR = re.compile(rf"\[? ?({_NUMBER})" + rf"(?:, ?| )({_NUMBER})" * 3 + r" ?\]?")
_POLYGON = re.compile(r"(?:MULTI)?POLYGON ?\(", re.I)
_PAIR = re.compile(rf"({_NUMBER}) ({_NUMBER})")
_SIDES = ("west", "south", "east", "north")
_SLACK = 0.01  # Degrees, for rounding.
_METRES = 1_000  # A larger number is in a projection, which a catalogue of no known standard may well use.


class Box(NamedTuple):
    steps: Steps
    west: float
    south: float
    east: float
    north: float


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    dialect = context.sort(record).dialect
    for steps, node in context.described(record).places("box"):
        for box in _boxes(steps, node):
            if dialect.id == "schema-org":  # It has the latitude first.
                box = Box(box.steps, box.south, box.west, box.north, box.east)
            if (fault := _fault(box)) and (dialect.id or max(map(abs, box[1:])) < _METRES):
                issue = f"The bounding box is impossible: {fault}."
                yield Finding(box.steps, issue, current=value_at(record, box.steps), severity=3, cause=issue)


def _fault(box: Box) -> str:
    """West may be greater than east: such a box crosses the 180th meridian."""
    if max(abs(box.south), abs(box.north)) > 90 + _SLACK:
        return "a latitude is beyond 90 degrees"
    if max(abs(box.west), abs(box.east)) > 180 + _SLACK:
        return "a longitude is beyond 180 degrees"
    return "its south is north of its north" if box.south > box.north else ""


def _boxes(steps: Steps, node: Any) -> Iterator[Box]:
    if isinstance(node, str):
        yield from _in_text(steps, node.strip())
    elif isinstance(node, list) and len(node) in (4, 6) and all(type(each) in (int, float) for each in node):
        yield Box(steps, *node[:2], *node[len(node) // 2 :][:2])
    elif isinstance(node, list):
        for at, item in enumerate(node):
            yield from _boxes((*steps, at), item)
    elif isinstance(node, dict):
        sides = {
            side: _number(value)
            for key, value in node.items()
            for side in _SIDES
            if plain(key).startswith(side)
        }
        if len(numbers := [each for side in _SIDES if (each := sides.get(side)) is not None]) == len(_SIDES):
            yield Box(steps, *numbers)
        elif "coordinates" in node and "crs" not in node:
            yield from _around(steps, _points(node["coordinates"]))
        elif "crs" not in node:
            for key, value in node.items():
                yield from _boxes((*steps, key), value)


def _in_text(steps: Steps, text: str) -> Iterator[Box]:
    if four := _FOUR.fullmatch(text):
        yield Box(steps, *map(float, four.groups()))
    elif _POLYGON.match(text):
        yield from _around(steps, [(float(x), float(y)) for x, y in _PAIR.findall(text)])
    elif text.startswith("{") and '"coordinates"' in text:
        try:
            held = json.loads(text)
        except (ValueError, RecursionError):
            return
        yield from (each._replace(steps=steps) for each in _boxes((), held))


def _points(coordinates: Any) -> list[tuple[float, float]]:
    numbers = [(steps[-1], each) for steps, each in leaves(coordinates) if type(each) in (int, float)]
    return list(zip((x for at, x in numbers if at == 0), (y for at, y in numbers if at == 1), strict=False))


def _around(steps: Steps, points: list[tuple[float, float]]) -> Iterator[Box]:
    if points:
        across, up = zip(*points, strict=True)
        yield Box(steps, min(across), min(up), max(across), max(up))


def _number(node: Any) -> float | None:
    texts = texts_at((), node)
    return float(texts[0].text) if len(texts) == 1 and re.fullmatch(_NUMBER, texts[0].text) else None
