"""What a manifest doesn't want reported. Code decides what it safely can, and an agent the rest."""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

from reviewfleet.findings.cosmetic import TEXT_KINDS, kinds_between
from reviewfleet.findings.finding import Finding
from reviewfleet.findings.proposal import same
from reviewfleet.records.paths import Steps, is_under, leaves
from teamgate.documents import unknown

KINDS = {
    "capitalisation": "capitalisation only",
    "whitespace": "spacing, line ends or blank lines",
    "style": "style or wording preferences",
    "formatting": "formatting or encoding",
    "abbreviations": "abbreviations",
    "codes": "codes",
    "missing_fields": "missing fields",
    "structure": "schema structure or mixed types",
    "url_structure": "URL structure",
}
STATES = {
    "empty": "null or empty values",
    "empty_list": "empty or nested empty lists",
    "placeholder": "placeholders with no content",
}

# Not "NA" (Namibia), "none" or "unknown", which can be the true answer.
_PLACEHOLDER = re.compile(
    r"[-–—_.?…]+|TODO|\{\{[^{}]*\}\}|(?i:[\[<(]?(?:n/a|n\.a\.|tbd|null|placeholder|x{4,}|lorem ipsum.*"
    r"|to be (?:determined|added|completed|confirmed))[\]>)]?\.?)"
)
_CODE = re.compile(r"(?!(?:1[89]|20)\d\d\b)(?:[A-Z0-9]+(?:[._:-][A-Z0-9]+)*|[a-z]{2,3}(?:-[A-Z]{2})?)")
_AROUND = 100
_CODE_FIELD = re.compile(r"(?i:(?<![a-z])(?:codes?|iso[\d_-]*)$)|(?<=[a-z])Codes?$")
_FACT_FIELD = re.compile(r"unit|year|date|period|currency", re.I)


class Exclusions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kinds: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    states: tuple[str, ...] = ()

    @field_validator("kinds", "states")
    @classmethod
    def _known(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        what, known = ("kind", KINDS) if info.field_name == "kinds" else ("state", STATES)
        for name in names:
            if name not in known:
                raise ValueError(unknown(what, name, known))
        return names

    def __bool__(self) -> bool:
        return bool(self.kinds or self.fields or self.states)

    def describe(self) -> str:
        sentences = []
        if topics := [*map(KINDS.__getitem__, self.kinds), *map(STATES.__getitem__, self.states)]:
            sentences.append(f"Do not report issues about: {'; '.join(topics)}.")
        if self.fields:
            sentences.append(f"Do not report anything in or under these fields: {', '.join(self.fields)}.")
        return " ".join(sentences)

    def reason(self, finding: Finding, *, fields_only: bool = False) -> str | None:
        """Why the finding is excluded. None if it isn't, or if code can't be sure."""
        reasons: list[str] | None
        if fields_only or self._field(finding.steps):
            reasons = self._field(finding.steps)
        elif finding.missing:
            reasons = self._absent(finding.steps)
        elif finding.fix == "unknown":
            reasons = [
                f"excluded state: {state}" for state in self.states if state == _state(finding.current)
            ]
        elif finding.is_by_edits and not self._may_be_cosmetic(finding):
            reasons = None
        else:
            reasons = self._change(finding.steps, finding.current, finding.suggested)
        return "; ".join(dict.fromkeys(reasons)) if reasons else None

    def _may_be_cosmetic(self, finding: Finding) -> bool:
        """One edit's surroundings usually show that it is not, which saves comparing two long texts."""
        text, edit = finding.current, finding.edits[0]
        before, after = text[max(edit.start - _AROUND, 0) : edit.start], text[edit.end : edit.end + _AROUND]
        is_short = len(text) <= 2 * _AROUND
        return (
            is_short
            or kinds_between(before + edit.wrong + after, before + edit.right + after, self.kinds) is not None
        )

    def _field(self, steps: Steps) -> list[str]:
        return [f"excluded field: {field}" for field in self.fields if is_under(steps, field)][:1]

    def _kind(self, kind: str) -> list[str] | None:
        return [f"excluded kind: {kind}"] if kind in self.kinds else None

    def _absent(self, steps: Steps) -> list[str] | None:
        return self._field(steps) or self._kind("missing_fields")

    def _change(self, steps: Steps, old: Any, new: Any) -> list[str] | None:
        """The exclusions that cover all of a change; None if any part of it is not covered."""
        if same(old, new):
            return []
        if field := self._field(steps):
            return field
        state = _state(old)
        if state in self.states:
            return [f"excluded state: {state}"]
        if isinstance(old, str) and isinstance(new, str):
            return self._text(steps, old, new, state)
        if state:  # Filling an empty value is governed by its state alone.
            return None
        if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
            return _all(
                self._change((*steps, key), old[key], value) if key in old else self._absent((*steps, key))
                for key, value in new.items()
            )
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return _all(self._change((*steps, at), item, new[at]) for at, item in enumerate(old))
        return self._reshaped(old, new)

    def _text(self, steps: Steps, old: str, new: str, state: str | None) -> list[str] | None:
        if kinds := kinds_between(old, new, self.kinds):
            return [f"excluded kind: {kind}" for kind in kinds]
        # A change of another kind stays that kind when it is made in a code.
        if not state and _is_code(steps, old, new) and not kinds_between(old, new, TEXT_KINDS):
            return self._kind("codes")
        return None

    def _reshaped(self, old: Any, new: Any) -> list[str] | None:
        """The same content in another type or nesting."""
        before, after = _content(old), _content(new)
        if len(before) != len(after) or (isinstance(old, dict) and isinstance(new, dict)):
            return None
        kinds = _all(kinds_between(one, other, self.kinds) for one, other in zip(before, after, strict=True))
        if kinds is None:
            return None
        return _all(self._kind(kind) for kind in ("structure", *kinds))


def _all(parts: Iterable[list[str] | None]) -> list[str] | None:
    joined = []
    for part in parts:
        if part is None:
            return None
        joined += part
    return joined


def _content(value: Any) -> list[str]:
    return [leaf if isinstance(leaf, str) else json.dumps(leaf) for _, leaf in leaves([value])]


def _state(value: Any) -> str | None:
    blank = (
        leaf in (None, [], {}) or (isinstance(leaf, str) and not leaf.strip()) for _, leaf in leaves([value])
    )
    if all(blank):
        return "empty_list" if isinstance(value, list) else "empty"
    return "placeholder" if isinstance(value, str) and _PLACEHOLDER.fullmatch(value.strip()) else None


def _is_code(steps: Steps, old: str, new: str) -> bool:
    """Only in a field that is named as a code: by shape alone, "USD" and "FAO" would be codes too."""
    keys = [step for step in steps if isinstance(step, str)]
    if not keys or not _CODE_FIELD.search(keys[-1]) or _FACT_FIELD.search(" ".join(keys[-2:])):
        return False
    return all(_CODE.fullmatch(value) for value in (old, new))
