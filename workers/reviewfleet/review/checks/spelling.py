"""The spelling check."""

import re
from typing import Any

from reviewfleet.records.paths import leaves
from reviewfleet.review.checks.lexicon import lexicon
from reviewfleet.review.findings import Finding


def misspellings(text: str, words: frozenset[str] = frozenset()) -> list[tuple[str, str]]:
    known = lexicon()
    found = {}
    for word in re.findall(r"(?<!\S)[A-Za-z][a-z]{4,20}(?![^\s,])", text):
        if word.lower() not in known and word.lower() not in words:
            for i in range(1, len(word) - 1):
                swapped = word[:i] + word[i + 1] + word[i] + word[i + 2 :]
                if swapped.lower() in known:
                    found[word] = swapped
    return list(found.items())


def check(record: dict[str, Any], words: frozenset[str]) -> list[Finding]:
    findings = []
    for steps, value in leaves(record):
        if isinstance(value, str) and (pairs := misspellings(value, words)):
            fixed = value
            for word, correction in pairs:
                fixed = re.sub(rf"\b{word}\b", correction, fixed)
            issue = " ".join(f"'{word}' is a misspelling of '{correction}'." for word, correction in pairs)
            findings.append(Finding(issue, steps, value, fixed, "Typo / Language", 2))
    return findings
