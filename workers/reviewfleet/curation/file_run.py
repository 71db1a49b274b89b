"""The findings that a board made straight from files. They are kept in the state folder, for `apply` and `push`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from reviewfleet.config import home
from reviewfleet.errors import InputError
from reviewfleet.findings.finding import Finding
from reviewfleet.records.digests import digest, record_mark
from reviewfleet.records.record import BadRecord, Record
from reviewfleet.records.writing import PRIVATE, write_atomically
from reviewfleet.store.constants import FORMAT
from reviewfleet.store.views import JobStatus, JobView, job_id_of


class Asked(BaseModel):
    """What `board` was given, so that it can check the files again."""

    paths: list[str]
    links: bool = False
    profile: str | None = None
    no_advice: bool = False
    manifest: str | None = None
    words: Path | None = None
    encoding: str | None = None
    two_columns: str | None = None


class Result(BaseModel):
    label: str
    key: str
    features: str
    source: dict[str, Any] | None
    findings: list[dict[str, Any]]
    error: str | None

    @classmethod
    def of(cls, record: Record | BadRecord, findings: Sequence[Finding]) -> Self:
        source = record.source.to_json() if record.source else None
        if source and isinstance(record, Record):
            source |= {"content": record_mark(record.data)} | (
                {"traits": record.traits} if record.traits else {}
            )
        return cls(
            label=record.label,
            key=record.key,
            features=record.features,
            source=source,
            findings=[each.to_json(whole=False) for each in findings],
            error=record.error if isinstance(record, BadRecord) else None,
        )

    def as_job(self, job_id: str) -> JobView:
        status = JobStatus.FAILED if self.error else JobStatus.DONE
        found = list(map(Finding.from_json, self.findings))
        return replace(
            JobView.read(
                job_id, {"format": str(FORMAT), "label": self.label, "source": "null", "status": status}
            ),
            key=self.key,
            features=self.features,
            source=self.source,
            error=self.error,
            findings=None if self.error else [each for each in found if each.sure],
            possible=[each for each in found if not each.sure],
        )


class FileRun(BaseModel):
    format: Literal["reviewfleet-run"] = "reviewfleet-run"
    version: Literal[1] = 1
    asked: Asked
    results: list[Result]

    @classmethod
    def latest(cls, folder: Path = Path()) -> Self | None:
        """None if the folder has had none, or has had a review since."""
        try:
            return cls.model_validate(json.loads(_file(folder).read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError):
            raise InputError(f"{_file(folder)} can't be read; run `reviewfleet board PATH` again") from None

    def save(self) -> None:
        # Pydantic's own JSON has no way to write half a surrogate pair, or NaN.
        write_atomically(_file(Path()), json.dumps(self.model_dump(), default=str).encode(), PRIVATE)

    @property
    def label(self) -> str:
        return " ".join(self.asked.paths)

    @property
    def batch_id(self) -> str:
        """It is the same until a record changes, so drafts and fixes made in place outlive a restart."""
        return digest([each.source for each in self.results], length=12)

    def jobs(self) -> list[JobView]:
        batch_id = self.batch_id
        return [each.as_job(job_id_of(batch_id, number)) for number, each in enumerate(self.results, 1)]


def forget_file_run() -> None:
    """From now on the folder's findings are those of its latest batch."""
    with suppress(OSError):
        _file(Path()).unlink()


def _file(folder: Path) -> Path:
    return home() / "runs" / f"{digest(str(folder.resolve()), length=16)}.json"
