"""Finds a publisher under another name than its usual one, which splits its records in filters and reports.

Example: "The Harbour Authority (HA)" where 40 records say "Harbour Authority".
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.counts import quoted, records_say
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import CONFLICT
from reviewfleet.records.concepts.values import as_read


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    organisations = context.index.concepts.organisations
    for value in context.described(record).values("publisher") if organisations.usual else ():
        name = as_read(value.text)
        if not (usual := organisations.usual.get(name)) or name.lower() in context.words:
            continue
        counts = organisations.counts
        issue = f"The publisher {quoted(name)} is elsewhere called {quoted(usual.name)}."
        yield Finding(
            value.steps,
            issue,
            current=value.value,
            suggestion=value.value.replace(name, usual.name, 1) if name in str(value.value) else None,
            sure=counts[usual.name] > 1,  # One record sets no custom.
            # A close vote doesn't show which name is the right one, and a link may lead to another body.
            guess=not usual.is_certain or counts[usual.name] < 3 * counts[name] or name != value.text.strip(),
            category=CONFLICT,
            evidence=tuple(records_say(counts[each], each) for each in (usual.name, name)),
            cause=issue,
        )
