"""Findings that are known, and may pass for now without being rejected."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import Subject, record_name, subjects
from reviewfleet.records.writing import write_atomically
from teamgate.documents import DocumentError, read_text

HEADER = {"format": "reviewfleet-baseline", "version": 1}


def read_baseline(path: Path) -> frozenset[str]:
    """The marks that `findings.subjects.without` takes."""
    if not path.exists():
        raise InputError(f"--baseline {path}: there is no such file; add --update-baseline to write it")
    return frozenset(subject.key for subject in _read(path))


def write_baseline(
    path: Path, found: Iterable[tuple[str, list[dict[str, Any]]]], *, keep_others: bool = False
) -> int:
    """`found` has each record's label and findings. Other records' entries stay if `keep_others`."""
    records = list(found)
    known = {
        subject for label, findings in records for each in findings for subject, _ in subjects(label, each)
    }
    if path.exists() and path.stat().st_size:
        earlier, reviewed = _read(path), {record_name(label) for label, _ in records}
        known |= {subject for subject in earlier if keep_others and subject.record not in reviewed}
    lines = sorted(json.dumps(subject._asdict(), ensure_ascii=False) for subject in known)
    write_atomically(
        path, "".join(f"{line}\n" for line in (json.dumps(HEADER), *lines)).encode(errors="backslashreplace")
    )
    return len(known)


def _read(path: Path) -> list[Subject]:
    try:
        header, *entries = (json.loads(line) for line in read_text(path).split("\n") if line.strip())
        if header == HEADER:
            return [Subject(**entry) for entry in entries]
    except DocumentError as error:
        raise InputError(str(error)) from None
    except (ValueError, TypeError, RecursionError):
        pass
    raise InputError(f"{path} is not a baseline of format {HEADER['version']}, as --update-baseline writes")
