"""Finds an address with no scheme in a field of links. A browser takes it for a page of the portal itself.

Example: "www.example.org" where the other records say "https://…".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.counts import known_cells, replaced, sure_if
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding

# Without `www.` or a path, only the commonest endings tell a host from a file's name.
BARE_LINK = re.compile(r"www\.\S+|(?:[\w-]++\.)++(?:[a-z]{2,}/\S*|com|org|net|edu|gov|int|io)", re.I)


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for cell, field in known_cells(record, context):
        links = field.kinds.get("link", 0)
        if links >= max(10, field.values / 2) and BARE_LINK.fullmatch(cell.text):
            yield Finding(
                "The link has no scheme, such as https://.",
                cell.steps,
                cell.value,
                replaced(cell, f"https://{cell.text}"),
                "Formatting / Structure",
                3,
                confidence=sure_if(links >= 0.8 * field.values),
                evidence=(Evidence(f"{links:,} of this field's {field.values:,} values start with one."),),
            )
