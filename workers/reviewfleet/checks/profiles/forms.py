"""Holding a record to the JSON Schemas of the form that it is written in."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from reviewfleet.checks.json_schema.compiled import Breach
from reviewfleet.checks.json_schema.validator import Validator, has_only_text
from reviewfleet.checks.profiles.profile import Form, Profile, Verdict
from reviewfleet.findings.finding import Finding
from reviewfleet.records.paths import Steps, value_or_none
from reviewfleet.records.statements import CATALOGUE, Surroundings

_KEYWORDS = {"other fields": "additionalProperties", "repeats": "uniqueItems"}


class ByForms:
    def __init__(self, profile: Profile) -> None:
        self._forms = [_Form(form, form.standard or profile.standard) for form in profile.forms]

    def judge(
        self, record: dict[str, Any], around: Surroundings | None, may_be_untyped: bool
    ) -> Verdict | str:
        for form in self._forms:
            if (at := form.place_in(record)) is not None:
                verdict = form.judge(record, at, may_be_untyped)
                if around and around.catalogue is not None:
                    self._add_catalogue(around.catalogue, verdict)
                return verdict
        return ""

    def _add_catalogue(self, catalogue: dict[str, Any], verdict: Verdict) -> None:
        """Its fields are in no record, so no fix could be written."""
        for form in (each for each in self._forms if each.form.is_catalogue):
            for own, more in zip(verdict, form.judge(catalogue, (), False), strict=True):
                own += (
                    replace(each, where=(CATALOGUE, *each.steps), current=None, suggestion=None, missing=True)
                    for each in more
                )


class _Form:
    def __init__(self, form: Form, standard: str) -> None:
        self.form, self._standard = form, standard
        self._signs, self._least = frozenset(form.signs), form.least if form.signs else 0
        self._forgiven = {_KEYWORDS[each] for each in form.forgives if each in _KEYWORDS}
        self._when = Validator(form.when, standard).breaches if form.when else None

    def place_in(self, record: dict[str, Any]) -> Steps | None:
        for at in self.form.within:
            part = value_or_none(record, at) if at else record
            has_signs = isinstance(part, dict) and len(self._signs.intersection(part)) >= self._least
            if has_signs and not (self._when and self._when(part)):
                return at
        return None

    def judge(self, record: dict[str, Any], at: Steps, may_be_untyped: bool) -> Verdict:
        part = value_or_none(record, at) if at else record
        part = _elements(part) if self.form.is_xml else part
        verdict = Verdict([], [])
        for validator, findings in zip(self._validators, verdict, strict=False):
            if found := validator.breaches(part):
                findings += self._findings(validator, found, part, record, at, may_be_untyped)
        return verdict

    def _findings(
        self,
        validator: Validator,
        found: list[Breach],
        part: Any,
        record: dict[str, Any],
        at: Steps,
        may_be_untyped: bool,
    ) -> list[Finding]:
        forgives = self.form.forgives
        if "nulls" in forgives and any(each.value is None and each.keyword != "required" for each in found):
            found = validator.breaches(part := _without_nulls(part))
        if "numbers as text" in forgives or (may_be_untyped and has_only_text(part)):
            found = validator.untyped(part, found)
        return validator.findings([each for each in found if each.keyword not in self._forgiven], record, at)

    @cached_property
    def _validators(self) -> list[Validator]:
        advice = [Validator(self.form.advice, self._standard, is_advice=True)] if self.form.advice else []
        return [Validator(self.form.demands, self._standard), *advice]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _elements(value: Any) -> Any:
    """Every element as an object, as if it had attributes."""
    if isinstance(value, dict):
        return {key: each if key[:1] in "@#" else _elements(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_elements, value))
    return {"#text": value} if value else {}
