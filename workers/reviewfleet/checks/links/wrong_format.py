"""Finds a format or a media type that the file behind the link does not have.

Example: "CSV" beside a link that gives a PDF file.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.links import asked_in
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import CONFLICT
from reviewfleet.links.promises import fits, format_of


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for asked in asked_in(record, context):
        if not (file := asked.file) or not (real := format_of(file.content.kind)):
            continue
        for (steps, written), stated in asked.promise.formats:
            if not fits(stated, file.content.kind):
                name = real.name.lower() if written.islower() else real.name
                yield Finding(
                    steps,
                    f"The record says {stated.name}, but its link gives {real.name}.",
                    current=written,
                    suggestion=None if "://" in written else real.media_type if "/" in written else name,
                    guess=True,  # The link may be what is wrong.
                    severity=3,
                    category=CONFLICT,
                    evidence=asked.evidence(),
                )
