"""A catalogue's runs, kept in the state folder so that they outlive Redis's retention."""

from collections import Counter
from collections.abc import Container, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ValidationError

from reviewfleet.catalogue.cells import cells, field_name
from reviewfleet.config import home
from reviewfleet.digests import digest
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import SEEN, Subject, is_marked, record_name, subjects
from reviewfleet.records.paths import parse_path, value_at
from reviewfleet.records.writing import write_atomically

MAX_FIELDS = 200


class Reviewed(NamedTuple):
    label: str
    data: dict[str, Any]
    findings: list[dict[str, Any]] | None  # None if its review failed.
    rejected: int


class Open(BaseModel):
    """A finding that a run reported."""

    subjects: list[Subject]
    value: str  # The digest of its field's value.


class Run(BaseModel):
    when: datetime
    batch_id: str
    records: int
    unreviewed: int
    affected: int
    open: int
    new: int
    fixed: int
    rejected: int


class History(BaseModel):
    format: Literal["reviewfleet-history"] = "reviewfleet-history"
    version: Literal[1] = 1
    paths: list[str]
    runs: list[Run] = []
    # The rest is of the last run.
    open: list[Open] = []
    fixed: list[Subject] = []
    by_rule: dict[str, int] = {}
    by_field: dict[str, int] = {}
    filled: dict[str, int] = {}

    @classmethod
    def of(cls, paths: Sequence[str]) -> Self:
        """A catalogue is known by the files and folders that it is read from."""
        blank = cls(paths=sorted({str(Path(path).resolve()) for path in paths}))
        try:
            return cls.model_validate_json(blank.file.read_bytes())
        except FileNotFoundError:
            return blank
        except (OSError, ValidationError):
            raise InputError(
                f"{blank.file} is no history that this version can read; upgrade, or move it away"
            ) from None

    @property
    def file(self) -> Path:
        return home() / "history" / f"{digest(self.paths, length=16)}.json"

    def marks(self) -> list[str]:
        return (
            [SEEN, *sorted({SEEN + each.key for found in self.open for each in found.subjects})]
            if self.runs
            else []
        )

    def add_run(self, batch_id: str, records: Sequence[Reviewed], rejections: Container[str]) -> Run:
        found = [
            (
                each,
                finding,
                Open(
                    subjects=(own := [pair[0] for pair in subjects(each.label, finding)]),
                    value=_value(each.data, own[0].path),
                ),
            )
            for each in records
            for finding in each.findings or ()
        ]
        before = {subject for each in self.open for subject in each.subjects}
        gone = _no_longer_found(
            self.open, Counter(subject for _, _, each in found for subject in each.subjects)
        )
        waiting, self.fixed = _fates(gone, records, rejections)
        self.open = [*(each for _, _, each in found), *waiting]
        self.by_rule = dict(Counter(finding.get("rule") or "(none)" for _, finding, _ in found).most_common())
        fields = Counter(field_name(parse_path(each.subjects[0].path)) for _, _, each in found)
        self.by_field = dict(fields.most_common(MAX_FIELDS))
        filled = Counter(
            name for each in records for name in dict.fromkeys(cell.field for cell in cells(each.data))
        )
        self.filled = dict(filled.most_common(MAX_FIELDS))
        run = Run(
            when=datetime.now(UTC),
            batch_id=batch_id,
            records=len(records),
            unreviewed=sum(each.findings is None for each in records),
            affected=sum(bool(each.findings) for each in records),
            open=len(found),
            new=sum(not before.issuperset(each.subjects) for _, _, each in found),
            fixed=len(self.fixed),
            rejected=sum(each.rejected for each in records),
        )
        self.runs.append(run)
        write_atomically(self.file, self.model_dump_json().encode())
        return run


def _no_longer_found(before: list[Open], now: Counter[Subject]) -> list[Open]:
    """Each earlier finding with only the edits that this run lacks."""
    gone = []
    for each in before:
        lacking = []
        for subject in each.subjects:
            now[subject] -= 1
            lacking += [subject] if now[subject] < 0 else []
        gone += [Open(subjects=lacking, value=each.value)] if lacking else []
    return gone


def _fates(
    gone: list[Open], records: Sequence[Reviewed], rejections: Container[str]
) -> tuple[list[Open], list[Subject]]:
    """A finding is fixed only if its field has changed. One that a run merely passed over is still known."""
    by_name: dict[str, list[Reviewed]] = {}
    for record in records:
        by_name.setdefault(record_name(record.label), []).append(record)
    waiting, fixed = [], []
    for each in gone:
        first = each.subjects[0]
        own = by_name.get(first.record, [])
        # Records may share a name. One that was reported again doesn't show that this one was passed over.
        unchanged = (record for record in own if _value(record.data, first.path) == each.value)
        if any(record.findings is None for record in own) or any(
            not _has(record, first) for record in unchanged
        ):
            waiting.append(each)
        elif not all(is_marked(subject, rejections) for subject in each.subjects):
            fixed.append(first)
    return waiting, fixed


def _has(record: Reviewed, subject: Subject) -> bool:
    return any(subject == own for each in record.findings or () for own, _ in subjects(record.label, each))


def _value(record: dict[str, Any], path: str) -> str:
    try:
        value = value_at(record, parse_path(path))
    except KeyError:
        return ""
    return _of_text(value) if isinstance(value, str) else digest(value, length=12)


@lru_cache(maxsize=64)  # A long text can have thousands of findings.
def _of_text(text: str) -> str:
    return digest(text, length=12)
