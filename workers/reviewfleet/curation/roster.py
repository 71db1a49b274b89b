"""The records of one run, and which of them a stored decision, baseline or history is about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, repeat
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Protocol

from rapidfuzz import fuzz

from reviewfleet.curation.project import COPIES, project_folder
from reviewfleet.records.digests import digest
from reviewfleet.records.keys import FILE, ID, IN_FILE, TWIN, file_at, is_by_content, key_path, split_key
from reviewfleet.records.labels import record_name

_SAME_TITLE = 80


class Identity(NamedTuple):
    key: str  # Empty in what was stored before records had keys.
    label: str
    traits: str = ""

    @property
    def path(self) -> str:
        """Of its file, as keys write it."""
        return split_key(self.key)[0] or self.traits.partition(IN_FILE)[2]

    @property
    def digests(self) -> tuple[str, ...]:
        return tuple(self.traits.partition(IN_FILE)[0].split())

    @property
    def apart(self) -> "Identity":
        """Under a key that doesn't fit the other record which has taken its own."""
        if self.key.startswith(ID):
            return Identity(f"{FILE}{self.path}#{self.key}", self.label, " ".join(self.digests))
        return self._replace(key=f"{FILE}{self.path}#{digest(self.traits, length=12)}")

    def may_be(self, now: "Identity", features: str) -> bool:
        """Whether a record that its key names can be this one. Rows are renumbered, and names are used again."""
        if not self.digests or self.content or (self.key.startswith(ID) and self.path == now.path):
            return True
        kept = sum(each in features for each in self.digests) / len(self.digests)
        if split_key(self.key)[1] or self.label.endswith(PurePosixPath(self.path).name):
            return kept >= 1 / 3  # It has no title for a label.
        return kept >= 2 / 3 or fuzz.ratio(self.label, now.label) >= _SAME_TITLE

    @property
    def content(self) -> str:
        """The digest of all of it, if its key has one."""
        return split_key(self.key)[1].partition(TWIN)[0] if is_by_content(self.key) else ""


class Keyed(Protocol):
    """A record, or the job that reviewed one."""

    @property
    def key(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def traits(self) -> str: ...
    @property
    def features(self) -> str: ...
    @property
    def file(self) -> str: ...


def identity(record: Keyed) -> Identity:
    return Identity(record.key, record_name(record.label), record.traits)


class _Likeness(NamedTuple):
    """What identical records of one file have in common."""

    path: str
    content: str
    digests: tuple[str, ...]


class Roster:
    def __init__(self, records: Iterable[Keyed] = (), project: Path | None = None) -> None:
        folder = project or project_folder()
        path_of = cache(lambda file: key_path(file, folder))
        self._exists = cache(lambda path: file_at(path, folder).exists())
        self.by_key: dict[str, Identity] = {}
        self.files = set[str]()
        self._features: dict[str, str] = {}
        self._by_label = defaultdict[str, list[Identity]](list)
        self._by_alias = defaultdict[str, list[Identity]](list)
        for record in (each for each in records if each.key):
            known = self.by_key[record.key] = identity(record)
            self.files.add(record.file)
            self._features[record.key] = record.features
            path, rest = path_of(record.file), split_key(record.key)[1]
            self._by_label[known.label].append(known)
            # A run of other files can give a record another form of key.
            for alias in (FILE + path, *((rest, f"{FILE}{path}#{rest}") if rest.startswith(ID) else ())):
                self._by_alias[alias].append(known)
            if known.content:  # Its label may be an id that another row has been given too.
                self._by_alias[ID + known.label].append(known)

    def fitting(self, stored: Identity) -> list[Identity]:
        """The records that `stored` names. With several, nobody can say which was meant."""
        if not stored.key:
            return self._by_label.get(stored.label, [])
        found = [self.by_key[stored.key]] if stored.key in self.by_key else self._by_alias.get(stored.key, [])
        if len(found) != 1:
            return found if stored.key.startswith(ID) else []
        is_by_label = stored.key.startswith(ID) and found[0].content
        return found if not is_by_label and stored.may_be(found[0], self._features[found[0].key]) else []

    def displaced(self, stored: Identity) -> Identity:
        """For one that fits no record: itself, or kept apart if another record has its key."""
        return stored.apart if stored.key in self.by_key else stored

    def is_elsewhere(self, stored: Identity) -> bool:
        """Whether its file is still there, and is not among those of this run."""
        return bool(stored.path) and FILE + stored.path not in self._by_alias and self._exists(stored.path)

    def successors(self, stored: Iterable[Identity]) -> dict[Identity, Identity]:
        """What each record that no key now names has become, after an edit or a move."""
        every = sorted({each for each in stored if each.key})
        if not (lost := [each for each in every if not self.fitting(each)]):
            return {}
        taken = {fit.key for each in every if len(fits := self.fitting(each)) == 1 for fit in fits}
        twins, by_digest = (
            defaultdict[_Likeness, list[Identity]](list),
            defaultdict[str, list[_Likeness]](list),
        )
        for each in self.by_key.values():
            twins[_likeness(each)].append(each)
        for now in twins:
            for trait in filter(None, (now.content, *now.digests)):
                by_digest[trait].append(now)

        @cache
        def turns(now: _Likeness) -> Iterator[Identity]:
            return chain((each for each in twins[now] if each.key not in taken), repeat(twins[now][0]))

        likest = cache(lambda before: self._likest(before, by_digest))
        return {each: next(turns(best)) for each in lost if (best := likest(_likeness(each)))}

    def _likest(self, before: _Likeness, by_digest: dict[str, list[_Likeness]]) -> _Likeness | None:
        """The one that has its content, or else the most of its traits, and at least a third."""
        scores = Counter[_Likeness]()
        weights = dict.fromkeys(before.digests, 1) | {before.content: len(before.digests) + 1}
        for trait, weight in weights.items():
            scores.update(
                {now: weight for now in by_digest.get(trait, ()) if self._could_move(before.path, now.path)}
            )
        (best, score), (_, next_score), *_ = *scores.most_common(2), (None, 0), (None, 0)
        return best if score > next_score and 3 * score >= len(before.digests) else None

    def _could_move(self, before: str, now: str) -> bool:
        if before == now or (before and not self._exists(before)):
            return True
        one, other = PurePosixPath(before), PurePosixPath(now)
        return one.name == other.name and COPIES.name in (*one.parts, *other.parts)


def _likeness(record: Identity) -> _Likeness:
    return _Likeness(record.path, record.content, record.digests)
