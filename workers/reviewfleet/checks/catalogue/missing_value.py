"""Finds an empty field that most records of the same sort fill, so that searches by it miss this one.

Example: no unit, where 980 of 1,000 records have one.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from reviewfleet.catalogue.cells import field_name
from reviewfleet.catalogue.shapes import LEAST_OBJECTS, Group, Shape, filled_keys, name_of, sort_named
from reviewfleet.checks.common.counts import quoted, records_say
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import MISSING
from reviewfleet.records.paths import Steps

_MOST, _SURE = 0.8, 0.9
_FEWEST_APART = 3


class Peers(NamedTuple):
    group: Group
    which: str = ""  # What they have in common with this object, unless they are all.

    def share(self, name: str) -> float:
        return self.group.filled.get(name, 0) / self.group.objects


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    shapes = context.index.shapes.by_name
    for steps, node in context.objects(record) if shapes else ():
        if not (shape := shapes.get(name_of(steps))) or not (
            present := {each[0] for each in filled_keys(node)}
        ):
            continue
        peers = [Peers(shape), *_sorts_of(node, shape)]
        usual = {name: each for each in peers[::-1] for name in each.group.derived(_usual)}
        lacking = [name for name in usual if name not in present and "true or false" not in shape.types[name]]
        # An object that lacks most of them is of another sort, and not comparable.
        for name in lacking if len(lacking) * 2 <= len(usual) + 1 else ():
            if not _is_apart(name, present, shape, peers):
                best = max(
                    (each for each in peers if each.group.objects >= LEAST_OBJECTS),
                    key=lambda each: each.share(name),
                )
                yield _missing(
                    node,
                    steps,
                    shape.spelt.get(name, name),
                    peers[0] if peers[0].share(name) >= _SURE else best,
                    context,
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


def _missing(node: dict[str, Any], steps: Steps, key: str, peers: Peers, context: Context) -> Finding:
    name, (group, which) = field_name((key,)), peers
    things = "such entries" if steps else "records"
    evidence = [Evidence(f"{group.filled[name]:,} of {group.objects:,} {things}{which} fill it.")]
    if field := context.index.fields.by_name.get(name_of((*steps, key))):
        commonest = islice(field.usual.items(), 1)
        evidence += [records_say(count, text) for text, count in commonest if count * 2 > field.values]
    return Finding(
        (*steps, key),
        "The field is empty, though most records of the same sort fill it.",
        current=node.get(key),
        sure=peers.share(name) >= _SURE,
        category=MISSING,
        severity=2,
        missing=key not in node,
        evidence=tuple(evidence),
    )
