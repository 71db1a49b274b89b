"""Findings that are known, and may pass for now without being rejected."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reviewfleet.curation.ledger import GIT_MARKERS
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import Subject, record_name, subjects
from reviewfleet.records.writing import write_atomically
from teamgate.documents import DocumentError, read_text

HEADER = {"format": "reviewfleet-baseline", "version": 1}


Found = Iterable[tuple[str, list[dict[str, Any]]]]  # Each record's label and findings.


def read_baseline(path: Path) -> Counter[Subject]:
    """How often each edit was found."""
    if not path.exists():
        raise InputError(f"--baseline {path}: there is no such file; add --update-baseline to write it")
    try:
        lines = read_text(path).split("\n")
    except DocumentError as error:
        raise InputError(str(error)) from None
    known, has_header = Counter[Subject](), False
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith(GIT_MARKERS):
            continue
        try:
            if (entry := json.loads(line)) == HEADER:
                has_header = True
            else:
                times = int(entry.pop("times", 1))
                known |= Counter({Subject(**entry): times})
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise InputError(f"{path}, line {number}: not an entry of a baseline of format 1") from None
    if known and not has_header:
        raise InputError(f"{path} is not a baseline, as --update-baseline writes")
    return known


def passing(known: Counter[Subject], found: Found) -> frozenset[str]:
    """The marks that `findings.subjects.without` takes. If an edit is found more often than it was, one is new."""
    return (
        frozenset(subject.key for subject, times in _counted(found).items() if times <= known[subject])
        if known
        else frozenset()
    )


def write_baseline(path: Path, found: Found, *, keep_others: bool = False) -> Counter[Subject]:
    """The entries of records that are not in `found` stay if `keep_others`."""
    records = list(found)
    known, reviewed = _counted(records), {record_name(label) for label, _ in records}
    for subject, times in read_baseline(path).items() if path.exists() else ():
        if keep_others and subject.record not in reviewed:
            known[subject] = times
    entries = (
        subject._asdict() | ({"times": times} if times > 1 else {}) for subject, times in known.items()
    )
    lines = [json.dumps(HEADER), *sorted(json.dumps(each, ensure_ascii=False) for each in entries)]
    write_atomically(path, "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
    return known


def _counted(found: Found) -> Counter[Subject]:
    return Counter(
        subject for label, findings in found for each in findings for subject, _ in subjects(label, each)
    )
