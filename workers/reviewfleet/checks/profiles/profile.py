"""A profile as it travels with a batch. It holds all its schemas or shapes, so workers need no file."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from reviewfleet.findings.finding import Evidence, Finding
from reviewfleet.findings.grades import FORMATTING
from reviewfleet.records.paths import leaves
from reviewfleet.records.record import Record
from reviewfleet.records.statements import Surroundings

MAX_FINDINGS = 1_000  # Of each kind, in one record.


class Verdict(NamedTuple):
    violations: list[Finding]
    advice: list[Finding]


class Form(BaseModel):
    """One way in which records of a standard are written, such as one version, or XML."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    standard: str = ""  # If it has a name of its own.
    signs: tuple[str, ...] = ()  # Keys that tell a record of this form.
    least: int = 1  # Of those keys.
    when: dict[str, Any] | None = None  # A schema that tells it, too.
    within: tuple[tuple[str, ...], ...] = ((),)  # The keys that an API may wrap it in.
    forgives: tuple[Literal["nulls", "numbers as text", "other fields", "repeats"], ...] = ()
    is_xml: bool = False
    is_catalogue: bool = False  # The fields around a list of datasets are held to it too.
    demands: dict[str, Any] = {}
    advice: dict[str, Any] | None = None


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    standard: str  # It opens each sentence.
    expects: str = ""  # What a record of the standard has, for the message about one that is none.
    forms: tuple[Form, ...] = ()  # The first that fits a record is used.
    shapes: tuple[tuple[str, str, str | tuple[str, str, str]], ...] = ()

    def surroundings(self, record: Record) -> Surroundings | None:
        """What `judge` needs of the record's file."""
        if self.shapes:
            return record.graph() if record.graph else None
        is_needed = record.catalogue is not None and any(form.is_catalogue for form in self.forms)
        return Surroundings(catalogue=record.catalogue) if is_needed else None

    def judge(
        self, record: dict[str, Any], surroundings: Surroundings | None = None, may_be_untyped: bool = False
    ) -> Verdict:
        verdict = self._judge(record, surroundings, may_be_untyped)
        if isinstance(verdict, str):
            expects = f" It expects {self.expects}." if self.expects else ""
            issue = f"{self.standard} can't be applied to this record.{expects}"
            return Verdict([about_whole(record, issue, verdict)], [])
        violations, advice = verdict
        if violations and advice:
            broken = {each.where for each in violations}
            advice = [each for each in advice if each.where not in broken]
        if len(violations) > MAX_FINDINGS:
            issue = f"The record breaks {self.standard} in over {MAX_FINDINGS:,} places, and the rest are left out."
            violations = [*violations[:MAX_FINDINGS], about_whole(record, issue)]
        return Verdict(violations, advice[:MAX_FINDINGS])

    def ignored(self) -> list[str]:
        """What in it looks like a demand, but is not checked."""
        if self.shapes:
            from reviewfleet.checks.profiles.shacl.shapes import Shapes

            return Shapes(self.shapes).ignored()
        from reviewfleet.checks.json_schema.files import ignored

        return list(dict.fromkeys(each for form in self.forms for each in ignored(form.demands)))

    @cached_property
    def _judge(self) -> Callable[[dict[str, Any], Surroundings | None, bool], Verdict | str]:
        """For a record of another kind it gives a string, which may say why. Both are slow to load."""
        if self.shapes:
            from reviewfleet.checks.profiles.shacl.findings import ByShapes

            return ByShapes(self).judge
        from reviewfleet.checks.profiles.forms import ByForms

        return ByForms(self).judge


def about_whole(record: dict[str, Any], issue: str, why: str = "") -> Finding:
    """A finding needs a field, so it goes with the first."""
    steps, value = next(leaves(record))
    evidence = (Evidence(why),) if why else ()
    return Finding(steps, issue, current=value, severity=3, category=FORMATTING, evidence=evidence)
