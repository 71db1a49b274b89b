"""Which edits are one fix, and may be decided together."""

from collections.abc import Hashable
from typing import Any

from rapidfuzz.distance import OSA

from reviewfleet.findings.edits import Edit
from reviewfleet.findings.subjects import Subject

_SLIP_RULES = ("misspelt_word", "mistyped_scheme", "repeated_words")
_SHARED_WORDS = 6  # A shorter value, such as "female", is equal in records that have nothing in common.


def is_slip(finding: dict[str, Any], edit: Edit | None) -> bool:
    """A slip of the fingers is wrong whatever its record is about."""
    if not (edit and edit.wrong.strip() and edit.right.strip()):
        return False
    return finding.get("rule") in _SLIP_RULES or (
        finding.get("issue_category") == "Typo / Language"
        and (edit.wrong + edit.right).isalpha()
        and len(edit.wrong) > 3
        and OSA.distance(edit.wrong, edit.right, score_cutoff=1) == 1
    )


def fix_key(finding: dict[str, Any], subject: Subject, edit: Edit | None) -> Hashable:
    doubt = finding.get("fix", "exact"), finding.get("confidence", "sure")
    if is_slip(finding, edit):
        return subject.everywhere, doubt
    (current,) = finding["current_metadata"].values()
    is_shared = isinstance(current, str) and len(current[:500].split()) >= _SHARED_WORDS
    return (subject.everywhere, doubt, current) if is_shared else (subject, doubt, None)
