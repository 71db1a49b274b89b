"""Finds an address with no scheme in a field of links. A browser takes it for a page of the portal itself.

Example: "www.example.org" where the other records say "https://…".
"""

import re
from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.common.counts import known_cells, replaced
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import FORMATTING

_COMMON_ENDINGS = ("com", "org", "net", "edu", "gov", "int", "info")
_FILE_ENDINGS = ("gz", "xz", "md", "py", "js", "sh", "db", "nc", "do")
_HOST = re.compile(r"(?:[\w-]++\.)++(?P<ending>[a-z]{2,})(?P<path>/\S*)?", re.I)


def is_bare_link(text: str) -> bool:
    """Without `www.` or a path, only its ending tells a host from a file's name."""
    if not (host := _HOST.fullmatch(text)):
        return False
    is_country = len(host["ending"]) == 2 and (text.count(".") > 1 or host["ending"] not in _FILE_ENDINGS)
    return bool(host["path"]) or text.startswith("www.") or is_country or host["ending"] in _COMMON_ENDINGS


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for cell, field in known_cells(record, context):
        links = field.kinds.get("link", 0)
        if links >= max(10, field.values / 2) and is_bare_link(cell.text):
            yield Finding(
                cell.steps,
                "The link has no scheme, such as https://.",
                current=cell.value,
                suggestion=replaced(cell, "https://" + "".join(filter(str.isprintable, cell.text))),
                sure=links >= 0.8 * field.values,
                category=FORMATTING,
                severity=3,
                evidence=(Evidence(f"{links:,} of this field's {field.values:,} values start with one."),),
            )
