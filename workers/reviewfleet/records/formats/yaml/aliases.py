"""A value that aliases or merge keys repeat is written once, so its uses must agree on a change."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from reviewfleet.records.formats.record_file import Change
from reviewfleet.records.formats.yaml.nodes import Node
from reviewfleet.records.paths import Steps, format_path, nearest, value_at


@dataclass
class Assignment:
    """A new value at one place in the text, and the changes that ask for one there."""

    value: Any
    changes: list[Change] = field(default_factory=list)


# By the node as it is written, and then by the key or index that is added to it. None replaces the node.
Edits = Mapping[Node, Mapping[str | int | None, Assignment]]


def disagreements(
    top: Node, wanted: Any, edits: Edits, records: Collection[Node]
) -> Iterator[tuple[Change, str]]:
    """The changes that would alter a use against `wanted`, the document's value as it should become.

    An anchor outside all `records` was never reviewed, so it follows its uses, and `wanted` is updated.
    """
    found: set[int] = set()
    for steps, node, is_free in _uses(top, (), records, is_free=bool(records)):
        for place in (node.written, *node.written.merged):
            for step, edit in edits.get(place, {}).items():
                is_own = place is node.written
                if id(edit) in found or step in node.children or (step is None and not is_own):
                    continue
                path = steps if step is None else (*steps, step)
                if _holds(wanted, path, edit.value) or (not is_own and _holds(wanted, path)):
                    continue
                if is_free and is_own:
                    assign(wanted, path, edit.value)
                    continue
                found.add(id(edit))
                problem = (
                    f"line {place.line} is shared through a YAML alias, and {format_path(path)} would change "
                    "with it; accept the same fix for every use, or edit the file by hand"
                )
                yield from ((change, problem) for change in edit.changes)


def assign(top: Any, steps: Steps, value: Any) -> None:
    parent = value_at(top, steps[:-1])
    if isinstance(parent, list) and steps[-1] == len(parent):
        parent.append(value)
    else:
        parent[steps[-1]] = value


def unshared(value: Any) -> Any:
    """A copy in which each use of an anchor can change alone."""
    if isinstance(value, dict):
        return {key: unshared(item) for key, item in value.items()}
    return [unshared(item) for item in value] if isinstance(value, list) else value


def _holds(top: Any, steps: Steps, *values: Any) -> bool:
    """Whether there is a value at `steps`, and it equals any that is given."""
    there, found = nearest(top, steps)
    return found and all(type(there) is type(value) and there == value for value in values)


def _uses(
    node: Node, steps: Steps, records: Collection[Node], is_free: bool
) -> Iterator[tuple[Steps, Node, bool]]:
    is_free = is_free and node not in records and node.target is None
    yield steps, node, is_free
    for step, child in node.children.items():
        yield from _uses(child, (*steps, step), records, is_free and child.parent is node)
