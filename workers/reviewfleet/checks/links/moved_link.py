"""Finds a link that redirects for good to a page that works. Persistent addresses, such as DOIs, are left alone.

Example: "http://old.example.org/rain" for "https://data.example.org/rain".
"""

from collections.abc import Iterator
from typing import Any

from reviewfleet.checks.links import asked_in
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.links.addresses import host_of, is_same_site, keeps_its_name, move_between, shown
from reviewfleet.links.places import own_key
from reviewfleet.links.verdicts import State

_PERSISTENT_KEYS = ("doi", "handle", "pid", "purl", "permalink", "persistent", "identifier")


def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
    named = {(each.link.steps, each.link.address) for each in asked_in(record, context)}
    for asked in asked_in(record, context):
        if asked.verdict.state != State.MOVED or asked.lacks_its_file(asked.answer.last):
            continue
        if (key := own_key(record, asked.link.steps)).startswith(_PERSISTENT_KEYS) or key.endswith(
            _PERSISTENT_KEYS
        ):
            continue
        old, new = asked.answer.address, asked.verdict.target
        if (asked.link.steps, new) in named:  # A text that has both addresses may be about the move.
            continue
        fragment = next(each.fragment for each in asked.answer.chain if each.location == new)
        starts = move_between(old, new)
        rest = "" if starts[0] == old else "/…"
        issue = "The link has moved from {} to {}.".format(*(shown(each) + rest for each in starts))
        yield asked.finding(
            issue,
            cause=issue if rest else f"Links to {host_of(old)} have moved.",
            suggestion=asked.edits_to(new, fragment),
            guess=asked.verdict.is_guess or not asked.is_as_promised,
            severity=1 if is_same_site(old, new) and keeps_its_name(old, new) else 2,
        )
