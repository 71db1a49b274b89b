"""The validity check: values that are wrong on their own."""

from collections.abc import Callable, Iterator
from typing import Any

from reviewfleet.checks.common.texts import texts_of
from reviewfleet.checks.rule import Context
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps

Problem = tuple[
    str, str | None
]  # What is wrong with a field, and its whole corrected value if that is known.


def in_each_text(
    problem_in: Callable[[Steps, str], Problem | None],
) -> Callable[[dict[str, Any], Context], Iterator[Finding]]:
    """Makes a rule of a function that judges one text."""

    def find(record: dict[str, Any], context: Context) -> Iterator[Finding]:
        for steps, text in context.once(texts_of, record):
            if (found := problem_in(steps, text)) and text.lower() not in context.words:
                yield Finding(
                    steps, found[0], current=text, suggestion=found[1] or None, severity=3, cause=found[0]
                )

    return find
