"""SHACL Core's constraints, on one record's share of a graph."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from reviewfleet.checks.profiles.shacl.shapes import PAIRS, Path, Shape
from reviewfleet.checks.profiles.shacl.terms import canonical, has_datatype, is_before, kind_of, short
from reviewfleet.records.paths import Steps
from reviewfleet.records.statements import PREFIXES, TYPE, Surroundings, Term, Text

_SUBCLASS = f"{PREFIXES['rdfs']}subClassOf"


class Result(NamedTuple):
    shape: Shape
    focus: Term
    constraint: str
    parameter: Any
    value: Term | None = None
    within: tuple["Result", ...] = ()  # Why the value fails another shape.


class _Unknown(Exception):
    """The answer depends on statements that stayed with other records."""


class Validation:
    def __init__(self, around: Surroundings) -> None:
        self.nodes = around.nodes
        self.is_whole = True  # No constraint has been passed over.
        self.places: dict[tuple[Term, str, Term], Steps] = {}  # Of the record's own statements.
        self.said: dict[Term, dict[str, dict[Term, None]]] = defaultdict(dict)
        self._links: dict[Term, dict[str, dict[Term, None]]] = defaultdict(dict)
        self._partial, self._crowded = set(around.partial), set(around.crowded)
        self._checked: dict[tuple[Shape, Term], tuple[Result, ...]] = {}
        for subject, predicate, value, steps in around.triples:
            predicate = canonical(predicate)
            value = canonical(value) if isinstance(value, str) else value
            self.said[subject].setdefault(predicate, {})[value] = None
            self._links[value].setdefault(predicate, {})[subject] = None
            if steps is not None:
                self.places.setdefault((subject, predicate, value), steps)
        self._instances: dict[Term, list[Term]] = defaultdict(list)
        for node in self.nodes:
            for kind in self._classes(node):
                self._instances[kind].append(node)

    def targets(self, shape: Shape) -> list[Term]:
        """Each is judged in the record that describes it, or else in the one that names it."""
        given = shape.given
        found = [node for kind in given.get("targetClass", ()) for node in self._instances.get(kind, ())]
        found += (node for node in given.get("targetNode", ()) if node in self.nodes)
        for predicate in given.get("targetSubjectsOf", ()):
            found += (node for node in self.nodes if predicate in self.said[node])
        for predicate in given.get("targetObjectsOf", ()):
            found += (node for node in self.nodes if predicate in self._links[node])
            named = (value for _, each, value in self.places if each == predicate)
            found += (value for value in named if not (self.said[value] or value in self._partial))
        if "onlyUnclaimed" in given:
            found = [node for node in found if TYPE not in self.said[node] or not self._links[node]]
        spared = given.get("unlessValueOf", ())
        return [
            node for node in dict.fromkeys(found) if not any(each in self._links[node] for each in spared)
        ]

    def results(self, shape: Shape, focus: Term, *, is_nested: bool = False) -> Iterator[Result]:
        if "deactivated" in shape.given and shape.is_on("deactivated"):
            return
        try:
            values = [focus] if shape.path is None else list(self._follow(shape.path, [focus]))
            for name, parameters in shape.given.items():
                for parameter in parameters:
                    if name == "property":
                        for value in values:
                            yield from self.results(parameter, value, is_nested=is_nested)
                    elif name in _OF_EACH:
                        for value in values:
                            if not _OF_EACH[name](self, value, parameter):
                                within = self._against(parameter, value) if name == "node" else ()
                                yield Result(shape, focus, name, parameter, value, within)
                    elif name in _OF_ALL:
                        for wrong in self._of_all(shape, focus, name, parameter, values):
                            yield Result(shape, focus, name, *wrong)
        except (_Unknown, RecursionError):
            if is_nested:
                raise _Unknown from None
            self.is_whole = False

    def _of_all(
        self, shape: Shape, focus: Term, name: str, given: Any, values: list[Term]
    ) -> Iterator[tuple[Any, Term | None]]:
        """The constraints on a path's values together. Each breach has a parameter, and perhaps a value."""
        if name in PAIRS:
            others = list(self._follow(given, [focus]))
            if name == "equals":
                yield from ((given, each) for each in {*values} ^ {*others})
            elif name == "disjoint":
                yield from ((given, each) for each in values if each in others)
            else:
                for value in values:
                    if not all(is_before(value, each, or_equal=name != "lessThan") for each in others):
                        yield given, value
        elif name == "closed":
            allowed = set(shape.one("ignoredProperties", ()))
            allowed |= {each.path for each in shape.given.get("property", ())}
            for node in values if shape.is_on("closed") else ():
                yield from (
                    ((node, key), next(iter(each)))
                    for key, each in self.said[node].items()
                    if key not in allowed
                )
        elif name == "uniqueLang":
            tags = Counter(each.language for each in values if isinstance(each, Text) and each.language)
            if shape.is_on("uniqueLang") and any(count > 1 for count in tags.values()):
                yield given, None
        elif name == "hasValue":
            if given not in values:
                yield given, None
        elif "qualified" not in name or "qualifiedValueShape" in shape.given:
            if "qualified" in name:
                values = [each for each in values if self.conforms(each, shape.one("qualifiedValueShape"))]
            if len(values) < given if "min" in name.lower() else len(values) > given:
                yield given, None

    def conforms(self, value: Term, shape: Shape) -> bool:
        return not self._against(shape, value)

    def _against(self, shape: Shape, value: Term) -> tuple[Result, ...]:
        if (shape, value) not in self._checked:
            self._checked[shape, value] = ()  # A ring of nodes conforms, unless something else is wrong.
            try:
                self._checked[shape, value] = tuple(self.results(shape, value, is_nested=True))
            except _Unknown:
                del self._checked[shape, value]
                raise
        return self._checked[shape, value]

    def is_a(self, value: Term, kind: Term) -> bool:
        return kind in self._classes(value)

    def _classes(self, node: Term) -> list[Term]:
        return _closure(self.said[node].get(TYPE, ()), lambda kind: self.said[kind].get(_SUBCLASS, ()))

    def _follow(self, path: Path, nodes: Iterable[Term], *, backwards: bool = False) -> dict[Term, None]:
        found: dict[Term, None] = {}
        if isinstance(path, str):
            for node in nodes:
                is_known = (
                    node in self.nodes and node not in self._crowded
                    if backwards
                    else node not in self._partial
                )
                if not is_known:
                    raise _Unknown
                found.update((self._links if backwards else self.said)[node].get(path, ()))
            return found
        kind, parts = path
        if kind == "inversePath":
            return self._follow(parts[0], nodes, backwards=not backwards)
        found = dict.fromkeys(nodes)
        if kind == "sequence":
            for part in reversed(parts) if backwards else parts:
                found = self._follow(part, found, backwards=backwards)
            return found
        reached = {each: None for part in parts for each in self._follow(part, found, backwards=backwards)}
        if kind.endswith("MorePath"):
            further = _closure(reached, lambda node: self._follow(parts[0], [node], backwards=backwards))
            reached = dict.fromkeys(further)
        return found | reached if kind.startswith("zero") else reached


