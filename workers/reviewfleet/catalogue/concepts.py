"""Where a catalogue keeps each concept, and how many of its records fill it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel

from reviewfleet.catalogue.organisations import Organisations
from reviewfleet.catalogue.twins import Twin, find_twins
from reviewfleet.records.concepts import CONCEPTS, Described, Dialect, Mapping, dialect_of
from reviewfleet.records.concepts.dates import read_date
from reviewfleet.records.concepts.described import OF_A_DISTRIBUTION
from reviewfleet.records.concepts.dialects import PART, UNKNOWN, dialects
from reviewfleet.records.concepts.inference import infer
from reviewfleet.records.concepts.routes import follow, keys_of
from reviewfleet.records.concepts.values import texts_at
from reviewfleet.records.record import Record

_SAMPLE = 200  # Filled records that show which of a concept's routes is the usual one.
_NAMED_AFTER = 0.9  # The share of files that must be named after their records, for that to be a habit.
_LEAST_FILES = 10
_FAMILIAR = 0.75  # The share of a sparse record's keys that must be usual ones.


class Usage(BaseModel):
    filled: int = 0  # Records, or distributions if the concept is theirs. "Unknown" fills nothing.
    keyed: int = 0  # Records that have a key for it.
    route: str = ""  # The usual one.
    example: list[str | int] = []  # Where that led in one record, which shows how the keys are spelt.


class Sort(BaseModel):
    """The records of one dialect."""

    id: str = ""
    records: int = 0
    distributions: int = 0
    keys: list[str] = []  # Those that most of them have, in their plain form.
    inferred: Mapping = {}
    given: Mapping = {}  # By the curator.
    usage: dict[str, Usage] = {}
    newest: str = ""  # The latest day on which one was changed.

    @property
    def dialect(self) -> Dialect:
        return dialects().get(self.id, UNKNOWN)

    @cached_property
    def mapping(self) -> Mapping:
        declared = self.dialect.concepts
        return {
            name: [*declared.get(name, ()), *self.inferred.get(name, ())] for name in CONCEPTS
        } | self.given

    def has_the_keys(self, record: dict[str, Any]) -> bool:
        """Half of the usual ones, or hardly any others: a record that is nearly empty is still of its sort."""
        own = keys_of(record).keys()
        usual = len(own & self.keys)
        return 2 * usual >= len(self.keys) or usual >= _FAMILIAR * len(own)


class ConceptIndex(BaseModel):
    sorts: dict[str, Sort] = {}  # By dialect, the commonest first.
    organisations: Organisations = Organisations()
    twins: dict[str, Twin] = {}  # By `twins.mark`.
    misnamed: dict[
        str, str
    ] = {}  # The file of each identifier that is not its file's name, if the others are.

    def sort_of(self, record: dict[str, Any]) -> Sort:
        """A record that has lost the key which shows its dialect is still of the sort that it resembles."""
        own = dialect_of(record).id
        main = next(iter(self.sorts.values()), None)
        if main and main.id and own != main.id and _resembles(record, own, main):
            return main
        return self.sorts.get(own) or Sort(id=own)

    def describe(self, record: dict[str, Any]) -> Described:
        return Described(record, self.sort_of(record).mapping)


def _resembles(record: dict[str, Any], own: str, main: Sort) -> bool:
    is_kin = (
        not own or dialects()[own].concepts == main.dialect.concepts or {own, main.id} == {"ckan", "jkan"}
    )
    return is_kin and bool(main.keys) and main.has_the_keys(record)


def index_concepts(records: Sequence[Record], given: Mapping) -> ConceptIndex:
    """`given` are the curator's own routes, which replace all others of their concepts."""
    sorts, described = {}, []
    for name, own in _by_dialect(records).items():
        data = [each.data for each in own]
        sort = sorts[name] = Sort(id=name, records=len(own), keys=_usual_keys(data))
        if name != PART:
            sort.given = given
            found = infer(data, sort.dialect.concepts | given)
            sort.inferred = {concept: routes for concept, routes in found.items() if concept not in given}
        described += [(each, Described(each.data, sort.mapping)) for each in own]
        _count(sort, [each for _, each in described[-len(own) :]])
    return ConceptIndex(
        sorts=sorts,
        organisations=Organisations.of([each for _, each in described]),
        twins=find_twins([(record.label, each) for record, each in described]),
        misnamed=dict(_misnamed(described)),
    )


def _by_dialect(records: Sequence[Record]) -> dict[str, list[Record]]:
    names = [dialect_of(each.data).id for each in records]
    commonest = next((name for name, _ in Counter(names).most_common() if name != PART), "")
    of_it = [each.data for each, name in zip(records, names, strict=True) if name == commonest]
    main = Sort(id=commonest, keys=_usual_keys(of_it))
    groups = defaultdict[str, list[Record]](list, {commonest: []})
    for record, name in zip(records, names, strict=True):
        groups[commonest if commonest and _resembles(record.data, name, main) else name].append(record)
    return {name: own for name, own in groups.items() if own}


def _usual_keys(records: list[dict[str, Any]]) -> list[str]:
    counts = Counter(key for record in records for key in keys_of(record))
    return [key for key, count in counts.items() if 2 * count > len(records)]


def _count(sort: Sort, records: list[Described]) -> None:
    sort.distributions = sum(len(each.distributions) for each in records)
    for concept in filter(sort.mapping.get, CONCEPTS):
        filled = [each for each in records if each.has(concept)]
        usage = Usage(filled=len(filled), keyed=sum(bool(each.places(concept)) for each in records))
        if concept in OF_A_DISTRIBUTION:
            usage.filled = sum(
                bool(each.of_distribution(at, concept)) for each in filled for at in each.distributions
            )
        usage.route, usage.example = _usual_route(
            sort.mapping[concept], filled[:: len(filled) // _SAMPLE + 1]
        )
        sort.usage[concept] = usage
    days = (read_date(value.text) for each in records for value in each.values("modified"))
    sort.newest = max((each.first.isoformat() for each in days if each), default="")


def _usual_route(routes: list[str], records: list[Described]) -> tuple[str, list[str | int]]:
    """The first that is filled about as often as any."""
    found = {
        route: [at for each in records for at, node in follow(each.record, route)[:1] if texts_at(at, node)]
        for route in routes
    }
    most = max(map(len, found.values()))
    route = next(route for route, places in found.items() if 2 * len(places) >= most)
    return route, list(next(iter(found[route]), ()))


def _misnamed(described: list[tuple[Record, Described]]) -> Iterator[tuple[str, str]]:
    files = Counter(record.file for record, _ in described)
    names = [
        (name, PurePath(record.file))
        for record, each in described
        if files[record.file] == 1 and (name := each.text("identifier"))
    ]
    odd = [(name, file.name) for name, file in names if name.lower() != file.stem.lower()]
    if len(names) >= _LEAST_FILES and len(odd) <= (1 - _NAMED_AFTER) * len(names):
        yield from odd
