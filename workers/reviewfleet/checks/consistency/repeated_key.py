"""Finds a key that a file gives twice in one object. Most programs silently keep the last value, and some fail.

Example: `unit: loans`, and further down `unit: loans per thousand people`.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.replacement import quoted
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import CONFLICT
from reviewfleet.records.marks import repeated_keys
from reviewfleet.records.paths import format_path


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for steps, fields in context.objects(record):
        for key, earlier in repeated_keys(fields).items():
            times = "twice" if len(earlier) == 1 else f"{len(earlier) + 1} times"
            issue = f"The key {quoted(key)} is given {times}, and most programs read only the last. Keep one."
            evidence = tuple(
                Evidence(f"An earlier value is {quoted(str(fields[name]))}.", format_path((*steps, name)))
                for name in earlier[:3]
            )
            # An empty last value is the worst case, and a manifest may exclude what is said of empty values.
            shown = key if fields[key] else earlier[-1]
            yield Finding(
                (*steps, shown),
                issue,
                current=fields[shown],
                category=CONFLICT,
                severity=3,
                evidence=evidence,
            )
