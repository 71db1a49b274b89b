"""How findings are stored: each long text once, and its suggestions as edits.

In such a result, a finding's `current_metadata` is `[path, place in the field "texts"]`, and its
`suggested_metadata` is null if its edits make that. A result with no long text is stored as it is shown.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from reviewfleet.findings.edits import LONG, applied, text_edits
from reviewfleet.findings.long_values import Suggestion

COMPACT_FORMAT = 2  # Of a job with the field "texts". Earlier readers refuse it, and say to upgrade.


def compact(result: Sequence[dict[str, Any]], possible: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The job's fields, before they are written as JSON."""
    texts: dict[str, int] = {}
    fields = {
        "result": [_compact(finding, texts) for finding in result],
        "possible": [_compact(finding, texts) for finding in possible],
    }
    return {**fields, "texts": list(texts), "format": COMPACT_FORMAT} if texts else fields


def read_findings(fields: Mapping[str, str]) -> tuple[Any, list[dict[str, Any]]]:
    """A job's result and its possible findings."""
    result, possible = json.loads(fields.get("result", "null")), json.loads(fields.get("possible", "[]"))
    if "texts" in fields:
        texts = json.loads(fields["texts"])
        for finding in (*result, *possible):
            _expand(finding, texts)
    return result, possible


def _compact(finding: dict[str, Any], texts: dict[str, int]) -> dict[str, Any]:
    ((path, current),) = finding["current_metadata"].items()
    if not isinstance(current, str) or len(current) <= LONG:
        return finding
    suggestion = finding["suggested_metadata"]
    is_implied = isinstance(suggestion, Suggestion) or suggestion[path] == applied(
        current, text_edits(finding)
    )
    return finding | {
        "current_metadata": [path, texts.setdefault(current, len(texts))],
        "suggested_metadata": None if is_implied else suggestion,
    }


def _expand(finding: dict[str, Any], texts: list[str]) -> None:
    if isinstance(finding["current_metadata"], list):
        path, place = finding["current_metadata"]
        finding["current_metadata"] = {path: texts[place]}
        if finding["suggested_metadata"] is None:
            finding["suggested_metadata"] = Suggestion(path, texts[place], finding.get("edits", []))
