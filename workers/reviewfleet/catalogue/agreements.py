"""Which fields of a catalogue agree with each other, learned from a sample of its objects."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, product
from operator import eq
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from reviewfleet.catalogue.cells import Row, field_name, says_something
from reviewfleet.catalogue.fields import Deriving, FieldStats, words
from reviewfleet.catalogue.quantities import LONGEST, statements

SAMPLE = 1_000  # Of each sort of object.
GROUP = 100  # Fields are compared in pairs, so those of a wider object are compared in groups of this many.
LONGEST_SHORT = 300
LEAST_COMPARED = 5
_SPARSE = 100  # A field that the sample has less often brings this many objects of its own.
_WITNESSES = 8  # A field that agrees with this many others needs no more to show a wrong value.
_ENOUGH = 20

T = TypeVar("T")
Column = dict[int, str]  # A field's texts, by the number of their object in the sample.


class Agreement(NamedTuple):
    first: str
    second: str
    agreed: int
    compared: int


class Partners(NamedTuple):
    """Two coded values that nearly always stand together, such as a licence's code and its name."""

    fields: Agreement
    first: str
    second: str


class AgreementIndex(Deriving, BaseModel):
    repeats: list[Agreement] = []  # The second field holds the first's value.
    mentions: list[Agreement] = []  # If the second holds one of the first's usual values, it is the first's.
    quantities: list[Agreement] = []  # How often two fields that state a year, scale or unit state the same.
    years: list[Agreement] = []  # The same for any year, on which most fields have no reason to agree.
    partners: list[Partners] = []
    groups: dict[str, int] = {}  # The group of each field that is not in the first.


