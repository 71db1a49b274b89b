"""A finding: what is wrong with one field, how sure that is, and what would mend it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from reviewfleet.findings.edits import Edit, edits
from reviewfleet.records.paths import Steps, format_path

Confidence = Literal["sure", "possible"]
# With a guess, the value needs confirming. When the fix is unknown, the suggestion is the current value.
Fix = Literal["exact", "guess", "unknown"]


@dataclass(frozen=True)
class Evidence:
    text: str  # A sentence, with counts where there are any: "248 records say 'Annual'."
    path: str | None = None  # Another field of this record that shows the error.
    records: tuple[str, ...] = ()  # The labels of a few other records that show it.

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "path": self.path, "records": list(self.records)}


@dataclass
class Finding:
    issue: str
    steps: Steps
    current: Any
    suggested: Any
    category: str | None = None
    severity: int | None = None
    missing: bool = False  # The record has no such field, which is not the same as a null in it.
    rule: str = ""
    confidence: Confidence = "sure"
    fix: Fix = "exact"
    evidence: tuple[Evidence, ...] = ()
    edits: tuple[Edit, ...] = ()  # If left out, they are the words in which the two values differ.

    def __post_init__(self) -> None:
        self.doubt_fix(self.fix)

    def doubt_fix(self, fix: Fix) -> None:
        """A fix can only become less sure."""
        self.fix = max(self.fix, fix, key=get_args(Fix).index)
        if self.fix == "unknown":
            self.suggested, self.edits = self.current, ()

    @property
    def path(self) -> str:
        return format_path(self.steps)

    def to_json(self) -> dict[str, Any]:
        return {
            "detected_issue": self.issue,
            "issue_category": self.category,
            "issue_severity": self.severity,
            "current_metadata": {self.path: self.current},
            "suggested_metadata": {self.path: self.suggested},
            "rule": self.rule,
            "confidence": self.confidence,
            "fix": self.fix,
            "edits": self._edits(),
            "evidence": [each.to_json() for each in self.evidence],
        }

    def _edits(self) -> list[dict[str, Any]]:
        if self.fix == "unknown":
            return []
        if isinstance(self.current, str) and isinstance(self.suggested, str):
            return [asdict(edit) for edit in self.edits or edits(self.current, self.suggested)]
        return [{"start": None, "end": None, "wrong": self.current, "right": self.suggested}]


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -(finding.severity or 0))
