"""Which fields of a catalogue agree with each other, learned from a sample of its objects."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, islice, permutations
from typing import NamedTuple

from pydantic import BaseModel

from reviewfleet.catalogue.cells import Row, field_name
from reviewfleet.catalogue.fields import FieldStats, words
from reviewfleet.catalogue.quantities import LONGEST, statements
from reviewfleet.catalogue.shapes import says_something

SAMPLE = 1_000  # Of each sort of object.
MAX_SORTS = 20
MAX_FIELDS = 60  # Of one object, since fields are compared in pairs.
MAX_AGREEMENTS = 300  # Of each sort.
LONGEST_SHORT = 300
_ENOUGH = 20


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


class AgreementIndex(BaseModel):
    repeats: list[Agreement] = []  # The second field holds the first's value.
    mentions: list[Agreement] = []  # If the second holds one of the first's usual values, it is the first's.
    quantities: list[Agreement] = []  # How often two fields that state a year, scale or unit state the same.
    years: list[Agreement] = []  # The same for any year, on which most fields have no reason to agree.
    partners: list[Partners] = []


class AgreementCounter:
    def __init__(self) -> None:
        self._samples: defaultdict[str, list[Row]] = defaultdict(list)
        self._seen = Counter[str]()
        self._chance = random.Random(0)

    def add(self, rows: list[Row]) -> None:
        for row in rows:
            sort = field_name(next(iter(row.values())).steps[:-1])
            self._seen[sort] += 1
            if len(sample := self._samples[sort]) < SAMPLE:
                sample.append(row)
            elif (at := self._chance.randrange(self._seen[sort])) < SAMPLE:
                sample[at] = row

    def result(self, fields: dict[str, FieldStats]) -> AgreementIndex:
        sample = [
            dict(islice(((name, cell) for name, cell in row.items() if name in fields), MAX_FIELDS))
            for sort, _ in self._seen.most_common(MAX_SORTS)
            for row in self._samples[sort]
        ]
        repeats, mentions = [], []
        for first, second, pairs in _short_pairs(sample):
            if not fields[first].is_coded:
                repeats.append(Agreement(first, second, *_repeats(fields[first], pairs)))
            elif not fields[second].is_coded:
                mentions.append(Agreement(first, second, *_mentions(fields[first], list(pairs))))
        return AgreementIndex(
            repeats=_strong(repeats),
            mentions=_strong(mentions),
            quantities=_quantities(sample, years=False),
            years=_strong(_quantities(sample, years=True)),
            partners=list(islice(_partners(sample, fields), MAX_AGREEMENTS)),
        )


def comparable(row: Row) -> Iterator[tuple[str, str, str]]:
    """Each two fields, in the order of their names, and a topic on which both say something."""
    stating = [name for name, cell in row.items() if len(cell.text) <= LONGEST and statements(cell.text)]
    for first, second in combinations(sorted(stating[:MAX_FIELDS]), 2):
        for topic in statements(row[first].text):
            if topic in statements(row[second].text):
                yield first, second, topic


def spaced(parts: list[str]) -> str:
    """Words in a form in which `in` matches whole ones only."""
    return f" {' '.join(parts)} "


def named_values(field: FieldStats) -> dict[str, str]:
    """The usual values that another field could name, by their words."""
    return {spaced(words(text)): text for text in reversed(list(field.usual)[:30]) if len(text) > 3}


def _short_pairs(sample: list[Row]) -> Iterator[tuple[str, str, Iterator[tuple[str, str]]]]:
    """Each two fields that often hold short texts side by side, with those texts."""
    columns: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for at, row in enumerate(sample):
        for name, cell in row.items():
            if len(cell.text) <= LONGEST_SHORT and says_something(cell.text):
                columns[name][at] = spaced(words(cell.text))
    common = {name: column for name, column in columns.items() if len(column) >= _ENOUGH}
    for (first, ours), (second, theirs) in permutations(common.items(), 2):
        if len(both := sorted(ours.keys() & theirs.keys())) >= _ENOUGH:
            yield first, second, zip(map(ours.__getitem__, both), map(theirs.__getitem__, both), strict=True)


def _quantities(sample: list[Row], *, years: bool) -> list[Agreement]:
    compared, agreed = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for row in sample:
        for first, second, topic in comparable(row):
            if (topic == "year") != years:
                continue
            compared[first, second] += 1
            agreed[first, second] += (
                len({statements(row[name].text)[topic].value for name in (first, second)}) == 1
            )
    return [Agreement(*pair, agreed[pair], count) for pair, count in compared.most_common(MAX_AGREEMENTS)]


def _partners(sample: list[Row], fields: dict[str, FieldStats]) -> Iterator[Partners]:
    coded = {name for name, field in fields.items() if field.is_coded and field.distinct > 1}
    together: defaultdict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for row in sample:
        names = sorted(name for name in coded & row.keys() if len(row[name].text) <= LONGEST_SHORT)
        for first, second in combinations(names, 2):
            together[first, second][row[first].text, row[second].text] += 1
    for (first, second), counts in together.items():
        ours, theirs = Counter[str](), Counter[str]()
        for (one, other), count in counts.items():
            ours[one] += count
            theirs[other] += count
        close = [
            pair
            for pair, count in counts.items()
            if count >= max(5, 0.9 * ours[pair[0]], 0.9 * theirs[pair[1]])
        ]
        agreement = Agreement(first, second, sum(map(counts.__getitem__, close)), counts.total())
        if len(close) > 1 and _strong([agreement]):
            yield from (Partners(agreement, *pair) for pair in close)


def _repeats(field: FieldStats, pairs: Iterator[tuple[str, str]]) -> tuple[int, int]:
    agreed, compared, different = 0, 0, set()
    for own, other in pairs:
        compared += 1
        if (part := spaced(field.own_words(own))) in other:
            agreed += 1
            different.add(part)
        elif compared - agreed > 5 + compared / 5:
            break
    return agreed if len(different) >= _ENOUGH / 2 else 0, compared


def _mentions(field: FieldStats, pairs: list[tuple[str, str]]) -> tuple[int, int]:
    named = field.derived(named_values)
    agreeing = [own for own, other in pairs if own in other and own in named]
    if len(agreeing) < _ENOUGH or len(set(agreeing)) < 2:
        return 0, 0
    others = sum(own not in other and any(each in other for each in named) for own, other in pairs)
    return len(agreeing), len(agreeing) + others


def _strong(found: list[Agreement]) -> list[Agreement]:
    strong = [each for each in found if each.agreed >= max(_ENOUGH, 0.9 * each.compared)]
    return sorted(strong, key=lambda each: -each.agreed)[:MAX_AGREEMENTS]
