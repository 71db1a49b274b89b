"""The records of one run, and which of them a stored decision, baseline or history is about."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Protocol

from reviewfleet.curation.project import COPIES, project_folder
from reviewfleet.records.keys import FILE, ID, TWIN, file_at, is_by_content, key_path, split_key
from reviewfleet.records.labels import record_name


class Identity(NamedTuple):
    key: str  # Empty in what was stored before records had keys.
    label: str
    traits: str = ""


class Keyed(Protocol):
    """A record, or the job that reviewed one."""

    @property
    def key(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def traits(self) -> str: ...
    @property
    def file(self) -> str: ...


def identity(record: Keyed) -> Identity:
    return Identity(record.key, record_name(record.label), record.traits)


class Roster:
    def __init__(self, records: Iterable[Keyed] = ()) -> None:
        project = project_folder()
        path_of = cache(lambda file: key_path(file, project))
        self._exists = cache(lambda path: file_at(path, project).exists())
        self.by_key: dict[str, Identity] = {}
        self.files = set[str]()
        self._by_label = defaultdict[str, list[Identity]](list)
        self._by_alias = defaultdict[str, list[Identity]](list)
        self._by_trait = defaultdict[str, list[Identity]](list)
        for record in (each for each in records if each.key):
            known = self.by_key[record.key] = identity(record)
            self.files.add(record.file)
            file, rest = path_of(record.file), split_key(record.key)[1]
            self._by_label[known.label].append(known)
            # A run of other files can give a record another form of key.
            for alias in (FILE + file, *((rest, f"{FILE}{file}#{rest}") if rest.startswith(ID) else ())):
                self._by_alias[alias].append(known)
            for trait in _traits(known):
                self._by_trait[trait].append(known)

    def fitting(self, stored: Identity) -> list[Identity]:
        """The records that `stored` names. With several, nobody can say which was meant."""
        if not stored.key:
            return self._by_label.get(stored.label, [])
        if stored.key in self.by_key:
            return [self.by_key[stored.key]]
        found = self._by_alias.get(stored.key, [])
        return found if len(found) == 1 or stored.key.startswith(ID) else []

    def successors(self, stored: Iterable[Identity]) -> dict[str, Identity]:
        """By stored key, what each record that no key now names has become, after an edit or a move."""
        every = sorted({each for each in stored if each.key})
        taken, found = {fit.key for each in every for fit in self.fitting(each)}, {}
        for each in (each for each in every if each.key.startswith(FILE) and not self.fitting(each)):
            if now := self._likest(each, taken):
                found[each.key] = now
                taken.add(now.key)
        return found

    def _likest(self, stored: Identity, taken: Container[str]) -> Identity | None:
        before, scores = split_key(stored.key)[0], Counter[Identity]()
        for trait in _traits(stored):
            for each in self._by_trait.get(trait, ()):
                if self._could_move(before, split_key(each.key)[0]):
                    scores[each] += 1 if trait in stored.traits else len(stored.traits) + 1
        best = max(scores.values(), default=0)
        likest = [each for each, score in scores.items() if score == best]
        if 3 * best < len(stored.traits.split()) or len({_traits(each)[0] for each in likest}) != 1:
            return None
        return next((each for each in likest if each.key not in taken), likest[0])  # They are identical.

    def _could_move(self, before: str, now: str) -> bool:
        is_copy = Path(before).name == Path(now).name and any(
            COPIES.name in PurePosixPath(path).parts for path in (before, now)
        )
        return before == now or is_copy or not self._exists(before)


def _traits(known: Identity) -> list[str]:
    """With the digest of the whole content first, if the key has one."""
    content = [split_key(known.key)[1].partition(TWIN)[0]] if is_by_content(known.key) else []
    return [*content, *known.traits.split()]
