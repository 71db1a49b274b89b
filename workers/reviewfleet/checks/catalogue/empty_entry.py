"""Finds an entry of a list that was copied from a template and never filled, which pages then show as a blank item.

Example: `{title: null, url: null}` among a record's publications.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.catalogue.shapes import filled_keys, name_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import MISSING

_FEW = 0.1  # If more entries are blank, the catalogue's own tool writes them.
_ISSUE = "An entry has its keys, but none of them is filled. Fill it in, or take it out."


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, node in context.objects(record) if context.index.shapes.by_name else ():
        is_blank = steps and isinstance(steps[-1], int) and len(node) > 1 and not any(filled_keys(node))
        if (
            is_blank
            and (shape := context.index.shapes.by_name.get(name_of(steps)))
            and shape.blank <= _FEW * shape.objects
        ):
            evidence = Evidence(
                f"{shape.objects:,} of {shape.objects + shape.blank:,} such entries are filled."
            )
            yield Finding(steps, _ISSUE, current=node, category=MISSING, evidence=(evidence,), cause=_ISSUE)
