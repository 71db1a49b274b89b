"""What a curator decides on: each edit of a finding, known by its words and not by its place."""

import json
import re
from collections.abc import Container
from typing import Any, NamedTuple

from reviewfleet.findings.edits import LONG, Edit, applied, edits, text_edits
from reviewfleet.findings.long_values import Suggestion
from reviewfleet.records.digests import digest

EXCEPT = "!"  # Before a mark: this place is spared by a mark that holds everywhere.
SEEN = "seen:"  # Before a mark: the last run reported it. Alone: there was a last run.
_LONGEST = 200  # A longer value is known by its start and its digest.


class Subject(NamedTuple):
    """It outlives a review, and changes to the other words of its field."""

    key: str  # The record's. With `path`, empty for the same edit everywhere.
    path: str
    wrong: str
    right: str | None  # None if no fix is known. Then the rule tells two findings about one value apart.
    rule: str = ""

    @property
    def everywhere(self) -> "Subject":
        return self._replace(key="", path="")

    @property
    def mark(self) -> str:
        return digest("subject", *self, length=16)


def subjects(key: str, finding: dict[str, Any]) -> list[tuple[Subject, Edit | None]]:
    """One for each edit, in order. A finding that changes no text has one, with no edit."""
    ((path, current),) = finding["current_metadata"].items()
    is_unknown = finding.get("fix") == "unknown"
    if not is_unknown and (changes := text_edits(finding)):  # Reading the suggestion would copy a long text.
        return [(Subject(key, path, _short(edit.wrong), _short(edit.right)), edit) for edit in changes]
    suggested = finding["suggested_metadata"][path]
    if is_unknown or json.dumps(current) == json.dumps(suggested):
        return [(Subject(key, path, _short(current), None, finding.get("rule") or ""), None)]
    if not (isinstance(current, str) and isinstance(suggested, str)):
        return [(Subject(key, path, _short(current), _short(suggested)), None)]
    changes = edits(current, suggested)
    return [(Subject(key, path, _short(edit.wrong), _short(edit.right)), edit) for edit in sorted(changes)]


def is_marked(subject: Subject, marks: Container[str]) -> bool:
    return subject.mark in marks or (subject.everywhere.mark in marks and EXCEPT + subject.mark not in marks)


def without(key: str, finding: dict[str, Any], marks: Container[str]) -> dict[str, Any] | None:
    """The finding less the edits that `marks` name, here or everywhere. None if nothing is left."""
    every = subjects(key, finding)
    left = [edit for subject, edit in every if not is_marked(subject, marks)]
    if len(left) == len(every) or not left:
        return finding if left else None
    ((path, current),) = finding["current_metadata"].items()
    kept = [edit for edit in left if edit]
    gone = [f"'{edit.wrong}'" for _, edit in every if edit and edit not in kept]
    # A check says a sentence about each edit.
    said = re.split(r"(?<=\.) (?=')", finding["detected_issue"])
    issue = " ".join(each for each in said if not each.startswith(tuple(gone))) or finding["detected_issue"]
    listed = [vars(edit) for edit in kept]
    suggestion = Suggestion(path, current, listed) if len(current) > LONG else {path: applied(current, kept)}
    return finding | {
        "detected_issue": issue,
        "suggested_metadata": suggestion,
        "edits": listed,
        "evidence": [
            each for each in finding.get("evidence", ()) if not any(word in each["text"] for word in gone)
        ],
    }


def with_state(key: str, finding: dict[str, Any], marks: Container[str]) -> dict[str, Any]:
    if SEEN not in marks:
        return finding
    is_known = all(SEEN + subject.mark in marks for subject, _ in subjects(key, finding))
    return finding | {"state": "known" if is_known else "new"}


def is_cut(words: str) -> bool:
    return len(words) > _LONGEST


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}… {digest(text, length=12)}"
