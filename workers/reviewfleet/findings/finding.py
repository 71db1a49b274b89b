"""A finding: what is wrong with one field, how sure that is, and what would mend it."""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Literal, Self

from reviewfleet.findings.edits import Edit, applied, edits
from reviewfleet.findings.grades import INVALID
from reviewfleet.records.paths import Steps, format_path, parse_path

Confidence = Literal["sure", "possible"]
Fix = Literal["exact", "guess", "unknown"]
# The issue of a finding with several edits has a sentence for each, which opens with the wrong words.
BETWEEN_FAULTS = re.compile(r"(?<=\.) (?=')")


class _Null(Enum):
    NULL = None


NULL = _Null.NULL  # Suggests a null, since None suggests nothing.


@dataclass(frozen=True)
class Evidence:
    text: str  # A sentence, with counts where there are any: "248 records say 'Annual'."
    path: str | None = None  # Another field of this record that shows the error.
    records: tuple[str, ...] = ()  # The labels of a few other records that show it.

    def __str__(self) -> str:
        path = None if self.text.startswith(f"{self.path} ") else self.path
        places = ", ".join(filter(None, (path, *self.records)))
        return f"{self.text} (see {places})" if places else self.text

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "path": self.path, "records": list(self.records)}


@dataclass
class Finding:
    """`Finding("title", "The title is in capitals.", suggestion="Harbour traffic")`.

    Read `where` as `path` or `steps`, and `suggestion` as `suggested` or `edits`, whichever form they were given in.
    """

    where: str | Steps
    issue: str
    _: KW_ONLY
    # The field's whole new value, or None if no fix is known. Inside reviewfleet it may also be NULL, or a tuple of
    # edits in order. With edits, the findings in one long text share that text, and none holds a corrected copy.
    suggestion: Any = None
    severity: int | None = 2
    category: str | None = INVALID
    sure: bool = True
    guess: bool = False  # The error is plain, but a curator must confirm the suggestion.
    evidence: tuple[Evidence, ...] = ()
    cause: str = ""  # What it shares with other findings, if its sentence is about this place alone.

    # A user's rule leaves the rest to reviewfleet.
    current: Any = None
    missing: bool = False  # The record has no such field, which is not the same as a null in it.
    span: tuple[int, int] | None = None  # The part of the text that it is about, if no edit shows that.
    concept: str = ""  # The one that is lacking or thin, which a draft could supply. It is not stored.
    rule: str = ""
    state: Literal["new", "known"] | None = None  # Since the catalogue's last run, if it had one.
    is_bare: bool = False  # It was stored with no rule, confidence, fix, edits or evidence, and is shown so.

    @property
    def steps(self) -> Steps:
        return parse_path(self.where) if isinstance(self.where, str) else self.where

    @property
    def path(self) -> str:
        return self.where if isinstance(self.where, str) else format_path(self.where)

    @property
    def confidence(self) -> Confidence:
        return "sure" if self.sure else "possible"

    @property
    def fix(self) -> Fix:
        return "unknown" if self.suggestion is None else "guess" if self.guess else "exact"

    @property
    def is_advice(self) -> bool:
        """A standard only recommends it, so it fails no command."""
        return self.rule == "profile_advice"

    @property
    def passage(self) -> Any:
        return self.current[slice(*self.span)] if self.span else self.current

    @property
    def is_by_edits(self) -> bool:
        return isinstance(self.suggestion, tuple)

    @property
    def suggested(self) -> Any:
        """The field's whole value after the fix. With no fix it is the current one, so accepting it erases nothing."""
        if self.is_by_edits:
            return applied(self.current, self.suggestion)
        return (
            self.current if self.suggestion is None else None if self.suggestion is NULL else self.suggestion
        )

    @property
    def edits(self) -> tuple[Edit, ...]:
        """The words that the fix changes, in order. There are none unless both values are text."""
        if self.is_by_edits:
            return tuple(self.suggestion)
        return self._differences if isinstance(self.current, str) and isinstance(self.suggestion, str) else ()

    @cached_property
    def _differences(self) -> tuple[Edit, ...]:
        return tuple(edits(self.current, self.suggestion))

    @property
    def changes(self) -> list[tuple[Any, Any]]:
        """What is wrong and what is right: each edit's words, or the whole values if they are not both text."""
        if self.fix == "unknown" or self._is_text:
            return [(edit.wrong, edit.right) for edit in self.edits]
        return [(self.current, self.suggested)]

    @property
    def _is_text(self) -> bool:
        return isinstance(self.current, str) and isinstance(self.suggestion, str | tuple | None)

    def doubt_fix(self, fix: Fix) -> None:
        """A fix can only become less sure."""
        self.guess |= fix == "guess"
        self.suggestion = None if fix == "unknown" else self.suggestion

    def to_json(self, *, whole: bool = True) -> dict[str, Any]:
        """Unless `whole`, `suggested_metadata` is null where the edits stand for it."""
        path, is_implied = self.path, not whole and not self.is_bare and self._is_text
        fields: dict[str, Any] = {
            "detected_issue": self.issue,
            "issue_category": self.category,
            "issue_severity": self.severity,
            "current_metadata": {path: self.current},
            "suggested_metadata": None if is_implied else {path: self.suggested},
        }
        if not self.is_bare:
            fields |= {"rule": self.rule, "confidence": self.confidence, "fix": self.fix}
            fields["edits"] = [dict(vars(edit)) for edit in self.edits] or [
                {"start": None, "end": None, "wrong": wrong, "right": right} for wrong, right in self.changes
            ]
            fields["evidence"] = [each.to_json() for each in self.evidence]
        fields |= {"span": list(self.span)} if self.span else {}
        fields |= {"cause": self.cause} if self.cause else {}
        return fields | ({"state": self.state} if self.state else {})

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        ((path, current),) = fields["current_metadata"].items()
        changes = tuple(Edit(**each) for each in fields.get("edits", ()) if each["start"] is not None)
        suggestion: Any = changes
        if fields.get("fix") == "unknown":
            suggestion = None
        elif not changes and fields["suggested_metadata"] is not None:
            suggestion = or_null(fields["suggested_metadata"][path])
        return cls(
            path,
            fields["detected_issue"],
            suggestion=suggestion,
            severity=fields["issue_severity"],
            category=fields["issue_category"],
            sure=fields.get("confidence") != "possible",
            guess=fields.get("fix") == "guess",
            evidence=tuple(
                Evidence(each["text"], each["path"], tuple(each["records"]))
                for each in fields.get("evidence", ())
            ),
            cause=fields.get("cause", ""),
            current=current,
            span=tuple(fields["span"]) if "span" in fields else None,
            rule=fields.get("rule", ""),
            state=fields.get("state"),
            is_bare="fix" not in fields,
        )


@dataclass(frozen=True)
class OwnJson:
    """What a team with `output: json` gives in place of findings."""

    value: Any


Result = list[Finding] | OwnJson


def or_null(value: Any) -> Any:
    """The `suggestion` of exactly this value, even if it is null."""
    return NULL if value is None else value


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -(finding.severity or 0))
