"""Finds a link that gives a web page, or nothing, where the record promises a file.

Example: a CSV resource whose address now opens the portal's search page.
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.links import asked_in
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.links.addresses import shown
from reviewfleet.links.verdicts import State

_OFTEN_VIEWED = ("PDF", "PNG", "JPEG", "XML")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    for asked in asked_in(record, context):
        reply = asked.answer.last
        if asked.verdict.state in (State.ALIVE, State.MOVED) and (promised := asked.lacks_its_file(reply)):
            # By its ending alone, it may be a site's viewer for the file, or a publisher's page for a paper.
            is_download = "?" not in asked.link.address and promised.name not in _OFTEN_VIEWED
            given = "a web page" if reply.content.kind == "html" else "an empty file"
            yield asked.finding(
                f"The link {shown(asked.link.address)} gives {given}, where {promised.name} is promised.",
                severity=4 if asked.link.is_whole else 3,
                sure=asked.promise.is_plain
                and not asked.link.is_doubtful
                and (bool(asked.promise.formats) or is_download),
            )
