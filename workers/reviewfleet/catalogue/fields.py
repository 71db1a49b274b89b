"""The fields of a catalogue: how often each is filled, its usual values, and their shapes."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from itertools import accumulate, islice, starmap
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel

from reviewfleet.catalogue.cells import Cell, field_name, kind, mask, separators
from reviewfleet.records.digests import digest
from reviewfleet.records.paths import Steps

T = TypeVar("T")
LONGEST_USUAL = 300
# Each worker holds the index. This much is for the usual values of all fields, and as much again for the shared ones.
MAX_BYTES = 32_000_000
MAX_SHARERS = 10  # A value that more records have is meant to be shared.
LEAST_VALUES = 20  # Fewer show no habit.
CODED_USES = 8  # How often, on average, each value of a list is used.
MOST, NEARLY_ALL = 0.7, 0.9
_OPENING = re.compile(r"[A-Za-z]{2,12}:")
_TOKEN = re.compile(r"[^\W_]+")


class Deriving:
    """Figures of the index from which rules derive their own look-up tables."""

    def derived(self, derive: Callable[[Self], T]) -> T:
        """What a rule derives from these figures, worked out once."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(T, self._derived[derive])

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}


class Sharer(BaseModel):
    label: str
    name: str  # The value of the record's most title-like field.


class FieldStats(Deriving, BaseModel):
    steps: list[str | int] = []  # Where the field first stood.
    records: int = 0  # That fill it.
    objects: int = 0  # That fill it: more than `records` when the field is in a list's items.
    values: int = 0  # A value counts once in each record.
    distinct: int = 0
    usual: dict[str, int] = {}  # The short values that several records have, the commonest first.
    kinds: dict[str, int] = {}
    patterns: dict[str, int] = {}  # Of the distinct values that are one word.
    masks: dict[str, int] = {}  # Of those, and of the dates.
    opening: str = ""  # With which nearly all the distinct values start, if they are codes.
    fixed_words: list[str] = []  # Most of the distinct values have these, so they tell none apart.
    shared: dict[str, list[Sharer]] = {}  # By digest, if the field's values are mostly unique.

    @property
    def is_coded(self) -> bool:
        """Whether its values seem to come from a list."""
        return self.values >= max(LEAST_VALUES, self.distinct * CODED_USES)

    @property
    def is_mostly_unique(self) -> bool:
        return self.values >= LEAST_VALUES and self.distinct >= MOST * self.values

    def count(self, text: str) -> int:
        """How many records have the value. One that is not among the usual is taken to be alone."""
        return self.usual.get(text, 1)

    def sharers(self, text: str) -> list[Sharer]:
        return self.shared.get(digest(text, length=16), []) if self.shared else []

    def own_words(self, text: str) -> list[str]:
        return [word for word in words(text) if word not in self.fixed_words]


class FieldIndex(Deriving, BaseModel):
    by_name: dict[str, FieldStats] = {}
    objects: dict[str, int] = {}  # How many there are under each name. The records' is "".
    title: str = ""  # The field that names the records in words, if one does.
    cut: list[str] = []  # The fields whose usual or shared values did not all fit.

    def describe(self, steps: Steps) -> dict[str, Any]:
        field = self.by_name.get(field_name(steps), FieldStats())
        return {
            "records": self.objects.get("", 0),
            "records_with_field": field.records,
            "different_values": field.distinct,
            "usual_values": dict(islice(field.usual.items(), 12)),
            "kinds_of_value": field.kinds,
        }


