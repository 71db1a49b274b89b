"""Finds a value of another type than the rest of its field, on which programs that read the field fail.

Example: `tags: rain, wind` where 500 records have a list, or "false" in quotes among true and false.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.shapes import LEAST_OBJECTS, Type, filled_keys, name_of, type_name
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import FORMATTING
from reviewfleet.records.concepts.values import says_nothing
from reviewfleet.records.paths import Steps

_USUAL, _NEARLY_ALL = 0.9, 0.95
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{0,9}[1-9])?")
_YAML_BOOLEANS = (
    "True",
    "False",
    "TRUE",
    "FALSE",
)  # They are read as text, to keep them as they are written.
_HOLDERS = ("a list", "an object")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    index = context.index.shapes
    for steps, node in context.objects(record) if index.by_name else ():
        if shape := index.by_name.get(name_of(steps)):
            for name, key, value in filled_keys(node):
                if len(types := shape.types.get(name, {})) > 1:
                    yield from _judge((*steps, key), value, types, has_lists=index.has_lists)
                if name in shape.item_types and isinstance(value, list) and value[0] is not None:
                    yield from _judge(
                        (*steps, key, 0), value[0], shape.item_types[name], has_lists=index.has_lists
                    )


def _judge(steps: Steps, value: Any, types: dict[Type, int], *, has_lists: bool) -> Iterator[Finding]:
    (usual, count), own, total = next(iter(types.items())), type_name(value), sum(types.values())
    if own == usual or count < max(LEAST_OBJECTS, _USUAL * total):
        return
    if (not has_lists and (own in _HOLDERS or usual in _HOLDERS)) or (own == "text" and says_nothing(value)):
        return
    meant = _meant(value, usual)
    # Words in a field of numbers may be a true remark, and several values where one is usual may all be true.
    is_plain = (meant is not None or own != "text" or usual in _HOLDERS) and (own, usual) != (
        "a list",
        "text",
    )
    yield Finding(
        steps,
        f"The field takes {usual}, but this is {own}.",
        current=value,
        suggestion=meant,
        guess=usual == "a list",
        sure=is_plain and value not in _YAML_BOOLEANS and count >= _NEARLY_ALL * total,
        category=FORMATTING,
        evidence=(Evidence(f"{count:,} of its {total:,} values are {usual}."),),
    )


def _meant(value: Any, usual: Type) -> Any:
    if usual == "a list":
        is_several = isinstance(value, str) and re.search(r"[,;\n]|^-", value)
        return None if is_several else [value]
    text = value.strip().lower() if isinstance(value, str) else ""
    if (usual == "a number" and _NUMBER.fullmatch(text)) or (
        usual == "true or false" and text in ("true", "false")
    ):
        return json.loads(text)
    return None
