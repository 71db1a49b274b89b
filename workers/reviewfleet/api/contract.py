"""The bodies of requests and answers."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from reviewfleet.errors import InputError
from reviewfleet.findings.long_values import whole
from reviewfleet.records.values import DECODER, json_problem
from reviewfleet.store.views import JobStatus, JobView

CHECKS_ONLY = "No model took part: only the model-free checks ran."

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
    def of(cls, job: JobView, model: str) -> "JobAnswer":
        checks_only = job.status == JobStatus.DONE and not model
        return cls(
            job_id=job.job_id,
            status=_STATUSES[job.status],
            data=whole(job.result),
            error=job.error,
            partial=job.partial,
            model=", ".join(job.answered_by) or model or None,
            notes=[*job.notes, CHECKS_ONLY] if checks_only else job.notes,
            waiting_for=job.waiting_for,
        )


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    workers: int


class Problem(BaseModel):
    detail: str
