"""The project's decisions: one text file, which `review` and `check` read without being told.

Each line is one person's decision on one edit, or one of the team's `plans`. Lines are sorted by a digest, so
colleagues' new lines fall in different places and git merges them.
"""

import getpass
import json
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from reviewfleet.curation.plans import Assignment, Line, Plan, Plans, PutOff
from reviewfleet.curation.project import json_lines, locked, project_folder, validated
from reviewfleet.curation.roster import Identity, Roster
from reviewfleet.errors import InputError
from reviewfleet.findings.subjects import EXCEPT, Found, Subject, is_cut, subjects_in
from reviewfleet.records.writing import access_of, write_atomically

NAME = "reviewfleet.decisions"
HEADER = {"format": "reviewfleet-decisions", "version": 3}
_NEWEST = 4  # It adds plans and `is_json`. A file that has neither is still written as version 3.
BY_LABEL = "label:"  # In place of a key, for a decision that has only its record's label.
RETYPED = "retyped "  # It opens the `rule` of a decision that replaces all of a finding's edits.


def who_decides() -> str:
    if name := os.environ.get("REVIEWFLEET_USER"):
        return name
    with suppress(OSError, subprocess.SubprocessError):
        if name := subprocess.run(
            ["git", "config", "user.name"], capture_output=True, text=True
        ).stdout.strip():
            return name
    return getpass.getuser()


class Entry(Line):
    decision: Literal["accept", "reject"]
    wrong: str
    right: str | None = None
    record: str = ""  # Its label. With `key` and `path`, left out for a decision that holds everywhere.
    key: str = ""
    path: str = ""
    rule: str = ""
    value: str | None = None  # What the curator typed in place of `right`. JSON, if the field is not text.
    is_json: bool = False  # The curator chose the type, so `value` is JSON whatever the field holds.
    who: str
    reason: str = ""
    traits: str = ""
    unconfirmed: bool = False  # It has fitted several records, so it never holds for one of them.

    @property
    def subject(self) -> Subject:
        key = self.key or (self.record and BY_LABEL + self.record)
        return Subject(key, self.path, self.wrong, self.right, self.rule)

    @property
    def identity(self) -> Identity:
        return Identity(self.key, self.record, self.traits)

    def is_of_another(self, other: "Entry") -> bool:
        """Whether the two are about different records, although they have one key."""
        return bool(other.identity.digests) and not self.identity.may_be(other.identity, other.traits)

    def about(self, record: Identity) -> Self:
        return self.model_copy(update={"key": record.key, "record": record.label, "traits": record.traits})

    @property
    def view(self) -> tuple[str, str | None, bool]:
        return self.decision, self.value, self.is_json


@dataclass(frozen=True)
class Standing:
    entries: tuple[Entry, ...] = ()  # Each person's latest.

    @property
    def is_disputed(self) -> bool:
        return len({entry.view for entry in self.entries}) > 1

    @property
    def agreed(self) -> Entry | None:
        """While colleagues disagree, the edit is undecided."""
        return self.entries[0] if self.entries and not self.is_disputed else None

    @property
    def views(self) -> str:
        is_mixed = len({bool(each.path) for each in self.entries}) > 1
        return "; ".join(
            f"{each.who} {each.decision}s it"
            + ((" here" if each.path else " everywhere") if is_mixed else "")
            + (f" as {each.value!r}" if each.value else "")
            + (f" ({each.reason})" if each.reason else "")
            for each in self.entries
        )


