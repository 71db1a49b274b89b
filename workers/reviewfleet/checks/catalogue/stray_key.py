"""Finds a key that is misspelt, or that stands a level too high or too low. Programs then take its field for absent.

Example: `licence` where 300 records say `license`.
"""

from collections.abc import Iterator
from typing import Any

from rapidfuzz.distance import OSA

from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.shapes import LEAST_OBJECTS, Shape, ShapeIndex, filled_keys, name_of, type_name
from reviewfleet.checks.common.counts import quoted
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import FORMATTING
from reviewfleet.records.concepts.routes import plain
from reviewfleet.records.marks import is_overridden
from reviewfleet.records.paths import Steps, format_path, value_at

_RARER = 20  # How many times the usual key outnumbers a stray one.
_SHORTEST = 6  # Shorter keys that are a letter apart are often two keys.
_MOST_KEYS = 300  # An object with more is a table of names, and has no usual keys.


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    index = context.index.shapes
    for steps, node in context.objects(record) if index.by_name else ():
        shape = index.by_name.get(name_of(steps))
        if not shape or len(shape.filled) > _MOST_KEYS:
            continue
        for name, key, value in filled_keys(node):
            least = max(LEAST_OBJECTS, _RARER * shape.filled.get(name, 1))
            if least > shape.objects or is_overridden(key) or key.startswith(("@", "#")):
                continue
            if found := _misspelt(name, value, node, shape, least) or _misplaced(
                record, steps, name, index, least
            ):
                yield Finding(
                    (*steps, key),
                    found[0],
                    current=value,
                    category=FORMATTING,
                    severity=3,
                    evidence=(found[1],),
                )


def _misspelt(
    name: str, value: Any, node: dict[str, Any], shape: Shape, least: int
) -> tuple[str, Evidence] | None:
    for usual, count in shape.filled.items():
        if (
            count >= least
            and _is_slip(name, usual)
            and type_name(value) in shape.types[usual]
            and not _has(node, usual)
        ):
            issue = f"The key {quoted(name)} is elsewhere written {quoted(usual)}."
            return issue, Evidence(
                f"{count:,} records or entries have {quoted(usual)}, and this one doesn't."
            )
    return None


def _is_slip(name: str, usual: str) -> bool:
    if ":" in name + usual:  # Another namespace makes another key.
        return name.lower() == usual.lower()
    ours, theirs = plain(name), plain(usual)
    # A short last word, as in `title_de` and `title_da`, is a code.
    is_code = (
        any(len(each) > 3 and each[-3] in "_-." for each in (name, usual)) or not (ours + theirs).isalpha()
    )
    is_near = (
        len(theirs) >= _SHORTEST and ours[0] == theirs[0] and OSA.distance(ours, theirs, score_cutoff=1) == 1
    )
    return ours == theirs or (is_near and not is_code)


def _misplaced(
    record: dict[str, Any], steps: Steps, name: str, index: ShapeIndex, least: int
) -> tuple[str, Evidence] | None:
    """Only between objects that a record has once: an entry of a list may well have a field of the record's."""
    node = value_at(record, steps)
    near = [(*steps, key) for key, value in node.items() if isinstance(value, dict)]
    near += [steps[:-1]] if steps and isinstance(steps[-1], str) else []
    for other in near:
        count = shape.filled.get(name, 0) if (shape := index.by_name.get(name_of(other))) else 0
        if count >= least and not _has(value_at(record, other), name):
            path = format_path((*other, name))
            return f"The key belongs at {path}.", Evidence(
                f"{count:,} records have it there, and this one doesn't."
            )
    return None


def _has(node: dict[str, Any], name: str) -> bool:
    return any(field_name((key,)) == name for key in node)
