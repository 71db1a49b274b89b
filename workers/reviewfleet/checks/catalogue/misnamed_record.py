"""Finds an identifier that is not its file's name, in a catalogue that names its files by them.

Example: `id: rivers-v2` in `rivers.json`, where 200 other files are named as their records are.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.counts import quoted
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    misnamed = context.index.concepts.misnamed
    for value in context.described(record).values("identifier")[:1] if misnamed else ():
        if file := misnamed.get(value.text):
            yield Finding(
                value.steps,
                "The identifier is not the file's name, as it is in nearly all other files.",
                current=value.value,
                category=CONFLICT,
                evidence=(Evidence(f"The file is {quoted(file)}."),),
            )