class AgreementCounter:
    def __init__(self) -> None:
        self._samples: defaultdict[str, list[Row]] = defaultdict(list)
        # The first objects that fill each field.
        self._firsts: defaultdict[str, list[Row]] = defaultdict(list)
        self._seen = Counter[str]()
        self._chance = random.Random(0)

    def add(self, rows: list[Row]) -> None:
        for row in rows:
            sort = _sort(row)
            self._seen[sort] += 1
            if len(sample := self._samples[sort]) < SAMPLE:
                sample.append(row)
            elif (at := self._chance.randrange(self._seen[sort])) < SAMPLE:
                sample[at] = row
            for name in row:
                if len(firsts := self._firsts[name]) < _SPARSE:
                    firsts.append(row)

    def result(self, fields: dict[str, FieldStats]) -> AgreementIndex:
        index = AgreementIndex()
        for columns in self._columns(fields):
            names = list(columns)
            index.groups |= {name: at // GROUP for at, name in enumerate(names) if at >= GROUP}
            for start in range(0, len(names), GROUP):
                group = {name: columns[name] for name in names[start : start + GROUP]}
                short = _short_texts(group)
                index.repeats += _strong(_repeats(short, fields))
                index.mentions += _strong(_mentions(short, fields))
                topics = _topics(group)
                years = _strong(_quantities([topics.pop("year", {})]))
                index.quantities += _quantities(topics.values())
                index.partners += _partners(group, fields)
                index.years += years
        return index

    def _columns(self, fields: dict[str, FieldStats]) -> Iterator[dict[str, Column]]:
        """For each sort of object, the fields that are filled often enough to learn from."""
        samples = {sort: {id(row): row for row in sample} for sort, sample in self._samples.items()}
        uses = Counter(name for sample in self._samples.values() for row in sample for name in row)
        for name, firsts in self._firsts.items():
            if uses[name] < len(firsts):
                samples[_sort(firsts[0])] |= {id(row): row for row in firsts}
        for sample in samples.values():
            columns: defaultdict[str, Column] = defaultdict(dict)
            for at, row in enumerate(sample.values()):
                for name, cell in row.items():
                    columns[name][at] = cell.text
            yield {
                name: own for name, own in columns.items() if name in fields and len(own) >= LEAST_COMPARED
            }


def _sort(row: Row) -> str:
    return field_name(next(iter(row.values())).steps[:-1])


def spaced(parts: list[str]) -> str:
    """Words in a form in which `in` matches whole ones only."""
    return f" {' '.join(parts)} "


def names_a_value(text: str, field: FieldStats) -> bool:
    """Whether `text`, which is `spaced`, holds one of the field's usual values."""
    named, parts = field.derived(_named_values), text.split()
    return any(
        spaced(parts[at : at + length]) in named
        for at, word in enumerate(parts)
        for length in field.derived(_lengths).get(word, ())
    )


def _named_values(field: FieldStats) -> set[str]:
    """The usual values that another field could name, by their words."""
    return {spaced(words(text)) for text in field.usual if len(text) > 3}


def _lengths(field: FieldStats) -> dict[str, set[int]]:
    """How many words the usual values have that open with each word."""
    lengths = defaultdict(set)
    for parts in filter(None, map(str.split, field.derived(_named_values))):
        lengths[parts[0]].add(len(parts))
    return lengths


def _side_by_side(ours: dict[int, T], theirs: dict[int, T]) -> tuple[Iterable[T], Iterable[T]]:
    both = ours.keys() if ours.keys() == theirs.keys() else sorted(ours.keys() & theirs.keys())
    return map(ours.__getitem__, both), map(theirs.__getitem__, both)


def _short_texts(group: dict[str, Column]) -> dict[str, Column]:
    """The fields that often hold short texts, with those texts `spaced`."""
    short = {
        name: {
            at: spaced(words(text))
            for at, text in column.items()
            if len(text) <= LONGEST_SHORT and says_something(text)
        }
        for name, column in group.items()
    }
    return {name: column for name, column in short.items() if len(column) >= _ENOUGH}


def _topics(group: dict[str, Column]) -> dict[str, dict[str, Column]]:
    """For each topic, what each field says on it."""
    topics: dict[str, dict[str, Column]] = {}
    for name in sorted(group):
        for at, text in group[name].items():
            for topic, stated in statements(text).items() if len(text) <= LONGEST else ():
                topics.setdefault(topic, {}).setdefault(name, {})[at] = stated.value
    return topics


def _quantities(topics: Iterable[dict[str, Column]]) -> list[Agreement]:
    compared, agreed = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for columns in topics:
        for first, second in combinations(columns, 2):
            same = list(map(eq, *_side_by_side(columns[first], columns[second])))
            compared[first, second] += len(same)
            agreed[first, second] += sum(same)
    return [
        Agreement(*pair, agreed[pair], count) for pair, count in compared.items() if count >= LEAST_COMPARED
    ]


def _partners(group: dict[str, Column], fields: dict[str, FieldStats]) -> list[Partners]:
    coded = {
        name: {at: text for at, text in group[name].items() if len(text) <= LONGEST_SHORT}
        for name in sorted(group)
        if fields[name].is_coded and fields[name].distinct > 1
    }
    found = {}
    for first, second in combinations(coded, 2):
        counts = Counter(zip(*_side_by_side(coded[first], coded[second]), strict=True))
        if sum(count for count in counts.values() if count >= 5) < _ENOUGH:
            continue
        ours, theirs = Counter[str](), Counter[str]()
        for (one, other), count in counts.items():
            ours[one] += count
            theirs[other] += count
        close = [
            pair
            for pair, count in counts.items()
            if count >= max(5, 0.9 * ours[pair[0]], 0.9 * theirs[pair[1]])
        ]
        if len(close) > 1:
            found[Agreement(first, second, sum(map(counts.__getitem__, close)), counts.total())] = close
    return [Partners(agreement, *pair) for agreement in _strong(found) for pair in found[agreement]]


def _repeats(short: dict[str, Column], fields: dict[str, FieldStats]) -> Iterator[Agreement]:
    for first in (name for name in short if not fields[name].is_coded):
        own = {at: spaced(fields[first].own_words(text)) for at, text in short[first].items()}
        for second, theirs in short.items():
            if second == first:
                continue
            agreeing, compared = [], 0
            for at, part in own.items():
                if at in theirs:
                    compared += 1
                    if part in theirs[at]:
                        agreeing.append(part)
                    elif compared - len(agreeing) > 5 + compared / 5:
                        break
            if len(agreeing) >= _ENOUGH and len(set(agreeing)) >= _ENOUGH / 2:
                yield Agreement(first, second, len(agreeing), compared)


def _mentions(short: dict[str, Column], fields: dict[str, FieldStats]) -> Iterator[Agreement]:
    coded = dict.fromkeys(name for name in short if fields[name].is_coded)
    for first, second in product(coded, [name for name in short if name not in coded]):
        named = fields[first].derived(_named_values)
        pairs = list(zip(*_side_by_side(short[first], short[second]), strict=True))
        agreeing = [own for own, other in pairs if own in other and own in named]
        if len(agreeing) >= _ENOUGH and len(set(agreeing)) > 1:
            others = sum(own not in other and names_a_value(other, fields[first]) for own, other in pairs)
            yield Agreement(first, second, len(agreeing), len(agreeing) + others)


def _strong(found: Iterable[Agreement]) -> list[Agreement]:
    strong = [each for each in found if each.agreed >= max(_ENOUGH, 0.9 * each.compared)]
    kept, witnesses = [], Counter[str]()
    for each in sorted(strong, key=lambda each: -each.agreed):
        if min(witnesses[each.first], witnesses[each.second]) < _WITNESSES:
            kept.append(each)
            witnesses.update((each.first, each.second))
    return kept