def _closure(start: Iterable[Term], step: Callable[[Term], Iterable[Term]]) -> list[Term]:
    found = list(start)
    seen = set(found)
    for node in found:
        found += (new := [each for each in step(node) if each not in seen])
        seen.update(new)
    return found


def _text(value: Term) -> str | None:
    return value.text if isinstance(value, Text) else None if value.startswith("_:") else value


def _is_in_language(value: Term, tags: list[Term]) -> bool:
    language = value.language if isinstance(value, Text) else ""
    return bool(language) and any(
        f"{language}-".startswith(f"{short(tag).lower()}-") or short(tag) == "*" for tag in tags
    )


def _is_among(value: Term, allowed: list[Term]) -> bool:
    is_untyped = isinstance(value, Text) and not value.datatype
    return _text(value) in map(_text, allowed) if is_untyped else value in allowed


_OF_ALL = {
    *PAIRS,
    "minCount",
    "maxCount",
    "qualifiedMinCount",
    "qualifiedMaxCount",
    "uniqueLang",
    "hasValue",
    "closed",
}
_OF_EACH: dict[str, Callable[[Validation, Term, Any], bool]] = {
    "class": Validation.is_a,
    "datatype": lambda _, value, datatype: has_datatype(value, datatype),
    "nodeKind": lambda _, value, kinds: kind_of(value) in short(kinds),
    "minInclusive": lambda _, value, bound: is_before(bound, value, or_equal=True),
    "minExclusive": lambda _, value, bound: is_before(bound, value, or_equal=False),
    "maxInclusive": lambda _, value, bound: is_before(value, bound, or_equal=True),
    "maxExclusive": lambda _, value, bound: is_before(value, bound, or_equal=False),
    "minLength": lambda _, value, size: (text := _text(value)) is not None and len(text) >= size,
    "maxLength": lambda _, value, size: (text := _text(value)) is not None and len(text) <= size,
    "pattern": lambda _, value, form: (text := _text(value)) is not None and bool(form.search(text)),
    "languageIn": lambda _, value, tags: _is_in_language(value, tags),
    "in": lambda _, value, allowed: _is_among(value, allowed),
    "node": Validation.conforms,
    "not": lambda run, value, shape: not run.conforms(value, shape),
    "and": lambda run, value, shapes: all(run.conforms(value, each) for each in shapes),
    "or": lambda run, value, shapes: any(run.conforms(value, each) for each in shapes),
    "xone": lambda run, value, shapes: sum(run.conforms(value, each) for each in shapes) == 1,
}
