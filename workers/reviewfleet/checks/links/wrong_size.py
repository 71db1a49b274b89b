"""Finds a stated size that is more than a tenth off the size of the file behind the link.

Example: "byteSize": 1200 for a file of 48,000 bytes.
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.links import asked_in
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import CONFLICT

TOLERANCE = 0.1  # A file that is kept up to date grows.
_SIZE = re.compile(r"(\d{1,3}(?:,\d{3})+|\d{1,15})(?:[.,](\d{1,6}))? ?(?:([kmgt])i?b|b|bytes?)?", re.I)


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for asked in asked_in(record, context):
        file, stated = asked.file, asked.promise.size
        if not (file and file.size and stated and asked.is_as_promised):
            continue
        steps, value = stated
        if not (found := _SIZE.fullmatch(f"{str(value).strip()} {asked.promise.unit}".strip())):
            continue
        number, rounding = float(f"{found[1].replace(',', '')}.{found[2] or 0}"), 10 ** -len(found[2] or "")
        in_bytes = "byte" in str(steps[-2:]).lower() or found[0][-1:].isalpha()
        # A bare number may be in any unit.
        powers = ["kmgt".index(found[3].lower()) + 1] if found[3] else [0] if in_bytes else [0, 1, 2]
        sizes = (file.size / base**power for base in (1000, 1024) for power in powers)
        if not number or any(abs(number - each) <= max(TOLERANCE * each, rounding / 2) for each in sizes):
            continue
        is_count = not (found[3] or asked.promise.unit) and str(value).strip().isdecimal()
        is_packed = file.content.kind in ("zip", "gzip") and all(
            each.name != "ZIP" for _, each in asked.promise.formats
        )
        yield Finding(
            steps,
            f"The record gives the size as {found[0]}, but the file has {file.size:,} bytes.",
            current=value,
            suggestion=type(value)(file.size) if is_count else None,
            guess=not in_bytes,
            sure=not is_packed,  # The record may give the size of what is inside.
            category=CONFLICT,
            evidence=asked.evidence(),
        )
