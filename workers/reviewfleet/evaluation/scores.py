"""How a team did on each case, its rates with 95% confidence intervals, and paired comparisons of two runs."""

import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from reviewfleet.errors import InputError
from reviewfleet.evaluation.cases import Case
from reviewfleet.findings.edits import merge
from reviewfleet.records.paths import format_path
from reviewfleet.store.views import JobStatus, JobView

RATES = ("found", "fixed", "false_alarm")
Z = statistics.NormalDist().inv_cdf(0.975)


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


def summarise(run: ScoredRun) -> dict[str, Any]:
    kinds = sorted({score.kind for score in run.scores})
    return {
        "team": run.team,
        "overall": _summary(run.scores),
        "by_kind": {kind: _summary([score for score in run.scores if score.kind == kind]) for kind in kinds},
    }


def compare(baseline: ScoredRun, run: ScoredRun) -> dict[str, Any]:
    """On the cases that both have. Only those on which they differ tell them apart."""
    earlier = {score.key: score for score in baseline.scores}
    pairs = [(earlier[score.key], score) for score in run.scores if score.key in earlier]
    measures = {}
    for name in RATES:
        values = [(getattr(old, name), getattr(new, name)) for old, new in pairs]
        changes = [new - old for old, new in values if old is not None and new is not None]
        gained, lost = changes.count(1), changes.count(-1)
        measures[name] = {"of": len(changes), "gained": gained, "lost": lost, "p": sign_test(gained, lost)}
    tokens = [sum(pair[side].tokens for pair in pairs) for side in (0, 1)]
    return {"baseline": baseline.team, "cases": len(pairs), **measures, "tokens": tokens}


def wilson(count: int, total: int) -> tuple[float, float]:
    """Unlike the usual normal interval, it holds up near 0% and 100%, and for few cases."""
    centre = (count + Z**2 / 2) / (total + Z**2)
    half = Z * math.sqrt(count * (total - count) / total + Z**2 / 4) / (total + Z**2)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def sign_test(gained: int, lost: int) -> float:
    """McNemar's exact test: how often chance alone would split the differing cases this unevenly."""
    tail = sum(math.comb(gained + lost, fewer) for fewer in range(min(gained, lost) + 1))
    return min(1.0, 2 * tail / (1 << (gained + lost)))


def _summary(scores: Sequence[Score]) -> dict[str, Any]:
    return {
        "cases": len(scores),
        **{name: _rate([getattr(score, name) for score in scores]) for name in RATES},
        "other_findings": _mean(
            [score.other_findings for score in scores if score.other_findings is not None]
        ),
        **{name: sum(getattr(score, name) for score in scores) for name in ("incomplete", "calls", "tokens")},
    }


def _rate(values: Sequence[bool | None]) -> dict[str, Any] | None:
    count, total = values.count(True), len(values) - values.count(None)
    return (
        {"count": count, "of": total, "rate": count / total, "interval": wilson(count, total)}
        if total
        else None
    )


def _mean(values: Sequence[int]) -> dict[str, Any] | None:
    if not values:
        return None
    mean = statistics.fmean(values)
    half = Z * statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else None
    return {"mean": mean, "interval": None if half is None else (max(mean - half, 0.0), mean + half)}