class FieldCounter:
    def __init__(self) -> None:
        self._holders: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._first: dict[str, Steps] = {}
        self._records, self._filled, self._objects = Counter[str](), Counter[str](), Counter[str]()
        self._labels: list[str] = []

    def add(self, label: str, filled: list[Cell]) -> None:
        for field, text in dict.fromkeys((cell.field, cell.text) for cell in filled):
            self._holders[field][text].append(len(self._labels))
        self._labels.append(label)
        self._first |= {cell.field: cell.steps for cell in filled if cell.field not in self._first}
        # In the record's order: a set's differs between runs, and would reorder fields that tie.
        self._records.update(list(dict.fromkeys(cell.field for cell in filled)))
        places = dict.fromkeys((owner(cell.steps), cell.field) for cell in filled)
        self._filled.update(field for _, field in places)
        self._objects.update(map(field_name, {steps for steps, _ in places} | {()}))

    def result(self) -> FieldIndex:
        names = [name for name, count in self._records.most_common() if count > 1]
        fields = {name: self._stats(name) for name in names}
        title = next((name for name, field in fields.items() if self._is_title(field)), "")
        titles = {each: text for text, holders in self._holders[title].items() for each in holders}
        usual = {name: field.usual for name, field in fields.items()}
        shared = {
            name: self._shared(name, titles) for name, field in fields.items() if field.is_mostly_unique
        }
        cut = _fit(usual, lambda text, _: len(text.encode(errors="replace")) + 10)
        cut += _fit(shared, lambda _, sharers: sum(len(each.label) + len(each.name) + 40 for each in sharers))
        for name, own in shared.items():
            fields[name].shared = own
        owners = {"", *(field_name(owner(self._first[name])) for name in names)}
        objects = {name: self._objects[name] for name in owners}
        return FieldIndex(by_name=fields, objects=objects, title=title, cut=list(dict.fromkeys(cut)))

    def _stats(self, name: str) -> FieldStats:
        counts = Counter({text: len(holders) for text, holders in self._holders[name].items()})
        kinds, patterns, masks = Counter[str](), Counter[str](), Counter[str]()
        for text, count in counts.items():
            kinds[found := kind(text)] += count
            if found == "word":
                patterns[separators(text)] += 1
            if found in ("word", "date"):
                masks[mask(text)] += 1
        repeated = {text: count for text, count in counts.items() if count > 1 and len(text) <= LONGEST_USUAL}
        sample = list(counts)[:: len(counts) // 200 + 1]
        used = Counter(
            word for text in sample for word in dict.fromkeys(words(text[:LONGEST_USUAL])) if word.isalpha()
        )
        return FieldStats(
            steps=list(self._first[name]),
            records=self._records[name],
            objects=self._filled[name],
            values=counts.total(),
            distinct=len(counts),
            usual=dict(Counter(repeated).most_common()),
            kinds=dict(kinds.most_common()),
            patterns=_habits(patterns),
            masks=_habits(masks),
            opening=_opening(counts) if kinds["word"] >= NEARLY_ALL * counts.total() else "",
            fixed_words=[word for word, count in used.most_common(10) if count > max(MOST * len(sample), 2)],
        )

    def _is_title(self, field: FieldStats) -> bool:
        is_everywhere = field.values == field.records >= NEARLY_ALL * len(self._labels)
        is_unique = field.distinct >= NEARLY_ALL * field.values
        return is_everywhere and is_unique and field.kinds.get("phrase", 0) >= MOST * field.values

    def _shared(self, name: str, titles: dict[int, str]) -> dict[str, list[Sharer]]:
        return {
            digest(text, length=16): [
                Sharer(label=self._labels[at], name=titles.get(at, "")[:200]) for at in holders
            ]
            for text, holders in self._holders[name].items()
            if 1 < len(holders) <= MAX_SHARERS
        }


def _opening(texts: Collection[str]) -> str:
    openings = Counter(found[0] for text in texts if (found := _OPENING.match(text)))
    usual = (
        each for each, count in openings.most_common(1) if count >= max(2 * LEAST_VALUES, 0.98 * len(texts))
    )
    return next(usual, "")


def _habits(shapes: Counter[str]) -> dict[str, int]:
    """The rules take a shape that one or two values have for a slip, listed or not."""
    return {shape: count for shape, count in shapes.most_common() if count > 2}


def _fit(tables: dict[str, dict[str, T]], size: Callable[[str, T], int]) -> list[str]:
    """Cuts the ends off the largest tables until all fit in MAX_BYTES. Returns the names of those."""
    sizes = {name: [*accumulate(starmap(size, table.items()), initial=0)] for name, table in tables.items()}
    room, cut = MAX_BYTES, []
    for at, name in enumerate(sorted(sizes, key=lambda name: sizes[name][-1])):
        kept = bisect_right(sizes[name], room // (len(sizes) - at)) - 1
        room -= sizes[name][kept]
        if kept < len(tables[name]):
            cut.append(name)
            while len(tables[name]) > kept:
                tables[name].popitem()
    return cut


def owner(steps: Steps) -> Steps:
    """The object that holds the field."""
    while steps and isinstance(steps[-1], int):
        steps = steps[:-1]
    return steps[:-1]


def words(text: str) -> list[str]:
    """In lower case, and with no zeros in front, since `A-07` and `a.7` are one code."""
    return [word.lstrip("0") or "0" for word in _TOKEN.findall(text.lower())]
