"""The validity check: values that are wrong on their own. A field gets the first problem found."""

from typing import Any

from reviewfleet.checks.rule import Context, Rule
from reviewfleet.checks.validity import garbled_text, malformed_url, placeholder, unknown_code
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import leaves

_RULES = (garbled_text.find, placeholder.find, malformed_url.find, unknown_code.find)


def check(record: dict[str, Any], context: Context) -> list[Finding]:
    findings = []
    for steps, text in leaves(record):
        if not isinstance(text, str) or text.lower() in context.words:
            continue
        if problem := next(filter(None, (rule(steps, text) for rule in _RULES)), None):
            findings.append(Finding(problem[0], steps, text, problem[1], "Incorrect / Invalid Content", 3))
    return findings


RULES = (Rule("validity", check),)