class Ledger:
    def __init__(self, lines: Iterable[Entry | Plan] = ()) -> None:
        self._entries: defaultdict[Subject, dict[str, Entry]] = defaultdict(dict)
        self._records: dict[str, Identity] = {}
        self._lapsed: dict[Subject, Entry] = {}
        self.plans, every = Plans(), list(lines)
        self.add(each for each in every if isinstance(each, Entry))
        self.plans.add(each for each in every if not isinstance(each, Entry))

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """With no `path`, the project's, which is empty if there is no such file."""
        if path is None:
            own = project_folder() / NAME
            return cls.load(own) if own.exists() else cls()
        return cls(_lines(path))

    @classmethod
    @contextmanager
    def changing(cls, quoted: Iterable[Path | str] = ()) -> Iterator[Self]:
        """The project's ledger, saved when the block ends. Others who change it wait until then.

        A new file is no more readable than those that it quotes. After that, sharing it is up to its owner.
        """
        path = project_folder() / NAME
        with locked(project_folder()):
            yield (ledger := cls.load())
            access = None if path.exists() else access_of(quoted, path)
            write_atomically(path, ledger.to_text().encode(errors="backslashreplace"), access)

    def __iter__(self) -> Iterator[Entry]:
        return (entry for by_person in self._entries.values() for entry in by_person.values())

    def add(self, entries: Iterable[Entry]) -> None:
        """A person's later decision replaces their own earlier one, and nobody else's."""
        for entry in entries:
            by_person = self._entries[entry.subject]
            if (there := by_person.get(entry.who)) and there.is_of_another(entry):
                self.add([by_person.pop(entry.who).about(there.identity.apart)])
            if entry.who not in by_person or by_person[entry.who].when <= entry.when:
                by_person[entry.who] = entry

    def place(self, roster: Roster) -> Self:
        """Gives each decision the key that its record has in this run. One that fits several is left with none."""
        entries, self._records = list(self), roster.by_key
        successors = roster.successors(each.identity for each in entries)
        placed, self._lapsed = [], {}
        for entry in entries:
            fits = roster.fitting(entry.identity) if entry.path and not entry.unconfirmed else []
            if now := successors.get(entry.identity):
                if self._may_follow(entry):
                    fits = [now]
                else:
                    self._lapsed[entry.about(now).subject] = entry
            if len(fits) > 1:
                placed.append(
                    entry.about(Identity("", entry.record)).model_copy(update={"unconfirmed": True})
                )
            else:
                placed.append(entry.about(fits[0] if fits else roster.displaced(entry.identity)))
        self._entries.clear()
        self.add(placed)
        self.plans.place(roster)
        return self

    def to_confirm(self, found: Found) -> list[str]:
        """A sentence for each decision that may be about one of these findings."""
        if not (self._lapsed or any(entry.unconfirmed for entry in self)):
            return []
        every = list(subjects_in(found))
        doubts = {
            entry: "several records go by that name" for each in every for entry in self.unconfirmed(each)
        }
        # An acceptance from before the record changed counts only if nothing has been decided since.
        lapsed = (
            self._lapsed[each] for each in every if each in self._lapsed and not self.standing(each).entries
        )
        doubts |= dict.fromkeys(lapsed, "the record has changed or moved since")
        return [
            f"{each.record}, {each.path}: {each.who} {each.decision}ed the fix to {each.wrong!r}, but {why}."
            " Confirm it by deciding again"
            for each, why in doubts.items()
        ]

    def _may_follow(self, entry: Entry) -> bool:
        """A record that has changed may need another fix, so an acceptance follows it only to hold one back."""
        general = self._entries.get(entry.subject.everywhere, {}).values()
        is_held_back = any(each.decision == "accept" and each.view != entry.view for each in general)
        return entry.decision == "reject" or is_held_back or self.standing(entry.subject).is_disputed

    def withdraw(self, entry: Entry) -> None:
        """If that person has decided again since, their new decision stays."""
        there = self._entries[entry.subject].get(entry.who)
        if there and (there.view, there.when) == (entry.view, entry.when):
            del self._entries[entry.subject][entry.who]

    def standing(self, subject: Subject) -> Standing:
        """A decision about this place is an exception to that person's own about everywhere, and to nobody else's."""
        here, everywhere = self._entries.get(subject, {}), self._entries.get(subject.everywhere, {})
        if self.unconfirmed(subject):
            return Standing()
        return Standing((*here.values(), *(each for who, each in everywhere.items() if who not in here)))

    def unconfirmed(self, subject: Subject) -> list[Entry]:
        """Decisions that may be about this record, or about another of its name. They keep the edit open."""
        if self._entries.get(subject) or not (record := self._records.get(subject.key)):
            return []
        general = {each.view for each in self._entries.get(subject.everywhere, {}).values()}
        vague = self._entries.get(subject._replace(key=BY_LABEL + record.label), {})
        return [each for each in vague.values() if general != {each.view}]

    def disputes(self) -> list[Standing]:
        standings = (self.standing(subject) for subject, by_person in self._entries.items() if by_person)
        return [each for each in standings if each.is_disputed]

    def rejections(self) -> frozenset[str]:
        """The marks that `findings.subjects.without` takes."""
        marks = set()
        for subject in filter(self._entries.get, self._entries):
            agreed = self.standing(subject).agreed
            if agreed and agreed.decision == "reject":
                marks.add(subject.mark)
            elif subject.key and subject.everywhere in self._entries:
                marks.add(EXCEPT + subject.mark)
        return frozenset(marks - (spared := set(self._retyped())) | {EXCEPT + mark for mark in spared})

    def _retyped(self) -> Iterator[str]:
        """The marks of rejected edits in fields that somebody else has typed anew. That is a disagreement too."""
        retypings, rejections = [each for each in self if each.rule.startswith(RETYPED)], defaultdict(list)
        for each in (each for each in (self if retypings else ()) if each.decision == "reject"):
            rejections[each.subject.key, each.path].append(each)
        for each in retypings:
            for rejection in (*rejections[each.subject.key, each.path], *rejections["", ""]):
                is_inside = rejection.wrong in each.wrong or (rejection.path and is_cut(each.wrong))
                if is_inside and each.who != rejection.who:
                    yield rejection.subject._replace(key=each.subject.key, path=each.path).mark

    def to_text(self) -> str:
        entries = sorted(self, key=lambda entry: (entry.subject.mark, entry.who))
        is_newest = self.plans or any(entry.is_json for entry in entries)
        header = HEADER | {"version": _NEWEST} if is_newest else HEADER
        lines: list[Line] = [*entries, *self.plans]
        return "".join(f"{line}\n" for line in (json.dumps(header), *map(Line.to_line, lines)))


def _lines(path: Path) -> Iterator[Entry | Plan]:
    """Every line of an earlier version is one of the newest."""
    for place, fields in json_lines(path, "decision"):
        names = fields if isinstance(fields, dict) else {}
        if "assign" in names:
            yield validated(Assignment, fields, place)
        elif "until" in names:
            yield validated(PutOff, fields, place)
        elif "format" not in names:
            yield validated(Entry, fields, place)
        elif fields not in [HEADER | {"version": each} for each in range(2, _NEWEST + 1)]:
            raise InputError(
                f"{path} has format version {fields.get('version')}, not {_NEWEST}; upgrade reviewfleet"
            )
