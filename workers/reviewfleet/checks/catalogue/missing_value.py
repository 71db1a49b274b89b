"""Finds an empty field that most records of the same sort fill, so that searches by it miss this one.

Example: no unit, where 980 of 1,000 records have one.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.shapes import LEAST_OBJECTS, Group, Shape, filled_keys, name_of, sort_named
from reviewfleet.checks.common.counts import quoted, records_say
from reviewfleet.checks.completeness.gap import GAPS
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.concepts.described import OF_A_DISTRIBUTION
from reviewfleet.records.concepts.routes import plain, shapes_of
from reviewfleet.records.paths import Steps

_MOST = 0.8
_FEWEST_APART = 3


class Peers(NamedTuple):
    group: Group
    which: str = ""  # What they have in common with this object, unless they are all.

    def share(self, name: str) -> float:
        return self.group.filled.get(name, 0) / self.group.objects


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    shapes = context.index.shapes.by_name
    for steps, node in context.objects(record) if shapes else ():
        shape = shapes.get(name_of(steps))
        if not shape or not (present := {name for name, _, _ in filled_keys(node)}):
            continue
        peers = [Peers(shape), *_sorts_of(node, shape)]
        usual = dict.fromkeys(name for each in peers for name in each.group.derived(_usual))
        lacking = [name for name in usual if name not in present and "true or false" not in shape.types[name]]
        # An object that lacks most of them is of another sort, and not comparable.
        for name in lacking if len(lacking) * 2 <= len(usual) + 1 else ():
            key = shape.spelt.get(name, name)
            if not (
                _is_apart(name, present, shape, peers) or _is_of_a_concept(record, (*steps, key), context)
            ):
                yield _missing(node, steps, key, peers, context)


def _is_of_a_concept(record: dict[str, Any], steps: Steps, context: Context) -> bool:
    """Whether `gap` decides on it. A concept may have several keys, and details that are optional."""
    own = tuple(plain(step) for step in steps if isinstance(step, str))
    return any(
        own[: len(shape)] == shape[: len(own)] and (concept != "distributions" or len(own) <= len(shape))
        for concept, routes in context.sort(record).mapping.items()
        if concept in GAPS or concept in OF_A_DISTRIBUTION
        for route in routes
        for shape in shapes_of(route)
    )


def _usual(group: Group) -> list[str]:
    is_enough = group.objects >= LEAST_OBJECTS
    return [name for name, count in group.filled.items() if is_enough and count >= _MOST * group.objects]


def _sorts_of(node: dict[str, Any], shape: Shape) -> Iterator[Peers]:
    for key, groups in shape.sorts.items():
        if group := groups.get(value := sort_named(node.get(key))):
            yield Peers(group, f" whose {key} is {quoted(value)}")


def _is_apart(name: str, present: set[str], shape: Shape, peers: list[Peers]) -> bool:
    """Whether the object is of a sort that does without the field, or has another in its place."""
    without = shape.objects - shape.filled[name]
    return any(each.group.objects >= _FEWEST_APART and each.share(name) <= 0.5 for each in peers) or (
        without >= _FEWEST_APART
        and any(0.8 * without <= shape.filled.get(key, 0) <= 1.1 * without for key in present)
    )


def _missing(node: dict[str, Any], steps: Steps, key: str, peers: list[Peers], context: Context) -> Finding:
    name, is_record = (
        field_name((key,)),
        not steps or len(context.index.shapes.by_name.get("", Shape()).filled) == len(steps) == 1,
    )
    group, which = next(each for each in peers if name in each.group.derived(_usual))
    things = "records" if is_record else "such entries"
    evidence = [Evidence(f"{group.filled[name]:,} of {group.objects:,} {things}{which} fill it.")]
    if field := context.index.fields.by_name.get(name_of((*steps, key))):
        commonest = islice(field.usual.items(), 1)
        evidence += [records_say(count, text) for text, count in commonest if count * 2 > field.values]
    return Finding(
        (*steps, key),
        "The field is empty, though most records of the same sort fill it.",
        current=node.get(key),
        sure=False,  # However many fill it, counts can't tell whether it applies to this record.
        category=MISSING,
        severity=2,
        missing=key not in node,
        evidence=tuple(evidence),
    )
