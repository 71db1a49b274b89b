"""Findings that are known, and may pass for now without being rejected."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from reviewfleet.curation.project import json_lines
from reviewfleet.curation.roster import Identity, Roster
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import Found, Subject, subjects_in
from reviewfleet.records.writing import access_of, write_atomically

FORMAT, VERSION = "reviewfleet-baseline", 2


class Known(BaseModel):
    """One edit in one field."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    record: str
    key: str = ""  # Without it, the label names the record.
    path: str
    wrong: str
    right: str | None
    rule: str = ""
    times: int = 1
    traits: str = ""

    @property
    def identity(self) -> Identity:
        return Identity(self.key, self.record, self.traits)

    @property
    def edit(self) -> Subject:
        return Subject("", self.path, self.wrong, self.right, self.rule)


class Passing(NamedTuple):
    marks: frozenset[str] = frozenset()  # As `findings.subjects.without` takes them.
    unconfirmed: int = 0  # Entries that let a finding pass although they fit several records.


def read_baseline(path: Path) -> list[Known]:
    if not path.exists():
        raise InputError(f"--baseline {path}: there is no such file; add --update-baseline to write it")
    known, version = [], None
    for place, fields in json_lines(path, "entry of a baseline"):
        try:
            if fields.get("format") == FORMAT:
                version = fields["version"]
            else:
                known.append(Known.model_validate(fields))
        except (ValueError, KeyError, AttributeError):
            raise InputError(f"{place}: not an entry of a baseline") from None
        if version not in (None, 1, VERSION):  # Every line of version 1 is one of version 2.
            raise InputError(f"{path} is a baseline of format version {version}; upgrade reviewfleet")
    if known and not version:
        raise InputError(f"{path} is not a baseline, as --update-baseline writes")
    return known


def passing(known: list[Known], roster: Roster, found: Found) -> Passing:
    """If an edit is found more often than it was, one is new."""
    if not known:
        return Passing()
    now, marks, unconfirmed = defaultdict[Subject, dict[str, int]](dict), set[str](), 0
    for subject, times in Counter(subjects_in(found)).items():
        now[subject._replace(key="")][subject.key] = times
    for entries, keys in _placed(known, roster):
        for entry in entries:
            counts = now[entry.edit]
            if (own := counts.keys() & keys) and sum(counts[key] for key in own) <= entry.times:
                marks.update(entry.edit._replace(key=key).mark for key in own)
                unconfirmed += len(keys) > 1
    return Passing(frozenset(marks), unconfirmed)


def write_baseline(path: Path, roster: Roster, found: Found, *, keep_others: bool = False) -> list[Known]:
    """The entries of files that were not read stay. With `keep_others`, so do all whose record is not in `found`."""
    known = [
        Known(**subject._asdict(), record=record.label, traits=record.traits, times=times)
        for subject, times in Counter(subjects_in(found)).items()
        for record in [roster.by_key[subject.key]]
    ]
    earlier = read_baseline(path) if path.exists() else []  # What is no baseline is not overwritten.
    for entries, keys in _placed(earlier, roster):
        is_renewed = keys and keys <= found.keys()
        if not is_renewed and (keep_others or roster.is_elsewhere(entries[0].identity)):
            known += entries
    lines = {json.dumps(each.model_dump(exclude_defaults=True), ensure_ascii=False) for each in known}
    text = "".join(
        f"{line}\n" for line in (json.dumps({"format": FORMAT, "version": VERSION}), *sorted(lines))
    )
    write_atomically(
        path, text.encode(errors="backslashreplace"), None if path.exists() else access_of(roster.files, path)
    )
    return known


def _placed(known: Iterable[Known], roster: Roster) -> Iterator[tuple[list[Known], set[str]]]:
    """The entries of each record, with the keys of the records that it may be."""
    by_record = defaultdict(list)
    for entry in known:
        by_record[entry.identity].append(entry)
    successors = roster.successors(by_record)
    for stored, entries in by_record.items():
        records = [successors[stored]] if stored in successors else roster.fitting(stored)
        yield entries, {record.key for record in records}
