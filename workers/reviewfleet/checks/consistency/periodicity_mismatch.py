"""Finds a periodicity that the title contradicts, since users choose series by it.

Example: the title "Rents (monthly)" with the periodicity "Annual".
"""

import re
from collections.abc import Iterator

from reviewfleet.checks.common.fields import Subject, cased_like
from reviewfleet.findings.finding import Finding

_PERIODS = "daily|weekly|monthly|quarterly|annual"
# "Monthly earnings" may well be published once a year, so the word must describe the series itself.
_STATED_PERIOD = re.compile(
    rf"(?:\(|, )({_PERIODS})(?:\)|$)|(?<!from )\b({_PERIODS}) (?:data|series)\b", re.I
)


def find(subject: Subject) -> Iterator[Finding]:
    if subject.titles and (stated := _STATED_PERIOD.search(subject.titles[0].text)):
        period = (stated[1] or stated[2]).lower()
        for each in subject.periodicities:
            if each.text.lower() in _PERIODS.split("|") and each.text.lower() != period:
                issue = f"The periodicity is '{each.text}', but the title says '{period}'."
                yield each.conflict(issue, cased_like(each.text, period), 3)
