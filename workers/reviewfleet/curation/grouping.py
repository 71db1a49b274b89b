"""Which edits are one fix, and may be decided together."""

from collections.abc import Hashable
from itertools import pairwise

from rapidfuzz.distance import OSA

from reviewfleet.findings.edits import Edit, applied
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.grades import TYPO
from reviewfleet.findings.subjects import Subject

_SLIP_RULES = ("misspelt_word", "mistyped_scheme", "repeated_words")
_PHRASE = 60  # Edits that are no further apart than this may depend on each other.
_SHARED_WORDS = 6  # A shorter value, such as "female", is equal in records that have nothing in common.


def is_slip(finding: Finding, edit: Edit | None) -> bool:
    """A slip of the fingers is wrong whatever its record is about."""
    if not (edit and edit.wrong.strip() and edit.right.strip()):
        return False
    return finding.rule in _SLIP_RULES or (
        finding.category == TYPO
        and (edit.wrong + edit.right).isalpha()
        and len(edit.wrong) > 3
        and OSA.distance(edit.wrong, edit.right, score_cutoff=1) == 1
    )


def as_rewrite(finding: Finding) -> Edit | None:
    """The edits as one, if they reword a passage. Taking only some of them would leave nonsense."""
    changes = finding.edits
    are_close = all(later.start - earlier.end <= _PHRASE for earlier, later in pairwise(changes))
    if (
        not are_close
        or finding.rule in _SLIP_RULES
        or sum(not is_slip(finding, each) for each in changes) < 2
    ):
        return None
    current, start, end = finding.current, changes[0].start, changes[-1].end
    return Edit(start, end, current[start:end], applied(current[:end], changes)[start:])


def fix_key(finding: Finding, subject: Subject, edit: Edit | None) -> Hashable:
    current, doubt = finding.current, (finding.fix, finding.sure)
    if is_slip(finding, edit):
        return subject.everywhere, doubt
    is_shared = isinstance(current, str) and len(current[:500].split()) >= _SHARED_WORDS
    return (subject.everywhere, doubt, current) if is_shared else (subject, doubt, None)
