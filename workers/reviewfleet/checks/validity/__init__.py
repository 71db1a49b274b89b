"""The validity check: values that are wrong on their own."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from reviewfleet.checks.common.keys import Problem
from reviewfleet.checks.rule import Context, Rule
from reviewfleet.checks.validity import garbled_text, malformed_url, placeholder, unknown_code
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps, leaves


def _in_each_text(
    find: Callable[[Steps, str], Problem | None], record: dict[str, Any], context: Context
) -> Iterator[Finding]:
    for steps, text in leaves(record):
        if isinstance(text, str) and text.lower() not in context.words and (problem := find(steps, text)):
            issue, mended = problem
            yield Finding(steps, issue, current=text, suggestion=mended or None, severity=3)


RULES = (
    Rule("garbled_text", partial(_in_each_text, garbled_text.find)),
    Rule("placeholder", partial(_in_each_text, placeholder.find)),
    Rule("malformed_url", partial(_in_each_text, malformed_url.find), may_change_links=True),
    Rule("unknown_code", partial(_in_each_text, unknown_code.find)),
)
