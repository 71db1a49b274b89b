"""What a rule found in the passages of one text, as the one finding that the whole text would have had."""

import re
from collections.abc import Container, Hashable
from itertools import pairwise
from typing import Any

from reviewfleet.findings.edits import text_edits
from reviewfleet.findings.long_values import Suggestion

_MAX_NAMED = 10
_BETWEEN_FAULTS = re.compile(r"(?<=\.) (?=')")
_MORE = re.compile(r" The suggestion fixes \d+ more\.$")


def joined(findings: list[dict[str, Any]], rules: Container[str]) -> list[dict[str, Any]]:
    """Only findings of these `rules` are joined: an agent's each have their own reason."""
    groups: dict[Hashable, list[dict[str, Any]]] = {}
    for number, finding in enumerate(findings):
        key: Hashable = number
        if finding.get("rule") in rules and text_edits(finding):
            key = (*finding["current_metadata"], finding["rule"], finding["confidence"], finding["fix"])
        groups.setdefault(key, []).append(finding)
    return [each for group in groups.values() for each in (group if _overlap(group) else [_join(group)])]


def _overlap(group: list[dict[str, Any]]) -> bool:
    changes = sorted(edit for finding in group for edit in text_edits(finding))
    return any(later.start < earlier.end for earlier, later in pairwise(changes))


def _join(group: list[dict[str, Any]]) -> dict[str, Any]:
    gravest = max(group, key=lambda finding: finding["issue_severity"] or 0)
    if len(group) == 1:
        return gravest
    ((path, current),) = gravest["current_metadata"].items()
    edits = [vars(edit) for edit in sorted(edit for finding in group for edit in text_edits(finding))]
    evidence = {repr(each): each for finding in group for each in finding["evidence"]}
    return gravest | {
        "detected_issue": _issue([finding["detected_issue"] for finding in group], edits),
        "suggested_metadata": Suggestion(path, current, edits),
        "edits": edits,
        "evidence": list(evidence.values())[:_MAX_NAMED],
    }


def _issue(issues: list[str], edits: list[dict[str, Any]]) -> str:
    faults = list(
        dict.fromkeys(each for issue in issues for each in _BETWEEN_FAULTS.split(_MORE.sub("", issue)))
    )
    named = faults[:_MAX_NAMED]
    is_cut = len(faults) > len(named) or any(map(_MORE.search, issues))
    more = len({(edit["wrong"], edit["right"]) for edit in edits}) - len(named)
    return " ".join(named) + (f" The suggestion fixes {more} more." if is_cut and more > 0 else "")
