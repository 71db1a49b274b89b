"""What became of a finding that the last run reported, and this one does not."""

import copy
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from operator import not_
from typing import Any

from pydantic import BaseModel, Field
from rapidfuzz import fuzz

from reviewfleet.findings.finding import Finding
from reviewfleet.findings.subjects import Subject, is_marked, subjects, undrafted
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import leaves, parse_path, value_at
from reviewfleet.records.record import BadRecord, Record

_SHORT = 500  # Characters of a record.
_ALIKE = 75  # Of 100, for two misspellings of one word.


class Fate(StrEnum):
    FIXED = "fixed"
    REJECTED = "rejected"
    GONE = "gone"
    UNREVIEWED = "unreviewed"
    UNREPORTED = "unreported"


WORDS = {
    Fate.GONE: "in records that are gone or no longer recognised",
    Fate.UNREVIEWED: "in records that could not be reviewed",
    Fate.UNREPORTED: "not mended, but no longer reported",
}


class Open(BaseModel):
    """A finding that a run reported."""

    subjects: list[Subject]
    value: str  # The digest of its field's value.
    mended: str = ""  # That of its record once it is fixed, if the record is short.
    times: dict[str, int]  # How often the record said each of its wrong words.
    fate: Fate | None = None  # If a later run has not reported it.
    undrafted: list[Subject] = Field(
        default=[], exclude_if=not_
    )  # What it is without its draft, if it has one.


@dataclass
class Reviewed:
    record: Record | BadRecord
    findings: list[Finding] | None  # None if its review failed.
    rejected: int = 0
    is_partial: bool = False
    _times: dict[tuple[str, str | None], int] = field(default_factory=dict)

    @property
    def data(self) -> dict[str, Any]:
        return self.record.data if isinstance(self.record, Record) else {}

    @cached_property
    def subjects(self) -> list[list[Subject]]:
        """For each finding."""
        return [[pair[0] for pair in subjects(self.record.key, each)] for each in self.findings or ()]

    @cached_property
    def by_path(self) -> dict[str, set[Subject]]:
        found = defaultdict[str, set[Subject]](set)
        for each in (each for own in self.subjects for each in own):
            found[each.path].add(each)
        return found

    def reported(self) -> Iterator[Open]:
        for finding, own in zip(self.findings or (), self.subjects, strict=True):
            times = {each.wrong: self.times(each) for each in own}
            yield Open(
                subjects=own,
                value=self.value(own[0].path),
                mended=self._mended(finding),
                times=times,
                undrafted=undrafted(self.record.key, finding),
            )

    def value(self, path: str) -> str:
        try:
            return value_digest(value_at(self.data, parse_path(path)))
        except KeyError:
            return ""

    def times(self, subject: Subject) -> int:
        """In the whole record, since the field may have moved. The wrong words can be part of the right ones."""
        wrong, right = edit = subject.wrong, subject.right
        if edit not in self._times:
            inside = self.text.count(right) * right.count(wrong) if right and wrong in right else 0
            self._times[edit] = self.text.count(wrong) - inside if wrong else 0
        return self._times[edit]

    def _mended(self, finding: Finding) -> str:
        """A short record can lose all its traits to one fix."""
        if len(self.text) > _SHORT:
            return ""
        data, (*above, last) = copy.deepcopy(self.data), finding.steps
        with suppress(LookupError, TypeError):
            value_at(data, tuple(above))[last] = finding.suggested
        return value_digest(data)

    @cached_property
    def text(self) -> str:
        return "\0".join(str(value) for _, value in leaves(self.data))


def fate_of(finding: Open, record: Reviewed, before: Container[Subject], rejections: Container[str]) -> Fate:
    """`finding` has only the edits that this run lacks, and `before` all that were open."""
    first = finding.subjects[0]
    if all(is_marked(each, rejections) for each in finding.subjects):
        return Fate.REJECTED
    if record.findings is None or record.is_partial:
        return Fate.UNREVIEWED
    if record.value(first.path) == finding.value:
        return Fate.UNREPORTED
    if any(each not in before and _are_alike(each, first) for each in record.by_path[first.path]):
        return Fate.UNREPORTED  # It is wrong in another way now.
    is_emptied = record.value(first.path) in ("", value_digest(""), value_digest(None))
    if is_emptied and first.right not in (None, "", "null") and str(first.right) not in record.text:
        return Fate.UNREPORTED
    is_still_said = (0 < finding.times[each.wrong] <= record.times(each) for each in finding.subjects)
    return Fate.UNREPORTED if all(is_still_said) else Fate.FIXED


def _are_alike(one: Subject, other: Subject) -> bool:
    return (one.right, one.rule) == (other.right, other.rule) or fuzz.ratio(one.wrong, other.wrong) >= _ALIKE


def value_digest(value: Any) -> str:
    return _of_text(value) if isinstance(value, str) else digest(value, length=12)


@lru_cache(maxsize=64)  # A long text can have thousands of findings.
def _of_text(text: str) -> str:
    return digest(text, length=12)
