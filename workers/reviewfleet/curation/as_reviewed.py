"""A file as it was before `apply` replaced it, so that the next `apply` for the same batch starts from there again."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from reviewfleet.config import home
from reviewfleet.curation.copies import mark
from reviewfleet.errors import InputError
from reviewfleet.records.digests import digest
from reviewfleet.records.writing import PRIVATE, write_atomically

_KEPT_SECONDS = 30 * 24 * 3600


class Made(BaseModel, frozen=True):
    """One field's fix."""

    job_id: str
    record: str
    path: str
    value: str  # A digest.


class _Header(BaseModel):
    format: Literal["reviewfleet-original"] = "reviewfleet-original"
    version: Literal[1] = 1
    batch_id: str
    written: dict[str, list[Made]]  # By the file's digest, before and after the write, which may fail.


@dataclass(frozen=True)
class AsReviewed:
    stored: bytes
    now: bytes
    made: list[Made]


def as_reviewed(path: Path, batch_id: str) -> AsReviewed | None:
    """None unless the file is exactly as an `apply` for this batch left it."""
    with suppress(OSError, ValidationError), _place_of(path).open("rb") as file:
        header = _Header.model_validate_json(file.readline())
        if header.batch_id == batch_id and mark(now := path.read_bytes()) in header.written:
            return AsReviewed(file.read(), now, header.written[mark(now)])
    return None


def remember(path: Path, batch_id: str, before: AsReviewed, content: bytes, made: list[Made]) -> None:
    header = _Header(batch_id=batch_id, written={mark(before.now): before.made, mark(content): made})
    with suppress(InputError):  # The fixes can still be made, though not taken back.
        write_atomically(_place_of(path), f"{header.model_dump_json()}\n".encode() + before.stored, PRIVATE)


def forget_old() -> None:
    with suppress(OSError):
        for each in (home() / "originals").iterdir():
            if each.stat().st_mtime < time.time() - _KEPT_SECONDS:
                each.unlink()


def _place_of(path: Path) -> Path:
    return home() / "originals" / digest(str(path))
