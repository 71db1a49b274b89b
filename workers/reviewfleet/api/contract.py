"""The bodies of requests and answers."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from reviewfleet.api.issues import as_issues, partial_review
from reviewfleet.errors import InputError
from reviewfleet.records.marks import repeated_keys
from reviewfleet.records.values import DECODER, json_problem
from reviewfleet.store.views import JobStatus, JobView

CHECKS_ONLY = "No model took part: only the model-free checks ran."
# A job that is asked for by such an id gives its findings as the Editor's issues.
EDITOR_PREFIX = "reviewfleet-"

Status = Literal["queued", "processing", "done", "error", "cancelled"]
_STATUSES: dict[JobStatus, Status] = {
    JobStatus.PENDING: "queued",
    JobStatus.RUNNING: "processing",
    JobStatus.DONE: "done",
    JobStatus.FAILED: "error",
    JobStatus.CANCELLED: "cancelled",
}


class Submission(BaseModel):
    metadata: dict[str, Any] | str = Field(description="The record: an object, or its JSON text.")
    manifest_file: str | None = Field(None, description="A bundled manifest, or one in --assets-dir.")
    team_preset: str | None = Field(None, description="How the agents take turns.")

    @classmethod
    def parse(cls, body: bytes) -> "Submission":
        try:
            data = DECODER.decode(body.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("the body is not UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"the body: {json_problem(error)}") from None
        for repeated in repeated_keys(data) if isinstance(data, dict) else ():
            raise InputError(f"the body gives {repeated[:40]!r} twice")
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            key = next(iter(error.errors()[0]["loc"]), "metadata")
        if key == "metadata":
            raise InputError('the body must be an object with the record in it: {"metadata": {...}}')
        raise InputError(f"{key} must be a string")


class JobAnswer(BaseModel):
    job_id: str
    status: Status
    data: Any = Field(None, description="The findings, most severe first. Null until the job is done.")
    error: str | None = None
    partial: bool = Field(False, description="Part of the review was skipped. `notes` says which.")
    model: str | None = Field(None, description="Null when only the model-free checks take part.")
    notes: list[str] = []
    waiting_for: str | None = None

    @classmethod
    def of(cls, job: JobView, model: str, *, for_editor: bool = False) -> "JobAnswer":
        checks_only = job.status == JobStatus.DONE and not model
        return cls(
            job_id=EDITOR_PREFIX + job.job_id if for_editor else job.job_id,
            status=_STATUSES[job.status],
            data=_issues(job) if for_editor else job.result_json(),
            error=f"Part of the review was skipped: {'; '.join(job.notes)}" if job.partial else job.error,
            partial=job.partial,
            model=", ".join(job.answered_by) or model or None,
            notes=[*job.notes, CHECKS_ONLY] if checks_only else job.notes,
            waiting_for=job.waiting_for,
        )


def _issues(job: JobView) -> list[dict[str, Any]] | None:
    if job.own_json:
        raise InputError(f"this job's result is not findings; ask for it as {job.job_id}")
    if job.findings is None:
        return None
    issues = as_issues(job.findings)
    return [*issues, partial_review(job.notes)] if job.partial else issues


class ServiceStatus(BaseModel):
    status: Literal["ok", "failed"]
    reviews: Literal["ok", "down"]
    upstream: Literal["ok", "down", "none"]
    message: str

    @classmethod
    def of(cls, reviews: bool, upstream: bool | None) -> "ServiceStatus":
        """Anything but `ok` turns off both reviews and data files in the Editor, so either one is enough."""
        message = "Reviews are taken." if reviews else "Reviews are not taken, since Redis does not answer."
        if upstream is not None:
            message += f" The data service {'is up' if upstream else 'does not answer'}."
        return cls(
            status="ok" if reviews or upstream else "failed",
            reviews="ok" if reviews else "down",
            upstream="none" if upstream is None else "ok" if upstream else "down",
            message=message,
        )


class Manifests(BaseModel):
    manifests: list[str]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    workers: int


class Problem(BaseModel):
    detail: str
