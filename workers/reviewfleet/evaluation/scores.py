"""How a team did on each case, and a saved run of such scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from reviewfleet.errors import InputError
from reviewfleet.evaluation.cases import Case
from reviewfleet.findings.edits import merge
from reviewfleet.records.paths import format_path
from reviewfleet.store.views import JobStatus, JobView


class Score(BaseModel):
    """None where a measure doesn't apply, or the review that it needs did not finish."""

    id: str
    key: str  # The same for the same case in any file, so that two runs can be paired.
    kind: str
    found: bool | None
    fixed: bool | None
    false_alarm: bool | None
    other_findings: int | None
    incomplete: int  # Of its two reviews, how many failed or are partial.
    calls: int
    tokens: int
    job_ids: tuple[str, str]


class ScoredRun(BaseModel):
    format: Literal["reviewfleet-eval"] = "reviewfleet-eval"
    version: Literal[1] = 1
    team: str
    scores: list[Score]

    @classmethod
    def read(cls, path: Path) -> "ScoredRun":
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ValidationError:
            raise InputError(f"{path} is not a run saved by this version's `eval --output`") from None


def score(case: Case, original: JobView, corrected: JobView) -> Score:
    path = format_path(case.steps)
    suggestions = _suggestions(original, path)
    jobs = (original, corrected)
    return Score(
        id=case.id,
        key=case.key,
        kind=case.kind,
        # An error that a failed review never saw was not found, so failing can't raise these two.
        found=bool(suggestions) if case.has_error else None,
        fixed=_fixes(case, suggestions) if case.has_error else None,
        false_alarm=bool(_suggestions(corrected, path)) if corrected.status == JobStatus.DONE else None,
        other_findings=len(original.findings or ()) - len(suggestions)
        if original.status == JobStatus.DONE
        else None,
        incomplete=sum(job.status != JobStatus.DONE or job.partial for job in jobs),
        calls=sum(job.usage.calls for job in jobs),
        tokens=sum(job.usage.tokens for job in jobs),
        job_ids=(original.job_id, corrected.job_id),
    )


def _suggestions(job: JobView, path: str) -> list[Any]:
    return [each.suggested for each in job.findings or () if each.path == path]


def _fixes(case: Case, suggestions: Sequence[Any]) -> bool:
    """One suggestion, or all of them together, gives exactly the value that the maintainers wrote."""
    all_text = all(isinstance(value, str) for value in (case.wrong, case.right, *suggestions))
    return case.right in suggestions or (all_text and merge(case.wrong, suggestions) == case.right)
